/**
 * What code at one place may read and write. Generators copy a scope when they enter a block, and add to their copy.
 *
 * - `variables`: `{ name, sort, bits, role }`. A `constant` is only read, a `plain` one is assigned, and a `total`
 *   only grows by terms.
 * - `arrays`: `{ name, Type, length, local }`, readable anywhere. No `length` means `n` elements.
 *   The columns of `structs.js` are among them, if the program has a `struct`.
 * - `owned`: `{ array, at }`, elements that this iteration alone reads and writes.
 * - `position`: the name of an index in `[0, n)` that no other iteration has.
 * - `indices`: more expressions that are known to be in `[0, n)`.
 * - `updates`: makers of the reductions and accumulations of the enclosing parallel loop.
 * - `exits`: makers of the jumps that are allowed here.
 */
export function emptyScope(choices, floatTypes) {
  return {
    choices,
    floatTypes,
    floats: floatTypes.length > 0,
    variables: [],
    arrays: [],
    objects: [],
    helpers: [],
    owned: [],
    indices: [],
    updates: [],
    exits: [],
    loops: 0,
  };
}

export function inner(scope, changes = {}) {
  const { variables, arrays, objects, helpers } = scope;
  return {
    ...scope,
    variables: [...variables],
    arrays: [...arrays],
    objects: [...objects],
    helpers: [...helpers],
    ...changes,
  };
}

export const constant = (name, bits) => ({ name, sort: 'whole', bits, role: 'constant' });

export const withConstants = (scope, bits, ...names) => [
  ...scope.variables,
  ...names.map((name) => constant(name, bits)),
];

/** Limits on what variables and arrays hold, which leave room for sums and products to stay exact. */
export const WORD_BITS = 32;
export const TOTAL_BITS = 50;
export const EXACT_BITS = 53;
export const INDEX_BITS = 15;
export const FLOAT_BITS = 3;
export const FLOAT_FRACTION = 2;

export const INTEGER_TYPES = [
  Int8Array,
  Uint8Array,
  Uint8ClampedArray,
  Int16Array,
  Uint16Array,
  Int32Array,
  Int32Array,
  Uint32Array,
  Uint32Array,
];

export const sortOf = ({ Type }) => (Type.name.startsWith('Float') ? 'float' : 'whole');
