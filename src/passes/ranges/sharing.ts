/**
 * Looks at how the iterations of each parallel loop share arrays. Finds the accumulations whose element has one
 * owner, and refuses the races that the indices prove.
 */
import { CompileError } from '../../diagnostics/errors.ts';
import { Conditions } from '../../ir/conditions.ts';
import { expressionOf, isFixed, isOp } from '../../ir/constants.ts';
import type { HostExpression } from '../../ir/host.ts';
import type { Memory, Parallel, Program, Statement, Store, Value } from '../../ir/nodes.ts';
import { type Access, accessesIn, allocatedIn, definedIn, partsOf, some, walk } from '../../ir/walk.ts';
import type { Observer, Ranges } from './analysis.ts';
import { blockFinder, type BlockFinder } from './blocks.ts';
import { type Interval, isRegular } from './intervals.ts';

/** `offset + sum of factor * term`, with whole factors that the host knows. */
export interface Linear {
  readonly offset: HostExpression;
  readonly terms: ReadonlyMap<Value, HostExpression>;
}

/** Longer sums than this are left as one term. */
const MOST_TERMS = 8;

export class Sharing {
  private readonly program: Program;
  private readonly written = new Set<Memory>();
  private readonly forms = new Map<Value, Linear>();
  private readonly intervals = new Map<Statement, Map<Value, Interval>>();
  private readonly blockOf: BlockFinder | undefined;
  /** For a counter that goes through its iteration's block, the block's length. As a term, it stands for its place in that. */
  private readonly blocks = new Map<Value, HostExpression>();

  constructor(program: Program) {
    this.program = program;
    this.blockOf = blockFinder(program);
    walk(
      program.body,
      (one) => (one.kind === 'store' || one.kind === 'update') && this.written.add(one.memory),
    );
  }

  /** Give this to the range analysis. */
  readonly observe: Observer = (statement, at) => {
    if (statement.kind !== 'load' && statement.kind !== 'store' && statement.kind !== 'update') return;
    if (!this.written.has(statement.memory)) return;
    this.intervals.set(
      statement,
      new Map([...this.linear(statement.args[0]).terms.keys()].map((term) => [term, at(term)])),
    );
  };

  private linear(value: Value): Linear {
    if (!this.forms.has(value)) {
      const form = this.expand(value);
      const { host } = this.program;
      this.forms.set(
        value,
        form && form.terms.size <= MOST_TERMS
          ? form
          : { offset: host.constant(0), terms: new Map([[value, host.constant(1)]]) },
      );
    }
    return this.forms.get(value)!;
  }

  private expand(value: Value): Linear | undefined {
    const { host } = this.program;
    const scaled = ({ offset, terms }: Linear, by: HostExpression): Linear => ({
      offset: offset.sample === 0 && offset.kind === 'constant' ? offset : host.apply('mul', offset, by),
      terms: new Map([...terms].map(([term, factor]) => [term, host.apply('mul', factor, by)])),
    });
    if (isFixed(value)) {
      const offset = expressionOf(host, value);
      return offset.whole ? { offset, terms: new Map() } : undefined;
    }
    if (value.kind === 'index') return this.linear(value.args[0]);
    const block = this.blockOf?.(value, (one) => this.linear(one));
    if (block && block.start.terms.size < MOST_TERMS) {
      this.blocks.set(value, block.length);
      return { ...block.start, terms: new Map(block.start.terms).set(value, host.constant(1)) };
    }
    if (!isOp(value, 'add', 'sub', 'mul')) return undefined;
    const [a, b] = value.args.map((one) => this.linear(one));
    if (value.op === 'mul')
      return b.terms.size === 0 ? scaled(a, b.offset) : a.terms.size === 0 ? scaled(b, a.offset) : undefined;
    const other = value.op === 'add' ? b : scaled(b, host.constant(-1));
    const terms = new Map(a.terms);
    for (const [term, factor] of other.terms)
      terms.set(term, host.apply('add', terms.get(term) ?? 0, factor));
    return { offset: host.apply('add', a.offset, other.offset), terms };
  }

  /** True if no two iterations reach one element: each index steps further than all that is below it spans. */
  private hasOneOwner(
    loop: Parallel,
    inside: ReadonlySet<Value>,
    accesses: readonly Access[],
    ranges: Ranges,
  ): boolean {
    const { math } = ranges;
    const isShared = (term: Value): boolean =>
      !inside.has(term) || loop.indices.some((index) => index === term);
    const [first, ...others] = accesses.map((access) =>
      [...this.linear(access.args[0]).terms].filter(([term]) => isShared(term)),
    );
    const factors = new Map(first);
    if (!loop.indices.every((index) => factors.has(index))) return false;
    if (
      others.some(
        (terms) =>
          terms.length !== first.length || terms.some(([term, factor]) => factors.get(term) !== factor),
      )
    )
      return false;
    const rangeOf = (access: Access, term: Value): Interval =>
      this.blocks.has(term)
        ? math.of(0, math.apply('add', this.blocks.get(term)!, -1))
        : this.intervals.get(access)!.get(term)!;
    const forms = accesses.map((access) => this.linear(access.args[0]));
    const steps = loop.indices.map((index) => ({
      size: math.apply('abs', factors.get(index)!),
      range: ranges.of(index),
    }));
    // The rows of a tile step further than the tiles along a row do.
    const shortest = Math.min(...steps.map(({ size }) => Number(size.sample)));
    const rows = new Set<Value>();
    for (const [term, factor] of forms[0].terms) {
      if (!this.blocks.has(term) || isShared(term) || Number(factor.sample) <= shortest) continue;
      if (forms.some(({ terms }) => terms.get(term) !== factor)) continue;
      rows.add(term);
      steps.push({ size: math.apply('abs', factor), range: rangeOf(accesses[0], term) });
    }
    const rest = forms
      .map(({ offset, terms }, n) =>
        [...terms]
          .filter(([term]) => !isShared(term) && !rows.has(term))
          .reduce(
            (sum, [term, factor]) =>
              math.add(sum, math.mul(rangeOf(accesses[n], term), math.of(factor, factor))),
            math.of(offset, offset),
          ),
      )
      .reduce((a, b) => math.join(a, b));
    if (!isRegular(rest)) return false;
    let span = math.apply('sub', rest.high, rest.low);
    let separate = math.host.constant(true);
    for (const { size, range } of steps
      .reverse()
      .sort((a, b) => Number(a.size.sample) - Number(b.size.sample))) {
      separate = math.apply('both', separate, math.apply('lt', span, size));
      span = math.apply('add', span, math.apply('mul', size, math.apply('sub', range.high, range.low)));
    }
    return math.host.decide(separate);
  }

  private refuseRaces(
    loop: Parallel,
    inside: ReadonlySet<Value>,
    accesses: readonly Access[],
    ranges: Ranges,
  ): void {
    const { from, to } = partsOf(loop);
    if (![...from, ...to].every(isFixed)) return;
    const countOf = ({ low, high }: Interval): number => Number(high.sample) - Number(low.sample) + 1;
    if (loop.indices.some((index) => !(countOf(ranges.of(index)) > 0))) return;
    const conditions = new Conditions(loop.body);
    const isIndex = (value: Value): boolean => loop.indices.some((index) => index === value);
    // A test of an index against a fixed bound only trims the iterations, which the intervals have allowed for.
    const always = (statement: Statement): boolean =>
      conditions
        .at(statement)
        .every(([test]) => isOp(test, 'lt', 'le') && test.args.some(isIndex) && test.args.some(isFixed));
    const certain = new Set<Statement>();
    const collect = (body: readonly Statement[]): void => {
      for (const statement of body) {
        if (always(statement)) certain.add(statement);
        if (statement.kind === 'block') collect(statement.body);
        if (statement.kind === 'if') [statement.whenTrue, statement.whenFalse].forEach(collect);
        const mayLeave = statement.kind !== 'if' || !always(statement.whenTrue[0] ?? statement.whenFalse[0]);
        if (
          mayLeave &&
          some(
            [statement],
            (one) =>
              one.kind === 'jump' &&
              !some([statement], (block) => block.kind === 'block' && block.label === one.label),
          )
        )
          return;
      }
    };
    collect(loop.body);
    const sure = accesses.filter(
      (access) =>
        certain.has(access) &&
        [...this.linear(access.args[0]).terms.keys()].every((term) => isIndex(term) || !inside.has(term)),
    );
    const varies = (value: Value): boolean => [...this.linear(value).terms.keys()].some(isIndex);
    for (const write of sure.filter((access) => access.kind !== 'load')) {
      const { name } = write.memory;
      const form = this.linear(write.args[0]);
      const isSingle = ![...form.terms.keys()].some(isIndex);
      const many =
        conditions.at(write).length === 0 && loop.indices.some((index) => countOf(ranges.of(index)) > 1);
      if (isSingle && many && write.kind === 'store' && (varies(write.args[1]) || readsItself(write))) {
        throw new CompileError(
          `Every iteration of this parallel loop stores a different value in one element of \`${name}\`.`,
          {
            span: write.span,
            hint: `Give each iteration an element of its own, or accumulate with \`${name}[...] += ...\`.`,
          },
        );
      }
      for (const read of sure.filter((access) => access.kind === 'load' && feeds(access, write))) {
        const other = this.linear(read.args[0]);
        const distance = Number(other.offset.sample) - Number(form.offset.sample);
        if (
          distance === 0 ||
          other.terms.size !== form.terms.size ||
          [...form.terms].some(([term, factor]) => other.terms.get(term) !== factor)
        )
          continue;
        const reaches = loop.indices.some((index) => {
          const steps = distance / Number(form.terms.get(index)?.sample);
          if (!Number.isInteger(steps)) return false;
          const [reader, writer] = [read, write].map((access) => this.intervals.get(access)!.get(index)!);
          return (
            Math.max(Number(reader.low.sample) + steps, Number(writer.low.sample)) <=
            Math.min(Number(reader.high.sample) + steps, Number(writer.high.sample))
          );
        });
        if (!reaches) continue;
        throw new CompileError(
          `One iteration of this parallel loop reads an element of \`${name}\` that another writes.`,
          {
            span: read.span,
            related: write.span,
            hint: 'Write to a second array, or use an ordinary `for` loop, which runs in order.',
          },
        );
      }
    }
  }

  /** Gives the accumulations that no two threads share. With `workgroups`, the loops in `groups` have threads too. */
  analyse(ranges: Ranges, workgroups = false): Set<Statement> {
    const owned = new Set<Statement>();
    walk(this.program.body, (statement) => statement.kind === 'update' && owned.add(statement));
    const visit = (loop: Parallel, threaded: boolean): void => {
      const [inside, own] = [definedIn([loop]), allocatedIn(loop.body)];
      for (const [memory, all] of accessesIn(loop.body)) {
        const accesses = all.filter((access) => access.memory === memory);
        if (own.has(memory) || accesses.every((access) => access.kind === 'load')) continue;
        this.refuseRaces(loop, inside, accesses, ranges);
        const updates = accesses.filter((access) => access.kind === 'update');
        if (
          threaded &&
          !updates.every((one) => one.isOwnCell) &&
          !this.hasOneOwner(loop, inside, updates, ranges)
        )
          for (const one of updates) owned.delete(one);
      }
    };
    const inner = new Set<Statement>();
    walk(this.program.body, (statement) => {
      if (statement.kind !== 'parallel') return;
      if (!workgroups || statement.role !== 'groups')
        walk(statement.body, (one) => one.kind === 'parallel' && inner.add(one));
      visit(statement, !inner.has(statement));
    });
    return owned;
  }
}

/** True if a loaded value goes into what is written. */
function feeds(load: Access, write: Access): boolean {
  const seen = new Set<Value>(write.args.slice(1));
  for (const value of seen) if (value.kind === 'operation') for (const one of value.args) seen.add(one);
  return seen.has(load as Value);
}

function readsItself(write: Store): boolean {
  const seen = new Set<Value>([write.args[1]]);
  for (const value of seen)
    if (isOp(value, 'add', 'sub', 'mul', 'div')) for (const one of value.args) seen.add(one);
  return [...seen].some(
    (value) => value.kind === 'load' && value.memory === write.memory && value.args[0] === write.args[0],
  );
}
