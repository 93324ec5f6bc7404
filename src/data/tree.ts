/** A layout tree, as users hold it. */
import type { Engine } from '../device/engine.ts';
import { Arrangement, DEFAULT_CAPACITY, firstCapacities } from '../layouts/arrangement.ts';
import {
  describeNode,
  type NodeDescription,
  nodeFrom,
  type TypeDescription,
} from '../layouts/description.ts';
import {
  checkChildren,
  type Declaration,
  type Declared,
  type FieldsOf,
  type LayoutNode,
} from '../layouts/nodes.ts';
import { type Field, offsetOf, type Plan, planOf } from '../layouts/plan.ts';
import type { FieldType } from '../records/api.ts';
import { array, bool, struct } from '../records/struct.ts';
import { valueNamed } from '../records/types.ts';
import { DISPOSE } from './api.ts';
import type { FieldsOptions } from './field-api.ts';
import { FieldPlot } from './field-plot.ts';
import { FieldHandle } from './field.ts';
import { checkOptions } from './options.ts';
import { TreeStore } from './tree-store.ts';
import { findCodecNamed } from './types.ts';

declare const declared: unique symbol;

/**
 * Says where some fields lie in one buffer. It holds no memory: `device.fields(tree)` makes the fields.
 *
 * @example
 * const tree = layout(place({ time: f32 }), dense([2, 4], place({ stress: mat(2, 3) })));
 * tree.offsetOf('stress'); // 24
 */
export interface LayoutTree<Fields = Declared> {
  /** The size of the root. The blocks of `pointer` nodes come after it, in the pool. */
  readonly byteLength: number;
  /** The names of its fields, in order of declaration. */
  readonly names: readonly string[];
  /** The byte where a field's first element lies: in the root or, under a `pointer`, in each block. */
  offsetOf(name: keyof Fields & string): number;
  shapeOf(name: keyof Fields & string): readonly number[];
  readonly [declared]?: Fields;
}

export class Tree {
  readonly plan: Plan;
  readonly description: readonly NodeDescription[];
  /** The same for two trees with equal descriptions. */
  readonly key: string;

  constructor(children: readonly Declaration[]) {
    this.plan = planOf(children);
    this.description = children.map(describeNode);
    this.key = JSON.stringify(this.description);
  }

  get byteLength(): number {
    return this.plan.bytes;
  }

  get names(): readonly string[] {
    return this.plan.fields.map(({ name }) => name);
  }

  #field(name: string): Field {
    const field = this.plan.fields.find((one) => one.name === name);
    if (field) return field;
    throw new RangeError(
      `This tree has no field \`${String(name)}\`. Its fields are: ${this.names.join(', ')}.`,
    );
  }

  offsetOf(name: string): number {
    return offsetOf(this.#field(name));
  }

  shapeOf(name: string): readonly number[] {
    return this.#field(name).shape;
  }

  /** `device.fields`. */
  allocate(device: object, engine: Engine, options: FieldsOptions): object {
    const { capacity = DEFAULT_CAPACITY } = checkOptions('fields', options, ['capacity']);
    if (typeof capacity !== 'number' || !(capacity >= 0 && capacity < Infinity))
      throw new RangeError('The option `capacity` must be a number of bytes.');
    const arrangement = new Arrangement(this.plan, firstCapacities(this.plan, capacity));
    if (arrangement.bytes > arrangement.mostBytes)
      throw new RangeError(
        `${arrangement.bytes} bytes are too many: a tree holds fewer than 2^31 of its narrowest numbers.`,
      );
    const store = new TreeStore(device, engine, arrangement);
    const fields = this.plan.fields.map(
      (field) => [field.name, new FieldHandle(new FieldPlot(store, field, this.key))] as const,
    );
    const free = (): void => fields.forEach(([, handle]) => handle.free());
    const all = Object.fromEntries(fields);
    for (const name of ['free', DISPOSE])
      if (!Object.hasOwn(all, name)) Object.defineProperty(all, name, { value: free });
    return all;
  }
}

/**
 * A tree of fields that share one buffer. A kernel's text is the same however they are laid out.
 *
 * @example
 * const tree = layout(pointer([512, 512], dense([8, 8], place({ mass: f32 }))));
 * const { mass } = device.fields(tree); // 4096 by 4096, and empty
 */
export function layout<Children extends readonly LayoutNode<unknown>[]>(
  ...children: Children
): LayoutTree<FieldsOf<Children>> {
  return new Tree(checkChildren('layout', children));
}

/** A struct that is not among the `classes` becomes a class with its name and its fields, and no methods. */
function typeFrom(type: TypeDescription, classes: Readonly<Record<string, unknown>>): FieldType {
  if (typeof type !== 'string') {
    if ('item' in type) return array(typeFrom(type.item, classes), type.length);
    if (Object.hasOwn(classes, type.name)) return classes[type.name] as FieldType;
    const base = struct(
      Object.fromEntries(type.fields.map(([name, inner]) => [name, typeFrom(inner, classes)])),
    );
    return Object.defineProperty(class extends base {}, 'name', { value: type.name });
  }
  return (type === 'bool' ? bool : (findCodecNamed(type)?.type ?? valueNamed(type))) as FieldType;
}

/** The inverse of `Tree.description`. */
export const treeFrom = (description: readonly NodeDescription[], classes = {}): Tree =>
  new Tree(description.map((node) => nodeFrom(node, (type) => typeFrom(type, classes))));
