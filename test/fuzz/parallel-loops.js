/**
 * Race-free parallel loops. For the length of one loop, each array is either read anywhere, or owned element by
 * element, or accumulated into; and each outer variable is either read or reduced.
 */
import { replacements } from './fields.js';
import { constant, INDEX_BITS, inner, INTEGER_TYPES, TOTAL_BITS, withConstants } from './scope.js';
import { declaration, preamble, statements, store } from './statements.js';
import { strayAccess } from './stray.js';
import { traceOf } from './trace.js';
import { list, statement } from './tree.js';
import { accumulation, argmin, reduction } from './updates.js';

export const readOnly = (variables) => variables.map((variable) => ({ ...variable, role: 'constant' }));

/** Gives each array and outer variable its part in the next loop. */
export function divide(scope, { bins, sums }, mayPair) {
  const { choices } = scope;
  const long = scope.arrays.filter(({ length }) => !length);
  const written =
    scope.struct && choices.chance(0.25)
      ? long.filter(({ name }) => name === 'items')
      : choices.shuffled(long).slice(0, choices.pick([0, 1, 1, 1, 2]));
  const accumulated = bins.filter(() => choices.chance(0.25));
  const free = choices.shuffled([...scope.variables.filter(({ role }) => role !== 'constant'), ...sums]);
  const reduced = free.splice(0, choices.between(written.length > 0 ? 0 : 1, 2));
  const best = free.find(({ role, sort }) => role === 'plain' && sort !== 'boolean');
  const payload = free.find((other) => other !== best && other.role === 'plain' && other.sort === 'whole');
  const pair = mayPair && best && payload && choices.chance(0.5) ? [best, payload] : [];
  const within = inner(scope, {
    variables: readOnly(
      scope.variables.filter((variable) => !reduced.includes(variable) && !pair.includes(variable)),
    ),
    arrays: scope.arrays.filter((array) => !written.includes(array) && !accumulated.includes(array)),
    exits: [],
    loops: 0,
  });
  const updates = [
    ...reduced.map((variable) => reduction(choices, variable)),
    ...accumulated.map((array) => accumulation(choices, array, scope.struct)),
  ];
  return { within, written, updates, pair };
}

/** The header of a loop, the text that opens its body, and the indices that are in bounds there. */
function domain(choices) {
  const [i, x, y, z] = ['i', 'x', 'y', 'z'].map((stem) => choices.name(stem));
  const c = choices.between(1, 4);
  const flat = (extent, indices = []) => ({
    head: `${i} of parallel(${extent})`,
    names: [i],
    indices,
    row: `((${i} / w) | 0)`,
  });
  const grid = (extents, indices) => ({
    head: `[${y}, ${x}] of parallel(${extents})`,
    opening: `const ${i} = ${y} * w + ${x};`,
    names: [i, y, x],
    indices: [x, y, `${x} * h + ${y}`, `${y} * w + ${x}`, ...indices],
    row: y,
  });
  return choices.weighted([
    [6, () => flat('n')],
    [2, () => flat(`[${c}, n - ${c}]`, [`${i} - ${c}`, `${i} + ${c}`, `${i} + 1`, `${i} - 1`])],
    [
      1,
      () =>
        flat(`Math.floor(n / ${c})`, [`${c} * ${i}`, `${c} * ${i} + ${c - 1}`, `${i} * ${c} + ${c >> 1}`]),
    ],
    [1, () => flat('[Math.max(0, small), n]')],
    [1.5, () => ({ ...flat('h', [`${i} * w`]), row: i })],
    [
      2,
      () =>
        grid('h, w', [
          `${y} * w + Math.min(${x} + 1, w - 1)`,
          `Math.max(${y} - 1, 0) * w + ${x}`,
          `${y} * w + (${x} + w - 1) % w`,
        ]),
    ],
    [
      1.5,
      () =>
        grid('[1, h - 1], [1, w - 1]', [
          `(${y} - 1) * w + ${x}`,
          `${i} + w`,
          `${i} - 1`,
          `(${y} + 1) * w + ${x} + 1`,
        ]),
    ],
    [
      1.5,
      () => ({
        head: `[${z}, ${y}, ${x}] of parallel(${choices.pick(['d, h, w', 'd, h, [1, w]', '[1, d], [0, h - 1], w'])})`,
        opening: `const ${i} = (${z} * h + ${y}) * w + ${x};`,
        names: [i, z, y, x],
        indices: [`${y} * w + ${x}`, `(${x} * h + ${y}) * d + ${z}`],
        row: `(${z} * h + ${y})`,
      }),
    ],
  ]);
}

export function iteration(scope, kernel, pair = []) {
  const { choices } = scope;
  const outer = inner(scope);
  const body = [preamble(scope), statements(scope, choices.between(1, 3), 0, 3)];
  if (kernel.strays > 0) {
    kernel.strays--;
    body.push(strayAccess(scope));
  }
  if (pair.length > 0) body.push(argmin(scope, ...pair));
  if (choices.chance(0.75)) body.push(traceOf(scope, outer));
  // Every target gets a value at the end, so that little of the work before is dead.
  return list([
    body,
    scope.updates.map((update) => update(scope)),
    scope.owned.map((element) => store(scope, element)),
    scope.struct ? replacements(scope) : [],
  ]);
}

export function parallelLoop(scope, kernel) {
  const { choices } = scope;
  const { within, written, updates, pair } = divide(scope, kernel, true);
  const { head, opening = '', names, indices, row } = domain(choices);
  const [position] = names,
    label = choices.chance(0.2) && choices.name('label');
  const body = iteration(
    inner(within, {
      variables: withConstants(within, INDEX_BITS, ...names),
      owned: written.map((array) => ({ array, at: choices.chance(0.85) ? position : `n - 1 - ${position}` })),
      exits: [() => statement`continue${label ? ` ${label}` : ''};`],
      position,
      indices,
      row,
      updates,
    }),
    kernel,
    pair,
  );
  return statement`${label ? `${label}: ` : ''}for (const ${head}) {${opening}\n${body}\n}`;
}

export function groupLoop(scope, kernel) {
  const { choices } = scope;
  const { within, written, updates } = divide(scope, kernel, false);
  const g = choices.name('g'),
    size = choices.pick([1, 5, 16, 24, 64, 100]);
  const shared = {
    name: choices.name('shared'),
    Type: choices.pick([...INTEGER_TYPES, ...scope.floatTypes]),
    length: size,
  };
  const subtotal = { name: choices.name('subtotal'), sort: 'whole', role: 'total', bits: TOTAL_BITS };
  within.variables.push(constant(g, INDEX_BITS));

  const phase = (fills) => {
    const t = choices.name('t'),
      i = choices.name('i');
    const owned = written.map((array) => ({ array, at: i }));
    const body = iteration(
      inner(within, {
        variables: [...readOnly(within.variables), constant(t, 7), constant(i, INDEX_BITS)],
        owned: fills ? [{ array: shared, at: t }] : owned,
        updates: fills ? [reduction(choices, subtotal)] : updates,
        exits: [() => statement`continue;`],
        position: i,
      }),
      kernel,
    );
    return choices.chance(0.5)
      ? statement`for (const ${t} of parallel(${size})) { const ${i} = ${g} * ${size} + ${t}; if (${i} >= n) continue;\n${body}\n}`
      : statement`for (const ${t} of parallel(Math.min(${size}, n - ${g} * ${size}))) { const ${i} = ${g} * ${size} + ${t};\n${body}\n}`;
  };

  const filling = phase(true);
  // Listed three times so that the second phase often reads what the first one wrote.
  within.arrays.push(shared, shared, shared);
  within.variables.push(subtotal);
  const between = [declaration(within), statements(within, 1, 0, 1)];
  const body = list([
    statement`const ${shared.name} = new ${shared.Type.name}(${size});`,
    statement`let ${subtotal.name} = 0;`,
    filling,
    between,
    phase(false),
  ]);
  return statement`for (const ${g} of groups(Math.ceil(n / ${size}))) {\n${body}\n}`;
}
