/**
 * The IR: structured control flow over values that are assigned once.
 *
 * Every function is inlined and every object is split into its fields, so a value is a boolean, a number or a
 * bigint. A statement that computes something is itself the value. A value is visible from its statement to
 * the end of the body that holds it; it leaves only as the argument of a `jump` or `next`. Every operand of a
 * statement is in its `args`, so a pass can walk what it does not understand.
 *
 * A program passes through three levels, each a subset of the nodes here:
 * - source: types `bool`, `number` and `bigint`, with JavaScript's meaning;
 * - machine: machine types, with integers that wrap;
 * - vector: values have lanes, `parallel` is gone, and every branch is on a scalar. For a GPU, the third is the
 *   thread level, which `gpu.ts` describes.
 */
import type { Span } from '../diagnostics/errors.ts';
import type { HostExpression, HostScope } from './host.ts';
import type { Op } from './ops.ts';
import type { Element, Type } from './types.ts';

export type Scalar = number | boolean | bigint;

interface ValueBase {
  /** Unique in the process, and increasing in order of creation. */
  readonly id: number;
  readonly type: Type;
  /** 1 below the vector level. */
  readonly lanes: number;
}

interface StatementBase {
  readonly args: Value[];
  readonly span?: Span | undefined;
}

export interface Constant extends ValueBase {
  readonly kind: 'constant';
  readonly value: Scalar;
}

/** A scalar that the host works out for each launch. */
export interface Input extends ValueBase {
  readonly kind: 'input';
  readonly expression: HostExpression;
}

/** A value that a block, a loop or a routine defines. */
export interface Parameter extends ValueBase {
  readonly kind: 'parameter';
  /** The user's name for it, for messages and for readable code. */
  readonly name?: string | undefined;
  /** Where the user assigns it. */
  readonly span?: Span | undefined;
}

/** The elements of one type in some rows of records. */
export interface Region {
  readonly name: string;
  /** The same for the regions that are in one buffer of a device. */
  readonly block: number | undefined;
  /** True if other regions' bytes lie among its fields, and so among its elements. */
  readonly isMixed: boolean;
  /** True for the words with which a layout tree tracks its cells, which iterations share by design. */
  readonly isUnwatched?: boolean;
  /** The elements from one row to the next, and where in a row each field starts. */
  readonly stride: number;
  readonly labels: readonly (readonly [offset: number, label: string])[];
}

/** An array: passed in by the launch, or made by the kernel. */
export interface Memory {
  readonly id: number;
  readonly name: string;
  readonly element: Element;
  /** An input for a launch's array and for a shadow of one. A constant for any other local array. */
  readonly length: Constant | Input;
  /** Its position among the launch's arrays. A local array has none, and belongs to the body that allocates it. */
  readonly binding?: number | undefined;
  /** For a launch's typed array: whether threads outside the launch could be using it. */
  readonly shared?: HostExpression | undefined;
  /** For a device array: whether it is a mapping of external memory. */
  readonly mapped?: HostExpression | undefined;
  /** True if images lie in it. On WebGPU it may then be a texture. */
  readonly holdsTexels?: boolean | undefined;
  /** For a `number[]`: whether it holds only whole numbers in the launch being compiled. No result may depend on it. */
  readonly looksWhole?: (() => boolean) | undefined;
  /** True for a field of ordinary objects. Like a scalar, it counts towards the precision only if it is written. */
  readonly isLoose?: boolean | undefined;
  /** Set by `passes/wholes` for such a field if its being whole would change a result, and for a table of wide whole numbers. It is then never rounded. */
  isExact?: boolean | undefined;
  /** Set if it holds fields of records. Until `passes/fields`, each field of a region is an array with its binding. */
  readonly region?: Region | undefined;
  /** Set if this is another array's bytes, read as wider elements. */
  readonly viewOf?: Memory | undefined;
  /**
   * Thread level: where an array with no binding is, unless it is a thread's own. `status` and `scratch` are in device
   * memory. A workgroup shares `group` and `uniform` ones, which are never allocated and start with any contents; its
   * threads load from a `uniform` one all together, and get one value.
   */
  readonly space?: 'status' | 'scratch' | 'group' | 'uniform' | undefined;
}

export const rootOf = (memory: Memory): Memory => memory.viewOf ?? memory;

/** Pure, and safe to evaluate for any arguments. */
export interface Operation extends ValueBase, StatementBase {
  readonly kind: 'operation';
  readonly op: Op;
  /**
   * `rounds`: must round as JavaScript's does, as whole arithmetic past 2^53 must, so it is never fused or reordered.
   * `near`: a comparison of integers whose difference fits an `i32`.
   * `cut`: changes course so seldom along the lanes that the loop is best cut into pieces where it does.
   * `small`: a division or a remainder of a natural number below 2^22 by a positive one, which f32 can do exactly.
   * `step`: a sum whose second term is in `[0, 2^30)`, so that an address can be built from each in turn.
   * `total`: a sum of vectors whose lanes will all be added together, so that a term may go to any lane.
   */
  readonly note?: 'rounds' | 'near' | 'cut' | 'small' | 'step' | 'total' | undefined;
}

/**
 * `[value, length, ...iteration]`. Faults unless `value` is whole and in `[0, length)`; gives it as an index.
 * Every access takes an index that was checked this way or is in range by construction.
 */
export interface CheckIndex extends ValueBase, StatementBase {
  readonly kind: 'index';
  /** Machine level: the value is a float that cannot have a fraction. */
  readonly whole?: boolean | undefined;
  /**
   * Machine level: the value is only the low 32 bits of a sum. A last argument is then one of its terms, and this is that
   * term's sign. The rest fits an `i32`, so a fault can name the whole. With `row`, that term is a float, and went into the
   * value as `convert` gives it.
   */
  readonly wrapped?: 1 | -1 | 'row' | undefined;
  /** The array as the user named it. */
  readonly name: string;
}

/**
 * `[index]`. With lanes, `[index, mask]`: a scalar index means that lane n reads `index + n * stride`, and
 * inactive lanes touch nothing. At the thread level every lane is active, and the index is a multiple of their number.
 */
export interface Load extends ValueBase, StatementBase {
  readonly kind: 'load';
  readonly memory: Memory;
  readonly stride?: number | undefined;
}

/**
 * `[index, value]`, converting as a typed array does. With lanes, `[index, value, mask]`, as for `Load`. At the thread
 * level, one with a stride is `[index, ...values]`, aligned likewise.
 */
export interface Store extends StatementBase {
  readonly kind: 'store';
  readonly memory: Memory;
  readonly stride?: number | undefined;
}

export type Combiner = 'add' | 'mul' | 'min' | 'max' | 'and' | 'or' | 'xor';

/**
 * `[index, operand]`: stores `op(old, operand)` and gives `old`, losing no update to another iteration.
 * `exchange` stores the operand, `read` has none, and `compareExchange` takes `[index, expected, replacement]`.
 */
export interface Update extends ValueBase, StatementBase {
  readonly kind: 'update';
  readonly memory: Memory;
  readonly op: Combiner | 'exchange' | 'compareExchange' | 'read';
  /** Written with `Atomics`, so that other threads of the process may be using the element too. */
  readonly atomic: boolean;
  /** Source level: it is of the cell of a field that its iteration of the outermost parallel loop stands for. */
  readonly isOwnCell?: boolean;
  /** Set once it is known that no two threads of the launch update one element. */
  readonly owned?: boolean;
}

/** Starts a new life of a local array, filled with zeros. */
export interface Allocate extends StatementBase {
  readonly kind: 'allocate';
  readonly memory: Memory;
  /** True if every element is written before it is read, so that it need not be filled. */
  readonly bare?: boolean;
}

/** Text with holes: hole n lies between `parts[n]` and `parts[n + 1]`, and shows `args[n]`. */
export type Template = readonly string[];

/** `[...holes, ...iteration]`. Ends the launch with a `KernelError`. */
export interface Fail extends StatementBase {
  readonly kind: 'fail';
  readonly parts: Template;
  readonly hint?: string | undefined;
}

/** How to build a JavaScript value from a statement's `args`. Numbers here are positions in `args`. */
export type Shape =
  | { readonly kind: 'scalar'; readonly at: number }
  | { readonly kind: 'fixed'; readonly value: string | null | undefined }
  | { readonly kind: 'text'; readonly parts: Template; readonly holes: readonly Shape[] }
  | { readonly kind: 'list'; readonly items: readonly Shape[]; readonly element?: Element | undefined }
  | {
      readonly kind: 'object';
      readonly prototype: object | null;
      readonly fields: readonly (readonly [string, Shape])[];
    }
  | {
      readonly kind: 'choice';
      readonly options: readonly { readonly when: number; readonly shape: Shape }[];
    };

/** `console.log`; the shape is the list of its arguments. */
export interface Log extends StatementBase {
  readonly kind: 'log';
  readonly shape: Shape;
}

/** The last statement of a program or a routine. */
export interface Return extends StatementBase {
  readonly kind: 'return';
  readonly shape: Shape;
}

/** `[condition]`. An arm that does not end in a `jump` or a `fail` carries on after the statement. */
export interface If extends StatementBase {
  readonly kind: 'if';
  /** The condition's value nearly every time, if that is known. */
  readonly usually?: boolean | undefined;
  readonly whenTrue: Statement[];
  readonly whenFalse: Statement[];
}

/** The end of a block. Its parameters hold what the jump brought, and are visible after the block. */
export interface Label {
  readonly id: number;
  readonly parameters: Parameter[];
}

/** A body that is left only by a `jump` or a `fail`. */
export interface Block extends StatementBase {
  readonly kind: 'block';
  readonly label: Label;
  readonly body: Statement[];
}

/** Goes to the end of an enclosing block. Never leaves a `parallel`. */
export interface Jump extends StatementBase {
  readonly kind: 'jump';
  readonly label: Label;
}

/** Repeats its body until a `jump` leaves it. `args` are the first values of the parameters. */
export interface Loop extends StatementBase {
  readonly kind: 'loop';
  /** Vector level: its rounds are those of a parallel loop, and go through memory in order. */
  readonly sweeps?: boolean;
  /** It was written as a parallel loop, so its float sums are owed the same accuracy. */
  readonly reduces?: boolean;
  /** Machine level: it makes no more rounds than this, whatever the data. */
  readonly most?: HostExpression | undefined;
  /** A guess at its rounds, which may steer a choice and never a result. */
  readonly average?: HostExpression | undefined;
  readonly parameters: Parameter[];
  readonly body: Statement[];
}

/** The last statement of a loop's body: the parameters' values for the next round. */
export interface Next extends StatementBase {
  readonly kind: 'next';
}

/** How the values that separate iterations give one parameter of a `parallel` are put together. */
export type Reduction =
  /** With `wraps`, a sum that is cut to such an integer at each step. */
  | { readonly kind: 'combine'; readonly op: Combiner; readonly wraps?: 'i32' | 'u32' }
  /** Iterations either leave it alone or set it to one value that the loop does not change. */
  | { readonly kind: 'flag' }
  /** `if (d < best) best = d`. With `<=` or `>=`, the last iteration wins a tie. */
  | { readonly kind: 'best'; readonly least: boolean; readonly lastWins: boolean }
  /** Assigned together with the `best` parameter at position `of`. An `order` holds the iteration's number. */
  | { readonly kind: 'witness' | 'order'; readonly of: number };

/**
 * `[...from, ...to, ...initial]`. Runs its body once for each tuple of indices, in any order. Run in order, with
 * the parameters carried from `next` to `next`, it means what the JavaScript loop means.
 */
export interface Parallel extends StatementBase {
  readonly kind: 'parallel';
  /** `found` is a serial loop whose iterations the compiler proved independent. */
  readonly role: 'parallel' | 'groups' | 'found';
  readonly indices: Parameter[];
  /** True if the indices are not the user's, so that a fault does not name them. */
  readonly isHidden?: boolean;
  /** True for a `found` one whose iterations may store to one element, and so must store in turn. */
  readonly takesTurns?: boolean;
  readonly parameters: Parameter[];
  /** The parameters' final values, visible after the loop. */
  readonly results: Parameter[];
  /** One a parameter, once the `reductions` pass has run. */
  readonly reductions?: readonly Reduction[] | undefined;
  /**
   * Once the `schedule` pass has run: which index becomes the lanes, and how many there are. For a piece of a loop whose
   * extent the host knows, `average` is its share of that.
   */
  readonly schedule?: {
    readonly along: number;
    readonly lanes: number;
    readonly average?: Input | undefined;
  };
  readonly body: Statement[];
}

/** Calls a pure scalar function that is kept out of line because it rarely runs. */
export interface Call extends ValueBase, StatementBase {
  readonly kind: 'call';
  readonly routine: string;
}

/** Vector level: the low 32 bits of the address of an array. It may decide how work is cut up, and never a result. */
export interface Address extends ValueBase, StatementBase {
  readonly kind: 'address';
  readonly array: Memory;
}

/** Vector level: `[initial]`. A register that can be assigned again; only `read` gives its value. */
export interface Variable extends ValueBase, StatementBase {
  readonly kind: 'variable';
  readonly name?: string | undefined;
}

export interface Read extends ValueBase, StatementBase {
  readonly kind: 'read';
  readonly variable: Variable;
}

/** `[value]`, or `[value, lane]` to set one lane. */
export interface Assign extends StatementBase {
  readonly kind: 'assign';
  readonly variable: Variable;
}

/** Vector level: `[mask]`. Runs a scalar body once for each active lane, in order. */
export interface EachLane extends StatementBase {
  readonly kind: 'lanes';
  readonly lane: Parameter;
  readonly body: Statement[];
}

/** Vector level: `[count, nanoseconds, updates]`. Runs its body once for each number below `count`, on any thread. */
export interface Tasks extends StatementBase {
  readonly kind: 'tasks';
  readonly task: Parameter;
  /** If it is there, the body runs all the tasks from `task` up to this, however many a thread has taken. */
  readonly until?: Parameter | undefined;
  /** False when `nanoseconds` is only a lower bound, because the body loops for as long as its data says. */
  readonly bounded: boolean;
  /** Arrays that each thread may accumulate into a copy of, to be merged afterwards. */
  readonly copies: readonly { readonly memory: Memory; readonly op: Combiner }[];
  /** True while no other thread can update the arrays as this thread sees them. */
  readonly exclusive: Parameter;
  /** True when some contended array cannot be copied, so that only running alone makes a thread exclusive. */
  readonly contended: boolean;
  readonly body: Statement[];
}

/**
 * Thread level. Every thread of the workgroup reaches a `group` barrier, and then sees all that the others wrote before
 * it. A `fence` waits for nobody, and orders this thread's accesses for the whole device.
 */
export interface Barrier extends StatementBase {
  readonly kind: 'barrier';
  readonly scope: 'group' | 'fence';
}

/** Thread level: `[value]`, a 32-bit number. Gives that of thread `thread ^ distance`. The whole wave reaches it. */
export interface Shuffle extends ValueBase, StatementBase {
  readonly kind: 'shuffle';
  readonly distance: number;
}

/**
 * In the host's part of a GPU kernel: `[groups, ...parameters]`. Queues a thread program, with two words for a 64-bit
 * parameter and one for any other. A `load` there waits for the dispatches, and reads a slot of the state.
 */
export interface Dispatch extends StatementBase {
  readonly kind: 'dispatch';
  readonly program: number;
}

export type Instruction = Operation | CheckIndex | Load | Update | Call | Address | Read | Shuffle;
export type Value = Constant | Input | Parameter | Instruction;
export type Statement =
  | Instruction
  | Store
  | Allocate
  | Fail
  | Log
  | Return
  | If
  | Block
  | Jump
  | Loop
  | Next
  | Parallel
  | Variable
  | Assign
  | EachLane
  | Tasks
  | Barrier
  | Dispatch;

export interface Routine {
  readonly parameters: Parameter[];
  readonly body: Statement[];
}

export interface Program {
  readonly body: Statement[];
  /** Makes host expressions, and collects what the passes assume about them. */
  readonly host: HostScope;
  readonly routines: ReadonlyMap<string, Routine>;
  /** The values that the body uses without defining, as a routine does its parameters. */
  readonly free?: readonly Value[] | undefined;
}

let lastId = 0;
export const newId = (): number => ++lastId;

export function parameter(type: Type, name?: string, span?: Span): Parameter {
  return { kind: 'parameter', id: newId(), type, lanes: 1, name, span };
}

export function label(parameters: Parameter[] = []): Label {
  return { id: newId(), parameters };
}
