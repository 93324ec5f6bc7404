/** Finds the loads and stores that can be 16 bytes wide if a thread takes a chunk of neighbouring iterations. */
import type { Builder } from '../../ir/builder.ts';
import { constant, expressionOf, isFixed, isOp, numberOf, splitIndex } from '../../ir/constants.ts';
import type { Gpu } from '../../ir/gpu.ts';
import type { HostExpression, HostScope } from '../../ir/host.ts';
import { type Load, type Memory, type Parallel, rootOf, type Store, type Value } from '../../ir/nodes.ts';
import { ELEMENTS } from '../../ir/types.ts';
import { accessesIn, indirectIn, partsOf, size, some } from '../../ir/walk.ts';
import { isVarying, shapesOf } from '../vectorise/shapes.ts';
import { mayFault } from './reports.ts';

/** Accesses that together cover a stretch of an array: one for each element of an iteration's record, in order. */
export interface Run<Access> {
  readonly accesses: readonly Access[];
  /** How many elements go in one instruction. */
  readonly width: number;
}

export interface Chunking {
  /** Which index a chunk runs along, counted back from the last, which is -1. */
  readonly axis: number;
  readonly chunk: number;
  readonly loads: readonly Run<Load>[];
  readonly stores: readonly Run<Store>[];
}

export const UNCHUNKED: Chunking = { axis: -1, chunk: 1, loads: [], stores: [] };
const WIDEST = 16;

/** Device memory moves in pieces of this many bytes. */
const SECTOR = 32;

/** How many rows a thread takes where no access is wide, so that it has several loads in flight. */
const ROWS = 4;

/** The most statements in a chunk. A longer body does not wait on memory. */
const LONGEST_CHUNK = 400;

/** A hash uses each value twice, so following one to its end would take exponential time. */
export const DEEPEST_INDEX = 12;

const gcd = (a: number, b: number): number => (b === 0 ? a : gcd(b, a % b));
const bytesOf = ({ memory }: Load | Store): number => ELEMENTS[memory.element].bytes;

/** The accesses that every iteration makes, and that may move: a load to the start of its chunk, a store to the end. */
function movableIn(loop: Parallel, axis: number, isShared: (memory: Memory) => boolean): (Load | Store)[] {
  const [all, indirect] = [accessesIn(loop.body), indirectIn(loop.body)];
  const strides = shapesOf(loop, loop.indices.length + axis);
  return loop.body.filter((one, at): one is Load | Store => {
    if ((one.kind !== 'load' && one.kind !== 'store') || !isShared(one.memory)) return false;
    if (!(strides.of(one.args[0]) >= 1) || indirect.has(one.args[0])) return false;
    const [base, offset] = splitIndex(one.args[0]);
    const others = all.get(rootOf(one.memory))!;
    const place = others.indexOf(one);
    const isApart = (other: (typeof others)[number]): boolean =>
      other.memory === one.memory &&
      splitIndex(other.args[0])[0] === base &&
      splitIndex(other.args[0])[1] !== offset;
    if (one.kind === 'store') return others.slice(place + 1).every(isApart);
    // A check that comes earlier may be what proves the index.
    return (
      others.slice(0, place).every((other) => other.kind === 'load' || isApart(other)) &&
      !mayFault(loop.body.slice(0, at))
    );
  });
}

/** Sorts accesses into whole records, which start at a multiple of their length. */
function recordsOf(loop: Parallel, axis: number, accesses: readonly (Load | Store)[]): (Load | Store)[][] {
  const strides = shapesOf(loop, loop.indices.length + axis);
  const records = new Map<string, { length: number; fields: (Load | Store)[] }>();
  for (const access of accesses) {
    const [[base, offset], length] = [splitIndex(access.args[0]), strides.of(access.args[0])];
    const key = `${access.kind} ${access.memory.id} ${base.id} ${Math.floor(offset / length)}`;
    if (!records.has(key)) records.set(key, { length, fields: [] });
    records.get(key)!.fields[offset - length * Math.floor(offset / length)] = access;
  }
  return [...records.values()]
    .filter(({ length, fields }) => Object.keys(fields).length === length)
    .map(({ fields }) => fields);
}

/** Whether an index is a multiple of `unit` in the first iteration of every chunk. */
function isAligned(
  host: HostScope,
  loop: Parallel,
  chunking: Pick<Chunking, 'axis' | 'chunk'>,
  value: Value,
  unit: number,
  depth = 0,
): HostExpression {
  const { axis, chunk } = chunking;
  const ask = (part: Value, of = unit): HostExpression =>
    isAligned(host, loop, chunking, part, of, depth + 1);
  if (unit === 1) return host.constant(true);
  if (isFixed(value)) return host.apply('eq', host.apply('and', expressionOf(host, value), unit - 1), 0);
  if (value === loop.indices.at(axis))
    return chunk % unit === 0 ? ask(partsOf(loop).from.at(axis)!) : host.constant(false);
  if (depth > DEEPEST_INDEX || !isOp(value, 'add', 'sub', 'mul')) return host.constant(false);
  const [a, b] = value.args;
  if (value.op !== 'mul') return host.apply('both', ask(a), ask(b));
  if (b.kind === 'constant') return ask(a, unit / gcd(unit, Math.abs(numberOf(b)!)));
  return host.apply('either', ask(a), ask(b));
}

function withRuns(
  host: HostScope,
  loop: Parallel,
  axis: number,
  chunk: number,
  records: readonly (Load | Store)[][],
): Chunking {
  const runs = records
    .map((accesses) => ({ accesses, width: gcd(WIDEST / bytesOf(accesses[0]), chunk * accesses.length) }))
    .filter(
      ({ accesses, width }) =>
        width > 1 && host.decide(isAligned(host, loop, { axis, chunk }, accesses[0].args[0], width)),
    );
  return {
    axis,
    chunk,
    loads: runs.filter((run): run is (typeof runs)[number] & Run<Load> => run.accesses[0].kind === 'load'),
    stores: runs.filter((run): run is (typeof runs)[number] & Run<Store> => run.accesses[0].kind === 'store'),
  };
}

/** With `mayTakeRows`, a chunk may run down a column, and then a thread's iterations are not in ascending order. */
export function chunkingOf(
  host: HostScope,
  loop: Parallel,
  gpu: Gpu,
  isShared: (memory: Memory) => boolean,
  mayTakeRows: boolean,
): Chunking {
  const isStraight = loop.body.at(-1)!.kind === 'next' && !some(loop.body, ({ kind }) => kind === 'loop');
  if (!isStraight || loop.args[0].type !== 'i32') return UNCHUNKED;
  const longest = 2 ** Math.floor(Math.log2(Math.max(LONGEST_CHUNK / size(loop.body), 1)));
  const recordsAlong = (axis: number): (Load | Store)[][] =>
    recordsOf(loop, axis, movableIn(loop, axis, isShared));
  /** How many iterations make each record's stretch a multiple of `bytes`. */
  const lengthFor = (records: readonly (Load | Store)[][], bytes: number): number =>
    Math.min(
      Math.max(1, ...records.map((fields) => bytes / gcd(bytes, fields.length * bytesOf(fields[0])))),
      longest,
    );

  // Where neighbouring threads would each use a part of a sector, as in a transpose, a thread fills one by itself.
  const hasRows = mayTakeRows && loop.indices.length > 1;
  const crossing = hasRows
    ? recordsAlong(-2).filter(([one]) => isVarying(shapesOf(loop, loop.indices.length - 1).of(one.args[0])))
    : [];
  if (gpu.wideAccesses && crossing.length > 0)
    return withRuns(host, loop, -2, lengthFor(crossing, SECTOR), crossing);

  const records = recordsAlong(-1);
  // A thread whose elements of one array pass 16 bytes leaves gaps between itself and its neighbours.
  const chunk = Math.min(lengthFor(records, WIDEST), ...records.map(([first]) => WIDEST / bytesOf(first)));
  const wide = gpu.wideAccesses ? withRuns(host, loop, -1, chunk, records) : UNCHUNKED;
  if (wide.loads.length + wide.stores.length > 0) return wide;
  return hasRows && records.length > 0 ? withRuns(host, loop, -2, Math.min(ROWS, longest), []) : UNCHUNKED;
}

/** Gives the elements of a chunk in the order of memory. */
export function loadRun(
  builder: Builder,
  memory: Memory,
  start: Value,
  run: Run<Load>,
  chunk: number,
): Value[] {
  const { accesses, width } = run;
  const [{ type }] = accesses;
  return Array.from({ length: chunk * accesses.length }, (_, n) => {
    const index = builder.math('add', start, n - (n % width));
    const lanes = builder.load(memory, [index, constant(true, 'bool', width)], type, 1);
    return builder.op('extract', [lanes, constant(n % width, 'i32')], type, { lanes: 1 });
  });
}

export function storeRun(
  builder: Builder,
  memory: Memory,
  start: Value,
  run: Run<Store>,
  values: Value[],
): void {
  for (let at = 0; at < values.length; at += run.width)
    builder.store(memory, [builder.math('add', start, at), ...values.slice(at, at + run.width)], 1);
}
