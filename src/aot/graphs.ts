/** Finds the calls of a graph, and stores their arguments by where they come from. */
import { type Call, noting } from '../device/command.ts';
import { Resident, sameView } from '../ir/views.ts';
import type { StoredShaped, StoredStep, StoredValue } from '../modules/manifest.ts';
import { looksOfArray } from '../modules/operators.ts';
import { type Device, OpenDevice } from '../runtime/device.ts';
import { RecordedGraph, recording } from '../runtime/graph.ts';
import { Variants } from '../runtime/variants.ts';
import { isLibrary } from '../std/library.ts';
import { classOf } from './classes.ts';
import { isOwnable, type Owned } from './owned.ts';
import { refuseTests } from './parameter-tests.ts';
import { origins, StandIns } from './stand-ins.ts';
import { isPlainObject } from './twins.ts';
import { literalOf } from './writer.ts';

/** What one call of a graph's function did. */
export interface Trace {
  readonly calls: readonly Call[];
  /** True if it asked which device an array is on, as operators do to choose their kernels. */
  readonly heedsDevice: boolean;
  readonly fixed: StoredShaped[];
}

/** Calls the function with stand-ins for its samples. Nothing is compiled or run, and all arrays seem to be on `device`. */
export function traceOf(
  name: string,
  fn: (...args: never[]) => unknown,
  samples: readonly unknown[],
  device: Device,
): Trace {
  refuseTests(name, fn, samples.length);
  const calls: Call[] = [];
  if (samples.length < fn.length)
    throw new TypeError(
      `The graph \`${name}\` has ${fn.length} parameters, and ${samples.length} samples are given.\n` +
        '  Give it as `[function, ...sampleArguments]`.',
    );
  const [engine, standIns] = [OpenDevice.engineOf(device)!, new StandIns(name, device)];
  const args = samples.map((sample, parameter) => standIns.make({ parameter, keys: [], sample }));
  let heedsDevice = false;
  [recording.engine, noting.calls, noting.isDry] = [engine, calls, true];
  noting.device = () => ((heedsDevice = true), device);
  // Scratch arrays last until the device is closed.
  engine.temporaries = [];
  try {
    if (fn(...(args as never[])) instanceof Promise)
      throw new TypeError(`The function of the graph \`${name}\` cannot be \`async\`.`);
  } finally {
    recording.engine = engine.temporaries = noting.calls = noting.device = undefined;
    noting.isDry = false;
  }
  const arrays = [...standIns.fixed.values()];
  const fixed = Array.from(standIns.fixed, ([{ parameter, keys }, array]) => ({
    parameter,
    keys,
    looks: looksOfArray(array),
    first: arrays.findIndex((other) => other.native === array.native),
  }));
  return { calls, heedsDevice, fixed };
}

export const callsIn = (graph: object): readonly Call[] | undefined =>
  graph instanceof RecordedGraph ? RecordedGraph.callsOf(graph) : undefined;

/** An object such as operators pass to their kernels. Its methods are built into those, and its fields are its state. */
function isOfLibrary(value: unknown): value is object {
  if (typeof value !== 'object' || value === null) return false;
  const prototype = Object.getPrototypeOf(value);
  return isLibrary(prototype?.constructor ?? Object) && 'name' in classOf(prototype);
}

const methodsOf = (prototype: object): string[] =>
  prototype === Object.prototype
    ? []
    : [...Object.getOwnPropertyNames(prototype), ...methodsOf(Object.getPrototypeOf(prototype))];

const isCompound = (value: unknown): value is object =>
  !origins.has(value as object) &&
  (isPlainObject(value) || isOfLibrary(value) || (Array.isArray(value) && !isOwnable(value)));

/** An argument, with each stand-in's sample in its place. */
function sampleOf(value: unknown): unknown {
  if (!isCompound(value)) return origins.has(value as object) ? origins.get(value as object)!.sample : value;
  if (Array.isArray(value)) return value.map(sampleOf);
  const fields = Object.fromEntries(Object.entries(value).map(([name, field]) => [name, sampleOf(field)]));
  return Object.setPrototypeOf(fields, Object.getPrototypeOf(value));
}

function store(value: unknown, graph: string, owned: Owned): StoredValue {
  const inner = (one: unknown): StoredValue => store(one, graph, owned);
  const origin = origins.get(value as object);
  if (origin) {
    const { parameter, keys, sample, isView } = origin;
    const { itemType, shape } = sample as Resident;
    return { parameter, keys, view: isView ? { type: itemType.name, shape } : undefined };
  }
  // A function is built into the kernel that it is passed to.
  if (Object(value) !== value || typeof value === 'function')
    return { literal: literalOf(typeof value === 'function' ? undefined : value) };
  if (Array.isArray(value)) return { items: value.map(inner) };
  if (isOwnable(value)) return { array: owned.add(value as object, `${graph}.array`, true) };
  const fields = (): [string, StoredValue][] =>
    Object.entries(value as object).map(([name, field]) => [name, inner(field)]);
  if (isOfLibrary(value)) return { fields: fields(), methods: methodsOf(Object.getPrototypeOf(value)) };
  const stored = isPlainObject(value) ? undefined : classOf(Object.getPrototypeOf(value));
  if (stored && 'name' in stored)
    throw new TypeError(
      `The graph \`${graph}\` holds an object of class ${stored.name}, which a module cannot store.\n` +
        '  Give the graph as `[function, ...samples]`, and pass that object as a parameter.',
    );
  return { fields: fields(), class: stored };
}

/** What decides the code that a launch needs, as far as a quick look tells. */
function looksOf(value: unknown, arrays: unknown[]): unknown[] {
  if (typeof value === 'number') return ['number'];
  if (isCompound(value))
    return [
      Object.getPrototypeOf(value),
      ...Object.entries(value).flatMap(([name, field]) => [name, ...looksOf(field, arrays)]),
    ];
  if (!(value instanceof Resident) && !ArrayBuffer.isView(value)) return [value];
  const first = (arrays.push(value), arrays.findIndex((other) => sameView(other, value)));
  return value instanceof Resident
    ? [first, value.itemType, `${value.shape}`]
    : [first, value.constructor, value.byteLength];
}

/** `kernelFor` gives the number of a kernel that serves these samples. Launches that look alike share one. */
export function stepsOf(
  name: string,
  calls: readonly Call[],
  owned: Owned,
  kernelFor: (variants: Variants, samples: readonly unknown[], looks: readonly unknown[]) => number,
): StoredStep[] {
  return calls.map(([target, method, ...args]) => {
    const stored = (values: readonly unknown[]): StoredValue[] =>
      values.map((one) => store(one, name, owned));
    if (method === 'blas')
      throw new TypeError(
        `The graph \`${name}\` calls the vendor's BLAS, which a module cannot store. Record it with ISOKERNEL_BLAS=off.`,
      );
    if (method !== 'enqueue') return { method, args: stored([target, ...args]) };
    if (!(target instanceof Variants))
      throw new TypeError(
        `The graph \`${name}\` launches a kernel of a loaded module, which cannot be compiled again.`,
      );
    const samples = args.map(sampleOf);
    return { kernel: kernelFor(target, samples, [target, ...looksOf(samples, [])]), args: stored(args) };
  });
}
