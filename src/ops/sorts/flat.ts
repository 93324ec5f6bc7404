/** Sorts all the elements of an array, by whichever method suits the device. */
import { i64, library, parallel } from 'isokernel';
import type { Call } from '../core/call.ts';
import { bitsOf } from '../core/elements.ts';
import { bitsIn, copyOf } from '../core/moves.ts';
import type { Flat, Tensor } from '../core/tensor.ts';
import { codeTypeOf, type Coding, codingOf, decodeAll, encodeAll, indexIn, pairAt } from './codes.ts';
import { quickSort, suitsQuickSort } from './quick.ts';
import { radixSort } from './radix.ts';

function countUp(order: Flat): void {
  for (const i of parallel(order.length)) order[i] = i;
}

function encodeWithIndices(coding: Coding, bits: Flat, codes: Flat): void {
  for (const i of parallel(bits.length)) codes[i] = pairAt(coding, bits, i);
}

function takeIndices(codes: Flat, order: Flat): void {
  for (const i of parallel(order.length)) order[i] = indexIn(codes[i]);
}

function takePairs(coding: Coding, codes: Flat, unsorted: Flat, bits: Flat, values: Flat): void {
  for (const i of parallel(bits.length)) {
    bits[i] = coding.decode(Number((codes[i] as unknown as bigint) >> 32n));
    values[i] = unsorted[indexIn(codes[i])];
  }
}

/** Undefined where a radix sort is quicker. */
function sortedWithIndices(call: Call, coding: Coding, keys: Tensor): Flat | undefined {
  if (!suitsQuickSort(call, keys) || keys.type.bytes !== 4) return undefined;
  const pairs = call.scratch(i64, keys.size);
  call.launch(encodeWithIndices, coding, bitsIn(keys), pairs.data);
  quickSort(call, codingOf(i64, false), pairs);
  return pairs.data;
}

/** In place, and stable. */
export function sortFlat(call: Call, keys: Tensor, values: Tensor | undefined, descending: boolean): void {
  if (keys.size < 2) return;
  const [coding, type] = [codingOf(keys.type, descending), codeTypeOf(keys.type)];
  const bits = keys.as(bitsOf(keys.type));
  const pairs = values && sortedWithIndices(call, coding, keys);
  if (pairs)
    return call.launch(takePairs, coding, pairs, bitsIn(copyOf(call, values)), bits.data, bitsIn(values));
  if (!values && suitsQuickSort(call, keys)) return quickSort(call, coding, bits);
  const spare = bits.type === type ? bits : call.scratch(type, keys.size);
  const codes = call.scratch(type, keys.size);
  call.launch(encodeAll, coding, bits.data, codes.data);
  call.launch(decodeAll, coding, radixSort(call, codes, spare, keys.type.bytes, values).data, bits.data);
}

/** Fills `order` with the indices of the keys, in the order that a stable sort would leave them. */
export function orderFlat(call: Call, keys: Tensor, order: Tensor, descending: boolean): void {
  if (keys.size === 0) return;
  const coding = codingOf(keys.type, descending);
  const pairs = sortedWithIndices(call, coding, keys);
  if (pairs) return call.launch(takeIndices, pairs, order.data);
  const [codes, spare] = [0, 1].map(() => call.scratch(codeTypeOf(keys.type), keys.size));
  call.launch(encodeAll, coding, bitsIn(keys), codes.data);
  call.launch(countUp, order.data);
  radixSort(call, codes, spare, keys.type.bytes, order);
}

library(() => ({ parallel, countUp, encodeWithIndices, indexIn, pairAt, takeIndices, takePairs }));
