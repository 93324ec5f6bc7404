/**
 * A sum of 32-bit integers can need 33 bits, and so is held in f64. Where it is only compared or cut to 32 bits again,
 * as in dynamic programming, this does it in 32 bits and tests for overflow. Only then is it worked out in f64.
 */
import { toInt32 } from '../../ir/arithmetic.ts';
import { constant, FALSE, isOp, TRUE, zeroOf } from '../../ir/constants.ts';
import type { Machine } from '../../ir/machine.ts';
import type { Label, Operation, Program, Statement, Value, Variable } from '../../ir/nodes.ts';
import { Rewriter } from '../../ir/rewriter.ts';
import { prune } from '../simplify.ts';
import { anyLane } from '../vectorise/memory.ts';
import { foldLanes, splat } from '../vectorise/totals.ts';
import { findJoins, findSums, isLeaf, partsOf, takenBy } from './wide-sums.ts';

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

export function narrowSums(source: Program, machine: Machine): Program {
  const joins = findJoins(source.body);
  const program = joins.size > 0 ? new Joins(source, joins).run() : source;
  const found = findSums(program.body);
  return found.size > 0 ? prune(new Sums(program, found, machine).run()) : program;
}
