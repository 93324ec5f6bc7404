/**
 * Works out how each variable that a parallel loop carries can be put together from separate iterations, and
 * refuses the loop if one cannot: that is a race. Fills in `Parallel.reductions`, in place.
 */
import { CompileError } from '../diagnostics/errors.ts';
import { Builder, parameterLike } from '../ir/builder.ts';
import { type Chain, chainOf, isWrapping } from '../ir/chains.ts';
import { Conditions } from '../ir/conditions.ts';
import { constant, isOp } from '../ir/constants.ts';
import { inferKinds, WHOLE } from '../ir/kinds.ts';
import {
  type Label,
  type Memory,
  type Parallel,
  parameter,
  type Parameter,
  type Program,
  type Reduction,
  type Statement,
  type Value,
} from '../ir/nodes.ts';
import { bodiesOf, definedIn, partsOf, sourcesOf, usersOf, walk } from '../ir/walk.ts';

function refuse(variable: Parameter, what = 'read by other iterations'): never {
  const name = variable.name ?? 'total';
  const advice =
    variable.type === 'bool'
      ? `For a flag, write \`if (...) ${name} = true\` or \`= false\`, and do not read it in the loop.`
      : `For a sum or a maximum, write \`${name} += ...\` or \`${name} = Math.max(${name}, ...)\`, and do not read it in the loop.\nApply \`%\` to a sum after the loop.`;
  throw new CompileError(`\`${name}\` is assigned in a parallel loop and ${what}.`, {
    span: variable.span,
    hint: `${advice}\nOtherwise declare \`${name.split('.')[0]}\` inside the loop.`,
  });
}

type Sameness = (a: Value, b: Value) => boolean;

/** How far `Sameness` looks into two expressions. */
const DEPTH = 12;

/**
 * Whether two values are one computation done twice, as `x[i]` is in `if (valid && x[i] < best) best = x[i]`. The
 * first must come before the second on every path, in the same round of any loop.
 */
function samenessIn(body: readonly Statement[]): Sameness {
  const lastWrites = new Map<Memory, Statement>();
  const versions = new Map<Value, Statement | undefined>();
  walk(body, (one) => {
    if (one.kind === 'load') versions.set(one, lastWrites.get(one.memory));
    else if ('memory' in one) lastWrites.set(one.memory, one);
  });
  const isSame = (a: Value, b: Value, depth: number): boolean => {
    if (a === b) return true;
    if (depth > DEPTH || !('args' in a) || !('args' in b)) return false;
    const alike =
      (a.kind === 'operation' && b.kind === 'operation' && a.op === b.op) ||
      (a.kind === 'index' && b.kind === 'index') ||
      (a.kind === 'load' &&
        b.kind === 'load' &&
        a.memory === b.memory &&
        (!lastWrites.has(a.memory) ||
          (versions.has(a) && versions.has(b) && versions.get(a) === versions.get(b))));
    return alike && a.args.every((one, n) => isSame(one, b.args[n], depth + 1));
  };
  return (a, b) => isSame(a, b, 0);
}

/** An assignment of a best value that NaN would reach too. */
interface Doubt {
  readonly statement: Statement;
  readonly value: Value;
  readonly variable: Parameter;
}

/** NaN would replace the best so far, and so make the result depend on the order of the iterations. That is a fault. */
function forbidNaN(program: Program, loop: Parallel, { statement, value, variable }: Doubt): void {
  if (value.type !== 'number') return;
  const builder = new Builder(program.host);
  const name = variable.name ?? 'best';
  builder.span = variable.span;
  builder.require(
    builder.op('both', [builder.op('eq', [value, value]), builder.op('eq', [variable, variable])]),
    [`NaN makes \`${name}\` depend on the order of the iterations.`],
    [],
    `Test that the value is better, as in \`if (d < ${name}) ${name} = d\`, which passes NaN over.`,
  );
  walk([loop], (one) => {
    for (const body of bodiesOf(one))
      if (body.includes(statement)) body.splice(body.indexOf(statement), 0, ...builder.body);
  });
}

/**
 * `if (d < best) best = d`: every assignment is of the value that a comparison has just found better. Those that follow
 * one that found it no worse, as after `if (d >= best) continue`, are added to `doubtful`.
 */
function asBest(
  chain: Chain,
  conditions: Conditions,
  isSame: Sameness,
  doubtful: Doubt[],
  variable: Parameter,
): Reduction | undefined {
  const forms = chain.assignments.map(({ statement, value }) => {
    const facts = conditions.at(statement);
    for (const [test, truth] of [...facts.filter(([, holds]) => holds), ...facts]) {
      if (!isOp(test, 'lt', 'le') || !chain.tests.has(test)) continue;
      const side = test.args.findIndex((one) => isSame(one, value));
      if (side < 0) continue;
      if (!truth) doubtful.push({ statement, value, variable });
      return { kind: 'best' as const, least: (side === 0) === truth, lastWins: (test.op === 'le') === truth };
    }
    return undefined;
  });
  const [first] = forms;
  return first && forms.every((one) => one?.least === first.least && one.lastWins === first.lastWins)
    ? first
    : undefined;
}

/** True if the comparisons decide nothing but the assignments of these values. */
function decidesOnly(
  body: readonly Statement[],
  tests: ReadonlySet<Value>,
  allowed: ReadonlySet<Value>,
): boolean {
  const decisions = new Set(tests);
  const sources = sourcesOf(body);
  const isUnanimous = (one: Parameter): boolean =>
    sources.get(one)!.every((value, _, all) => value === all[0]);
  const open: Label[] = [];
  /** For each deciding branch still in force: how many blocks were open at it, and the outermost that it may skip in. */
  let deciding: { depth: number; until: number }[] = [];
  const check = (statements: readonly Statement[]): boolean =>
    statements.every((statement) => {
      const decided = statement.args.some((one) => decisions.has(one));
      if (statement.kind === 'if' && decided) {
        const mine = { depth: open.length, until: Infinity };
        deciding.push(mine);
        const fine = bodiesOf(statement).every(check);
        if (mine.until === Infinity) deciding = deciding.filter((one) => one !== mine);
        return fine;
      }
      if (statement.kind === 'jump') {
        const depth = open.indexOf(statement.label);
        const around = deciding.filter((one) => depth < one.depth);
        for (const one of around) one.until = Math.min(one.until, depth);
        return statement.label.parameters.every((one, n) => {
          const isChosen = decisions.has(statement.args[n]) || (around.length > 0 && !isUnanimous(one));
          if (allowed.has(one) || !isChosen) return true;
          return one.type === 'bool' && decisions.add(one);
        });
      }
      if (decided)
        return isOp(statement as Value, 'not', 'both', 'either') && decisions.add(statement as Value);
      if (statement.kind === 'block') {
        const depth = open.push(statement.label) - 1;
        const fine = check(statement.body);
        open.pop();
        deciding = deciding.filter((one) => one.until !== depth);
        return fine;
      }
      const acts = statement.kind === 'store' || statement.kind === 'update' || statement.kind === 'log';
      return !(acts && deciding.length > 0) && bodiesOf(statement).every(check);
    });
  return check(body);
}

/** Adds a witness that holds the number of the iteration that won, so that ties are settled as in JavaScript. */
function addOrder(program: Program, loop: Parallel, chain: Chain): void {
  const builder = new Builder(program.host);
  const { from, to } = partsOf(loop);
  const order = loop.indices.reduce<Value>((outer, index, n) => {
    const before = n === 0 ? outer : builder.op('mul', [outer, builder.op('sub', [to[n], from[n]])]);
    const offset = builder.op('sub', [index, from[n]]);
    return n === 0 ? offset : builder.op('add', [before, offset]);
  }, constant(0));
  loop.body.unshift(...builder.body);
  const twins = new Map([...chain.values].map((one) => [one, parameter('number', 'order')]));
  const twin = (value: Value): Value => twins.get(value) ?? order;
  /** Each list ends with one value for each parameter. */
  const extend = (parameters: Parameter[], lists: readonly Value[][]): void => {
    const positions = parameters.flatMap((one, n) => (twins.has(one) ? [n] : []));
    for (const list of lists) {
      const first = list.length - parameters.length;
      list.push(...positions.map((n) => twin(list[first + n])));
    }
    parameters.push(...positions.map((n) => twins.get(parameters[n])!));
  };
  const jumps = new Map<Label, Value[][]>();
  walk(loop.body, (one) => {
    if (one.kind === 'block') jumps.set(one.label, []);
    else if (one.kind === 'jump') jumps.get(one.label)!.push(one.args);
  });
  walk([loop], (one) => {
    if (one.kind === 'block') extend(one.label.parameters, jumps.get(one.label)!);
    if (one.kind !== 'loop' && one.kind !== 'parallel') return;
    const last = one.body.at(-1);
    extend(one.parameters, last?.kind === 'next' ? [one.args, last.args] : [one.args]);
    if (one.kind === 'parallel' && one !== loop) extend(one.results, []);
  });
  loop.args[loop.args.length - 1] = constant(-1);
  loop.results.push(parameterLike(loop.parameters.at(-1)!));
}

/** `h = (h + x) | 0`, or the same with `>>> 0`: every sum is wrapped, and in one way, before it is passed on. */
function wrappingOf(
  { values }: Chain,
  users: ReadonlyMap<Value, readonly Statement[]>,
): 'i32' | 'u32' | undefined {
  const operations = [...values].filter((one) => one.kind === 'operation' && one.op !== 'select');
  const [sums, wraps] = [operations.filter((one) => isOp(one, 'add', 'sub')), operations.filter(isWrapping)];
  const isWrapped = (sum: Value): boolean =>
    (users.get(sum) ?? []).every((user) => operations.includes(user as Value));
  const [op, other] = new Set(wraps.map((one) => one.op));
  if (
    !op ||
    other ||
    sums.length === 0 ||
    sums.length + wraps.length < operations.length ||
    !sums.every(isWrapped)
  )
    return undefined;
  return op === 'or' ? 'i32' : 'u32';
}

function classify(program: Program, loop: Parallel): Reduction[] {
  const users = usersOf(loop.body);
  const chains = loop.parameters.map((_, n) => chainOf(loop, n, users));
  const inside = definedIn([loop]);
  const conditions = new Conditions(loop.body);
  const isSame = samenessIn(loop.body);
  const doubtful: Doubt[] = [];
  const reductions = chains.map((chain, n): Reduction => {
    const { ops, tests, assignments, escapes } = chain;
    const variable = loop.parameters[n];
    if (escapes || (tests.size > 0 && ops.size > 0)) refuse(variable);
    if (tests.size > 0) return asBest(chain, conditions, isSame, doubtful, variable) ?? refuse(variable);
    const wraps = assignments.length === 0 ? wrappingOf(chain, users) : undefined;
    if (wraps) return { kind: 'combine', op: 'add', wraps };
    if (ops.size > 0) {
      return ops.size === 1 && assignments.length === 0
        ? { kind: 'combine', op: [...ops][0] }
        : refuse(variable, 'its result depends on the order of the iterations');
    }
    const sameJumps = ({ assignments: others }: Chain): boolean =>
      others.length === assignments.length &&
      others.every((other) => assignments.some((mine) => mine.statement === other.statement));
    const of = chains.findIndex((other) => other.tests.size > 0 && sameJumps(other));
    if (of >= 0) return { kind: 'witness', of };
    const isFlag = assignments.every(({ value }) => value === assignments[0].value && !inside.has(value));
    return isFlag ? { kind: 'flag' } : refuse(variable, 'keeps whichever iteration runs last');
  });
  chains.forEach((chain, n) => {
    if (reductions[n].kind !== 'best') return;
    const witnesses = chains.filter((_, at) => 'of' in reductions[at] && reductions[at].of === n);
    const allowed = new Set([chain, ...witnesses].flatMap((one) => [...one.values]));
    if (!decidesOnly(loop.body, chain.tests, allowed)) refuse(loop.parameters[n]);
  });
  chains.forEach((chain, n) => {
    // Floats that tie can still differ, as 0 and -0.
    const mayDiffer =
      reductions[n].kind === 'best' && inferKinds(program.body).of(loop.parameters[n]) !== WHOLE;
    if (!mayDiffer && !reductions.some((one) => one.kind === 'witness' && one.of === n)) return;
    addOrder(program, loop, chain);
    reductions.push({ kind: 'order', of: n });
  });
  for (const one of doubtful) forbidNaN(program, loop, one);
  return reductions;
}

export function findReductions(program: Program): Program {
  walk(
    program.body,
    (statement) =>
      statement.kind === 'parallel' && Object.assign(statement, { reductions: classify(program, statement) }),
  );
  return program;
}
