/**
 * A sum of 32-bit integers can need 33 bits, and so is held in f64. Where it is only compared or cut to 32 bits again,
 * as in dynamic programming, this does it in 32 bits and tests for overflow. Only then is it worked out in f64.
 */
import { toInt32, wrappedFloat } from '../../ir/arithmetic.ts';
import { constant, FALSE, isOp, TRUE, zeroOf } from '../../ir/constants.ts';
import type { Machine } from '../../ir/machine.ts';
import type { Label, Operation, Program, Statement, Value, Variable } from '../../ir/nodes.ts';
import { Rewriter } from '../../ir/rewriter.ts';
import { walk } from '../../ir/walk.ts';
import { I32 } from '../ranges/intervals.ts';
import { prune } from '../simplify.ts';
import { anyLane } from '../vectorise/memory.ts';
import { foldLanes, splat } from '../vectorise/totals.ts';

/** Each use of a sum has a copy of it in f64, so this bounds the code. */
const MOST_PARTS = 24;

function isLeaf(value: Value): boolean {
  if (value.type !== 'f64') return false;
  if (value.kind === 'constant') return Object.is(Number(value.value) | 0, value.value);
  if (value.kind !== 'input') return isOp(value, 'convert') && value.args[0].type === 'i32';
  const { whole, least, most } = value.expression;
  return whole && least >= I32[0] && most <= I32[1];
}

/** The f64 values that an operation compares, or the one that it cuts to 32 bits. */
function takenBy(node: Operation): readonly Value[] {
  const [first] = node.args;
  if (isOp(node, 'eq', 'lt', 'le')) return first.type === 'f64' ? node.args : [];
  if (node.type !== 'i32') return [];
  const value =
    node.op !== 'convert'
      ? wrappedFloat(node)
      : isOp(first, 'convert') && first.type === 'i64'
        ? first.args[0]
        : first;
  return value?.type === 'f64' ? [value] : [];
}

const partsOf = ({ op, args }: Operation): readonly Value[] => (op === 'select' ? args.slice(1) : args);

/** The operations that take sums, and the sums and variables that they come from. */
function findSums(body: readonly Statement[], refused = new Set<Variable>()): Set<Value | Variable> {
  const sizes = new Map<Value | Variable, number>();
  const sources = new Map<Value | Variable, (Value | Variable)[]>();
  const total = (values: readonly Value[]): number =>
    values.reduce((sum, one) => sum + (isLeaf(one) ? 0 : (sizes.get(one) ?? Infinity)), 0);
  const note = (one: Value | Variable, size: number, from: readonly (Value | Variable)[]): void => {
    if (size <= MOST_PARTS) sizes.set(one, size);
    sources.set(one, [...from]);
  };
  const [found, before] = [new Set<Value | Variable>(), refused.size];
  walk(body, (one) => {
    if (one.kind === 'assign' && sizes.has(one.variable)) {
      if (total(one.args) > MOST_PARTS) refused.add(one.variable);
      sources.get(one.variable)!.push(...one.args);
    } else if (one.kind === 'operation' && one.type !== 'f64') {
      const taken = takenBy(one);
      if (total(taken) === 0 || total(taken) > MOST_PARTS) return;
      found.add(one);
      sources.set(one, [...taken]);
    } else if (
      one.kind === 'operation' &&
      isOp(one, 'add', 'sub', 'neg', 'abs', 'min', 'max', 'select', 'splat')
    )
      note(one, total(partsOf(one)) + 1, partsOf(one));
    else if (one.kind === 'variable' && !refused.has(one) && total(one.args) === 0) note(one, 1, []);
    else if (one.kind === 'read' && sizes.has(one.variable)) note(one, 1, [one.variable]);
  });
  if (found.size > 0 && refused.size > before) return findSums(body, refused);
  for (const one of found)
    for (const source of sources.get(one) ?? []) if (sizes.has(source)) found.add(source);
  return found;
}

/** Values that are negative in the lanes where something has overflowed, and conditions that it may have in any. */
type Doubts = readonly Value[];

interface Sum {
  readonly low: Value;
  /** When `low` may not be the sum, and when it may not even be its low bits. */
  readonly doubts: Doubts;
  readonly lowDoubts: Doubts;
}

class Sums extends Rewriter {
  private readonly found: ReadonlySet<Value | Variable>;
  private readonly machine: Machine;
  private readonly sums = new Map<Value, Sum>();
  /** A variable becomes three: its low bits, whether they are in doubt, and an f64 that is assigned only if they are. */
  private readonly triples = new Map<Variable, readonly Variable[]>();
  private readonly reads = new Map<Value, Value[]>();

  constructor(program: Program, found: ReadonlySet<Value | Variable>, machine: Machine) {
    super(program);
    this.machine = machine;
    this.found = found;
  }

  private sumOf(old: Value): Sum {
    if (this.sums.has(old)) return this.sums.get(old)!;
    const low =
      old.kind === 'input'
        ? this.program.host.input(old.expression, 'i32')
        : old.kind === 'constant'
          ? constant(old.value, 'i32', old.lanes)
          : this.args(old as Operation)[0];
    return { low, doubts: [], lowDoubts: [] };
  }

  /** Negative where `low`, which an operation made of these, has overflowed. */
  private overflow({ op }: Operation, low: Value, [a, b]: readonly Value[]): Doubts {
    const { builder } = this;
    if (op === 'abs') return [low];
    if (op === 'neg') return [builder.op('and', [a, low])];
    if (op !== 'add' && op !== 'sub') return [];
    const turned = builder.op('xor', [a, low]);
    const sameWay = builder.op('xor', [op === 'add' ? low : a, b]);
    return [builder.op('and', [turned, sameWay])];
  }

  private narrow(old: Operation): Sum {
    const { builder } = this;
    const parts = partsOf(old).map((one) => this.sumOf(one));
    const lows = parts.map((one) => one.low);
    const low = builder.op(old.op, old.op === 'select' ? [this.value(old.args[0]), ...lows] : lows, 'i32', {
      lanes: old.lanes,
    });
    const doubts = parts.flatMap((one) => one.doubts);
    return {
      low,
      doubts: [...doubts, ...this.overflow(old, low, lows)],
      lowDoubts: isOp(old, 'min', 'max', 'abs') ? doubts : parts.flatMap((one) => one.lowDoubts),
    };
  }

  /** Builds a value that reuses nothing, so that no part of it is left on the usual path. */
  private apart(build: () => Value): Value {
    let value!: Value;
    this.builder.splice(this.builder.isolated(() => (value = build())));
    return value;
  }

  private wide(old: Value): Value {
    const { builder } = this;
    const read = this.reads.get(old);
    if (read) {
      const [low, isWide, wide] = read;
      return builder.op('select', [splat(builder, isWide, old.lanes), wide, builder.convert(low, 'f64')]);
    }
    if (old.kind !== 'operation' || !(this.sums.has(old) || isLeaf(old))) return this.value(old);
    return builder.op(
      old.op,
      old.args.map((one) => this.wide(one)),
      old.type,
      old,
    );
  }

  private isInDoubt(doubts: Doubts): Value {
    const { builder } = this;
    const tests = [...new Set(doubts)].filter(({ type }) => type === 'bool');
    for (const lanes of new Set(doubts.map((one) => one.lanes))) {
      const signs = [...new Set(doubts)].filter((one) => one.type === 'i32' && one.lanes === lanes);
      if (signs.length === 0) continue;
      const either = (a: Value, b: Value): Value => builder.op('or', [a, b]);
      // One register is compared, as masks are slower to put together than integers.
      const width = Math.min(lanes, this.machine.lanes);
      const [all] = foldLanes(builder, [signs.reduce(either)], width, width, ([a], [b]) => [either(a, b)]);
      const negative = builder.math('lt', all, 0);
      tests.push(lanes === 1 ? negative : anyLane(builder, negative));
    }
    return tests.reduce((a, b) => builder.op('either', [a, b]), FALSE);
  }

  private use(old: Operation): Value {
    const { builder } = this;
    const taken = takenBy(old);
    const sums = taken.map((one) => this.sumOf(one));
    const lows = sums.map((one) => one.low);
    const isTest = old.type === 'bool';
    const usual = isTest ? builder.op(old.op, lows) : lows[0];
    const wraps = old.args[0] !== taken[0];
    const doubts = sums.flatMap((one) => (wraps ? one.lowDoubts : one.doubts));
    const exactly = (): Value[] => [
      this.apart(() => {
        const wides = taken.map((one) => this.wide(one));
        return wraps ? toInt32(builder, wides[0]) : builder.op(old.op, wides, old.type);
      }),
    ];
    return builder.choose(this.isInDoubt(doubts), [usual], exactly, () => [usual], false)[0];
  }

  protected override statement(old: Statement): Value | void {
    const { builder, found, triples } = this;
    if (old.kind === 'operation' && found.has(old)) {
      if (old.type !== 'f64') return this.use(old);
      this.sums.set(old, this.narrow(old));
    } else if (old.kind === 'variable' && found.has(old)) {
      const start = [this.sumOf(old.args[0]).low, FALSE, zeroOf('f64', old.lanes)];
      return void triples.set(
        old,
        start.map((one) => builder.variable(one, old.name)),
      );
    } else if (old.kind === 'read' && triples.has(old.variable)) {
      const read = triples.get(old.variable)!.map((one) => builder.read(one));
      this.reads.set(old, read);
      this.sums.set(old, { low: read[0], doubts: [read[1]], lowDoubts: [read[1]] });
      return this.wide(old);
    } else if (old.kind === 'assign' && triples.has(old.variable)) {
      const [[low, isWide, wide], sum] = [triples.get(old.variable)!, this.sumOf(old.args[0])];
      builder.assign(low, sum.low);
      builder.assign(isWide, FALSE);
      const exactly = (): void => {
        builder.assign(
          wide,
          this.apart(() => this.wide(old.args[0])),
        );
        builder.assign(isWide, TRUE);
      };
      return builder.if(this.isInDoubt(sum.doubts), exactly, undefined, false);
    }
    return super.statement(old);
  }
}

/** Gives variables in place of parameters to the blocks that a sum leaves, as from a branch that all lanes take alike. */
class Joins extends Rewriter {
  private readonly joins: ReadonlySet<Label>;
  private readonly carriers = new Map<Label, Variable[]>();

  constructor(program: Program, joins: ReadonlySet<Label>) {
    super(program);
    this.joins = joins;
  }

  protected override statement(old: Statement): Value | void {
    const { builder } = this;
    if ((old.kind !== 'block' && old.kind !== 'jump') || !this.joins.has(old.label))
      return super.statement(old);
    if (old.kind === 'jump') {
      this.args(old).forEach((value, n) => builder.assign(this.carriers.get(old.label)![n], value));
      return builder.jump(this.labels.get(old.label)!);
    }
    const { parameters } = old.label;
    const variables = parameters.map((one) => builder.variable(zeroOf(one.type, one.lanes), one.name));
    this.carriers.set(old.label, variables);
    builder.block([], (end) => {
      this.labels.set(old.label, end);
      this.body(old.body);
    });
    if (builder.reachable)
      this.bind(
        parameters,
        variables.map((one) => builder.read(one)),
      );
  }
}

function openJoins(program: Program): Program {
  const isTerm = (value: Value): boolean => isLeaf(isOp(value, 'splat') ? value.args[0] : value);
  const isSum = (value: Value): boolean =>
    value.lanes > 1 && isOp(value, 'add', 'sub') && value.args.every(isTerm);
  const joins = new Set<Label>();
  walk(program.body, (one) => one.kind === 'jump' && one.args.some(isSum) && joins.add(one.label));
  return joins.size > 0 ? new Joins(program, joins).run() : program;
}

export function narrowSums(source: Program, machine: Machine): Program {
  const program = openJoins(source);
  const found = findSums(program.body);
  return found.size > 0 ? prune(new Sums(program, found, machine).run()) : program;
}
