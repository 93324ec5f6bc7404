/** Random layout trees, with random kernels that write, read and deactivate their fields, against the model of a tree. */
import * as library from 'isokernel';
import { isDeepStrictEqual } from 'node:util';
import { contentsOf, modelOf, treeOf } from '../layouts/model.js';
import { Choices } from './choices.js';

const { array, f32, i16, i32, u8, u32 } = library;
const NAMES = ['activate', 'active', 'deactivate', 'deactivateBlock', 'isActive', 'parallel'];
const INDICES = ['i', 'j', 'k'];

/** The extents of each level of a field, outermost first. */
function extentsOf(choices, rank) {
  const sizes = [[], [1, 2, 3, 4, 7, 8, 16, 40], [1, 2, 3, 4, 4, 8], [1, 2, 2, 3, 4]][rank];
  const levels = choices.repeat(1, 3, () => choices.repeat(rank, rank, () => choices.pick(sizes)));
  return levels.flat().reduce((a, b) => a * b) > 6000 ? levels.slice(1) : levels;
}

function branchOf(choices, levels, places) {
  const kinds = ['dense', 'dense', 'bitmasked', 'pointer', 'pointer'];
  const padding = () =>
    choices.chance(0.3) ? [{ [choices.name('spare')]: choices.pick([u8, i16, f32]) }] : [];
  const wrap = (inner, extents) => [...padding(), [choices.pick(kinds), extents, ...inner]];
  if (!choices.chance(0.25)) return levels.reduceRight(wrap, places);
  const most = levels.reduce((size, extents) => size * extents.at(-1), 1);
  const cells = levels.flat().reduce((a, b) => a * b);
  // Lists that would take 16 MiB in place lie in chunks.
  const wide =
    cells > 400 && choices.chance(0.5)
      ? [{ [choices.name('wide')]: array(i32, Math.ceil(2 ** 22 / cells)) }]
      : [];
  const list = [['dynamic', most, ...wide, ...places]];
  return levels[0].length === 1
    ? list
    : levels.map((extents) => extents.slice(0, -1)).reduceRight(wrap, list);
}

/** `a` and `b` have one shape, and share some, all or none of their nodes. */
function specsOf(choices, rank) {
  const levels = extentsOf(choices, rank);
  const [a, b] = ['a', 'b'].map((name) => ({ [name]: choices.pick([f32, f32, i32, u32, i16, u8]) }));
  return choices.weighted([
    [1, () => branchOf(choices, levels, [{ ...a, ...b }])],
    [
      levels.length > 1,
      () => [
        [
          choices.pick(['pointer', 'bitmasked']),
          levels[0],
          ...[a, b].map((one) =>
            levels
              .slice(1)
              .reduceRight((inner, extents) => [choices.pick(['dense', 'bitmasked']), extents, inner], one),
          ),
        ],
      ],
    ],
    [
      2,
      () =>
        [a, b].flatMap((one) =>
          branchOf(choices, choices.chance(0.7) ? levels : choices.shuffled(levels), [one]),
        ),
    ],
  ]);
}

/** One loop that is free of races in any layout. Values stay small and whole, so that every sum is exact. */
function loopOf(choices, shape) {
  const names = INDICES.slice(0, shape.length);
  const [from, to] = choices.shuffled(['a', 'b']);
  const at = (field, indices = names) => `${field}[${indices.join('][')}]`;
  const head = shape.length === 1 ? names[0] : `[${names}]`;
  const over = (field) =>
    `for (const ${head} of ${choices.chance(0.75) ? `active(${field})` : `parallel(${shape})`})`;
  const hash = () =>
    `((${names.map((name) => `${name} * ${choices.between(1, 9)}`).join(' + ')} + seed) % ${choices.between(2, 9)})`;
  const neighbour = () => {
    const guards = ['true'];
    const indices = names.map((name, axis) => {
      const [size, by] = [
        shape[axis],
        choices.pick([0, 0, 1, -1, 2, -3, 8, 'seed', '(seed - 3)', `(${names[0]} & 1)`]),
      ];
      if (typeof by === 'number' && choices.chance(0.3))
        return choices.pick([
          `Math.max(0, Math.min(${name} + ${by}, ${size - 1}))`,
          `(${name} + ${by + 3 * size}) % ${size}`,
        ]);
      guards.push(`${name} + ${by} >= 0 && ${name} + ${by} < ${size}`);
      return `${name} + ${by}`;
    });
    return { guard: guards.join(' && '), indices };
  };
  const read = ({ guard, indices } = neighbour()) => `(${guard} ? ${at(from, indices)} : 1)`;
  const { guard, indices } = neighbour();
  const scattered = shape.map(
    (size) => `(p * ${choices.between(1, 50)} + seed * ${choices.between(0, 5)}) % ${size}`,
  );
  return choices.weighted([
    [
      3,
      () => `for (const p of parallel(${choices.pick([3, 20, 200])})) ${at(to, scattered)} += 1 + (p & 1);`,
    ],
    [
      3,
      () =>
        `${over(from)} if (${hash()} > 0) ${at(to)} ${choices.pick(['=', '+='])} (${read()} + ${read()}) & 63;`,
    ],
    [2, () => `${over(choices.pick([from, to]))} if (${guard} && ${hash()} === 0) ${at(to, indices)} += 2;`],
    [1, () => `${over(to)} if (${guard} && ${hash()} === 0) activate(${to}, ${indices});`],
    [2, () => `${over(from)} total += ${read()} + (isActive(${to}, ${indices}) ? ${hash()} : 0);`],
    [
      2,
      () =>
        `${over(from)} if (${hash()} + ${hash()} === 0) ${choices.pick(['deactivate', 'deactivateBlock'])}(${to}, ${names});`,
    ],
    [
      1,
      () =>
        `deactivate(${to}, ${shape.map((size) => `seed % ${size}`)}); ${at(
          from,
          shape.map((size) => `(seed * 3) % ${size}`),
        )} += 5;`,
    ],
  ]);
}

const show = (specs) => JSON.stringify(specs, (_, value) => value?.name ?? value);

/** Launches one random kernel a few times. Gives the same counts as `trial`, and the first `failure` as text. */
export async function fuzzTree(device, seed) {
  const choices = new Choices(seed);
  const specs = specsOf(choices, choices.pick([1, 2, 2, 2, 3]));
  const [fields, model] = [
    device.fields(treeOf(specs), { capacity: show(specs).includes('wide') ? 2 ** 26 : undefined }),
    modelOf(specs),
  ];
  const loops = choices.repeat(3, 5, () => loopOf(choices, model.a.shape));
  const text = `({ ${NAMES} }, a, b, seed) => {\n  let total = 0;\n  ${loops.join('\n  ')}\n  return total;\n}`;
  const launch = library.kernel(new Function(`return ${text}`)(), { precision: 'f32' });
  const functions = Object.fromEntries(NAMES.map((name) => [name, library[name]]));
  const outcome = { compared: 0, faulting: 0, failure: undefined };
  for (; outcome.compared < 4 && !outcome.failure; outcome.compared++) {
    const given = choices.between(0, 7);
    const expected = [
      launch.fn(functions, model.a, model.b, given),
      model.a.model.contents,
      model.b.model.contents,
    ];
    const result = await launch(functions, fields.a, fields.b, given).catch((error) => error.stack);
    // A device without `ieee` may give -0 for a sum of nothing.
    const actual = [result || 0, await contentsOf(fields.a), await contentsOf(fields.b)];
    const wrong = actual.findIndex((one, n) => !isDeepStrictEqual(one, expected[n]));
    if (wrong >= 0)
      outcome.failure = `${wrong > 0 ? `\`${' ab'[wrong]}\` differs` : `It gave ${result}, not ${expected[0]},`} in launch ${outcome.compared}.\n${show(specs)}\n${text}`;
  }
  fields.free();
  return outcome;
}
