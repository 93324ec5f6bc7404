/**
 * Finds the vector arithmetic that fits lanes of 8 or 16 bits. It starts at loads of such elements, and ends at a store
 * of them or where a result is widened. Sums, products and bit operations need only the low bits of their arguments;
 * the others need arguments whose range fits the lane.
 */
import { isOp, numberOf } from '../../ir/constants.ts';
import type { Machine } from '../../ir/machine.ts';
import type { Load, Operation, Program, Statement, Store, Value } from '../../ir/nodes.ts';
import { ELEMENTS, type NarrowType } from '../../ir/types.ts';
import { bodiesOf, sourcesOf, walk } from '../../ir/walk.ts';
import { Bounds } from './bounds.ts';

export const SIZES = [8, 16] as const;
export type Bits = (typeof SIZES)[number];

/** Widening or tightening a result costs about as much as it saves on this many loads. */
const FEWEST_LOADS = 3;

/** `(a * factor) >> shift` as the high half of a 16-bit product, shifted further by `rest`. */
export interface HighProduct {
  readonly operand: Value;
  readonly factor: number;
  readonly rest: number;
}

export class Plan {
  /** The values that are computed in narrow lanes. */
  readonly narrow: Readonly<Record<Bits, Set<Value>>> = { 8: new Set(), 16: new Set() };
  /** The values that something needs in their own type. */
  readonly wide = new Set<Value>();
  /** The stores that take narrow lanes. */
  readonly stores = new Map<Statement, Bits>();
  /** The wide values that are made from narrow ones. */
  readonly widened = new Map<Value, NarrowType>();
  /** The sums whose terms are bytes, or products of 16-bit lanes, and are added up as such. */
  readonly totals = new Map<Statement, Bits>();
  private readonly machine: Machine;
  private readonly maySaturate: boolean;
  private readonly bounds: Bounds;
  /** What the jumps bring to each parameter of a block. */
  private readonly sources = new Map<Value, readonly Value[]>();
  private readonly loads = { 8: new Map<Value, number>(), 16: new Map<Value, number>() };

  constructor({ body, host }: Program, machine: Machine, maySaturate: boolean) {
    const sources = sourcesOf(body);
    walk(body, (one) => {
      if (one.kind === 'block')
        for (const value of one.label.parameters) this.sources.set(value, sources.get(value)!);
    });
    this.machine = machine;
    this.maySaturate = maySaturate;
    this.bounds = new Bounds(host, this.sources);
    // In order, so that no chain of operations is followed by recursion.
    walk(body, (one) => {
      if (one.kind !== 'operation') return;
      this.bounds.of(one);
      for (const bits of SIZES) this.loadsIn(one, bits);
    });
    this.visit(body);
  }

  /**
   * True if 16-bit lanes only come from whole registers of bytes and go back to them, so that their order is free. Even
   * and odd bytes are parted by a mask and a shift, which is quicker than keeping them in order.
   */
  get isUnzipped(): boolean {
    const stores = [...this.stores].flatMap(([store, bits]) => (bits === 16 ? [store] : []));
    return (
      // For a sum of products alone, a load that widens is quicker still.
      ![...this.totals.values()].includes(16) &&
      [...this.widened.values()].every((type) => ELEMENTS[type].bytes === 1) &&
      [...this.narrow[16]].every(({ lanes }) => lanes % (4 * this.machine.lanes) === 0) &&
      [...this.narrow[16], ...stores].every(
        (one) => !('memory' in one) || ELEMENTS[one.memory.element].bytes === 1,
      )
    );
  }

  /** The type of lane that holds each of these values exactly. */
  typeFor(values: readonly Value[], bits: Bits, isSigned = false): NarrowType | undefined {
    return [...(isSigned ? [] : [`u${bits}` as const]), `i${bits}` as const].find((type) =>
      values.every((one) => this.bounds.fits(one, type)),
    );
  }

  highProduct({ args: [product, count] }: Operation): HighProduct | undefined {
    const shift = numberOf(count)!;
    if (!isOp(product, 'mul') || this.typeFor([product], 16) || !this.bounds.of(product)) return undefined;
    const [operand] = product.args;
    const factor = (numberOf(product.args[1]) ?? NaN) * 2 ** Math.max(16 - shift, 0);
    return factor > 0 && factor < 2 ** 16 && this.bounds.fits(operand, 'u16')
      ? { operand, factor, rest: Math.max(shift - 16, 0) }
      : undefined;
  }

  /**
   * The side of a comparison that takes 16 bits, if the other is a constant below 255. It compares the same once it is
   * capped at 255, so the comparison and what follows can be done in bytes.
   */
  saturated(node: Value, bits: Bits): Value | undefined {
    if (!this.maySaturate || bits !== 8 || !isOp(node, 'eq', 'lt', 'le') || this.typeFor(node.args, 8))
      return undefined;
    const [sum, limit] = node.args[0].kind === 'constant' ? node.args.toReversed() : node.args;
    const bound = numberOf(limit) ?? -1;
    // A negative number is capped too, which only `eq` does not notice.
    const fits = node.op === 'eq' ? this.typeFor([sum], 16) : this.bounds.fits(sum, 'u16');
    return bound >= 0 && bound < 255 && fits && this.isLarge(sum, 16) ? sum : undefined;
  }

  private isContiguous({ memory, args, stride }: Load | Store, bits: Bits): boolean {
    const { bytes, range } = ELEMENTS[memory.element];
    const mask = args.at(-1)!;
    return (
      !!range &&
      8 * bytes <= bits &&
      stride === 1 &&
      args[0].lanes === 1 &&
      (mask.kind === 'constant' ? mask.value === true : this.machine.strided(memory.element, 1, true))
    );
  }

  /** The values that a narrow one is made from, and whether their ranges matter. Undefined if it cannot be narrow. */
  private partsOf(value: Value, bits: Bits): [parts: readonly Value[], areExact?: boolean] | undefined {
    const isWord = value.type === 'i32' || value.type === 'u32' || value.type === 'bool';
    if (!isWord || (value.lanes * bits) % (32 * this.machine.lanes) !== 0) return undefined;
    if (value.kind === 'constant' || isOp(value, 'splat') || this.saturated(value, bits)) return [[]];
    if (value.kind === 'load') return this.isContiguous(value, bits) ? [[]] : undefined;
    if (value.kind !== 'operation') return this.sources.has(value) ? [this.sources.get(value)!] : undefined;
    const { args } = value;
    const isShift = bits === 16 && (numberOf(args[1]) ?? Infinity) < 32;
    switch (value.op) {
      case 'add':
      case 'sub':
      case 'neg':
      case 'and':
      case 'or':
      case 'xor':
      case 'not':
      case 'both':
      case 'either':
      case 'select':
        return [args];
      case 'convert':
        return args[0].type === 'bool' ? undefined : [args];
      case 'butterfly':
        // Only a reversal is the same for lanes that are unzipped.
        return numberOf(args[1]) === value.lanes - 1 ? [[args[0]]] : undefined;
      case 'mul':
        return bits === 16 ? [args] : undefined;
      case 'shl':
        return isShift && numberOf(args[1])! < 16 ? [[args[0]]] : undefined;
      case 'shr': {
        if (!isShift) return undefined;
        const product = this.highProduct(value);
        if (product) return [[product.operand], true];
        return numberOf(args[1])! < 16 && this.typeFor([args[0]], bits) ? [[args[0]], true] : undefined;
      }
      case 'abs':
      case 'min':
      case 'max':
      case 'eq':
      case 'lt':
      case 'le':
        return this.typeFor(args, bits, value.op === 'abs') && [args, true];
      default:
        return undefined;
    }
  }

  /** Roughly how many loads a value is made from, or NaN if it cannot be narrow. */
  private loadsIn(value: Value, bits: Bits): number {
    const known = this.loads[bits];
    if (!known.has(value)) {
      const [parts] = this.partsOf(value, bits) ?? [];
      const own = value.kind === 'load' ? 1 : 0;
      known.set(
        value,
        parts ? [...new Set(parts)].reduce((sum, one) => sum + this.loadsIn(one, bits), own) : NaN,
      );
    }
    return known.get(value)!;
  }

  isLarge(value: Value, bits: Bits): boolean {
    return this.loadsIn(value, bits) >= FEWEST_LOADS;
  }

  private want(root: Value, bits: Bits): void {
    const pending = [root];
    for (let value = pending.pop(); value; value = pending.pop()) {
      if (this.narrow[bits].has(value)) continue;
      this.narrow[bits].add(value);
      const [parts, areExact] = this.partsOf(value, bits)!;
      if (areExact) for (const part of parts) this.bounds.rely(part);
      pending.push(...parts);
      const sum = this.saturated(value, bits);
      if (sum) {
        this.bounds.rely(sum);
        this.want(sum, 16);
      }
      if (value.kind === 'load' || isOp(value, 'splat')) for (const one of value.args) this.wide.add(one);
    }
  }

  /** True if a value that is needed wide is best made from narrow lanes. */
  private widens(value: Value): boolean {
    for (const bits of SIZES) {
      const type = this.isLarge(value, bits) && this.typeFor([value], bits);
      if (!type) continue;
      this.bounds.rely(value);
      this.want(value, bits);
      this.widened.set(value, type);
      return true;
    }
    return false;
  }

  private addsUp(sum: Operation): boolean {
    const [, term] = sum.args;
    const takes = (parts: readonly Value[], type: NarrowType, bits: Bits): boolean => {
      if (!parts.every((one) => this.bounds.fits(one, type) && this.loadsIn(one, bits) >= 0)) return false;
      for (const one of parts) {
        this.bounds.rely(one);
        this.want(one, bits);
      }
      return !!this.totals.set(sum, bits);
    };
    return takes([term], 'u8', 8) || takes(isOp(term, 'mul') ? term.args : [term], 'i16', 16);
  }

  /** Goes backwards, so that every use of a value is seen before the value. */
  private visit(body: readonly Statement[]): void {
    const { wide } = this;
    for (const one of body.toReversed()) {
      let needs: readonly Value[] = one.args;
      if (one.kind === 'operation' || one.kind === 'load') {
        if (!wide.has(one) || this.widens(one)) continue;
        if (one.kind === 'operation' && one.note === 'total' && this.addsUp(one)) needs = [one.args[0]];
      } else if (one.kind === 'block') {
        for (const value of one.label.parameters) if (wide.has(value)) this.widens(value);
      } else if (one.kind === 'jump') {
        needs = one.args.filter((_, n) => this.keepsWide(one.label.parameters[n]));
      } else if (one.kind === 'store') {
        const [index, value, mask] = one.args;
        const bits = SIZES.find((size) => this.isContiguous(one, size) && this.loadsIn(value, size) >= 0);
        if (bits) {
          this.stores.set(one, bits);
          this.want(value, bits);
          needs = [index, mask];
        }
      }
      for (const inner of bodiesOf(one)) this.visit(inner);
      for (const value of needs) wide.add(value);
    }
  }

  /** True if a value is still computed as it was. */
  keepsWide(value: Value): boolean {
    return this.wide.has(value) && !this.widened.has(value);
  }
}
