/** Counts the elements that fall in each of some equal bins. */
import { f32, f64, i32, library, parallel, u32 } from 'isokernel';
import { requireCount } from './core/axes.ts';
import type { Call } from './core/call.ts';
import { isFloat, NUMBER_TYPES } from './core/elements.ts';
import { convert, fill } from './core/moves.ts';
import { operator } from './core/operator.ts';
import { computingIn, floatFor, isRounded } from './core/precision.ts';
import type { Flat, Tensor } from './core/tensor.ts';
import type { Gives, Input, Like, Mode, Operator, OutOptions, Output } from './core/types.ts';

export interface HistogramOptions extends OutOptions {
  /** How many bins there are. By default the length of `out`, or 256 for bytes, or else 10. */
  readonly bins?: number | undefined;
  /**
   * The outer edges, both of which count as inside. Without them, bin `n` of integers counts the value `n`, and the bins
   * of floats reach from the least finite element to the greatest.
   */
  readonly range?: readonly [min: number, max: number] | undefined;
  /** The same, one at a time. `min` is 0 if only `max` is given. */
  readonly min?: number | undefined;
  readonly max?: number | undefined;
  /** What each element adds to its bin, in place of 1. */
  readonly weights?: Input | undefined;
}

type Counts<Options> = Options extends { readonly weights: Input }
  ? Float32Array | Float64Array
  : Uint32Array;

export interface Histogram<How extends Mode> {
  <Out extends Output>(x: Input, options: HistogramOptions & { readonly out: Out }): Gives<How, Out>;
  <X extends Input, Options extends HistogramOptions>(
    x: X,
    options?: Options,
  ): Gives<How, Like<X, Counts<Options>>>;
  <X extends Input, Options extends HistogramOptions>(
    x: X,
    bins: number,
    options?: Options,
  ): Gives<How, Like<X, Counts<Options>>>;
}

function countValues(x: Flat, weights: Flat | null, out: Flat): void {
  for (const i of parallel(x.length)) {
    const value = Number(x[i]);
    if (value >= 0 && value < out.length) out[value] += weights ? weights[i] : 1;
  }
}

/** For unsigned bytes with a bin each. */
function countBytes(x: Flat, weights: Flat | null, out: Flat): void {
  for (const i of parallel(x.length)) out[x[i]] += weights ? weights[i] : 1;
}

/** A first guess at the bin is mended against the edges, so that an element on one counts to its right. With an `origin`, the edges are distances from it. */
function countBetween(
  x: Flat,
  weights: Flat | null,
  out: Flat,
  from: number,
  to: number,
  origin: bigint | null,
): void {
  const last = out.length - 1;
  // A power of two moves no element to another bin, and keeps the width of a huge range finite.
  const shrink = Math.max(-from, to) > 1e30 ? 2 ** -32 : 1;
  const [low, high] = [from * shrink, to * shrink];
  const width = (high - low) / out.length;
  const scale = out.length / (high - low);
  for (const i of parallel(x.length)) {
    const value = (origin === null ? x[i] : Number(BigInt(x[i]) - origin)) * shrink;
    if (!(value >= low && value <= high)) continue;
    const guess = ((value - low) * scale) | 0;
    const bin =
      value < low + guess * width ? guess - 1 : value >= low + (guess + 1) * width ? guess + 1 : guess;
    out[Math.max(Math.min(bin, last), 0)] += weights ? weights[i] : 1;
  }
}

/** `largest` is the greatest finite number that the kernel's floats have. */
function countWithinData(x: Flat, weights: Flat | null, out: Flat, largest: number): void {
  let low = largest;
  let high = -largest;
  for (const i of parallel(x.length)) {
    if (!(Math.abs(x[i]) <= largest)) continue;
    low = Math.min(low, x[i]);
    high = Math.max(high, x[i]);
  }
  const margin = low === high ? 0.5 : 0;
  countBetween(x, weights, out, low - margin, high + margin, null);
}

function rangeOf({ min, max, range }: HistogramOptions): readonly [number, number] | undefined {
  const edges = range ?? (min === undefined && max === undefined ? undefined : ([min ?? 0, max!] as const));
  if (!edges || (Number.isFinite(edges[0]) && Number.isFinite(edges[1]) && edges[0] < edges[1])) return edges;
  throw new RangeError(
    `\`histogram\` needs a finite range whose start is below its end, but it is [${edges[0]}, ${edges[1]}].`,
  );
}

function plan(
  call: Call,
  given: Input,
  second?: HistogramOptions | number,
  third?: HistogramOptions,
): Tensor {
  const settings = typeof second === 'number' ? { ...third, bins: second } : second;
  const options = call.options(settings, ['bins', 'range', 'min', 'max', 'weights', 'out']);
  const x = call.input('x', given);
  const weights = options.weights === undefined ? undefined : call.input('weights', options.weights);
  if (weights) call.requireType(weights, NUMBER_TYPES);
  if (weights) call.requireShapes(weights.size === x.size, 'a weight for each element', x, weights);
  const room = options.out === undefined ? undefined : call.input('out', options.out).size;
  const bins = requireCount(call, 'bins', options.bins ?? room ?? (x.type.bytes === 1 ? 256 : 10), 1);
  const range = rangeOf(options);
  const out = call.output(options.out, weights ? [floatFor(call, weights.type), f32, f64] : [u32, i32], [
    bins,
  ]);
  call.requireApart(out, x, weights ?? x);
  // A bin of f32 would soon be too great for a weight to change it.
  const totals = out.type === f32 && call.device.capabilities.f64 ? call.scratch(f64, bins) : out;
  fill(call, totals, 0);
  const precision = floatFor(call, x.type === f64 ? f64 : i32);
  const arrays = [x.data, weights?.data ?? null, totals.data] as const;
  if (range) {
    const [low, high] = range;
    // Integers that would be rounded as floats are first brought near zero.
    const origin = Math.abs(low) < 2 ** 63 && isRounded(call, x.type) ? Math.floor(low) : 0;
    const exact = isRounded(call, x.type) ? BigInt(origin) : null;
    call.launch(computingIn(precision, countBetween), ...arrays, low - origin, high - origin, exact);
  } else if (isFloat(x.type))
    call.launch(
      computingIn(precision, countWithinData),
      ...arrays,
      precision === f64 ? Number.MAX_VALUE : 2 ** 128 - 2 ** 104,
    );
  else call.launch(x.type.name.startsWith('u8') && bins >= 256 ? countBytes : countValues, ...arrays);
  if (totals !== out) convert(call, totals, out);
  return out;
}

/**
 * How many elements fall in each of some equal bins. Those outside the range, and NaN, are not counted.
 *
 * @example
 * const levels = await histogram(pixels); // 256 counts, for a Uint8Array
 * const spread = await histogram(x, { bins: 20, range: [-1, 1] });
 */
export const histogram: Operator<Histogram<'await'>, Histogram<'sync'>> = operator('histogram', plan);

library(() => ({ parallel, countValues, countBytes, countBetween, countWithinData }));
