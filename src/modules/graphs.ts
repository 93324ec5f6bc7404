/** Makes the stored calls of a graph, for a device to record. */
import type { DeviceArray } from '../data/api.ts';
import { type Graph, recording } from '../runtime/graph.ts';
import type { Device } from '../runtime/device.ts';
import type { LoadedGraph, LoadedKernel } from './api.ts';
import { prototypeOf } from './classes.ts';
import type { Home } from './kernel.ts';
import { type StoredGraph, type StoredShaped, type StoredValue, valueOf } from './manifest.ts';
import { requireFixed, storedView, withMethods } from './operators.ts';
import type { Surroundings } from './signature.ts';
import { demand, isBelow } from './soundness.ts';

type Methods = Record<string, (...args: unknown[]) => unknown>;

type Way = Pick<StoredShaped, 'parameter' | 'keys'>;

const reach = ({ parameter, keys }: Way, args: readonly unknown[]): unknown =>
  keys.reduce((from, key) => (from as Methods)?.[key], args[parameter]);

function waysIn(value: StoredValue): Way[] {
  if ('items' in value) return value.items.flatMap(waysIn);
  if ('fields' in value) return value.fields.flatMap(([, field]) => waysIn(field));
  return 'parameter' in value ? [value] : [];
}

function build(value: StoredValue, args: readonly unknown[], around: Surroundings): unknown {
  const inner = (one: StoredValue): unknown => build(one, args, around);
  if ('literal' in value) return valueOf(value.literal);
  if ('array' in value) {
    demand(isBelow(value.array, around.arrays.length), 'an array of a graph');
    return around.arrays[value.array];
  }
  if ('items' in value) return value.items.map(inner);
  if ('parameter' in value) {
    const found = reach(value, args);
    return value.view && found ? storedView(found as DeviceArray, value.view) : found;
  }
  const fields = Object.fromEntries(value.fields.map(([name, field]) => [name, inner(field)]));
  if (value.methods) return withMethods(fields, value.methods);
  return value.class ? Object.setPrototypeOf(fields, prototypeOf(value.class, around.classes)!) : fields;
}

export function graphOf(
  stored: StoredGraph,
  kernels: readonly LoadedKernel[],
  around: Home,
  device: Device,
): LoadedGraph {
  const { name, parameters, fixed = [] } = stored;
  const steps = (around.target.gpu && stored.gpuSteps) || stored.steps;
  const unknown = parameters.map(() => undefined);
  for (const step of steps) {
    const [holder] = step.args.map((one) => build(one, unknown, around));
    demand(
      'kernel' in step
        ? isBelow(step.kernel, kernels.length)
        : /^(fill|copyTo|clear|deactivateAll)$/.test(step.method) &&
            ('parameter' in step.args[0]
              ? isBelow(step.args[0].parameter, unknown.length)
              : step.method in (holder as object)),
      `the graph \`${name}\``,
    );
  }
  const misfit = (given: string): TypeError =>
    new TypeError(`The graph \`${name}\` takes (${parameters.join(', ')}), but got ${given}.`);
  const record = (...args: unknown[]): Graph => {
    if (args.length !== parameters.length) throw misfit(`${args.length} arguments`);
    return device.graph(() => queue(args));
  };
  const queue = (args: readonly unknown[]): void => {
    if (stored.fixed) requireFixed(stored, (one) => reach(one, args));
    for (const step of steps) {
      const values = step.args.map((one) => build(one, args, around));
      if ('kernel' in step) kernels[step.kernel].enqueue(...values);
      else if (!(values[0] as Methods)?.[step.method]) throw misfit('a value that is no device array');
      else Promise.resolve((values[0] as Methods)[step.method](...values.slice(1))).catch(fail);
    }
  };
  const ways = steps.flatMap(({ args }) => args.flatMap(waysIn));
  /** All that a recording keeps of some arguments. */
  const keptOf = (args: readonly unknown[]): unknown[] => [
    args.length,
    ...ways.map((way) => reach(way, args)),
    ...fixed.map((way) => (reach(way, args) as DeviceArray | undefined)?.shape),
  ];
  let latest: { readonly kept: readonly unknown[]; readonly graph: Graph } | undefined;
  const free = (): void => {
    latest?.graph.free();
    latest = undefined;
  };
  /** `copyTo` rejects where the other calls throw, and nobody else has its promise. */
  const fail = (error: unknown): void => {
    free();
    around.engine.defer(error);
  };
  const enqueue = (...args: unknown[]): void => {
    const kept = keptOf(args);
    if (!latest?.kept.every((one, n) => Object.is(one, kept[n]))) {
      if (recording.engine && args.length === parameters.length) return queue(args);
      free();
      latest = { kept, graph: record(...args) };
    }
    latest.graph.enqueue();
  };
  return Object.assign(record, { enqueue, free });
}
