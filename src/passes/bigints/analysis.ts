/** Finds a range for every bigint of a program. */
import { Conditions, type Fact } from '../../ir/conditions.ts';
import { isOp } from '../../ir/constants.ts';
import type { Input, Operation, Parallel, Program, Statement, Value } from '../../ir/nodes.ts';
import { bodiesOf, nextOf, partsOf, some } from '../../ir/walk.ts';
import { NumberRanges } from './numbers.ts';
import {
  ANY,
  contains,
  identityOf,
  join,
  MACHINE,
  meet,
  NATURAL,
  type Range,
  rangeOfResult,
  rangeOfTotal,
  spanning,
  widen,
} from './ranges.ts';

/** How often a variable of a loop may grow before it is widened. */
const PATIENCE = 3;

export class Ranges {
  readonly numbers: NumberRanges;
  private readonly program: Program;
  private readonly conditions: Conditions;
  private readonly divides: boolean;
  private readonly ranges = new Map<Value, Range>();
  private readonly growths = new Map<Value, number>();
  private readonly comparisons = new Map<Statement, Fact[]>();
  private changed = true;

  constructor(program: Program) {
    this.program = program;
    this.numbers = new NumberRanges(program.body);
    this.conditions = new Conditions(program.body);
    this.divides = some(
      program.body,
      (one) => one.kind === 'operation' && one.type === 'bigint' && isOp(one, 'div', 'rem'),
    );
    while (this.changed) {
      this.changed = false;
      this.visit(program.body);
    }
  }

  /** The parameter of a `combine` reduction counts as its identity, so what follows from it is one iteration's term. */
  of(value: Value): Range {
    if (value.kind === 'constant') return spanning(BigInt(value.value));
    if (value.kind === 'input' && !this.ranges.has(value)) this.ranges.set(value, this.ofInput(value));
    return this.ranges.get(value) ?? ANY;
  }

  /** The range of an argument, narrowed by the comparisons that lead to its statement. */
  at(statement: Statement, value: Value): Range {
    let range = this.of(value);
    for (const [test, truth] of this.comparisonsAt(statement)) {
      if (!isOp(test, 'lt', 'le') || !test.args.includes(value)) continue;
      const [lower, upper] = truth ? test.args : test.args.toReversed();
      const gap = (test.op === 'lt') === truth ? 1n : 0n;
      const allowed =
        value === lower
          ? spanning(ANY.least, this.of(upper).most - gap)
          : spanning(this.of(lower).least + gap, ANY.most);
      range = meet(range, allowed);
    }
    return range;
  }

  private comparisonsAt(statement: Statement): Fact[] {
    let facts = this.comparisons.get(statement);
    if (!facts) {
      facts = this.conditions
        .at(statement)
        .filter(([test]) => isOp(test, 'lt', 'le') && test.args[0].type === 'bigint');
      this.comparisons.set(statement, facts);
    }
    return facts;
  }

  /** Modular arithmetic on whole words leaves no room for a sign, so there the sign is worth a variant. */
  private ofInput({ expression }: Input): Range {
    const { host } = this.program;
    const isNatural = this.divides && host.decide(host.apply('le', 0n, expression));
    return isNatural ? meet(MACHINE.i64, NATURAL) : MACHINE.i64;
  }

  private ofOperation(operation: Operation): Range {
    if (operation.op === 'toBigInt') return this.numbers.ofConverted(operation.args[0]);
    const [a, b] = operation.args.filter((one) => one.type !== 'bool').map((one) => this.at(operation, one));
    return operation.op === 'select' ? join(a, b) : rangeOfResult(operation.op, a, b);
  }

  private grow(value: Value, range: Range, repeats: boolean): void {
    const before = this.ranges.get(value);
    if (before && contains(before, range)) return;
    const growths = (this.growths.get(value) ?? 0) + 1;
    this.growths.set(value, growths);
    this.ranges.set(
      value,
      !before ? range : repeats && growths > PATIENCE ? widen(before, range) : join(before, range),
    );
    this.changed = true;
  }

  private pass(
    statement: Statement,
    values: readonly Value[],
    parameters: readonly (Value | undefined)[],
  ): void {
    values.forEach((value, n) => {
      const target = parameters[n];
      if (target?.type === 'bigint') this.grow(target, this.at(statement, value), statement.kind === 'next');
    });
  }

  private visit(body: readonly Statement[], carried: readonly (Value | undefined)[] = []): void {
    for (const statement of body) {
      switch (statement.kind) {
        case 'operation':
          if (statement.type === 'bigint') this.ranges.set(statement, this.ofOperation(statement));
          break;
        case 'load':
        case 'update':
          if (statement.type === 'bigint')
            this.ranges.set(statement, MACHINE[statement.memory.element === 'i64' ? 'i64' : 'u64']);
          break;
        case 'jump':
          this.pass(statement, statement.args, statement.label.parameters);
          break;
        case 'next':
          this.pass(statement, statement.args, carried);
          break;
        case 'loop':
          this.pass(statement, statement.args, statement.parameters);
          this.visit(statement.body, statement.parameters);
          break;
        case 'parallel':
          this.visitParallel(statement);
          break;
        default:
          for (const inner of bodiesOf(statement)) this.visit(inner);
      }
    }
  }

  private visitParallel(loop: Parallel): void {
    const { initial } = partsOf(loop);
    const carried = loop.parameters.map((one, n) => {
      const reduction = loop.reductions![n];
      // A `best` must stay a variable, because its witnesses refer to it.
      if (reduction.kind === 'best' && one.type === 'bigint') this.grow(one, spanning(0n, 1n), false);
      if (reduction.kind !== 'combine') return one;
      this.ranges.set(one, spanning(identityOf(reduction.op)));
      return undefined;
    });
    this.pass(loop, initial, carried);
    this.visit(loop.body, carried);
    loop.parameters.forEach((one, n) => {
      const reduction = loop.reductions![n];
      if (one.type !== 'bigint') return;
      if (reduction.kind !== 'combine') return void this.ranges.set(loop.results[n], this.of(one));
      const total = rangeOfTotal(
        reduction.op,
        this.of(nextOf(loop)[n] ?? one),
        this.numbers.iterations(loop),
      );
      this.ranges.set(loop.results[n], rangeOfResult(reduction.op, this.at(loop, initial[n]), total));
    });
  }
}
