/** A layout tree as plain data that survives JSON, and back. */
import type { FieldType } from '../records/api.ts';
import { type DataType, findType } from '../records/types.ts';
import { container, type ContainerKind, type Declaration, place } from './nodes.ts';

/** A name such as `'f32'`, `'bool'`, `'vec3'` or `'mat(2, 3)'`; a fixed array; or a struct. */
export type TypeDescription =
  | string
  | { readonly item: TypeDescription; readonly length: number }
  | { readonly name: string; readonly fields: readonly (readonly [name: string, type: TypeDescription])[] };

export type NodeDescription =
  | { readonly kind: 'place'; readonly fields: readonly (readonly [name: string, type: TypeDescription])[] }
  | {
      readonly kind: ContainerKind;
      readonly shape: readonly number[];
      readonly children: readonly NodeDescription[];
    };

function describeType(type: DataType): TypeDescription {
  if (type.kind === 'array') return { item: describeType(type.item), length: type.length };
  if (type.kind !== 'struct') return type.name;
  return { name: type.name, fields: [...type.fields].map(([name, inner]) => [name, describeType(inner)]) };
}

export const describeNode = (node: Declaration): NodeDescription =>
  node.kind === 'place'
    ? { kind: node.kind, fields: node.fields.map(([name, key]) => [name, describeType(findType(key)!)]) }
    : { kind: node.kind, shape: node.shape, children: node.children.map(describeNode) };

/** Checks it as the constructors do. `typeFor` gives the type that a description stands for. */
export function nodeFrom(node: NodeDescription, typeFor: (type: TypeDescription) => FieldType): Declaration {
  if (node.kind === 'place')
    return place(Object.fromEntries(node.fields.map(([name, type]) => [name, typeFor(type)]))) as Declaration;
  const children = node.children.map((child) => nodeFrom(child, typeFor));
  return container(node.kind, node.shape, children);
}
