/** Runs a fold on a whole array, or on each line along an axis, with enough iterations to fill the device. */
import { groups, library, parallel, type ScalarType } from 'isokernel';
import type { Lines } from '../core/axes.ts';
import { type Call, Later } from '../core/call.ts';
import { computingIn } from '../core/precision.ts';
import type { Flat, Tensor } from '../core/tensor.ts';
import { BLOCKED } from './blocks.ts';
import { type Fold, Line } from './folds.ts';

/** A fold, with the types that it works in. */
export interface Reduction {
  readonly fold: Fold;
  /** A quicker one for the whole of a long array, on a CPU. */
  readonly blocked?: Fold | undefined;
  readonly precision: ScalarType;
  /** What holds the two numbers of a state without loss. Undefined if nothing on this device does. */
  readonly state: readonly [value: ScalarType, extra?: ScalarType] | undefined;
}

/** How many parts keep a device busy. It does not follow the threads, as then the order of a sum would. */
const WORKGROUPS = 512;

/** The shortest parts. A processor fetches ahead along only so many rows at once, so its columns are cut this short. */
const PART = { row: 4096, column: 64, columnOnGpu: 32 };

/** A CPU leaves columns whole, and so saves a launch, if the array fits its caches and one run adds each accurately. */
const WHOLE = { size: 2 ** 20, length: 512 };

/** A row this long gets a workgroup of a GPU. On a CPU, one that fills a vector gets all the lanes. */
const LONG_ROW = 128;

function foldWhole(fold: Fold, x: Flat, out: Flat | null): number | bigint[] {
  const result = fold.finish(fold.fold(new Line(x, 0, x.length, 1), 0, x.length), x.length);
  if (out) out[0] = result;
  if (typeof result !== 'bigint') return result;
  // A sum may pass the 64 bits that a kernel can return.
  return [(result as bigint) >> 64n, BigInt.asUintN(64, result)];
}

/** `loop` is `groups` or `parallel`. */
function foldRows(loop: typeof parallel, fold: Fold, x: Flat, out: Flat, length: number): void {
  for (const row of loop(out.length))
    out[row] = fold.finish(fold.fold(new Line(x, row * length, length, 1), 0, length), length);
}

function foldColumns(fold: Fold, x: Flat, out: Flat, { outer, length, inner }: Lines): void {
  for (const [o, i] of parallel(outer, inner))
    out[o * inner + i] = fold.finish(
      fold.fold(new Line(x, o * length * inner + i, length, inner), 0, length),
      length,
    );
}

/** The states of `count` parts of each line, which lie as the elements do. All but the last have `size` elements. */
interface Parts {
  readonly values: Flat;
  readonly extras: Flat | null;
  readonly count: number;
  readonly size: number;
}

function foldPart(fold: Fold, line: Line, { values, extras, size }: Parts, part: number, at: number): void {
  const { value, extra } = fold.fold(line, part * size, Math.min(part * size + size, line.length));
  values[at] = value;
  if (extras) extras[at] = extra;
}

function foldPartsOfRows(fold: Fold, x: Flat, parts: Parts, { outer, length }: Lines): void {
  for (const [row, part] of groups(outer, parts.count))
    foldPart(fold, new Line(x, row * length, length, 1), parts, part, row * parts.count + part);
}

function foldPartsOfColumns(fold: Fold, x: Flat, parts: Parts, { outer, length, inner }: Lines): void {
  for (const [o, part, i] of parallel(outer, parts.count, inner))
    foldPart(
      fold,
      new Line(x, o * length * inner + i, length, inner),
      parts,
      part,
      (o * parts.count + part) * inner + i,
    );
}

function mergeParts(
  fold: Fold,
  { values, extras, count }: Parts,
  out: Flat,
  { outer, length, inner }: Lines,
): void {
  for (const [o, i] of groups(outer, inner)) {
    const first = o * count * inner + i;
    const state = fold.merge(
      new Line(values, first, count, inner),
      new Line(extras ?? values, first, count, inner),
    );
    out[o * inner + i] = fold.finish(state, length);
  }
}

/** How many elements each part of a line should have. */
function partSizeOf(call: Call, { outer, length, inner }: Lines): number {
  if (inner === 1) return Math.max(PART.row, Math.ceil((outer * length) / WORKGROUPS));
  if (call.isGpu) return Math.max(PART.columnOnGpu, Math.ceil((outer * length * inner) / (WORKGROUPS * 256)));
  return outer * length * inner > WHOLE.size || length > WHOLE.length ? PART.column : length;
}

const wholeFoldOf = (call: Call, { fold, blocked = fold }: Reduction, x: Tensor): Fold =>
  call.isGpu || x.size < BLOCKED ? fold : blocked;

/** `x` is not empty. */
export function reduceToValue(call: Call, reduction: Reduction, x: Tensor): Later<number | bigint> {
  const result = call.evaluate(
    computingIn(reduction.precision, foldWhole),
    wholeFoldOf(call, reduction, x),
    x.data,
    null,
  );
  return new Later(() => {
    const value = result.get();
    return typeof value === 'number' ? value : (value[0] << 64n) + value[1];
  });
}

/** `x` is not empty. */
export function reduceLines(call: Call, reduction: Reduction, x: Tensor, lines: Lines, out: Tensor): void {
  const { fold, precision, state } = reduction;
  const { length, inner } = lines;
  if (out.size === 1)
    return call.launch(computingIn(precision, foldWhole), wholeFoldOf(call, reduction, x), x.data, out.data);
  const size = partSizeOf(call, lines);
  if (state && length >= 2 * size) {
    const count = Math.ceil(length / size);
    const [values, extras = null] = state.map((type) => call.scratch(type!, out.size * count).data);
    const parts = { values, extras, count, size };
    call.launch(
      computingIn(precision, inner === 1 ? foldPartsOfRows : foldPartsOfColumns),
      fold,
      x.data,
      parts,
      lines,
    );
    call.launch(computingIn(precision, mergeParts), fold, parts, out.data, lines);
  } else if (inner > 1) call.launch(computingIn(precision, foldColumns), fold, x.data, out.data, lines);
  else
    call.launch(
      computingIn(precision, foldRows),
      length < (call.isGpu ? LONG_ROW : call.device.lanes) ? parallel : groups,
      fold,
      x.data,
      out.data,
      length,
    );
}

library(() => ({
  groups,
  parallel,
  Line,
  foldWhole,
  foldRows,
  foldColumns,
  foldPart,
  foldPartsOfRows,
  foldPartsOfColumns,
  mergeParts,
}));
