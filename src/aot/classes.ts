/** How a module names the classes that its kernels meet. */
import { classNameOf } from '../modules/classes.ts';
import type { Description } from '../modules/compounds.ts';
import type { StoredClass, StoredSchema } from '../modules/manifest.ts';
import type { Outlined } from '../records/outline.ts';
import { findType, isBase, valueNamed, type ValueType } from '../records/types.ts';

/** One for each prototype: the matrices of other sizes share theirs. */
const VALUES = ['vec2', 'vec3', 'vec4', 'mat2', 'mat3', 'mat4', 'quat', 'mat(2, 3)'];

export function classOf(prototype: object | null): StoredClass {
  const value = VALUES.find((name) => (findType(valueNamed(name)) as ValueType).prototype === prototype);
  return value ? { value } : { name: classNameOf(prototype) };
}

/** True if the user has given a class anything that code may have been compiled from. */
export function hasMethods(prototype: object | null): boolean {
  if (!prototype || prototype === Object.prototype || isBase(prototype.constructor)) return false;
  const statics = Reflect.ownKeys(prototype.constructor ?? {}).filter(
    (key) => !['length', 'name', 'prototype'].includes(key as string),
  );
  return (
    Reflect.ownKeys(prototype).length > 1 ||
    statics.length > 0 ||
    hasMethods(Object.getPrototypeOf(prototype))
  );
}

/** With a name in place of each prototype. */
export const storedOutline = (outlined: Outlined): Outlined =>
  JSON.parse(
    JSON.stringify(outlined, function (this: Record<string, object | null>, key, value) {
      return key === 'class' ? classOf(this.class) : value;
    }),
  );

/** `isTested` says that the kernel may ask what class an object has. */
export function schemaOf(name: string, { places, structs }: Description, isTested: boolean): StoredSchema {
  const classes = structs.map(({ owner }) => (isTested || hasMethods(owner.prototype) ? owner.name : null));
  return { places, name, classes };
}
