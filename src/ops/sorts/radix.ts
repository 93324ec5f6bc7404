/** A stable sort of codes, a byte at a time from the lowest: counts the digits of each stretch, scans, and distributes. */
import { groups, i32, library, parallel } from 'isokernel';
import type { Call } from '../core/call.ts';
import { constructorOf } from '../core/elements.ts';
import { bitsIn, copy } from '../core/moves.ts';
import type { Tensor } from '../core/tensor.ts';
import { combineOf } from '../scans/combiners.ts';
import { countsToOffsets } from '../scans/scan.ts';
import type { FlatConstructor } from '../scans/tiles.ts';
import { DIGITS, digitOf, type Pass } from './digits.ts';
import { distributeTiles, SORTED_TILE } from './radix-tiles.ts';

/** A stretch for a core is no shorter than this. */
const SHORTEST = 2 ** 14;

function countDigits(pass: Pass): void {
  const { keys, offsets, count, size } = pass;
  for (const n of groups(count)) {
    const counts = new Int32Array(DIGITS);
    for (const i of parallel([n * size, Math.min(n * size + size, keys.length)]))
      counts[digitOf(pass, keys[i])]++;
    for (const digit of parallel(DIGITS)) offsets[digit * count + n] = counts[digit];
  }
}

function distributeStretches(pass: Pass): void {
  const { keys, sortedKeys, values, sortedValues, offsets, count, size } = pass;
  for (const n of parallel(count)) {
    const places = new Int32Array(DIGITS);
    for (let digit = 0; digit < DIGITS; digit++) places[digit] = offsets[digit * count + n];
    const end = Math.min(n * size + size, keys.length);
    for (let i = n * size; i < end; i++) {
      const place = places[digitOf(pass, keys[i])]++;
      sortedKeys[place] = keys[i];
      if (values) sortedValues![place] = values[i];
    }
  }
}

/** Sorts codes of this many bytes, and `values` with them. Gives `codes` or `spare`, whichever they end in. */
export function radixSort(
  call: Call,
  codes: Tensor,
  spare: Tensor,
  bytes: number,
  values: Tensor | undefined,
): Tensor {
  const size = call.isGpu
    ? SORTED_TILE
    : Math.max(SHORTEST, Math.ceil(codes.size / (4 * call.device.threads)));
  const count = Math.ceil(codes.size / size);
  const offsets = call.scratch(i32, DIGITS * count);
  const spareValues = values && call.scratch(values.type, values.size);
  const keys = [codes.data, spare.data];
  const items = [values, spareValues].map((one) => (one ? bitsIn(one) : null));
  const Held = constructorOf(codes.type) as unknown as FlatConstructor;
  for (let byte = 0; byte < bytes; byte++) {
    const [from, to] = [byte % 2, 1 - (byte % 2)];
    const pass: Pass = {
      keys: keys[from],
      sortedKeys: keys[to],
      values: items[from],
      sortedValues: items[to],
      offsets: offsets.data,
      count,
      size,
      shift: 8 * byte,
      sign: byte === bytes - 1 ? DIGITS / 2 : 0,
    };
    call.launch(countDigits, pass);
    countsToOffsets(call, offsets);
    if (call.isGpu) call.launch(distributeTiles, combineOf(call, 'sum', i32), Held, pass);
    else call.launch(distributeStretches, pass);
  }
  if (values && bytes % 2 === 1) copy(call, spareValues!, values);
  return bytes % 2 === 1 ? spare : codes;
}

library(() => ({ groups, parallel, DIGITS, digitOf, countDigits, distributeStretches }));
