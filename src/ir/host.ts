/**
 * Expressions of a launch's scalars and array lengths. The host evaluates them in JavaScript before each launch,
 * to feed the kernel's inputs and to check what the compiler assumed.
 *
 * Each carries its value for the launch being compiled. A pass that would gain from a fact asks `assume`: if the
 * fact holds now, it becomes a condition of this variant, and a later launch that breaks it gets another.
 */
import type { Breadth } from './breadth.ts';
import { type Input, newId, type Scalar } from './nodes.ts';
import { evaluate, type SourceOp } from './ops.ts';
import { MAX_LENGTH, type Type } from './types.ts';

type Form =
  | { readonly kind: 'constant' }
  /** The value at a path of the launch's signature. */
  | { readonly kind: 'path'; readonly path: number }
  /** The number of an array's scalars, or one extent of a device array. */
  | { readonly kind: 'length'; readonly binding: number; readonly axis?: number | undefined }
  /** Whether an array is in a `SharedArrayBuffer`. */
  | { readonly kind: 'shared'; readonly binding: number }
  /** 32 fresh random bits for each launch. */
  | { readonly kind: 'seed'; readonly word: number }
  /** Its argument, of which an assumption has said more. */
  | { readonly kind: 'known'; readonly args: readonly [HostExpression] }
  | { readonly kind: 'operation'; readonly op: SourceOp; readonly args: readonly HostExpression[] };

export type HostExpression = Form & {
  readonly id: number;
  readonly sample: Scalar;
  /** Bounds that hold for every launch. */
  readonly least: number;
  readonly most: number;
  /** True if it is a whole number for every launch. */
  readonly whole: boolean;
  /** True if it may be whole or not, and so must keep JavaScript's value whatever the precision. */
  readonly exact?: boolean;
  /** True if it can change between the call and the launch's turn, as a pool's size does. Nothing is assumed of it. */
  readonly late?: boolean | undefined;
};

type Bounds = readonly [least: number, most: number, whole: boolean];
const UNKNOWN: Bounds = [-Infinity, Infinity, false];

function boundsOf(op: SourceOp, a: HostExpression, b: HostExpression): Bounds {
  if (!a.whole || (b && !b.whole)) return UNKNOWN;
  const span = (...ends: number[]): Bounds =>
    ends.every(Number.isFinite) ? [Math.min(...ends), Math.max(...ends), true] : UNKNOWN;
  switch (op) {
    case 'add':
      return span(a.least + b.least, a.most + b.most);
    case 'sub':
      return span(a.least - b.most, a.most - b.least);
    case 'mul':
      return span(a.least * b.least, a.least * b.most, a.most * b.least, a.most * b.most);
    case 'neg':
      return span(-a.most, -a.least);
    case 'min':
    case 'max':
      return span(Math[op](a.least, b.least), Math[op](a.most, b.most));
    default:
      return UNKNOWN;
  }
}

interface Result extends Readonly<Record<'a' | 'b' | 'c' | 'result', HostExpression>> {
  readonly op: SourceOp;
  readonly earlier: Result | undefined;
}

export class HostScope {
  /** What every launch of this variant must satisfy. */
  readonly assumptions = new Set<HostExpression>();
  private readonly expressions = new Map<string | Scalar, HostExpression>();
  /** By the sum of their arguments' ids, which few of them share. */
  private readonly results = new Map<number, Result>();
  private readonly inputs = new Map<string, Input>();
  /** Set for a variant that is compiled ahead of time. */
  readonly breadth: Breadth | undefined;
  /** For an enlarged sample: the values that the user gave. */
  private readonly given = new Map<HostExpression, Scalar>();

  constructor(breadth?: Breadth) {
    this.breadth = breadth;
  }

  /** False if no assumption will be granted, so that only `least` and `most` say anything of a value. */
  get trustsSample(): boolean {
    return !this.breadth || this.breadth.relies === 'sizes' || this.breadth.relies === 'proofs';
  }

  /** A path or a length, with `large` as its sample if the variant is an enlarged one. */
  enlarge(given: number, large: number, make: (sample: number) => HostExpression): HostExpression {
    if (!this.breadth?.enlarged || given >= large) return make(given);
    this.given.set(make(large), given);
    return make(large);
  }

  private asGiven(value: HostExpression): Scalar {
    if (!this.given.has(value) && 'args' in value) {
      const args = value.args.map((one) => this.asGiven(one));
      this.given.set(value, value.kind === 'known' ? args[0] : evaluate(value.op, args));
    }
    return this.given.get(value) ?? value.sample;
  }

  private intern(
    key: string | Scalar,
    form: Form,
    sample: Scalar,
    [least, most, whole]: Bounds,
  ): HostExpression {
    let found = this.expressions.get(key);
    if (!found) this.expressions.set(key, (found = { ...form, id: newId(), sample, least, most, whole }));
    return found;
  }

  constant(value: Scalar): HostExpression {
    const key = Object.is(value, -0) ? '-0' : value;
    const found = this.expressions.get(key);
    if (found) return found;
    const bounds: Bounds = typeof value === 'number' ? [value, value, Number.isInteger(value)] : UNKNOWN;
    return this.intern(key, { kind: 'constant' }, value, bounds);
  }

  path(path: number, sample: Scalar): HostExpression {
    return this.intern(`path ${path}`, { kind: 'path', path }, sample, UNKNOWN);
  }

  length(binding: number, sample: number, axis?: number): HostExpression {
    return this.intern(`length ${binding} ${axis}`, { kind: 'length', binding, axis }, sample, [
      0,
      MAX_LENGTH - 1,
      true,
    ]);
  }

  shared(binding: number, sample: boolean): HostExpression {
    return this.intern(`shared ${binding}`, { kind: 'shared', binding }, sample, UNKNOWN);
  }

  seed(word: number): HostExpression {
    return this.intern(`seed ${word}`, { kind: 'seed', word }, 0, [-(2 ** 31), 2 ** 31 - 1, true]);
  }

  /** The same number, for use where it is known to be whole and within these bounds. */
  known(value: HostExpression, least: number, most: number): HostExpression {
    const form = { kind: 'known', args: [value], late: value.late } as const;
    return this.intern(`known ${value.id} ${least} ${most}`, form, value.sample, [least, most, true]);
  }

  /** The same natural number, as one that is `late`. */
  late(value: HostExpression, most: number): HostExpression {
    const form = { kind: 'known', args: [value], late: true } as const;
    return this.intern(`late ${value.id}`, form, value.sample, [1, most, true]);
  }

  /** The same number, to be held as a double. */
  exactly(value: HostExpression): HostExpression {
    const form = { kind: 'known', args: [value], exact: true, late: value.late } as const;
    return this.intern(`exactly ${value.id}`, form, value.sample, UNKNOWN);
  }

  apply(op: SourceOp, ...operands: (HostExpression | Scalar)[]): HostExpression {
    const args = operands as HostExpression[];
    for (let n = 0; n < args.length; n++)
      if (typeof args[n] !== 'object') args[n] = this.constant(operands[n] as Scalar);
    const { 0: a, 1: b, 2: c } = args;
    const key = a.id + (b?.id ?? 0) + (c?.id ?? 0);
    for (let link = this.results.get(key); link; link = link.earlier)
      if (link.op === op && link.a === a && link.b === b && link.c === c) return link.result;
    const result = this.simplify(op, a, b, c) ?? this.make(op, args);
    this.results.set(key, { op, a, b, c, result, earlier: this.results.get(key) });
    return result;
  }

  private make(op: SourceOp, args: readonly HostExpression[]): HostExpression {
    const sample = evaluate(
      op,
      args.map((one) => one.sample),
    );
    if (args.every((one) => one.kind === 'constant')) return this.constant(sample);
    const bounds = boundsOf(op, args[0], args[1]);
    return {
      kind: 'operation',
      op,
      args,
      id: newId(),
      sample,
      least: bounds[0],
      most: bounds[1],
      whole: bounds[2],
      exact: args.some((one) => one.exact),
      late: args.some((one) => one.late),
    };
  }

  private simplify(
    op: SourceOp,
    a: HostExpression,
    b: HostExpression,
    c: HostExpression,
  ): HostExpression | undefined {
    if (op === 'select' && a.kind === 'constant') return a.sample ? b : c;
    if (op === 'both' && a.kind === 'constant') return a.sample ? b : a;
    if (op === 'both' && b.kind === 'constant') return b.sample ? a : b;
    if (a.whole && (op === 'floor' || op === 'ceil' || op === 'trunc' || op === 'round')) return a;
    const comparable = (one?: HostExpression): boolean => !!one && (one.whole || one.kind === 'constant');
    if (!comparable(a) || !comparable(b) || (a.kind === 'constant' && b.kind === 'constant'))
      return undefined;
    const is = (one: HostExpression, value: number): boolean =>
      one.kind === 'constant' && one.sample === value;
    switch (op) {
      case 'sub':
        if (a === b) return this.constant(0);
        return b.kind === 'constant' ? this.apply('add', a, 0 - b.least) : undefined;
      case 'add': {
        if (a.kind === 'constant') return this.apply('add', b, a);
        if (b.kind !== 'constant') return undefined;
        if (b.sample === 0) return a;
        if (Math.abs(b.least) === Infinity) return b;
        const base = baseOf(a);
        const offset = offsetOf(a);
        const exact = b.whole && Math.max(-a.least, a.most) + Math.abs(offset) + Math.abs(b.least) < 2 ** 53;
        return base !== a && exact ? this.apply('add', base, offset + b.least) : undefined;
      }
      case 'mul':
        return is(a, 1) ? b : is(b, 1) ? a : undefined;
      case 'min':
        return atMost(a, b) ? a : atMost(b, a) ? b : undefined;
      case 'max':
        return atMost(a, b) ? b : atMost(b, a) ? a : undefined;
      case 'le':
        return atMost(a, b) ? this.constant(true) : a.least > b.most ? this.constant(false) : undefined;
      default:
        return undefined;
    }
  }

  /** Requires what the code cannot do without of every launch, however broad the variant is meant to be. */
  require(...conditions: HostExpression[]): void {
    for (const condition of conditions) if (condition.kind !== 'constant') this.assumptions.add(condition);
  }

  /** If the conditions all hold for this launch, may require them of every launch, and then gives true. */
  assume(...conditions: HostExpression[]): boolean {
    const holds = (one: HostExpression): Scalar =>
      one.sample &&
      !one.late &&
      (one.kind === 'constant' || (this.trustsSample && (this.given.size === 0 || this.asGiven(one))));
    if (!conditions.every(holds)) return false;
    this.require(...conditions);
    return true;
  }

  /** Gives the condition's value for this launch, and requires the same of every launch. */
  settle(condition: HostExpression): boolean {
    this.require(condition.sample ? condition : this.apply('not', condition));
    return Boolean(condition.sample);
  }

  /** As `settle`, for a choice of the faster code. A broad variant gets false, so that side must suit every launch. */
  decide(condition: HostExpression): boolean {
    const isTuned = !condition.late && (!this.breadth || this.breadth.relies === 'sizes');
    return (isTuned || condition.kind === 'constant') && this.settle(condition);
  }

  input(expression: HostExpression, type: Type): Input {
    const key = `${type} ${expression.id}`;
    let found = this.inputs.get(key);
    if (!found) this.inputs.set(key, (found = { kind: 'input', id: newId(), type, lanes: 1, expression }));
    return found;
  }
}

const isOffset = (value: HostExpression): value is HostExpression & { kind: 'operation' } =>
  value.kind === 'operation' && value.op === 'add' && value.whole && value.args[1].kind === 'constant';
const baseOf = (value: HostExpression): HostExpression => (isOffset(value) ? value.args[0] : value);
const offsetOf = (value: HostExpression): number => (isOffset(value) ? value.args[1].least : 0);

/** True if `low <= high` at every launch. */
const atMost = (low: HostExpression, high: HostExpression): boolean =>
  low.most <= high.least || (baseOf(low) === baseOf(high) && offsetOf(low) <= offsetOf(high));
