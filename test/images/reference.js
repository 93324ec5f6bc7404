/**
 * Images as the OpenCL specification defines them ("Image Addressing and Filtering", "Conversion Rules"), with levels and
 * cubemaps as OpenGL's does. It shares nothing with the library, and computes in doubles.
 */
export const FORMATS = [
  ...['r', 'rg', 'rgba'].flatMap(
    (channels) =>
    ['8unorm', '8snorm', '8uint', '8sint', '16unorm', '16snorm', '16uint', '16sint', '16float', '32uint', '32sint', '32float'].map((kind) => channels + kind), // prettier-ignore
  ),
  'rgba8unorm-srgb',
  'bgra8unorm',
  'bgra8unorm-srgb',
];

export const ADDRESSES = ['clamp-to-edge', 'clamp-to-border', 'repeat', 'mirror-repeat'];

const clamp = (value, least, most) => Math.min(Math.max(value, least), most);
const rint = (value) => (Math.abs(value % 1) === 0.5 ? 2 * Math.round(value / 2) : Math.round(value));

export function traitsOf(format) {
  const [, order, width, kind, srgb] = /^(\D+)(\d+)([a-z]+)(-srgb)?$/.exec(format);
  const [bits, signed] = [Number(width), kind[0] === 's'];
  const most = 2 ** (signed ? bits - 1 : bits) - 1;
  const name = kind === 'float' && bits === 32 ? 'Float' : signed ? 'Int' : 'Uint';
  return {
    order,
    bits,
    kind,
    srgb: !!srgb,
    most,
    least: signed ? -most - 1 : 0,
    Codes: globalThis[`${name}${bits}Array`],
  };
}

export function halfValue(code) {
  const [sign, exponent, fraction] = [code >> 15 ? -1 : 1, (code >> 10) & 31, (code & 1023) / 1024];
  if (exponent === 31) return fraction ? NaN : sign * Infinity;
  return sign * (exponent ? (1 + fraction) * 2 ** (exponent - 15) : fraction * 2 ** -14);
}

/** The value of the nearest f16. */
function nearestHalf(value) {
  const spacing = 2 ** (clamp(Math.floor(Math.log2(Math.abs(value))), -14, 15) - 10);
  const rounded = rint(value / spacing) * spacing;
  return Math.abs(rounded) > 65504 ? rounded * Infinity : rounded;
}

/** What `read` gives for each channel after a store. */
export function stored(format, colour) {
  const { order, bits, kind, srgb, least, most } = traitsOf(format);
  return [...order].map((letter) => {
    let value = colour['rgba'.indexOf(letter)];
    if (kind === 'float') return bits === 32 ? Math.fround(value) : nearestHalf(value);
    if (Number.isNaN(value)) return 0;
    if (!kind.endsWith('norm')) return clamp(Math.trunc(value), least, most) + 0;
    value = clamp(value, kind === 'snorm' ? -1 : 0, 1);
    if (srgb && letter !== 'a')
      value = value <= 0.0031308 ? 12.92 * value : 1.055 * value ** (1 / 2.4) - 0.055;
    return rint(Math.fround(value * most)) + 0;
  });
}

/** The two texels of an axis and the weight of the second, for a coordinate `s` that is normalised. */
function axis(s, size, address, linear) {
  let u = s * size;
  if (address === 'repeat') u = (s - Math.floor(s)) * size;
  if (address === 'mirror-repeat') u = Math.abs(s - 2 * rint(0.5 * s)) * size;
  // Every coordinate of the tests is a multiple of 2^-10 texels, which dividing by the size has only blurred.
  u = Math.round(u * 2 ** 24) / 2 ** 24;
  const first = Math.floor(linear ? u - 0.5 : u);
  const fit = (i) => {
    if (address === 'repeat') return i < 0 ? i + size : i > size - 1 ? i - size : i;
    return address === 'clamp-to-border' ? clamp(i, -1, size) : clamp(i, 0, size - 1);
  };
  return { texels: [fit(first), fit(first + 1)], weight: linear ? u - 0.5 - first : 0 };
}

/** For each face, the directions of its normal, its rows and its columns. */
const FACES = [
  [[1, 0, 0], [0, 0, -1], [0, -1, 0]],
  [[-1, 0, 0], [0, 0, 1], [0, -1, 0]],
  [[0, 1, 0], [1, 0, 0], [0, 0, 1]],
  [[0, -1, 0], [1, 0, 0], [0, 0, -1]],
  [[0, 0, 1], [1, 0, 0], [0, -1, 0]],
  [[0, 0, -1], [-1, 0, 0], [0, -1, 0]],
]; // prettier-ignore

const dot = (a, b) => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];

function project(direction, given) {
  const majors = FACES.map(([normal]) => dot(normal, direction));
  const face = given ?? majors.lastIndexOf(Math.max(...majors));
  return { face, place: [1, 2].map((n) => 0.5 * (dot(FACES[face][n], direction) / majors[face] + 1)) };
}

const blend = (terms) =>
  [0, 1, 2, 3].map((c) =>
    terms.reduce((sum, [weight, texel]) => (weight ? sum + weight * texel[c] : sum), 0),
  );

export class Reference {
  /** `codeAt` gives a number in [0, 1) for each channel. */
  constructor(description, codeAt) {
    const { format, width, height, depth, layers, cube, mipLevels = 1 } = description;
    const { order, bits, kind, least, most, Codes } = (this.traits = traitsOf(format));
    this.description = description;
    this.dimensions = depth ? 3 : height || cube ? 2 : 1;
    let count = 0;
    const draw = () => {
      const share = codeAt(count++);
      if (kind === 'float' && bits === 32) return 8 * share - 4;
      // Any finite f16 below 16, subnormal ones too.
      if (kind === 'float') return Math.floor(share * 0x4c00) | (count % 3 ? 0 : 0x8000);
      return clamp(Math.floor(least + (1.2 * share - 0.1) * (most - least + 1)), least, most);
    };
    this.levels = Array.from({ length: mipLevels }, (_, level) => {
      const size = [width, height ?? (cube ? width : 1), depth ?? 1].map((one) => Math.max(one >> level, 1));
      const slices = size[2] * (layers ?? 1) * (cube ? 6 : 1);
      return { size, slices, codes: Codes.from({ length: size[0] * size[1] * slices * order.length }, draw) };
    });
  }

  /** Outside the image, it is the border. */
  texel(level, x, y, slice, isInside = true) {
    const { order, bits, kind, srgb, most } = this.traits;
    const { size, codes } = this.levels[level];
    const colour = [0, 0, 0, order.includes('a') ? 0 : 1];
    if (!isInside || x < 0 || x >= size[0] || y < 0 || y >= size[1]) return colour;
    [...order].forEach((letter, n) => {
      let value = codes[((slice * size[1] + y) * size[0] + x) * order.length + n];
      if (kind === 'float' && bits === 16) value = halfValue(value);
      if (kind.endsWith('norm')) value = Math.max(value / most, -1);
      if (srgb && letter !== 'a') value = value <= 0.04045 ? value / 12.92 : ((value + 0.055) / 1.055) ** 2.4;
      colour['rgba'.indexOf(letter)] = value;
    });
    return colour;
  }

  /** The centre of a texel off a face's edge, folded over that edge. */
  #folded(level, face, layer, i, j) {
    const [size] = this.levels[level].size;
    const isOff = (n) => n < 0 || n >= size;
    if (isOff(i)) j = clamp(j, 0, size - 1);
    const [s, t] = [i, j].map((n) => clamp((2 * n + 1) / size - 1, -1, 1));
    const height = isOff(i) || isOff(j) ? 1 - 1 / size : 1;
    const [normal, rows, columns] = FACES[face];
    const next = project(normal.map((one, n) => one * height + s * rows[n] + t * columns[n]));
    return this.texel(level, ...next.place.map((one) => Math.floor(one * size)), 6 * layer + next.face);
  }

  /** The texels around a place with their weights, the first axis fastest. */
  corners(sampler, at, level, linear) {
    const { dimensions, levels } = this;
    const { cube, layers } = this.description;
    const { size } = levels[level];
    const layer = layers ? clamp(rint(at[cube ? 3 : dimensions]), 0, layers - 1) : 0;
    const { face, place } = cube ? project(at) : { face: 0, place: at };
    const axes = size.slice(0, dimensions).map((extent, n) => {
      if (cube) return axis(place[n], extent, sampler.seamless ? 'clamp-to-border' : 'clamp-to-edge', linear);
      const address = Array.isArray(sampler.address) ? sampler.address[n] : sampler.address;
      return axis(sampler.normalized ? place[n] : place[n] / levels[0].size[n], extent, address, linear);
    });
    return Array.from({ length: 2 ** dimensions }, (_, corner) => {
      const [x, y = 0, z] = axes.map(({ texels }, n) => texels[(corner >> n) & 1]);
      const weight = axes.reduce((all, one, n) => all * ((corner >> n) & 1 ? one.weight : 1 - one.weight), 1);
      if (cube && sampler.seamless) return [weight, this.#folded(level, face, layer, x, y)];
      return [
        weight,
        this.texel(level, x, y, z ?? (cube ? 6 * layer + face : layer), !(z < 0 || z >= size[2])),
      ];
    });
  }

  sample(sampler, at, lod = 0) {
    const within = (level) => blend(this.corners(sampler, at, level, sampler.filter === 'linear'));
    const level = clamp(lod, 0, this.levels.length - 1);
    if ((sampler.mipmapFilter ?? sampler.filter) !== 'linear') return within(Math.round(level));
    return blend([
      [1 - (level % 1), within(Math.floor(level))],
      [level % 1, within(Math.ceil(level))],
    ]);
  }

  /** A cubemap's derivatives are taken by differences. */
  levelFor(sampler, at, ...gradients) {
    const { cube } = this.description;
    const lengths = gradients.map((gradient) => {
      let step = gradient;
      if (cube) {
        const { face, place } = project(at);
        step = project(
          gradient.map((one, n) => at[n] + 1e-7 * one),
          face,
        ).place.map((one, n) => (one - place[n]) / 1e-7);
      }
      const size = this.levels[0].size.slice(0, this.dimensions);
      return Math.hypot(...size.map((extent, n) => step[n] * (sampler.normalized || cube ? extent : 1)));
    });
    return Math.log2(Math.max(...lengths));
  }

  gather(sampler, at, channel) {
    const corners = this.corners(sampler, at, 0, true);
    return [2, 3, 1, 0].map((corner) => corners[corner][1][channel]);
  }
}
