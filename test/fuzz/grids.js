/**
 * Random kernels over grids, which the general fuzzer seldom makes: stencils with every style of edge, arithmetic on
 * small integers, coordinates rounded from floats, and loops along rows. All of their arithmetic is exact.
 */
import { KernelError } from 'isokernel';
import { firstDifference } from '../conformance/compare.js';
import { Guards } from '../conformance/guards.js';
import { Choices } from './choices.js';
import { functionOf } from './subject.js';

const BYTES = [Uint8Array, Uint8Array, Uint8Array, Int8Array, Uint8ClampedArray];
const SMALL = [...BYTES, Uint16Array, Int16Array];
const ANY = [...SMALL, Int32Array, Int32Array, Float32Array, Float32Array, Float64Array];
/** These hold a few values at the limits, so that some of their sums overflow. */
const WORDS = [Int32Array];
const LIMITS = [2 ** 31 - 1, 2 ** 31 - 100, -(2 ** 31), 2 ** 30, -(2 ** 30)];
const SIDES = [1, 2, 3, 5, 16, 17, 31, 63, 64, 65, 66, 100, 127, 128, 129, 193, 256, 300, 1030];
const CONSTANTS = [
  0, 1, 2, 3, 7, 9, 25, 100, 127, 128, 255, 256, 257, 1000, 32767, 32768, 65535, -1, -128, -129,
];
const MOST_CELLS = 20_000;

/** `a[[index]]` in a kernel's text is an access that the oracle checks. */
const ACCESS = /(\w+)\[\[(.*?)\]\]/g;

function coordinate(choices, at, size) {
  const by = choices.pick([-1, -1, 1, 1, 0, 2, -2, 5, 'k']);
  return choices.weighted([
    [3, () => at],
    [3, () => `Math.min(Math.max(${at} + ${by}, 0), ${size} - 1)`],
    [2, () => `(${at} + ${size} + ${choices.pick([-1, 0, 1])}) % ${size}`],
    [1, () => `(${at} + ${choices.between(1, 70)}) % ${size}`],
    [1, () => `(${at} === 0 ? ${size} - 1 : ${at} - 1)`],
    [1, () => `(${at} < ${size} - 1 ? ${at} + 1 : ${choices.pick([0, at])})`],
    [1, () => `Math.max(${size} - 2 - ${at}, 0)`],
    [1.5, () => `(${size} - 1 - ${at})`],
    [0.5, () => `Math.min(2 * ${at}, ${size} - 1)`],
    [0.5, () => `(${at} & ${choices.pick([63, 127, `(${size} - 1)`])})`],
    [0.3, () => `(${at} >> ${choices.pick([1, 6, 7])})`],
    [
      0.7,
      () =>
        `Math.min(Math.max(Math.${choices.pick(['floor', 'round', 'ceil', 'trunc'])}(${at} * t + ${by}), 0), ${size} - 1)`,
    ],
    [0.1, () => `Math.floor(${at} * t)`],
    [0.05, () => `(${at} + ${by})`],
  ]);
}

function tap(choices) {
  const array = choices.pick(['a', 'a', 'b']);
  const [dx, dy] = [choices.between(-2, 2), choices.between(-1, 1)];
  const cell = `${array}[[(y + ${dy}) * w + x + ${dx}]]`;
  return choices.weighted([
    [3, () => `${array}[[y * w + x]]`],
    [6, () => `${array}[[${coordinate(choices, 'y', 'h')} * w + ${coordinate(choices, 'x', 'w')}]]`],
    [
      2,
      () =>
        `(x + ${dx} >= 0 && x + ${dx} < w && y + ${dy} >= 0 && y + ${dy} < h ? ${cell} : ${choices.pick(CONSTANTS)})`,
    ],
    [0.3, () => `${array}[[x * h + y]]`],
    [0.2, () => `${array}[[y]]`],
    [0.3, () => `${array}[[(b[y] % h) * ${choices.pick(['w', 'w', 'w * k * k * k'])} + x]]`],
  ]);
}

function condition(choices, term) {
  const operator = choices.pick(['<', '<=', '>', '>=', '===', '!==']);
  return choices.weighted([
    [4, () => `${term()} ${operator} ${choices.pick([...CONSTANTS, 'k', 't', 't', 2.5])}`],
    [2, () => `${term()} ${operator} ${term()}`],
    [
      1,
      () =>
        `${choices.pick(['x', 'x', 'y', 'w - x', '2 * x'])} ${operator} ${choices.pick(['0', '1', 'w - 1', 'y', 'k', '64'])}`,
    ],
    [1, () => `(${condition(choices, term)} ${choices.pick(['&&', '||'])} ${condition(choices, term)})`],
  ]);
}

/** Floats are small and whole, and only meet operations that keep them exact. */
function expression(choices, depth, isWhole) {
  if (depth === 0) return choices.chance(0.9) ? tap(choices) : `(${choices.pick([...CONSTANTS, 'k'])})`;
  const term = () => expression(choices, choices.between(0, depth - 1), isWhole);
  const weighted = () =>
    `${choices.pick(['', '', '', '', '2 * ', '-3 * ', '77 * ', isWhole ? 'k * ' : ''])}${tap(choices)}`;
  const sum = () => `(${choices.repeat(2, 6, weighted).join(choices.pick([' + ', ' + ', ' - ']))})`;
  return choices.weighted([
    [4, sum],
    [2, () => `(${term()} ${choices.pick(['+', '-'])} ${term()})`],
    [2, () => `Math.${choices.pick(['min', 'max'])}(${term()}, ${term()})`],
    [1, () => `Math.abs(${term()})`],
    [2, () => `(${condition(choices, term)} ? ${term()} : ${term()})`],
    [1, () => `(${term()} ${choices.pick(['&', '|', '^'])} ${term()})`],
    [
      2,
      () =>
        `(${term()} ${choices.pick(['>>', '>>', ...(isWhole ? ['<<', '>>>'] : [])])} ${choices.pick([1, 2, 4, 7, 8, 15, 16])})`,
    ],
    [isWhole && 2, () => `Math.floor(${sum()} / ${choices.pick([3, 5, 9, 25, 255])})`],
    [isWhole && 1, () => `(${tap(choices)} * ${tap(choices)})`],
  ]);
}

const RECURRENCES = [
  'out[y * w + j] = (out[y * w + j - 1] + a[[y * w + j]]) & 1023;',
  's = out[y * w + j]; out[y * w + j] = Math.min(s, out[y * w + j - 1] + 1); s ^= out[y * w + j - 1];',
  'out[y * w + j] = b[[y * w + j]] * 3; if (j & 1) s += out[y * w + j - 1];',
];

/** A loop along each cell's row, once or several times over. */
function alongRow(choices) {
  const [from, rounds] = [choices.pick([0, 1]), choices.pick(['k & 7', 3, 20, 'h & 31'])];
  const step = choices.pick([
    's += Math.abs(a[[y * w + j]] - b[[(c % h) * w + j]]);',
    's = Math.max(s - 1, a[[y * w + j]] + c);',
    'if (j + c < w) s += a[[y * w + j + c]];',
    'if (s < 300) s += a[[y * w + j]] - b[[y * w + j]];',
    's = (s >> 1) + a[[y * w + j]]; out[y * w + j] = s;',
    'out[y * w + j] = s; s = Math.min(a[[y * w + j]], out[y * w + j] + 1);',
    'out[j * h + y] = a[[y * w + j]] + c;',
    's ^= a[[y * w + j + (k & 1)]];',
    's += a[[y * w + w - 1 - j]] & b[[j]] & 15;',
    'out[y * w] += a[[y * w + j]] & 7;',
    'if (a[[y * w + j]] > c) out[y * w] = Math.max(out[y * w], j); else s++;',
    'if (b[[j]] & 1) continue; out[y & 1] += j & 1; out[(c + j) % h] -= 1;',
    `const q = j + ${choices.pick([1, 2, -1, -2, 'k', '(c - 2)', '(70 - y)'])}; if (q >= 0 && q < w) out[y * w + j] = (out[y * w + q] + a[[y * w + j]]) & 127;`,
    `if (j > 1 && j < w - 2) { out[y * w + j] = j & 63; s ^= out[y * w + j + ${choices.pick([1, 2, -1, -2])}]; }`,
    ...(from === 0 ? [] : RECURRENCES),
    'if (2 * j < w) out[y * w + j] = (out[y * w + j + (((k * c + 1) & 255) % ((w >> 1) + 1))] + a[[y * w + j]]) & 127;',
    'out[y * w + j] = (out[y * w + Math.min(c, w - 1)] + 1) & 127;',
  ]);
  const head = choices.weighted([
    [4, () => `let j = ${from}; j < w; j++`],
    [1, () => `let j = ${from}; j < w; j += 2`],
    [1, () => `let j = w - 1; j >= ${from}; j--`],
    [1, () => `let j = w - 1; j > ${from}; j -= ${choices.between(1, 3)}`],
  ]);
  const row = `let s = 0; for (${head}) { ${step} } best = Math.max(best, s);`;
  const rows = choices.chance(0.5)
    ? `for (let c = 0; c < (${rounds}); c++) { ${row} }`
    : `const c = 0; ${row}`;
  const guarded = choices.chance(0.2) ? `if (y % 3 !== 1) { ${rows} }` : rows;
  return `for (const y of parallel(h)) { let best = 0; ${guarded} total ^= best + y; }`;
}

/** A body whose rows have loads in common. */
function forBands(choices) {
  const start = choices.pick(['0', 'y', 'out[y * w + x]', 'b[[y * w + x]]']);
  const reach = () => choices.pick([0, 1, 2, 9, -3, 'Math.min(k, 40)']);
  const sum = choices.pick([
    'for (let j = 0; j < Math.min(h, w, 9); j++) s += a[[y * w + j]] ^ b[[j * w + x]];',
    'for (let j = 1; j < Math.min(h, k); j += 2) { if (j === 5) continue; s = Math.max(s, b[[j * w + x]] - y); }',
    `for (let j = Math.max(0, x - ${reach()}); j ${choices.pick(['<', '<='])} Math.min(w - 1, x + ${reach()}); j++) s += a[[y * w + j]] ^ j;`,
    `for (let i = y - 1; i < y + ${reach()}; i++) for (let j = x; j <= x + 2; j++) if (i >= 0 && i < h && j < w) s ^= a[[i * w + j]] + i;`,
    `for (let dy = -1; dy <= 1; dy++) for (let dx = -1; dx <= 1; dx++) s += a[[Math.min(Math.max(y + dy, 0), h - 1) * w + (x + dx + w) % w]];`,
  ]);
  if (choices.chance(0.2))
    return 'for (let j = 0; j < Math.min(h, w, k); j++) out[y * w + x] += (a[[y * w + j]] ^ b[[j * w + x]]) & 7;';
  return `let s = ${start}; ${sum} out[y * w + x] = s${choices.pick(['', ' >> 3', ' === 3 ? 1 : 0', ' < 254 ? 7 : 0'])};`;
}

/** Records of a few elements, taken apart and put together, up to the very ends of the arrays. */
function overRecords(choices) {
  const [read, written] = choices.repeat(2, 2, () => choices.pick([1, 2, 2, 3, 3, 4, 6, 9]));
  const start = choices.pick([
    `${read} * i`,
    `${read} * i`,
    `h * w - ${read} * (i + 1)`,
    `h * w - ${read} * (n - i)`,
  ]);
  const field = () => `${choices.pick(['a', 'a', 'b'])}[[${start} + ${choices.between(0, read - 1)}]]`;
  const stores = Array.from(
    { length: written },
    (_, n) => `out[${written} * i + ${n}] = ${field()} - ${choices.pick([0, field()])};`,
  );
  const guard = choices.pick(['', '', `if (${field()} !== 1)`]);
  return `const n = Math.floor(h * w / ${Math.max(read, written)}); for (const i of parallel(n)) ${guard} { ${stores.slice(choices.pick([0, 0, 0, 1])).join(' ')} }`;
}

function overCells(choices, isWhole) {
  const value = () => expression(choices, choices.between(1, 3), isWhole);
  const test = () => condition(choices, () => expression(choices, choices.between(0, 1), isWhole));
  const cell = choices.chance(0.2)
    ? choices.pick(['out[x * h + y]', 'out[y * w + w - 1 - x]'])
    : 'out[y * w + x]';
  const body = choices.weighted([
    [6, () => `${cell} = ${value()};`],
    [1, () => `${cell} = ${tap(choices)};`],
    [1, () => `if (${test()}) ${cell} = ${value()};`],
    [1, () => `if (${test()}) ${cell} = ${tap(choices)}; else ${cell} = ${choices.pick(CONSTANTS)};`],
    [
      1,
      () =>
        `let s = 0; ${choices.repeat(2, 4, () => `if (${test()}) s += ${tap(choices)};`).join(' ')} ${cell} = s;`,
    ],
    [1, () => `if (${test()}) continue; total ^= ${value()};`],
  ]);
  return choices.pick([
    `for (const [y, x] of parallel(h, w)) { ${body} }`,
    `for (const [y, x] of parallel([1, h - 1], [1, w - 1])) { ${body} }`,
    `for (const [x, y] of parallel(w, h)) { ${body} }`,
    `for (const [y, x] of parallel(h, w)) { ${forBands(choices)} }`,
    `for (const i of parallel(h * w)) { const x = i % w, y = Math.floor(i / w); ${body} }`,
    `for (const i of parallel(h * w >> 2)) { const x = i % w, y = 0; ${choices
      .shuffled([0, 1, 2, 3])
      .map(
        (n) =>
          `out[4 * i + ${n}] = ${choices.pick([`a[[4 * i + ${3 - n}]]`, `out[4 * i + 1] + 200`, tap(choices)])};`,
      )
      .join(' ')} }`,
    overRecords(choices),
    `for (const y of parallel(h)) for (let x = 0; x < w; x++) { ${body} }`,
  ]);
}

function argumentsOf(choices, types, hasLimits) {
  const w = choices.pick(SIDES);
  const h = choices.pick(SIDES.filter((side) => side * w <= MOST_CELLS));
  // A row's sum must stay exact, which in f32 it is only up to 2^24.
  const widest = types.includes(Float32Array) ? 4096 : 65_536;
  const arrays = types.map((Type) => {
    const most = choices.pick([2, 256, 256, Type.BYTES_PER_ELEMENT === 2 ? widest : 256]);
    return Type.from({ length: h * w }, () =>
      hasLimits && choices.chance(0.01)
        ? choices.pick(LIMITS)
        : choices.chance(0.3)
          ? most - 1
          : choices.between(0, most - 1),
    );
  });
  const [k, t] = [
    choices.pick([0, 1, 2, -1, 3, 100, 255, -4096, 4097]),
    choices.pick([0.5, 0.625, 1, 1.25, 0, -0.5, 100, 255.5, 2 ** 33, NaN]),
  ];
  return [...arrays, h, w, k, t];
}

/** Launches one random kernel a few times. Gives the same counts as `trial`, and the first `failure` as text. */
export async function fuzzGrid(subject, seed) {
  const choices = new Choices(seed);
  const isAlongRows = choices.chance(0.2);
  const family = isAlongRows ? ANY.slice(-7) : choices.pick([BYTES, BYTES, SMALL, ANY, WORDS]);
  const types = choices.repeat(3, 3, () => choices.pick(family));
  const isWhole = types.every((Type) => !Type.name.startsWith('Float'));
  const loop = isAlongRows ? alongRow(choices) : overCells(choices, isWhole);
  const marked = `(a, b, out, h, w, k, t) => { let total = 0; ${loop} return total; }`;
  const text = marked.replace(ACCESS, '$1[$2]');
  const oracle = functionOf(`(at) => ${marked.replace(ACCESS, 'at($1, $2)')}`);
  const launch = subject(text);
  const outcome = { compared: 0, faulting: 0, failure: undefined };
  while (outcome.compared < 4 && !outcome.failure) {
    const expected = argumentsOf(choices, types, family === WORDS);
    const guards = new Guards();
    const actual = expected.map((one) => (typeof one === 'number' ? one : guards.around(one)));
    let isFaulty = false;
    const result = oracle((array, index) => array[index] ?? ((isFaulty = true), 0))(...expected);
    const given = await launch(...actual).catch((error) => error);
    const difference =
      isFaulty || given instanceof Error
        ? !(isFaulty && given instanceof KernelError) &&
          `A fault is ${isFaulty ? '' : 'not '}due, and it gave ${given?.stack ?? given}`
        : firstDifference([given, actual], [result, expected], { whole: true }, 'outcome');
    const problem = guards.intact ? difference : 'Memory outside an array was written.';
    outcome.compared++;
    if (isFaulty) outcome.faulting++;
    if (problem)
      outcome.failure = `${problem}\n${text}\nwith ${types.map(({ name }) => name)}, ${expected.slice(3)}`;
  }
  return outcome;
}
