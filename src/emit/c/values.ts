/** Prints the statements that compute values, splitting each vector into the machine's registers. */
import { InternalError } from '../../diagnostics/errors.ts';
import { isOp, numberOf } from '../../ir/constants.ts';
import type { Memory, Operation, Value, Variable } from '../../ir/nodes.ts';
import { is64, isBig, isNarrow, type Type } from '../../ir/types.ts';
import { Lines } from '../lines.ts';
import { type Portable, range } from './portable.ts';
import { type Helpers, literal, scalarOperation, scalarType } from './scalars.ts';
import { zipping } from './zips.ts';

/** A value's C expressions: one for a scalar, else one a register. */
export type Parts = readonly string[];

/** An integer with a bit for each lane. */
export const bitsType = ({ lanes }: { lanes: number }): string => (lanes <= 64 ? 'u64' : 'unsigned __int128');

/** What a 64-bit integer was before it was given a sign or lost it, which leaves its bits alone. */
const beforeSign = (value: Value): Value =>
  isOp(value, 'convert') && isBig(value.type) && isBig(value.args[0].type)
    ? beforeSign(value.args[0])
    : value;

type Named = Value | Variable | Memory;

/** One C function's text, and the names of the values in it. */
export class ValuePrinter extends Lines {
  protected readonly set: Portable;
  protected readonly helpers: Helpers;
  protected readonly parts = new Map<Named, Parts>();
  /** Vectors that have been copied to an array, so that a lane can be picked at run time. */
  protected readonly spilled = new Map<Value | Variable, string>();
  private count = 0;

  constructor(set: Portable, helpers: Helpers) {
    super();
    this.set = set;
    this.helpers = helpers;
  }

  /** A new identifier. Only the letters and digits of a user's name reach it, and its number keeps it from any keyword. */
  fresh(hint?: string): string {
    return `${
      hint
        ?.replace(/[^A-Za-z0-9]+/g, '_')
        .replace(/^[^A-Za-z]+/, '')
        .slice(0, 24) || 'v'
    }_${this.count++}`;
  }

  bind(value: Named, parts: Parts): void {
    this.parts.set(value, parts);
  }

  protected typeOf({ type, lanes }: { type: Type; lanes: number }): string {
    return lanes === 1 ? scalarType(type) : `v${type}`;
  }

  protected registersOf({ type, lanes }: { type: Type; lanes: number }): number {
    return lanes === 1 ? 1 : lanes / this.set.width(type);
  }

  of(value: Named): Parts {
    if ('kind' in value && value.kind === 'constant') {
      const scalar = literal(value.value, value.type);
      return range(this.registersOf(value)).map(() =>
        value.lanes === 1 ? scalar : this.set.splat(value.type, scalar),
      );
    }
    if ('viewOf' in value && value.viewOf) return [`((word *)${this.scalar(value.viewOf)})`];
    const parts = this.parts.get(value);
    if (!parts) throw new InternalError('A value is used in C before it is defined.');
    return parts;
  }

  scalar(value: Named): string {
    return this.of(value)[0];
  }

  /** Names some expressions; those that are the same share a name. */
  protected name(type: string, expressions: Parts): Parts {
    const names = new Map<string, string>();
    return expressions.map((expression) => {
      if (!names.has(expression)) {
        names.set(expression, this.fresh());
        this.line(`const ${type} ${names.get(expression)} = ${expression};`);
      }
      return names.get(expression)!;
    });
  }

  protected define(value: Value, expressions: Parts): void {
    this.bind(value, this.name(this.typeOf(value), expressions));
  }

  /** Declares something that is assigned later. */
  protected declare(value: (Value | Variable) & { name?: string | undefined }, initial?: Parts): void {
    const names = range(this.registersOf(value)).map(() => this.fresh(value.name));
    this.line(
      `${this.typeOf(value)} ${names.map((name, n) => (initial ? `${name} = ${initial[n]}` : name)).join(', ')};`,
    );
    this.bind(value, names);
  }

  protected assign(target: Value | Variable, values: Parts): void {
    this.line(
      this.of(target)
        .map((name, n) => `${name} = ${values[n]};`)
        .join(' '),
    );
  }

  /** A mask as one integer. */
  protected bits(mask: Value): string {
    return this.of(mask)
      .map((part, n) => `(${bitsType(mask)})${this.set.bits(part)} << ${n * this.set.lanes}`)
      .join(' | ');
  }

  protected lowestBit(mask: Value, bits: string): string {
    if (mask.lanes <= 64) return `__builtin_ctzll(${bits})`;
    return this.helpers.call(
      'lowest_bit',
      'i32',
      [bitsType(mask)],
      'return (u64)a ? __builtin_ctzll(a) : 64 + __builtin_ctzll(a >> 64);',
      [bits],
    );
  }

  protected spill(value: Value | Variable): string {
    const name = this.fresh('lanes');
    if (value.type === 'bool') this.line(`const ${bitsType(value)} ${name} = ${this.bits(value as Value)};`);
    else
      this.line(
        `union { v${value.type} whole[${this.registersOf(value)}]; ${value.type} lane[${value.lanes}]; } ${name} = {{${this.of(value).join(', ')}}};`,
      );
    return name;
  }

  private extract([vector, lane]: readonly Value[]): string {
    const [at, width] = [numberOf(lane), this.set.width(vector.type)];
    if (at !== undefined && vector.type !== 'bool')
      return `${this.of(vector)[Math.floor(at / width)]}[${at % width}]`;
    const name = this.spilled.get(vector) ?? this.spill(vector);
    return vector.type === 'bool'
      ? `${name} >> ${this.scalar(lane)} & 1`
      : `${name}.lane[${this.scalar(lane)}]`;
  }

  private packs(value: Value): Parts[] {
    const [parts, size] = [this.of(value), is64(value.type) ? 2 : 1];
    return range(parts.length / size).map((n) => parts.slice(n * size, (n + 1) * size));
  }

  /** A mask's part for each register of a type. */
  protected masksFor(type: Type, mask: Value): Parts {
    if (is64(type) && isOp(mask, 'eq', 'lt', 'le') && is64(mask.args[0].type)) {
      const [left, right] = mask.args.map((one) => this.of(one));
      return left.map((part, n) => this.set.compareRegister(mask.op, mask.args[0].type, part, right[n]));
    }
    return this.of(mask).flatMap((part) =>
      range(is64(type) ? 2 : 1).map((half) => this.set.maskFor(type, part, half)),
    );
  }

  protected countActive(masks: Parts, type: Type = 'i32'): string {
    return masks.map((mask) => this.set.count(mask, type)).join(' + ') || '0';
  }

  private acrossLanes(node: Operation): Parts | undefined {
    const { set } = this;
    const [first, second] = node.args;
    const registers = range(this.registersOf(node));
    switch (node.op) {
      case 'splat':
        return registers.map(() => set.splat(node.type, this.scalar(first)));
      case 'iota':
        return registers.map(
          (n) =>
            `(vi32){${range(set.lanes)
              .map((lane) => n * set.lanes + lane)
              .join(', ')}}`,
        );
      case 'firstLanes': {
        const [count] = this.name('i32', [
          `${this.scalar(first)} < ${node.lanes} ? ${this.scalar(first)} : ${node.lanes}`,
        ]);
        return registers.map((n) => set.firstLanes(count, n));
      }
      case 'extract':
        return [this.extract(node.args)];
      case 'any':
        return [set.any(this.of(first))];
      case 'all':
        return [`${set.bits(this.of(first).join(' & '))} == ${2 ** set.lanes - 1}`];
      case 'firstActive':
        return [this.lowestBit(first, this.bits(first))];
      case 'activeCount':
        return [this.countActive(this.of(first))];
      case 'activeBelow':
        return this.of(first).map((mask, n, all) =>
          set.numberActive(mask, this.countActive(all.slice(0, n))),
        );
      case 'lowHalf':
      case 'highHalf':
        return registers.map((n) => this.of(first)[node.op === 'lowHalf' ? n : n + registers.length]);
      case 'interleaveLow':
      case 'interleaveHigh': {
        const width = set.width(node.type);
        return registers.map((n) => {
          const half = n + (node.op === 'interleaveLow' ? 0 : registers.length);
          const lanes = range(width).map(
            (lane) => (lane % 2) * width + ((half % 2) * width) / 2 + (lane >> 1),
          );
          return set.shuffle(node.type, this.of(first)[half >> 1], this.of(second)[half >> 1], lanes);
        });
      }
      case 'slide': {
        const [width, distance] = [set.width(node.type), numberOf(node.args[2])!];
        const parts = [...this.of(second), ...this.of(first)];
        const lanes = range(width).map((lane) => width - (distance % width) + lane);
        return registers.map((n) => {
          const at = registers.length + n - Math.floor(distance / width);
          return distance % width === 0 ? parts[at] : set.shuffle(node.type, parts[at - 1], parts[at], lanes);
        });
      }
      case 'butterfly': {
        const [parts, width, distance] = [this.of(first), set.width(node.type), numberOf(second)!];
        const moved = parts.map((_, n) => parts[n ^ Math.floor(distance / width)]);
        if (distance % width === 0) return moved;
        return moved.map((part) =>
          set.shuffle(
            node.type,
            part,
            part,
            range(width).map((lane) => lane ^ (distance % width)),
          ),
        );
      }
      default:
        return undefined;
    }
  }

  private laneWise(node: Operation): Parts {
    const { set } = this;
    const { op, type, args } = node;
    const from = args.at(-1)!.type;
    const parts = args.map((one) => this.of(one));
    const each = (spell: (operands: string[], register: number) => string): Parts =>
      range(this.registersOf(node)).map((n) =>
        spell(
          parts.map((part) => part[n]),
          n,
        ),
      );
    if (node.lanes === 1)
      return each(
        (operands) =>
          set.scalar(op, type, from, operands) ??
          scalarOperation(this.helpers, op, type, from, operands, args.map(numberOf)),
      );
    const zipped = zipping(op, from, parts[0]);
    if (zipped) return zipped;
    if (op === 'sumBytes' || op === 'sumProducts')
      return each((operands) => (operands[0] ? set.operation(op, type, operands, []) : set.splat(type, '0')));
    if (op === 'convert' && isNarrow(from))
      return parts[0].flatMap((part) =>
        range(set.width(from) / set.lanes).map((n) =>
          set.load(from, `(const ${from} *)&${part} + ${n * set.lanes}`, 1, undefined),
        ),
      );
    if (
      op === 'convert' &&
      from === 'f32' &&
      type === 'i32' &&
      isOp(args[0], 'roundEven') &&
      set.nearestInteger
    )
      return this.of(args[0].args[0]).map((part) => set.nearestInteger!(part));
    if (op === 'convert') return this.packs(args[0]).flatMap((pack) => set.convert(from, type, pack));
    const [shifted] = args;
    if (
      op === 'and' &&
      numberOf(args[1]) === 0x00ff00ff &&
      type === 'i32' &&
      isOp(shifted, 'shr') &&
      numberOf(shifted.args[1]) === 8
    ) {
      return this.of(shifted.args[0]).map((part) => `(vi32)((vu16)${part} >> 8)`);
    }
    if (op === 'reinterpret') return each(([a]) => `(v${type})${a}`);
    if (op === 'not') return each(([a]) => set.not(a));
    if (op === 'select' && type === 'bool')
      return each(([a, b, c]) => `(${a} & ${b}) | (${set.not(a)} & ${c})`);
    if (op === 'select') {
      const [test, taken, other] = args.map(beforeSign);
      const compared = isOp(test, 'lt') && !isNarrow(type) ? test.args : [];
      const [left, right] = compared.map(beforeSign);
      if (taken !== other && [taken, other].every((one) => one === left || one === right)) {
        const cast = (to: Type, text: string): string =>
          compared[0].type === type ? text : `(v${to})${text}`;
        const as = compared[0].type;
        return each(([, b, c]) =>
          cast(type, set.lesser(taken === left ? 'min' : 'max', as, cast(as, b), cast(as, c))),
        );
      }
      const masks = this.masksFor(type, args[0]);
      return each(([, b, c], n) => set.select(type, masks[n], b, c));
    }
    if (op !== 'eq' && op !== 'lt' && op !== 'le')
      return each((operands) => set.operation(op, type, operands, args.map(numberOf)));
    if (from === 'bool') return each(([a, b]) => set.not(`(${a} ^ ${b})`));
    const [left, right] = args.map((one) => this.packs(one));
    return left.map((pack, n) => set.compare(op, from, pack, right[n]));
  }

  private comparedUnderMask(node: Operation): Parts | undefined {
    if (node.op !== 'both' || node.lanes === 1) return undefined;
    const [mask, test] = node.args;
    const comparison = isOp(test, 'not') ? test.args[0] : test;
    if (
      !isOp(comparison, 'eq', 'lt', 'le') ||
      comparison.args[0].type === 'bool' ||
      is64(comparison.args[0].type)
    )
      return undefined;
    const [left, right] = comparison.args.map((one) => this.of(one));
    const parts = this.of(mask).map((part, n) =>
      this.set.compareUnder(
        part,
        comparison.op,
        comparison !== test,
        comparison.args[0].type,
        left[n],
        right[n],
      ),
    );
    return parts.every((part) => part !== undefined) ? parts : undefined;
  }

  protected operation(node: Operation): void {
    this.define(node, this.acrossLanes(node) ?? this.comparedUnderMask(node) ?? this.laneWise(node));
  }
}
