/**
 * A loop whose rounds all read one element, which one of them may write, is cut after that round. Often the round changes
 * nothing, as in a search for shortest paths. Trying it first, without its stores, then saves a row two ragged ends.
 */
import { reinterpret, updated } from '../../ir/arithmetic.ts';
import type { Builder } from '../../ir/builder.ts';
import { FALSE, TRUE } from '../../ir/constants.ts';
import type { Combiner, Label, Parallel, Program, Statement, Value } from '../../ir/nodes.ts';
import { Rewriter } from '../../ir/rewriter.ts';
import { is64, isFloat } from '../../ir/types.ts';
import { isCombiner } from '../../ir/updates.ts';
import { some } from '../../ir/walk.ts';

const PLAIN = new Set<Statement['kind']>(['operation', 'load', 'store', 'if', 'block', 'jump', 'next']);

class Trial extends Rewriter {
  private readonly outer: (old: Value) => Value;
  private end!: Label;

  constructor(program: Program, builder: Builder, outer: (old: Value) => Value) {
    super(program, builder);
    this.outer = outer;
  }

  changes(loop: Parallel, round: Value): Value {
    const { builder } = this;
    this.values.set(loop.indices[0], builder.convert(round, 'i32'));
    return builder.block([FALSE], (end) => {
      this.end = end;
      this.once(loop, []);
      if (builder.reachable) builder.jump(end, [FALSE]);
    }).label.parameters[0];
  }

  protected override unmapped(old: Value): Value {
    return this.outer(old);
  }

  protected override statement(old: Statement): Value | void {
    if (old.kind !== 'store' && old.kind !== 'update') return super.statement(old);
    const { builder } = this;
    const [index, given] = this.args(old);
    const before = builder.load(old.memory, [index]);
    const value =
      old.kind === 'store' ? given : updated(builder, old.memory, old.op as Combiner, before, given);
    const bits = (one: Value): Value =>
      isFloat(one.type) ? reinterpret(builder, one, is64(one.type) ? 'i64' : 'i32') : one;
    const isSame = before.type === value.type ? builder.op('eq', [before, value].map(bits)) : FALSE;
    builder.if(
      isSame,
      () => {},
      () => builder.jump(this.end, [TRUE]),
    );
    return before;
  }
}

/** Where to cut the loop: at `middle`, or at its end `to` if the round before `middle` would change nothing. */
export function cutOf(
  program: Program,
  builder: Builder,
  loop: Parallel,
  middle: Value,
  to: Value,
  outer: (old: Value) => Value,
): Value {
  if (some(loop.body, (one) => (one.kind === 'update' ? !isCombiner(one.op) : !PLAIN.has(one.kind))))
    return middle;
  const tried = (): Value[] => {
    const changes = new Trial(program, builder, outer).changes(loop, builder.math('sub', middle, 1));
    return [builder.op('select', [changes, middle, to])];
  };
  return builder.choose(builder.op('lt', [middle, to]), [to], tried, () => [to])[0];
}
