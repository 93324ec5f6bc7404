/** Running totals. */
import { type ScalarType } from 'isokernel';
import { linesOf } from '../core/axes.ts';
import type { Call } from '../core/call.ts';
import { FLOAT_TYPES, isFloat, kinOf, limitsOf, SCALAR_TYPES } from '../core/elements.ts';
import { itemFor } from '../core/moves.ts';
import { operator } from '../core/operator.ts';
import { makerOf, type Tensor } from '../core/tensor.ts';
import type {
  DataOf,
  Gives,
  Input,
  ItemOf,
  Like,
  Mode,
  Operator,
  OutOptions,
  Output,
  ShapeOptions,
} from '../core/types.ts';
import { BLOCK, scanInBlocks, type Start } from './blocks.ts';
import {
  chooses,
  type Combine,
  combineOf,
  type Combiner,
  identityOf,
  requireItem,
  widened,
} from './combiners.ts';
import { scanLines } from './lines.ts';
import { scanTiles, TILE, totalTiles } from './tiles.ts';

export interface ScanOptions<Item = number> extends OutOptions, ShapeOptions {
  /** By default `'sum'`. */
  readonly op?: Combiner<Item> | undefined;
  /** Leaves each element out of its own result, so that the first result is `initial`. */
  readonly exclusive?: boolean | undefined;
  /** The opposite of `exclusive`. */
  readonly inclusive?: boolean | undefined;
  /** What comes before the first element. An exclusive scan has by default what `op` ignores, or 0 for a function. */
  readonly initial?: Item | undefined;
  /** Scans each line along this axis. By default, all the elements in order. */
  readonly axis?: number | undefined;
}

type Narrow = Int8Array | Uint8Array | Uint8ClampedArray | Int16Array | Uint16Array;

export interface Scan<How extends Mode> {
  <X extends Input, Out extends Output>(
    x: X,
    options: ScanOptions<ItemOf<X>> & { readonly out: Out },
  ): Gives<How, Out>;
  <X extends Input>(
    x: X,
    options?: ScanOptions<ItemOf<X>> | Combiner<ItemOf<X>>,
  ): Gives<How, Like<X, DataOf<X> extends Narrow ? DataOf<X> | Int32Array | Uint32Array : DataOf<X>>>;
}

/** A thread's share of the blocks that are taken at once fits its own cache. */
const BYTES_A_THREAD = 2 ** 19;

/** Scans all of `x`, which is not empty, into `out`, which may be the same array. */
export function scanInto(call: Call, combine: Combine, x: Tensor, out: Tensor, start: Start): void {
  const held = widened(out.type);
  if (!call.isGpu) {
    const atOnce = Math.min(
      Math.floor(x.size / BLOCK),
      call.device.threads * Math.ceil(BYTES_A_THREAD / held.bytes / BLOCK),
    );
    return call.launch(
      scanInBlocks,
      combine,
      x.data,
      out.data,
      atOnce > 0 ? call.scratch(held, atOnce).data : null,
      start,
    );
  }
  const Held = makerOf(held);
  const totals = call.scratch(held, Math.ceil(x.size / TILE) - 1);
  if (totals.size > 0) {
    call.launch(totalTiles, combine, Held, x.data, totals.data);
    scanInto(call, combine, totals, totals, {
      initial: itemFor(out, 0),
      hasInitial: false,
      exclusive: false,
    });
  }
  call.launch(scanTiles, combine, Held, x.data, out.data, totals.data, start);
}

/** Replaces each count with the sum of those before it. */
export const countsToOffsets = (call: Call, counts: Tensor): void =>
  scanInto(call, combineOf(call, 'sum', counts.type), counts, counts, {
    initial: 0,
    hasInitial: true,
    exclusive: true,
  });

const WRAPPING = new Map(
  SCALAR_TYPES.map((type) => [
    type,
    isFloat(type) ? [type, ...FLOAT_TYPES] : [widened(type), ...kinOf(type)],
  ]),
);

/** Sums and products come to the same whenever they wrap. Other results are carried in `out`'s type, which must hold them. */
function resultTypesOf(op: Combiner<never>, type: ScalarType): readonly ScalarType[] {
  if (isFloat(type) || (!chooses(op) && typeof op !== 'function')) return WRAPPING.get(type)!;
  const [least, most] = limitsOf(type);
  return [type, ...kinOf(type).filter((one) => limitsOf(one)[0] <= least && limitsOf(one)[1] >= most)];
}

const OPTIONS = ['op', 'exclusive', 'inclusive', 'initial', 'axis', 'shape', 'out'] as const;

function plan(call: Call, given: Input, settings?: ScanOptions<never> | Combiner<never>): Tensor {
  const isOp = typeof settings === 'function' || typeof settings === 'string';
  const options = call.options(isOp ? { op: settings } : settings, OPTIONS);
  const { op = 'sum', inclusive = true, exclusive = !inclusive, initial, axis } = options;
  const input = call.input('x', given, options.shape);
  const out = call.output(options.out, resultTypesOf(op, input.type), input.shape);
  const x = call.sourceFor(out, input);
  const combine = combineOf(call, op, out.type);
  const hasInitial = !!exclusive || initial !== undefined;
  const first =
    initial === undefined ? identityOf(op, out.type) : requireItem(call, 'initial', initial, out.type);
  const start = { initial: first, hasInitial, exclusive: !!exclusive };
  const lines = axis === undefined ? undefined : linesOf(call, x, axis);
  if (lines && lines.length < x.size) scanLines(call, combine, x, out, lines, start);
  else if (x.size > 0) scanInto(call, combine, x, out, start);
  return out;
}

/**
 * Running sums, or running results of another `op`. Each includes its own element, unless the scan is `exclusive`.
 *
 * @example
 * await scan(Int32Array.of(1, 2, 3)); // [1, 3, 6]
 * await scan(counts, { exclusive: true, out: counts });
 */
export const scan: Operator<Scan<'await'>, Scan<'sync'>> = operator('scan', plan);
