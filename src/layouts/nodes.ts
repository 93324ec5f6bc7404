/** The nodes of a layout tree, as users declare them. */
import { MAX_LENGTH } from '../ir/types.ts';
import type { FieldType } from '../records/api.ts';
import { type DataType, typeOf } from '../records/types.ts';

export type ContainerKind = 'dense' | 'bitmasked' | 'pointer' | 'dynamic';

export type Declaration =
  | { readonly kind: 'place'; readonly fields: readonly (readonly [name: string, type: FieldType])[] }
  | {
      readonly kind: ContainerKind;
      readonly shape: readonly number[];
      readonly children: readonly Declaration[];
    };

/** For the type checker: each field's type, and an item for each of its axes: above any `dynamic`, and from there on. */
export type Declared = Record<string, { type: FieldType; axes: unknown[]; rest: [] }>;

declare const declared: unique symbol;

/** A part of a layout tree, from `dense`, `bitmasked`, `pointer`, `dynamic` or `place`. */
export interface LayoutNode<Fields = Declared> {
  readonly kind: ContainerKind | 'place';
  readonly [declared]?: Fields;
}

type Intersection<Union> = (Union extends unknown ? (one: Union) => void : never) extends (
  all: infer All,
) => void
  ? All
  : never;

type FieldsIn<Node> = Node extends LayoutNode<infer Fields> ? Fields : never;

export type FieldsOf<Children extends readonly unknown[]> = Intersection<FieldsIn<Children[number]>>;

type Shape = number | readonly number[];
type Axes = readonly unknown[];
type Children = readonly LayoutNode<unknown>[];

/** The axes of a node are shared with those below it, down to a `dynamic`, which starts its own after them. */
type Longer<A extends Axes, B extends Axes> = number extends A['length'] | B['length']
  ? unknown[]
  : keyof [...B] extends keyof [...A]
    ? A
    : B;

/** Without the extents, so that two trees with the same fields have one type. */
type AxesOf<Extents> = Extents extends Axes ? { -readonly [Axis in keyof Extents]: number } : [number];

type Under<Extents extends Shape, Fields> = {
  [Name in keyof Fields]: Fields[Name] extends {
    type: infer Type;
    axes: infer Own extends Axes;
    rest: infer Rest;
  }
    ? { type: Type; axes: Longer<AxesOf<Extents>, Own>; rest: Rest }
    : never;
};

type InList<Fields> = {
  [Name in keyof Fields]: Fields[Name] extends {
    type: infer Type;
    axes: infer Own extends Axes;
    rest: infer Rest extends Axes;
  }
    ? { type: Type; axes: []; rest: [number, ...Own, ...Rest] }
    : never;
};

function isPlain(type: DataType): boolean {
  if (type.kind === 'struct') return [...type.fields.values()].every(isPlain);
  return type.kind === 'array' ? isPlain(type.item) : ['scalar', 'bool', 'value'].includes(type.kind);
}

const nodes = /* @__PURE__ */ new WeakSet<object>();

function node<Node>(declaration: Declaration): Node {
  nodes.add(Object.freeze(declaration));
  return declaration as Node;
}

export function checkChildren(caller: string, children: readonly unknown[]): readonly Declaration[] {
  if (children.length > 0 && children.every((child) => nodes.has(child as object)))
    return Object.freeze(children as Declaration[]);
  throw new TypeError(
    `\`${caller}\` needs one or more nodes from \`dense\`, \`bitmasked\`, \`pointer\`, \`dynamic\` or \`place\`, ` +
      'such as `place({ mass: f32 })`.',
  );
}

export function container<Node>(kind: ContainerKind, shape: unknown, children: readonly unknown[]): Node {
  const extents: unknown[] = Array.isArray(shape) ? Array.from(shape) : [shape];
  if (extents.length === 0 || extents.some((extent) => typeof extent !== 'number'))
    throw new TypeError(`The first argument of \`${kind}\` is its shape: a number, or a list of them.`);
  const isExtent = (one: number): boolean => Number.isInteger(one) && one >= 1 && one < MAX_LENGTH;
  if (!(extents as number[]).every(isExtent))
    throw new RangeError(
      `An extent of \`${kind}\` must be a whole number from 1 to 2^31 - 1, but the shape is [${extents.join(', ')}].`,
    );
  if (kind === 'dynamic' && extents.length > 1)
    throw new RangeError(
      '`dynamic` has one extent, the most items in a list. For a grid of lists, put it in `dense`.',
    );
  return node({ kind, shape: Object.freeze(extents as number[]), children: checkChildren(kind, children) });
}

/**
 * The fields of each cell of the nodes around it. Those of one `place` lie together, as in a C struct.
 *
 * @example
 * layout(dense(1000, place({ position: vec3, mass: f32 })));
 */
export function place<Types extends Record<string, FieldType>>(
  types: Types,
): LayoutNode<{ [Name in keyof Types]: { type: Types[Name]; axes: []; rest: [] } }> {
  const fields = typeof types === 'object' && types !== null ? Object.entries(types) : [];
  if (fields.length === 0) throw new TypeError('`place` takes an object with the type of each field.');
  for (const [name, type] of fields) {
    if (!isPlain(typeOf(type, `The field \`${name}\``)))
      throw new TypeError(
        `The field \`${name}\` holds references, lists or images, which a layout tree cannot. Use indices, or \`dynamic\`.`,
      );
  }
  return node({ kind: 'place', fields });
}

/**
 * Cells that lie end to end and are always active. One inside another gives blocks.
 *
 * @example
 * layout(dense([64, 64], dense([8, 8], place({ heat: f32 })))); // 512 by 512, in tiles
 */
export function dense<const Extents extends Shape, Inner extends Children>(
  shape: Extents,
  ...children: Inner
): LayoutNode<Under<Extents, FieldsOf<Inner>>> {
  return container('dense', shape, children);
}

/**
 * Cells that lie as those of `dense` do, with a bit each that says whether it is active.
 *
 * @example
 * layout(bitmasked([512, 512], place({ alive: u8 })));
 */
export function bitmasked<const Extents extends Shape, Inner extends Children>(
  shape: Extents,
  ...children: Inner
): LayoutNode<Under<Extents, FieldsOf<Inner>>> {
  return container('bitmasked', shape, children);
}

/**
 * Cells that take memory only while they are active. Each is a block from the tree's pool.
 *
 * @example
 * layout(pointer([512, 512], dense([8, 8], place({ mass: f32 }))));
 */
export function pointer<const Extents extends Shape, Inner extends Children>(
  shape: Extents,
  ...children: Inner
): LayoutNode<Under<Extents, FieldsOf<Inner>>> {
  return container('pointer', shape, children);
}

/**
 * A list of up to `most` cells, which kernels append to. It adds an extent after those of the nodes around it.
 *
 * @example
 * layout(dense([64, 64], dynamic(100, place({ members: i32 })))); // members[i][j].push(id)
 */
export function dynamic<Inner extends Children>(
  most: number | readonly [number],
  ...children: Inner
): LayoutNode<InList<FieldsOf<Inner>>> {
  return container('dynamic', most, children);
}
