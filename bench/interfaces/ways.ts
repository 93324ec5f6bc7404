/** The ways to call a kernel. This also runs in a page. */
import { type Device, kernel, parallel } from 'isokernel';
import type { Callee, Form, Workload } from './workloads.ts';

/** Makes so many calls, waits for them, and gives the result of the last. */
export type Batch = (calls: number) => unknown;

export interface Setting {
  readonly workload: Workload;
  readonly form: Form;
  readonly args: never[];
  readonly device: Device;
}

export interface Way {
  readonly name: string;
  /** True if it drops the kernel's result. */
  readonly queues?: boolean;
  fits(workload: Workload, form: Form): boolean;
  prepare(setting: Setting): Batch | Promise<Batch>;
}

export const repeating =
  (call: () => unknown): Batch =>
  (calls) => {
    let result: unknown;
    for (let n = 0; n < calls; n++) result = call();
    return result;
  };

const queueing = (device: Device, call: () => void): Batch => {
  const batch = repeating(call);
  return (calls) => (batch(calls), device.sync());
};

type Launchers = Record<'sync' | 'enqueue', Callee> & Callee;
const pinned = ({ form, device }: Setting): Launchers => kernel(form.fn).on(device) as never;

const isFirst = ({ forms }: Workload, form: Form): boolean => form === forms[0];
const isPlainMap = (workload: Workload, form: Form): boolean =>
  workload.name === 'map' && isFirst(workload, form);
type MapArguments = [number, Float32Array, Float32Array];

export const WAYS: readonly Way[] = [
  {
    name: 'sync',
    fits: () => true,
    prepare(setting) {
      const [{ sync }, { args }] = [pinned(setting), setting];
      return repeating(() => sync(...args));
    },
  },
  {
    name: 'await',
    fits: (workload, form) => isFirst(workload, form) || form.resident === true,
    prepare(setting) {
      const [launch, { args }] = [pinned(setting), setting];
      return async (calls) => {
        let result: unknown;
        for (let n = 0; n < calls; n++) result = await launch(...args);
        return result;
      };
    },
  },
  {
    name: 'enqueue',
    queues: true,
    fits: (_, form) => form.resident === true,
    prepare(setting) {
      const [{ enqueue }, { args, device }] = [pinned(setting), setting];
      return queueing(device, () => enqueue(...args));
    },
  },
  {
    name: 'graph',
    queues: true,
    fits: (_, form) => form.resident === true,
    prepare(setting) {
      const graph = setting.device.graph(() => pinned(setting).enqueue(...setting.args));
      return queueing(setting.device, () => graph.enqueue());
    },
  },
  {
    name: 'operator',
    fits: (workload, form) => workload.operator !== undefined && form.name !== 'number[]',
    prepare({ workload, args, device }) {
      const { sync } = workload.operator!.on(device);
      return repeating(() => sync(...args));
    },
  },
  {
    name: 'subarrays',
    fits: isPlainMap,
    prepare(setting) {
      const [{ sync }, [a, x, y]] = [pinned(setting), setting.args as unknown as MapArguments];
      return repeating(() => Reflect.apply(sync, undefined, [a, x.subarray(0), y.subarray(0)]));
    },
  },
  {
    name: 'captured',
    fits: isPlainMap,
    prepare({ args, device }) {
      const [a, x, y] = args as unknown as MapArguments;
      let factor = 0;
      const { sync } = kernel(() => {
        for (const i of parallel(x.length)) y[i] += factor * x[i];
      }).on(device);
      return repeating(() => ((factor = factor === a ? -a : a), sync()));
    },
  },
  {
    name: 'closure',
    fits: isPlainMap,
    prepare({ args, device }) {
      const [, x, y] = args as unknown as MapArguments;
      const { sync } = kernel((scaled: (value: number) => number, from: Float32Array, to: Float32Array) => {
        for (const i of parallel(from.length)) to[i] += scaled(from[i]);
      }).on(device);
      const step = (a: number): void => sync((value) => a * value, x, y);
      return repeating(() => step(args[0]));
    },
  },
  {
    name: 'kernel()',
    fits: isPlainMap,
    prepare({ args, device }) {
      const step = (a: number, x: Float32Array, y: Float32Array): void =>
        kernel(() => {
          for (const i of parallel(x.length)) y[i] += a * x[i];
        })
          .on(device)
          .sync();
      return repeating(() => step(...(args as unknown as MapArguments)));
    },
  },
];
