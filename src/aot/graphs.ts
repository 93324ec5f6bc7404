/** Finds the calls of a graph, and stores their arguments by where they come from. */
import { type Call, noting } from '../device/command.ts';
import type { Engine } from '../device/engine.ts';
import { Resident, sameView } from '../ir/views.ts';
import { plots } from '../layouts/plots.ts';
import type { StoredStep, StoredValue } from '../modules/manifest.ts';
import { Seated } from '../records/seat.ts';
import { RecordedGraph, recording } from '../runtime/graph.ts';
import { Variants } from '../runtime/variants.ts';
import { classOf } from './classes.ts';
import { isOwnable, type Owned } from './owned.ts';
import { refuseTests } from './parameter-tests.ts';
import { isPlainObject } from './twins.ts';
import { literalOf } from './writer.ts';

interface Origin {
  readonly parameter: number;
  readonly keys: readonly string[];
  readonly sample: unknown;
}

const origins = new WeakMap<object, Origin>();

const isArray = (value: unknown): boolean =>
  value instanceof Resident ||
  value instanceof Seated ||
  plots.has(value as object) ||
  ArrayBuffer.isView(value);

/** Stands for a parameter, and can only be passed on. What the function did with its value would be fixed to the sample's. */
function standIn(graph: string, origin: Origin): object {
  const { parameter, keys, sample } = origin;
  const name = [parameter + 1, ...keys].join('.');
  const refuse = (): never => {
    throw new TypeError(
      `The graph \`${graph}\` uses the value of its parameter ${name}, which is not known until it is loaded.\n` +
        '  Pass it to a kernel as it is, and work with it there.',
    );
  };
  // It would hide a default value.
  if (sample === undefined)
    throw new TypeError(`The graph \`${graph}\` has no sample for its parameter ${name}.`);
  const fields = new Map<string, object>();
  const get = (_: object, key: string | symbol): unknown => {
    if (isArray(sample) && (key === 'fill' || key === 'copyTo' || key === 'clear' || key === 'deactivateAll'))
      return (...args: unknown[]) => void noting.calls!.push([proxy, key, ...args]);
    if (key === Symbol.iterator && Array.isArray(sample))
      return () => sample.map((_item, n) => get(proxy, `${n}`)).values();
    if (typeof key === 'symbol' || isArray(sample) || Object(sample) !== sample) return refuse();
    const field: unknown = Reflect.get(sample as object, key);
    if (typeof field === 'function' || (Array.isArray(sample) && key === 'length')) return refuse();
    if (!fields.has(key)) fields.set(key, standIn(graph, { parameter, keys: [...keys, key], sample: field }));
    return fields.get(key);
  };
  const proxy = new Proxy({}, { get, set: refuse, has: refuse, ownKeys: refuse });
  origins.set(proxy, origin);
  return proxy;
}

/** Calls the function with stand-ins for its samples. Nothing is compiled or run. */
export function callsMadeBy(
  name: string,
  fn: (...args: never[]) => unknown,
  samples: readonly unknown[],
  engine: Engine,
): Call[] {
  refuseTests(name, fn, samples.length);
  const calls: Call[] = [];
  if (samples.length < fn.length)
    throw new TypeError(
      `The graph \`${name}\` has ${fn.length} parameters, and ${samples.length} samples are given.\n` +
        '  Give it as `[function, ...sampleArguments]`.',
    );
  const args = samples.map((sample, parameter) => standIn(name, { parameter, keys: [], sample }));
  [recording.engine, noting.calls, noting.isDry] = [engine, calls, true];
  try {
    if (fn(...(args as never[])) instanceof Promise)
      throw new TypeError(`The function of the graph \`${name}\` cannot be \`async\`.`);
  } finally {
    recording.engine = noting.calls = undefined;
    noting.isDry = false;
  }
  return calls;
}

export const callsIn = (graph: object): readonly Call[] | undefined =>
  graph instanceof RecordedGraph ? RecordedGraph.callsOf(graph) : undefined;

const isCompound = (value: unknown): value is object =>
  !origins.has(value as object) && (isPlainObject(value) || (Array.isArray(value) && !isOwnable(value)));

/** An argument, with each stand-in's sample in its place. */
function sampleOf(value: unknown): unknown {
  if (!isCompound(value)) return origins.has(value as object) ? origins.get(value as object)!.sample : value;
  if (Array.isArray(value)) return value.map(sampleOf);
  return Object.fromEntries(Object.entries(value).map(([name, field]) => [name, sampleOf(field)]));
}

function store(value: unknown, graph: string, owned: Owned): StoredValue {
  const inner = (one: unknown): StoredValue => store(one, graph, owned);
  const origin = origins.get(value as object);
  if (origin) return { parameter: origin.parameter, keys: origin.keys };
  // A function is built into the kernel that it is passed to.
  if (Object(value) !== value || typeof value === 'function')
    return { literal: literalOf(typeof value === 'function' ? undefined : value) };
  if (Array.isArray(value)) return { items: value.map(inner) };
  if (isOwnable(value)) return { array: owned.add(value as object, `${graph}.array`, true) };
  const stored = isPlainObject(value) ? undefined : classOf(Object.getPrototypeOf(value));
  if (stored && 'name' in stored)
    throw new TypeError(
      `The graph \`${graph}\` holds an object of class ${stored.name}, which a module cannot store.\n` +
        '  Give the graph as `[function, ...samples]`, and pass that object as a parameter.',
    );
  return {
    fields: Object.entries(value as object).map(([name, field]) => [name, inner(field)]),
    class: stored,
  };
}

/** What decides the code that a launch needs, as far as a quick look tells. */
function looksOf(value: unknown, arrays: unknown[]): unknown[] {
  if (typeof value === 'number') return ['number'];
  if (isCompound(value))
    return Object.entries(value).flatMap(([name, field]) => [name, ...looksOf(field, arrays)]);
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
