/** Sorts all the elements of an array, by whichever method suits the device. */
import { library, parallel } from 'isokernel';
import type { Call } from '../core/call.ts';
import { bitsOf } from '../core/elements.ts';
import { bitsIn } from '../core/moves.ts';
import type { Flat, Tensor } from '../core/tensor.ts';
import { codeTypeOf, codingOf, decodeAll, encodeAll } from './codes.ts';
import { quickSort, suitsQuickSort } from './quick.ts';
import { radixSort } from './radix.ts';

function countUp(order: Flat): void {
  for (const i of parallel(order.length)) order[i] = i;
}

/** In place, and stable. */
export function sortFlat(call: Call, keys: Tensor, values: Tensor | undefined, descending: boolean): void {
  if (keys.size < 2) return;
  const [coding, type] = [codingOf(keys.type, descending), codeTypeOf(keys.type)];
  const bits = keys.as(bitsOf(keys.type));
  if (!values && suitsQuickSort(call, keys)) return quickSort(call, coding, bits);
  const codes = call.scratch(type, keys.size);
  call.launch(encodeAll, coding, bits.data, codes.data);
  const sorted = radixSort(
    call,
    codes,
    bits.type === type ? bits : call.scratch(type, keys.size),
    keys.type.bytes,
    values,
  );
  call.launch(decodeAll, coding, sorted.data, bits.data);
}

/** Fills `order` with the indices of the keys, in the order that a stable sort would leave them. */
export function orderFlat(call: Call, keys: Tensor, order: Tensor, descending: boolean): void {
  if (keys.size === 0) return;
  const [codes, spare] = [0, 1].map(() => call.scratch(codeTypeOf(keys.type), keys.size));
  call.launch(encodeAll, codingOf(keys.type, descending), bitsIn(keys), codes.data);
  call.launch(countUp, order.data);
  radixSort(call, codes, spare, keys.type.bytes, order);
}

library(() => ({ parallel, countUp }));
