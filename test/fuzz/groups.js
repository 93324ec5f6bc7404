/**
 * Groups of many steps. From one inner loop to the next, each of a group's arrays and variables may change its part,
 * and each element may change its owner, so a barrier that is missing shows.
 */
import { boundedIndex } from './elements.js';
import { condition } from './expressions.js';
import { divide, iteration, readOnly } from './parallel-loops.js';
import { constant, INDEX_BITS, inner, INTEGER_TYPES, sortOf, withConstants } from './scope.js';
import { declaration, statements, store } from './statements.js';
import { traceOf } from './trace.js';
import { list, statement } from './tree.js';
import { accumulation, reduction } from './updates.js';

/** The header of an inner loop, which gives `t` each value below `count`. */
function heading(choices, t, { size, count }) {
  const [y, x] = [choices.name('y'), choices.name('x')];
  return choices.weighted([
    [2, () => `for (const ${t} of parallel(${count})) {`],
    [2, () => `for (const ${t} of parallel(${size})) { if (${t} >= ${count}) continue;`],
    [
      size % 4 === 0 && 1,
      () =>
        `for (const [${y}, ${x}] of parallel(${size / 4}, 4)) { const ${t} = ${y} * 4 + ${x}; if (${t} >= ${count}) continue;`,
    ],
  ]);
}

function phase(scope, group) {
  const { choices } = scope;
  const { kernel, size, count, start } = group;
  const [t, i] = [choices.name('t'), choices.name('i')];
  const [filled, summed] = choices.shuffled([...group.shared, undefined]);
  const isSummable = summed && sortOf(summed) === 'whole' && summed.Type !== Uint8ClampedArray;
  const bins = isSummable && choices.chance(0.6) ? [summed] : [];
  const free = choices.shuffled(scope.variables.filter(({ role }) => role !== 'constant'));
  const reduced = free.splice(0, choices.between(0, 2));
  const best = free.find(({ role, sort }) => role === 'plain' && sort !== 'boolean');
  const payload = free.find((other) => other !== best && other.role === 'plain' && other.sort === 'whole');
  const pair = best && payload && choices.chance(0.5) ? [best, payload] : [];
  const at = choices.pick([i, `${start} + ${count} - 1 - ${t}`]);
  const readable = scope.variables.filter((one) => !reduced.includes(one) && !pair.includes(one));
  const body = iteration(
    inner(scope, {
      variables: [...readOnly(readable), constant(t, 9), constant(i, INDEX_BITS)],
      arrays: scope.arrays.filter((array) => array !== filled && !bins.includes(array)),
      owned: [
        ...(filled ? [{ array: filled, at: choices.pick([t, t, `${size - 1} - ${t}`]) }] : []),
        ...group.written.filter(() => choices.chance(0.6)).map((array) => ({ array, at })),
      ],
      updates: [
        ...scope.updates.filter(() => choices.chance(0.4)),
        ...reduced.map((variable) => reduction(choices, variable)),
        ...bins.map((array) => accumulation(choices, array)),
      ],
      exits: [() => statement`continue;`],
      position: i,
      loops: 2,
    }),
    kernel,
    pair,
  );
  return statement`${heading(choices, t, group)} const ${i} = ${start} + ${t};\n${body}\n}`;
}

/** Folds the upper half of an array onto the lower, again and again. */
function halving({ choices }, { name, length }) {
  const [half, t] = [choices.name('half'), choices.name('t')];
  return statement`for (let ${half} = ${length >> 1}; ${half} > 0; ${half} >>= 1)
    for (const ${t} of parallel(${half})) ${name}[${t}] = Math.${choices.pick(['min', 'max'])}(${name}[${t}], ${name}[${t} + ${half}]);`;
}

function steps(scope, group, depth, most) {
  const { choices } = scope;
  const nested = (changes) => list(steps(inner(scope, changes), group, depth - 1, 2));
  const shared = () => choices.pick(group.shared);
  return choices.repeat(Math.ceil(most / 2), most, () =>
    choices.weighted([
      [5, () => phase(scope, group)],
      [2, () => statements(scope, 1, 1, 2)],
      [1, () => store(scope, { array: shared(), at: boundedIndex(scope, group.size, 1) })],
      [0.7, () => halving(scope, shared())],
      [depth > 0 && 0.7, () => statement`if (${condition(scope, 1)}) {\n${nested()}\n}`],
      [
        depth > 0 && 1,
        () => {
          const round = choices.name('round');
          const exits = [...scope.exits, () => statement`break;`];
          return statement`for (let ${round} = 0; ${round} < ${choices.pick([2, `(${group.start} % 3)`])}; ${round}++) {\n${nested({ variables: withConstants(scope, 2, round), exits })}\n}`;
        },
      ],
    ]),
  );
}

export function steppedGroups(scope, kernel) {
  const { choices } = scope;
  const { within, written, updates } = divide(scope, kernel, false);
  const [g, row, start, count] = ['g', 'row', 'start', 'count'].map((stem) => choices.name(stem));
  const size = choices.pick([1, 5, 16, 24, 64, 100, 300]);
  const opening = choices.chance(0.7)
    ? `for (const ${g} of groups(Math.ceil(n / ${size}))) {
        const ${start} = ${g} * ${size}, ${count} = Math.min(${size}, n - ${start});`
    : `for (const [${row}, ${g}] of groups(d * h, Math.ceil(w / ${size}))) {
        const ${start} = ${row} * w + ${g} * ${size}, ${count} = Math.min(${size}, w - ${g} * ${size});`;
  const shared = choices.repeat(1, 2, () => ({
    name: choices.name('shared'),
    Type: choices.pick([...INTEGER_TYPES, ...scope.floatTypes]),
    length: size,
  }));
  const outer = inner(within, {
    variables: withConstants(within, INDEX_BITS, g, start, count),
    owned: written.map((array) => ({ array, at: start })),
    exits: [() => statement`continue;`],
    position: start,
    updates,
  });
  // Listed three times so that steps often read what others wrote.
  const group = inner(outer, { arrays: [...outer.arrays, ...shared, ...shared, ...shared] });
  const body = list([
    shared.map(({ name, Type }) => statement`const ${name} = new ${Type.name}(${size});`),
    choices.repeat(1, 4, () => declaration(group)),
    steps(group, { kernel, size, count, start, shared, written }, 1, 4),
    traceOf({ ...group, arrays: [...outer.arrays, ...shared] }, outer),
  ]);
  return statement`${opening}\n${body}\n}`;
}
