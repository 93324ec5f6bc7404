import type { Node } from 'acorn';
import { CompileError, type Span } from '../diagnostics/errors.ts';
import { Builder } from '../ir/builder.ts';
import { FALSE } from '../ir/constants.ts';
import type { HostScope } from '../ir/host.ts';
import { type Input, type Memory, newId, type Statement, type Template, type Value } from '../ir/nodes.ts';
import type { Callable } from '../reflect/locate.ts';
import { Aliases } from './aliases.ts';
import type { Exit } from './control.ts';
import { Graphs } from './graphs.ts';
import { HostValues, type Memo } from './host-values.ts';
import type { Lessons, Pool, Site } from './lessons.ts';
import { LIMITS } from './limits.ts';
import { checkLists, noteHostChange } from './object-lists.ts';
import type { Slot } from './merge.ts';
import type { AnyObject } from './objects.ts';
import { checkReplacements, Replacements } from './replacements.ts';
import type { Scope } from './scope.ts';
import { type Birth, type Cell, isLive, State } from './state.ts';
import { ABSENT, type Known, type LocalObject, type Range, type Single } from './values.ts';

/** Thrown when control has left for good, and caught by the region that was being built. */
export const UNREACHABLE = Symbol('unreachable');

/** One chain of calls. It outlives each attempt at a loop, and remembers what that loop carries. */
export interface CallPath {
  readonly site: Site;
  readonly calls: Map<Node, CallPath>;
  readonly loops: Map<Node, { readonly slots: Map<Cell, Slot>; readonly built: Birth }>;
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

export interface Iteration {
  readonly indices: readonly Value[];
  /** The time when its loop began. */
  readonly start: number;
  readonly outer: Iteration | undefined;
}

export interface Frame {
  readonly path: CallPath;
  readonly depth: number;
  readonly targets: JumpTarget[];
}

export const callPath = (site: Site): CallPath => ({
  site,
  calls: new Map(),
  loops: new Map(),
  rolled: new Set(),
});

/** Everything that reading one kernel needs. */
export class Context {
  readonly builder: Builder;
  readonly state = new State();
  readonly aliases = new Aliases();
  private knownReplacements: Replacements | undefined;
  private knownGraphs: Graphs | undefined;
  readonly hostValues: HostValues;
  readonly lessons: Lessons;
  /** True for a maths routine, which has no arrays and may call the ones kept out of line. */
  readonly routine: boolean;
  /** The functions that a routine calls out of line, by name. */
  readonly outOfLine = new Map<string, Callable>();
  frame: Frame;
  /** The roles of the `parallel` and `groups` loops that are open. */
  readonly loops: ('parallel' | 'groups' | 'serial')[] = [];
  /** The innermost loop that really runs in parallel. */
  iteration: Iteration | undefined;
  /** Values with a lower id come from before this round of the innermost loop. */
  roundStart = 0;
  /** Each write to an array so far, in order. */
  readonly writes = new Map<Memory, { readonly id: number; readonly index: Value }[]>();
  /** The memory that each pool is filling. */
  readonly pools = new Map<Pool, { readonly memory: Memory; readonly birth: Birth; used: number }>();
  /** The `ArrayBuffer` of each memory that has one. */
  readonly buffers = new Map<Memory, Single>();
  /** What tells NaN from undefined in a plain array: 0 for an element never set, 1 for undefined and 2 for a value. */
  readonly marks = new Map<Memory, Memory>();
  /** What `subarray` has made, each of which is a new object. */
  readonly windows = new Set<Single>();
  /** For the length of a `subarray`, what it is unless the array ends first. */
  readonly widths = new Map<Value, Value>();
  /** Lists that the next reading will hold in memory. */
  readonly dropped = new Set<AnyObject>();
  /** When each range was looped over. */
  readonly consumed = new Map<Range, Birth>();
  /** The conditions so far that the launch alone decides. */
  readonly launchConditions = new Set<Input>();
  /** The open loops that may have a fixed number of rounds, with their counters. */
  readonly counters: { readonly site: Site; readonly counter: Value }[] = [];
  /** Lengths that this variant has fixed. */
  readonly pinned = new Map<Value, Value>();
  /** Statements that run before the rest. */
  readonly entry: Statement[] = [];
  /** Loops that layout trees are owed, after the outermost parallel loop or before the kernel returns. */
  readonly chores = { afterLoop: new Map<string, () => void>(), atEnd: new Map<string, () => void>() };
  /** How many reads so far are of a tile at a fixed distance from a loop's own. */
  neighbours = 0;
  /** The key and the counter of `Math.random`. */
  random: { readonly key: Cell; readonly counter: Cell } | undefined;
  /** Images count as f32 data, whatever their memory is held as. */
  usesImages = false;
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
    this.frame = { path: callPath(lessons.root), depth: 0, targets: [] };
  }

  get replacements(): Replacements {
    return (this.knownReplacements ??= new Replacements(this));
  }

  get graphs(): Graphs {
    return (this.knownGraphs ??= new Graphs(this));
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

  /** The site of the expression being evaluated. */
  get site(): Site {
    return this.frame.path.site.at(this.node);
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
    if (this.guessing === 0 && !this.isSkipped()) this.mistakes.push({ birth: this.state.now(), error });
    this.fail([reason], [], hint);
  }

  /** True where the launch being compiled does not go, as in `if (hasBias) bias[i]` without a bias. */
  private isSkipped(): boolean {
    return [...this.launchConditions].some((condition) => {
      const known = this.builder.resolve(condition);
      return known.kind === 'constant' && known.value !== condition.expression.sample;
    });
  }

  /** Throws the first refusal that had to wait for the whole kernel. */
  finish(): void {
    const first = this.mistakes.find(({ birth }) => isLive(birth));
    if (first) throw first.error();
    this.aliases.check(this.lessons, (object) => noteHostChange(this, object));
    checkLists(this);
    checkReplacements(this);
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
      site: this.site,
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
    if (!cell) object.fields.set(name, (cell = this.state.cell(name, ABSENT, object.birth)));
    this.write(cell, value);
    this.aliases.noteWrite(object, name, this.state.now(), this.span);
  }

  write(cell: Cell, value: Known): void {
    cell.span = this.span;
    this.state.write(cell, value);
    cell.assigned = this.state.time;
  }
}
