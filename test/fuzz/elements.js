/** Array accesses that stay in bounds, in the patterns that a vectoriser treats differently. */
import { expression, wholeOf } from './expressions.js';
import { fieldAt, fieldLoad } from './fields.js';
import { FLOAT_BITS, FLOAT_FRACTION, sortOf } from './scope.js';
import { checked, fixed, float, index, whole } from './tree.js';

export const elementAt = (scope, array, at) =>
  array.field ? fieldAt(scope, array, at) : fixed`${array.name}[${checked('index', at, array.name)}]`;

const numberAt = (scope, array, at) => (array.field ? fieldLoad : elementAt)(scope, array, at);

/** An index into an array of constant length. */
export function boundedIndex(scope, length, depth) {
  const { choices } = scope;
  const mask = 2 ** Math.floor(Math.log2(length)) - 1;
  return choices.weighted([
    [1, () => index`${choices.between(0, length - 1)}`],
    [3, () => index`${wholeOf(scope, depth)} & ${mask}`],
    [1, () => index`(${wholeOf(scope, depth)} >>> 0) % ${length}`],
    [1, () => index`Math.min(Math.abs(${wholeOf(scope, depth)}), ${length - 1})`],
  ]);
}

function indexFromPosition(scope, array, depth) {
  const { choices, position: i, indices } = scope;
  const n = choices.pick(['n', `${array.name}.length`]);
  const c = choices.pick([1, 1, 2, 3, 4, 16, 17]);
  return choices.weighted([
    [8, () => index`${i}`],
    [indices.length && 12, () => index`${choices.pickLate(indices)}`],
    [1, () => index`${n} - 1 - ${i}`],
    [1, () => index`Math.min(${i} + ${c}, ${n} - 1)`],
    [1, () => index`Math.max(${i} - ${c}, 0)`],
    [1, () => index`Math.max(0, Math.min(${n} - 1, ${i} + ${wholeOf(scope, depth, 40)}))`],
    [1, () => index`(${i} + ${c}) % ${n}`],
    [1, () => index`(${c} * ${i} + ${choices.between(0, 5)}) % ${n}`],
    [1, () => index`${choices.pick([`${i} >> 1`, `${i} & ~3`, `Math.floor(${i} / 3)`, `${n} - 1`])}`],
    [
      1,
      () => index`${choices.pick([`${i} % w`, `(${i} / w) | 0`, `((${i} / w) | 0) * w + w - 1 - ${i} % w`])}`,
    ],
    [2, () => index`(${wholeOf(scope, depth)} >>> 0) % ${n}`],
  ]);
}

/** An index into any array, where the scope has a position. */
export const anyIndex = (scope, array, depth) =>
  array.length ? boundedIndex(scope, array.length, depth) : indexFromPosition(scope, array, depth);

const valueIn = (array) =>
  sortOf(array) === 'float' ? float(FLOAT_BITS, FLOAT_FRACTION) : whole(8 * array.Type.BYTES_PER_ELEMENT);

function guardedLoad(scope, array) {
  const { choices, position: i } = scope;
  const c = choices.pick([1, 1, 2, 3, 16]),
    d = choices.between(0, 3);
  const [guard, at] = i
    ? choices.pick([
        [`${i} + ${c} < n`, `${i} + ${c}`],
        [`${i} >= ${c}`, `${i} - ${c}`],
        [`${c} * ${i} + ${d} < n`, `${c} * ${i} + ${d}`],
      ])
    : choices.pick([
        [`n > ${d}`, d],
        ['n > 0', 'n - 1'],
        ['n > 0', 'n >> 1'],
      ]);
  return valueIn(array)`(${guard} ? ${numberAt(scope, array, at)} : ${choices.between(0, 3)})`;
}

/** Reads an element of the given sort, or computes a value where no array has that sort. */
export function load(scope, sort, depth) {
  const { choices } = scope;
  const owned = scope.owned.filter(({ array }) => sortOf(array) === sort);
  if (owned.length > 0 && choices.chance(0.15)) {
    const { array, at } = choices.pick(owned);
    return valueIn(array)`${numberAt(scope, array, at)}`;
  }
  const array = choices.pick(scope.arrays.filter((candidate) => sortOf(candidate) === sort));
  if (!array) return expression(scope, sort, depth);
  if (array.view) return valueIn(array)`${numberAt(scope, array)}`;
  if (!array.length && (!scope.position || choices.chance(0.15))) return guardedLoad(scope, array);
  return valueIn(array)`${numberAt(scope, array, anyIndex(scope, array, depth))}`;
}
