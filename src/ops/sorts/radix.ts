/** A stable sort of codes, a byte at a time from the lowest: counts the digits of each stretch, scans, and distributes. */
import { i32 } from 'isokernel';
import type { Call } from '../core/call.ts';
import { bitsIn, copy } from '../core/moves.ts';
import { makerOf, type Tensor } from '../core/tensor.ts';
import { combineOf } from '../scans/combiners.ts';
import { countsToOffsets } from '../scans/scan.ts';
import { DIGITS, type Pass } from './digits.ts';
import { sortStretches } from './radix-stretches.ts';
import { countTiles, distributeTiles, SORTED_TILE } from './radix-tiles.ts';

/** A stretch for a core is no shorter than this. */
const SHORTEST = 2 ** 14;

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
    : Math.max(SHORTEST, Math.ceil(codes.size / (2 * call.device.threads)));
  const count = Math.ceil(codes.size / size);
  const offsets = call.scratch(i32, DIGITS * count);
  const spareValues = values && call.scratch(values.type, values.size);
  const keys = [codes.data, spare.data];
  const items = [values, spareValues].map((one) => (one ? bitsIn(one) : null));
  const Held = makerOf(codes.type);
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
    if (call.isGpu) {
      call.launch(countTiles, pass);
      countsToOffsets(call, offsets);
      call.launch(distributeTiles, combineOf(call, 'sum', i32), Held, pass);
    } else call.launch(sortStretches, pass);
  }
  if (values && bytes % 2 === 1) copy(call, spareValues!, values);
  return bytes % 2 === 1 ? spare : codes;
}
