/**
 * Moves work that does not change out of serial loops. A C compiler does that for arithmetic, but not for a masked
 * load or a check, which may only run if the first round would have: so the loop's test is repeated in front of them.
 * Likewise for what a parallel loop loads to compare its index with, so that it can be cut there.
 */
import { FALSE, isOp, zeroOf } from '../ir/constants.ts';
import { exitsOf } from '../ir/counted.ts';
import {
  type Instruction,
  type Load,
  type Loop,
  type Memory,
  type Parallel,
  type Program,
  rootOf,
  type Statement,
  type Value,
} from '../ir/nodes.ts';
import { Rewriter } from '../ir/rewriter.ts';
import { accessesIn, definedIn, size, some, walk } from '../ir/walk.ts';
import { unchecked } from './schedule/overlaps.ts';

/** A test that takes more statements than this is not repeated. */
const LONGEST_TEST = 12;

/** Nor is an index that is more operations deep than this. */
const DEEPEST_INDEX = 4;

/** True if checking this index can bound a value that the loop does not change. */
const mayProve = (index: Value, varying: ReadonlySet<Value>): boolean =>
  varying.has(index)
    ? isOp(index, 'add', 'sub', 'mul', 'convert') && index.args.some((one) => mayProve(one, varying))
    : index.kind !== 'constant';

export const isStraight = (one: Statement): one is Instruction =>
  one.kind === 'operation' || one.kind === 'index' || one.kind === 'load';

/** The same body with the loads and arithmetic that start a block, as one for `continue`, in front of it. */
function opened(statement: Statement): Statement[] {
  if (statement.kind !== 'block') return [statement];
  const body = statement.body.flatMap((one, n) => (n === 0 ? opened(one) : one));
  const at = body.findIndex((one) => !isStraight(one));
  return [...body.slice(0, at), { ...statement, body: body.slice(at) }];
}

/** Makes two tests of `while (first && second)` if the second loads what the loop does not change, so that it can move. */
function withTestsApart(loop: Loop): Statement[] {
  const { body } = loop;
  const at = body.findIndex(({ kind }) => kind === 'block');
  const [block, test] = [body[at], body[at + 1]];
  if (block?.kind !== 'block' || test?.kind !== 'if' || test.whenTrue.length > 0) return body;
  const [[result, other], [choice], [exit]] = [block.label.parameters, block.body, test.whenFalse];
  if (other || test.args[0] !== result || choice.kind !== 'if' || exit.kind !== 'jump') return body;
  const [[otherwise], second, last] = [
    choice.whenFalse,
    choice.whenTrue.slice(0, -1),
    choice.whenTrue.at(-1),
  ];
  const isFalse =
    otherwise?.kind === 'jump' && otherwise.label === block.label && otherwise.args[0] === FALSE;
  if (!isFalse || last?.kind !== 'jump' || !second.every(isStraight) || exit.args.includes(result))
    return body;
  const varying = definedIn([loop]);
  for (const one of second) if (!one.args.some((value) => varying.has(value))) varying.delete(one);
  if (!second.some((one) => one.kind === 'load' && !varying.has(one))) return body;
  return body.toSpliced(at, 1, { ...test, args: choice.args }, ...second, { ...block, body: [last] });
}

/** The loads that each iteration starts by making of one element, and compares the index with. */
function boundsOf(loop: Parallel): Load[] {
  const {
    body,
    indices: [index, other],
  } = loop;
  if (other) return [];
  const flat = body.flatMap(opened);
  const leading = flat.slice(
    0,
    flat.findIndex(({ kind }) => kind !== 'operation' && kind !== 'load'),
  );
  const compared = leading.flatMap((one) =>
    one.kind === 'operation' && isOp(one, 'lt', 'le') && one.args.includes(index) ? one.args : [],
  );
  return compared.filter(
    (one): one is Load =>
      one.kind === 'load' &&
      leading.includes(one) &&
      !definedIn([loop]).has(one.args[0]) &&
      accessesIn(body)
        .get(rootOf(one.memory))!
        .every(({ kind }) => kind === 'load'),
  );
}

/** The loads that a round reaches unless its counter has one value, as those after `if (j === i) continue` are. */
function nearlyCertainIn({ body, parameters }: Loop): Load[] {
  const loads: Load[] = [];
  const visit = (statements: readonly Statement[]): boolean =>
    statements.every((one) => {
      if (one.kind === 'load') loads.push(one);
      if (one.kind === 'block') return visit(one.body);
      if (one.kind !== 'if') return isStraight(one);
      const [test] = one.args;
      return (
        isOp(test, 'eq') && parameters.some((carried) => test.args.includes(carried)) && visit(one.whenFalse)
      );
    });
  visit(body.slice(body.findIndex(({ kind }) => kind === 'if') + 1));
  return loads;
}

class Hoister extends Rewriter {
  private readonly bounds = new Map<Statement, Value>();

  protected override statement(old: Statement): Value | void {
    return this.bounds.get(old) ?? super.statement(old);
  }

  protected override parallel(old: Parallel, args: Value[]): void {
    const { builder } = this;
    for (const load of boundsOf(old)) {
      const [runs, none] = [builder.op('lt', args.slice(0, 2)), [zeroOf(load.type)]];
      this.bounds.set(
        load,
        builder.choose(
          runs,
          none,
          () => [super.statement(load)!],
          () => none,
        )[0],
      );
    }
    super.parallel(old, args);
  }

  protected override loop(given: Loop, args: Value[]): void {
    const old = { ...given, body: withTestsApart(given).flatMap(opened) };
    const varying = definedIn([old]);
    const written = new Set<Memory>();
    walk(old.body, (one) => 'memory' in one && one.kind !== 'load' && written.add(rootOf(one.memory)));
    /** Takes the invariant statements from `start` up to the first that may not be passed. */
    const take = (start: number): { taken: Statement[]; end: number } => {
      const taken: Statement[] = [];
      // A check that stays may be what proved a later index, whose load then has no check of its own.
      let isAfterCheck = false;
      for (let at = start; at < old.body.length; at++) {
        const one = old.body[at];
        if (exitsOf([one]).length > 0 || some([one], ({ kind }) => kind === 'fail' || kind === 'log'))
          return { taken, end: at };
        if (
          one.kind !== 'operation' &&
          one.kind !== 'index' &&
          (one.kind !== 'load' || written.has(rootOf(one.memory)))
        )
          continue;
        if (one.args.some((value) => varying.has(value))) {
          isAfterCheck ||= one.kind === 'index' && mayProve(one.args[0], varying);
          continue;
        }
        if (isAfterCheck && one.kind === 'load' && one.args[0].kind !== 'index') continue;
        varying.delete(one);
        taken.push(one);
      }
      return { taken, end: old.body.length };
    };
    const early = take(0);
    this.body(early.taken);
    const moved = new Set(early.taken);
    const header = old.body.slice(0, early.end + 1).filter((one) => !moved.has(one));
    const isTest =
      header.at(-1)?.kind === 'if' &&
      size(header) <= LONGEST_TEST &&
      !some(header, (one) => one.kind === 'log' || ('memory' in one && one.kind !== 'load'));
    const late = isTest ? take(early.end + 1).taken : [];
    if (late.some((one) => one.kind !== 'operation')) {
      this.bind(old.parameters, args);
      this.body(header);
      if (!this.builder.reachable) return;
      this.body(late);
      for (const one of late) moved.add(one);
    } else for (const one of late) varying.add(one as Value);
    const { builder } = this;
    const isSteady = (value: Value, depth = DEEPEST_INDEX): boolean =>
      !varying.has(value) ||
      (value.kind === 'operation' && depth > 0 && value.args.every((one) => isSteady(one, depth - 1)));
    const ahead = (value: Value): Value =>
      varying.has(value) && value.kind === 'operation'
        ? builder.op(value.op, value.args.map(ahead), value.type, value)
        : this.value(value);
    for (const load of nearlyCertainIn(old)) {
      const [index, { memory }] = [unchecked(load.args[0]), load];
      if (moved.has(load) || written.has(memory) || memory.viewOf || index.type !== 'i32' || !isSteady(index))
        continue;
      // No round may reach it, so nothing says that it is in range.
      const at = ahead(index);
      const isInside = builder.op(
        'lt',
        [at, memory.length].map((one) => builder.convert(one, 'u32')),
      );
      const none = [zeroOf(load.type)];
      this.bounds.set(
        load,
        builder.choose(
          isInside,
          none,
          () => [builder.load(memory, [at], load.type)],
          () => none,
        )[0],
      );
    }
    super.loop({ ...old, body: old.body.filter((one) => !moved.has(one)) }, args);
  }
}

export const hoistInvariants = (program: Program): Program =>
  some(program.body, (one) => one.kind === 'loop' || (one.kind === 'parallel' && boundsOf(one).length > 0))
    ? new Hoister(program).run()
    : program;
