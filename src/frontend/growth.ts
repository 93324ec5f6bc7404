/** Device lists, which grow by `push`. Their `Sequence.length` is their capacity, and the length is in memory. */
import { constant } from '../ir/constants.ts';
import type { Memory, Update, Value } from '../ir/nodes.ts';
import { COUNTS } from '../records/schema.ts';
import { noteWrite, store } from './accumulations.ts';
import type { Builtin } from './builtins/builtin.ts';
import type { Context } from './context.ts';
import { dispatch } from './control.ts';
import { toNumber } from './operators.ts';
import { initialise } from './record-stores.ts';
import { itemAfter } from './records.ts';
import { type Known, scalar, type Sequence } from './values.ts';

const countsOf = ({ graph }: Sequence): Memory => graph.memoryOf(graph.placeOf(COUNTS).columns[0]);

function update(context: Context, list: Sequence, op: Update['op'], ...operands: Value[]): Value {
  const [counts, { row }] = [countsOf(list), list.counter!];
  noteWrite(context, counts, row);
  return context.builder.update(counts, op, [row, ...operands], 'number', op !== 'add');
}

export function countOf(context: Context, list: Sequence): Value {
  const { builder } = context;
  return builder.op('min', [builder.load(countsOf(list), [list.counter!.row], 'number'), list.length]);
}

/** What an index is checked against. An iteration may read an item while others push. */
export function boundOf(context: Context, list: Sequence): Value {
  if (!list.counter) return context.pinned.get(list.length) ?? list.length;
  const isGrowing = context.iteration && context.lessons.growingLists.has(list.counter.path.key);
  return isGrowing
    ? context.builder.op('min', [update(context, list, 'read'), list.length])
    : countOf(context, list);
}

export const push: Builtin = (context: Context, items, self) =>
  dispatch(context, self, (list) => {
    const level = list.kind === 'sequence' && list.graph.cells?.listOf(list);
    if (level) return list.graph.cells!.push(list, level, items);
    if (list.kind !== 'sequence' || !list.counter) context.refuse('Only a list from `device.list` can grow.');
    const { builder, lessons } = context;
    const { key, name } = list.counter.path;
    if (context.iteration && !lessons.growingLists.has(key)) {
      lessons.growingLists.add(key);
      lessons.count++;
    }
    const start = update(context, list, 'add', constant(items.length));
    const end = builder.math('add', start, items.length);
    builder.if(builder.op('lt', [list.length, end]), () => {
      update(context, list, 'min', list.length);
      builder.emit({
        kind: 'fail',
        parts: [`\`${name}\` is full: its capacity is `, '.'],
        args: [list.length],
        hint: 'Make the list with a larger capacity, or `resize` it before the launch.',
        span: context.span,
      });
    });
    items.forEach((item, n) => {
      const slot = builder.checkIndex(name, [builder.math('add', start, n), list.length]);
      initialise(context, itemAfter(context, list, slot), item);
    });
    return scalar(end);
  });

/** `list.length = value`. Gives false if it is no list. */
export function setLength(context: Context, list: Sequence, value: Known): boolean {
  const { builder } = context;
  if (!list.counter) {
    const level = list.graph.cells?.listOf(list);
    if (level) list.graph.cells!.shorten(list, level, toNumber(context, value));
    return !!level;
  }
  const { row, path } = list.counter;
  const bound = builder.math('add', countOf(context, list), 1);
  store(context, countsOf(list), row, builder.checkIndex(path.name, [toNumber(context, value), bound]));
  context.replacements.noteReplacement({ ...list, indices: [] });
  return true;
}
