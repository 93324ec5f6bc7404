/** Sorts each row of an array, by whichever method suits the device and the rows' length. */
import { i32, i64, library, parallel, type ScalarType } from 'isokernel';
import type { Call } from '../core/call.ts';
import { limitsOf } from '../core/elements.ts';
import { bitsIn, copyOf } from '../core/moves.ts';
import type { Flat, Tensor } from '../core/tensor.ts';
import { gatherInto } from '../gather.ts';
import { codeTypeOf, type Coding, codingOf, indexIn, pairAt } from './codes.ts';
import { orderFlat } from './flat.ts';
import { packsLanes, quickSortRows, strideFor } from './quick.ts';
import { radixSort } from './radix.ts';

/** In a row of no more than this, each element finds its place by looking at all the others. */
const SHORT = { quick: 14, radix: 32 };

/** The first code of row `n` is at `n * stride`. */
interface Rows {
  readonly count: number;
  readonly length: number;
  readonly stride: number;
}

/** How an element becomes a code, and what is then wanted of that. */
interface Form {
  readonly codeAt: (coding: Coding, bits: Flat, index: number) => number;
  readonly resultOf: (coding: Coding, code: number) => number;
}

const codeAt: Form['codeAt'] = (coding, bits, index) => coding.encode(bits[index]);
const bitsOfCode: Form['resultOf'] = (coding, code) => coding.decode(code);
const indexOfPair: Form['resultOf'] = (_, pair) => indexIn(pair);

function layOut(
  encode: Form['codeAt'],
  coding: Coding,
  bits: Flat,
  codes: Flat,
  { count, length, stride }: Rows,
  most: number,
): void {
  for (const [row, k] of parallel(count, stride)) {
    if (k >= length) codes[row * stride + k] = most;
    else codes[row * stride + k] = encode(coding, bits, (row * length + k) | 0);
  }
}

function collect(
  resultOf: Form['resultOf'],
  coding: Coding,
  codes: Flat,
  out: Flat,
  { count, length, stride }: Rows,
): void {
  for (const [row, k] of parallel(count, length))
    out[row * length + k] = resultOf(coding, codes[row * stride + k]);
}

function rankInRows(coding: Coding, bits: Flat, order: Flat, count: number, length: number): void {
  for (const [row, k] of parallel(count, length)) {
    const code = coding.encode(bits[row * length + k]);
    let rank = 0;
    for (let n = 0; n < length; n++) {
      const other = coding.encode(bits[row * length + n]);
      rank += other < code || (other === code && n < k) ? 1 : 0;
    }
    order[row * length + rank] = row * length + k;
  }
}

function numberRows(order: Flat, rows: Flat, length: number): void {
  for (const i of parallel(order.length)) rows[i] = Math.floor(order[i] / length);
}

export const rowLengthOf = ({ shape }: Tensor): number => shape.at(-1) ?? 1;

const isShort = (call: Call, keys: Tensor): boolean =>
  rowLengthOf(keys) <= (packsLanes(call) ? SHORT.quick : SHORT.radix);

function quickly(call: Call, form: Form, type: ScalarType, coding: Coding, keys: Tensor, out: Flat): void {
  const length = rowLengthOf(keys);
  const rows = { count: keys.size / length, length, stride: strideFor(type, length) };
  const codes = call.scratch(type, rows.count * rows.stride);
  call.launch(layOut, form.codeAt, coding, bitsIn(keys), codes.data, rows, limitsOf(type)[1]);
  quickSortRows(call, codes, rows.stride);
  call.launch(collect, form.resultOf, coding, codes.data, out, rows);
}

/** Sorts all the elements together, and then again by the number of their row. */
function orderTogether(call: Call, keys: Tensor, order: Tensor, descending: boolean): void {
  const length = rowLengthOf(keys);
  orderFlat(call, keys, order, descending);
  const [rows, spare] = [0, 1].map(() => call.scratch(i32, keys.size));
  call.launch(numberRows, order.data, rows.data, length);
  // The highest byte has a sign bit.
  radixSort(call, rows, spare, ((32 - Math.clz32(keys.size / length - 1)) >> 3) + 1, order);
}

/** For each place of each row, the index in the whole array of the element that belongs there. */
export function orderRows(call: Call, keys: Tensor, descending: boolean): Tensor {
  const [order, length] = [call.scratch(i32, keys.size), rowLengthOf(keys)];
  const coding = codingOf(keys.type, descending);
  if (length >= keys.size) orderFlat(call, keys, order, descending);
  else if (isShort(call, keys))
    call.launch(rankInRows, coding, bitsIn(keys), order.data, keys.size / length, length);
  else if (packsLanes(call) && keys.type.bytes <= 4)
    quickly(call, { codeAt: pairAt, resultOf: indexOfPair }, i64, coding, keys, order.data);
  else orderTogether(call, keys, order, descending);
  return order;
}

/** Puts the elements of `x`, or its rows, in an order. */
export function rearrange(call: Call, x: Tensor, order: Tensor): void {
  gatherInto(call, copyOf(call, x), order, x, {
    axis: 0,
    outer: 1,
    length: order.size,
    inner: x.size / order.size,
  });
}

/** In place. There are two rows or more. */
export function sortRows(call: Call, keys: Tensor, descending: boolean): void {
  if (isShort(call, keys) || !packsLanes(call))
    return rearrange(call, keys, orderRows(call, keys, descending));
  const form = { codeAt, resultOf: bitsOfCode };
  quickly(call, form, codeTypeOf(keys.type), codingOf(keys.type, descending), keys, bitsIn(keys));
}

library(() => ({
  parallel,
  indexIn,
  codeAt,
  bitsOfCode,
  indexOfPair,
  layOut,
  collect,
  rankInRows,
  numberRows,
}));
