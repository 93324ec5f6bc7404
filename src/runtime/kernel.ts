import type { Engine } from '../device/engine.ts';
import { ownKernels } from '../device/own-kernels.ts';
import type { Label } from '../device/timer.ts';
import type { Precision } from '../ir/types.ts';
import { markLaunches } from '../reflect/launches.ts';
import { type Callable, locate } from '../reflect/locate.ts';
import { declareUses, type Uses } from '../reflect/uses.ts';
import type { Arguments } from './arguments.ts';
import { check, type CheckReport } from './check.ts';
import { type Device, OpenDevice } from './device.ts';
import { recording, recordLaunch } from './graph.ts';
import { fetchCheck } from './parts.ts';
import { sourceOf, type SourceTarget } from './source.ts';
import { Variants } from './variants.ts';

export interface FuncOptions {
  /** What the function captures: `() => ({ G, helper })`. Not needed on Node. */
  readonly uses?: Uses | undefined;
}

export interface KernelOptions extends FuncOptions {
  /** The precision of floats. By default `f32` if the kernel touches f32 data and no f64 data, else `f64`. */
  readonly precision?: Precision | undefined;
  /** Leaves out the checks of indices. An index outside its array can then corrupt memory. */
  readonly unchecked?: boolean | undefined;
  /** For `check`: how far floats may differ, as a fraction of `1 + |expected|`. */
  readonly tolerance?: number | undefined;
  /** What profiles call it. By default, the name of its function or of its variable. */
  readonly name?: string | undefined;
}

export interface Kernel<Args extends unknown[], Result> {
  /** Runs the kernel and gives its result: on the device of its device arrays, else on the default device. */
  (...args: Arguments<Args>): Promise<Result>;
  /** The same without a promise, on a device that can block. */
  sync(...args: Arguments<Args>): Result;
  /** Queues a launch on device arrays, and returns at once. Its result is dropped, and the next wait throws its fault. */
  enqueue(...args: Arguments<Args>): void;
  /** This kernel, pinned to a device. */
  on(device: Device): Kernel<Args, Result>;
  /** The untouched function. */
  readonly fn: (...args: Args) => Result;
  /** Runs on the device and as JavaScript, leaves the arrays as they were, and reports the first difference. */
  check(...args: Arguments<Args>): Promise<CheckReport>;
  /** The code that these arguments give for a device, which need not be present, or their IR. */
  source(target: SourceTarget, ...args: Arguments<Args>): string;
}

const OPTIONS: Record<keyof KernelOptions, readonly [expected: string, test: (value: unknown) => boolean]> = {
  uses: ['a function such as `() => ({ helper })`', (value) => typeof value === 'function'],
  precision: ["'f32' or 'f64'", (value) => value === 'f32' || value === 'f64'],
  unchecked: ['a boolean', (value) => typeof value === 'boolean'],
  tolerance: ['a number, zero or more', (value) => typeof value === 'number' && value >= 0],
  name: ['a string', (value) => typeof value === 'string'],
};

function declare(caller: 'kernel' | 'func', fn: unknown, options: KernelOptions): void {
  if (typeof fn !== 'function')
    throw new TypeError(`\`${caller}\` needs a function, but got ${fn === null ? 'null' : typeof fn}.`);
  if (typeof options !== 'object' || options === null)
    throw new TypeError(`The options of \`${caller}\` must be an object.`);
  const known = caller === 'func' ? ['uses'] : Object.keys(OPTIONS);
  for (const [name, value] of Object.entries(options)) {
    if (!known.includes(name))
      throw new TypeError(`\`${caller}\` has no option \`${name}\`. The options are: ${known.join(', ')}.`);
    const [expected, test] = OPTIONS[name as keyof KernelOptions];
    if (value !== undefined && !test(value))
      throw new TypeError(`The option \`${name}\` must be ${expected}.`);
  }
  if (options.uses) declareUses(fn as Callable, options.uses);
}

/** An arrow function that is passed straight to `kernel` has no name, so one is looked for in its line, when needed. */
function labelOf(fn: Callable, given: string | undefined): Label {
  let name = given ?? fn.name;
  const find = (): string => {
    const { file, line, column, text } = locate({ fn, start: 0, end: 1 });
    return (
      /([\w$]+)\s*[=:]\s*kernel\($/.exec(text.slice(Math.max(0, column - 200), column - 1))?.[1] ??
      `${file}:${line}`
    );
  };
  return {
    kind: 'kernel',
    get name() {
      return (name ||= find());
    },
  };
}

/** For `isokernel/aot`, which compiles a kernel with its options. */
export const variantsOf = new WeakMap<object, Variants>();

function pin<Args extends unknown[], Result>(
  fn: (...args: Args) => Result,
  options: KernelOptions,
  pinned: WeakMap<Device, Kernel<Args, Result>>,
  engine?: Engine,
): Kernel<Args, Result> {
  const variants = new Variants(fn, options, labelOf(fn, options.name), engine);
  const members: Pick<Kernel<Args, Result>, keyof Kernel<Args, Result>> = {
    fn,
    sync: (...args) => variants.launch(args, 'sync') as Result,
    enqueue(...args) {
      const graphed = recording.engine;
      if (graphed) recordLaunch(graphed, variants, args);
      else variants.launch(args, 'enqueue');
    },
    on(device) {
      const other = device instanceof OpenDevice && OpenDevice.engineOf(device);
      if (!other) throw new TypeError('`on` needs a device: `k.on(await openDevice(name))`.');
      if (!pinned.has(device)) pinned.set(device, pin(fn, options, pinned, other));
      return pinned.get(device)!;
    },
    async check(...args) {
      const fetching = fetchCheck();
      if (fetching) await fetching;
      return check(variants, fn as (...args: unknown[]) => unknown, args, options.tolerance);
    },
    source: (target, ...args) => sourceOf(fn, args, target, options),
  };
  const launch = async (...args: Arguments<Args>): Promise<Result> =>
    variants.launch(args, 'await') as Result;
  markLaunches(launch, members.sync, members.enqueue, members.check);
  variantsOf.set(launch, variants);
  return Object.assign(launch, members);
}

/**
 * Makes a kernel of a plain function. It is compiled at its first launch, for the kinds of its arguments.
 *
 * @example
 * const saxpy = kernel((a: number, x: Float32Array, y: Float32Array) => {
 *   for (const i of parallel(x.length)) y[i] += a * x[i];
 * });
 * await saxpy(2, x, y);
 */
export function kernel<Args extends unknown[], Result>(
  fn: (...args: Args) => Result,
  options: KernelOptions = {},
): Kernel<Args, Result> {
  declare('kernel', fn, options);
  return pin(fn, { ...options }, new WeakMap());
}

ownKernels.make = kernel;

/**
 * Says what a helper function or a class captures, where that cannot be read from its closure. Gives it back.
 *
 * @example
 * const fall = func((speed: number) => speed - G * dt, { uses: () => ({ G, dt }) });
 */
export function func<Helper extends Callable>(fn: Helper, options: FuncOptions = {}): Helper {
  declare('func', fn, options);
  return fn;
}
