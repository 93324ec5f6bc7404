/** Deactivation, which keeps inactive cells zero, and the loops that look after a tree between the kernel's own. */
import { constant, numberOf, zeroOf } from '../../ir/constants.ts';
import { sourceTypeOf } from '../../ir/builder.ts';
import { parameter, type Value } from '../../ir/nodes.ts';
import { type Field, type Level, levelsIn, pathTo, poolOf, productOf } from '../../layouts/plan.ts';
import type { Place } from '../../records/schema.ts';
import { freeBlock, releaseBlock } from '../../std/sparse.ts';
import { noteWrite } from '../accumulations.ts';
import { callLibrary } from '../calls.ts';
import { literal, scalar } from '../values.ts';
import {
  type Address,
  arrayAt,
  blockPosition,
  type Position,
  rootPosition,
  schemaOf,
  type TreeBuffer,
} from './buffer.ts';
import { bitOf, controlOf, descend, type Descent, isOn } from './descent.ts';

/** A block of more bytes than this is zeroed by a workgroup. */
const SMALL_BLOCK = 128;

type Role = 'parallel' | 'groups' | 'serial';

/** A loop that carries nothing. */
function repeat(
  { context }: TreeBuffer,
  role: Role,
  count: Value | number,
  round: (index: Value) => void,
): void {
  const { builder, span } = context;
  const to = typeof count === 'number' ? constant(count) : count;
  if (numberOf(to) === 1) return round(constant(0));
  if (role === 'serial') return void builder.forRange(constant(0), to, 1, [], (at) => (round(at), []));
  const index = parameter('number', 'cell');
  const body = builder.repeated(() => {
    round(index);
    builder.emit({ kind: 'next', args: [] });
  });
  const args = [constant(0), to];
  builder.emit({ kind: 'parallel', role, indices: [index], parameters: [], results: [], body, args, span });
}

function zero({ context }: TreeBuffer, { memory, index }: Address): void {
  noteWrite(context, memory, index);
  context.builder.store(memory, [index, zeroOf(sourceTypeOf(memory))]);
}

function clearField(buffer: TreeBuffer, field: Field, cell: Position): void {
  const visit = ({ type, columns, children }: Place, items: readonly Value[]): void => {
    for (const column of columns) zero(buffer, buffer.scalarAt(field, column, cell, items));
    if (type.kind === 'array')
      repeat(buffer, 'serial', type.length, (item) => visit(children.get('')!, [...items, item]));
    else for (const child of children.values()) visit(child, items);
  };
  const schema = schemaOf(field);
  visit(schema.tables[schema.tableOf(field.type)].place, []);
}

function release(buffer: TreeBuffer, pointer: Level, slot: Address): void {
  const { context } = buffer;
  context.builder.if(
    context.builder.math('eq', buffer.load(slot), 0),
    () => {},
    () => void callLibrary(context, releaseBlock, [arrayAt(slot), literal(0), buffer.ownersOf(pointer)]),
  );
}

/** `role` is that of the outermost loops. */
function clearCell(buffer: TreeBuffer, level: Level, cell: Position, role: Role): void {
  const { plan } = buffer;
  for (const field of plan.fields) if (field.parent === level) clearField(buffer, field, cell);
  for (const inner of levelsIn(plan, level)) {
    const wordAt = (word: Value): Address => buffer.wordAt(inner, cell, word);
    if (inner.kind === 'pointer') {
      repeat(buffer, role, inner.cells, (slot) => release(buffer, inner, wordAt(slot)));
      continue;
    }
    if (inner.words > 0) repeat(buffer, role, inner.words, (word) => zero(buffer, wordAt(word)));
    repeat(buffer, role, inner.cells, (number) =>
      clearCell(buffer, inner, buffer.within(inner, cell, [number]), inner.cells === 1 ? role : 'serial'),
    );
  }
}

/** Zeroes and frees the released blocks of a pool. That releases the blocks which they point to. */
function sweep(buffer: TreeBuffer, pointer: Level): void {
  const { context } = buffer;
  const { builder } = context;
  const [owners, isSmall] = [buffer.ownersOf(pointer), pointer.cellBytes <= SMALL_BLOCK];
  repeat(buffer, isSmall ? 'parallel' : 'groups', buffer.capacityOf(pointer), (number) => {
    const block = builder.math('add', number, 1);
    builder.if(builder.math('lt', buffer.load({ memory: owners.memory, index: block }), 0), () => {
      clearCell(buffer, pointer, blockPosition(pointer, block), isSmall ? 'serial' : 'parallel');
      callLibrary(context, freeBlock, [owners, scalar(block)]);
    });
  });
}

/** Before a deactivation in a level: nothing that was read stands, and the pools from there down are owed a sweep. */
function prepare(descent: Descent, level: Level): void {
  const { buffer } = descent;
  const { context, plan } = buffer;
  descent.noteChange(level, 'shrinks');
  for (const memory of buffer.scalars) noteWrite(context, memory, constant(0));
  const chores = context.loops.length > 0 ? context.chores.afterLoop : context.chores.atEnd;
  for (const pointer of plan.pointers.filter((one) => pathTo(one).includes(level))) {
    // Each goes last, so that a pool is swept after those around it.
    const key = `sweep ${buffer.id} ${plan.levels.indexOf(pointer)}`;
    chores.delete(key);
    chores.set(key, () => sweep(buffer, pointer));
  }
}

/** Drops the items of a list from `length` on. */
export function shorten(descent: Descent, indices: readonly Value[], list: Level, length: Value): void {
  const { buffer, path } = descent;
  const { builder } = buffer.context;
  const [container, cell] = descent.containerOf(indices, list, false);
  const word = controlOf(buffer, list, container, cell);
  const [first, second] = path.slice(path.indexOf(list) + 1);
  const items = first.kind === 'pointer' ? second : first;
  prepare(descent, list);
  builder.if(builder.op('lt', [length, buffer.load(word)]), () => {
    const old = builder.math(
      'min',
      builder.update(word.memory, 'min', [word.index, length], 'number', true),
      list.most,
    );
    // Whole chunks are left to the sweep.
    const chunks = builder.op('ceil', [builder.math('div', length, items.cells)]);
    const end = items === first ? old : builder.op('min', [old, builder.math('mul', chunks, items.cells)]);
    builder.forRange(length, end, 1, [], (index) => {
      const digits = descent.digitsOf(indices.with(list.axis, buffer.naturals.of(index)));
      clearCell(
        buffer,
        items,
        descend(buffer, path.slice(0, path.indexOf(items) + 1), digits, () => {}),
        'serial',
      );
      return [];
    });
    if (items === first) return;
    const slots = buffer.within(list, container, [cell]);
    builder.forRange(chunks, builder.op('ceil', [builder.math('div', old, items.cells)]), 1, [], (chunk) => {
      release(buffer, first, buffer.wordAt(first, slots, chunk));
      return [];
    });
  });
}

/** Of all who deactivate one cell of a mask, the one who finds its bit on zeroes it. */
export function deactivate(descent: Descent, indices: readonly Value[], level: Level): void {
  if (level.kind === 'dynamic') return shorten(descent, indices, level, constant(0));
  const { buffer } = descent;
  const { builder } = buffer.context;
  const [container, cell] = descent.containerOf(indices, level, false);
  const word = controlOf(buffer, level, container, cell);
  prepare(descent, level);
  if (level.kind === 'pointer') return release(buffer, level, word);
  const ifOn = (bits: Value, then: () => void): void =>
    builder.if(isOn(buffer, level, bits, cell, cell), then);
  ifOn(buffer.load(word), () => {
    const others = builder.math('xor', bitOf(buffer, cell), -1);
    ifOn(builder.update(word.memory, 'and', [word.index, others], 'number', true), () =>
      clearCell(buffer, level, buffer.within(level, container, [cell]), 'serial'),
    );
  });
}

/** Copies what says which cells of a level are active, for a loop that changes it. */
export function keepListing(buffer: TreeBuffer, level: Level): void {
  const { context, naturals } = buffer;
  const { builder } = context;
  const copy = (to: Address, from: Address): void => builder.store(to.memory, [to.index, buffer.load(from)]);
  if (level.kind === 'pointer') {
    const [listed, owners] = [buffer.tableOf(level, 'listed'), buffer.tableOf(level, 'owners')];
    return repeat(buffer, 'parallel', owners.length, (index) =>
      copy({ memory: listed, index }, { memory: owners, index }),
    );
  }
  const [path, pool] = [pathTo(level.parent), poolOf(level.parent)];
  const around = path.slice(path.indexOf(pool!) + 1);
  const counts = [...around.map(({ cells }) => cells), level.words];
  const blocks = pool ? buffer.tableOf(pool, 'owners').length : constant(1);
  repeat(buffer, 'parallel', builder.math('mul', blocks, productOf(counts)), (number) => {
    const [block, ...digits] = naturals.digits(naturals.of(number), [1, ...counts]);
    const container = around.reduce(
      (at, outer, n) => buffer.within(outer, at, [digits[n]]),
      pool ? blockPosition(pool, block) : rootPosition(),
    );
    copy(
      buffer.wordAt(level, container, digits.at(-1)!, true),
      buffer.wordAt(level, container, digits.at(-1)!),
    );
  });
}
