/** Typed arrays and `DataView`s that share a buffer, in the kernel language. The buffer is an array of 32-bit words. */
import { library } from './library.ts';
import { floatBits, fromFloatBits, fromWords, highWord, lowWord } from './math/primitives.ts';

/** What storing does to a whole number or a bigint. Floats have none. */
type Wrap = ((value: unknown) => number) | undefined;

/** Reads an element of `size` bytes, or writes one if a value is given. */
export function access(words: Int32Array, size: number, wrap: Wrap, index: number, value?: number): unknown {
  const at = (index * size) >> 2;
  const shift = 8 * size * index;
  const mask = (2 ** (8 * size) - 1) | 0;
  if (value === undefined) {
    if (size < 8) return (wrap ?? fromFloatBits)((words[at] >>> shift) & mask);
    return wrap
      ? wrap((BigInt(words[at + 1]) << 32n) | BigInt(words[at] >>> 0))
      : fromWords(words[at + 1], words[at]);
  }
  if (size < 8)
    return (words[at] = (words[at] & ~(mask << shift)) | (((wrap ?? floatBits)(value) & mask) << shift));
  words[at] = wrap ? Number(BigInt(wrap(value)) & 0xffffffffn) : lowWord(value);
  return (words[at + 1] = wrap ? Number(BigInt(wrap(value)) >> 32n) : highWord(value));
}

/** A getter or a setter of `DataView`. `item` and `own` are one element of its type, and the bytes of that. */
export function transfer(
  bytes: Uint8Array,
  item: number[],
  own: Uint8Array,
  sets: boolean,
  at: number,
  ...rest: number[]
): unknown {
  if (sets) item[0] = rest[0];
  for (const index of own.keys()) {
    const other = at + (rest.at(+sets) ? index : own.length - 1 - index);
    if (sets) bytes[other] = own[index];
    else own[index] = bytes[other];
  }
  return sets ? undefined : item[0];
}

/** How many elements of `size` bytes a view of a buffer has. */
export function countInView(total: number, size: number, from = 0, count = (total - from) / size): number {
  if (from % size !== 0 || count % 1 !== 0 || from < 0 || count < 0 || from + count * size > total)
    throw new RangeError('This view does not fit its buffer.');
  return count;
}

library(() => ({ access, transfer, countInView, floatBits, fromFloatBits, fromWords, highWord, lowWord }));
