/** Reductions and accumulations. Each maker keeps one operator, so that the order of the iterations cannot matter. */
import { boundedIndex, elementAt } from './elements.js';
import { booleanOf, expression, floatOf, wholeOf } from './expressions.js';
import { fieldSum } from './fields.js';
import { sortOf, WORD_BITS } from './scope.js';
import { DEPTH } from './statements.js';
import { checked, statement } from './tree.js';

const wholeTerm = (scope) => checked('term', wholeOf(scope, DEPTH, WORD_BITS));
const floatTerm = (scope) => checked('floatTerm', floatOf(scope, DEPTH));

export function reduction(choices, { name, sort, role }) {
  if (sort === 'boolean') {
    const value = choices.chance(0.5);
    return (scope) => statement`if (${booleanOf(scope, DEPTH)}) ${name} = ${value};`;
  }
  if (role !== 'plain') {
    const operator = choices.pick(['+=', '+=', '-=']);
    if (sort === 'whole' && choices.chance(0.2)) return () => statement`${name}++;`;
    return (scope) =>
      statement`${name} ${operator} ${sort === 'float' ? floatTerm(scope) : wholeTerm(scope)};`;
  }
  const extreme = choices.pick(['min', 'max']),
    operator = choices.pick(['&=', '|=', '^=']);
  return choices.weighted([
    [4, () => (scope) => statement`${name} = Math.${extreme}(${name}, ${expression(scope, sort, DEPTH)});`],
    [sort === 'whole' && 4, () => (scope) => statement`${name} ${operator} ${wholeOf(scope, DEPTH)};`],
    [1, () => (scope) => statement`${name} *= ${booleanOf(scope, DEPTH)} ? -1 : 1;`],
  ]);
}

export function argmin(scope, best, payload) {
  const { choices } = scope;
  const key = choices.name('key');
  return statement`{ const ${key} = ${expression(scope, best.sort, DEPTH)};
    if (${key} ${choices.pick(['<', '<', '>', '<=', '>='])} ${best.name}) { ${best.name} = ${key}; ${payload.name} = ${scope.position}; } }`;
}

export function accumulation(choices, array, struct) {
  if (array.kind === 'vector' || (array.field && choices.chance(0.4)))
    return fieldSum(array, struct.linked, sortOf(array) === 'float' ? floatTerm : wholeTerm);
  const at = (scope) => boundedIndex(scope, array.length, DEPTH);
  const target = (scope) => elementAt(scope, array, at(scope));
  if (sortOf(array) === 'float') return (scope) => statement`${target(scope)} += ${floatTerm(scope)};`;
  const operator = choices.pick(['+=', '+=', '-=', '&=', '|=', '^=']);
  const atomic = choices.pick(['add', 'sub', 'and', 'or', 'xor']),
    extreme = choices.pick(['min', 'max']);
  return choices.weighted([
    [2, () => (scope) => statement`${target(scope)}++;`],
    [5, () => (scope) => statement`${target(scope)} ${operator} ${wholeOf(scope, DEPTH, 40)};`],
    [
      !array.field && 1,
      () => (scope) =>
        statement`Atomics.${atomic}(${array.name}, ${checked('index', at(scope), array.name)}, ${wholeOf(scope, DEPTH)});`,
    ],
    // An extreme that wrapped as it was stored would depend on the order, so it fits the narrowest type.
    [
      1,
      () => (scope) => {
        const bin = choices.name('bin'),
          element = elementAt(scope, array, bin);
        return statement`{ const ${bin} = ${at(scope)}; ${element} = Math.${extreme}(${element}, ${wholeOf(scope, DEPTH)} & 127); }`;
      },
    ],
  ]);
}
