/** The TypeScript types of structs and their fields. */
import type { ScalarType } from '../data/types.ts';

export interface BoolType {
  readonly kind: 'bool';
}

export interface RefType<Target = unknown> {
  readonly kind: 'ref';
  readonly target: Target;
}

export interface ListType<Item = unknown> {
  readonly kind: 'list';
  readonly item: Item;
}

export interface FixedArrayType<Item = unknown> {
  readonly kind: 'array';
  readonly item: Item;
}

declare const held: unique symbol;

export interface HandleField<Handle = unknown> {
  readonly kind: 'handle';
  readonly [held]?: Handle;
}

/** What a field of a struct can be declared as. */
export type FieldType =
  | ScalarType
  | { readonly kind: 'bool' | 'ref' | 'list' | 'array' | 'handle' }
  | ((...components: never) => object)
  | (abstract new (...args: never[]) => StructInstance);

/** What a field of a type holds. */
export type ValueOf<Type> = Type extends BoolType
  ? boolean
  : Type extends HandleField<infer Handle>
    ? Handle
    : Type extends RefType<() => abstract new (...args: never[]) => infer Target>
      ? Target | null
      : Type extends ListType<infer Item>
        ? ValueOf<Item>[]
        : Type extends FixedArrayType<infer Item>
          ? Item extends ScalarType<infer Data>
            ? Data
            : ValueOf<Item>[]
          : Type extends abstract new (...args: never[]) => infer Instance
            ? Instance
            : Type extends (...components: never) => infer Value
              ? Value
              : Type extends ScalarType<ArrayLike<infer Element>>
                ? Element
                : never;

/** What the constructor takes for such a field. */
type Initial<Type> = Type extends FixedArrayType<infer Item> ? ArrayLike<Initial<Item>> : ValueOf<Type>;

export interface StructInstance {
  /** A copy, with its own nested structs and fixed arrays. It shares the targets of references, and lists. */
  clone(): this;
}

/** Where the fields lie in an array of a struct with the layout `'aos'`, in bytes. It is how C would place them. */
export interface StructLayout<Name extends PropertyKey = string> {
  readonly offsets: Readonly<Record<Name, number>>;
  /** From one element to the next. */
  readonly stride: number;
  readonly alignment: number;
}

/** What `struct` gives: a class to extend. */
export interface Struct<Fields> {
  new (fields?: { readonly [Name in keyof Fields]?: Initial<Fields[Name]> | undefined }): {
    -readonly [Name in keyof Fields]: ValueOf<Fields[Name]>;
  } & StructInstance;
  readonly layout: StructLayout<keyof Fields>;
}
