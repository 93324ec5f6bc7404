/**
 * A bilinear warp of an RGBA image, beside the same in plain JavaScript. Each result is checked against that one.
 * Usage: `npm run bench:images -- [DEVICE] [WIDTH] [HEIGHT]`.
 */
import {
  type DeviceArray,
  type DeviceName,
  kernel,
  openDevice,
  parallel,
  random,
  type SampledImage,
  type UnsampledImage,
  vec2,
} from 'isokernel';

const [name = 'cpu', ...size] = process.argv.slice(2);
const [width = 1920, height = 1080] = size.map(Number);
const ROUNDS = 12;
const device = await openDevice(name as DeviceName);

/** A turn of 17 degrees and a zoom, about the centre. */
const [a, b] = [0.9 * Math.cos(0.3), 0.9 * Math.sin(0.3)].map(Math.fround);
const turn = {
  a,
  b,
  u: Math.fround((width - a * width + b * height) / 2),
  v: Math.fround((height - b * width - a * height) / 2),
};
type Turn = typeof turn;

function warp(source: SampledImage, target: UnsampledImage, { a, b, u, v }: Turn): void {
  for (const [y, x] of parallel(target.height, target.width))
    target.store(x, y, source.sample(vec2(a * x - b * y + u, b * x + a * y + v)));
}
const warpKnown = kernel(warp);
const warpListed = kernel((table: SampledImage[], target: UnsampledImage, { a, b, u, v }: Turn) => {
  for (const [y, x] of parallel(target.height, target.width))
    target.store(x, y, table[(x + y) & 1].sample(vec2(a * x - b * y + u, b * x + a * y + v)));
});

/** Loads and stores whole texels, allocates nothing, and keeps its indices in integers. */
function plainBytes(
  source: Int32Array,
  target: Int32Array,
  w: number,
  h: number,
  { a, b, u, v }: Turn,
): void {
  for (let y = 0, at = 0; y < h; y++) {
    const rowU = u - b * y - 0.5;
    const rowV = v + a * y - 0.5;
    for (let x = 0; x < w; x++, at++) {
      const s = Math.min(Math.max(a * x + rowU, 0), w - 1);
      const t = Math.min(Math.max(b * x + rowV, 0), h - 1);
      const i = s | 0;
      const j = t | 0;
      const first = j * w + i;
      const right = i < w - 1 ? 1 : 0;
      const down = j < h - 1 ? w : 0;
      const p = source[first];
      const q = source[first + right];
      const r = source[first + down];
      const o = source[first + down + right];
      const wo = (s - i) * (t - j);
      const wq = s - i - wo;
      const wr = t - j - wo;
      const wp = 1 - wo - wq - wr;
      target[at] =
        ((p & 255) * wp + (q & 255) * wq + (r & 255) * wr + (o & 255) * wo + 0.5) |
        ((((p >> 8) & 255) * wp +
          ((q >> 8) & 255) * wq +
          ((r >> 8) & 255) * wr +
          ((o >> 8) & 255) * wo +
          0.5) <<
          8) |
        ((((p >> 16) & 255) * wp +
          ((q >> 16) & 255) * wq +
          ((r >> 16) & 255) * wr +
          ((o >> 16) & 255) * wo +
          0.5) <<
          16) |
        (((p >>> 24) * wp + (q >>> 24) * wq + (r >>> 24) * wr + (o >>> 24) * wo + 0.5) << 24);
    }
  }
}

function plainFloats(
  source: Float32Array,
  target: Float32Array,
  w: number,
  h: number,
  { a, b, u, v }: Turn,
): void {
  for (let y = 0, at = 0; y < h; y++) {
    const rowU = u - b * y - 0.5;
    const rowV = v + a * y - 0.5;
    for (let x = 0; x < w; x++, at += 4) {
      const s = Math.min(Math.max(a * x + rowU, 0), w - 1);
      const t = Math.min(Math.max(b * x + rowV, 0), h - 1);
      const i = s | 0;
      const j = t | 0;
      const p = 4 * (j * w + i);
      const q = i < w - 1 ? p + 4 : p;
      const r = j < h - 1 ? p + 4 * w : p;
      const o = r + q - p;
      const wo = (s - i) * (t - j);
      const wq = s - i - wo;
      const wr = t - j - wo;
      const wp = 1 - wo - wq - wr;
      target[at] = source[p] * wp + source[q] * wq + source[r] * wr + source[o] * wo;
      target[at + 1] = source[p + 1] * wp + source[q + 1] * wq + source[r + 1] * wr + source[o + 1] * wo;
      target[at + 2] = source[p + 2] * wp + source[q + 2] * wq + source[r + 2] * wr + source[o + 2] * wo;
      target[at + 3] = source[p + 3] * wp + source[q + 3] * wq + source[r + 3] * wr + source[o + 3] * wo;
    }
  }
}

/** The least time of some rounds, in milliseconds. */
async function best(run: () => unknown): Promise<number> {
  let least = Infinity;
  for (let round = 0; round < ROUNDS; round++) {
    const start = performance.now();
    await run();
    least = Math.min(least, performance.now() - start);
  }
  return least;
}

const bytes = Uint8Array.from({ length: 4 * width * height }, (_, n) => 256 * random(1, n));
const floats = Float32Array.from(bytes, (code) => code / 255);
const [warpedBytes, warpedFloats] = [new Uint8Array(bytes.length), new Float32Array(bytes.length)];
const words = [bytes, warpedBytes].map(({ buffer }) => new Int32Array(buffer));
// The device's coordinates are f32, which at this size moves a weight by up to 2^-12.
const CASES = [
  {
    format: 'rgba8unorm',
    pixels: bytes,
    expected: warpedBytes,
    error: 1,
    plain: () => plainBytes(words[0], words[1], width, height, turn),
  },
  {
    format: 'rgba32float',
    pixels: floats,
    expected: warpedFloats,
    error: 2e-3,
    plain: () => plainFloats(floats, warpedFloats, width, height, turn),
  },
] as const;

const rows = [];
for (const { format, pixels, expected, error, plain } of CASES) {
  const [source, target] = [0, 1].map(() => device.image({ width, height, format }));
  source.write(pixels);
  const [from, to] = [source.sampled({ filter: 'linear' }), target.unsampled()];
  const peer = await best(plain);
  let table: DeviceArray<SampledImage[], 1> | undefined;
  const ways = {
    argument: () => warpKnown(from, to, turn),
    'from a table': () =>
      warpListed((table ??= device.from([from, source.sampled({ filter: 'linear' })])), to, turn),
  };
  for (const [handle, run] of Object.entries(ways)) {
    target.write(new Uint8Array(target.byteLength));
    const time = await best(run);
    const actual: ArrayLike<number> = await target.read();
    const wrong = expected.findIndex((value, n) => !(Math.abs(value - actual[n]) <= error));
    if (wrong >= 0)
      throw new Error(`${format}: channel ${wrong} is ${actual[wrong]}, and should be ${expected[wrong]}.`);
    const round = (value: number): number => Number(value.toPrecision(3));
    rows.push({
      format,
      handle,
      'JavaScript, ms': round(peer),
      'kernel, ms': round(time),
      'times as fast': round(peer / time),
    });
  }
  for (const image of [source, target]) image.free();
}
console.log(`${width} x ${height} on ${device.description}`);
console.table(rows);
await device.close();
