/** A vector of iterations' use of arrays: the shared ones, and those that each lane has its own of. */
import { identityOf, updated } from '../../ir/arithmetic.ts';
import type { Builder } from '../../ir/builder.ts';
import { constant, TRUE, zeroOf } from '../../ir/constants.ts';
import type { Machine } from '../../ir/machine.ts';
import {
  type Combiner,
  type Load,
  type Memory,
  newId,
  type Store,
  type Update,
  type Value,
} from '../../ir/nodes.ts';
import { ELEMENTS, isFloat } from '../../ir/types.ts';
import {
  isAlone,
  isAssociative,
  isCombiner,
  updateAtomically,
  updateOnce,
  updatePlainly,
} from '../../ir/updates.ts';
import { everyLane, laneNumbers, scanLanes } from './lanes.ts';
import { eachLane, type Lanes, loadLanes, storeLanes } from './memory.ts';
import { countTogether } from './packing.ts';
import { loadPartners } from './partners.ts';
import { isVarying, type Shapes } from './shapes.ts';
import { foldLanes, splat } from './totals.ts';

/** The body being vectorised, at the statement that it has reached. */
export interface VectorBody {
  readonly builder: Builder;
  readonly machine: Machine;
  readonly exclusive: Value;
  readonly shapes: Shapes;
  readonly lanes: number;
  readonly mask: Value;
  /** The lanes that have an iteration at all. Nothing reads the others' own arrays. */
  readonly everyone: Value;
  /** The values that something uses. */
  readonly used: ReadonlyMap<Value, unknown>;
  value(old: Value): Value;
  vector(old: Value): Value;
  lanesOf(old: Value): Lanes;
  memory(old: Memory): Memory;
}

export class Accesses {
  readonly body: VectorBody;

  constructor(body: VectorBody) {
    this.body = body;
  }

  /** An index into an array that each lane has its own of, whose elements are interleaved lane by lane. */
  place(memory: Memory, old: Value): Lanes {
    const { builder, lanes } = this.body;
    if (!this.body.shapes.own.has(memory)) return this.body.lanesOf(old);
    const spacing =
      this.body.shapes.of(old) === 0
        ? { base: builder.math('mul', this.body.value(old), lanes), stride: 1, when: TRUE }
        : undefined;
    return {
      spacing,
      vector: () =>
        builder.op('add', [builder.math('mul', this.body.vector(old), lanes), laneNumbers(builder, lanes)]),
    };
  }

  load(old: Memory, index: Lanes): Value {
    const isWhole = this.body.shapes.own.has(old) && index.spacing;
    return loadLanes(
      this.body.builder,
      this.body.machine,
      this.body.memory(old),
      index,
      isWhole ? everyLane(this.body.lanes) : this.body.mask,
    );
  }

  loadFor(old: Load): Value {
    return loadPartners(this.body, old, () => this.load(old.memory, this.place(old.memory, old.args[0])));
  }

  store(old: Memory, index: Lanes, value: Lanes): void {
    const { builder, mask } = this.body;
    if (!this.body.shapes.own.has(old) || !index.spacing)
      return storeLanes(builder, this.body.machine, this.body.memory(old), index, value, mask);
    // A whole row is stored, which a later load can take straight from the store.
    const row =
      mask === this.body.everyone
        ? value.vector()
        : builder.op('select', [mask, value.vector(), this.load(old, index)]);
    builder.store(this.body.memory(old), [index.spacing.base, row, everyLane(this.body.lanes)], 1);
  }

  /** Makes four stores of neighbouring bytes as one. */
  storeWord(bytes: readonly Store[]): void {
    const { builder, machine, lanes, mask } = this.body;
    const memory = this.body.memory(bytes[0].memory);
    const word = bytes
      .map(({ args }, n) =>
        builder.math('shl', builder.math('and', this.body.vector(args[1]), n < 3 ? 255 : -1), 8 * n),
      )
      .reduce((a, b) => builder.op('or', [a, b]));
    const [index] = bytes[0].args;
    const base = builder.math('shr', this.body.value(index), 2);
    const stride = this.body.shapes.of(index) / 4;
    storeLanes(
      builder,
      machine,
      { ...memory, id: newId(), element: 'i32', viewOf: memory },
      {
        spacing: { base, stride, when: TRUE },
        vector: () =>
          builder.op('add', [
            splat(builder, base, lanes),
            builder.math('mul', laneNumbers(builder, lanes), stride),
          ]),
      },
      { spacing: undefined, vector: () => word },
      mask,
    );
  }

  /** Each lane in turn makes these stores. */
  storeInTurn(stores: readonly Store[]): void {
    const { builder, mask } = this.body;
    const given = stores.flatMap(({ args }) => args.map((one) => this.body.lanesOf(one)));
    eachLane(builder, mask, given, (values) =>
      stores.forEach(({ memory }, n) =>
        builder.store(this.body.memory(memory), values.slice(2 * n, 2 * n + 2)),
      ),
    );
  }

  /** Clears the active lanes' own copies of an array. */
  clear(memory: Memory): void {
    const { builder, lanes } = this.body;
    const zero = zeroOf(ELEMENTS[memory.element].register, lanes);
    builder.forRange(constant(0, 'i32'), this.body.memory(memory).length, lanes, [], (base) => {
      this.store(
        memory,
        { spacing: { base, stride: 1, when: TRUE }, vector: () => zero },
        { spacing: undefined, vector: () => zero },
      );
      return [];
    });
  }

  /** Every lane updates one element: their operands are put together, and it is updated once. */
  private updateTogether(old: Update, op: Combiner, alone: Value): Value {
    const { builder, lanes, mask } = this.body;
    const operand = this.body.vector(old.args[1]);
    const part = builder.op('select', [mask, operand, identityOf(op, operand.type, lanes)]);
    const merge = ([a]: readonly Value[], [b]: readonly Value[]): Value[] => [builder.op(op, [a, b])];
    const [before, total] = this.body.used.has(old)
      ? scanLanes(builder, op, part, this.body.machine.lanes)
      : [undefined, ...foldLanes(builder, [part], 1, this.body.machine.lanes, merge)];
    const first = updateOnce(
      builder,
      this.body.memory(old.memory),
      old,
      [this.body.value(old.args[0]), total],
      alone,
    );
    return before ? builder.op(op, [splat(builder, first, lanes), before]) : operand;
  }

  update(old: Update): Value {
    const { builder, mask } = this.body;
    const { op } = old;
    const [memory, index] = [this.body.memory(old.memory), this.place(old.memory, old.args[0])];
    const isOwn = this.body.shapes.own.has(old.memory);
    const alone = isAlone(old, isOwn ? TRUE : this.body.exclusive);
    const stride = isOwn ? 1 : this.body.shapes.of(old.args[0]);
    const isUsed = this.body.used.has(old);
    if (
      stride === 0 &&
      isCombiner(op) &&
      isAssociative(old) &&
      (!isUsed || (old.type === memory.element && (!isFloat(old.type) || !!old.owned)))
    ) {
      const isCount = isUsed && op === 'add' && !isFloat(old.type) && this.body.shapes.of(old.args[1]) === 0;
      return isCount && this.body.machine.native.has('activeBelow')
        ? countTogether(this.body, old, alone)
        : this.updateTogether(old, op, alone);
    }
    const args = [index, ...old.args.slice(1).map((one) => this.body.lanesOf(one))];
    const zero = zeroOf(old.type, this.body.lanes);
    const oneByOne = (run: (values: Value[]) => Value): Value[] => {
      const result = eachLane(builder, mask, args, run, isUsed ? old.type : undefined);
      return [isUsed ? result : zero];
    };
    const plainly = (): Value[] => {
      if (stride === 0 || isVarying(stride))
        return oneByOne((values) => updatePlainly(builder, memory, op as Combiner, values));
      const before = this.load(old.memory, index);
      const after = updated(builder, memory, op as Combiner, before, args[1].vector());
      this.store(old.memory, index, { spacing: undefined, vector: () => after });
      return [before];
    };
    return builder.choose(alone, [zero], plainly, () =>
      oneByOne((values) => updateAtomically(builder, memory, old, values)),
    )[0];
  }
}
