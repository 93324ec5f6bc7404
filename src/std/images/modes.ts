/**
 * A handle's mode is one word with a bit for each trait of its format, shape and sampler. So the `|` and the `&` of
 * several modes say which traits some of those handles have and which they all have, and code for the rest folds away.
 */
export const MODE = /* @__PURE__ */ Object.freeze({
  /** Two channels or more, and four. */
  green: 1,
  alpha: 1 << 1,
  /** The width of a channel. With neither, it is 8 bits. */
  bits16: 1 << 2,
  bits32: 1 << 3,
  float: 1 << 4,
  norm: 1 << 5,
  signed: 1 << 6,
  srgb: 1 << 7,
  bgra: 1 << 8,
  /** Two dimensions or more, and three. */
  plane: 1 << 9,
  volume: 1 << 10,
  layered: 1 << 11,
  cube: 1 << 12,
  mipmapped: 1 << 13,
  /** A handle has one of these two. One that is empty or destroyed has the mode 0. */
  sampled: 1 << 14,
  unsampled: 1 << 15,
  linear: 1 << 16,
  mipLinear: 1 << 17,
  normalized: 1 << 18,
  seamless: 1 << 19,
  /** For the x axis. Each later axis is one bit higher. An axis with none of the three is clamped to the edge. */
  border: 1 << 20,
  repeat: 1 << 23,
  mirror: 1 << 26,
  hardware: 1 << 29,
  /** Channels are 32-bit integers, which an f32 cannot hold. */
  integer32: 1 << 30,
});

/** With any of these, an image has more rows than those of one plane. */
export const STACKED = /* @__PURE__ */ (() => MODE.volume | MODE.layered | MODE.cube | MODE.mipmapped)();

/**
 * Texture hardware takes such an image in bands of 2^this rows. That is within every card's limit, and leaves an f32 ten
 * bits for the fraction of a row.
 */
export const BAND_BITS = 13;

/**
 * Where the numbers of a handle are in its descriptor. Each four are a part, and the same part of every slot lies
 * together. The first is all that a plain 2-D image needs, and is loaded at once.
 */
export const DESCRIPTOR = /* @__PURE__ */ Object.freeze({
  stamp: 0,
  offset: 1,
  /** The width, and in the top byte the number of bits in the last row's number. */
  width: 2,
  /** That row's number, and above it the pitch. They fit, as their product is below 2^31. */
  rows: 3,
  mode: 4,
  segment: 5,
  slices: 6,
  levels: 7,
  /** Two words, for the texture hardware. */
  sampler: 8,
  leastPitch: 10,
  parts: 3,
});

/** The greatest extent. An f32 holds every whole number up to it, and it is a mask. */
export const MOST_EXTENT = 2 ** 24 - 1;
