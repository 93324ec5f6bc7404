/** Finds the classes that a module names. It holds their methods only as compiled code. */
import { findCodecNamed } from '../data/types.ts';
import { type Place, type Schema } from '../records/schema.ts';
import { type StructType, valueNamed } from '../records/types.ts';
import type { StoredClass, StoredSchema } from './manifest.ts';

/** By the names that they had when the module was built. */
export type Classes = Readonly<Record<string, abstract new (...args: never[]) => unknown>>;

export const classNameOf = (prototype: object | null): string =>
  (prototype && Object.getOwnPropertyDescriptor(prototype, 'constructor')?.value?.name) ?? '';

/** Undefined for a class of the user's that was not given. */
export function prototypeOf(stored: StoredClass, classes: Classes): object | undefined {
  if ('name' in stored)
    return Object.hasOwn(classes, stored.name) ? classes[stored.name].prototype : undefined;
  const make = findCodecNamed(stored.value)?.type ?? valueNamed(stored.value);
  return Object.getPrototypeOf((make as () => object)());
}

export function isOfClass(prototype: object | null, stored: StoredClass, classes: Classes): boolean {
  const known = prototypeOf(stored, classes);
  return known ? known === prototype : classNameOf(prototype) === (stored as { name: string }).name;
}

/** Every fact of a schema that code depends on, as text, and its structs in a fixed order. */
export function describeSchema({ tables, bands, regions }: Schema): {
  places: string;
  structs: StructType[];
} {
  const structs: StructType[] = [];
  const describe = ({ type, label, columns, children, target }: Place): unknown[] => {
    if (type.kind === 'struct') structs.push(type);
    return [
      label,
      type.kind === 'scalar' || type.kind === 'value'
        ? type.name
        : type.kind === 'array'
          ? type.length
          : type.kind,
      target,
      columns.map(({ region, offset, strides }) => [region, offset, ...strides]),
      ...[...children.values()].map(describe),
    ];
  };
  const parts = [
    tables.map(({ place }) => describe(place)),
    regions.map(({ band, element }) => [element, bands[band].table, bands[band].rowBytes]),
  ];
  return { places: JSON.stringify(parts), structs };
}

export function fitsSchema(schema: Schema, stored: StoredSchema, classes: Classes): boolean {
  const { places, structs } = describeSchema(schema);
  return (
    places === stored.places &&
    stored.classes.every(
      (name, n) => name === null || isOfClass(structs[n].owner.prototype, { name }, classes),
    )
  );
}
