/** Reads and writes of the columns of structs: directly, through views and through methods. */
import { anyIndex, boundedIndex } from './elements.js';
import { booleanOf, condition, expression, floatOf, wholeOf } from './expressions.js';
import { sortOf } from './scope.js';
import { columnsOf, isNested, leafOf, methodOf } from './structs.js';
import { checked, fixed, list, series, statement } from './tree.js';

/** A column with a `view` is a field of that one object. With `ofInner`, the view is of the nested struct. */
const objectAt = ({ name, view }, at) =>
  view ? fixed`${view}` : fixed`${name}[${checked('index', at, name)}]`;

/** The field itself, or an item of it if it is an array. It has no effects, so it may be written twice. */
export function fieldAt(scope, column, at) {
  const field = fixed`${objectAt(column, at)}.${column.ofInner ? leafOf(column) : column.field}`;
  if (column.kind !== 'array') return field;
  return fixed`${field}[${boundedIndex({ ...scope, helpers: [] }, column.size, 0)}]`;
}

function valueAt(scope, column, at) {
  const object = objectAt(column, at);
  return scope.choices.weighted([
    [5, () => fieldAt(scope, column, at)],
    [column.kind !== 'array' && 1, () => fixed`${object}.${methodOf('current', column)}`],
    [
      column.kind !== 'array' && 0.5,
      () => fixed`${object}.${methodOf('either', column)}(${object}, ${booleanOf(scope, -1)})`,
    ],
  ]);
}

/** A number from a column. */
export function fieldLoad(scope, column, at) {
  const { choices } = scope;
  const value = valueAt(scope, column, at);
  if (column.kind === 'bool') return fixed`(${value} ? 3 : 2)`;
  if (column.kind !== 'vector') return value;
  const component = choices.between(0, column.size - 1);
  return fixed`${value}${choices.pick(['', '', '', '.neg()', '.abs()', '.floor()'])}.${choices.chance(0.8) ? 'xyzw'[component] : `at(${component})`}`;
}

const vectorOf = ({ choices }, { size }, make) =>
  fixed`vec${size}(${series(choices.repeat(size, size, make))})`;

/** What a field may be set to. */
function valueFor(scope, column) {
  const number = () => expression(scope, sortOf(column), 1);
  if (column.kind === 'bool') return booleanOf(scope, 1);
  return column.kind === 'vector' ? vectorOf(scope, column, number) : number();
}

/** `ordinary` makes a store as into an array, given its target. */
export function fieldStore(scope, column, at, ordinary) {
  const { choices } = scope;
  const { kind } = column;
  const target = fieldAt(scope, column, at);
  return choices.weighted([
    [(kind === 'scalar' || kind === 'array') && 4, () => ordinary(target)],
    [(kind === 'bool' || kind === 'vector') && 4, () => statement`${target} = ${valueFor(scope, column)};`],
    [
      kind === 'vector' && 2,
      () => statement`${target} = ${target}.${choices.pick(['min', 'max'])}(${floatOf(scope, 1)}).neg();`,
    ],
    [
      kind !== 'array' && 1,
      () => statement`${objectAt(column, at)}.${methodOf('set', column)}(${valueFor(scope, column)});`,
    ],
  ]);
}

/** A maker of sums into a column of an array of constant length, through a view that may have followed a reference. */
export function fieldSum(column, linked, termOf) {
  return (scope) => {
    const { choices } = scope;
    const view = choices.name('cell');
    const any = () => objectAt(column, boundedIndex(scope, column.length, 1));
    const target = fieldAt(scope, { ...column, view });
    const term = column.kind === 'vector' ? vectorOf(scope, column, () => termOf(scope)) : termOf(scope);
    const sum = choices.weighted([
      [column.kind !== 'array' && 1, () => fixed`${view}.${methodOf('add', column)}(${term});`],
      [column.kind !== 'vector' && 1, () => fixed`${target} += ${term};`],
      [column.kind === 'vector' && 2, () => fixed`${target} = ${target}.add(${term});`],
    ]);
    return statement`{ const ${view} = ${linked && choices.chance(0.5) ? fixed`${any()}.next ?? ${any()}` : any()}; ${sum} }`;
  };
}

const columnsIn = (arrays, name) => arrays.filter((one) => one.field && !one.view && one.name === name);

/** The arrays of `n` structs that can be read whole. */
const wholly = ({ arrays, struct }) =>
  ['items', 'others'].filter((name) => columnsIn(arrays, name).length === struct.fields.length);

function readingView(scope, view, name) {
  const { choices, struct } = scope;
  let columns = columnsIn(scope.arrays, name);
  const any = (from = columns[0]) => objectAt(from, anyIndex(scope, from, 1));
  const k = choices.name('k');
  const declaration = choices.weighted([
    [3, () => statement`const ${view} = ${any()};`],
    [2, () => statement`const ${view} = ${condition(scope, 1)} ? ${any()} : ${any()};`],
    [
      name !== 'cells' && wholly(scope).length === 2 && 1,
      () =>
        statement`const ${view} = ${condition(scope, 1)} ? ${any({ name: 'items' })} : ${any({ name: 'others' })};`,
    ],
    [
      1,
      () =>
        statement`let ${view} = ${any()};
        for (let ${k} = 0; ${k} < (${wholeOf(scope, 1)} & 3); ${k}++) if (${view} !== ${any()}) ${view} = ${any()};`,
    ],
    [
      struct.linked && 5,
      () =>
        statement`let ${view} = ${any()};
        for (let ${k} = 0; ${k} < (${wholeOf(scope, 1)} & 3); ${k}++) ${view} = ${view}.next ?? ${view};`,
    ],
    [
      columns.some(isNested) && 1.5,
      () => {
        const object = any();
        columns = columns.filter(isNested).map((column) => ({ ...column, ofInner: true }));
        return statement`const ${view} = ${object}.inner;`;
      },
    ],
  ]);
  const seen = columns.map((column) => ({ ...column, view }));
  scope.arrays.push(...seen, ...seen);
  return declaration;
}

function literalOf(scope, columns, more = []) {
  const entries = columns
    .filter(({ kind }) => kind !== 'array' && scope.choices.chance(0.7))
    .map((column) => fixed`${leafOf(column)}: ${valueFor(scope, column)}`);
  return fixed`{ ${series([...entries, ...more])} }`;
}

const newInner = (scope) => fixed`new Inner(${literalOf(scope, scope.struct.fields.filter(isNested))})`;

/** An object that nothing else refers to. */
function freshItem(scope) {
  const { choices, struct } = scope;
  const sources = wholly(scope);
  if (sources.length > 0 && choices.chance(0.6)) {
    const source = { name: choices.pick(sources) };
    return fixed`${objectAt(source, anyIndex(scope, source, 1))}.clone()`;
  }
  const plain = struct.fields.filter((column) => !isNested(column));
  return fixed`new Item(${literalOf(scope, plain, [fixed`inner: ${newInner(scope)}`])})`;
}

/** Declares a view to read through, a view of the iteration's own element, or a struct in registers. */
export function viewDeclaration(scope) {
  const { choices, struct } = scope;
  const view = choices.name('view');
  const readable = scope.arrays.filter((one) => one.field && !one.view);
  const owned = scope.owned.filter(({ array }) => array.field && !array.view);
  return choices.weighted([
    [readable.length && 4, () => readingView(scope, view, choices.pick(readable).name)],
    [
      owned.length && 4,
      () => {
        const { array, at } = choices.pick(owned);
        const same = owned.filter((one) => one.array.name === array.name && one.at === at);
        const seen = choices.pick(same).array;
        scope.owned = [...scope.owned, { array: { ...seen, view } }];
        return statement`const ${view} = ${objectAt(array, at)};`;
      },
    ],
    [
      1.5,
      () => {
        const value = freshItem(scope);
        const [written, ...read] = choices.shuffled(columnsOf({ struct }).map((one) => ({ ...one, view })));
        scope.owned = [...scope.owned, { array: written }];
        scope.arrays.push(written, ...read);
        return statement`const ${view} = ${value};`;
      },
    ],
  ]);
}

/** Replaces the structs whose every column the iteration owns. It must come last, as it ends the views of them. */
export function replacements(scope) {
  const { choices, struct } = scope;
  const owns = (name, fields) => {
    const own = scope.owned.filter(({ array }) => array.name === name && !array.view);
    const [first, ...rest] = fields.map(({ field }) => own.find(({ array }) => array.field === field));
    return first && rest.every((one) => one?.at === first.at) && objectAt(first.array, first.at);
  };
  const replace = (name) => {
    const [item, holder] = [owns(name, struct.fields), owns(name, struct.fields.filter(isNested))];
    const now = { ...scope, owned: scope.owned.filter(({ array }) => !array.view) };
    if (item && !struct.linked && choices.chance(0.7)) return statement`${item} = ${freshItem(now)};`;
    return holder && choices.chance(0.3) ? statement`${holder}.inner = ${newInner(now)};` : [];
  };
  return list([replace(choices.pick(['items', 'items', 'others']))]);
}
