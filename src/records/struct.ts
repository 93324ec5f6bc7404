/** Struct classes, their instances on the host, and the types of their fields. */
import { type Element, isBig } from '../ir/types.ts';
import { constructorOf } from '../ir/views.ts';
import { CONVERSIONS } from '../std/conversions.ts';
import type { BoolType, FieldType, FixedArrayType, ListType, RefType, Struct, StructLayout } from './api.ts';
import { Code, generated, member } from './code.ts';
import {
  type DataType,
  declareBase,
  declareType,
  findType,
  isBase,
  measure,
  type StructClass,
  structOf,
  type StructType,
  typeOf,
} from './types.ts';

export type Fields = Record<string, unknown>;

/** Given to a constructor for an instance whose fields are about to be set. */
const BLANK = Object.freeze({});

const fieldGetters = new WeakSet<object>();

/** Whole fields are accessors that convert as the device does. To a kernel they are plain data. */
export const isFieldGetter = (get: object | undefined): boolean => !!get && fieldGetters.has(get);

function accessorOf(get: () => unknown, set: (value: unknown) => void): PropertyDescriptor {
  fieldGetters.add(get);
  return { get, set, enumerable: true, configurable: true };
}

function zeroOf(type: DataType): unknown {
  switch (type.kind) {
    case 'scalar':
      return isBig(type.element) ? 0n : 0;
    case 'bool':
      return false;
    case 'value':
      return type.make();
    case 'ref':
      return null;
    case 'handle':
      return type.find(0);
    case 'list':
      return [];
    default:
      return copyOf(type, undefined, '');
  }
}

/** What a new instance keeps of a value: nested structs and fixed arrays are its own. */
function copyOf(type: DataType, value: unknown, name: string): unknown {
  if (type.kind === 'struct') return copierOf(type)(value ?? BLANK);
  if (type.kind !== 'array') return value === undefined ? zeroOf(type) : value;
  const { item, length } = type;
  const items = value as ArrayLike<number> | undefined;
  if (value !== undefined && items?.length !== length)
    throw new RangeError(`\`${name}\` holds ${length} elements, but ${items?.length ?? 'none'} are given.`);
  if (item.kind === 'scalar') return new (constructorOf(item.element))((items ?? length) as number);
  const copy: unknown[] = [];
  for (let n = 0; n < length; n++) copy.push(copyOf(item, items?.[n], name));
  // `push` leaves room to grow, which every instance would keep.
  return copy.slice();
}

/** Code for the copy of a field of `given`. */
const fieldCopy = (code: Code, name: string, type: DataType): string =>
  `${code.use(copyOf)}(${code.use(type)}, given${member(name)}, ${code.use(name)})`;

const copierOf = generated<StructType, (given: unknown) => object>((type, code) => {
  const fields = [...type.fields].map(
    ([name, inner]) => `copy${member(name)} = ${fieldCopy(code, name, inner)};`,
  );
  return `(given) => { const copy = ${code.use(blankMakerOf(type))}(); ${fields.join(' ')} return copy; }`;
});

/** A constructor that the user wrote is passed over. Without one, private members and class fields are set up. */
export function blankMakerOf({ owner }: StructType): () => object {
  let [base, isPlain] = [owner, true];
  for (; !isBase(base); base = Object.getPrototypeOf(base))
    isPlain &&= /^class\b/.test(String(base)) && !/(?<!\.)\bconstructor\s*\(/.test(String(base));
  return isPlain ? () => new owner(BLANK) : () => Reflect.construct(base, [BLANK], owner);
}

export function clone(this: object): unknown {
  return copyOf(structOf(Object.getPrototypeOf(this))!, this, '');
}

type Inspect = (value: unknown, options: object) => string;

/** Node would show a whole field as `[Getter/Setter]`. */
function show(this: object, depth: number | null, options: object, inspect: Inspect): string {
  const [{ name }, left] = [this.constructor, Math.min(depth ?? Infinity, 4)];
  return left < 0 ? `[${name}]` : `${name} ${inspect({ ...this }, { ...options, depth: left })}`;
}

function baseFor(fields: StructType['fields']): StructClass {
  const code = new Code();
  const check = (given: unknown, { name: owner }: StructClass): void => {
    if (typeof given !== 'object' || given === null)
      throw new TypeError(`\`new ${owner}\` takes an object with its fields.`);
    if (!(given instanceof base))
      for (const name in given) if (!fields.has(name)) throw new TypeError(unknownField(owner, fields, name));
  };
  const blank = `given === ${code.use(BLANK)}`;
  const parts = [...fields].map(([name, type], n) => {
    const [field, copy] = [`this${member(name)}`, fieldCopy(code, name, type)];
    const convert = type.kind === 'scalar' && CONVERSIONS[type.element];
    if (!convert) return { members: '', start: `${field} = ${blank} ? undefined : ${copy};` };
    return {
      members: `#whole${n};
        static #accessor${n} = ${code.use(accessorOf)}(
          function () { return this.#whole${n}; },
          function (value) { this.#whole${n} = ${code.use(convert)}(value); });`,
      start: `Object.defineProperty(this, ${code.use(name)}, Struct.#accessor${n}); if (!(${blank})) ${field} = ${copy};`,
    };
  });
  const base = code.evaluate<StructClass>(`class Struct {
    ${parts.map(({ members }) => members).join('\n')}
    constructor(given = {}) {
      if (!(${blank})) ${code.use(check)}(given, new.target);
      ${parts.map(({ start }) => start).join('\n')}
    }
  }`);
  return base;
}

export const unknownField = (owner: string, fields: StructType['fields'], name: string): string =>
  `\`${owner}\` has no field \`${name}\`. Its fields are: ${[...fields.keys()].join(', ')}.`;

/**
 * A class to extend, whose instances can be stored in device arrays. Its methods run on the host and in kernels.
 *
 * @example
 * class Particle extends struct({ pos: vec3, mass: f32 }) {
 *   move(by: Vec3): void {
 *     this.pos = this.pos.add(by);
 *   }
 * }
 * const particles = device.from([new Particle({ mass: 2 })]);
 */
export function struct<Declared extends Record<string, FieldType>>(declared: Declared): Struct<Declared> {
  const names = typeof declared === 'object' && declared !== null ? Object.keys(declared) : [];
  if (names.length === 0) throw new TypeError('`struct` takes an object with the type of each field.');
  const taken = names.find((name) => name === 'clone' || name in Object.prototype || /^(#|\d|$)/.test(name));
  if (taken !== undefined) throw new TypeError(`A field of a struct cannot be named \`${taken}\`.`);
  const fields = new Map(names.map((name) => [name, typeOf(declared[name], `The field \`${name}\``)]));
  const base = baseFor(fields);
  declareBase(base, fields);
  const { stride, alignment, offsets } = measure(findType(base)!);
  const layout: StructLayout = Object.freeze({
    offsets: Object.freeze(Object.fromEntries(names.map((name, n) => [name, offsets[n]]))),
    stride,
    alignment,
  });
  const method = (value: unknown): PropertyDescriptor => ({ value, writable: true, configurable: true });
  Object.defineProperties(base.prototype, {
    clone: method(clone),
    [Symbol.for('nodejs.util.inspect.custom')]: method(show),
  });
  return Object.assign(base, { layout }) as unknown as Struct<Declared>;
}

/**
 * A field that is true or false, in one byte.
 *
 * @example
 * class Cell extends struct({ alive: bool }) {}
 */
export const bool: BoolType = declareType({ kind: 'bool' }, { kind: 'bool', name: 'bool' });

/**
 * A field with a fixed number of items. Numbers are held in a typed array.
 *
 * @example
 * class Triangle extends struct({ corners: array(vec3, 3), colour: array(u8, 4) }) {}
 */
export function array<Item extends FieldType>(item: Item, length: number): FixedArrayType<Item> {
  const type = typeOf(item, 'The item of `array`');
  if (!Number.isSafeInteger(length) || length < 1)
    throw new RangeError('The length of `array` must be a whole number, one or more.');
  const name = `array(${type.name}, ${length})`;
  return declareType({ kind: 'array', item }, { kind: 'array', name, item: type, length });
}

/**
 * A field with any number of items, which each object sets for itself on the host.
 *
 * @example
 * class Face extends struct({ vertices: list(ref(() => Vertex)) }) {}
 */
export function list<Item extends FieldType>(item: Item): ListType<Item> {
  const type = typeOf(item, 'The item of `list`');
  return declareType({ kind: 'list', item }, { kind: 'list', name: `list(${type.name})`, item: type });
}

/**
 * A field that holds another object or null. The function lets a class name itself, or one that comes later.
 *
 * @example
 * class Link extends struct({ value: f32, next: ref(() => Link) }) {}
 */
export function ref<Target extends () => void>(target: Target): RefType<Target> {
  const mistake = '`ref` takes a function that gives the class of a struct, as in `ref(() => Node)`.';
  if (typeof target !== 'function' || findType(target)) throw new TypeError(mistake);
  const resolve = (): StructType => {
    const type = findType(target());
    if (type?.kind !== 'struct') throw new TypeError(mistake);
    return type;
  };
  return declareType({ kind: 'ref', target }, { kind: 'ref', name: 'ref', target: resolve });
}

/** What an element holds once a value is stored in it. Floats are left as they are. */
export const storedAs = (element: Element, value: unknown): unknown =>
  CONVERSIONS[element]?.(value as never) ?? value;
