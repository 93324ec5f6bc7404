/** Puts the reductions of a parallel loop together from lanes, runs and tasks, always in the same order. */
import { addCompensated, combine, identityOf, reinterpret, settle } from '../../ir/arithmetic.ts';
import type { Builder } from '../../ir/builder.ts';
import { constant } from '../../ir/constants.ts';
import type { Combiner, Parallel, Value, Variable } from '../../ir/nodes.ts';
import { isFloat } from '../../ir/types.ts';
import { isFloatSum } from '../sums.ts';
import { swapLanes } from './lanes.ts';

type Merge = (a: readonly Value[], b: readonly Value[]) => Value[];

export const splat = (builder: Builder, value: Value, lanes: number): Value =>
  value.lanes === lanes ? value : builder.op('splat', [value], value.type, { lanes });

/** Merges the lanes of some values down to `lanes`. Within one register of `width` lanes they trade places. */
export function foldLanes(
  builder: Builder,
  start: readonly Value[],
  lanes: number,
  width: number,
  merge: Merge,
): Value[] {
  let values = [...start];
  if (values.length === 0) return values;
  while (values[0].lanes > Math.max(lanes, width)) {
    const half = (op: 'lowHalf' | 'highHalf'): Value[] =>
      values.map((one) => builder.op(op, [one], one.type, { lanes: one.lanes / 2 }));
    values = merge(half('lowHalf'), half('highHalf'));
  }
  if (values[0].lanes === lanes) return values;
  for (let distance = width / 2; distance >= 1; distance /= 2)
    values = merge(
      values,
      values.map((one) => swapLanes(builder, one, distance)),
    );
  return values.map((one) => builder.op('extract', [one, constant(0, 'i32')], one.type, { lanes: 1 }));
}

function combineParts(builder: Builder, op: Combiner, a: Value, b: Value): Value {
  const both = combine(builder, op, a, b);
  if (!isFloat(a.type) || (op !== 'and' && op !== 'or' && op !== 'xor')) return both;
  // A first value that no iteration touched keeps its bits above the lowest 32. A part of an `xor` starts at -0.
  const bits = (value: Value): Value => reinterpret(builder, value, value.type === 'f32' ? 'i32' : 'i64');
  const untouched = op === 'xor' ? identityOf(op, b.type, b.lanes) : a;
  return builder.op('select', [builder.op('eq', [bits(b), bits(untouched)]), a, both]);
}

export class Reducer {
  readonly builder: Builder;
  readonly loop: Parallel;
  private readonly initial: readonly Value[];

  constructor(builder: Builder, loop: Parallel, initial: readonly Value[]) {
    this.builder = builder;
    this.loop = loop;
    this.initial = initial;
  }

  /** What a part starts from, which merging it must not count twice. */
  start(lanes: number): Value[] {
    return this.loop.reductions!.map((reduction, n) => {
      const counts =
        reduction.kind === 'combine' &&
        (reduction.op === 'add' || reduction.op === 'mul' || reduction.op === 'xor');
      return counts
        ? identityOf(reduction.op, this.initial[n].type, lanes)
        : splat(this.builder, this.initial[n], lanes);
    });
  }

  private secondWins(of: number, a: readonly Value[], b: readonly Value[]): Value {
    const { builder } = this;
    const reductions = this.loop.reductions!;
    const best = reductions[of];
    const { least, lastWins } = best.kind === 'best' ? best : { least: true, lastWins: false };
    const before = (n: number, ascending: boolean): Value =>
      builder.op('lt', ascending ? [b[n], a[n]] : [a[n], b[n]]);
    const order = reductions.findIndex((one) => one.kind === 'order' && one.of === of);
    if (order < 0) return before(of, least);
    return builder.op('either', [
      before(of, least),
      builder.op('both', [builder.op('eq', [a[of], b[of]]), before(order, !lastWins)]),
    ]);
  }

  readonly merge: Merge = (a, b) => {
    const { builder } = this;
    return this.loop.reductions!.map((reduction, n) => {
      if (reduction.kind === 'combine') return combineParts(builder, reduction.op, a[n], b[n]);
      if (reduction.kind !== 'flag')
        return builder.op('select', [
          this.secondWins('of' in reduction ? reduction.of : n, a, b),
          b[n],
          a[n],
        ]);
      const first = splat(builder, this.initial[n], a[n].lanes);
      if (first.type === 'bool')
        return builder.op('select', [
          first,
          builder.op('both', [a[n], b[n]]),
          builder.op('either', [a[n], b[n]]),
        ]);
      const isNumber = (value: Value): Value => builder.op('eq', [value, value]);
      const isSet = builder.op('both', [
        builder.op('not', [builder.op('eq', [b[n], first])]),
        builder.op('either', [isNumber(b[n]), isNumber(first)]),
      ]);
      return builder.op('select', [isSet, b[n], a[n]]);
    });
  };

  /** The loop's results, from the total of all its parts. */
  conclude(total: readonly Value[]): Value[] {
    return this.merge(this.initial, total);
  }
}

/** A running total of parts, with as many lanes as a register has, or one. */
export class Totals {
  /** True if it gets so few parts that their rounding errors need not be kept. */
  readonly isPlain: boolean;
  private readonly reducer: Reducer;
  private readonly lanes: number;
  private readonly variables: Variable[];
  private readonly errors: (Variable | undefined)[];

  constructor(reducer: Reducer, lanes: number, isPlain = false) {
    const { builder, loop } = reducer;
    const start = reducer.start(lanes);
    this.reducer = reducer;
    this.lanes = lanes;
    this.isPlain = isPlain;
    this.variables = start.map((one, n) => builder.variable(one, loop.parameters[n].name));
    this.errors = start.map((one, n) =>
      !isPlain && isFloatSum(loop, n) ? builder.variable(one, 'error') : undefined,
    );
  }

  absorb(part: readonly Value[]): void {
    const { builder, merge } = this.reducer;
    const folded = foldLanes(builder, part, this.lanes, this.lanes, merge);
    const before = this.variables.map((one) => builder.read(one));
    merge(before, folded).forEach((value, n) => {
      const error = this.errors[n];
      if (error) builder.assign(error, addCompensated(builder, before[n], builder.read(error), folded[n])[1]);
      builder.assign(this.variables[n], value);
    });
  }

  finish(): Value[] {
    const { builder, merge } = this.reducer;
    const values = this.variables.map((one, n) => {
      const error = this.errors[n];
      return error ? settle(builder, builder.read(one), builder.read(error)) : builder.read(one);
    });
    return foldLanes(builder, values, 1, this.lanes, merge);
  }
}
