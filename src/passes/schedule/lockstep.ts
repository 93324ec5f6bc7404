/**
 * In `for (const i of parallel(n)) for (let j = i + 1; j < n; j++)`, each lane would be at its own `j`. Here all lanes
 * start at the lowest, and each sits out the rounds before its own, so that they share what is loaded at `j`.
 */
import { asCounted, type Counted } from '../../ir/counted.ts';
import type { Loop, Parallel, Program, Statement, Value } from '../../ir/nodes.ts';
import { Rewriter } from '../../ir/rewriter.ts';
import { nextOf, walk } from '../../ir/walk.ts';
import { shapesOf } from '../vectorise/shapes.ts';

class Lockstep extends Rewriter {
  private readonly triangles: ReadonlyMap<Statement, Counted>;

  constructor(program: Program, triangles: ReadonlyMap<Statement, Counted>) {
    super(program);
    this.triangles = triangles;
  }

  copy(old: Parallel): Parallel {
    const [copy] = this.builder.nested(() => this.parallel(old, old.args)) as Parallel[];
    return { ...copy, results: old.results };
  }

  protected override unmapped(old: Value): Value {
    return old;
  }

  protected override loop(old: Loop, args: Value[]): void {
    const { builder } = this;
    const counted = this.triangles.get(old);
    if (!counted) return super.loop(old, args);
    const { counter, test } = counted;
    const [own, end] = [args[counter], old.body.indexOf(test) + 1];
    const others = (values: readonly Value[]): Value[] => values.toSpliced(counter, 1);
    const [round, results] = [old.body.slice(end, -1), others(nextOf(old))];
    // A round that ends with the block for its own `continue` shares that, so that its results are selected once.
    const last = round.findLast(({ kind }) => kind !== 'operation');
    const isShared =
      last?.kind === 'block' &&
      last.label.parameters.length === results.length &&
      results.every((one, n) => one === last.label.parameters[n]);
    builder.loop(args.with(counter, builder.op('lowest', [own], 'i32')), (parameters) => {
      this.bind(old.parameters, parameters);
      this.body(old.body.slice(0, end));
      const [at, carried] = [parameters[counter], others(parameters)];
      const { label } = builder.block(carried, (next) => {
        builder.if(builder.op('lt', [at, own]), () => builder.jump(next, carried));
        if (isShared) this.labels.set(last.label, next);
        this.body(isShared ? [...round.slice(0, round.indexOf(last)), ...last.body] : round);
        if (builder.reachable) builder.jump(next, results.map(this.value, this));
      });
      return [
        ...label.parameters.slice(0, counter),
        builder.math('add', at, 1),
        ...label.parameters.slice(counter),
      ];
    });
  }
}

/** The same loop with its triangles in step, if it has any. That is of use only if its own index gives the lanes. */
export function inLockstep(program: Program, loop: Parallel): Parallel | undefined {
  if (loop.indices.length > 1) return undefined;
  const triangles = new Map<Statement, Counted>();
  walk(loop.body, (one) => {
    const counted = one.kind === 'loop' && asCounted(one);
    if (!counted || counted.step !== 1 || counted.inclusive) return;
    const shapes = shapesOf(loop, 0);
    // A lane with no rounds would leave with another counter than it came with.
    const header = one.body.slice(0, one.body.indexOf(counted.test));
    const shows = (value: Value): boolean =>
      value === one.parameters[counted.counter] || header.includes(value as Statement);
    if (counted.exit.args.some(shows)) return;
    if (shapes.of(counted.from) === 1 && shapes.of(counted.to) === 0) triangles.set(one, counted);
  });
  return triangles.size > 0 ? new Lockstep(program, triangles).copy(loop) : undefined;
}
