/**
 * Replaces every `bigint` with `i64` and `u64` values, and leaves numbers and booleans as they are.
 *
 * A bigint whose range fits a word is that word. Any other is two words and a flag that says they have overflowed.
 * The low word is right regardless, so a store, a mask or `BigInt.asUintN` takes it and asks nothing more, and the
 * rest is removed as dead code. Every other user raises if the flag is set.
 */
import { isFixed, isOp, TRUE } from '../ir/constants.ts';
import {
  type Block,
  label,
  type Loop,
  newId,
  type Operation,
  type Parallel,
  parameter,
  type Parameter,
  type Program,
  type Statement,
  type Value,
} from '../ir/nodes.ts';
import { Rewriter } from '../ir/rewriter.ts';
import { ELEMENTS } from '../ir/types.ts';
import { partsOf, usersOf } from '../ir/walk.ts';
import { Ranges } from './bigints/analysis.ts';
import { Arithmetic } from './bigints/arithmetic.ts';
import { type Carrier, carryBest, carryTotal, type Reduced, type Slot } from './bigints/carriers.ts';
import { hasBigint, isBigint } from './bigints/presence.ts';
import { relevanceOf } from './bigints/relevance.ts';
import { sendToHost, showBig } from './bigints/results.ts';
import { type Big, literal, partTypes, Values } from './bigints/values.ts';
import { simplify } from './simplify.ts';

class Bigints extends Rewriter {
  private readonly ranges: Ranges;
  private readonly users: Map<Value, Statement[]>;
  private readonly words: Values;
  private readonly arithmetic: Arithmetic;
  private readonly bigs = new Map<Value, Big>();
  /** The operation that is being lowered. */
  private current: Operation | undefined;

  constructor(program: Program) {
    super(program);
    this.ranges = new Ranges(program);
    this.users = usersOf(program.body);
    this.words = new Values(this.builder, () => this.relevance());
    this.arithmetic = new Arithmetic(this.words);
  }

  override run(): Program {
    const body = this.builder.nested(() => {
      for (const value of this.users.keys()) {
        if (value.kind !== 'input' || !isBigint(value)) continue;
        const input = this.program.host.input(value.expression, 'i64');
        this.bigs.set(value, this.words.fromWord(input, this.ranges.of(value)));
      }
      this.body(this.program.body);
    });
    return { ...this.program, body };
  }

  private relevance(): Value {
    if (!this.current) return TRUE;
    return relevanceOf(this.builder, this.current, this.users, (one) =>
      isFixed(one) ? one : this.values.get(one),
    );
  }

  /** An argument of a statement. */
  private big(user: Statement, old: Value): Big {
    if (old.kind === 'constant') return literal(BigInt(old.value));
    return this.words.narrowed(this.bigs.get(old)!, this.ranges.at(user, old));
  }

  private partsFor(old: Parameter): Parameter[] {
    if (!isBigint(old)) return [this.parameter(old)];
    return partTypes(this.ranges.of(old)).map((type) => parameter(type, old.name, old.span));
  }

  private bindParts(old: Value, parts: readonly Value[]): void {
    if (isBigint(old)) this.bigs.set(old, this.words.fromParts(parts, this.ranges.of(old)));
    else this.values.set(old, parts[0]);
  }

  /** What a statement passes to the parts of a parameter. */
  private passed(user: Statement, old: Value, target: Parameter): Value[] {
    return isBigint(old)
      ? this.words.toParts(this.big(user, old), this.ranges.of(target))
      : [this.value(old)];
  }

  private allPassed(user: Statement, targets: readonly Parameter[]): Value[] {
    return user.args.flatMap((one, n) => this.passed(user, one, targets[n]));
  }

  protected override statement(old: Statement): Value | void {
    const { builder, words } = this;
    if (!hasBigint(old)) return super.statement(old);
    switch (old.kind) {
      case 'operation': {
        this.current = old;
        const result = this.operation(old);
        this.current = undefined;
        return 'kind' in result ? result : void this.bigs.set(old, result);
      }
      case 'load':
        return void this.bigs.set(old, words.fromWord(builder.load(old.memory, this.args(old))));
      case 'store':
      case 'update': {
        const type = ELEMENTS[old.memory.element].register;
        const args = old.args.map((one) =>
          isBigint(one) ? words.pairs.as(type, this.big(old, one).low) : this.value(one),
        );
        if (old.kind === 'store') return builder.store(old.memory, args);
        return void this.bigs.set(old, words.fromWord(builder.emit({ ...old, id: newId(), type, args })));
      }
      case 'jump':
        return builder.jump(this.labels.get(old.label)!, this.allPassed(old, old.label.parameters));
      case 'loop':
        return this.lowerLoop(old);
      case 'parallel':
        return this.lowerParallel(old);
      case 'fail': {
        const args = old.args.map((one) =>
          isBigint(one) ? showBig(words, this.big(old, one)) : this.value(one),
        );
        return void builder.emit({ ...old, args });
      }
      case 'log':
      case 'return': {
        const items = old.args.map((one) => (isBigint(one) ? this.big(old, one) : this.value(one)));
        return void builder.emit({ ...old, ...sendToHost(words, items, old.shape) });
      }
      default:
        return super.statement(old);
    }
  }

  private operation(old: Operation): Value | Big {
    const { words, arithmetic } = this;
    const argument = (position: number): Big => this.big(old, old.args[position]);
    if (isOp(old, 'eq', 'lt', 'le')) return arithmetic.compare(old.op, argument(0), argument(1));
    switch (old.op) {
      case 'toBigInt':
        return words.fromNumber(this.value(old.args[0]), this.ranges.numbers.of(old.args[0]));
      case 'toNumber':
        return words.toNumber(argument(0));
      case 'select':
        return arithmetic.select(this.value(old.args[0]), argument(1), argument(2));
      default:
        return arithmetic.apply(old.op, argument(0), argument(old.args.length - 1));
    }
  }

  protected override block(old: Block): void {
    const parts = old.label.parameters.map((one) => this.partsFor(one));
    const end = label(parts.flat());
    this.labels.set(old.label, end);
    this.builder.emit({ ...old, label: end, body: this.builder.nested(() => this.body(old.body)) });
    if (this.builder.reachable) old.label.parameters.forEach((one, n) => this.bindParts(one, parts[n]));
  }

  /** Copies a loop's body up to its `next`, and gives that if it can be reached. */
  private round({ body }: Loop | Parallel): Statement | undefined {
    const next = body.at(-1)?.kind === 'next' ? body.at(-1) : undefined;
    this.body(next ? body.slice(0, -1) : body);
    return this.builder.reachable ? next : undefined;
  }

  private lowerLoop(old: Loop): void {
    const { builder } = this;
    const args = this.allPassed(old, old.parameters);
    const parts = old.parameters.map((one) => this.partsFor(one));
    const body = builder.repeated(() => {
      old.parameters.forEach((one, n) => this.bindParts(one, parts[n]));
      const next = this.round(old);
      if (next) builder.emit({ ...next, args: this.allPassed(next, old.parameters) });
    });
    builder.emit({ ...old, args, parameters: parts.flat(), body });
  }

  private lowerParallel(old: Parallel): void {
    const { builder } = this;
    const { from, to } = partsOf(old);
    const bounds = [...from, ...to].map((one) => this.value(one));
    const indices = this.declare(old.indices);
    const carriers = old.parameters.map((_, n) => this.carrier(old, n));
    let slots: Slot[][] = [];
    const body = builder.repeated(() => {
      for (const one of carriers) one.enter();
      const next = this.round(old);
      slots = carriers.map((one) => one.leave(next));
      if (next) builder.emit({ ...next, args: slots.flat().map((one) => one.next) });
    });
    const all = slots.flat();
    const results = slots.map((own) => own.map((one) => this.parameter(one.parameter)));
    builder.emit({
      ...old,
      args: [...bounds, ...all.map((one) => one.initial)],
      indices,
      parameters: all.map((one) => one.parameter),
      reductions: all.map(({ reduction }) =>
        'of' in reduction ? { ...reduction, of: all.indexOf(slots[reduction.of][0]) } : reduction,
      ),
      results: results.flat(),
      body,
    });
    carriers.forEach((one, n) => one.finish(results[n]));
  }

  private carrier(loop: Parallel, position: number): Carrier {
    const [old, result] = [loop.parameters[position], loop.results[position]];
    const [initial, reduction] = [partsOf(loop).initial[position], loop.reductions![position]];
    if (isBigint(old) && (reduction.kind === 'combine' || reduction.kind === 'best')) {
      const variable: Reduced = {
        parameter: old,
        initial: this.big(loop, initial),
        next: (statement) => this.big(statement, statement.args[position]),
        bind: (value) => this.bigs.set(old, value),
        bindResult: (value) => this.bigs.set(result, value),
      };
      return reduction.kind === 'best'
        ? carryBest(this.words, variable, reduction, this.ranges.of(old))
        : carryTotal(this.words, variable, reduction.op, this.ranges.numbers.iterations(loop));
    }
    const [parts, first] = [this.partsFor(old), this.passed(loop, initial, old)];
    return {
      enter: () => this.bindParts(old, parts),
      leave: (statement) => {
        const next = statement ? this.passed(statement, statement.args[position], old) : parts;
        return parts.map((part, n) => ({ parameter: part, reduction, initial: first[n], next: next[n] }));
      },
      finish: (results) => this.bindParts(result, results),
    };
  }
}

export const lowerBigints = (program: Program): Program => simplify(new Bigints(program).run(), 'none');
