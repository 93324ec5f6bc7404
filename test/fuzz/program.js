/** Whole kernels: their parameters, their stages, and their text. */
import { boundedIndex } from './elements.js';
import { condition } from './expressions.js';
import { steppedGroups } from './groups.js';
import { groupLoop, parallelLoop } from './parallel-loops.js';
import { constant, emptyScope, INDEX_BITS, inner, INTEGER_TYPES, sortOf, withConstants } from './scope.js';
import { declaration, helper, statements, store } from './statements.js';
import { SPILL } from './stray.js';
import { columnsOf, generateStruct } from './structs.js';
import { TRACE } from './trace.js';
import { fixed, list, print, statement } from './tree.js';

/** `n` is the length of the data arrays, and equals `d * h * w`. */
export const SCALARS = [
  ...['d', 'h', 'w', 'n'].map((name) => constant(name, INDEX_BITS)),
  constant('small', 7),
  constant('medium', 32),
  constant('large', 44),
  { name: 'ratio', sort: 'float', role: 'constant' },
  { name: 'flag', sort: 'boolean', role: 'constant' },
];

const ECHO = { name: 'echo', Type: Int32Array, length: 1 };

function stage(scope, kernel, depth) {
  const { choices } = scope;
  const nested = (changes) => list(stages(inner(scope, changes), kernel, depth - 1, 2));
  return choices.weighted([
    [10, () => parallelLoop(scope, kernel)],
    [1.5, () => groupLoop(scope, kernel)],
    [kernel.groups && 25, () => steppedGroups(scope, kernel)],
    [
      depth > 0 && 1.5,
      () => {
        const step = choices.name('step');
        return statement`for (let ${step} = 0; ${step} < ${choices.pick([2, 3, '(small & 3)'])}; ${step}++) {\n${nested({ variables: withConstants(scope, 2, step) })}\n}`;
      },
    ],
    [depth > 0 && 0.7, () => statement`if (${condition(scope, 1)}) {\n${nested()}\n}`],
  ]);
}

function stages(scope, kernel, depth, most) {
  const { choices } = scope;
  const [table] = scope.arrays;
  return choices.repeat(1, most, () => [
    choices.chance(0.3) ? statements(scope, 1, 1, 2) : [],
    choices.chance(0.1) ? store(scope, { array: table, at: boundedIndex(scope, table.length, 1) }) : [],
    stage(scope, kernel, depth),
  ]);
}

/** A random race-free kernel, as `{ arrays, floats, struct, tree }`. */
export function generateProgram(choices, { f64 = true } = {}, { structs, groups } = {}) {
  const Widest = f64 ? Float64Array : Float32Array;
  const floatTypes = choices.pick([
    [],
    [],
    [],
    [Float32Array],
    [Float32Array],
    [Widest],
    [Float32Array, Widest],
  ]);
  const typeFrom = (types) => choices.pick(floatTypes.length > 0 && choices.chance(0.4) ? floatTypes : types);
  // A clamped accumulation depends on the order of its terms.
  const wrapping = INTEGER_TYPES.filter((Type) => Type !== Uint8ClampedArray);
  const table = { name: 'table', Type: typeFrom(INTEGER_TYPES), length: choices.pick([4, 13, 16, 256]) };
  const data = ['first', 'second', 'third', 'fourth'].map((name) => ({
    name,
    Type: typeFrom(INTEGER_TYPES),
  }));
  const bins = ['bins', 'counts'].map((name) => ({
    name,
    Type: typeFrom(wrapping),
    length: choices.pick([1, 7, 8, 64]),
  }));

  const struct = structs ? generateStruct(choices, () => typeFrom(INTEGER_TYPES), floatTypes) : undefined;
  const records = (struct ? [{ name: 'items' }, { name: 'others' }, { name: 'cells', length: 7 }] : []).map(
    (array) => ({ ...array, Type: Int32Array, struct }),
  );
  const columns = records.flatMap(columnsOf);
  const sumsInto = [
    ...bins,
    ...columns.filter(({ length, kind, Type }) => length && kind !== 'bool' && Type !== Uint8ClampedArray),
  ];

  const scope = emptyScope(choices, floatTypes);
  scope.variables.push(...SCALARS);
  // Declared before anything that a loop writes is in scope, so that any loop may call it.
  const helpers = choices.repeat(0, 1, () => helper(scope));
  // Sums of floats outgrow the bounds that keep products exact, so they are results and never operands.
  const sums = scope.floats ? [{ name: 'sum', sort: 'float', role: 'total' }] : [];
  scope.arrays.push(table, ...data, ...sumsInto.filter((array) => sortOf(array) === 'whole'));
  scope.arrays.push(...columns.filter(({ length }) => !length));
  scope.struct = struct;

  const kernel = { bins: sumsInto, sums, groups, strays: choices.chance(0.1) ? 1 : 0 };
  const body = list([
    helpers,
    sums.map(({ name }) => statement`let ${name} = 0;`),
    choices.repeat(2, 5, () => declaration(scope)),
    stages(scope, kernel, 1, choices.pick([1, 2, 3])),
  ]);
  const results = [...scope.variables.filter(({ role }) => role !== 'constant'), ...sums].map(
    ({ name }) => fixed`${name}`,
  );
  return {
    arrays: [...data, table, ...bins, ...records, TRACE, SPILL, ECHO],
    floats: floatTypes.length > 0,
    struct,
    tree: fixed`${body}\nreturn { ${list(results, ', ')} };`,
  };
}

/** The kernel as text, plain and with the oracle's checks, and the parameters that it still uses. */
export function render({ arrays, struct, tree }) {
  const finish = (text) => text.replace(/\nreturn \{ {2}\};$/, '');
  const plain = finish(print(tree));
  const used = ({ name }) => new RegExp(`\\b${name}\\b`).test(plain);
  const scalars = SCALARS.filter(used),
    parameters = [...scalars, ...arrays.filter(used)];

  // A scalar is a float unless it reaches an integer store or the like, and floats round in f32 and in division.
  const wholes = scalars.filter(({ sort }) => sort === 'whole').map(({ name }) => name);
  const rounds =
    wholes.length > 0 &&
    (/Float32Array| \/ /.test(plain) ||
      [...parameters, ...(struct?.fields ?? [])].some(({ Type }) => Type === Float32Array));
  const opening = rounds ? `${ECHO.name}[0] = ${wholes.join(' ^ ')};\n` : '';
  if (rounds) parameters.push(ECHO);

  const wrap = (body) => `(${parameters.map(({ name }) => name).join(', ')}) => {\n${opening}${body}\n}`;
  return { parameters, text: wrap(plain), checkedText: wrap(finish(print(tree, true))) };
}
