import type { Node } from 'acorn';
import { CompileError, type Span } from '../diagnostics/errors.ts';
import { Builder } from '../ir/builder.ts';
import { FALSE } from '../ir/constants.ts';
import type { HostScope } from '../ir/host.ts';
import { newId, type Statement, type Template, type Value } from '../ir/nodes.ts';
import type { Callable } from '../reflect/locate.ts';
import { Aliases } from './aliases.ts';
import type { Exit } from './control.ts';
import { HostValues, type Memo } from './host-values.ts';
import { LIMITS } from './limits.ts';
import type { Slot } from './merge.ts';
import type { Scope } from './scope.ts';
import { type Birth, type Cell, isLive, State } from './state.ts';
import type { Known, LocalObject } from './values.ts';

/** Thrown when control has left for good, and caught by the region that was being built. */
export const UNREACHABLE = Symbol('unreachable');

/** Thrown when `Lessons` has changed, so that the kernel must be read again. */
export const START_AGAIN = Symbol('start again');

/** What an earlier reading of the kernel found out. */
export interface Lessons {
  usesRandom: boolean;
  /** The expressions whose lists must be kept in memory. */
  readonly listsInMemory: Set<Node>;
  /** Loops that must be unrolled, because their counter picks from a list of objects. */
  readonly unrolled: Set<Node>;
}

/** One chain of calls. It outlives each attempt at a loop, and remembers what that loop carries. */
export interface CallPath {
  readonly calls: Map<Node, CallPath>;
  readonly loops: Map<Node, Map<Cell, Slot>>;
  /** Loops whose body proved too large to unroll. */
  readonly rolled: Set<Node>;
}

export interface JumpTarget {
  readonly kind: 'break' | 'continue' | 'return';
  readonly labels: readonly string[];
  /** False for a labelled statement that a bare `break` does not leave. */
  readonly bare: boolean;
  /** Undefined where leaving is refused. */
  readonly exit: Exit | undefined;
  /** How many `parallel` loops are around it. */
  readonly loops: number;
}

export interface Frame {
  readonly path: CallPath;
  readonly depth: number;
  readonly targets: JumpTarget[];
}

export const callPath = (): CallPath => ({ calls: new Map(), loops: new Map(), rolled: new Set() });

/** Everything that reading one kernel needs. */
export class Context {
  readonly builder: Builder;
  readonly state = new State();
  readonly aliases = new Aliases();
  readonly hostValues: HostValues;
  readonly lessons: Lessons;
  /** True for a maths routine, which has no arrays and may call the ones kept out of line. */
  readonly routine: boolean;
  /** The functions that a routine calls out of line, by name. */
  readonly outOfLine = new Map<string, Callable>();
  frame: Frame = { path: callPath(), depth: 0, targets: [] };
  /** The roles of the `parallel` and `groups` loops that are open. */
  readonly loops: ('parallel' | 'groups' | 'serial')[] = [];
  /** The open loops that have a fixed number of rounds, with their counters. */
  readonly counters: { readonly node: Node; readonly counter: Value }[] = [];
  /** Lengths that this variant has fixed. */
  readonly pinned = new Map<Value, Value>();
  /** Statements that run before the rest. */
  readonly entry: Statement[] = [];
  /** The key and the counter of `Math.random`. */
  random: { readonly key: Cell; readonly counter: Cell } | undefined;
  /** Positive while looking at one of a union's options, where a mistake may never happen at run time. */
  guessing = 0;
  /** The expression being evaluated. */
  node!: Node;
  private steps = 0;
  private readonly mistakes: { readonly birth: Birth; readonly error: () => CompileError }[] = [];

  constructor(host: HostScope, memo: Memo, lessons: Lessons, routine: boolean) {
    this.builder = new Builder(host);
    this.hostValues = new HostValues(this, memo);
    this.lessons = lessons;
    this.routine = routine;
  }

  /** Says which syntax the next statements come from. Library code keeps the span of the user's call. */
  at(node: Node, { unit }: Scope): void {
    this.node = node;
    if (!unit.library) {
      this.builder.span = {
        fn: unit.fn.sample as Callable,
        start: node.start - unit.offset,
        end: node.end - unit.offset,
      };
    }
    if (++this.steps > LIMITS.steps || this.builder.count > LIMITS.operations) {
      this.refuse(
        `This kernel is too large: inlining its calls gives more than ${LIMITS.operations} operations.`,
        'Use a loop in place of repeated or recursive calls, or split the kernel.',
      );
    }
  }

  /** Computes a value of inputs alone, so that it is visible everywhere. */
  atEntry(compute: () => Value): Value {
    let value!: Value;
    this.entry.push(...this.builder.nested(() => (value = compute())));
    return value;
  }

  get span(): Span | undefined {
    return this.builder.span;
  }

  refuse(reason: string, hint?: string, span = this.span): never {
    throw new CompileError(reason, { span, hint });
  }

  /** Ends the launch here with a `KernelError`. */
  fail(parts: Template, args: Value[] = [], hint?: string): never {
    this.builder.emit({ kind: 'fail', parts, args, hint, span: this.span });
    throw UNREACHABLE;
  }

  /** Faults unless the condition holds. */
  require(condition: Value, parts: Template, args: Value[] = []): void {
    if (this.builder.resolve(condition) === FALSE) this.fail(parts, args);
    this.builder.require(condition, parts, args);
  }

  /**
   * Reports a value of the wrong kind. That is a `CompileError` if the value can be nothing else, which is known
   * only once the loops around it have settled; otherwise it is a fault if it happens.
   */
  mistake(reason: string, hint?: string): never {
    const { span } = this;
    const error = (): CompileError => new CompileError(reason, { span, hint });
    if (this.guessing === 0) this.mistakes.push({ birth: this.state.now(), error });
    this.fail([reason], [], hint);
  }

  /** Throws the first refusal that had to wait for the whole kernel. */
  finish(): void {
    const first = this.mistakes.find(({ birth }) => isLive(birth));
    if (first) throw first.error();
    this.aliases.check();
  }

  object(prototype?: LocalObject['prototype'], length?: number, birth = this.state.now()): LocalObject {
    return {
      kind: 'object',
      id: newId(),
      birth,
      prototype,
      fields: new Map(),
      members: new Map(),
      length,
      site: this.node,
    };
  }

  list(items: readonly Known[]): LocalObject {
    const list = this.object(undefined, items.length);
    items.forEach((item, n) => list.fields.set(String(n), this.state.cell(`[${n}]`, item, list.birth)));
    return list;
  }

  readField(object: LocalObject, name: string, time = this.state.time): Known | undefined {
    this.aliases.noteRead(object, name, time);
    const cell = object.fields.get(name);
    return cell && this.state.read(cell, time);
  }

  writeField(object: LocalObject, name: string, value: Known): void {
    let cell = object.fields.get(name);
    if (!cell) object.fields.set(name, (cell = this.state.cell(name, undefined, object.birth)));
    this.write(cell, value);
    this.aliases.noteWrite(object, name, this.state.now(), this.span);
  }

  write(cell: Cell, value: Known): void {
    cell.span = this.span;
    this.state.write(cell, value);
  }
}
