/** Serial statements: the body of an iteration, of a helper, or of the kernel between its parallel loops. */
import { boundedIndex, elementAt } from './elements.js';
import { booleanOf, condition, expression, floatOf, wholeOf } from './expressions.js';
import { fieldStore, viewDeclaration } from './fields.js';
import { EXACT_BITS, inner, INTEGER_TYPES, sortOf, TOTAL_BITS, withConstants, WORD_BITS } from './scope.js';
import { checked, fixed, list, series, statement } from './tree.js';

/** How deep the expressions of a statement go. */
export const DEPTH = 2;

const WORD_ASSIGNMENTS = ['&=', '|=', '^=', '<<=', '>>=', '>>>='];

const anySort = ({ choices, floats }) =>
  choices.pick([
    'whole',
    'whole',
    'whole',
    floats ? 'float' : 'whole',
    floats ? 'float' : 'whole',
    'boolean',
  ]);

export function declaration(scope, sort = anySort(scope)) {
  const { choices } = scope;
  const role = choices.pick(['constant', 'plain', 'plain', sort === 'whole' ? 'total' : 'plain']);
  const name = choices.name(role === 'total' ? 'total' : 'value');
  const value =
    sort === 'whole' && role === 'constant' ? wholeOf(scope, DEPTH + 1) : expression(scope, sort, DEPTH);
  scope.variables.push({
    name,
    sort,
    role,
    bits: { constant: value.bits, plain: WORD_BITS, total: TOTAL_BITS }[role],
  });
  return statement`${role === 'constant' ? 'const' : 'let'} ${name} = ${value};`;
}

function assignTo(scope, target, sort) {
  const { choices } = scope;
  const operator = sort === 'whole' && choices.chance(0.4) ? choices.pick(WORD_ASSIGNMENTS) : '=';
  return statement`${target} ${operator} ${expression(scope, sort, DEPTH)};`;
}

function assignment(scope, variables) {
  const { choices } = scope;
  const { name, sort, role } = choices.pickLate(variables);
  if (role === 'plain') return assignTo(scope, name, sort);
  if (choices.chance(0.2)) return statement`${name}${choices.pick(['++', '--'])};`;
  return statement`${name} ${choices.pick(['+=', '+=', '-='])} ${checked('term', wholeOf(scope, DEPTH, WORD_BITS))};`;
}

export function store(scope, { array, at }) {
  const into = (target) => storeInto(scope, array, target);
  return array.field ? fieldStore(scope, array, at, into) : into(elementAt(scope, array, at));
}

function storeInto(scope, array, target) {
  const { choices } = scope;
  // These arrays keep what they are given, so it must be within the bounds that their loads assume.
  if (sortOf(array) === 'float' || array.untyped) return assignTo(scope, target, sortOf(array));
  return choices.weighted([
    [6, () => statement`${target} = ${wholeOf(scope, DEPTH + 1)};`],
    [
      3,
      () =>
        statement`${target} ${choices.pick(['+=', '+=', '-=', ...WORD_ASSIGNMENTS])} ${wholeOf(scope, DEPTH, EXACT_BITS - 1)};`,
    ],
    [scope.floats && 2, () => statement`${target} = ${floatOf(scope, DEPTH, 12, 6)};`],
    [0.5, () => statement`${target} = ${booleanOf(scope, DEPTH)};`],
  ]);
}

function localArray(scope) {
  const { choices } = scope;
  const name = choices.name('local'),
    length = choices.pick([2, 3, 4, 5, 8, 20]);
  if (length < 8 && choices.chance(0.3)) {
    const values = choices.repeat(length, length, () => expression(scope, 'whole', 1));
    scope.arrays.push({ name, Type: Int32Array, length, local: true, untyped: true });
    return statement`const ${name} = [${series(values)}];`;
  }
  const Type = choices.pick([...INTEGER_TYPES, ...scope.floatTypes]);
  scope.arrays.push({ name, Type, length, local: true });
  return statement`const ${name} = new ${Type.name}(${length});`;
}

function objectValue(scope, { fields, nullable }) {
  const value = series(fields.map(({ name, sort }) => fixed`${name}: ${expression(scope, sort, 1)}`));
  return nullable ? fixed`${condition(scope, 1)} ? { ${value} } : null` : fixed`{ ${value} }`;
}

function objectDeclaration(scope) {
  const { choices } = scope;
  const fields = choices.repeat(1, 3, (_, at) => ({ name: 'abc'[at], sort: anySort(scope) }));
  const object = { name: choices.name('object'), fields, nullable: choices.chance(0.5), writable: true };
  const value = objectValue(scope, object);
  scope.objects.push(object);
  return statement`let ${object.name} = ${value};`;
}

function objectUpdate(scope, objects) {
  const { choices } = scope;
  const object = choices.pick(objects),
    field = choices.pick(object.fields);
  if (choices.chance(0.4)) return statement`${object.name} = ${objectValue(scope, object)};`;
  // A call on the right could make the object null, or replace it, after the target was chosen.
  const update = assignTo({ ...scope, helpers: [] }, `${object.name}.${field.name}`, field.sort);
  return object.nullable ? statement`if (${object.name}) { ${list([update])} }` : update;
}

/** A closure with early returns. It may assign the variables of its own iteration, but has no other effect. */
export function helper(scope) {
  const { choices } = scope;
  const name = choices.name('helper'),
    sort = anySort(scope);
  const parameters = choices.repeat(0, 2, () => ({
    name: choices.name('parameter'),
    sort: anySort(scope),
    bits: WORD_BITS,
    role: 'plain',
  }));
  const exit = (at) => statement`return ${expression(at, sort, DEPTH)};`;
  const within = inner(scope, {
    variables: [...scope.variables, ...parameters],
    arrays: scope.arrays.map((array) => ({ ...array, local: false })),
    // Calls are inlined, so chains of helpers would grow exponentially.
    helpers: [],
    owned: [],
    updates: [],
    exits: [exit],
    loops: 1,
  });
  const body = list([statements(within, 1, 0, 2), choices.chance(0.6) ? earlyExit(within) : []]);
  scope.helpers.push({ name, sort, parameters });
  return statement`const ${name} = (${parameters.map((parameter) => parameter.name).join(', ')}) => {\n${body}\nreturn ${expression(within, sort, DEPTH)};\n};`;
}

const jumps = (...texts) => texts.map((text) => () => statement`${text};`);

function earlyExit(scope) {
  return statement`if (${condition(scope, DEPTH)}) { ${list([scope.choices.pickLate(scope.exits)(scope)])} }`;
}

const block = (scope, depth, changes) => list(statements(inner(scope, changes), depth - 1, 1, 3));

function branch(scope, depth) {
  const test = condition(scope, DEPTH),
    taken = block(scope, depth);
  if (scope.choices.chance(0.6)) return statement`if (${test}) {\n${taken}\n}`;
  return statement`if (${test}) {\n${taken}\n} else {\n${block(scope, depth)}\n}`;
}

function loop(scope, depth) {
  const { choices } = scope;
  const k = choices.name('k'),
    label = choices.chance(0.3) && choices.name('label');
  const labelled = label ? `${label}: ` : '';
  const body = (indices = []) =>
    block(scope, depth, {
      variables: withConstants(scope, 7, k),
      indices: [...scope.indices, ...indices],
      exits: [
        ...scope.exits,
        ...jumps('break', 'continue', ...(label ? [`break ${label}`, `continue ${label}`] : [])),
      ],
      loops: scope.loops + 1,
    });
  const count = () => fixed`(${wholeOf(scope, 1)} & ${scope.loops ? 3 : 7})`;
  return choices.weighted([
    [
      2,
      () => statement`${labelled}for (let ${k} = 0; ${k} < ${choices.between(1, 5)}; ${k}++) {\n${body()}\n}`,
    ],
    [3, () => statement`${labelled}for (let ${k} = 0; ${k} < ${count()}; ${k}++) {\n${body()}\n}`],
    [
      1,
      () =>
        statement`${labelled}for (let ${k} = ${count()}; ${k} >= 0; ${k} -= ${choices.between(1, 2)}) {\n${body()}\n}`,
    ],
    [
      2,
      () =>
        statement`{ let ${k} = 0; ${labelled}while (${condition(scope, DEPTH)} && ${k}++ < 5) {\n${body()}\n} }`,
    ],
    [1, () => statement`{ let ${k} = 0; ${labelled}do {\n${body()}\n} while (++${k} < ${count()}); }`],
    [
      scope.row && scope.loops === 0 && 3,
      () =>
        statement`${labelled}for (let ${k} = 0; ${k} < w; ${k}++) {\n${body([k, `${scope.row} * w + ${k}`])}\n}`,
    ],
  ]);
}

function selection(scope, depth) {
  const { choices } = scope;
  const labels = choices
    .shuffled(['case 0', 'case 1', 'case 2', 'case -1', 'default'])
    .slice(choices.between(0, 3));
  const exits = [...scope.exits, ...jumps('break')];
  const arms = labels.map(
    (label) =>
      fixed`${label}: {\n${list([statements(inner(scope, { exits }), depth - 1, 0, 2), choices.chance(0.7) ? statement`break;` : []])}\n}`,
  );
  return statement`switch (${wholeOf(scope, DEPTH)} ${choices.pick(['& 3', '% 3'])}) {\n${list(arms)}\n}`;
}

function labelledBlock(scope, depth) {
  const label = scope.choices.name('label');
  const within = inner(scope, { exits: [...scope.exits, ...jumps(`break ${label}`)] });
  return statement`${label}: {\n${list([earlyExit(within), statements(within, depth - 1, 1, 2)])}\n}`;
}

function anyStatement(scope, depth) {
  const { choices } = scope;
  const variables = scope.variables.filter(({ role }) => role !== 'constant');
  const locals = scope.arrays.filter(({ local }) => local);
  const objects = scope.objects.filter(({ writable }) => writable);
  const nests = depth > 0;
  return choices.weighted([
    [nests ? 3 : 1, () => declaration(scope)],
    [variables.length && 6, () => assignment(scope, variables)],
    [scope.owned.length && 2, () => store(scope, choices.pick(scope.owned))],
    [scope.updates.length && 2, () => choices.pick(scope.updates)(scope)],
    [scope.exits.length && 1.5, () => earlyExit(scope)],
    [
      locals.length && 4,
      () => {
        const array = choices.pick(locals);
        return store(scope, { array, at: boundedIndex(scope, array.length, 1) });
      },
    ],
    [objects.length && 3, () => objectUpdate(scope, objects)],
    [nests && 3, () => branch(scope, depth)],
    [nests && scope.loops < 3 && 4, () => loop(scope, depth)],
    [nests && 1, () => selection(scope, depth)],
    [nests && 0.4, () => labelledBlock(scope, depth)],
  ]);
}

/** From `fewest` to `most` statements. What they declare is added to `scope`. */
export function statements(scope, depth, fewest, most) {
  return scope.choices.repeat(fewest, most, () => anyStatement(scope, depth));
}

/** Declarations that open an iteration, so that the statements after them have something to work on. */
export function preamble(scope) {
  const { choices } = scope;
  return choices.repeat(1, 4, () =>
    choices.weighted([
      [6, () => declaration(scope)],
      [1, () => localArray(scope)],
      [1.3, () => objectDeclaration(scope)],
      [1.3, () => helper(scope)],
      [scope.struct && 6, () => viewDeclaration(scope)],
    ]),
  );
}
