/** What the printer of thread programs needs to be told of a language. */
import type { Gpu, ThreadProgram } from '../../ir/gpu.ts';
import type { Barrier, Load, Memory, Operation, Store, Update, Value } from '../../ir/nodes.ts';
import type { Op } from '../../ir/ops.ts';
import type { Precision } from '../../ir/types.ts';
import type { Helpers } from '../c/scalars.ts';
import type { Syntax, Typed } from './flow.ts';

/** Something of the IR, with the identifier that the printer gave it. */
export interface Named<What> {
  readonly name: string;
  readonly of: What;
}

export interface Entry {
  readonly program: ThreadProgram;
  /** The identifiers that the body uses for `program.thread` and `program.group`. */
  readonly thread: string;
  readonly group: string;
  readonly parameters: readonly Named<Typed>[];
  readonly buffers: readonly (Named<Memory> & { readonly written: boolean })[];
  /** The arrays in the `group` and `uniform` spaces. */
  readonly shared: readonly Named<Memory>[];
  /** Indented lines, without braces around them. */
  readonly body: string;
}

/** An access, with the identifier of its array (the root, for a view) and the text of its index and other operands. */
export interface Spelled<Node> {
  readonly node: Node;
  readonly array: string;
  readonly index: string;
  readonly operands: readonly string[];
}

/** The spellings for one thread program. Every operand is an identifier or a literal. */
export interface Dialect extends Syntax {
  /** An expression. `extract` takes a lane of a wide load or a word of a call's result. */
  operation(node: Operation, args: readonly string[]): string;
  load(access: Spelled<Load>): string;
  /** A statement. */
  store(access: Spelled<Store>): string;
  /** An expression for the element's old value. */
  update(access: Spelled<Update>): string;
  /** A statement that declares a thread's own array. */
  allocate(array: Named<Memory>): string;
  barrier(scope: Barrier['scope']): string;
  shuffle(value: string, distance: number): string;
  /** How a value is passed to a routine, if not as it is. */
  argument?(spelled: string, value: Value): string;
  /** The expression that a routine returns, given its one or two values. */
  result(values: readonly string[], like: Typed): string;
  routine(name: string, parameters: readonly Named<Typed>[], result: Typed, body: string): string;
  /** The entry point, and whatever it needs declared outside itself. */
  entry(entry: Entry): string;
}

export interface Language {
  /** As `Machine.native`. The other maths functions come from `std`. */
  readonly native: ReadonlySet<Op>;
  /** The types whose quotients and square roots it lets be off by a few ulp. */
  readonly estimated?: readonly Precision[];
  /** Whether its dialects have `labelled`. */
  readonly goto: boolean;
  /** True if a dispatch cannot have one buffer at two bindings. */
  readonly bindsOnce?: boolean;
  /** True if each entry point is a module of its own, with its own prelude and helpers. */
  readonly separate: boolean;
  /** What comes first in a module. Called once its entry points have been printed. */
  prelude(gpu: Gpu): string;
  /** What `helpers` collects is printed between the prelude and the routines. */
  dialect(program: ThreadProgram, helpers: Helpers, gpu: Gpu): Dialect;
}
