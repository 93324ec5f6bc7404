/** Runs a fold on a whole array, or on each line along an axis, with enough iterations to fill the device. */
import { groups, library, parallel, type ScalarType } from 'isokernel';
import type { Lines } from '../core/axes.ts';
import { type Call, Later } from '../core/call.ts';
import { computingIn } from '../core/precision.ts';
import type { Flat, Tensor } from '../core/tensor.ts';
import { type Fold, Line } from './folds.ts';

/** A fold, with the types that it works in. */
export interface Reduction {
  readonly fold: Fold;
  readonly precision: ScalarType;
  /** What holds the two numbers of a state without loss. Undefined if nothing on this device does. */
  readonly state: readonly [value: ScalarType, extra: ScalarType] | undefined;
}

/** How many iterations keep a device busy. It does not follow the threads, as then the order of a sum would. */
const ENOUGH = { cpu: 256, gpu: 2 ** 16 };

/** A line is not cut into parts shorter than this, and only one this long gets a workgroup. */
const SHORTEST_PART = 128;

const GROUP_SIZE = 256;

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

/** The states of `count` parts of each line, all but the last of which have `size` elements. */
interface Parts {
  readonly values: Flat;
  readonly extras: Flat;
  readonly count: number;
  readonly size: number;
}

function foldPartsOfRows(
  fold: Fold,
  x: Flat,
  { values, extras, count, size }: Parts,
  { outer, length }: Lines,
): void {
  for (const [row, part] of groups(outer, count)) {
    const { value, extra } = fold.fold(
      new Line(x, row * length, length, 1),
      part * size,
      Math.min(part * size + size, length),
    );
    values[row * count + part] = value;
    extras[row * count + part] = extra;
  }
}

function foldPartsOfColumns(
  fold: Fold,
  x: Flat,
  { values, extras, count, size }: Parts,
  { outer, length, inner }: Lines,
): void {
  for (const [o, part, i] of parallel(outer, count, inner)) {
    const line = new Line(x, o * length * inner + i, length, inner);
    const { value, extra } = fold.fold(line, part * size, Math.min(part * size + size, length));
    values[(o * inner + i) * count + part] = value;
    extras[(o * inner + i) * count + part] = extra;
  }
}

function mergeParts(fold: Fold, { values, extras, count }: Parts, out: Flat, length: number): void {
  for (const n of groups(out.length))
    out[n] = fold.finish(
      fold.merge(new Line(values, n * count, count, 1), new Line(extras, n * count, count, 1)),
      length,
    );
}

/** `x` is not empty. */
export function reduceToValue(call: Call, { fold, precision }: Reduction, x: Tensor): Later<number | bigint> {
  const result = call.evaluate(computingIn(precision, foldWhole), fold, x.data, null);
  return new Later(() => {
    const value = result.get();
    return typeof value === 'number' ? value : (value[0] << 64n) + value[1];
  });
}

/** `x` is not empty. */
export function reduceLines(
  call: Call,
  { fold, precision, state }: Reduction,
  x: Tensor,
  lines: Lines,
  out: Tensor,
): void {
  const { length, inner } = lines;
  if (out.size === 1) return call.launch(computingIn(precision, foldWhole), fold, x.data, out.data);
  const together = call.isGpu ? (inner === 1 ? GROUP_SIZE : 1) : 1 / Math.min(inner, 64);
  const wanted = (call.isGpu ? ENOUGH.gpu : ENOUGH.cpu) / (out.size * together);
  const most = Math.floor(Math.min(wanted, length / (SHORTEST_PART * (inner === 1 ? 32 : 1))));
  if (state && most > 1) {
    const size = Math.ceil(length / most);
    const count = Math.ceil(length / size);
    const [values, extras] = state.map((type) => call.scratch(type, out.size * count).data);
    const parts = { values, extras, count, size };
    call.launch(
      computingIn(precision, inner === 1 ? foldPartsOfRows : foldPartsOfColumns),
      fold,
      x.data,
      parts,
      lines,
    );
    call.launch(computingIn(precision, mergeParts), fold, parts, out.data, length);
  } else if (inner > 1) call.launch(computingIn(precision, foldColumns), fold, x.data, out.data, lines);
  else
    call.launch(
      computingIn(precision, foldRows),
      length < SHORTEST_PART ? parallel : groups,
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
  foldPartsOfRows,
  foldPartsOfColumns,
  mergeParts,
}));
