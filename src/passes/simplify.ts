/**
 * Removes values and local arrays that nothing uses and parameters that never vary, folds what has become constant,
 * and turns small branches that only compute into `select`.
 */
import { isFixed } from '../ir/constants.ts';
import { costOf } from '../ir/cost.ts';
import {
  type Block,
  label,
  type Label,
  type Loop,
  type Memory,
  type Parallel,
  type Parameter,
  type Program,
  rootOf,
  type Statement,
  type Value,
} from '../ir/nodes.ts';
import { Rewriter } from '../ir/rewriter.ts';
import { bodiesOf, some, nextOf, partsOf, sourcesOf, terminates, walk } from '../ir/walk.ts';

/**
 * Which branches become `select`. Reductions are recognised before any does, and ranges are found while only
 * those that give booleans or host values have.
 */
export type Selects = 'none' | 'logic' | 'all';

/** Both arms of a branch are computed if together they cost no more than this. */
const SPECULATION = { logic: 24, all: 14 };

/** Parameters that only ever hold one value, which is visible wherever they are. */
function findCopies(
  body: readonly Statement[],
  sources: ReadonlyMap<Value, readonly Value[]>,
): Map<Value, Value> {
  const starts = new Map<Value, number>();
  const [results, pinned] = [new Set<Value>(), new Set<Value>()];
  walk(body, (statement) => {
    if (statement.kind === 'block')
      for (const one of statement.label.parameters) starts.set(one, statement.label.id);
    else if (statement.kind === 'parallel') {
      for (const one of statement.results) results.add(one);
      // Witnesses are merged by their `best`, so it stays even if it can only be assigned the value that it has.
      statement.reductions?.forEach(({ kind }, n) => kind === 'best' && pinned.add(statement.parameters[n]));
    }
  });
  const copies = new Map<Value, Value>();
  const original = (value: Value): Value => (copies.has(value) ? original(copies.get(value)!) : value);
  for (let before = -1; before !== copies.size;) {
    before = copies.size;
    for (const [parameter, values] of sources) {
      // The result of a parallel loop is a copy exactly if the loop's own parameter is.
      if (
        copies.has(parameter) ||
        pinned.has(parameter) ||
        (results.has(parameter) && !copies.has(values[0]))
      )
        continue;
      const [only, other] = new Set(values.map(original).filter((one) => one !== parameter));
      if (only && !other && (isFixed(only) || only.id < (starts.get(parameter) ?? Infinity)))
        copies.set(parameter, only);
    }
  }
  return new Map([...copies.keys()].map((one) => [one, original(one)]));
}

function findLive(
  body: readonly Statement[],
  sources: Map<Value, Value[]>,
  copies: ReadonlyMap<Value, Value>,
): Set<Value> {
  const live = new Set<Value>();
  const pending: Value[] = [];
  walk(body, (statement) => {
    switch (statement.kind) {
      case 'parallel':
        pending.push(...statement.args.slice(0, 2 * statement.indices.length));
        statement.reductions?.forEach((reduction, n, all) => {
          // Merging a witness needs its `best`, and merging that needs the order.
          const needed =
            reduction.kind === 'witness'
              ? reduction.of
              : all.findIndex((one) => one.kind === 'order' && one.of === n);
          if (needed >= 0) sources.get(statement.parameters[n])!.push(statement.parameters[needed]);
        });
        return;
      case 'operation':
      case 'load':
      case 'call':
      case 'read':
      case 'jump':
      case 'next':
      case 'loop':
        return;
      default:
        pending.push(...statement.args);
    }
  });
  for (let next = pending.pop(); next; next = pending.pop()) {
    const value = copies.get(next) ?? next;
    if (live.has(value)) continue;
    live.add(value);
    pending.push(...('args' in value ? value.args : (sources.get(value) ?? [])));
  }
  return live;
}

class Simplifier extends Rewriter {
  private readonly selects: Selects;
  private readonly copies: Map<Value, Value>;
  private readonly live: Set<Value>;
  /** The local arrays that nothing needs. */
  private readonly unread = new Set<Memory>();
  private readonly jumps = new Map<Label, number>();
  private readonly carried: (readonly Parameter[])[] = [];

  constructor(program: Program, selects: Selects) {
    super(program);
    const sources = sourcesOf(program.body);
    this.selects = selects;
    this.copies = findCopies(program.body, sources);
    this.live = findLive(program.body, sources, this.copies);
    const needed = new Set<Memory>();
    walk(program.body, (one) => {
      if (!('memory' in one)) return;
      const memory = rootOf(one.memory);
      if (one.kind === 'allocate') this.unread.add(memory);
      else if (one.kind !== 'store' || selects !== 'all') needed.add(memory);
    });
    for (const memory of needed) this.unread.delete(memory);
  }

  protected override value(old: Value): Value {
    return super.value(this.copies.get(old) ?? old);
  }

  /** The items that belong to the parameters that stay. */
  private kept<Item>(parameters: readonly Parameter[], items: readonly Item[]): Item[] {
    return items.filter((_, n) => this.live.has(parameters[n]));
  }

  private keptValues(parameters: readonly Parameter[], values: readonly Value[]): Value[] {
    return this.kept(parameters, values).map((one) => this.value(one));
  }

  protected override statement(old: Statement): Value | void {
    switch (old.kind) {
      case 'operation':
      case 'load':
      case 'call':
      case 'read':
        return this.live.has(old) ? super.statement(old) : undefined;
      case 'allocate':
      case 'store':
        return this.unread.has(rootOf(old.memory)) ? undefined : super.statement(old);
      case 'jump': {
        const target = this.labels.get(old.label)!;
        this.jumps.set(target, (this.jumps.get(target) ?? 0) + 1);
        return this.builder.jump(target, this.keptValues(old.label.parameters, old.args));
      }
      case 'next':
        return void this.builder.emit({ ...old, args: this.keptValues(this.carried.at(-1)!, old.args) });
      case 'loop':
      case 'parallel':
        this.carried.push(old.parameters);
        if (old.kind === 'loop') this.keepLoop(old);
        else this.keepParallel(old);
        return void this.carried.pop();
      default:
        return super.statement(old);
    }
  }

  private keepLoop(old: Loop): void {
    const parameters = this.kept(old.parameters, old.parameters);
    const args = this.keptValues(old.parameters, old.args);
    if (old.body.at(-1)?.kind === 'next') return this.loop({ ...old, parameters }, args);
    this.bind(parameters, args);
    this.body(old.body);
  }

  private keepParallel(old: Parallel): void {
    const { from, to, initial } = partsOf(old);
    const parameters = this.kept(old.parameters, old.parameters);
    const reductions =
      old.reductions &&
      this.kept(old.parameters, old.reductions).map((one) =>
        'of' in one ? { ...one, of: parameters.indexOf(old.parameters[one.of]) } : one,
      );
    const args = [
      ...[...from, ...to].map((one) => this.value(one)),
      ...this.keptValues(old.parameters, initial),
    ];
    this.parallel({ ...old, parameters, reductions, results: this.kept(old.parameters, old.results) }, args);
    const made = this.builder.body.at(-1) as Parallel;
    if (
      made.body.length === 1 &&
      parameters.length === 0 &&
      made.body[0].kind === 'next' &&
      nextOf(made).length === 0
    )
      this.builder.body.pop();
  }

  protected override block(old: Block): void {
    const { builder } = this;
    const parameters = this.kept(old.label.parameters, old.label.parameters);
    const end = label(parameters.map((one) => this.parameter(one)));
    this.labels.set(old.label, end);
    const body = builder.nested(() => this.body(old.body));
    const last = body.at(-1);
    if (!this.jumps.has(end)) return builder.splice(body);
    if (this.jumps.get(end) === 1 && last?.kind === 'jump' && last.label === end) {
      builder.splice(body.slice(0, -1));
      return this.bind(parameters, last.args);
    }
    if (this.selects === 'all' && this.jumps.get(end) === 1 && this.asBranch(body, end)) return;
    if (this.canSelect(body, end)) return this.bind(parameters, this.select(body));
    builder.emit({ ...old, label: end, body });
    this.bind(parameters, end.parameters);
  }

  /** A block that is left only to skip the rest of it, as each case of a `switch` is, becomes an `if` around that rest. */
  private asBranch(body: readonly Statement[], end: Label): boolean {
    const at = body.findIndex(({ kind }) => kind !== 'operation');
    const test = body[at];
    if (test?.kind !== 'if' || end.parameters.length > 0) return false;
    const [exit, other] = [...test.whenTrue, ...test.whenFalse];
    if (other || exit.kind !== 'jump' || exit.label !== end) return false;
    const rest = body.slice(at + 1);
    const [whenTrue, whenFalse] = test.whenTrue.length > 0 ? [[], rest] : [rest, []];
    this.builder.splice([...body.slice(0, at), { ...test, whenTrue, whenFalse }]);
    return true;
  }

  private canSelect(body: readonly Statement[], end: Label): boolean {
    let [cost, onHost] = [0, true];
    const isPure = (statements: readonly Statement[]): boolean =>
      statements.every((one) => {
        if (one.kind === 'operation') cost += costOf(one);
        onHost &&= one.args.every(isFixed);
        if (one.kind !== 'if') return one.kind === 'operation' || (one.kind === 'jump' && one.label === end);
        return (
          one.usually === undefined &&
          (terminates(one.whenTrue) || terminates(one.whenFalse)) &&
          isPure(one.whenTrue) &&
          isPure(one.whenFalse)
        );
      });
    if (!isPure(body)) return false;
    if (onHost || end.parameters.length === 0) return true;
    if (this.selects === 'none') return false;
    const isLogic = end.parameters.every((one) => one.type === 'bool');
    return isLogic ? cost <= SPECULATION.logic : this.selects === 'all' && cost <= SPECULATION.all;
  }

  /** Computes every arm, and gives what the jump that would have been taken brings. */
  private select(body: readonly Statement[]): Value[] {
    for (const [n, statement] of body.entries()) {
      if (statement.kind === 'jump') return statement.args;
      if (statement.kind !== 'if') {
        this.builder.splice([statement]);
        continue;
      }
      const [whenTrue, whenFalse] = [statement.whenTrue, statement.whenFalse].map((arm) =>
        this.select(terminates(arm) ? arm : [...arm, ...body.slice(n + 1)]),
      );
      return whenTrue.map((value, at) =>
        this.builder.op('select', [statement.args[0], value, whenFalse[at]]),
      );
    }
    return [];
  }
}

/** Only drops the statements whose values nothing uses, which is much quicker. In place. */
export function prune(program: Program): Program {
  const used = new Set<Value>();
  const sweep = (body: Statement[]): void => {
    let kept = body.length;
    for (let at = body.length - 1; at >= 0; at--) {
      const one = body[at];
      const { kind, args } = one;
      if (kind !== 'operation' && kind !== 'load' && kind !== 'call' && kind !== 'read')
        bodiesOf(one).forEach(sweep);
      else if (!used.has(one)) continue;
      for (let n = 0; n < args.length; n++) used.add(args[n]);
      body[--kept] = one;
    }
    body.splice(0, kept);
  };
  sweep(program.body);
  return program;
}

export function simplify(program: Program, selects: Selects): Program {
  const isStraight = !some(
    program.body,
    (one) =>
      one.kind === 'block' ||
      one.kind === 'if' ||
      one.kind === 'allocate' ||
      ('parameters' in one && one.parameters.length > 0),
  );
  return isStraight ? prune(program) : new Simplifier(program, selects).run();
}
