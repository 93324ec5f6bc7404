/**
 * A random struct class, and arrays of it. Each field counts as an array of its own, so it joins a scope as one: a
 * column, `{ name, Type, length, field, kind, size }`, whose `name` is that of the array of structs.
 */
import * as isokernel from 'isokernel';
import { Choices } from './choices.js';
import { sortOf } from './scope.js';

const TYPE_NAMES = {
  Int8Array: 'i8',
  Uint8Array: 'u8',
  Uint8ClampedArray: 'u8c',
  Int16Array: 'i16',
  Uint16Array: 'u16',
  Int32Array: 'i32',
  Uint32Array: 'u32',
  Float32Array: 'f32',
  Float64Array: 'f64',
};

const NESTED = 'inner.';

export const isNested = ({ field }) => field.startsWith(NESTED);

/** A field's name within its own class. */
export const leafOf = ({ field }) => field.replace(NESTED, '');

/** The name of a field's method, which both `Item` and, for a nested field, `Inner` have. */
export const methodOf = (verb, column) => `${verb}${leafOf(column).toUpperCase()}`;

function typeOf({ kind, Type, size }) {
  if (kind === 'scalar') return TYPE_NAMES[Type.name];
  return { bool: 'bool', vector: `vec${size}`, array: `array(${TYPE_NAMES[Type.name]}, ${size})` }[kind];
}

function methodsOf(column) {
  if (column.kind === 'array') return [];
  const own = `this.${leafOf(column)}`;
  const sum = column.kind === 'vector' ? `${own} = ${own}.add(value)` : `${own} += value`;
  return [
    `get ${methodOf('current', column)}() { return ${own}; }`,
    `${methodOf('either', column)}(other, mine) { if (mine) return ${own}; return other.${leafOf(column)}; }`,
    `${methodOf('set', column)}(value) { ${own} = value; }`,
    `${methodOf('add', column)}(value) { ${sum}; }`,
  ];
}

function forwardersOf(column) {
  if (column.kind === 'array') return [];
  const [current, either] = [methodOf('current', column), methodOf('either', column)];
  return [
    `get ${current}() { return this.inner.${current}; }`,
    `${either}(other, mine) { return this.inner.${either}(other.inner, mine); }`,
    ...['set', 'add']
      .map((verb) => methodOf(verb, column))
      .map((name) => `${name}(value) { this.inner.${name}(value); }`),
  ];
}

/** The text of the classes. With `kernelText`, it has only the methods that are named there. */
export function classesOf({ fields, linked }, kernelText) {
  const [nested, plain] = [fields.filter(isNested), fields.filter((field) => !isNested(field))];
  const isNamed = (method) => kernelText?.includes(/(\w+)\(/.exec(method)[1]) ?? true;
  const declare = (name, own, more, methods) =>
    `class ${name} extends struct({ ${[...own.map((one) => `${leafOf(one)}: ${typeOf(one)}`), ...more].join(', ')} }) {
      ${[...own.flatMap(methodsOf), ...methods].filter(isNamed).join('\n')}
    }`;
  const more = ['inner: Inner', ...(linked ? ['next: ref(() => Item)'] : [])];
  return `${declare('Inner', nested, [], [])}\n${declare('Item', plain, more, nested.flatMap(forwardersOf))}`;
}

/** Gives `{ fields, linked, home, uses }`. `home` is where the arrays are kept, and `uses` is the kernel's option. */
export function generateStruct(choices, typeFrom, floatTypes) {
  const fields = choices.repeat(3, 6, (_, at) => ({
    field: `${at === 0 || (at > 1 && choices.chance(0.3)) ? NESTED : ''}${'abcdef'[at]}`,
    ...choices.weighted([
      [6, () => ({ kind: 'scalar', Type: typeFrom() })],
      [0.7, () => ({ kind: 'bool', Type: Uint8Array })],
      [1.5, () => ({ kind: 'array', Type: typeFrom(), size: choices.pick([2, 3, 4, 9]) })],
      [
        floatTypes.includes(Float32Array) && 4,
        () => ({ kind: 'vector', Type: Float32Array, size: choices.between(2, 4) }),
      ],
    ]),
  }));
  const struct = { fields, linked: choices.chance(0.3), home: choices.pick(['host', 'aos', 'aos', 'soa']) };
  const text = `${classesOf(struct)}\nreturn () => ({ parallel, groups, vec2, vec3, vec4, Inner, Item });`;
  return { ...struct, uses: new Function(...Object.keys(isokernel), text)(...Object.values(isokernel)) };
}

export const columnsOf = ({ name, length, struct }) => struct.fields.map((one) => ({ name, length, ...one }));

const holderOf = (item, column) => (isNested(column) ? item.inner : item);

/** The input for an array of structs is a seed for each element, so that it shrinks as numbers do. 0 gives zeros. */
export function instancesOf({ fields, linked, uses }, seeds) {
  const items = Array.from(seeds, () => new (uses().Item)());
  for (const [at, item] of items.entries()) {
    if (seeds[at] === 0) continue;
    const choices = new Choices(seeds[at]);
    for (const column of fields) {
      const { kind, size, Type } = column;
      const number = () =>
        sortOf(column) === 'float'
          ? choices.between(-32, 32) / 4
          : choices.between(0, choices.pick([9, 2 ** (8 * Type.BYTES_PER_ELEMENT) - 1]));
      holderOf(item, column)[leafOf(column)] = {
        scalar: number,
        bool: () => choices.chance(0.5),
        array: () => Type.from({ length: size }, number),
        vector: () => isokernel[`vec${size}`](...choices.repeat(size, size, number)),
      }[kind]();
    }
    if (linked && choices.chance(0.8)) item.next = choices.pick(items);
  }
  return items;
}

/** Each column's numbers, for a comparison. */
export function contentsOf({ fields, linked }, items) {
  const numbersOf = (value) => (typeof value === 'object' ? Object.values(value) : Number(value));
  const places = new Map(items.map((item, at) => [item, at]));
  return Object.fromEntries([
    ...fields.map((one) => [one.field, items.flatMap((item) => numbersOf(holderOf(item, one)[leafOf(one)]))]),
    ...(linked ? [['next', items.map(({ next }) => places.get(next) ?? -1)]] : []),
  ]);
}
