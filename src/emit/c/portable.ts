/**
 * Vector code in the extensions that GCC and Clang share, for any processor. The other instruction sets replace what
 * they can do better.
 *
 * A pack is as many lanes as a register has 32-bit values. It takes one register for a 32-bit type or a mask, and two
 * for a 64-bit type. Masks here are vectors of 0 and -1.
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
import { COMPARISONS, type Helpers, INFIX, literal, scalarOperation, storageType } from './scalars.ts';

export type Comparison = keyof typeof COMPARISONS;

export const range = (count: number): number[] => Array.from({ length: count }, (_, n) => n);

/** The registers that some records lie in, and how to take the field at an offset from them, by whatever names they have. */
export interface Records {
  readonly registers: readonly string[];
  field(registers: readonly string[], offset: number): string;
}

/** The signed integer type of the same width. */
export const integerOf = (type: Type): Type => (is64(type) ? 'i64' : 'i32');

export const magnitudeBits = (type: Type): string =>
  literal(is64(type) ? 2n ** 63n - 1n : 2 ** 31 - 1, integerOf(type));

export class Portable {
  static readonly machine: Machine = {
    lanes: 4,
    registers: 16,
    native: new Set(),
    wideConversions: false,
    strided: (_, stride, masked) => stride === 1 && !masked,
    scattered: () => false,
  };

  protected readonly helpers: Helpers;
  readonly lanes: number;
  readonly registers: number;

  constructor(helpers: Helpers) {
    this.helpers = helpers;
    ({ lanes: this.lanes, registers: this.registers } = (this.constructor as typeof Portable).machine);
  }

  prelude(): string {
    const bytes = 4 * this.lanes;
    const vector = (name: string, type: string, size: number, extra = ''): string =>
      `typedef ${type} ${name} __attribute__((vector_size(${size})${extra}));`;
    return [
      ...['i32', 'u32', 'i64', 'u64', 'f32', 'f64'].map(
        (type) => `${vector(`v${type}`, type, bytes)} ${vector(`m${type}`, type, bytes, ', aligned(1)')}`,
      ),
      ...['i32', 'u32', 'f32'].map((type) => vector(`h${type}`, type, bytes / 2)),
      ...['i8', 'u8', 'i16', 'u16'].map((type) =>
        vector(`m${type}`, type, this.lanes * ELEMENTS[type as Element].bytes, ', aligned(1)'),
      ),
      ...['i8', 'u8', 'i16', 'u16'].map((type) => vector(`v${type}`, type, bytes)),
      vector('hu8', 'u8', bytes / 2),
      `typedef ${this.maskType()} vbool;`,
      '#if defined(__clang__) || __GNUC__ >= 12',
      '#define SHUFFLE(Indices, a, b, ...) __builtin_shufflevector(a, b, __VA_ARGS__)',
      `#define JOIN(T, a, b) __builtin_shufflevector(a, b, ${range(this.lanes).join(', ')})`,
      '#else',
      '#define SHUFFLE(Indices, a, b, ...) __builtin_shuffle(a, b, (Indices){__VA_ARGS__})',
      '#define JOIN(T, a, b) ((union { h##T half[2]; v##T whole; }){{a, b}}).whole',
      '#endif',
    ].join('\n');
  }

  protected maskType(): string {
    return 'vi32';
  }

  /** How many values of a type one register holds. */
  width(type: Type): number {
    return is64(type)
      ? this.lanes / 2
      : isNarrow(type)
        ? (4 * this.lanes) / ELEMENTS[type].bytes
        : this.lanes;
  }

  splat(type: Type, scalar: string): string {
    if (type === 'bool') return `((vi32){0} - ${scalar})`;
    return `(${isNarrow(type) ? `(${type})` : ''}${scalar} - (v${type}){0})`;
  }

  shuffle(type: Type, a: string, b: string, indices: readonly number[]): string {
    return `SHUFFLE(v${integerOf(type)}, ${a}, ${b}, ${indices.join(', ')})`;
  }

  /** The mask of one register, as `select` takes it for a type of that width. */
  compareRegister(op: Comparison, type: Type, a: string, b: string): string {
    return `(v${integerOf(type)})(${a} ${COMPARISONS[op]} ${b})`;
  }

  /** The mask of one pack, from the registers of its two operands. */
  compare(op: Comparison, type: Type, a: readonly string[], b: readonly string[]): string {
    const masks = a.map((one, n) => `(vi32)${this.compareRegister(op, type, one, b[n])}`);
    return is64(type)
      ? this.shuffle(
          'i32',
          masks[0],
          masks[1],
          range(this.lanes).map((n) => 2 * n),
        )
      : masks[0];
  }

  /** A pack's mask as register number `half` of a type needs it. */
  maskFor(type: Type, mask: string, half: number): string {
    if (!is64(type)) return mask;
    return `(vi64)${this.shuffle(
      'i32',
      mask,
      mask,
      range(this.lanes).map((n) => (n + half * this.lanes) >> 1),
    )}`;
  }

  select(type: Type, mask: string, a: string, b: string): string {
    const bits = `v${integerOf(type)}`;
    return this.helpers.call(
      `select_v${type}`,
      `v${type}`,
      [bits, `v${type}`, `v${type}`],
      `return (v${type})((a & (${bits})b) | (~a & (${bits})c));`,
      [mask, a, b],
    );
  }

  /** `mask && compare(...)`, or `mask && !compare(...)`, where that is one instruction. */
  compareUnder(
    _mask: string,
    _op: Comparison,
    _negated: boolean,
    _type: Type,
    _a: string,
    _b: string,
  ): string | undefined {
    return undefined;
  }

  not(mask: string): string {
    return `~${mask}`;
  }

  /** Bit n of the result is lane n. */
  bits(mask: string): string {
    return this.helpers.call(
      'bits',
      'u32',
      ['vi32'],
      `return ${range(this.lanes)
        .map((n) => `(a[${n}] & ${2 ** n})`)
        .join(' | ')};`,
      [mask],
    );
  }

  /** How many lanes are active in the mask for one register of a type. */
  count(mask: string, _type: Type): string {
    return `__builtin_popcountll(${this.bits(mask)})`;
  }

  any(masks: readonly string[]): string {
    return `${this.bits(masks.join(' | '))} != 0`;
  }

  /** The mask of pack number `pack` when the first `count` lanes are active, `count` being at most 128. */
  firstLanes(count: string, pack: number): string {
    return `(vi32){${range(this.lanes)
      .map((n) => n + pack * this.lanes)
      .join(', ')}} < ${count}`;
  }

  /** An instruction for a scalar, where C has no function. */
  scalar(_op: Op, _type: Type, _from: Type, _args: readonly string[]): string | undefined {
    return undefined;
  }

  protected laneByLane(op: Op, type: Type, args: readonly string[]): string {
    const scalar = scalarOperation(
      this.helpers,
      op,
      type,
      type,
      args.map((_, n) => `${'abc'[n]}[n]`),
    );
    const body = `v${type} r; for (int n = 0; n < ${this.width(type)}; n++) r[n] = ${scalar}; return r;`;
    return this.helpers.call(
      `${op}_v${type}`,
      `v${type}`,
      args.map(() => `v${type}`),
      body,
      args,
    );
  }

  /** One register of f32 to the nearest i32, with ties to even, where that is one instruction. */
  nearestInteger?(value: string): string;

  /** `a < b ? a : b`, or the same with `>`. */
  lesser(op: 'min' | 'max', type: Type, a: string, b: string): string {
    return this.select(
      type,
      op === 'min' ? this.compareRegister('lt', type, a, b) : this.compareRegister('lt', type, b, a),
      a,
      b,
    );
  }

  /** `Math.min` or `Math.max` of floats: NaN if either is, and -0 below 0. */
  protected extreme(op: 'min' | 'max', type: Type, a: string, b: string): string {
    const [vector, bits] = [`v${type}`, `v${integerOf(type)}`];
    // The two orders differ only for a NaN or two zeros. Or-ing them keeps the NaN, and gives the lesser zero.
    const [x, y] = [this.lesser(op, type, 'a', 'b'), this.lesser(op, type, 'b', 'a')];
    const result = op === 'min' ? 'x | y' : `((x | y) & ${magnitudeBits(type)}) | (x & y)`;
    const body = `const ${bits} x = (${bits})${x}, y = (${bits})${y}; return (${vector})(${result});`;
    return this.helpers.call(`${op}_${vector}`, vector, [vector, vector], body, [a, b]);
  }

  /** An operation on one register. `constants` has the value of each argument that is one. */
  operation(op: Op, type: Type, args: readonly string[], constants: readonly (number | undefined)[]): string {
    const [a, b] = args;
    const bits = integerOf(type);
    switch (op) {
      case 'neg':
        return `-${a}`;
      case 'equalBits':
      case 'lessBits':
        return `(v${type})(${a} ${op === 'equalBits' ? '==' : '<'} ${b})`;
      case 'abs':
        if (!isFloat(type)) return this.lesser('max', type, a, `-${a}`);
        return `(v${type})((v${bits})${a} & ${magnitudeBits(type)})`;
      case 'min':
      case 'max':
        if (!isFloat(type) || constants[1]) return this.lesser(op, type, b, a);
        // Against zero, only the sign of a zero can come out wrong, and adding 0 mends that.
        return op === 'max' && Object.is(constants[1], 0)
          ? `${this.lesser(op, type, b, a)} + ${b}`
          : this.extreme(op, type, a, b);
      default:
        return INFIX[op] ? `${a} ${INFIX[op]} ${b}` : this.laneByLane(op, type, args);
    }
  }

  /** Converts between a register of 64-bit values and half a register of 32-bit ones, or between equal widths. */
  protected convertRegister(from: Type, to: Type, value: string): string {
    const name = (type: Type, other: Type): string => `${!is64(type) && is64(other) ? 'h' : 'v'}${type}`;
    const [source, target] = [name(from, to), name(to, from)];
    if (!isFloat(from) || isFloat(to)) return `__builtin_convertvector(${value}, ${target})`;
    const scalar = scalarOperation(this.helpers, 'convert', to, from, ['a[n]']);
    const body = `${target} r; for (int n = 0; n < ${Math.min(this.width(from), this.width(to))}; n++) r[n] = ${scalar}; return r;`;
    return this.helpers.call(`${source}_to_${target}`, target, [source], body, [value]);
  }

  protected half(type: Type, value: string, half: number): string {
    return `((union { v${type} whole; h${type} half[2]; }){${value}}).half[${half}]`;
  }

  /** Converts one pack. */
  convert(from: Type, to: Type, registers: readonly string[]): string[] {
    if (is64(from) === is64(to))
      return registers.map((one) =>
        isFloat(from) || isFloat(to) ? this.convertRegister(from, to, one) : `(v${to})${one}`,
      );
    if (is64(to))
      return [0, 1].map((half) => this.convertRegister(from, to, this.half(from, registers[0], half)));
    if (!isFloat(from) && !isFloat(to)) {
      return [
        this.shuffle(
          to,
          `(v${to})${registers[0]}`,
          `(v${to})${registers[1]}`,
          range(this.lanes).map((n) => 2 * n),
        ),
      ];
    }
    return [`JOIN(${to}, ${registers.map((one) => this.convertRegister(from, to, one)).join(', ')})`];
  }

  /** Loads one register of narrow lanes. `bits` has a bit for each active lane, unless all are. */
  loadNarrow(element: Element, type: NarrowType, pointer: string, _bits: string | undefined): string {
    if (ELEMENTS[element].bytes !== ELEMENTS[type].bytes)
      throw new InternalError('This instruction set has no narrow lanes.');
    return `(v${type})*(const mi32 *)(${pointer})`;
  }

  storeNarrow(
    element: Element,
    type: NarrowType,
    pointer: string,
    _bits: string | undefined,
    value: string,
  ): string {
    return ELEMENTS[element].bytes === ELEMENTS[type].bytes
      ? `*(mi32 *)(${pointer}) = (vi32)${value};`
      : `*(mu16 *)(${pointer}) = (mu16)__builtin_convertvector(${value}, hu8);`;
  }

  /** Loads one register, whose first element `pointer` points at. `mask` is already for that register. */
  load(element: Element, pointer: string, _stride: number, _mask: string | undefined): string {
    const { bytes, register } = ELEMENTS[element];
    const loaded = `*(const m${storageType(element)} *)(${pointer})`;
    return bytes < 4 ? `__builtin_convertvector(${loaded}, v${register})` : loaded;
  }

  /** Loads the first `size` elements of a record for each lane of one register. */
  loadRecords(
    _element: Element,
    _pointer: string,
    _stride: number,
    _size: number,
    _mask: string | undefined,
  ): Records {
    throw new InternalError('This instruction set has no strided load.');
  }

  /** Stores the low `size` bytes of each lane, one after another. */
  storeBytes(_pointer: string, _size: number, _words: string): string {
    throw new InternalError('This instruction set has no strided store.');
  }

  store(
    element: Element,
    pointer: string,
    _stride: number,
    _mask: string | undefined,
    value: string,
  ): string[] {
    const type = `m${storageType(element)}`;
    return [
      `*(${type} *)(${pointer}) = ${ELEMENTS[element].bytes < 4 ? `__builtin_convertvector(${value}, ${type})` : value};`,
    ];
  }

  /** `indices` are those of the whole pack, and `half` says which register of it is meant. `isNear` if they may well lie close together. */
  gather(
    _element: Element,
    _pointer: string,
    _indices: string,
    _half: number,
    _mask: string,
    _length: string,
    _isNear: boolean,
  ): string {
    throw new InternalError('This instruction set has no gather.');
  }

  /** A gather at `offset` plus each index, where that is quicker than one at their sums. */
  gatherFrom(
    _element: Element,
    _pointer: string,
    _indices: string,
    _mask: string,
    _length: string,
    _offset: string,
  ): string | undefined {
    return undefined;
  }

  scatter(
    _element: Element,
    _pointer: string,
    _indices: string,
    _half: number,
    _mask: string,
    _value: string,
  ): string {
    throw new InternalError('This instruction set has no scatter.');
  }

  /** Stores the active lanes of one register side by side. */
  storePacked(_element: Element, _pointer: string, _mask: string, _value: string): string {
    throw new InternalError('This instruction set cannot compress a vector.');
  }

  /** Numbers the active lanes of a register, starting at `first`. */
  numberActive(_mask: string, _first: string): string {
    throw new InternalError('This instruction set cannot expand a vector.');
  }
}
