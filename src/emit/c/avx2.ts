/**
 * x86's 256-bit vectors, and what the 512-bit ones share with them. Instructions are named in inline assembly, which
 * every version of both compilers spells alike, and which needs none of the headers that take so long to read.
 */
import { InternalError } from '../../diagnostics/errors.ts';
import type { Machine } from '../../ir/machine.ts';
import type { Op } from '../../ir/ops.ts';
import {
  type Element,
  ELEMENTS,
  is64,
  isFloat,
  isNarrow,
  type NarrowType,
  type Type,
} from '../../ir/types.ts';
import { integerOf, Portable, range, type Records } from './portable.ts';
import { storageType } from './scalars.ts';

/** The immediate of a rounding instruction, with the precision exception turned off. */
const ROUNDINGS: Partial<Record<Op, number>> = { roundEven: 8, floor: 9, ceil: 10, trunc: 11 };

export const floatSuffix = (type: Type): string => (is64(type) ? 'pd' : 'ps');

export const integerSuffix = (type: Type): string =>
  isNarrow(type) ? (ELEMENTS[type].bytes === 1 ? 'b' : 'w') : is64(type) ? 'q' : 'd';

/** In the control of `vpshufb`. */
const ZERO_BYTE = 0x80;

/**
 * Where the registers that cover `span` elements start. The last is moved back to end with them: past that, a load could
 * leave the array, and a store would hold up the next vector's loads even under a mask.
 */
export const startsOf = (span: number, width: number): number[] =>
  range(Math.ceil(span / width)).map((n) => Math.min(n * width, span - width));

/** A register with four records in each 16 bytes, and how many bytes come before those of its second 16. */
export type RecordBytes = readonly [register: string, skipped: number];

export class Avx2 extends Portable {
  static override readonly machine: Machine = {
    lanes: 8,
    registers: 16,
    native: new Set(['fma', 'sumBytes', 'activeBelow']),
    alwaysFuses: true,
    wideConversions: false,
    narrowLanes: true,
    interleaves: true,
    strided: (element, stride, masked) =>
      stride === 1
        ? !masked || ELEMENTS[element].bytes >= 4
        : !masked && stride > 1 && stride <= (ELEMENTS[element].bytes === 2 ? 2 : 4),
    scattered: (_, access) => access === 'load',
  };

  protected readonly rounding: string = 'vround';
  protected readonly conversions: Partial<Record<`${Type} ${Type}`, string>> = {
    'f32 i32': 'vcvttps2dq', 'f64 i32': 'vcvttpd2dq', 'i32 f64': 'vcvtdq2pd', 'f32 f64': 'vcvtps2pd', 'f64 f32': 'vcvtpd2ps',
    'i32 i64': 'vpmovsxdq', 'i32 u64': 'vpmovsxdq', 'u32 i64': 'vpmovzxdq', 'u32 u64': 'vpmovzxdq',
  }; // prettier-ignore

  /** One instruction. In AT&T order, its operands are the immediate, the arguments from last to first, and the result. */
  protected instruction(
    name: string,
    result: string,
    parameters: readonly string[],
    args: readonly string[],
    immediate?: number,
  ): string {
    const operands = [
      ...(immediate === undefined ? [] : [`$${immediate}`]),
      ...args.map((_, n) => `%${args.length - n}`),
      '%0',
    ];
    const inputs = args.map((_, n) => `"v"(${'abc'[n]})`);
    const body = `${result} r; __asm__("${name} ${operands.join(', ')}" : "=v"(r) : ${inputs.join(', ')}); return r;`;
    return this.helpers.call(
      [name, immediate, result].filter((part) => part !== undefined).join('_') +
        (parameters[0] === result ? '' : `_${parameters[0]}`),
      result,
      parameters,
      body,
      args,
    );
  }

  protected same(name: string, type: Type, args: readonly string[], immediate?: number): string {
    return this.instruction(
      name,
      `v${type}`,
      args.map(() => `v${type}`),
      args,
      immediate,
    );
  }

  override select(type: Type, mask: string, a: string, b: string): string {
    const body = `v${type} r; __asm__("vblendv${floatSuffix(type)} %1, %2, %3, %0" : "=x"(r) : "x"(a), "x"(b), "x"(c)); return r;`;
    return this.helpers.call(
      `select_v${type}`,
      `v${type}`,
      [`v${integerOf(type)}`, `v${type}`, `v${type}`],
      body,
      [mask, a, b],
    );
  }

  override bits(mask: string): string {
    return `__builtin_ia32_movmskps256((vf32)(${mask}))`;
  }

  override scalar(op: Op, type: Type, from: Type, args: readonly string[]): string | undefined {
    if (op !== 'convert' || type !== 'i32' || !isFloat(from)) return undefined;
    const body = `i32 r; __asm__("vcvtts${is64(from) ? 'd' : 's'}2si %1, %0" : "=r"(r) : "x"(a)); return r;`;
    return this.helpers.call(`${from}_to_i32_x86`, 'i32', [from], body, args);
  }

  override nearestInteger(value: string): string {
    return this.instruction('vcvtps2dq', 'vi32', ['vf32'], [value]);
  }

  override lesser(op: 'min' | 'max', type: Type, a: string, b: string): string {
    if (isFloat(type)) return this.same(`v${op}${floatSuffix(type)}`, type, [a, b]);
    if (is64(type) && this.lanes < 16) return super.lesser(op, type, a, b);
    return this.same(`vp${op}${type.startsWith('u') ? 'u' : 's'}${integerSuffix(type)}`, type, [a, b]);
  }

  protected fma(type: Type): string {
    return `__builtin_ia32_vfmadd${floatSuffix(type)}256(a, b, c)`;
  }

  override operation(
    op: Op,
    type: Type,
    args: readonly string[],
    constants: readonly (number | undefined)[],
  ): string {
    if (op === 'sqrt') return this.same(`vsqrt${floatSuffix(type)}`, type, args);
    if (op === 'abs' && (type === 'i32' || isNarrow(type)))
      return this.same(`vpabs${integerSuffix(type)}`, type, args);
    if (op === 'sumBytes') return this.instruction('vpsadbw', 'vi32', ['vu8', 'vu8'], [args[0], '(vu8){0}']);
    if (op === 'sumProducts') return this.instruction('vpmaddwd', 'vi32', ['vi16', 'vi16'], args);
    if (op === 'mulHigh') return this.same('vpmulhuw', type, args);
    if (ROUNDINGS[op]) return this.same(`${this.rounding}${floatSuffix(type)}`, type, args, ROUNDINGS[op]);
    if (op !== 'fma') return super.operation(op, type, args, constants);
    // A macro, as inlining hundreds of calls takes GCC a tenth of its time.
    const name = `fma_v${type}`;
    const definition = `#if __has_builtin(__builtin_elementwise_fma)
#define ${name}(a, b, c) __builtin_elementwise_fma(a, b, c)
#else
#define ${name}(a, b, c) ${this.fma(type)}
#endif`;
    return `${this.helpers.define(name, definition)}(${args.join(', ')})`;
  }

  protected override convertRegister(from: Type, to: Type, value: string): string {
    const name = this.conversions[`${from} ${to}`];
    const register = (type: Type, other: Type): string => `${!is64(type) && is64(other) ? 'h' : 'v'}${type}`;
    if (name) return this.instruction(name, register(to, from), [register(from, to)], [value]);
    return from === 'u32' && to === 'f64'
      ? `${this.convertRegister('i32', to, `(hi32)(${value} ^ 0x80000000u)`)} + 0x1p31`
      : super.convertRegister(from, to, value);
  }

  /** The instruction that loads narrow elements into wider lanes. */
  protected widening(element: Element, type: Type = 'i32'): string {
    return `vpmov${storageType(element).startsWith('u') ? 'z' : 's'}x${ELEMENTS[element].bytes === 1 ? 'b' : 'w'}${integerSuffix(type)}`;
  }

  /** `span` is a type with as many bytes as the instruction reads. */
  private loadWidened(element: Element, type: Type, span: string, pointer: string): string {
    const body = `v${type} r; __asm__("${this.widening(element, type)} %1, %0" : "=v"(r) : "m"(*(const ${span} *)a)); return r;`;
    return this.helpers.call(`load_${storageType(element)}_${type}`, `v${type}`, ['const void *'], body, [
      pointer,
    ]);
  }

  override loadNarrow(element: Element, type: NarrowType, pointer: string, bits: string | undefined): string {
    return ELEMENTS[element].bytes < ELEMENTS[type].bytes
      ? this.loadWidened(element, type, 'mu16', pointer)
      : super.loadNarrow(element, type, pointer, bits);
  }

  override load(element: Element, pointer: string, stride: number, mask: string | undefined): string {
    if (stride > 1) {
      const { registers, field } = this.loadRecords(element, pointer, stride, 1, mask);
      return field(registers, 0);
    }
    const { bytes, register } = ELEMENTS[element];
    const [stored, result] = [storageType(element), `v${register}`];
    if (bytes < 4) return this.loadWidened(element, 'i32', `m${stored}`, pointer);
    if (!mask) return super.load(element, pointer, stride, mask);
    const body = `${result} r; __asm__("vmaskmov${floatSuffix(register)} %1, %2, %0" : "=x"(r) : "m"(*(const m${stored} *)a), "x"(b)); return r;`;
    return this.helpers.call(
      `load_some_${stored}`,
      result,
      ['const void *', `v${integerOf(register)}`],
      body,
      [pointer, mask],
    );
  }

  /**
   * Loads `size` bytes every `step`. Bytes move only within 16, so each 16 get their four records. The second load ends
   * with the last of them, as the array may.
   */
  protected recordBytes(pointer: string, step: number, size: number, _mask: string | undefined): RecordBytes {
    const [part, span] = [step === 2 ? 8 : 16, 7 * step + size];
    const load = (at: number): string =>
      `(hi32)${part === 8 ? `(pair){*(const mlong *)(a + ${at})}` : `*(const mpair *)(a + ${at})`}`;
    const types =
      'typedef i64 pair __attribute__((vector_size(16))), mpair __attribute__((vector_size(16), aligned(1))), mlong __attribute__((aligned(1)));';
    const body = `${types} return JOIN(i32, ${load(0)}, ${load(span - part)});`;
    const words = this.helpers.call(`load_records_${step}_${size}`, 'vi32', ['const char *'], body, [
      `(const char *)(${pointer})`,
    ]);
    return [words, 4 * step + part - span];
  }

  /** The mask for the register of records that starts at element `start`. */
  protected recordMask(
    _mask: string,
    _width: number,
    _stride: number,
    _size: number,
    _start: number,
  ): string {
    throw new InternalError('This instruction set has no strided load under a mask.');
  }

  private loadNarrowRecords(
    element: Element,
    pointer: string,
    stride: number,
    size: number,
    mask: string | undefined,
  ): Records {
    const { bytes } = ELEMENTS[element];
    const step = stride * bytes;
    const [words, skipped] = this.recordBytes(pointer, step, size * bytes, mask);
    // A signed element goes to the top of its word, and a shift brings it down with its sign.
    const below = storageType(element).startsWith('i') ? 4 - bytes : 0;
    const field = ([placed]: readonly string[], offset: number): string => {
      if (step === 4 && size === 1 && below === 0 && skipped === 0) return placed;
      const source = (n: number, byte: number): number =>
        byte >= 0 && byte < bytes
          ? (n < 4 ? 0 : skipped) + (n % 4) * step + offset * bytes + byte
          : ZERO_BYTE;
      const control = this.constantLanes((n) =>
        range(4).reduce((all, byte) => all | (source(n, byte - below) << (8 * byte)), 0),
      );
      const picked = this.same('vpshufb', 'i32', [placed, control]);
      return below === 0 ? picked : `(${picked} >> ${8 * below})`;
    };
    return { registers: [words], field };
  }

  override loadRecords(
    element: Element,
    pointer: string,
    stride: number,
    size: number,
    mask: string | undefined,
  ): Records {
    const { bytes, register } = ELEMENTS[element];
    if (bytes < 4) return this.loadNarrowRecords(element, pointer, stride, size, mask);
    const width = this.width(register);
    const starts = startsOf((width - 1) * stride + size, width);
    const registers = starts.map(
      (start) =>
        `(v${register})${this.load(element, `${pointer} + ${start}`, 1, mask && this.recordMask(mask, width, stride, size, start))}`,
    );
    const field = (parts: readonly string[], offset: number): string =>
      parts.slice(1).reduce((merged, part, n) => {
        const source = (lane: number): number => {
          const at = lane * stride + offset;
          if (Math.floor(at / width) === n + 1) return width + at - starts[n + 1];
          return n === 0 && at < width ? at : lane;
        };
        return this.shuffle(register, merged, part, range(width).map(source));
      }, parts[0]);
    return { registers, field };
  }

  override storeBytes(pointer: string, size: number, words: string): string {
    if (size !== 3) return this.store(size === 2 ? 'u16' : 'i32', pointer, 1, undefined, words).join(' ');
    const control = this.constantLanes((n) =>
      range(4).reduce((all, byte) => all | (Math.floor((4 * (4 * (n % 4) + byte)) / 3) << (8 * byte)), 0),
    );
    const order = range(this.lanes).map((n) => Math.floor((4 * n) / 3) % this.lanes);
    const body = `vi32 r = ${this.same('vpshufb', 'i32', ['b', control])}; r = ${this.shuffle('i32', 'r', 'r', order)};
  const hi32 low = ${this.half('i32', 'r', 0)}, high = ${this.half('i32', 'r', 1)};
  __builtin_memcpy(a, &low, sizeof low); __builtin_memcpy((char *)a + sizeof low, &high, sizeof high / 2);`;
    return `${this.helpers.call('store_triples', 'void', ['void *', 'vi32'], body, [pointer, words])};`;
  }

  override store(
    element: Element,
    pointer: string,
    stride: number,
    mask: string | undefined,
    value: string,
  ): string[] {
    // The fields of whole records do not come here, as the printer interleaves them.
    if (stride > 1)
      return [
        range(this.width(ELEMENTS[element].register))
          .map((n) => `(${pointer})[${n * stride}] = (${value})[${n}];`)
          .join(' '),
      ];
    if (!mask) return super.store(element, pointer, stride, mask, value);
    const { register } = ELEMENTS[element];
    const body = `__asm__("vmaskmov${floatSuffix(register)} %2, %1, %0" : "+m"(*(m${register} *)a) : "x"(b), "x"(c));`;
    return [
      `${this.helpers.call(`store_some_${register}`, 'void', ['void *', `v${integerOf(register)}`, `v${register}`], body, [pointer, mask, value])};`,
    ];
  }

  /** Gathers 32-bit or 64-bit integers from an array that has `length` of them. */
  protected gatherWords(
    type: Type,
    pointer: string,
    indices: string,
    half: number,
    mask: string,
    _length: string,
    _isNear: boolean,
  ): string {
    const [name, index] = is64(type) ? ['vpgatherdq', 'hi32'] : ['vpgatherdd', 'vi32'];
    // Unless it is volatile, GCC moves it out of a loop that stores to the same array, whatever it clobbers.
    const body = `v${type} r = {0}; __asm__ volatile("${name} %1, (%2, %3, ${is64(type) ? 8 : 4}), %0" : "+&x"(r), "+&x"(c) : "r"(a), "x"(b) : "memory"); return r;`;
    return this.helpers.call(`gather_${type}`, `v${type}`, ['const void *', index, `v${type}`], body, [
      pointer,
      is64(type) ? this.half('i32', indices, half) : indices,
      mask,
    ]);
  }

  /** Takes the narrow element that starts `shifts` bits into each 32-bit word. */
  protected extractNarrow(element: Element, words: string, shifts: string): string {
    const spare = 32 - 8 * ELEMENTS[element].bytes;
    if (storageType(element).startsWith('i')) return `((${words} << (${spare} - ${shifts})) >> ${spare})`;
    return `((vi32)((vu32)${words} >> ${shifts}) & ${2 ** (32 - spare) - 1})`;
  }

  override gather(
    element: Element,
    pointer: string,
    indices: string,
    half: number,
    mask: string,
    length: string,
    isNear: boolean,
  ): string {
    const { bytes, register } = ELEMENTS[element];
    if (bytes >= 4)
      return `(v${register})${this.gatherWords(integerOf(register), pointer, indices, half, mask, length, isNear)}`;
    // The aligned word that holds an element never reaches into another page.
    const perWord = 4 / bytes;
    const words = this.gatherWords(
      'i32',
      '(const void *)((u64)a & ~3ull)',
      `(vi32)(at / ${perWord})`,
      0,
      'c',
      `(i32)(((u64)a % 4 + (u64)d * ${bytes} + 3) / 4)`,
      isNear,
    );
    const body = `vu32 at = (vu32)b + (u32)((u64)a % 4 / ${bytes}); return ${this.extractNarrow(element, words, `(vi32)(at % ${perWord} * ${8 * bytes})`)};`;
    return this.helpers.call(
      `gather_${isNear ? 'near' : 'far'}_${storageType(element)}`,
      'vi32',
      ['const void *', 'vi32', 'vbool', 'i32'],
      body,
      [pointer, indices, mask, length],
    );
  }

  /** For a packed store whose form has been lost on the way here. */
  override scatter(
    element: Element,
    pointer: string,
    indices: string,
    half: number,
    mask: string,
    value: string,
  ): string {
    const { register } = ELEMENTS[element];
    const width = this.width(register);
    const body = `for (int n = 0; n < ${width}; n++) if (c[n]) a[b[${half * width} + n]] = d[n];`;
    const parameters = [`${storageType(element)} *`, 'vi32', `v${integerOf(register)}`, `v${register}`];
    return `${this.helpers.call(`scatter_${element}_${half}`, 'void', parameters, body, [pointer, indices, mask, value])};`;
  }

  override count(mask: string, type: Type): string {
    return `(${super.count(mask, type)}${is64(type) && this.lanes < 16 ? ' >> 1' : ''})`;
  }

  /** For each mask, a table has the numbers of its active words, four bits each. A 64-bit lane is two such words. */
  override storePacked(_element: Element, pointer: string, mask: string, value: string): string {
    const orders = range(256).map((bits) =>
      range(8).reduceRight((order, lane) => ((bits >> lane) & 1 ? 16 * order + lane : order), 0),
    );
    const table = this.helpers.define('packings', `static const i32 packings[] = {${orders.join(',')}};`);
    const order = `${this.splat('i32', `${table}[${this.bits('b')}]`)} >> ${this.constantLanes((n) => 4 * n)}`;
    const first = this.firstLanes(this.count('b', 'i32'), 0);
    const [body] = this.store('i32', 'a', 1, first, this.same('vpermd', 'i32', [order, 'c']));
    return `${this.helpers.call('store_packed', 'void', ['void *', 'vi32', 'vi32'], body, [pointer, `(vi32)${mask}`, `(vi32)${value}`])};`;
  }

  override numberActive(mask: string, first: string): string {
    const steps = [1, 2, 4].map(
      (distance) =>
        `r += ${this.shuffle(
          'i32',
          '(vi32){0}',
          'r',
          range(8).map((lane) => 8 - distance + lane),
        )};`,
    );
    const body = `vi32 r = a; ${steps.join(' ')} return a - r + b;`;
    return this.helpers.call('number_active', 'vi32', ['vi32', 'i32'], body, [mask, first]);
  }

  protected constantLanes(value: (lane: number) => number): string {
    return `(vi32){${range(this.lanes).map(value).join(', ')}}`;
  }
}
