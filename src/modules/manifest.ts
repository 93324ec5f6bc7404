/**
 * The JSON of a module, in format version 1. Users keep these files, so nothing here may change its meaning: add an
 * optional field, or a new version. A `Part` is the number of a part of the file.
 */
import type { ArrayUse } from '../device/artifact.ts';
import type { Plan } from '../device/plan.ts';
import type { Gpu } from '../ir/gpu.ts';
import type { SourceOp } from '../ir/ops.ts';
import type { Outlined } from '../records/outline.ts';
import type { Element, Type } from '../ir/types.ts';
import type { NodeDescription } from '../layouts/description.ts';

export type Part = number;

/** What JSON has no word for is spelled as in JavaScript: `NaN`, `-0`, `Infinity`, `12n`, `undefined`. */
export type Literal = number | boolean | string | null | { readonly spelled: string };

export function valueOf(literal: Literal): unknown {
  if (typeof literal !== 'object' || literal === null) return literal;
  const { spelled } = literal;
  if (spelled === 'undefined') return undefined;
  return spelled.endsWith('n') ? BigInt(spelled.slice(0, -1)) : Number(spelled);
}

/** Part 0. */
export interface Manifest {
  /** True if it names a struct, a layout, a matrix or a quaternion, or has a list of objects or a graph with operators. */
  readonly compound: boolean;
  readonly kernels: readonly StoredKernel[];
  readonly arrays: readonly (StoredArray | StoredField)[];
  /** The trees of those fields. */
  readonly trees: readonly StoredTree[];
  readonly graphs: readonly StoredGraph[];
  readonly layouts: readonly { readonly name: string; readonly nodes: readonly NodeDescription[] }[];
  /** In order of preference, among those for one architecture. */
  readonly targets: readonly StoredTarget[];
}

export interface StoredKernel {
  readonly name: string;
  /** True for one that only graphs launch. */
  readonly hidden?: boolean;
  /** For people: the TypeScript of its parameters and its result, for each list of samples. */
  readonly forms: readonly { readonly parameters: string; readonly result: string }[];
}

export interface StoredTarget {
  readonly device: string;
  readonly architecture?: string;
  /** What the code needs of a GPU. */
  readonly gpu?: Gpu;
  /** For `cpu`: the library of the thread pool, and the name that it has in a process. */
  readonly pool?: { readonly part: Part; readonly name: string };
  /** For each kernel: a part with its `StoredCode`. */
  readonly kernels: readonly Part[];
}

export interface StoredCode {
  /** Parts with a `StoredVariant` each. A launch takes the first that it fits. */
  readonly variants: readonly Part[];
  /** For people: what a launch must keep to, besides its types, to fit any. */
  readonly limits: readonly string[];
}

/** An array that the module owns. */
export interface StoredArray {
  readonly name?: string;
  /** `list` is a `number[]`. With `rows`, it or `typed` is cut into a list of rows of those lengths. */
  readonly kind: 'typed' | 'list' | 'device';
  /** `f32`, `vec3` and the like. */
  readonly type: string;
  readonly shape: readonly number[];
  readonly rows?: readonly number[];
  /** Its elements, unless every byte is zero and it is not a `list`. */
  readonly part?: Part;
  /** For a device array that is a view of an earlier one: that one's position. */
  readonly viewOf?: number;
}

/** A field that the module owns. */
export interface StoredField {
  readonly name?: string;
  readonly kind: 'field';
  /** A position in `Manifest.trees`, and the field's name there. */
  readonly tree: number;
  readonly field: string;
}

export interface StoredTree {
  readonly nodes: readonly NodeDescription[];
  /** The bytes that its pools start with. They start empty. */
  readonly capacity: number;
  /** Its root, unless every byte is zero. */
  readonly part?: Part;
}

/** One of the library's vectors and matrices, or a class of the user's. */
export type StoredClass = { readonly value: string } | { readonly name: string };

export type StoredRoute =
  | { readonly argument: number }
  | { readonly of: number; readonly member: string }
  /** A position in `Manifest.arrays`. */
  | { readonly array: number };

export interface StoredSchema {
  /** Where every number lies, as `describeSchema` or `describeField` gives it. */
  readonly places: string;
  /** For people: the type of the array's elements, or the field's name. */
  readonly name: string;
  /** For each struct in the schema: its name, if its methods are in the code. */
  readonly classes: readonly (string | null)[];
}

export type StoredExpectation =
  | { readonly kind: 'number' | 'boolean' | 'bigint' }
  | { readonly kind: 'is'; readonly value: Literal }
  /** It is built in. A launch passes `undefined`, or one with this text if it has one. */
  | { readonly kind: 'function'; readonly text?: string }
  /** A method that the object does not override. */
  | { readonly kind: 'inherited' }
  | { readonly kind: 'object'; readonly class?: StoredClass; readonly keys?: readonly string[] }
  | { readonly kind: 'list'; readonly length: number }
  /** A device array. A typed array will do too if the type is a scalar and the rank is 1. */
  | { readonly kind: 'array'; readonly type: string; readonly rank: number }
  /** `empty` is set where it stands for an empty list of other things. */
  | { readonly kind: 'numbers'; readonly sparse: boolean; readonly empty?: boolean }
  | { readonly kind: 'rows'; readonly element: Element | 'plain' }
  | {
      readonly kind: 'records';
      readonly schema: StoredSchema;
      readonly table: number;
      readonly rank: number;
      readonly grows: boolean;
      readonly block: number;
    }
  | {
      readonly kind: 'instances';
      readonly schema: StoredSchema;
      readonly table: number;
      readonly order: number;
    }
  | { readonly kind: 'field'; readonly schema: StoredSchema; readonly number: number; readonly block: number }
  /** A list of ordinary objects. Each `class` in it is a `StoredClass`. */
  | { readonly kind: 'objects'; readonly outlined: Outlined }
  /** The same list of objects as an earlier path. */
  | { readonly kind: 'again' };

export interface StoredPath {
  readonly name: string;
  /** For people: what `expects` says, as in "a number". */
  readonly wanted: string;
  readonly route: StoredRoute;
  readonly expects: StoredExpectation;
}

/** The numbers after an operation are positions of earlier expressions. */
export type StoredExpression =
  | readonly ['constant', Literal]
  | readonly ['path', path: number]
  | readonly ['length', binding: number, axis?: number]
  | readonly ['shared', binding: number]
  | readonly ['seed']
  | readonly [SourceOp, ...number[]];

export interface StoredPlace {
  readonly file: string;
  readonly line: number;
  readonly column: number;
  readonly text: string;
  readonly length: number;
  readonly names?: readonly (readonly [minified: string, written: string])[];
}

export type StoredShape =
  | { readonly kind: 'scalar'; readonly at: number }
  | { readonly kind: 'fixed'; readonly value: Literal }
  | { readonly kind: 'text'; readonly parts: readonly string[]; readonly holes: readonly StoredShape[] }
  | { readonly kind: 'list'; readonly items: readonly StoredShape[]; readonly element?: Element | undefined }
  | {
      readonly kind: 'object';
      readonly class?: StoredClass | null | undefined;
      readonly fields: readonly (readonly [string, StoredShape])[];
    }
  | {
      readonly kind: 'choice';
      readonly options: readonly { readonly when: number; readonly shape: StoredShape }[];
    };

export type StoredSite = { readonly types: readonly Type[]; readonly place?: StoredPlace | undefined } & (
  | { readonly kind: 'return' | 'log'; readonly shape: StoredShape }
  | { readonly kind: 'index'; readonly name: string; readonly wrapped?: 1 | -1 | 'row' | undefined }
  | { readonly kind: 'fail'; readonly parts: readonly string[]; readonly hint?: string | undefined }
);

/** What a variant asks of a launch, and how it is called. */
export interface StoredCall {
  readonly paths: readonly StoredPath[];
  readonly bindings: readonly (readonly [path: number, part: 'elements' | 'starts' | 'extents' | number])[];
  readonly relations: readonly (readonly [left: number, right: number, same: boolean])[];
  readonly expressions: readonly StoredExpression[];
  readonly assumptions: readonly number[];
  readonly inputs: readonly (readonly [expression: number, type: 'number' | 'boolean' | 'bigint'])[];
  readonly arrays: readonly ArrayUse[];
  readonly outputs: number;
  readonly slots: number;
  readonly endless?: boolean | undefined;
  readonly sites: readonly StoredSite[];
  readonly accesses?: readonly (StoredPlace | null)[] | undefined;
  readonly plan?: Plan | undefined;
}

export interface StoredVariant extends StoredCall {
  /** Source text for `js`, `webgpu` and `opengl`; else a binary. */
  readonly text?: Part;
  readonly binary?: Part;
  /** For `sycl`: what the name of each entry point starts with. */
  readonly prefix?: string;
  /** For `wasm`: the byte that is 1, or 3 for shared memory. */
  readonly sharing?: number;
}

/** An argument of a call in a graph. */
export type StoredValue =
  | { readonly literal: Literal }
  /** A parameter of the graph, then the fields that lead from it, then perhaps a view of that array. */
  | {
      readonly parameter: number;
      readonly keys: readonly string[];
      readonly view?: { readonly type: string; readonly shape: readonly number[] } | undefined;
    }
  | { readonly array: number }
  | { readonly items: readonly StoredValue[] }
  | {
      readonly fields: readonly (readonly [string, StoredValue])[];
      readonly class?: StoredClass | undefined;
      /** For a class of the library's: what it inherits, which is built into the kernels. */
      readonly methods?: readonly string[];
    };

export type StoredStep = { readonly args: readonly StoredValue[] } & (
  | { readonly kernel: number }
  /** A method of its first argument. */
  | { readonly method: 'fill' | 'copyTo' | 'clear' | 'deactivateAll' }
);

/** An array among a graph's parameters that its steps were chosen for. */
export interface StoredShaped {
  readonly parameter: number;
  readonly keys: readonly string[];
  /** Its type and shape, as in `f32 [2, 3]`. */
  readonly looks: string;
  /** The position of the first such array that it shares its memory with, which may be its own. */
  readonly first: number;
}

export interface StoredGraph {
  readonly name: string;
  /** For people: the TypeScript of each parameter. */
  readonly parameters: readonly string[];
  readonly steps: readonly StoredStep[];
  /** For a GPU, if operators chose others for one. */
  readonly gpuSteps?: readonly StoredStep[] | undefined;
  readonly fixed?: readonly StoredShaped[] | undefined;
}
