import type { Span } from '../diagnostics/errors.ts';
import { constant, isOp, numberOf, splitIndex } from './constants.ts';
import { fold } from './fold.ts';
import type { HostScope } from './host.ts';
import {
  type Allocate,
  type Barrier,
  type Block,
  type CheckIndex,
  label,
  type Label,
  type Memory,
  newId,
  type Operation,
  parameter,
  type Parameter,
  rootOf,
  type Statement,
  type Store,
  type Template,
  type Update,
  type Value,
  type Variable,
} from './nodes.ts';
import { type Meaning, MEANINGS, type Op, type SourceOp } from './ops.ts';
import { ELEMENTS, isBig, isNarrow, type Type } from './types.ts';
import { terminates } from './walk.ts';

export interface OpOptions {
  readonly lanes?: number;
  readonly note?: Operation['note'];
}

/** The type of a loaded element at the source level. */
export const sourceTypeOf = (memory: Memory): Type => (isBig(memory.element) ? 'bigint' : 'number');

/** The latest write to an array. While stores keep to one `base`, each changes only the element at its own offset. */
interface Version {
  readonly latest: number;
  readonly base: Value | undefined;
  /** The version before the first store from that base. */
  readonly since: number | undefined;
  readonly offsets: Map<number, number>;
}

/** As `splitIndex`, with one base for all constants. */
const placeOf = (index: Value): [base: Value, offset: number] =>
  index.kind === 'constant' && index.type === 'i32'
    ? [constant(0, 'i32'), Number(index.value)]
    : splitIndex(index);

interface Link {
  readonly node: Operation;
  readonly earlier: Link | undefined;
}

/** Appends statements to a body, folding what it can and reusing what is already computed. */
export class Builder {
  readonly host: HostScope;
  body: Statement[] = [];
  /** Given to each new statement. */
  span: Span | undefined;
  /** How many statements have been made, discarded ones too. */
  count = 0;

  /** For the bodies that are open: operations by the id of their newest argument, which few of them share. */
  private operations = new Map<number, Link | undefined>();
  private readonly operationTrail: number[] = [];
  /** Likewise loads and checks by their recipe, and the values of conditions by their id. */
  private available = new Map<string | number, Value>();
  private readonly trail: (string | number)[] = [];
  /** A load is reused only while its array's version stands. */
  private readonly versions = new Map<Memory, Version>();
  private epoch = 0;
  /** Other threads may have written to any array before a barrier. */
  private barriers = 0;
  /** Vectors older than this belong to another thread, and are not reused. */
  private taskStart = 0;

  constructor(host: HostScope) {
    this.host = host;
  }

  emit<Kind extends Statement>(statement: Kind): Kind {
    this.count++;
    this.body.push(statement);
    if ('memory' in statement && statement.kind !== 'load') this.noteWrite(statement);
    return statement;
  }

  /** Moves statements that were built in a nested body into the open one. */
  splice(statements: readonly Statement[]): void {
    for (const statement of statements) this.body.push(statement);
  }

  /** Builds a body of its own. */
  nested(build: () => void): Statement[] {
    const outer = this.body;
    const mark = this.trail.length;
    const operationMark = this.operationTrail.length;
    const inner: Statement[] = (this.body = []);
    try {
      build();
    } finally {
      this.body = outer;
      while (this.trail.length > mark) this.available.delete(this.trail.pop()!);
      while (this.operationTrail.length > operationMark) {
        const key = this.operationTrail.pop()!;
        this.operations.set(key, this.operations.get(key)!.earlier);
      }
    }
    return inner;
  }

  /** Builds the body of another function, which sees nothing that is computed here. */
  isolated(build: () => void): Statement[] {
    const { available, operations } = this;
    [this.available, this.operations] = [new Map(), new Map()];
    const body = this.nested(build);
    [this.available, this.operations] = [available, operations];
    return body;
  }

  /** Builds a body that runs more than once, so that earlier loads say nothing about it. */
  repeated(build: () => void): Statement[] {
    const outer = this.epoch;
    this.epoch = newId();
    try {
      return this.nested(build);
    } finally {
      this.epoch = outer;
    }
  }

  /** Builds the body of `tasks`, which takes only scalars from outside. */
  task(build: () => void): Statement[] {
    this.taskStart = newId();
    const body = this.repeated(build);
    this.taskStart = 0;
    return body;
  }

  private remember<Kind extends Value>(key: string | number, value: Kind): Kind {
    if (!this.available.has(key)) this.trail.push(key);
    this.available.set(key, value);
    return value;
  }

  /** Notes that a condition has this value in the rest of the open body. */
  learn(condition: Value, truth: boolean): void {
    if (condition.kind === 'constant' || this.available.has(condition.id)) return;
    this.remember(condition.id, constant(truth));
    if (isOp(condition, 'not')) this.learn(condition.args[0], !truth);
    else if (isOp(condition, truth ? 'both' : 'either'))
      for (const part of condition.args) this.learn(part, truth);
  }

  /** A constant in place of a condition whose value is known here. */
  resolve(value: Value): Value {
    return (value.type === 'bool' && this.available.get(value.id)) || value;
  }

  op(op: Op, operands: readonly Value[], resultType?: Type, options?: OpOptions): Value {
    const args: Value[] = [];
    let widest = 1;
    let newest = 0;
    for (let n = 0; n < operands.length; n++) {
      const one = (args[n] = this.resolve(operands[n]));
      if (one.lanes > widest) widest = one.lanes;
      if (one.id > newest && one.kind !== 'constant') newest = one.id;
    }
    const meaning: Meaning | undefined = MEANINGS[op as SourceOp];
    if (meaning?.commutes && args[0].kind === 'constant') args.reverse();
    const type = resultType ?? meaning?.result ?? args[args.length - 1].type;
    const lanes = options?.lanes ?? widest;
    const note = options?.note;
    const folded = fold(this, op, type, lanes, args);
    if (folded) return this.resolve(folded);
    const earlier = this.operations.get(newest);
    for (let link = earlier; link; link = link.earlier) {
      const { node } = link;
      if (lanes > 1 && node.id < this.taskStart) break;
      const isAlike = node.op === op && node.type === type && node.lanes === lanes && node.note === note;
      const startsAlike =
        isAlike && node.args[0] === args[0] && node.args[1] === args[1] && node.args[2] === args[2];
      if (startsAlike && (args.length <= 3 || args.every((one, n) => one === node.args[n])))
        return this.resolve(node);
    }
    const node = this.emit<Operation>({
      kind: 'operation',
      id: newId(),
      op,
      type,
      lanes,
      args,
      note,
      span: this.span,
    });
    this.operations.set(newest, { node, earlier });
    this.operationTrail.push(newest);
    return node;
  }

  /** An operation whose plain numbers are constants of the same type as its other operands. */
  math(op: Op, ...operands: (Value | number)[]): Value {
    const like = operands.findLast((one) => typeof one === 'object')!;
    return this.op(
      op,
      operands.map((one) => (typeof one === 'object' ? one : constant(one, like.type, like.lanes))),
    );
  }

  convert(value: Value, type: Type): Value {
    return this.op('convert', [value], type);
  }

  checkIndex(
    name: string,
    args: Value[],
    type: Type = 'number',
    { whole, wrapped }: Pick<CheckIndex, 'whole' | 'wrapped'> = {},
  ): Value {
    const [index, length] = args.map(numberOf);
    if (
      index !== undefined &&
      length !== undefined &&
      Number.isInteger(index) &&
      index >= 0 &&
      index < length
    ) {
      return constant(index + 0, type);
    }
    const key = `index ${args[0].id} ${args[1].id}`;
    return (
      this.available.get(key) ??
      this.remember(
        key,
        this.emit({
          kind: 'index',
          id: newId(),
          type,
          lanes: 1,
          name,
          whole,
          wrapped,
          args,
          span: this.span,
        }),
      )
    );
  }

  private noteWrite({ kind, memory, args }: Store | Update | Allocate): void {
    const before = this.versions.get(rootOf(memory));
    const [base, offset] =
      kind === 'store' && args.length === 2 && !memory.viewOf ? placeOf(args[0]) : [undefined, 0];
    const { since, offsets } =
      base && before?.base === base ? before : { since: before?.latest, offsets: new Map<number, number>() };
    this.versions.set(rootOf(memory), {
      latest: newId(),
      base,
      since,
      offsets: offsets.set(offset, newId()),
    });
  }

  private versionAt(memory: Memory, args: readonly Value[]): number | undefined {
    const version = this.versions.get(rootOf(memory));
    const [base, offset] = placeOf(args[0]);
    const isNeighbour = version?.base === base && args.length === 1 && !memory.viewOf;
    return isNeighbour ? (version.offsets.get(offset) ?? version.since) : version?.latest;
  }

  private loadKey(memory: Memory, args: readonly Value[], stride?: number): string {
    return `load ${memory.id} ${this.epoch} ${this.barriers} ${this.versionAt(memory, args)} ${stride} ${args[0].id} ${args[1]?.id}`;
  }

  /** The earlier load of this element, if nothing can have changed it since. */
  loaded(memory: Memory, index: Value): Value | undefined {
    return this.available.get(this.loadKey(memory, [index]));
  }

  load(
    memory: Memory,
    args: Value[],
    type: Type = ELEMENTS[memory.element].register,
    stride?: number,
  ): Value {
    const key = this.loadKey(memory, args, stride) + (isNarrow(type) ? type : '');
    const lanes = args[1]?.lanes ?? 1;
    return (
      this.available.get(key) ??
      this.remember(
        key,
        this.emit({ kind: 'load', id: newId(), type, lanes, memory, args, stride, span: this.span }),
      )
    );
  }

  store(memory: Memory, args: Value[], stride?: number): void {
    this.emit({ kind: 'store', memory, args, stride, span: this.span });
    const [index, value, mask] = args;
    if (value.type === memory.element && !mask) this.remember(this.loadKey(memory, [index]), value);
  }

  update(memory: Memory, op: Update['op'], args: Value[], type: Type, atomic: boolean): Update {
    return this.emit({
      kind: 'update',
      id: newId(),
      type,
      lanes: 1,
      memory,
      op,
      args,
      atomic,
      span: this.span,
    });
  }

  barrier(scope: Barrier['scope'] = 'group'): void {
    this.barriers++;
    this.emit({ kind: 'barrier', scope, args: [] });
  }

  /** False once the open body has been left for good. */
  get reachable(): boolean {
    return !terminates(this.body);
  }

  if(test: Value, buildTrue: () => void, buildFalse: () => void = () => {}, usually?: boolean): void {
    const [condition, span] = [this.resolve(test), this.span];
    if (condition.kind === 'constant') return condition.value ? buildTrue() : buildFalse();
    if (isOp(condition, 'not'))
      return this.if(condition.args[0], buildFalse, buildTrue, usually === undefined ? usually : !usually);
    const arm = (truth: boolean, build: () => void): Statement[] =>
      this.nested(() => (this.learn(condition, truth), build()));
    const [whenTrue, whenFalse] = [arm(true, buildTrue), arm(false, buildFalse)];
    if (whenTrue.length + whenFalse.length === 0) return;
    this.emit({ kind: 'if', args: [condition], whenTrue, whenFalse, usually, span });
    if (terminates(whenTrue)) this.learn(condition, false);
    else if (terminates(whenFalse)) this.learn(condition, true);
  }

  /** Faults unless the condition holds. */
  require(condition: Value, parts: Template, args: Value[] = [], hint?: string): void {
    const span = this.span;
    this.if(
      condition,
      () => {},
      () => this.emit({ kind: 'fail', parts, args, hint, span }),
    );
  }

  jump(target: Label, args: Value[] = []): void {
    this.emit({ kind: 'jump', label: target, args, span: this.span });
  }

  /** A block that gives values like these; `build` must leave it by jumping to the label. */
  block(like: readonly Value[], build: (end: Label) => void): Block {
    const end = label(like.map(parameterLike));
    const span = this.span;
    return this.emit({ kind: 'block', label: end, args: [], body: this.nested(() => build(end)), span });
  }

  /** `condition ? a : b` for arms that must not run unless chosen. */
  choose(
    condition: Value,
    like: readonly Value[],
    buildTrue: () => Value[],
    buildFalse: () => Value[],
    usually?: boolean,
  ): Value[] {
    const known = this.resolve(condition);
    if (known.kind === 'constant') return known.value ? buildTrue() : buildFalse();
    const arm = (end: Label, build: () => Value[]) => (): void => this.jump(end, build());
    return this.block(like, (end) => this.if(condition, arm(end, buildTrue), arm(end, buildFalse), usually))
      .label.parameters;
  }

  /** A loop whose `round` gives the next values, and leaves by a jump. */
  loop(initial: Value[], round: (parameters: Parameter[]) => Value[]): void {
    const parameters = initial.map(parameterLike);
    const body = this.repeated(() => {
      const args = round(parameters);
      if (this.reachable) this.emit({ kind: 'next', args });
    });
    this.emit({ kind: 'loop', parameters, args: initial, body });
  }

  /** `for (let at = from; at < to; at += step)`, carrying values from round to round. Gives their last values. */
  forRange(
    from: Value,
    to: Value,
    step: number | Value,
    initial: Value[],
    round: (at: Value, carried: Value[]) => Value[],
  ): Value[] {
    return this.block(initial, (end) =>
      this.loop([from, ...initial], ([at, ...carried]) => {
        this.if(
          this.op('lt', [at, to]),
          () => {},
          () => this.jump(end, carried),
        );
        const next = round(at, carried);
        return this.reachable ? [this.math('add', at, step), ...next] : [];
      }),
    ).label.parameters;
  }

  variable(initial: Value, name?: string): Variable {
    return this.emit({
      kind: 'variable',
      id: newId(),
      type: initial.type,
      lanes: initial.lanes,
      args: [initial],
      name,
    });
  }

  read(variable: Variable): Value {
    return this.emit({
      kind: 'read',
      id: newId(),
      type: variable.type,
      lanes: variable.lanes,
      args: [],
      variable,
    });
  }

  assign(variable: Variable, ...args: Value[]): void {
    this.emit({ kind: 'assign', variable, args });
  }
}

/** A new parameter with the type, lanes and name of a value. */
export function parameterLike(value: Value): Parameter {
  const named = value.kind === 'parameter' ? value : undefined;
  return { ...parameter(value.type, named?.name, named?.span), lanes: value.lanes };
}
