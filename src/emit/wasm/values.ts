/** Prints operations, splitting each vector into registers. One that has a single use is written where it is used. */
import { AREA } from '../../device/wasm-abi.ts';
import { InternalError } from '../../diagnostics/errors.ts';
import { isOp, numberOf } from '../../ir/constants.ts';
import type { Operation, Value, Variable } from '../../ir/nodes.ts';
import { ELEMENTS, is64, isNarrow, type MachineType, type Type } from '../../ir/types.ts';
import { narrowOperation } from './narrow.ts';
import { convertScalar, literal, loadOf, registerOf, scalarOperation } from './scalars.ts';
import { access, type Address, AREA_START, form, FunctionText, int, range, type Register } from './text.ts';
import type { Usage } from './usage.ts';
import { bytesOf, lowWords, not, shapeOf, shuffle, Vectors, widthOf } from './vectors.ts';

/** A value's expressions: one for a scalar, else one a register. */
export type Parts = readonly string[];

/** An expression longer than this gets a name, which keeps lines readable. */
const LONGEST = 110;

const isComparison = (value: Value): value is Operation & { op: 'eq' | 'lt' | 'le' } =>
  isOp(value, 'eq', 'lt', 'le');

export class ValuePrinter {
  readonly text = new FunctionText();
  /** How much of its area the function uses. */
  areaBytes: number = AREA.own;
  protected readonly vectors: Vectors;
  protected readonly parts = new Map<Value | Variable, Parts>();
  /** Vectors that have been copied to the area, so that a lane can be picked at run time. */
  protected readonly spilled = new Map<Value | Variable, number>();
  /** The lane parameters of the bodies that are being written out for one lane. */
  protected readonly knownLanes = new Map<Value, number>();
  /** Scalars that were loaded into every lane of a register. */
  protected readonly splats = new Map<Value, string>();
  protected readonly usage: Usage;

  constructor(relaxed: boolean, usage: Usage) {
    this.vectors = new Vectors(this.text, relaxed);
    this.usage = usage;
  }

  /** Gives the offset of some bytes in the area. */
  reserve(bytes: number): number {
    const offset = this.areaBytes;
    this.areaBytes += Math.ceil(bytes / 64) * 64;
    return offset;
  }

  bind(value: Value | Variable, parts: Parts): void {
    this.parts.set(value, parts);
  }

  protected registerFor({ type, lanes }: Value | Variable): Register {
    return lanes === 1 ? registerOf(type) : 'v128';
  }

  protected registersOf({ type, lanes }: Value | Variable): number[] {
    return range(lanes === 1 ? 1 : lanes / widthOf(type));
  }

  of(value: Value | Variable): Parts {
    if (value.kind === 'constant') {
      if (value.lanes === 1) return [literal(value.value, value.type)];
      return Array<string>(value.lanes / widthOf(value.type)).fill(
        this.vectors.constant(value.type, value.value),
      );
    }
    const parts = this.parts.get(value);
    if (!parts) throw new InternalError('A value is used in WebAssembly before it is defined.');
    return parts;
  }

  scalar(value: Value): string {
    return this.of(value)[0];
  }

  /** A scalar, converted. */
  as(type: Type, value: Value): string {
    return convertScalar(this.text, value.type, type, this.scalar(value));
  }

  /** Evaluates a value's expressions now. */
  protected define(value: Value, expressions: Parts): void {
    this.bind(
      value,
      expressions.map((one) => this.text.keep(this.registerFor(value), one)),
    );
  }

  /** A mask as an `i64` with a bit for each lane. */
  protected bits(mask: Value): string {
    if (mask.lanes > 64) throw new InternalError('A mask has more lanes than WebAssembly has bits for.');
    return this.of(mask)
      .map((part, n) => {
        const bits = `(i64.extend_i32_u (i32x4.bitmask ${part}))`;
        return n === 0 ? bits : form('i64.shl', bits, literal(4 * n, 'i64'));
      })
      .reduce((a, b) => form('i64.or', a, b));
  }

  protected spill(value: Value | Variable): number {
    const offset = this.reserve(value.lanes * bytesOf(value.type));
    this.of(value).forEach((part, n) =>
      this.text.line(access('v128.store', [AREA_START, offset + 16 * n], part)),
    );
    return offset;
  }

  protected spilledLane(type: Type, offset: number, lane: Value): Address {
    return [form('i32.add', AREA_START, form('i32.mul', this.scalar(lane), int(bytesOf(type)))), offset];
  }

  private laneOf(type: Type, parts: Parts, lane: number): string {
    const width = widthOf(type);
    return form(`${shapeOf(type)}.extract_lane`, lane % width, parts[Math.floor(lane / width)]);
  }

  private extract([vector, lane]: readonly Value[]): string {
    const { type } = vector;
    const at = numberOf(lane) ?? this.knownLanes.get(lane);
    let value: string;
    if (at === undefined) {
      const load = loadOf(type === 'bool' ? 'i32' : ELEMENTS[type as MachineType].register);
      const address = this.spilledLane(type, this.spilled.get(vector) ?? this.spill(vector), lane);
      value = this.text.keep(registerOf(type), access(load, address));
    } else value = this.laneOf(type, this.of(vector), at);
    return type === 'bool' ? form('i32.and', value, int(1)) : value;
  }

  /** A mask's part for each register of a type. */
  protected masksFor(type: Type, mask: Value): Parts {
    if (!is64(type)) return this.of(mask);
    if (isComparison(mask) && is64(mask.args[0].type)) return this.compare(mask);
    return this.of(mask).flatMap((part) => {
      const whole = this.vectors.short(part);
      return [this.vectors.permute(4, [0, 0, 1, 1], whole), this.vectors.permute(4, [2, 2, 3, 3], whole)];
    });
  }

  private compare({ op, args }: Operation & { op: 'eq' | 'lt' | 'le' }): Parts {
    const right = this.of(args[1]);
    return this.of(args[0]).map((part, n) => this.vectors.compare(op, args[0].type, part, right[n]));
  }

  /** The registers of each four lanes. */
  private packs(type: Type, parts: Parts): Parts[] {
    return is64(type)
      ? range(parts.length / 2).map((n) => parts.slice(2 * n, 2 * n + 2))
      : parts.map((one) => [one]);
  }

  protected all(mask: Value): string {
    const common = this.of(mask).reduce((a, b) => form('v128.and', a, b));
    return form('i32.eq', form('i32x4.bitmask', common), int(15));
  }

  private acrossLanes(node: Operation): Parts | undefined {
    const { vectors } = this;
    const [first, second] = node.args;
    const numbers = (n: number): string =>
      vectors.list(
        'i32',
        range(4).map((lane) => 4 * n + lane),
      );
    const each = (spell: (register: number) => string): Parts => this.registersOf(node).map(spell);
    switch (node.op) {
      case 'splat': {
        const scalar =
          node.type === 'bool' ? form('i32.sub', int(0), this.scalar(first)) : this.scalar(first);
        const all = this.splats.get(first) ?? vectors.short(form(`${shapeOf(node.type)}.splat`, scalar));
        return each(() => all);
      }
      case 'iota':
        return each(numbers);
      case 'firstLanes': {
        const { type } = first;
        const count = scalarOperation(this.text, 'min', type, type, [
          this.scalar(first),
          literal(node.lanes, type),
        ]);
        const all = vectors.short(form('i32x4.splat', convertScalar(this.text, type, 'i32', count)));
        return each((n) => form('i32x4.lt_s', numbers(n), all));
      }
      case 'extract':
        return [this.extract(node.args)];
      case 'any':
        return [
          form(
            'v128.any_true',
            this.of(first).reduce((a, b) => form('v128.or', a, b)),
          ),
        ];
      case 'all':
        return [this.all(first)];
      case 'firstActive':
        return [`(i32.wrap_i64 (i64.ctz ${this.bits(first)}))`];
      case 'lowHalf':
      case 'highHalf': {
        const parts = this.of(first);
        return each((n) => parts[node.op === 'lowHalf' ? n : n + parts.length / 2]);
      }
      case 'slide': {
        const [width, distance] = [widthOf(node.type), numberOf(node.args[2])!];
        const parts = [...this.of(second), ...this.of(first)].map((part) => vectors.short(part));
        const lanes = range(width).map((lane) => width - (distance % width) + lane);
        return range(parts.length / 2).map((n) => {
          const at = parts.length / 2 + n - Math.floor(distance / width);
          return distance % width === 0
            ? parts[at]
            : shuffle(bytesOf(node.type), lanes, parts[at - 1], parts[at]);
        });
      }
      case 'butterfly': {
        const [parts, width, distance] = [this.of(first), widthOf(node.type), numberOf(second)!];
        const moved = parts.map((_, n) => parts[n ^ Math.floor(distance / width)]);
        if (distance % width === 0) return moved;
        const lanes = range(width).map((lane) => lane ^ (distance % width));
        return moved.map((part) => vectors.permute(bytesOf(node.type), lanes, part));
      }
      default:
        return undefined;
    }
  }

  private laneByLane(node: Operation): Parts {
    const { op, type, args } = node;
    const [shape, width] = [shapeOf(type), widthOf(type)];
    const parts = args.map((one) => this.of(one).map((part) => this.vectors.short(part)));
    return this.registersOf(node).map((register) =>
      range(width).reduce((vector, lane) => {
        const operands = args.map((one, n) => this.laneOf(one.type, parts[n], register * width + lane));
        const scalar = scalarOperation(this.text, op, type, args.at(-1)!.type, operands);
        return lane === 0
          ? form(`${shape}.splat`, scalar)
          : form(`${shape}.replace_lane`, lane, vector, scalar);
      }, ''),
    );
  }

  /** The operations that have a shorter spelling for certain arguments. */
  private idiom(node: Operation): Parts | undefined {
    const { op, type, args } = node;
    const [a, b, c] = args;
    const zip = (name: string, ...lists: readonly Parts[]): Parts =>
      lists[0].map((_, n) => form(name, ...lists.map((list) => list[n])));
    if (op === 'both' && (isOp(a, 'not') || isOp(b, 'not'))) {
      const [kept, negated] = isOp(b, 'not') ? [a, b] : [b, a as Operation];
      return zip('v128.andnot', this.of(kept), this.of(negated.args[0]));
    }
    if (op === 'fma' && isOp(a, 'neg'))
      return zip(`${shapeOf(type)}.relaxed_nmadd`, this.of(a.args[0]), this.of(b), this.of(c));
    // An active lane of a mask is -1.
    if (op === 'select' && type === 'i32' && isOp(b, 'add') && b.args[0] === c && numberOf(b.args[1]) === 1)
      return zip('i32x4.sub', this.of(c), this.of(a));
    if (
      op === 'and' &&
      type === 'i32' &&
      numberOf(b) === 0x00ff00ff &&
      isOp(a, 'shr') &&
      numberOf(a.args[1]) === 8
    )
      return this.of(a.args[0]).map((part) => form('i16x8.shr_u', part, int(8)));
    return undefined;
  }

  /** Some parts are undefined if it has to be done lane by lane. */
  private laneWise(node: Operation): readonly (string | undefined)[] {
    const { vectors } = this;
    const { op, type, args } = node;
    const [first, second] = args;
    if (isComparison(node)) {
      if (first.type === 'bool')
        return this.of(first).map((a, n) => not(form('v128.xor', a, this.of(second)[n])));
      return is64(first.type) ? this.packs(first.type, this.compare(node)).map(lowWords) : this.compare(node);
    }
    switch (op) {
      case 'convert':
        return this.packs(first.type, this.of(first)).flatMap((pack) =>
          vectors.convert(first.type, type, pack),
        );
      case 'select': {
        const [a, b] = [this.of(second), this.of(args[2])];
        if (isOp(first, 'not'))
          return this.masksFor(type, first.args[0]).map((mask, n) => vectors.select(mask, b[n], a[n]));
        return this.masksFor(type, first).map((mask, n) => vectors.select(mask, a[n], b[n]));
      }
      case 'shl':
      case 'shr': {
        const count = isOp(second, 'splat')
          ? this.as('i32', second.args[0])
          : second.kind === 'constant' && int(numberOf(second)!);
        return this.of(first).map((part) => (count ? vectors.shift(op, type, part, count) : undefined));
      }
      default: {
        const parts = args.map((one) => this.of(one));
        return parts[0].map((_, n) =>
          vectors.operation(
            op,
            type,
            parts.map((one) => one[n]),
            numberOf(second),
          ),
        );
      }
    }
  }

  private spell(node: Operation): Parts {
    const { op, type, args } = node;
    const across = this.acrossLanes(node);
    if (across) return across;
    if (node.lanes === 1) {
      const operands = args.map((one) => this.scalar(one));
      return [scalarOperation(this.text, op, type, args.at(-1)!.type, operands, numberOf(args[1]))];
    }
    const narrow = isNarrow(args[0].type)
      ? narrowOperation(
          this.vectors,
          op,
          args[0].type,
          args.map((one) => this.of(one)),
        )
      : undefined;
    const parts = narrow ?? this.idiom(node) ?? this.laneWise(node);
    return parts.every((part) => part !== undefined) ? parts : this.laneByLane(node);
  }

  protected operation(node: Operation): void {
    const { text, usage } = this;
    const [register, parts] = [this.registerFor(node), this.spell(node)];
    const isAnchored = usage.anchored.has(node);
    // The registers of an operation on splats are all alike.
    const isNamed =
      isAnchored || usage.reused.has(node) || parts[0] === parts[1] || parts[0].length > LONGEST;
    if (!isNamed) return this.bind(node, parts);
    const names: string[] = [];
    parts.forEach((part, n) => {
      if (part === parts[n - 1]) names.push(names[n - 1]);
      else names.push(usage.pinned.has(node) ? text.pin(register, part) : text.short(register, part));
    });
    if (isAnchored) for (const name of new Set(names)) text.line(form('v128.store', AREA_START, name));
    this.bind(node, names);
  }
}
