/**
 * Turns the bits of any element into a signed integer, its code, so that codes compare as `TypedArray.prototype.sort`
 * orders the elements: -0 before 0, and NaN last. The type is only in the masks, so one kernel serves each width.
 */
import { f16, f32, f64, i32, i64, library, parallel, type ScalarType } from 'isokernel';
import { bitsOf, isFloat, isSigned, limitsOf } from '../core/elements.ts';
import type { Flat } from '../core/tensor.ts';

const INFINITIES = new Map<ScalarType, number | bigint>([
  [f16, 0x7c00],
  [f32, 0x7f800000],
  [f64, 0x7ffn << 52n],
]);

export class Coding {
  /** All the bits but the sign. It is also the code of every NaN. */
  readonly most: number;
  /** The most that those bits are in anything but a NaN. */
  readonly infinity: number;
  /** The bits to invert in an element whose sign bit is set, and in all. */
  readonly ifNegative: number;
  readonly always: number;
  /** True if each element is its own code. */
  readonly isPlain: boolean;

  constructor(type: ScalarType, descending: boolean) {
    const [least, most] = limitsOf(bitsOf(type));
    const none = most ^ most;
    this.most = most;
    this.infinity = (INFINITIES.get(type) as number) ?? most;
    this.ifNegative = isFloat(type) ? most : none;
    this.always = (isSigned(type) ? none : least) ^ (descending ? ~none : none);
    this.isPlain = !isFloat(type) && this.always === none;
  }

  encode(bits: number): number {
    return (
      ((bits & this.most) > this.infinity ? this.most : bits < 0 ? bits ^ this.ifNegative : bits) ^
      this.always
    );
  }

  decode(code: number): number {
    const bits = code ^ this.always;
    return bits < 0 ? bits ^ this.ifNegative : bits;
  }
}

const codings = [new Map<ScalarType, Coding>(), new Map<ScalarType, Coding>()];

export function codingOf(type: ScalarType, descending: boolean): Coding {
  const known = codings[Number(descending)];
  if (!known.has(type)) known.set(type, new Coding(type, descending));
  return known.get(type)!;
}

export const codeTypeOf = ({ bytes }: ScalarType): ScalarType => (bytes === 8 ? i64 : i32);

/** A 32-bit code with its index below it is one of a kind, so that any sort of those is stable. */
export const pairAt = (coding: Coding, bits: Flat, index: number): number =>
  ((BigInt(coding.encode(bits[index])) << 32n) | BigInt(index)) as never;

export const indexIn = (pair: number): number => Number(BigInt.asIntN(32, pair as never));

export function encodeAll(coding: Coding, bits: Flat, codes: Flat): void {
  for (const i of parallel(bits.length)) codes[i] = coding.encode(bits[i]);
}

export function decodeAll(coding: Coding, codes: Flat, bits: Flat): void {
  for (const i of parallel(bits.length)) bits[i] = coding.decode(codes[i]);
}

library(() => ({ parallel, Coding, pairAt, indexIn, encodeAll, decodeAll }));
