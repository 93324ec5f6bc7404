/** x86's 512-bit vectors. A mask is 16 bits, and any load or store can be masked. */
import type { Machine } from '../../ir/machine.ts';
import type { Op } from '../../ir/ops.ts';
import {
  type Element,
  ELEMENTS,
  is64,
  isFloat,
  isUnsigned,
  type NarrowType,
  type Type,
} from '../../ir/types.ts';
import { Avx2, floatSuffix, integerSuffix, type RecordBytes, startsOf } from './avx2.ts';
import { type Comparison, integerOf, magnitudeBits, range } from './portable.ts';
import { storageType } from './scalars.ts';

const PREDICATES = { float: { eq: 0, lt: 17, le: 18 }, integer: { eq: 0, lt: 1, le: 2 } };
const SPECIAL: Partial<Record<Op, readonly [name: string, immediate?: number]>> = {
  scale: ['vscalef'],
  exponent: ['vgetexp'],
  mantissa: ['vgetmant', 4],
};

/** `Math.round` is two roundings, down to a half and then up to a whole number. These are their immediates. */
const ROUND_STEPS = [0x19, 0x0a];

/** What the builtins are called after a type: `ps`, `pd`, `d` or `q`. */
const suffixOf = (type: Type): string => (isFloat(type) ? floatSuffix(type) : integerSuffix(type));

export class Avx512 extends Avx2 {
  static override readonly machine: Machine = {
    lanes: 16,
    registers: 32,
    native: new Set(['fma', 'sumBytes', 'rsqrt', 'round', 'scale', 'exponent', 'mantissa', 'activeBelow']),
    alwaysFuses: true,
    wideConversions: true,
    narrowLanes: true,
    interleaves: true,
    // Narrow elements must lie within one register, and wider ones within 64 elements.
    strided: (element, stride) =>
      stride >= 1 && stride <= (ELEMENTS[element].bytes === 2 ? 2 : ELEMENTS[element].bytes === 8 ? 8 : 4),
    scattered: (element, access) => access === 'load' || ELEMENTS[element].bytes >= 4,
  };

  protected override readonly rounding = 'vrndscale';

  constructor(...args: ConstructorParameters<typeof Avx2>) {
    super(...args);
    Object.assign(this.conversions, {
      'u32 f32': 'vcvtudq2ps', 'u32 f64': 'vcvtudq2pd', 'f64 i64': 'vcvttpd2qq', 'f32 i64': 'vcvttps2qq', 'i64 f64': 'vcvtqq2pd', 'u64 f64': 'vcvtuqq2pd',
    }); // prettier-ignore
  }

  override prelude(): string {
    return `${super.prelude()}
#ifdef __clang__
#define BLEND(suffix, mask, a, b) __builtin_ia32_select##suffix##_512(mask, a, b)
#else
#define BLEND(suffix, mask, a, b) __builtin_ia32_blendm##suffix##_512_mask(b, a, mask)
#endif`;
  }

  protected override maskType(): string {
    return 'u16';
  }

  override splat(type: Type, scalar: string): string {
    return type === 'bool' ? `(vbool)-${scalar}` : super.splat(type, scalar);
  }

  override compareUnder(
    mask: string,
    op: Comparison,
    negated: boolean,
    type: Type,
    a: string,
    b: string,
  ): string {
    const name = `__builtin_ia32_${isUnsigned(type) ? 'u' : ''}cmp${suffixOf(type)}512_mask`;
    const cast = isUnsigned(type) ? `(v${integerOf(type)})` : '';
    const predicate = PREDICATES[isFloat(type) ? 'float' : 'integer'][op] ^ (negated ? 4 : 0);
    return `${name}(${cast}${a}, ${cast}${b}, ${predicate}, ${mask}${isFloat(type) ? ', 4' : ''})`;
  }

  override compareRegister(op: Comparison, type: Type, a: string, b: string): string {
    return this.compareUnder('-1', op, false, type, a, b);
  }

  override compare(op: Comparison, type: Type, a: readonly string[], b: readonly string[]): string {
    const masks = a.map((one, n) => this.compareRegister(op, type, one, b[n]));
    return is64(type) ? `__builtin_ia32_kunpckhi(${masks[1]}, ${masks[0]})` : masks[0];
  }

  /** The builtins keep masks in mask registers, where GCC would move them to integer registers and back. */
  override any(masks: readonly string[]): string {
    const join = (parts: readonly string[]): string =>
      parts.reduce((a, b) => `__builtin_ia32_korhi(${a}, ${b})`);
    const half = Math.ceil(masks.length / 2);
    return `!__builtin_ia32_kortestzhi(${join(masks.slice(0, half))}, ${join(masks.slice(-half))})`;
  }

  override maskFor(type: Type, mask: string, half: number): string {
    return is64(type) ? `(u8)${half ? `__builtin_ia32_kshiftrihi(${mask}, 8)` : mask}` : mask;
  }

  override select(type: Type, mask: string, a: string, b: string): string {
    const cast = isUnsigned(type) ? `(v${integerOf(type)})` : '';
    return `${cast && `(v${type})`}BLEND(${suffixOf(type)}, ${mask}, ${cast}${a}, ${cast}${b})`;
  }

  override bits(mask: string): string {
    return `(u16)(${mask})`;
  }

  override firstLanes(count: string, pack: number): string {
    return `__builtin_ia32_bzhi_di(~0ull, ${pack < 4 ? count : `${count} < 64 ? 0 : ${count} - 64`}) >> ${16 * (pack % 4)}`;
  }

  override scalar(op: Op, type: Type, from: Type, args: readonly string[]): string | undefined {
    const apply = (name: string, operands: readonly string[], immediate?: number): string =>
      this.instruction(
        `${name}s${is64(type) ? 'd' : 's'}`,
        type,
        [type, type],
        [operands[0], operands.at(-1)!],
        immediate,
      );
    if (op === 'round')
      return ROUND_STEPS.reduce((value, step) => apply(this.rounding, [value], step), args[0]);
    const special = SPECIAL[op];
    return special ? apply(special[0], args, special[1]) : super.scalar(op, type, from, args);
  }

  /** The sign bit of both orders and the other bits of either are the majority of those and a mask. GCC takes two steps. */
  protected override extreme(op: 'min' | 'max', type: Type, a: string, b: string): string {
    if (op === 'min') return super.extreme(op, type, a, b);
    const vector = `v${type}`;
    const body = `${vector} x = ${this.lesser(op, type, 'a', 'b')};
  __asm__("vpternlogd $0xe8, %2, %1, %0" : "+v"(x) : "v"(${this.lesser(op, type, 'b', 'a')}), "v"(${this.splat(integerOf(type), magnitudeBits(type))}));
  return x;`;
    return this.helpers.call(`max_${vector}`, vector, [vector, vector], body, [a, b]);
  }

  protected override fma(type: Type): string {
    return `__builtin_ia32_vfmadd${floatSuffix(type)}512_mask(a, b, c, -1, 4)`;
  }

  override operation(
    op: Op,
    type: Type,
    args: readonly string[],
    constants: readonly (number | undefined)[],
  ): string {
    const special = SPECIAL[op];
    if (special) return this.same(`${special[0]}${floatSuffix(type)}`, type, args, special[1]);
    if (op === 'round')
      return ROUND_STEPS.reduce(
        (value, step) => this.same(this.rounding + floatSuffix(type), type, [value], step),
        args[0],
      );
    if (op !== 'rsqrt') return super.operation(op, type, args, constants);
    // One Newton step, which halves the estimate through its exponent. Its error is NaN at zero and infinity, where the estimate is exact and is kept.
    const fma = (...operands: string[]): string => this.operation('fma', type, operands, []);
    const body = `vf32 r = ${this.same('vrsqrt14ps', type, ['a'])}, error = ${fma('-(a * r)', 'r', this.splat(type, '1.0f'))};
  return ${this.select(type, this.compare('eq', type, ['error'], ['error']), fma('(vf32)((vi32)r - 0x800000)', 'error', 'r'), 'r')};`;
    return this.helpers.call('rsqrt_vf32', 'vf32', ['vf32'], body, args);
  }

  private loadMasked(
    instruction: string,
    result: Type,
    stored: string,
    pointer: string,
    mask: string,
    maskType = 'u16',
  ): string {
    const body = `v${result} r; __asm__("${instruction} %1, %0%{%2%}%{z%}" : "=v"(r) : "m"(*(const m${stored} *)a), "Yk"(b)); return r;`;
    return this.helpers.call(
      `load_${instruction}_${result}`,
      `v${result}`,
      ['const void *', maskType],
      body,
      [pointer, mask],
    );
  }

  private storeMasked(
    instruction: string,
    type: Type,
    stored: string,
    pointer: string,
    mask: string,
    value: string,
    maskType = 'u16',
  ): string {
    const body = `__asm__("${instruction} %2, %0%{%1%}" : "+m"(*(m${stored} *)a) : "Yk"(b), "v"(c));`;
    return `${this.helpers.call(`store_${instruction}_${type}`, 'void', ['void *', maskType, `v${type}`], body, [pointer, mask, value])};`;
  }

  override loadNarrow(element: Element, type: NarrowType, pointer: string, bits: string | undefined): string {
    if (!bits) return super.loadNarrow(element, type, pointer, bits);
    const { bytes } = ELEMENTS[element];
    const instruction = bytes < ELEMENTS[type].bytes ? this.widening(element, type) : `vmovdqu${8 * bytes}`;
    return this.loadMasked(instruction, type, 'i32', pointer, bits, 'u64');
  }

  override storeNarrow(
    element: Element,
    type: NarrowType,
    pointer: string,
    bits: string | undefined,
    value: string,
  ): string {
    if (!bits) return super.storeNarrow(element, type, pointer, bits, value);
    const { bytes } = ELEMENTS[element];
    const instruction = bytes < ELEMENTS[type].bytes ? 'vpmovwb' : `vmovdqu${8 * bytes}`;
    return this.storeMasked(instruction, type, 'i32', pointer, bits, value, 'u64');
  }

  /** A bit for each unit of memory that the active lanes take up, when a lane has `size` units and starts every `step`. */
  private spread(mask: string | undefined, lanes: number, step: number, size = 1): string {
    const pattern = `0x${range(lanes)
      .reduce((all, n) => all | (1n << BigInt(n * step)), 0n)
      .toString(16)}ull`;
    return `(${mask ? `__builtin_ia32_pdep_di(${mask}, ${pattern})` : pattern}${size === 1 ? '' : ` * ${2 ** size - 1}`})`;
  }

  override load(element: Element, pointer: string, stride: number, mask: string | undefined): string {
    if (!mask || stride > 1) return super.load(element, pointer, stride, mask);
    const { bytes, register } = ELEMENTS[element];
    const instruction = bytes < 4 ? this.widening(element) : `vmovdqu${8 * bytes}`;
    return this.loadMasked(instruction, register, storageType(element), pointer, mask);
  }

  protected override recordBytes(
    pointer: string,
    step: number,
    size: number,
    mask: string | undefined,
  ): RecordBytes {
    const words = this.loadMasked(
      'vmovdqu8',
      'i32',
      'i32',
      pointer,
      this.spread(mask, 16, step, size),
      'u64',
    );
    const quarters = range(16).map((n) => (n >> 2) * step + (n % 4));
    return [step === 4 ? words : this.shuffle('i32', words, '(vi32){0}', quarters), 0];
  }

  protected override recordMask(
    mask: string,
    width: number,
    stride: number,
    size: number,
    start: number,
  ): string {
    return `${this.spread(mask, width, stride, size)} >> ${start}`;
  }

  override store(
    element: Element,
    pointer: string,
    stride: number,
    mask: string | undefined,
    value: string,
  ): string[] {
    const { bytes, register } = ELEMENTS[element];
    const [stored, width] = [storageType(element), this.width(register)];
    const instruction = bytes < 4 ? `vpmovd${bytes === 1 ? 'b' : 'w'}` : `vmovdqu${8 * bytes}`;
    if (stride === 1) {
      if (!mask && bytes >= 4) return super.store(element, pointer, 1, undefined, value);
      if (mask) return [this.storeMasked(instruction, register, stored, pointer, mask, value)];
      return [
        `*(m${stored} *)(${pointer}) = ${this.instruction(instruction, `m${stored}`, ['vi32'], [value])};`,
      ];
    }
    if (bytes < 4) {
      const step = stride * bytes;
      const control = range(16).map((word) =>
        range(4).reduce((all, n) => all | (Math.min(Math.floor((4 * word + n) / step), 15) << (8 * n)), 0),
      );
      const body = `vi32 r; __asm__("vpmovdb %1, %x0\\n vshufi32x4 $0, %0, %0, %0\\n vpshufb %2, %0, %0" : "=&v"(r) : "v"(a), "v"(b)); return r;`;
      const placed =
        step === 4
          ? value
          : this.helpers.call('spread_bytes', 'vi32', ['vi32', 'vi32'], body, [
              value,
              `(vi32){${control.join(', ')}}`,
            ]);
      return [
        this.storeMasked(
          'vmovdqu8',
          'i32',
          'i32',
          pointer,
          this.spread(mask, width, step, bytes),
          placed,
          'u64',
        ),
      ];
    }
    return startsOf((width - 1) * stride + 1, width).map((start) => {
      const placed = this.shuffle(
        register,
        value,
        value,
        range(width).map((at) => Math.floor((start + at) / stride)),
      );
      const bits = `(u16)(${this.spread(mask, width, stride)} >> ${start})`;
      return this.storeMasked(instruction, register, stored, `${pointer} + ${start}`, bits, placed);
    });
  }

  /** `vpcompress` or `vpexpand`, in place. With `{z}` AMD's processors would wait for the register's last value. */
  private moveActive(instruction: string, vector: string, mask: string, value: string): string {
    const body = `__asm__("${instruction} %0, %0%{%1%}" : "+v"(a) : "Yk"(b)); return a;`;
    return this.helpers.call(`${instruction}_${vector}`, vector, [vector, 'u16'], body, [value, mask]);
  }

  override storePacked(element: Element, pointer: string, mask: string, value: string): string {
    const { register } = ELEMENTS[element];
    const packed = this.moveActive(`vpcompress${integerSuffix(register)}`, `v${register}`, mask, value);
    const first = `__builtin_ia32_bzhi_si(~0u, ${this.count(mask, register)})`;
    return this.store(element, pointer, 1, first, packed)[0];
  }

  override numberActive(mask: string, first: string): string {
    return this.moveActive('vpexpandd', 'vi32', mask, `${this.constantLanes((n) => n)} + (${first})`);
  }

  /**
   * Loads and a permutation do in a few cycles what a gather does in twenty. They serve a small table, and indices that
   * lie close together, as when an image is resampled. Looking for those costs a fifth more where it fails.
   */
  protected override gatherWords(
    type: Type,
    pointer: string,
    indices: string,
    half: number,
    mask: string,
    length: string,
    mayBeNear: boolean,
  ): string {
    const isNear = mayBeNear && !(Number(length) <= 4 * this.width(type));
    const [width, bytes, letter] = is64(type) ? [8, 8, 'q'] : [16, 4, 'd'];
    const [vector, index] = [`v${type}`, is64(type) ? 'hi32' : 'vi32'];
    const load = (at: number): string =>
      this.loadMasked(
        `vmovdqu${8 * bytes}`,
        type,
        type,
        `(const ${type} *)a + start + ${at}`,
        `inside >> ${at}`,
      );
    const pick = (at: number): string =>
      this.helpers.call(
        `pick_${type}`,
        vector,
        [vector, vector, vector],
        `__asm__("vpermt2${letter} %2, %1, %0" : "+v"(a) : "v"(c), "v"(b)); return a;`,
        [load(at), load(at + width), 'places'],
      );
    const isPast = (limit: number): string =>
      `__builtin_ia32_ucmp${letter}512_mask(places, (${vector}){0} + ${limit}, 5, c)`;
    const start = `last = d - ${2 * width} > 0 ? d - ${2 * width} : 0, least = (i32)(((u32)b[0] + b[${width - 1}] + 1) / 2) - ${width},
    start = least < 0 ? 0 : least < last ? least : last`;
    const body = `
  const i32 ${isNear ? start : 'start = 0'};
  const ${vector} places = ${is64(type) ? this.convertRegister('i32', type, 'b') : 'b'} - start;
  if (${isNear ? isPast(2 * width) : `d > ${4 * width}`}) return __builtin_ia32_gathersiv${width}${is64(type) ? 'di' : 'si'}((${vector}){0}, a, b, c, ${bytes});
  const u64 inside = __builtin_ia32_bzhi_di(~0ull, d < 64 ? d : 64);
  return ${isNear ? pick(0) : this.select(type, isPast(2 * width), pick(2 * width), pick(0))};`;
    const args = [pointer, is64(type) ? this.half('i32', indices, half) : indices, mask, length];
    const name = `gather_${isNear ? 'near' : 'far'}_${type}`;
    return this.helpers.call(name, vector, ['const void *', index, 'u16', 'i32'], body, args);
  }

  /** Rows that are read at the same columns share the search for a window, which the C compiler then does once. */
  override gatherFrom(
    element: Element,
    pointer: string,
    indices: string,
    mask: string,
    length: string,
    offset: string,
  ): string | undefined {
    const { bytes, register } = ELEMENTS[element];
    if (bytes !== 4) return undefined;
    const body = `
  const i32 least = b[0] < b[15] ? b[0] : b[15];
  const vi32 places = b - least;
  const i64 start = (i64)least + e;
  if (__builtin_ia32_ucmpd512_mask(places, (vi32){0} + 32, 5, c) || start < 0 || start + 32 > d) return ${this.gatherWords('i32', 'a', 'b + e', 0, 'c', 'd', true)};
  const mi32 *const window = (const mi32 *)((const i32 *)a + start);
  vi32 r = window[0];
  __asm__("vpermt2d %2, %1, %0" : "+v"(r) : "v"(places), "v"(window[1]));
  return r;`;
    const args = [pointer, indices, mask, length, offset];
    return `(v${register})${this.helpers.call('gather_from', 'vi32', ['const void *', 'vi32', 'u16', 'i32', 'i32'], body, args)}`;
  }

  override scatter(
    element: Element,
    pointer: string,
    indices: string,
    half: number,
    mask: string,
    value: string,
  ): string {
    const [type, width, bytes, name] = is64(element)
      ? (['i64', 8, 8, '8di'] as const)
      : (['i32', 16, 4, '16si'] as const);
    const [first, last] = [half * width, (half + 1) * width - 1];
    const store = (at: string, bits: string, part: string): string =>
      this.storeMasked(`vmovdqu${8 * bytes}`, type, type, `(${type} *)a + ${at}`, bits, part);
    const spread = (at: string, bits: string, part: string): string =>
      store(at, bits, this.moveActive(`vpexpand${integerSuffix(type)}`, `v${type}`, bits, part));
    const lanes = (of: string, others: string, source: (lane: number) => number): string =>
      this.shuffle('i32', of, others, range(16).map(source));
    const earlier = lanes('places', '((vi32){0} - 1)', (n) => (n === first ? 16 : Math.max(n - 1, 0)));
    const merges = [8, 4, 2, 1]
      .filter((gap) => gap < width)
      .map((gap) => `bits |= ${lanes('bits', 'bits', (n) => n ^ gap)};`);
    const rest = `(v${type}){${range(width).join(', ')}} + (${width} - __builtin_popcount(high))`;
    // Indices that the compiler knows nothing of are often side by side all the same, or rise within two registers, as a
    // butterfly's do. The second store ends with the last of them, or it would hold up the next vector's loads.
    const body = `
  const vi32 places = b - b[${first}];
  if (!__builtin_ia32_cmpd512_mask(places, ${this.constantLanes((n) => n - first)}, 4, c << ${first})) ${store(`b[${first}]`, 'c', 'd')}
  else if ((u32)places[${last}] < ${2 * width} && __builtin_ia32_cmpd512_mask(${earlier}, places, 1, c << ${first}) == ${(2 ** width - 1) * 2 ** first}) {
    vi32 bits = ((vi32){0} + 1) << (places & 31);
    ${merges.join(' ')}
    const u32 low = bits[${first}], high = low >> ${width} << (${2 * width - 1} - places[${last}]);
    ${spread(`b[${first}]`, 'low', 'd')}
    ${spread(`b[${last}] - ${width - 1}`, 'high', this.same(`vperm${integerSuffix(type)}`, type, [rest, 'd']))}
  } else __builtin_ia32_scattersiv${name}(a, c, ${is64(type) ? this.half('i32', 'b', half) : 'b'}, d, ${bytes});`;
    return `${this.helpers.call(`scatter_${type}_${half}`, 'void', ['void *', 'vi32', 'u16', `v${type}`], body, [pointer, indices, mask, `(v${type})${value}`])};`;
  }
}
