/** What a JavaScript expression stands for while a kernel is being compiled. */
import type {
  ArrowFunctionExpression,
  Class,
  ForInStatement,
  ForOfStatement,
  FunctionDeclaration,
  FunctionExpression,
} from 'acorn';
import { constant, TRUE } from '../ir/constants.ts';
import type { Memory, Scalar, Template, Value } from '../ir/nodes.ts';
import type { Path } from '../ir/signature.ts';
import type { Element } from '../ir/types.ts';
import type { ItemType } from '../ir/views.ts';
import type { Place } from '../records/schema.ts';
import type { Graph } from './graphs.ts';
import type { Site } from './lessons.ts';
import type { Scope } from './scope.ts';
import type { Birth, Cell } from './state.ts';

export interface ScalarValue {
  readonly kind: 'scalar';
  readonly value: Value;
}

/** A string. One with holes can only be logged or thrown. */
export interface Text {
  readonly kind: 'text';
  readonly parts: Template;
  readonly holes: readonly Known[];
}

/** An object or a list that the kernel makes. It exists only as its fields. */
export interface LocalObject {
  readonly kind: 'object';
  readonly id: number;
  readonly birth: Birth;
  readonly prototype: LocalObject | HostValue | undefined;
  readonly fields: Map<string, Cell>;
  /** Getters, setters and private methods, which never change. */
  readonly members: Map<string, { get?: Known; set?: Known; value?: Known }>;
  /** Set for a list, whose fields are named by their positions. */
  readonly length?: number | undefined;
  /** Set for `arguments`, which is a list but no `Array`. */
  readonly isArguments?: true;
  /** Where it was made. */
  readonly site: Site | undefined;
}

/** A stretch of a `Memory`. */
export interface ArrayValue {
  readonly kind: 'array';
  readonly memory: Memory;
  readonly offset: Value;
  readonly length: Value;
  /** True for an `Array`, false for a typed array. */
  readonly plain: boolean;
  /** Set if NaN stands for undefined. `unset` says that elements may never have been set, as after `new Array(n)`. */
  readonly holes?: boolean | 'unset';
  /** For a view of a buffer: its own element, in which `offset` and `length` count. The memory holds words. */
  readonly cast?: Element;
  /** True if it holds booleans, as 0 and 1. */
  readonly booleans?: boolean;
  /** Set if it holds views of records, as their rows. `like` is the first that was stored. */
  readonly links?: { like?: RecordView };
  /** True for a device array, which has a `shape`. */
  readonly shaped?: boolean;
  /** For an array that is a field of a record: its first item. */
  readonly anchor?: Anchor | undefined;
  /** When and where the kernel made it, if it did. */
  readonly birth?: Birth | undefined;
  readonly site?: Site | undefined;
}

/** A host list of arrays. */
export interface Rows {
  readonly kind: 'rows';
  readonly elements: Memory;
  readonly starts: Memory;
  /** The length of every row, if they have one length. */
  readonly width: Value | undefined;
  readonly length: Value;
  readonly plain: boolean;
}

/** A device array with several extents or of vectors, or the part of one that its first indices pick. */
export interface Grid {
  readonly kind: 'grid';
  readonly memory: Memory;
  /** Its position among the parts of its size. */
  readonly offset: Value;
  /** Its own extent, and those of the levels below. */
  readonly length: Value;
  readonly inner: readonly Value[];
  readonly item: ItemType;
}

/** A place in a block of records. */
export interface Anchor {
  readonly graph: Graph;
  readonly place: Place;
  /** The row, and an index for each fixed array around the place. */
  readonly indices: readonly Value[];
  /** The time when the kernel looked there. */
  readonly since: number;
}

/** A struct in memory, such as `ps[i]`. */
export interface RecordView extends Anchor {
  readonly kind: 'record';
  /** True if its row came from a reference or a join, so that its range is not known. */
  readonly loose: boolean;
}

/** Items of a block of records: an array, a list or a field that is one of those. It is anchored at the first. */
export interface Sequence extends Anchor {
  readonly kind: 'sequence';
  /** Its own extent, and those of the levels below. */
  readonly length: Value;
  readonly inner: readonly Value[];
  readonly shaped?: boolean;
  /** For a device list: its row of the lengths. */
  readonly counter?: { readonly row: Value; readonly path: Path } | undefined;
}

export type FunctionNode = FunctionDeclaration | FunctionExpression | ArrowFunctionExpression;

/** A function or a class that the kernel defines. */
export interface Closure {
  readonly kind: 'closure';
  readonly node: FunctionNode | Class;
  readonly scope: Scope;
  readonly birth: Birth;
  /** Where `super.name` looks. */
  readonly above?: Known | undefined;
  /** For a class: its static members, the prototype of its instances, and the class that it extends. */
  readonly statics?: LocalObject;
  readonly instances?: LocalObject;
  readonly parent?: Known | undefined;
}

/** An object, a list or a function that lives on the host. The kernel can read it but not change it. */
export interface HostValue {
  readonly kind: 'host';
  readonly sample: object;
  readonly path: Path;
  /** For a method, the object that holds it. */
  readonly home?: object | undefined;
}

export type Each = ForOfStatement | ForInStatement;

/** Runs a parallel loop from zero, which may be inside an earlier one. `isHidden` is as for `Parallel`. */
export type Nest = (
  role: 'parallel' | 'groups',
  extents: readonly Value[],
  inside: (indices: readonly Value[]) => void,
  isHidden?: boolean,
) => void;

/** What `parallel(...)`, `groups(...)`, `active(...)` and `array.keys()` give. */
export interface Range {
  readonly kind: 'range';
  readonly role: 'parallel' | 'groups' | 'serial';
  readonly from: readonly Value[];
  readonly to: readonly Value[];
  /** For an array's iterator: what it gives for an index, and whether its loop should be unrolled. */
  readonly step?: (index: Known) => Known;
  readonly unrolls?: boolean;
  /** For `values`: the array. */
  readonly source?: Single | undefined;
  /** For `active`: makes its own loops. */
  readonly walk?: (node: Each, scope: Scope, visit: (indices: readonly Value[]) => void) => void;
  readonly birth: Birth;
}

export interface Nothing<Kind extends 'undefined' | 'null'> {
  readonly kind: Kind;
  /** A sentence that says where it came from, for messages. */
  readonly why?: string;
}

/** A value that the compiler could not follow. Using it is an error; leaving it unused is not. */
export interface Invalid {
  readonly kind: 'invalid';
  readonly reason: string;
  readonly hint?: string;
}

export type Single =
  | ScalarValue
  | Nothing<'undefined'>
  | Nothing<'null'>
  | Text
  | LocalObject
  | ArrayValue
  | Rows
  | Grid
  | RecordView
  | Sequence
  | Closure
  | HostValue
  | Range
  | Invalid;

/** One of several kinds of value, decided at run time. Exactly one `when` is true. */
export interface Union {
  readonly kind: 'union';
  readonly options: readonly { readonly when: Value; readonly value: Single }[];
  /** What arithmetic makes of it, where that needs no choice. */
  readonly numeric?: Value;
}

export type Known = Single | Union;

export const UNDEFINED = { kind: 'undefined' } as const;
/** What a field holds before it is added, and an element of `new Array(n)`. It never leaves the object: reading it gives `UNDEFINED`. */
export const ABSENT: Nothing<'undefined'> = { kind: 'undefined' };
export const NULL = { kind: 'null' } as const;

export const scalar = (value: Value): ScalarValue => ({ kind: 'scalar', value });
export const literal = (value: Scalar): ScalarValue => scalar(constant(value));
export const text = (value: string): Text => ({ kind: 'text', parts: [value], holes: [] });

export const optionsOf = (value: Known): Union['options'] =>
  value.kind === 'union' ? value.options : [{ when: TRUE, value }];

export const isNullish = (value: Single): boolean => value.kind === 'undefined' || value.kind === 'null';

export const isInMemory = (value: Single): value is ArrayValue | Rows | Grid | Sequence =>
  value.kind === 'array' || value.kind === 'rows' || value.kind === 'grid' || value.kind === 'sequence';

export const elementIn = (array: ArrayValue): Element => array.cast ?? array.memory.element;

/** How many indices it takes to reach an element. */
export const rankOf = (value: ArrayValue | Grid | RecordView | Sequence): number =>
  'inner' in value ? value.inner.length + 1 : 1;

/** What tells one view of a place from another. */
export const scalarsOf = (view: RecordView | Sequence): readonly Value[] =>
  view.kind === 'record' ? view.indices : [...view.indices, view.length];

export const stringOf = (value: Known): string | undefined =>
  value.kind === 'text' && value.holes.length === 0 ? value.parts[0] : undefined;

/** The length of a list whose length is fixed when the kernel is compiled. */
export function listLength(value: Known): number | undefined {
  if (value.kind === 'object') return value.length;
  return value.kind === 'host' && Array.isArray(value.sample) ? value.sample.length : undefined;
}

/** What `typeof` gives. */
export function typeName(value: Single): string {
  switch (value.kind) {
    case 'scalar':
      return value.value.type === 'bool' ? 'boolean' : value.value.type;
    case 'undefined':
      return 'undefined';
    case 'text':
      return 'string';
    case 'closure':
      return 'function';
    case 'host':
      return typeof value.sample;
    default:
      return 'object';
  }
}

/** For messages: "a number", "an array", "null". */
export function describe(value: Single): string {
  if (isNullish(value)) return value.kind;
  if (isInMemory(value) || listLength(value) !== undefined) return 'an array';
  if (value.kind === 'range') return 'the indices of a loop';
  if (value.kind === 'host' && typeof value.sample === 'object') {
    const tag = Object.prototype.toString.call(value.sample).slice('[object '.length, -1);
    if (tag !== 'Object') return `${/^[AEIO]/.test(tag) ? 'an' : 'a'} ${tag}`;
  }
  return typeName(value) === 'object' ? 'an object' : `a ${typeName(value)}`;
}

/** For messages: "`x` is an array" for a value from the host, else "this is an array". */
export function whatIs(value: Single): string {
  const isBound =
    value.kind === 'array' && value.memory.binding !== undefined && value.length === value.memory.length;
  const name = isBound ? value.memory.name : value.kind === 'host' ? value.path.name : undefined;
  return `${name ? `\`${name}\`` : 'this'} is ${describe(value)}`;
}

/** Why a value is undefined or null, as a hint. */
export const whyMissing = (value: Single): string | undefined => ('why' in value ? value.why : undefined);
