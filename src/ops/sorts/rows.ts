/** Sorts each row of an array: all the elements together, and then again by the number of their row. */
import { i32, library, parallel } from 'isokernel';
import type { Call } from '../core/call.ts';
import type { Flat, Tensor } from '../core/tensor.ts';
import { orderFlat } from './flat.ts';
import { radixSort } from './radix.ts';

function numberRows(order: Flat, rows: Flat, length: number): void {
  for (const i of parallel(order.length)) rows[i] = Math.floor(order[i] / length);
}

export const rowLengthOf = ({ shape }: Tensor): number => shape.at(-1) ?? 1;

/** For each place of each row, the index in the whole array of the element that belongs there. */
export function orderRows(call: Call, keys: Tensor, descending: boolean): Tensor {
  const [order, length] = [call.scratch(i32, keys.size), rowLengthOf(keys)];
  orderFlat(call, keys, order, descending);
  if (length >= keys.size) return order;
  const [rows, spare] = [0, 1].map(() => call.scratch(i32, keys.size));
  call.launch(numberRows, order.data, rows.data, length);
  // The highest byte has a sign bit.
  radixSort(call, rows, spare, ((32 - Math.clz32(keys.size / length - 1)) >> 3) + 1, order);
  return order;
}

library(() => ({ parallel, numberRows }));
