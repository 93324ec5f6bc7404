/**
 * Moves the work of a branch that leaves a loop to after the loop. Lanes leave in different rounds, and would each
 * time make the others wait through that work; this way it runs once for all of them.
 */
import { parameterLike } from '../ir/builder.ts';
import { costOf } from '../ir/cost.ts';
import { exitsOf } from '../ir/counted.ts';
import { label, type Label, type Loop, type Program, type Statement, type Value } from '../ir/nodes.ts';
import { Rewriter } from '../ir/rewriter.ts';
import { bodiesOf, definedIn, some, terminates, walk } from '../ir/walk.ts';

/** Each value that the work needs must be kept at every round, so it must cost more than this many times as many. */
const WORTH = 3;

interface Exit {
  readonly arm: readonly Statement[];
  readonly needs: readonly Value[];
  /** Operations of the loop that are done again after it, which is cheaper than keeping their results. */
  readonly repeats: readonly Statement[];
}

/** How far from the loop's variables a value may be, in operations, to be worked out again. */
const DEEPEST_REPEAT = 3;

function fewestNeeds(arm: readonly Statement[], needs: readonly Value[], inside: ReadonlySet<Value>): Exit {
  const isNear = (value: Value, depth: number): boolean =>
    !inside.has(value) ||
    value.kind === 'parameter' ||
    (value.kind === 'operation' && depth > 0 && value.args.every((one) => isNear(one, depth - 1)));
  const [kept, repeats] = [new Set<Value>(), new Set<Statement>()];
  const take = (value: Value): void => {
    if (value.kind === 'operation' && inside.has(value) && isNear(value, DEEPEST_REPEAT)) {
      value.args.forEach(take);
      repeats.add(value);
    } else if (inside.has(value)) kept.add(value);
  };
  needs.forEach(take);
  return kept.size < needs.length
    ? { arm, needs: [...kept], repeats: [...repeats] }
    : { arm, needs, repeats: [] };
}

function findExits(loop: Loop): Exit[] {
  const [leaving, inside] = [new Set<Statement>(exitsOf(loop.body)), definedIn([loop])];
  const exits: Exit[] = [];
  const visit = (statement: Statement): void => {
    for (const body of bodiesOf(statement)) {
      if (
        statement.kind !== 'if' ||
        !terminates(body) ||
        body.at(-1)?.kind === 'fail' ||
        exitsOf(body).length === 0 ||
        !exitsOf(body).every((jump) => leaving.has(jump))
      ) {
        body.forEach(visit);
        continue;
      }
      const [own, needs] = [definedIn(body), new Set<Value>()];
      let cost = 0;
      walk(body, (one) => {
        cost += costOf(one);
        for (const value of one.args) if (inside.has(value) && !own.has(value)) needs.add(value);
      });
      const exit = fewestNeeds(body, [...needs], inside);
      if (cost > WORTH * (exit.needs.length + 1)) exits.push(exit);
    }
  };
  loop.body.forEach(visit);
  return exits;
}

class Exits extends Rewriter {
  private readonly moved = new Map<
    readonly Statement[],
    { readonly start: Label; readonly needs: readonly Value[] }
  >();

  protected override body(statements: readonly Statement[]): void {
    const exit = this.moved.get(statements);
    if (exit)
      this.builder.jump(
        exit.start,
        exit.needs.map((one) => this.value(one)),
      );
    else super.body(statements);
  }

  protected override loop(old: Loop, args: Value[]): void {
    const { builder } = this;
    const wrap = ([exit, ...others]: readonly Exit[]): void => {
      if (!exit) return super.loop(old, args);
      const start = label(exit.needs.map(parameterLike));
      this.moved.set(exit.arm, { start, needs: exit.needs });
      builder.emit({ kind: 'block', label: start, args: [], body: builder.nested(() => wrap(others)) });
      this.moved.delete(exit.arm);
      if (!builder.reachable) return;
      this.bind(exit.needs, start.parameters);
      this.body(exit.repeats);
      this.body(exit.arm);
    };
    wrap(
      findExits(old).filter(
        ({ arm }) =>
          !this.moved.has(arm) && !some(arm, (one) => bodiesOf(one).some((body) => this.moved.has(body))),
      ),
    );
  }
}

export const deferExits = (program: Program): Program =>
  some(program.body, ({ kind }) => kind === 'loop') ? new Exits(program).run() : program;
