/**
 * Gathers of several words of a record that data picks, as of a point or a matrix. One load a lane and a transposition do
 * the work of them all. That load is wider than the words, and may come before their checks, so it needs a test of its own.
 */
import { splitIndex } from '../../ir/constants.ts';
import type { Load, Statement } from '../../ir/nodes.ts';
import { some } from '../../ir/walk.ts';
import { type Portable, range } from './portable.ts';
import { gatherQuads, isWordGather, REACH, transposeQuads } from './quads.ts';
import type { Helpers } from './scalars.ts';

export interface WordGroup {
  /** How many words each lane loads. */
  readonly width: number;
  /** By their distance from the first. */
  readonly loads: ReadonlyMap<number, Load>;
}

/** For each width, the fewest words that repay it. */
const WIDTHS = [
  [16, 7],
  [4, 3],
];

const writes = (one: Statement): boolean => 'memory' in one && one.kind !== 'load';

/** The loads of a record whose first word this statement loads, as far as nothing between them writes. */
export function groupAt(set: Portable, body: readonly Statement[], at: number): WordGroup | undefined {
  const first = body[at];
  if (!isWordGather(first)) return undefined;
  const [base, offset] = splitIndex(first.args[0]);
  const found = new Map<number, Load>();
  for (const one of body.slice(at, at + 4 * REACH)) {
    if (one.kind !== 'operation' && some([one], writes)) break;
    if (one.kind !== 'load' || one.memory !== first.memory || one.args[1] !== first.args[1]) continue;
    const [own, place] = splitIndex(one.args[0]);
    if (own === base && !found.has(place - offset)) found.set(place - offset, one);
  }
  for (const [width, fewest] of WIDTHS) {
    const loads = new Map([...found].filter(([word]) => word >= 0 && word < width));
    if (width <= set.lanes && loads.size >= fewest) return { width, loads };
  }
  return undefined;
}

/** The body of a function that gives each lane's 16 words. */
function sixteenWords(set: Portable): string {
  /** The even or the odd 16-byte parts of one register, and then of another. */
  const parts = (first: string, second: string, odd: number): string =>
    set.shuffle(
      'i32',
      first,
      second,
      range(16).map((lane) => 8 * (lane >> 2) + 4 * odd + (lane & 3)),
    );
  const rows = range(16).map((n) => `r${n} = *(const mi32 *)((const i32 *)a + at.lane[${n}])`);
  const halves = range(16).map((n) => `h${n} = ${parts(`r${n & 11}`, `r${(n & 11) + 4}`, (n >> 2) & 1)}`);
  const quarters = range(16).map((n) => `q${n} = ${parts(`h${n & 7}`, `h${(n & 7) + 8}`, n >> 3)}`);
  const quads = range(4).map((n) =>
    transposeQuads(
      set,
      range(4).map((row) => `q${4 * n + row}`),
      `z${n}_`,
    ),
  );
  return `
  union { vi32 whole; i32 lane[16]; } at = {${set.select('i32', 'c', 'b', '(vi32){0}')}};
  __asm__("" : "+m"(at));
  const vi32 ${[...rows, ...halves, ...quarters, ...quads.flatMap((one) => one.steps)].join(',\n    ')};
  return (words16){{${quads.flatMap((one) => one.words).join(', ')}}};`;
}

/** Gives a struct whose `word[n]` is the gather at each index plus n, where that is in the array. */
export function gatherGroup(
  set: Portable,
  helpers: Helpers,
  { width }: WordGroup,
  args: readonly [pointer: string, indices: string, mask: string, length: string],
): string {
  const type =
    width === 4 ? 'quads' : helpers.define('words16', 'typedef struct { vi32 word[16]; } words16;');
  const parameters = ['const void *', 'vi32', 'vbool'];
  const whole =
    width === 4
      ? gatherQuads(set, helpers, 'a', 'b', 'c', false)
      : helpers.call('gather_sixteen', type, parameters, sixteenWords(set), ['a', 'b', 'c']);
  const isPast = set.compare('lt', 'i32', [`((vi32){0} + (d - ${width}))`], ['b']);
  const isInside = set.compare('lt', 'u32', ['((vu32)b + n)'], ['((vu32){0} + (u32)d)']);
  const body = `
  if (LIKELY(d >= ${width} && !(${set.any([`(vbool)(c & ${isPast})`])}))) return ${whole};
  vi32 words[${width}];
  _Pragma("GCC unroll 1") for (u32 n = 0; n < ${width}; n++)
    words[n] = ${set.gather('i32', 'a', '(vi32)((vu32)b + n)', 0, `(vbool)(c & ${isInside})`, 'd', false)};
  return (${type}){{${range(width)
    .map((n) => `words[${n}]`)
    .join(', ')}}};`;
  return helpers.call(`gather_group_${width}`, type, [...parameters, 'i32'], body, args);
}
