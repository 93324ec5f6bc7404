/**
 * Lets a variable keep an array that one round of a loop made, as in `previous = current`. The next round makes its
 * array in the same memory, so the round ends by copying the elements to a memory that only this variable holds.
 */
import { sourceTypeOf } from '../ir/builder.ts';
import { constant } from '../ir/constants.ts';
import { type Memory, newId } from '../ir/nodes.ts';
import { noteWrite } from './accumulations.ts';
import type { Context } from './context.ts';
import { dispatch } from './control.ts';
import { OUTLIVES, type Slot } from './merge.ts';
import type { Birth, Cell } from './state.ts';
import { type ArrayValue, type Known, optionsOf } from './values.ts';

export class Survivors {
  private readonly context: Context;
  /** A moment just before the loop. */
  private readonly birth: Birth;
  private readonly owners = new Map<Memory, Cell>();

  constructor(context: Context) {
    this.context = context;
    this.birth = context.state.now();
  }

  private homeFor(cell: Cell, array: ArrayValue, length: Memory['length']): ArrayValue {
    const { element } = array.memory;
    const fits = (one: Memory): boolean =>
      this.owners.get(one) === cell && one.element === element && one.length === length;
    const memory = [...this.owners.keys()].find(fits) ?? { id: newId(), name: cell.name, element, length };
    this.owners.set(memory, cell);
    return { ...array, memory, offset: constant(0), birth: this.birth };
  }

  private copy(from: ArrayValue, to: Memory): void {
    const { builder } = this.context;
    builder.forRange(constant(0), to.length, 1, [], (at) => {
      const index = builder.op('add', [from.offset, at]);
      builder.store(to, [at, builder.load(from.memory, [index], sourceTypeOf(to))]);
      noteWrite(this.context, to, at);
      return [];
    });
  }

  /** Call at the end of a round, with the variables that it assigned. */
  rescue(cells: Iterable<Cell>): void {
    const { builder, state } = this.context;
    const values = new Map([...cells].map((cell) => [cell, state.read(cell)]));
    const arrays = [...values].flatMap(([cell, value]) =>
      optionsOf(value).flatMap((one) =>
        one.value.kind === 'array' ? { cell, when: one.when, array: one.value } : [],
      ),
    );
    const moves = arrays.flatMap(({ cell, when, array }) => {
      const { memory, length, birth } = array;
      const owner = this.owners.get(memory);
      const expires = owner ? owner !== cell : (birth?.time ?? 0) > this.birth.time;
      // Two copies of one array would not see each other's changes.
      const isShared = arrays.some((other) => other.cell !== cell && other.array.memory === memory);
      if (!expires || isShared || array.cast || length.kind !== 'constant') return [];
      const home = this.homeFor(cell, array, length);
      if (!owner) return { cell, when, array, source: array, home };
      // Its owner may be about to copy over it.
      const source = { ...home, memory: { ...home.memory, id: newId() } };
      builder.emit({ kind: 'allocate', memory: source.memory, args: [] });
      builder.if(when, () => this.copy(array, source.memory));
      return { cell, when, array, source, home };
    });
    for (const { when, source, home } of moves) builder.if(when, () => this.copy(source, home.memory));
    const homes = new Map<Known, Known>(moves.map(({ array, home }) => [array, home]));
    for (const cell of new Set(moves.map((move) => move.cell)))
      state.write(
        cell,
        dispatch(this.context, values.get(cell)!, (one) => homes.get(one) ?? one),
      );
  }

  /** Call once the loop has settled, before it is emitted. */
  finish(slots: ReadonlyMap<Cell, Slot>): void {
    const check = (slot: Slot, holder: Cell | undefined): void => {
      for (const { example, fields } of slot.values()) {
        const owner = example.kind === 'array' && this.owners.get(example.memory);
        if (owner && owner !== holder) this.context.refuse(OUTLIVES.reason, OUTLIVES.hint, owner.span);
        for (const field of fields.values()) check(field, undefined);
      }
    };
    if (this.owners.size > 0) slots.forEach(check);
    for (const memory of this.owners.keys())
      this.context.builder.emit({ kind: 'allocate', memory, args: [] });
  }
}
