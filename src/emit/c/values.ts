/** Prints the statements that compute or move values, splitting each vector into the machine's registers. */
import { InternalError } from '../../diagnostics/errors.ts';
import { isOp, numberOf, splitIndex } from '../../ir/constants.ts';
import type { Load, Memory, Operation, Statement, Store, Update, Value, Variable } from '../../ir/nodes.ts';
import { packedFrom } from '../../ir/packed.ts';
import { ELEMENTS, is64, isFloat, isNarrow, type Type } from '../../ir/types.ts';
import { Lines } from '../lines.ts';
import { inRow } from './indices.ts';
import { type Portable, range } from './portable.ts';
import { gatherPairs } from './pairs.ts';
import { gatherQuads } from './quads.ts';
import { type Helpers, literal, scalarOperation, scalarType, storageType } from './scalars.ts';
import type { Streams } from './streams.ts';
import { zipping } from './zips.ts';

/** A value's C expressions: one for a scalar, else one a register. */
export type Parts = readonly string[];

const CACHE_LINE = 64;
const NEIGHBOURS = 16;

/** An integer with a bit for each lane. */
export const bitsType = ({ lanes }: { lanes: number }): string => (lanes <= 64 ? 'u64' : 'unsigned __int128');

type Named = Value | Variable | Memory;

/** One C function's text, and the names of the values in it. */
export class ValuePrinter extends Lines {
  protected readonly set: Portable;
  protected readonly helpers: Helpers;
  private readonly parts = new Map<Named, Parts>();
  /** Vectors that have been copied to an array, so that a lane can be picked at run time. */
  protected readonly spilled = new Map<Value | Variable, string>();
  /** The accesses of the open loop that prefetch. */
  protected streams: Streams | undefined;
  /** The vectors that come from a gather. */
  protected chased = new Set<Value | Variable>();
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
  private masksFor(type: Type, mask: Value): Parts {
    if (is64(type) && isOp(mask, 'eq', 'lt', 'le') && is64(mask.args[0].type)) {
      const [left, right] = mask.args.map((one) => this.of(one));
      return left.map((part, n) => this.set.compareRegister(mask.op, mask.args[0].type, part, right[n]));
    }
    return this.of(mask).flatMap((part) =>
      range(is64(type) ? 2 : 1).map((half) => this.set.maskFor(type, part, half)),
    );
  }

  private countActive(masks: Parts): string {
    return masks.map((mask) => `__builtin_popcount(${this.set.bits(mask)})`).join(' + ') || '0';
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
      case 'butterfly': {
        const [parts, width, distance] = [this.of(first), set.width(node.type), numberOf(second)!];
        if (distance >= width) return parts.map((_, n) => parts[n ^ (distance / width)]);
        return parts.map((part) =>
          set.shuffle(
            node.type,
            part,
            part,
            range(width).map((lane) => lane ^ distance),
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
      const [test, taken, other] = args;
      const compared = isOp(test, 'lt') && isFloat(type) ? test.args : [];
      if (taken !== other && compared.includes(taken) && compared.includes(other))
        return each(([, b, c]) => set.lesser(taken === compared[0] ? 'min' : 'max', type, b, c));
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

  /**
   * A pointer to an element. A constant term is added after widening, where it costs nothing. The rest has then not
   * wrapped if it is widened with its sign for a positive term, or, given that the whole is valid, without for a negative.
   */
  private address(memory: Memory, index: Value, isValid: boolean): [start: string, offset: number] {
    const [base, term] = splitIndex(index);
    const isStep = isOp(base, 'add') && base.note === 'step' && base.args.every((one) => this.parts.has(one));
    if (isStep && term < 2 ** 29) {
      // The row is named, so that the compiler moves it out of the loop.
      const [row, [first, step]] = [this.fresh('row'), base.args.map((one) => this.scalar(one))];
      this.line(
        `__auto_type const ${row} = ${this.scalar(memory)} + (i32)(${first} + ${Math.min(term, 0)});`,
      );
      return [`${row} + (u32)${step}`, Math.max(term, 0)];
    }
    // Neighbours to the left share a start further left, from which their terms are positive.
    if (term < 0 && term >= -NEIGHBOURS && !isValid && this.parts.has(base))
      return [`${this.scalar(memory)} + (${this.scalar(base)} - ${NEIGHBOURS})`, term + NEIGHBOURS];
    // A task may have been given the index without what it was made from.
    if (term === 0 || Math.abs(term) >= 2 ** 30 || (term < 0 && !isValid) || !this.parts.has(base))
      return [`${this.scalar(memory)} + ${this.scalar(index)}`, 0];
    return [`${this.scalar(memory)} + ${term < 0 ? '(u32)' : ''}${this.scalar(base)}`, term];
  }

  private pointer(memory: Memory, index: Value): string {
    return this.address(memory, index, true).filter(Boolean).join(' + ');
  }

  /** The start is named, or GCC gives each register's address a register of its own. */
  private vectorPointer(memory: Memory, index: Value, isValid: boolean): string {
    const [start, offset] = this.address(memory, index, isValid);
    const name = this.fresh('at');
    this.line(`__auto_type const ${name} = ${start};`);
    return offset === 0 ? name : `${name} + ${offset}`;
  }

  /** The processor's own prefetcher stops at each page, and loses track when a long body reads several arrays. */
  private prefetch(node: Load | Store, start: string): void {
    const [{ memory, stride }, { lanes }] = [node, node.args.at(-1)!];
    const ahead = this.streams?.get(node);
    if (!ahead) return;
    const lines = range(Math.ceil((lanes * stride! * ELEMENTS[memory.element].bytes) / CACHE_LINE));
    this.line(
      lines.map((n) => `__builtin_prefetch((char *)(${start}) + ${ahead + n * CACHE_LINE});`).join(' '),
    );
  }

  /** Stores that together fill whole records go out as contiguous vectors. Gives how many it has printed. */
  protected storeRecords(body: readonly Statement[], at: number): number {
    const first = body[at];
    if (first.kind !== 'store' || (first.stride ?? 1) === 1 || ELEMENTS[first.memory.element].bytes < 4)
      return 0;
    const {
      memory,
      stride,
      args: [index, , mask],
    } = first;
    const [base, offset] = splitIndex(index);
    const fields = body.slice(at, at + stride!).filter((one, n) => {
      const isAlike =
        one.kind === 'store' && one.memory === memory && one.stride === stride && one.args[2] === mask;
      return isAlike && splitIndex(one.args[0])[0] === base && splitIndex(one.args[0])[1] === offset + n;
    });
    if (fields.length !== stride) return 0;
    if (mask.kind === 'constant' && mask.value) this.storeWhole(fields as Store[]);
    else {
      const isFull = `${this.set.bits(this.of(mask).join(' & '))} == ${2 ** this.set.lanes - 1}`;
      this.braces(`if (LIKELY(${isFull})) `, () => this.storeWhole(fields as Store[]));
      this.braces('else ', () => fields.forEach((one) => this.access(one as Store)));
    }
    return stride;
  }

  /** Prints the loads that `quadAt` or `pairAt` found, and adds them to `printed`. */
  protected gatherRecords(loads: readonly Load[], printed: Set<Statement>): void {
    const [{ memory, args, type }] = loads;
    const [indices, masks] = args.map((one) => this.of(one));
    const [pointer, length] = [this.scalar(memory), this.scalar(memory.length)];
    const array = { pointer, length, isNear: !this.chased.has(args[0]) };
    const quads = this.name(
      'quads',
      masks.map((mask, n) =>
        loads.length === 4
          ? gatherQuads(this.set, this.helpers, pointer, indices[n], mask)
          : gatherPairs(
              this.set,
              this.helpers,
              array,
              loads.map((one) => this.of(one.args[0])[n]),
              mask,
              loads.map((one) => this.gather(one, n, mask)),
            ),
      ),
    );
    loads.forEach((load, n) => {
      this.define(
        load,
        quads.map((one) => `(v${type})${one}.word[${n}]`),
      );
      printed.add(load);
    });
  }

  private storeWhole(fields: readonly Store[]): void {
    const [first, stride] = [fields[0], fields.length];
    const {
      memory,
      args: [index],
    } = first;
    const { register } = ELEMENTS[memory.element];
    const [start, width] = [this.vectorPointer(memory, index, true), this.set.width(register)];
    this.of(first.args[1]).forEach((_, n) => {
      const parts = fields.map((one) => this.of(one.args[1])[n]);
      for (const row of range(stride)) {
        const places = range(width).map((lane) => row * width + lane);
        const merged = parts.slice(1).reduce((so, part, k) => {
          const source = (place: number, lane: number): number =>
            (place % stride === k + 1 ? width : 0) +
            (k === 0 || place % stride === k + 1 ? Math.floor(place / stride) : lane);
          return this.set.shuffle(register, so, part, places.map(source));
        }, parts[0]);
        this.line(
          this.set
            .store(memory.element, `${start} + ${(n * stride + row) * width}`, 1, undefined, merged)
            .join(' '),
        );
      }
    });
  }

  /** One register of a gather whose indices are a scalar plus a vector. */
  private gatherFrom(memory: Memory, index: Value, register: number, mask: string): string | undefined {
    const [start, columns] = inRow(index) ?? [];
    if (!start || !columns) return undefined;
    const [pointer, length, offset] = [memory, memory.length, start].map((one) => this.scalar(one));
    return this.set.gatherFrom(memory.element, pointer, this.of(columns)[register], mask, length, offset);
  }

  /** For one register of data: the array, the register of indices, and which half of that. */
  private lanesAt({ memory, args: [index] }: Load | Store, register: number): [string, string, number] {
    const halves = is64(ELEMENTS[memory.element].register) ? 2 : 1;
    return [this.scalar(memory), this.of(index)[Math.floor(register / halves)], register % halves];
  }

  private gather(node: Load | Store, register: number, mask: string): string {
    const { memory, args } = node;
    const isNear = !this.chased.has(args[0]);
    return (
      (isNear && this.gatherFrom(memory, args[0], register, mask)) ||
      this.set.gather(
        memory.element,
        ...this.lanesAt(node, register),
        mask,
        this.scalar(memory.length),
        isNear,
      )
    );
  }

  protected access(node: Load | Store): void {
    const { set } = this;
    const { memory, args, stride } = node;
    const { element } = memory;
    const { register } = ELEMENTS[element];
    const [index] = args;
    const value = node.kind === 'store' ? this.of(args[1]) : undefined;
    const mask = args[value ? 2 : 1];
    const finish = (texts: Parts): void =>
      node.kind === 'load' ? this.define(node, texts) : texts.forEach((text) => this.line(text));
    if (!mask) return finish([`*(${this.pointer(memory, index)})${value ? ` = ${value[0]};` : ''}`]);
    const masks = this.masksFor(register, mask);
    const terms = value && packedFrom(index, mask);
    if (terms?.every((one) => one.kind === 'constant' || this.parts.has(one))) {
      const first = `${this.scalar(memory)} + (i32)(${['0', ...terms.map((one) => this.scalar(one))].join(' + ')})`;
      const pointers = masks.map((_, n) => `${first} + (${this.countActive(masks.slice(0, n))})`);
      return finish(masks.map((part, n) => set.storePacked(element, pointers[n], part, value![n])));
    }
    if (index.lanes > 1) {
      return finish(
        masks.map((part, n) =>
          value ? set.scatter(element, ...this.lanesAt(node, n), part, value[n]) : this.gather(node, n, part),
        ),
      );
    }
    const isFull = mask.kind === 'constant' && mask.value === true;
    const start = this.vectorPointer(memory, index, isFull);
    this.prefetch(node, start);
    const { type } = node.kind === 'load' ? node : args[1];
    if (isNarrow(type)) {
      const width = set.width(type);
      return finish(
        range(mask.lanes / width).map((n) => {
          const pointer = `${start} + ${n * width}`;
          const bits = isFull ? undefined : `(${this.bits(mask)}) >> ${n * width}`;
          return value
            ? set.storeNarrow(element, type, pointer, bits, value[n])
            : set.loadNarrow(element, type, pointer, bits);
        }),
      );
    }
    const where = (n: number): [string, number, string | undefined] => [
      n === 0 ? start : `${start} + ${n * set.width(register) * stride!}`,
      stride!,
      isFull ? undefined : masks[n],
    ];
    finish(
      masks.flatMap((_, n) =>
        value ? set.store(element, ...where(n), value[n]) : set.load(element, ...where(n)),
      ),
    );
  }

  protected atomic(node: Update): void {
    const type = storageType(node.memory.element);
    const [pointer, order] = [this.pointer(node.memory, node.args[0]), '__ATOMIC_SEQ_CST'];
    const operands = node.args.slice(1).map((one) => this.scalar(one));
    const helper = (body: string): string =>
      this.helpers.call(`${node.op}_at_${type}`, type, [`${type} *`, ...operands.map(() => type)], body, [
        pointer,
        ...operands,
      ]);
    if (node.op === 'read')
      return this.define(node, [helper(`${type} r; __atomic_load(a, &r, ${order}); return r;`)]);
    if (node.op === 'compareExchange')
      return this.define(node, [
        helper(`__atomic_compare_exchange(a, &b, &c, 0, ${order}, ${order}); return b;`),
      ]);
    this.define(node, [
      `__atomic_${node.op === 'exchange' ? 'exchange_n' : `fetch_${node.op}`}(${pointer}, ${operands[0]}, ${order})`,
    ]);
  }
}
