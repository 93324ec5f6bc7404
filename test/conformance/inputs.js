/** Builders of repeatable arguments. They run on the host: no kernel calls them. */

/** Odd, so that the last vector is partial, and long enough for a device to use several threads. */
export const LARGE = 131_101;

/** Whole numbers in `[lo, hi]`, which must span fewer than 2^31 values. */
export function ints(Type, n, lo, hi, seed) {
  let s = seed * 7919 + 104729;
  return Type.from({ length: n }, () => lo + ((s = (s * 48271) % 2147483647) % (hi - lo + 1)));
}

/** Whole numbers that use every bit of the type. */
export function words(Type, n, seed) {
  const low = ints(Int32Array, n, 0, 65535, seed + 1000);
  return Type.from(ints(Int32Array, n, 0, 65535, seed), (high, i) => (high << 16) | low[i]);
}

/** Multiples of `1 / denominator` in `[lo, hi]`. Short sums and products of them are exact in f32. */
export const dyadic = (Type, n, lo, hi, denominator, seed) =>
  Type.from(ints(Int32Array, n, lo * denominator, hi * denominator, seed), (v) => v / denominator);

export const sequence = (Type, n, at = (i) => i) => Type.from({ length: n }, (_, i) => at(i));

export const utf8 = (text) => new TextEncoder().encode(text);

/** The bytes of all the strings, and where each begins and ends. */
export function pack(strings) {
  const offsets = new Int32Array(strings.length + 1);
  strings.forEach((s, i) => {
    offsets[i + 1] = offsets[i] + utf8(s).length;
  });
  return [utf8(strings.join('')), offsets];
}

export const WORDS = [
  '',
  'a',
  'ab',
  'abc',
  'test',
  'hello',
  '123456789',
  'kitten',
  'sitting',
  'größe',
  'naïve café',
  '流体',
  'saturday',
  'sunday',
  'intention',
  'execution',
  'voxel',
  'vortex',
  'vertex shader',
];

/** An undirected graph in compressed sparse rows, with each vertex's neighbours sorted. */
export function graph(vertices, edges, seed) {
  const ends = ints(Int32Array, 2 * edges, 0, vertices - 1, seed);
  const neighbours = Array.from({ length: vertices }, () => new Set());
  for (let edge = 0; edge < edges; edge++) {
    const [from, to] = ends.subarray(2 * edge);
    if (from === to) continue;
    neighbours[from].add(to);
    neighbours[to].add(from);
  }
  const offsets = new Int32Array(vertices + 1);
  neighbours.forEach((set, vertex) => {
    offsets[vertex + 1] = offsets[vertex] + set.size;
  });
  return { offsets, targets: Int32Array.from(neighbours.flatMap((set) => [...set].sort((a, b) => a - b))) };
}

/** The floats at which JavaScript and C disagree most often. All are exact in f32. */
export const SPECIAL = [
  0,
  -0,
  0.5,
  -0.5,
  1.5,
  -1.5,
  2.5,
  -2.5,
  1,
  -1,
  127.5,
  254.5,
  255.5,
  300.75,
  -129.25,
  65536.5,
  8388607.5,
  2 ** 31,
  -(2 ** 31),
  2 ** 32 + 512,
  -(2 ** 33) - 1024,
  2 ** 63,
  2 ** 100,
  Infinity,
  -Infinity,
  NaN,
];

export const EDGES = [
  0, 1, -1, 2, -2, 7, -7, 31, 32, 33, 255, -256, 65535, 16777217, 2147483647, -2147483647, -2147483648,
];
