import { InternalError } from '../diagnostics/errors.ts';
import { Builder, parameterLike } from './builder.ts';
import { constant } from './constants.ts';
import {
  type Block,
  label,
  type Label,
  type Loop,
  type Memory,
  newId,
  type Parallel,
  type Parameter,
  type Program,
  type Statement,
  type Value,
  type Variable,
} from './nodes.ts';
import { isVerifying, verifyPass } from './verify.ts';

/**
 * Copies a program through a `Builder`, which folds and shares on the way. A pass overrides `statement` for what
 * it changes. The same statements may be copied more than once; each copy replaces the mapping of the last.
 */
export class Rewriter {
  protected readonly program: Program;
  protected readonly builder: Builder;
  protected readonly values = new Map<Value, Value>();
  protected readonly labels = new Map<Label, Label>();
  protected readonly memories = new Map<Memory, Memory>();
  private readonly variables = new Map<Variable, Variable>();

  constructor(program: Program, builder = new Builder(program.host)) {
    this.program = program;
    this.builder = builder;
    for (const one of program.free ?? []) this.values.set(one, one);
  }

  run(): Program {
    const body = this.builder.nested(() => this.body(this.program.body));
    if (isVerifying()) verifyPass(this.constructor.name, this.program.body, body);
    return { ...this.program, body };
  }

  protected value(old: Value): Value {
    const found = this.values.get(old);
    if (found) return found;
    if (old.kind === 'constant') return constant(old.value, old.type, old.lanes);
    return old.kind === 'input' ? old : this.unmapped(old);
  }

  /** Stands for a value that is defined outside what is being copied. */
  protected unmapped(old: Value): Value {
    throw new InternalError(`A ${old.kind} is used outside the body that defines it.`);
  }

  protected args(statement: Statement): Value[] {
    return statement.args.map(this.value, this);
  }

  protected memory(old: Memory): Memory {
    return this.memories.get(old) ?? old;
  }

  protected bind(old: readonly Value[], fresh: readonly Value[]): void {
    old.forEach((one, n) => this.values.set(one, fresh[n]));
  }

  /** The parameter that stands for an old one. */
  protected parameter(old: Parameter): Parameter {
    return parameterLike(old);
  }

  protected declare(old: readonly Parameter[]): Parameter[] {
    const fresh = old.map((one) => this.parameter(one));
    this.bind(old, fresh);
    return fresh;
  }

  protected body(statements: readonly Statement[]): void {
    const { builder } = this;
    for (let at = 0; at < statements.length; at++) {
      const statement = statements[at];
      builder.span = statement.span ?? builder.span;
      const before = builder.body.length;
      const result = this.statement(statement);
      if (result) this.values.set(statement as Value, result);
      if (builder.body.length !== before && !builder.reachable) return;
    }
  }

  /** Copies one round of a loop, starting from these values. Gives those for the next, if it ends. */
  protected once(loop: Loop | Parallel, carried: readonly Value[]): Value[] {
    const last = loop.body.at(-1)!;
    this.bind(loop.parameters, carried);
    this.body(last.kind === 'next' ? loop.body.slice(0, -1) : loop.body);
    return this.builder.reachable ? this.args(last) : [];
  }

  /** Copies one statement, and gives its value if it has one. */
  protected statement(old: Statement): Value | void {
    const { builder } = this;
    switch (old.kind) {
      case 'operation':
        return builder.op(old.op, this.args(old), old.type, old);
      case 'index':
        return builder.checkIndex(old.name, this.args(old), old.type, old);
      case 'load':
        return builder.load(this.memory(old.memory), this.args(old), old.type, old.stride);
      case 'update':
        return builder.emit({ ...old, id: newId(), memory: this.memory(old.memory), args: this.args(old) });
      case 'call':
      case 'address':
      case 'shuffle':
        return builder.emit({ ...old, id: newId(), args: this.args(old) });
      case 'store':
        return builder.store(this.memory(old.memory), this.args(old), old.stride);
      case 'allocate':
        return void builder.emit({ ...old, memory: this.memory(old.memory), args: this.args(old) });
      case 'barrier':
        return builder.barrier(old.scope);
      case 'dispatch':
      case 'fail':
      case 'log':
      case 'return':
      case 'next':
        return void builder.emit({ ...old, args: this.args(old) });
      case 'if':
        return builder.if(
          this.value(old.args[0]),
          () => this.body(old.whenTrue),
          () => this.body(old.whenFalse),
          old.usually,
        );
      case 'jump':
        return builder.jump(this.labels.get(old.label) ?? old.label, this.args(old));
      case 'block':
        return this.block(old);
      case 'loop':
        return this.loop(old, this.args(old));
      case 'parallel':
        return this.parallel(old, this.args(old));
      case 'variable':
        return void this.variables.set(old, builder.variable(this.value(old.args[0]), old.name));
      case 'read':
        return builder.read(this.variables.get(old.variable)!);
      case 'assign':
        return builder.assign(this.variables.get(old.variable)!, ...this.args(old));
      case 'lanes': {
        const [args, [lane]] = [this.args(old), this.declare([old.lane])];
        return void builder.emit({ ...old, args, lane, body: builder.repeated(() => this.body(old.body)) });
      }
      case 'tasks': {
        const [args, [task, exclusive]] = [this.args(old), this.declare([old.task, old.exclusive])];
        const until = old.until && this.declare([old.until])[0];
        const body = builder.task(() => this.body(old.body));
        return void builder.emit({ ...old, args, task, until, exclusive, body });
      }
    }
  }

  protected block(old: Block): void {
    const end = label(old.label.parameters.map((one) => this.parameter(one)));
    this.labels.set(old.label, end);
    this.builder.emit({ ...old, label: end, body: this.builder.nested(() => this.body(old.body)) });
    this.bind(old.label.parameters, end.parameters);
  }

  protected loop(old: Loop, args: Value[]): void {
    const parameters = this.declare(old.parameters);
    this.builder.emit({ ...old, args, parameters, body: this.builder.repeated(() => this.body(old.body)) });
  }

  protected parallel(old: Parallel, args: Value[]): void {
    const [indices, parameters] = [this.declare(old.indices), this.declare(old.parameters)];
    const body = this.builder.repeated(() => this.body(old.body));
    this.builder.emit({ ...old, args, indices, parameters, body, results: this.declare(old.results) });
  }
}
