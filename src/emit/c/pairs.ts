/**
 * Two gathers whose lanes mostly take neighbouring words, as an interpolation's do. Where a test as the code runs finds
 * that they do, one load a lane serves both.
 */
import { isOp, splitIndex } from '../../ir/constants.ts';
import type { Load, Statement, Value } from '../../ir/nodes.ts';
import type { Portable } from './portable.ts';
import { gatherQuads, isWordGather, REACH } from './quads.ts';
import type { Helpers } from './scalars.ts';

/** True for `i` and `i + 1`, and for two places in one row, under any clamps that both have. */
function mayAdjoin(first: Value, second: Value): boolean {
  const [[base, offset], [other, place]] = [splitIndex(first), splitIndex(second)];
  if (base === other) return place === offset + 1;
  if (!isOp(first, 'add', 'min', 'max', 'convert') || !isOp(second, first.op)) return false;
  const [own, others] = [
    first.args.filter((one) => !second.args.includes(one)),
    second.args.filter((one) => !first.args.includes(one)),
  ];
  return own.length === 1 && others.length === 1 && (first.op === 'add' || mayAdjoin(own[0], others[0]));
}

/** The next load, if it pairs with this statement, and the operations before it that must then come sooner. */
export function pairAt(
  body: readonly Statement[],
  at: number,
): { loads: Load[]; sooner: Statement[] } | undefined {
  const first = body[at];
  if (!isWordGather(first)) return undefined;
  const [later, sooner] = [new Set<Value>([first]), [] as Statement[]];
  for (const one of body.slice(at + 1, at + REACH)) {
    const waits = one.args.some((value) => later.has(value));
    if (one.kind !== 'operation') {
      const isAlike = one.kind === 'load' && one.memory === first.memory && one.args[1] === first.args[1];
      return isAlike && !waits && mayAdjoin(first.args[0], one.args[0])
        ? { loads: [first, one], sooner }
        : undefined;
    }
    if (waits) later.add(one);
    else sooner.push(one);
  }
  return undefined;
}

/**
 * Gives a struct whose two words are the gathers at `indices`. `gathers` give the same for any indices, and are quicker
 * on AVX-512 where a few registers hold the whole array, or with `isNear`, all that the lanes take of it.
 */
export function gatherPairs(
  set: Portable,
  helpers: Helpers,
  array: { readonly pointer: string; readonly length: string; readonly isNear: boolean },
  indices: readonly string[],
  mask: string,
  gathers: readonly string[],
): string {
  const isPast = (value: string, most: string): string =>
    set.compare('lt', 'u32', [`((vu32){0} + (u32)(${most}))`], [`((vu32)${value})`]);
  const isWindow = set.lanes === 16 && array.isNear ? ' && (u32)(a[15] - a[0] + 30) > 60' : '';
  const apart = `c & (${isPast('(b - a)', '1')} | ${isPast('a', 'd - 4')})`;
  const test = helpers.call(
    `adjoin${isWindow && '_widely'}`,
    'int',
    ['vi32', 'vi32', 'vbool', 'i32'],
    `return d > 64${isWindow} && !(${set.any([`(vbool)(${apart})`])});`,
    [...indices, mask, array.length],
  );
  const body = `const quads q = ${gatherQuads(set, helpers, 'a', 'b', 'd')};
  return (quads){{q.word[0], ${set.select('i32', set.compare('eq', 'i32', ['b'], ['c']), 'q.word[0]', 'q.word[1]')}}};`;
  const together = helpers.call('gather_pairs', 'quads', ['const void *', 'vi32', 'vi32', 'vbool'], body, [
    array.pointer,
    ...indices,
    mask,
  ]);
  return `LIKELY(${test}) ? ${together} : (quads){{${gathers.map((one) => `(vi32)${one}`).join(', ')}}}`;
}
