/** Prints the statements that read or write memory. */
import { isOp, splitIndex } from '../../ir/constants.ts';
import type { Load, Memory, Statement, Store, Update, Value, Variable } from '../../ir/nodes.ts';
import { packedFrom } from '../../ir/packed.ts';
import { ELEMENTS, is64, isNarrow } from '../../ir/types.ts';
import { inRow, isSpread } from './indices.ts';
import { gatherPairs } from './pairs.ts';
import { range } from './portable.ts';
import { gatherQuads } from './quads.ts';
import { gatherGroup, type WordGroup } from './records.ts';
import { storageType } from './scalars.ts';
import { mayPickQuads, pickQuads } from './small-tables.ts';
import type { Streams } from './streams.ts';
import { type Parts, ValuePrinter } from './values.ts';

const CACHE_LINE = 64;
const NEIGHBOURS = 16;

export class AccessPrinter extends ValuePrinter {
  /** The accesses of the open loop that prefetch. */
  protected streams: Streams | undefined;
  /** The counters of sweeps. They have 64 bits, and so need no widening to be added to a pointer. */
  protected readonly positions = new Set<Value>();
  /** The vectors that come from a gather. */
  protected chased = new Set<Value | Variable>();

  /**
   * A pointer to an element. A constant term is added after widening, where it costs nothing. The rest has then not
   * wrapped if it is widened with its sign for a positive term, or, given that the whole is valid, without for a negative.
   */
  private address(memory: Memory, index: Value, isValid: boolean): [start: string, offset: number] {
    const [base, term] = splitIndex(index);
    const [wide] = isOp(base, 'convert') ? base.args : [];
    if (isValid && term === 0 && this.positions.has(wide) && this.parts.has(wide))
      return [`${this.scalar(memory)} + ${this.scalar(wide)}`, 0];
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
    if (first.kind !== 'store' || (first.stride ?? 1) === 1) return 0;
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

  /** Prints the loads that `fieldsAt` found, at the place of `first`. */
  protected loadFields(first: Load, loads: readonly Load[]): void {
    const { memory, stride, type, args } = first;
    const [own, ...offsets] = [first, ...loads].map((one) => splitIndex(one.args[0])[1]);
    const [least, size] = [offsets[0], offsets.at(-1)! - offsets[0] + 1];
    const isFull = args[1].kind === 'constant' && args[1].value === true;
    const start = `${this.vectorPointer(memory, args[0], isFull)} + ${least - own}`;
    for (const load of loads) this.prefetch(load, start);
    const fields = this.masksFor(type, args[1]).map((mask, n) => {
      const pointer = `${start} + ${n * this.set.width(type) * stride!}`;
      const { registers, field } = this.set.loadRecords(
        memory.element,
        pointer,
        stride!,
        size,
        isFull ? undefined : mask,
      );
      const names = this.name(`v${type}`, registers);
      return offsets.map((offset) => field(names, offset - least));
    });
    loads.forEach((load, n) =>
      this.define(
        load,
        fields.map((parts) => parts[n]),
      ),
    );
  }

  /** Prints the loads that `quadAt` or `pairAt` found, and adds them to `printed`. */
  protected gatherRecords(loads: readonly Load[], printed: Set<Statement>): void {
    const [{ memory, args, type }] = loads;
    const [indices, masks] = args.map((one) => this.of(one));
    const [pointer, length] = [this.scalar(memory), this.scalar(memory.length)];
    const array = { pointer, length, isNear: !this.chased.has(args[0]) };
    const fourWords = (index: string, mask: string): string => {
      const gathered = gatherQuads(this.set, this.helpers, pointer, index, mask);
      return mayPickQuads(this.set, memory)
        ? pickQuads(this.set, this.helpers, [pointer, index, mask, length], gathered)
        : gathered;
    };
    const quads = this.name(
      'quads',
      masks.map((mask, n) =>
        loads.length === 4
          ? fourWords(indices[n], mask)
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

  /** Prints the loads that `groupAt` found, and adds them to `printed`. */
  protected gatherWords(group: WordGroup, printed: Set<Statement>): void {
    const { memory, args, type } = group.loads.get(0)!;
    const [indices, masks] = args.map((one) => this.of(one));
    const [pointer, length] = [this.scalar(memory), this.scalar(memory.length)];
    const records = this.name(
      '__auto_type',
      masks.map((mask, n) => gatherGroup(this.set, this.helpers, group, [pointer, indices[n], mask, length])),
    );
    for (const [word, load] of group.loads) {
      this.define(
        load,
        records.map((one) => `(v${type})${one}.word[${word}]`),
      );
      printed.add(load);
    }
  }

  private storeWhole(fields: readonly Store[]): void {
    const [first, stride] = [fields[0], fields.length];
    const {
      memory,
      args: [index],
    } = first;
    const { register, bytes } = ELEMENTS[memory.element];
    const [start, width] = [this.vectorPointer(memory, index, true), this.set.width(register)];
    this.of(first.args[1]).forEach((_, n) => {
      const parts = fields.map((one) => this.of(one.args[1])[n]);
      if (bytes < 4) {
        const placed = parts.map(
          (part, k) => `((vi32)${part} & ${2 ** (8 * bytes) - 1}) << ${8 * bytes * k}`,
        );
        return this.line(
          this.set.storeBytes(`${start} + ${n * width * stride}`, bytes * stride, `(${placed.join(' | ')})`),
        );
      }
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
    // With a length that is a large constant, the C compiler drops the tests for a small table early.
    if (isSpread(args[0], ELEMENTS[memory.element].bytes))
      return this.set.gather(memory.element, ...this.lanesAt(node, register), mask, `${2 ** 30}`, false);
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
      const pointers = masks.map((_, n) => `${first} + (${this.countActive(masks.slice(0, n), register)})`);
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
