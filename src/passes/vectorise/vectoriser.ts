/**
 * Runs one body for several iterations at once, one in each lane.
 *
 * Uniform values and branches stay scalar. Where lanes part, each side runs under a mask. A lane that jumps ahead of
 * the others leaves its values in the block's variables, drops out of the mask, and joins again at the block's end.
 * Code that could fault never runs with an empty mask, so whatever is uniform is as safe as it was for one iteration.
 */
import { type Builder, parameterLike } from '../../ir/builder.ts';
import { constant, isFixed, isOp, numberOf, splitIndex, TRUE, zeroOf } from '../../ir/constants.ts';
import { exitsOf } from '../../ir/counted.ts';
import type { Machine } from '../../ir/machine.ts';
import {
  type Block,
  type If,
  type Jump,
  type Label,
  type Loop,
  newId,
  type Operation,
  type Parallel,
  type Parameter,
  type Program,
  type Statement,
  type Store,
  type Update,
  type Value,
  type Variable,
} from '../../ir/nodes.ts';
import { Rewriter } from '../../ir/rewriter.ts';
import { ELEMENTS, isBig, isFloat } from '../../ir/types.ts';
import { nextOf, some, terminates, usersOf } from '../../ir/walk.ts';
import { Accesses } from './accesses.ts';
import { type Addition, findAdditions } from './counts.ts';
import { allOf, laneNumbers, onBases, type Spacing, spacingOf } from './lanes.ts';
import { anyLane, checkLanes, eachLane, firstActive, laneOf, type Lanes } from './memory.ts';
import { onlyPacks } from './packing.ts';
import { basesAt, type Piece } from './pieces.ts';
import { divideLanes } from './quotients.ts';
import { findRecords, storeRecords } from './records.ts';
import { isVarying, type Shapes, shapesOf } from './shapes.ts';
import { Strips } from './strips.ts';
import { foldLanes, splat } from './totals.ts';
import { findTurns } from './turns.ts';
import { findUpdates, updateInTurn } from './updates.ts';
import { findWords } from './words.ts';

/** What the code around a vector loop provides. */
export interface Surroundings {
  readonly program: Program;
  readonly builder: Builder;
  readonly machine: Machine;
  /** True while no other thread updates the shared arrays. */
  readonly exclusive: Value;
  value(old: Value): Value;
}

/** Where the lanes of a divergent block gather. */
interface Gathering {
  readonly variables: readonly Variable[];
  /** What each variable starts with, if some jump brings a value from outside the block and so need not assign it. */
  readonly resting: readonly (Value | undefined)[];
  /** The lanes that have come, if some may instead have left for an outer block. */
  readonly arrived: Variable | undefined;
  /** The lanes that entered the block. */
  readonly everyone: Value;
  readonly end: Label;
}

/** An arm with no more operations than this runs without first asking whether any lane takes it. */
const SHORT_ARM = 8;

const isShortExit = (arm: readonly Statement[]): boolean =>
  arm.length <= SHORT_ARM &&
  arm.at(-1)?.kind === 'jump' &&
  arm.slice(0, -1).every(({ kind }) => kind === 'operation');

const isNarrowLoad = (one: Statement): boolean =>
  one.kind === 'load' && ELEMENTS[one.memory.element].bytes < 4;

export class Vectoriser extends Rewriter {
  private readonly around: Surroundings;
  private readonly source: Parallel;
  private readonly shapes: Shapes;
  private readonly lanes: number;
  private readonly used: ReadonlyMap<Value, readonly Statement[]>;
  private readonly additions: ReadonlyMap<Value, Addition> | undefined;
  private readonly spacings = new Map<Value, Spacing>();
  /** The values that the piece gives. */
  private placed = new Map<Value, Value>();
  private strips: Strips | undefined;
  private readonly words: ReadonlyMap<Statement, readonly Store[]>;
  private readonly turns?: ReadonlyMap<Statement, readonly Store[]>;
  private readonly records?: ReadonlyMap<Statement, readonly Store[]>;
  private readonly updates?: ReadonlyMap<Statement, readonly Update[]>;
  private readonly gatherings = new Map<Label, Gathering>();
  /** The loops that are open, innermost last. */
  private readonly loops: Loop[] = [];
  /** Where to go when no lane is left. */
  private landing!: Label;
  private mask!: Value;
  private everyone!: Value;
  /** Follows `mask`, and carries it across joins. */
  private active!: Variable;

  constructor(around: Surroundings, loop: Parallel, lanes: number) {
    super(around.program, around.builder);
    this.around = around;
    this.source = loop;
    this.shapes = shapesOf(loop, loop.schedule!.along);
    this.lanes = lanes;
    this.used = usersOf(loop.body);
    this.words = findWords(loop, loop.schedule!.along);
    if (loop.takesTurns) this.turns = findTurns(loop);
    if (around.machine.interleaves) {
      this.records = findRecords(around.machine, loop, loop.schedule!.along);
      this.updates = findUpdates(loop, loop.schedule!.along, this.used);
    }
    const mayNarrow = around.machine.native.has('sumBytes') && some(loop.body, isNarrowLoad);
    this.additions = mayNarrow ? findAdditions(loop, this.used) : undefined;
  }

  /** Runs the iterations from `first` on that the mask has. Gives the reductions' next values. */
  iterate(first: Value, mask: Value, carried: readonly Value[], piece: Piece | undefined): Value[] {
    const { builder, source, lanes } = this;
    const index = source.indices[source.schedule!.along];
    const base = builder.convert(first, index.type);
    if (isFloat(index.type)) this.spacings.set(index, { base, stride: 1, when: TRUE });
    this.values.set(index, isFloat(index.type) ? this.spread(base, 1) : base);
    this.bind(source.parameters, carried);
    if (piece) this.placed = basesAt(builder, piece, this.shapes, first);
    this.mask = this.everyone = mask;
    this.active = builder.variable(mask, 'active');
    for (const memory of this.shapes.own) {
      const length = constant(numberOf(memory.length)! * lanes, 'i32');
      this.memories.set(memory, { ...memory, id: newId(), length });
      builder.emit({ kind: 'allocate', memory: this.memory(memory), args: [] });
    }
    if (this.around.machine.interleaves)
      this.strips = new Strips(builder, this.around.machine, source, lanes);
    const last = source.body.at(-1)!;
    this.body(last.kind === 'next' ? source.body.slice(0, -1) : source.body);
    return builder.reachable && last.kind === 'next'
      ? last.args.map((one, n) => builder.op('select', [mask, this.vector(one), carried[n]]))
      : [...carried];
  }

  protected override unmapped(old: Value): Value {
    return this.around.value(old);
  }

  private spread(base: Value, stride: number): Value {
    const { builder, lanes } = this;
    // With its constant term outermost, a field's index shows which others are of the same record.
    const [record, field] = splitIndex(base);
    if (stride > 1 && field !== 0) return builder.math('add', this.spread(record, stride), field);
    const all = splat(builder, base, lanes);
    return stride === 0
      ? all
      : builder.op('add', [
          all,
          builder.math('mul', builder.convert(laneNumbers(builder, lanes), base.type), stride),
        ]);
  }

  private vector(old: Value): Value {
    const stride = this.shapes.of(old);
    return isVarying(stride) ? this.value(old) : this.spread(this.value(old), stride);
  }

  private lanesOf(old: Value): Lanes {
    const stride = this.shapes.of(old);
    const spacing = isVarying(stride)
      ? this.spacings.get(old)
      : { base: this.value(old), stride, when: TRUE };
    return { spacing, vector: () => this.vector(old) };
  }

  protected override parameter(old: Parameter): Parameter {
    return { ...parameterLike(old), lanes: isVarying(this.shapes.of(old)) ? this.lanes : 1 };
  }

  private passed(values: readonly Value[], parameters: readonly Value[]): Value[] {
    return values.map((one, n) =>
      isVarying(this.shapes.of(parameters[n])) ? this.vector(one) : this.value(one),
    );
  }

  private setMask(mask: Value): void {
    this.mask = mask;
    this.builder.assign(this.active, mask);
  }

  /** True if some lanes may leave these statements early while others go on. */
  private losesLanes(body: readonly Statement[]): boolean {
    return exitsOf(body).some((jump) => this.shapes.partial.has(jump));
  }

  /** Goes on with these lanes, or to the landing if there are none. */
  private continueWith(mask: Value): void {
    this.setMask(mask);
    this.builder.if(
      anyLane(this.builder, mask),
      () => {},
      () => this.builder.jump(this.landing),
    );
  }

  private landed(inside: (end: Label) => void): void {
    const outer = this.landing;
    this.builder.block([], (end) => {
      inside((this.landing = end));
      if (this.builder.reachable) this.builder.jump(end);
    });
    this.landing = outer;
  }

  /** Where there is no resting value, every active lane leaves its own: those that stay will leave others later. */
  private gather(old: Jump, leaving: () => Value): void {
    const { builder, mask } = this;
    const { variables, resting, arrived, everyone } = this.gatherings.get(old.label)!;
    variables.forEach((variable, n) => {
      if (old.args[n] === resting[n]) return;
      const [value, lanes] = [this.vector(old.args[n]), resting[n] ? leaving() : mask];
      builder.assign(
        variable,
        lanes === everyone ? value : builder.op('select', [lanes, value, builder.read(variable)]),
      );
    });
    if (arrived) builder.assign(arrived, builder.op('either', [builder.read(arrived), leaving()]));
  }

  private jump(old: Jump): void {
    const gathering = this.gatherings.get(old.label);
    if (!gathering)
      return this.builder.jump(this.labels.get(old.label)!, this.passed(old.args, old.label.parameters));
    this.gather(old, () => this.mask);
    this.builder.jump(this.shapes.partial.has(old) ? this.landing : gathering.end);
  }

  protected override block(old: Block): void {
    const { builder, lanes, mask } = this;
    const loses = this.losesLanes([old]);
    if (!this.shapes.divergent.has(old.label)) {
      super.block(old);
      this.mask = loses && builder.reachable ? builder.read(this.active) : mask;
      return;
    }
    const jumps = exitsOf(old.body).filter(({ label }) => label === old.label);
    const resting = old.label.parameters.map((_, n) =>
      jumps.map(({ args }) => args[n]).find((one) => isFixed(one) || one.id < old.label.id),
    );
    const variables = old.label.parameters.map((one, n) =>
      builder.variable(resting[n] ? this.vector(resting[n]) : zeroOf(one.type, lanes), one.name),
    );
    const arrived = loses ? builder.variable(zeroOf('bool', lanes), 'arrived') : undefined;
    this.landed((end) => {
      this.gatherings.set(old.label, { variables, resting, arrived, end, everyone: mask });
      this.body(old.body);
    });
    if (!builder.reachable) return;
    this.bind(
      old.label.parameters,
      variables.map((one) => builder.read(one)),
    );
    if (arrived) this.continueWith(builder.read(arrived));
    else this.setMask(mask);
  }

  /** Runs an arm for the lanes that take it, of those `present`. Gives the lanes that come out of it. */
  private arm(
    body: readonly Statement[],
    takers: () => Value,
    present = takers,
    isSure = false,
  ): () => Value {
    const { builder } = this;
    const none = zeroOf('bool', this.lanes);
    const last = body.at(-1);
    if (!last) return takers;
    if (last.kind === 'jump' && isShortExit(body)) {
      this.mask = present();
      this.body(body.slice(0, -1));
      this.gather(last, takers);
      return () => none;
    }
    const mask = takers();
    const left = !terminates(body) && this.losesLanes(body) ? builder.variable(none, 'left') : undefined;
    builder.if(
      isSure ? TRUE : anyLane(builder, mask),
      () =>
        this.landed(() => {
          this.setMask(mask);
          this.body(body);
          if (left && builder.reachable) builder.assign(left, this.mask);
        }),
      undefined,
      some(body, ({ kind }) => kind === 'call') || last.kind === 'fail' ? false : undefined,
    );
    return () => (left ? builder.read(left) : terminates(body) ? none : mask);
  }

  private branch(old: If): void {
    const { builder, mask } = this;
    const loses = this.losesLanes([old]);
    if (this.shapes.of(old.args[0]) === 0) {
      const arm = (body: readonly Statement[]) => (): void => {
        this.mask = mask;
        this.body(body);
      };
      const isFixedWay = builder.resolve(this.value(old.args[0])).kind === 'constant';
      builder.if(this.value(old.args[0]), arm(old.whenTrue), arm(old.whenFalse));
      if (!isFixedWay) this.mask = loses && builder.reachable ? builder.read(this.active) : mask;
      return;
    }
    // `k < limit && ...` as a loop's test: the part that is uniform is a plain branch.
    const [test] = old.args;
    const [exit] = old.whenFalse;
    const uniform =
      isOp(test, 'both') && old.whenTrue.length === 0 && exit?.kind === 'jump'
        ? test.args.find((one) => this.shapes.of(one) === 0)
        : undefined;
    if (uniform)
      builder.if(
        this.value(uniform),
        () => {},
        () => this.jump(exit as Jump),
      );
    if (!builder.reachable) return;
    const condition = this.vector(
      uniform && isOp(test, 'both') ? test.args[test.args[0] === uniform ? 1 : 0] : test,
    );
    const [taken, others] = [condition, builder.op('not', [condition])].map(
      (one) => (): Value => builder.op('both', [mask, one]),
    );
    // A short exit goes first, while it can still leave its values for every lane.
    const arms = [
      [old.whenTrue, taken],
      [old.whenFalse, others],
    ] as const;
    const [early, late] = isShortExit(old.whenFalse) ? arms.toReversed() : arms;
    const isSplit =
      this.around.machine.native.has('activeBelow') &&
      [old.whenTrue, old.whenFalse].every((arm) => arm.length <= SHORT_ARM && onlyPacks(arm));
    const first = this.arm(...early, () => mask, isSplit);
    const second = builder.reachable ? this.arm(...late, undefined, isSplit) : first;
    if (!builder.reachable) return;
    if (terminates([old]) && loses) builder.jump(this.landing);
    else if (loses) this.continueWith(builder.op('either', [first(), second()]));
    else this.setMask(mask);
  }

  protected override loop(old: Loop): void {
    const { builder } = this;
    const args = this.passed(old.args, old.parameters);
    const parameters = this.declare(old.parameters);
    this.loops.push(old);
    const body = builder.repeated(() => {
      if (this.losesLanes(old.body)) this.mask = builder.read(this.active);
      if (!this.strips?.has(old)) return this.body(old.body);
      this.strips.run(old, this.accesses.body, (statements, carried) => {
        if (carried) this.bind(old.parameters, carried);
        this.body(statements);
        return carried && builder.reachable ? this.passed(nextOf(old), old.parameters) : [];
      });
    });
    this.loops.pop();
    builder.emit({ ...old, args, parameters, body });
  }

  private operation(old: Operation): Value {
    const { builder, lanes } = this;
    if (this.placed.has(old)) return this.placed.get(old)!;
    if (old.op === 'lowest') {
      const active = builder.math('select', this.mask, this.vector(old.args[0]), 2 ** 31 - 1);
      return foldLanes(builder, [active], 1, this.around.machine.lanes, ([a], [b]) => [
        builder.op('min', [a, b]),
      ])[0];
    }
    const addition = this.everyone.kind === 'constant' && this.additions?.get(old);
    if (addition) {
      const terms = addition.terms.map((one) => this.vector(one));
      const term = terms.length > 1 ? builder.op('select', terms) : terms[0];
      return builder.op('add', [this.vector(addition.total), term], 'i32', { note: 'total' });
    }
    if (!isVarying(this.shapes.of(old))) return onBases(builder, old, this.args(old), this.shapes);
    const args = old.args.map((one) => this.lanesOf(one));
    const spacings = args.map((one) => one.spacing);
    const spacing = spacings.every((one) => one !== undefined)
      ? spacingOf(builder, old, spacings, lanes)
      : undefined;
    if (spacing) this.spacings.set(old, spacing);
    if (
      (old.op === 'div' || old.op === 'rem') &&
      !isFloat(old.type) &&
      (isBig(old.type) || !numberOf(old.args[1]))
    ) {
      if (isBig(old.type))
        return eachLane(builder, this.mask, args, (values) => builder.op(old.op, values), old.type);
      const divide = (): Value[] => [
        divideLanes(
          builder,
          old,
          args,
          this.shapes.of(old.args[1]) === 0 ? this.value(old.args[1]) : undefined,
        ),
      ];
      if (!spacing || old.note === 'small') return divide()[0];
      return builder.choose(
        spacing.when,
        [zeroOf(old.type, lanes)],
        () => [this.spread(spacing.base, spacing.stride)],
        divide,
        true,
      )[0];
    }
    return builder.op(
      old.op,
      args.map((one) => one.vector()),
      old.type,
      { note: old.note },
    );
  }

  private get accesses(): Accesses {
    const {
      builder,
      shapes,
      lanes,
      mask,
      used,
      around: { machine, exclusive },
    } = this;
    return new Accesses({
      builder,
      machine,
      exclusive,
      shapes,
      lanes,
      mask,
      everyone: this.everyone,
      used,
      value: (old) => this.value(old),
      vector: (old) => this.vector(old),
      lanesOf: (old) => this.lanesOf(old),
      memory: (old) => this.memory(old),
    });
  }

  protected override statement(old: Statement): Value | void {
    const { builder, mask } = this;
    const args = (): Lanes[] => old.args.map((one) => this.lanesOf(one));
    const inFirstLane = (): Value[] => args().map((one) => laneOf(builder, one)(firstActive(builder, mask)));
    const tiled = this.strips?.tiled.get(old);
    if (tiled)
      return old.kind === 'load'
        ? tiled.tile.load(tiled.column)
        : tiled.tile.store(tiled.column, this.vector(old.args[1]));
    const turn = this.turns?.get(old);
    if (turn) return old === turn.at(-1) ? this.accesses.storeInTurn(turn) : undefined;
    const bytes = this.words.get(old);
    if (bytes) return old === bytes[0] ? this.accesses.storeWord(bytes) : undefined;
    const run = this.updates?.get(old);
    if (run) return old === run.at(-1) ? updateInTurn(this.accesses.body, run) : undefined;
    const fields = this.records?.get(old);
    if (fields) return old === fields[0] ? storeRecords(this.accesses.body, fields) : undefined;
    switch (old.kind) {
      case 'operation':
        return this.operation(old);
      case 'load':
        return this.shapes.of(old) === 0 ? super.statement(old) : this.accesses.loadFor(old);
      case 'store':
        return this.accesses.store(
          old.memory,
          this.accesses.place(old.memory, old.args[0]),
          this.lanesOf(old.args[1]),
        );
      case 'update':
        return this.accesses.update(old);
      case 'allocate':
        // It was zeroed when the vector started, which is enough unless a loop comes here again.
        return this.loops.length > 0 ? this.accesses.clear(old.memory) : undefined;
      case 'index': {
        if (this.shapes.of(old) === 0)
          return builder.checkIndex(old.name, inFirstLane(), 'i32', { wrapped: old.wrapped });
        const [{ spacing }] = args();
        checkLanes(builder, old, args(), mask);
        if (!isVarying(this.shapes.of(old))) return builder.convert(this.value(old.args[0]), 'i32');
        if (spacing) {
          const base = builder.convert(spacing.base, 'i32');
          const isSame = builder.op('eq', [builder.convert(base, spacing.base.type), spacing.base]);
          this.spacings.set(old, {
            base,
            stride: spacing.stride,
            when: allOf(builder, spacing.when, isSame),
          });
        }
        return builder.convert(this.vector(old.args[0]), 'i32');
      }
      case 'call':
        if (this.shapes.of(old) === 0) return super.statement(old);
        return eachLane(
          builder,
          mask,
          args(),
          (values) => builder.emit({ ...old, id: newId(), args: values }),
          old.type,
        );
      case 'fail':
        return void builder.emit({ ...old, args: inFirstLane() });
      case 'if':
        return this.branch(old);
      case 'jump':
        return this.jump(old);
      case 'loop':
        return this.loop(old);
      case 'next':
        return void builder.emit({ ...old, args: this.passed(old.args, this.loops.at(-1)!.parameters) });
      default:
        return super.statement(old);
    }
  }
}
