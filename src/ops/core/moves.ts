/** The smallest kernels, which many operators need. */
import { library, parallel, type ScalarType } from 'isokernel';
import type { Call } from './call.ts';
import { bitsOf, isBig, limitsOf } from './elements.ts';
import type { Flat, Tensor } from './tensor.ts';

function copyElements(from: Flat, to: Flat): void {
  for (const i of parallel(to.length)) to[i] = from[i];
}

function fillElements(to: Flat, value: number): void {
  for (const i of parallel(to.length)) to[i] = value;
}

/** What a kernel that only moves elements takes: one variant then serves each width, and every NaN keeps its bits. */
export const bitsIn = (tensor: Tensor): Flat => tensor.as(bitsOf(tensor.type)).data;

/** A whole number as an element of this array. */
export const itemFor = ({ type }: Pick<Tensor, 'type'>, value: number | bigint): number =>
  (isBig(type) ? BigInt(value) : Number(value)) as number;

/** The same, where an infinity becomes the nearest that a type has. */
export const heldAs = (type: ScalarType, value: number): number =>
  value === Infinity || value === -Infinity ? limitsOf(type)[value > 0 ? 1 : 0] : itemFor({ type }, value);

export const copy = (call: Call, from: Tensor, to: Tensor): void =>
  call.launch(copyElements, bitsIn(from), bitsIn(to));

/** The same between arrays of two types. */
export const convert = (call: Call, from: Tensor, to: Tensor): void =>
  call.launch(copyElements, from.data, to.data);

/** A copy in scratch memory. */
export function copyOf(call: Call, from: Tensor): Tensor {
  const spare = call.scratch(from.type, from.size);
  copy(call, from, spare);
  return spare;
}

export const fill = (call: Call, to: Tensor, value: number): void =>
  call.launch(fillElements, to.data, value);

library(() => ({ parallel, copyElements, fillElements }));
