/** Records of four words that data picks from a small table, as of colours, materials or images. */
import type { Memory } from '../../ir/nodes.ts';
import { type Portable, range } from './portable.ts';
import type { Helpers } from './scalars.ts';

/** What AVX-512 picks from with two permutations. */
const WORDS = 64;

/** Looking costs a seventh where it fails, so it is only for an array that is small in the launch being compiled. */
export const mayPickQuads = (set: Portable, { length }: Memory): boolean =>
  set.lanes === 16 &&
  Number(length.kind === 'constant' ? length.value : length.expression.sample) <= 4 * WORDS;

/**
 * Gives what `otherwise` does, which is a struct of the four words at each index. Where every lane takes from the start of
 * the array, they are picked out of a few registers instead, with no load for each lane.
 */
export function pickQuads(
  set: Portable,
  helpers: Helpers,
  [pointer, indices, mask, length]: readonly string[],
  otherwise: string,
): string {
  const isPast = set.compare('lt', 'u32', [`((vu32){0} + ${WORDS - 4})`], [`((vu32)${indices})`]);
  const words = range(4).map((word) =>
    set.gather('i32', 'a', `(b + ${word})`, 0, 'c', `(d < ${WORDS} ? d : ${WORDS})`, false),
  );
  const picked = helpers.call(
    'pick_quads',
    'quads',
    ['const void *', 'vi32', 'vbool', 'i32'],
    `return (quads){{${words.join(', ')}}};`,
    [pointer, indices, mask, length],
  );
  return `${set.any([`(vbool)(${mask} & ${isPast})`])} ? ${otherwise} : ${picked}`;
}
