/** The inputs of one launch: plain data by parameter name, from which each run builds its own arrays. */
import { sortOf } from './scope.js';

const SHORT = [0, 1, 2, 3, 7, 15, 16, 17, 31, 33];
const MIDDLING = [35, 48, 63, 64, 65, 100, 105, 129, 255, 323];
const LONG = [1023, 1155, 2048, 2145, 3003, 4097, 4099];
/** Enough work for several threads. The oracle is slow at this length, so it is rare. */
const THREADED = [20_349, 32_767];
const WIDEST_ROW = 70;

const EDGES = [0, 1, -1, 127, 128, -128, 255, 32767, -32768, 65535, 2 ** 31 - 1, -(2 ** 31), 2 ** 32 - 1];

function shapeOf(choices, n) {
  const divisors = (of, most) => Array.from({ length: most }, (_, k) => k + 1).filter((k) => of % k === 0);
  const w = choices.pickLate(divisors(n, WIDEST_ROW));
  const d = choices.pick(divisors(n / w, 5));
  return { n, w, d, h: n / w / d };
}

/** A maker of the elements of one array. */
function filler(choices, array) {
  if (sortOf(array) === 'float') {
    const special = choices.pick([0, 0, 0, 0.05]);
    return () =>
      choices.chance(special) ? choices.pick([NaN, Infinity, -Infinity, -0]) : choices.between(-32, 32) / 4;
  }
  return choices.pick([
    () => choices.between(0, 9),
    () => choices.between(-100, 100),
    () => choices.between(0, 2 ** (8 * array.Type.BYTES_PER_ELEMENT) - 1),
    () => choices.between(0, 2 ** (8 * array.Type.BYTES_PER_ELEMENT) - 1),
    () => choices.pick(EDGES),
  ]);
}

function inputsOf(choices, arrays, lengths, bits) {
  const scalar = (most) =>
    choices.between(choices.chance(0.3) ? -(2 ** Math.min(most, bits)) : 0, 2 ** Math.min(most, bits));
  const inputs = {
    ...shapeOf(choices, choices.pick(lengths)),
    small: scalar(choices.pick([2, 7])),
    medium: bits > 31 && choices.chance(0.3) ? choices.pick(EDGES) : scalar(choices.pick([31, 32])),
    large: scalar(44),
    ratio: choices.between(-32, 32) / 4,
    flag: choices.chance(0.5),
  };
  for (const array of arrays)
    inputs[array.name] = array.Type.from({ length: array.length ?? inputs.n }, filler(choices, array));
  return inputs;
}

/** Launches that differ in length and in magnitude, as the compiler specialises on the ranges of its arguments. */
export function generateLaunches(choices, { arrays }) {
  const lengths = [SHORT, MIDDLING, choices.chance(0.04) ? THREADED : LONG];
  const magnitudes = choices.shuffled([4, choices.pick([12, 20, 30]), 44]);
  return choices.shuffled(lengths).map((some, at) => inputsOf(choices, arrays, some, magnitudes[at]));
}
