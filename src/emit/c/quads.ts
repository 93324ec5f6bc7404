/**
 * Gathers of four neighbouring words, as of a vector or a texel that data picks. One load a lane and a transposition
 * do the work of four gathers.
 */
import { splitIndex } from '../../ir/constants.ts';
import type { Load, Statement } from '../../ir/nodes.ts';
import { ELEMENTS } from '../../ir/types.ts';
import { type Portable, range } from './portable.ts';
import type { Helpers } from './scalars.ts';

/** How far past the first of the loads the others are looked for. */
export const REACH = 64;

export const isWordGather = (one: Statement): one is Load =>
  one.kind === 'load' && one.args[0].lanes > 1 && ELEMENTS[one.memory.element].bytes === 4;

/** The four loads of which this statement is the first, in order of address, if nothing between them has an effect. */
export function quadAt(body: readonly Statement[], at: number): Load[] | undefined {
  const first = body[at];
  if (!isWordGather(first)) return undefined;
  const [base, offset] = splitIndex(first.args[0]);
  const found = new Map<number, Load>();
  for (const one of body.slice(at, at + REACH)) {
    if (one.kind !== 'load' && one.kind !== 'operation') break;
    if (one.kind !== 'load' || one.memory !== first.memory || one.args[1] !== first.args[1]) continue;
    const [own, place] = splitIndex(one.args[0]);
    if (own === base) found.set(place - offset, one);
  }
  return range(4).every((n) => found.has(n)) ? range(4).map((n) => found.get(n)!) : undefined;
}

/**
 * Lanes that mostly step to a neighbour are following a line across an image. The next such line takes the words on one
 * side or the other, in more rows than the processor's own prefetcher tracks. Along one row they come much sooner.
 */
function prefetches(lanes: number): string {
  const isWithin = (from: number, to: number, words: number): string =>
    `(u32)(at.lane[${to}] - at.lane[${from}] + ${words}) <= ${2 * words}`;
  const beside = (lane: number, sign: string): string =>
    `__builtin_prefetch((const i32 *)a + at.lane[${lane}] ${sign} ahead);`;
  return `if (${isWithin(0, 1, 16)} || ${isWithin(1, 2, 16)}) {
    const i32 ahead = ${isWithin(0, lanes - 1, 256)} ? 256 : 32;
    ${range(lanes / 4)
      .map((n) => `${beside(4 * n, '+')} ${beside(4 * n, '-')}`)
      .join('\n    ')}
  }`;
}

/** Transposes each 16 bytes of four registers. `steps` declare values whose names start with `stem`, which `words` use. */
export function transposeQuads(
  set: Portable,
  rows: readonly string[],
  stem: string,
): { steps: string[]; words: string[] } {
  /** Within each 16 bytes: runs of `run` words from the low or the high halves of the two, in turn. */
  const zip = (first: string, second: string, run: number, high: number): string => {
    const source = (lane: number): number =>
      (lane & ~3) + 2 * high + (run === 1 ? (lane & 3) >> 1 : lane & 1) + (lane & run ? set.lanes : 0);
    return set.shuffle('i32', first, second, range(set.lanes).map(source));
  };
  return {
    steps: range(4).map((n) => `${stem}${n} = ${zip(rows[n & 2], rows[(n & 2) + 1], 1, n & 1)}`),
    words: range(4).map((n) => zip(`${stem}${n >> 1}`, `${stem}${(n >> 1) + 2}`, 2, n & 1)),
  };
}

/** Gives a struct whose `word[n]` is the gather at each index plus n. Only x86 has gathers, and so comes here. */
export function gatherQuads(
  set: Portable,
  helpers: Helpers,
  pointer: string,
  indices: string,
  mask: string,
  mayBeImage = true,
): string {
  const [insert, register] = set.lanes === 16 ? ['vinserti32x4', 'v'] : ['vinserti128', 'x'];
  const load = (row: number, part: number): string => {
    const source = `"m"(*(const struct { char bytes[16]; } *)((const i32 *)a + at.lane[${4 * part + row}]))`;
    return part === 0
      ? `__asm__("vmovups %1, %x0" : "=${register}"(r${row}) : ${source});`
      : `__asm__("${insert} $${part}, %1, %0, %0" : "+${register}"(r${row}) : ${source});`;
  };
  const { steps, words } = transposeQuads(set, ['r0', 'r1', 'r2', 'r3'], 'z');
  // With any lane active, the array has four elements for the others to read. The indices are read back from memory,
  // which is quicker than taking them out of a register.
  const body = `
  if (UNLIKELY(!${set.bits('c')})) return (quads){0};
  union { vi32 whole; i32 lane[${set.lanes}]; } at = {${set.select('i32', 'c', 'b', '(vi32){0}')}};
  __asm__("" : "+m"(at));
  vi32 r0, r1, r2, r3;
  ${mayBeImage ? prefetches(set.lanes) : ''}
  ${range(set.lanes)
    .map((lane) => load(lane & 3, lane >> 2))
    .join('\n  ')}
  const vi32 ${steps.join(', ')};
  return (quads){{${words.join(', ')}}};`;
  helpers.define('quads', 'typedef struct { vi32 word[4]; } quads;');
  return helpers.call(
    mayBeImage ? 'gather_quads' : 'gather_points',
    'quads',
    ['const void *', 'vi32', 'vbool'],
    body,
    [pointer, indices, mask],
  );
}
