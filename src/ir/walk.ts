import {
  type If,
  type Label,
  type Load,
  type Memory,
  type Parallel,
  rootOf,
  type Statement,
  type Store,
  type Tasks,
  type Update,
  type Value,
} from './nodes.ts';

const NONE: readonly never[] = [];

export function bodiesOf(statement: Statement): readonly Statement[][] {
  if (statement.kind === 'if') return [statement.whenTrue, statement.whenFalse];
  return 'body' in statement ? [statement.body] : NONE;
}

// A first compile runs these before the engine has optimised them, when an iterator or a list of bodies costs dearly.

/** Visits every statement, each before the ones that it holds. */
export function walk(body: readonly Statement[], visit: (statement: Statement) => void): void {
  for (let at = 0; at < body.length; at++) {
    const statement = body[at];
    visit(statement);
    const { kind } = statement;
    if (kind === 'operation') continue;
    if (kind === 'if') {
      walk(statement.whenTrue, visit);
      walk(statement.whenFalse, visit);
    } else if ('body' in statement) walk(statement.body, visit);
  }
}

/** The bodies of a statement, less an arm that is known to run rarely. */
export const usualBodiesOf = (statement: Statement): readonly Statement[][] =>
  statement.kind === 'if' && statement.usually !== undefined
    ? [statement.usually ? statement.whenTrue : statement.whenFalse]
    : bodiesOf(statement);

/** As `walk`, passing over such arms. */
export function walkUsual(body: readonly Statement[], visit: (statement: Statement) => void): void {
  for (const statement of body) {
    visit(statement);
    for (const inner of usualBodiesOf(statement)) walkUsual(inner, visit);
  }
}

export function some(body: readonly Statement[], test: (statement: Statement) => boolean): boolean {
  for (let at = 0; at < body.length; at++) {
    const statement = body[at];
    if (test(statement)) return true;
    const { kind } = statement;
    if (kind === 'operation') continue;
    if (
      kind === 'if'
        ? some(statement.whenTrue, test) || some(statement.whenFalse, test)
        : 'body' in statement && some(statement.body, test)
    )
      return true;
  }
  return false;
}

export function size(body: readonly Statement[]): number {
  let count = 0;
  walk(body, () => count++);
  return count;
}

/** The values that a statement brings into being. */
export function definedBy(statement: Statement): readonly Value[] {
  switch (statement.kind) {
    case 'operation':
    case 'index':
    case 'load':
    case 'update':
    case 'call':
    case 'address':
    case 'read':
    case 'shuffle':
      return [statement];
    case 'block':
      return statement.label.parameters;
    case 'loop':
      return statement.parameters;
    case 'parallel':
      return [...statement.indices, ...statement.parameters, ...statement.results];
    case 'lanes':
      return [statement.lane];
    case 'tasks':
      return [statement.task, statement.exclusive, ...(statement.until ? [statement.until] : [])];
    default:
      return NONE;
  }
}

/** Every value that these statements define, at any depth. */
export function definedIn(body: readonly Statement[]): Set<Value> {
  const values = new Set<Value>();
  walk(body, (statement) => {
    if (statement.kind === 'operation') values.add(statement);
    else for (const value of definedBy(statement)) values.add(value);
  });
  return values;
}

/** The local arrays that these statements allocate. */
export function allocatedIn(body: readonly Statement[]): Set<Memory> {
  const memories = new Set<Memory>();
  walk(body, (statement) => statement.kind === 'allocate' && memories.add(statement.memory));
  return memories;
}

/** The arrays that a body allocates, not counting its tasks. */
export function allocatedOutsideTasks(body: readonly Statement[], found = new Set<Memory>()): Set<Memory> {
  for (const statement of body) {
    if (statement.kind === 'allocate') found.add(statement.memory);
    else if (statement.kind !== 'tasks')
      for (const inner of bodiesOf(statement)) allocatedOutsideTasks(inner, found);
  }
  return found;
}

/** The values and arrays that tasks take from the code around them. */
export function sharedWith(node: Tasks): Set<Value | Memory> {
  const [inside, own] = [definedIn([node]), allocatedOutsideTasks(node.body)];
  const shared = new Set<Value | Memory>();
  walk(node.body, (one) => {
    for (const value of one.args) if (value.kind !== 'constant' && !inside.has(value)) shared.add(value);
    if (one.kind === 'address') shared.add(rootOf(one.array));
    if (!('memory' in one)) return;
    if (!own.has(one.memory)) shared.add(rootOf(one.memory));
    if (one.kind === 'load' && one.args[0].lanes > 1 && one.memory.length.kind === 'input')
      shared.add(one.memory.length);
  });
  return shared;
}

/** The condition's value nearly every time, if that is known. */
export const usualOf = ({ usually, whenTrue, whenFalse }: If): boolean | undefined =>
  usually ?? (whenTrue.at(-1)?.kind === 'fail' ? false : whenFalse.at(-1)?.kind === 'fail' || undefined);

export type Access = Load | Store | Update;

/** The loads, stores and updates of each array, those through its views too. */
export function accessesIn(body: readonly Statement[]): Map<Memory, Access[]> {
  const accesses = new Map<Memory, Access[]>();
  walk(body, (one) => {
    if (one.kind !== 'load' && one.kind !== 'store' && one.kind !== 'update') return;
    const memory = rootOf(one.memory);
    if (!accesses.has(memory)) accesses.set(memory, []);
    accesses.get(memory)!.push(one);
  });
  return accesses;
}

/** The values that a body defines, but for those that operations alone work out from values outside it. */
export function indirectIn(body: readonly Statement[]): Set<Value> {
  const values = new Set<Value>();
  walk(body, (statement) => {
    if (statement.kind !== 'operation' || statement.args.some((value) => values.has(value)))
      for (const value of definedBy(statement)) values.add(value);
  });
  return values;
}

/** True when control never passes the end of the body. */
export function terminates(body: readonly Statement[]): boolean {
  if (body.length === 0) return false;
  const last = body[body.length - 1];
  switch (last.kind) {
    case 'jump':
    case 'fail':
    case 'return':
    case 'next':
    case 'loop':
      return true;
    case 'if':
      return terminates(last.whenTrue) && terminates(last.whenFalse);
    case 'block':
      return !some(last.body, (inner) => inner.kind === 'jump' && inner.label === last.label);
    default:
      return false;
  }
}

/** What a loop's body passes to its next round; nothing if no round ends. */
export function nextOf(loop: { readonly body: readonly Statement[] }): readonly Value[] {
  const last = loop.body.at(-1);
  return last?.kind === 'next' ? last.args : NONE;
}

export function partsOf(loop: Parallel): { from: Value[]; to: Value[]; initial: Value[] } {
  const rank = loop.indices.length;
  return {
    from: loop.args.slice(0, rank),
    to: loop.args.slice(rank, 2 * rank),
    initial: loop.args.slice(2 * rank),
  };
}

/** For each parameter of a block or loop, every value that it can take on. */
export function sourcesOf(body: readonly Statement[]): Map<Value, Value[]> {
  const sources = new Map<Value, Value[]>();
  const flow = (parameters: Label['parameters'], values: readonly Value[]): void =>
    values.forEach((value, n) => sources.get(parameters[n])!.push(value));
  const declare = (parameters: Label['parameters']): void =>
    parameters.forEach((one) => sources.set(one, []));
  walk(body, (statement) => {
    if (statement.kind === 'operation') return;
    if (statement.kind === 'block') declare(statement.label.parameters);
    else if (statement.kind === 'jump') {
      if (sources.has(statement.label.parameters[0])) flow(statement.label.parameters, statement.args);
    } else if (statement.kind === 'loop' || statement.kind === 'parallel') {
      declare(statement.parameters);
      flow(statement.parameters, statement.kind === 'loop' ? statement.args : partsOf(statement).initial);
      flow(statement.parameters, nextOf(statement));
      if (statement.kind === 'parallel') {
        declare(statement.results);
        flow(statement.results, statement.parameters);
      }
    }
  });
  return sources;
}

/** For each value, the statements that take it as an argument, once for each time that they do. */
export function usersOf(body: readonly Statement[]): Map<Value, Statement[]> {
  const users = new Map<Value, Statement[]>();
  walk(body, (statement) => {
    const { args } = statement;
    for (let n = 0; n < args.length; n++) {
      const list = users.get(args[n]);
      if (list) list.push(statement);
      else users.set(args[n], [statement]);
    }
  });
  return users;
}
