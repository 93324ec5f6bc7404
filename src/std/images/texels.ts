/** Between the bits of a texel and its channels, by OpenCL's rules of conversion. */
import { library } from '../library.ts';
import { polynomial } from '../math/arithmetic.ts';
import { floatBits, fromFloatBits, mixed, roundEven, toInt } from '../math/primitives.ts';
import { Vec4 } from '../vectors.ts';
import { MODE } from './modes.ts';
import type { Segment, Texture, Units } from './texture.ts';

/** What turns the exponent of an f16 into that of an f32. */
const REBIAS = 112 << 23;

function fromHalf(bits: number): number {
  const size = bits & 0x7fff;
  const wide = fromFloatBits((size << 13) + (size < 0x7c00 ? REBIAS : 2 * REBIAS));
  const value = size < 0x400 ? size * 2 ** -24 : wide;
  return bits & 0x8000 ? -value : value;
}

function toHalf(value: number): number {
  const bits = floatBits(value);
  const size = bits & 0x7fffffff;
  const normal = (size - REBIAS + 0xfff + ((size >> 13) & 1)) >> 13;
  const small = toInt(roundEven(fromFloatBits(size) * 2 ** 24));
  const half = size > 0x7f800000 ? 0x7e00 : size < 0x38800000 ? small : Math.min(normal, 0x7c00);
  return half | ((bits >> 16) & 0x8000);
}

/** Both count from 0 to 255. The power 2.4 is a square times a polynomial in the root, within 4e-7 of it for every code. */
function fromSrgb(code: number): number {
  const base = 1 - (255 - code) * (1 / (255 * 1.055));
  const below = Math.sqrt(base) - 1;
  const rest = polynomial(below, -0.163697154, -0.327989676, -0.309140197, -0.13411561, -0.0570594002, 0.0261430668, -0.0804239188, 0.79998912, 1); // prettier-ignore
  return code < 11 ? code * (1 / 12.92) : 255 * base * base * rest;
}

/** Both count from 0 to 1. */
const toSrgb = (light: number): number =>
  light > 0.0031308 ? 1.055 * Math.exp(Math.log(Math.min(light, 1)) / 2.4) - 0.055 : 12.92 * light;

/** NaN gives `least`. */
export function within(value: number, least: number, most: number): number {
  const raised = value > least ? value : least;
  return raised < most ? raised : most;
}

/** NaN gives 0. */
const saturate = (value: number, least: number, most: number): number =>
  value > least ? (value < most ? value : most) : value <= least ? least : 0;

/** The greatest code of a channel of 8 or 16 bits. */
export const topOf = (texture: Texture): number =>
  (texture.has(MODE.bits16) ? 65535 : 255) >> (texture.has(MODE.signed) ? 1 : 0);

function decode(texture: Texture, words: Vec4, channel: number): number {
  const isSigned = texture.has(MODE.signed);
  if (texture.has(MODE.bits32)) {
    const word = words.at(channel);
    return texture.has(MODE.float) ? fromFloatBits(word) : isSigned ? word : word >>> 0;
  }
  const field = (word: number, shift: number, bits: number): number => {
    if (isSigned) return (word << (32 - bits - shift)) >> (32 - bits);
    return shift + bits === 32 ? word >>> shift : (word >> shift) & ((1 << bits) - 1);
  };
  const code = texture.has(MODE.bits16)
    ? field(words.at(channel >> 1), 16 * (channel & 1), 16)
    : field(words.x, 8 * channel, 8);
  if (texture.has(MODE.float)) return fromHalf(code);
  return isSigned && texture.has(MODE.norm) ? Math.max(code, -topOf(texture)) : code;
}

function encode(texture: Texture, value: number): number {
  const isSigned = texture.has(MODE.signed);
  if (texture.has(MODE.float)) return texture.has(MODE.bits32) ? floatBits(value) : toHalf(value);
  if (texture.has(MODE.bits32)) {
    if (isSigned) return value >= 2 ** 31 ? 2 ** 31 - 1 : value <= -(2 ** 31) ? -(2 ** 31) : value | 0;
    return value >= 2 ** 32 ? -1 : value > 0 ? value | 0 : 0;
  }
  const top = topOf(texture);
  if (!texture.has(MODE.norm)) return toInt(saturate(value, isSigned ? -top - 1 : 0, top));
  const share = isSigned ? saturate(value, -1, 1) : within(value, 0, 1);
  return toInt(roundEven(Math.fround(Math.fround(share) * top)));
}

export function inSegment(segments: readonly Segment[], wanted: number, use: (memory: Units) => void): void {
  for (const { id, memory } of segments) if (segments.length === 1 || id === wanted) use(memory);
}

/** The channels in the order of memory, for `finish`. A normalised one is not yet divided by its greatest code. */
export function loadTexel(texture: Texture, address: number, isBorder: boolean): Vec4 {
  const { units, storage } = texture;
  let [first, second, third, fourth] = [0, 0, 0, 0];
  inSegment(storage.readable, storage.segment, (memory) => {
    const isWords = memory.BYTES_PER_ELEMENT === 4;
    // The address is always valid. Where the launch cannot prove that, a clamp costs less than a check.
    const load = (count: number, unit: number): number =>
      memory[(storage.isKnown ? address : Math.min(address >>> 0, memory.length - count)) + unit];
    if (isWords && units > 2) [first, second, third, fourth] = [0, 1, 2, 3].map((unit) => load(4, unit));
    else if (isWords && units > 1) [first, second] = [load(2, 0), load(2, 1)];
    else first = load(1, 0);
  });
  const words = new Vec4(first, second, third, fourth).map((word) => (isBorder ? 0 : word));
  const channel = (number: number, trait: number): number =>
    texture.mayHave(trait) ? decode(texture, words, number) : 0;
  const [x, y, z] = [decode(texture, words, 0), channel(1, MODE.green), channel(2, MODE.alpha)];
  const w = channel(3, MODE.alpha);
  return texture.has(MODE.srgb) ? new Vec4(fromSrgb(x), fromSrgb(y), fromSrgb(z), w) : new Vec4(x, y, z, w);
}

/** Red, green, blue and alpha, from what `loadTexel` gives or a blend of such. */
export function finish(texture: Texture, texel: Vec4): Vec4 {
  const { x, y, z, w } = texture.has(MODE.norm) ? texel.mul(1 / topOf(texture)) : texel;
  if (!texture.has(MODE.alpha)) return new Vec4(x, texture.has(MODE.green) ? y : 0, 0, 1);
  return texture.has(MODE.bgra) ? new Vec4(z, y, x, w) : new Vec4(x, y, z, w);
}

/**
 * What `read` gives, with all the bits of a 32-bit integer even where other handles give floats. With any of the traits
 * `blends`, an integer format gives floats too.
 */
export function exactly(texture: Texture, blends: number, read: (texture: Texture) => Vec4): Vec4 {
  const floating = blends | MODE.float | MODE.norm;
  const isPossible = texture.mayHave(MODE.integer32) && (texture.traits.every & floating) === 0;
  if (!isPossible || !texture.mayHave(floating)) return read(texture);
  const isWhole = (texture.traits.mode & (MODE.integer32 | floating)) === MODE.integer32;
  const [others, zero] = [MODE.bits16 | MODE.srgb | MODE.bgra | MODE.hardware, new Vec4(0, 0, 0, 0)];
  const whole = isWhole ? read(texture.without(floating | others).having(MODE.bits32)) : zero;
  const float = isWhole ? zero : read(texture);
  return new Vec4(0, 1, 2, 3).map((n) => mixed(isWhole ? 1 : 0, whole.at(n), float.at(n)));
}

function wordsOf(texture: Texture, colour: Vec4): Vec4 {
  const { y } = colour;
  const [x, z] = texture.has(MODE.bgra) ? [colour.z, colour.x] : [colour.x, colour.z];
  const channel = (value: number, trait: number): number => (texture.has(trait) ? encode(texture, value) : 0);
  const code = (value: number): number =>
    encode(texture.without(MODE.bits16 | MODE.bits32 | MODE.float), toSrgb(value));
  const [r, g, b] = texture.has(MODE.srgb)
    ? [code(x), code(y), code(z)]
    : [encode(texture, x), channel(y, MODE.green), channel(z, MODE.alpha)];
  const a = channel(colour.w, MODE.alpha);
  if (texture.has(MODE.bits32)) return new Vec4(r, g, b, a);
  const low = (bits: number, mask: number): number => (texture.mayHave(MODE.signed) ? bits & mask : bits);
  if (texture.has(MODE.bits16)) return new Vec4(low(r, 65535) | (g << 16), low(b, 65535) | (a << 16), 0, 0);
  return new Vec4(low(r, 255) | (low(g, 255) << 8) | (low(b, 255) << 16) | (a << 24), 0, 0, 0);
}

export function storeTexel(texture: Texture, address: number, colour: Vec4): void {
  const { units, storage } = texture;
  const words = wordsOf(texture, colour);
  inSegment(storage.writable, storage.segment, (memory) => {
    memory[address] = words.x;
    if (memory.BYTES_PER_ELEMENT < 4) return;
    if (units > 1) memory[address + 1] = words.y;
    if (units > 2) [memory[address + 2], memory[address + 3]] = [words.z, words.w];
  });
}

library(() => ({ exactly, mixed, polynomial, REBIAS, fromHalf, toHalf, fromSrgb, toSrgb, within, saturate, topOf, decode, encode, inSegment, loadTexel, finish, wordsOf, storeTexel, floatBits, fromFloatBits, roundEven, toInt, Vec4, MODE })); // prettier-ignore
