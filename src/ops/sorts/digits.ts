/** One pass of a radix sort, as its kernels see it. */
import { library } from 'isokernel';
import type { Flat } from '../core/tensor.ts';

export const DIGITS = 256;

export interface Pass {
  readonly keys: Flat;
  readonly sortedKeys: Flat;
  readonly values: Flat | null;
  readonly sortedValues: Flat | null;
  /** For each digit in each of `count` stretches of `size` keys: how many there are, then where they go. */
  readonly offsets: Flat;
  readonly count: number;
  readonly size: number;
  readonly shift: number;
  /** The digit's sign bit, if it has one. */
  readonly sign: number;
}

export function digitOf({ shift, sign }: Pass, code: number | bigint): number {
  const word = typeof code === 'bigint' ? Number(BigInt.asIntN(32, shift < 32 ? code : code >> 32n)) : code;
  return ((word >> shift) ^ sign) & (DIGITS - 1);
}

library(() => ({ DIGITS, digitOf }));
