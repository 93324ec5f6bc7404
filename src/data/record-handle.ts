/** What device arrays and device lists of records have in common. */
import { DeviceError } from '../diagnostics/errors.ts';
import { Census } from '../records/encode.ts';
import { Layout, NO_ROWS, type Range } from '../records/layout.ts';
import type { Mixtures } from '../records/mixtures.ts';
import { COUNTS } from '../records/schema.ts';
import { type Seat, Seated } from '../records/seat.ts';
import { type DataType, isLinked, measure } from '../records/types.ts';
import { DISPOSE } from './api.ts';
import type { Contents } from './contents.ts';
import { sizeOf } from './host-data.ts';
import { notOnHost } from './options.ts';
import { imageOf, type Items } from './record-data.ts';
import type { Block, Store } from './store.ts';
import { commonStretches } from './transfers.ts';

/** What a launcher reads. */
export interface Bound extends Seat {
  readonly engine: Store['engine'];
  readonly block: Block;
  readonly parts: readonly Contents[];
  readonly extents: { readonly shape: readonly number[] };
  readonly mixtures: Mixtures;
  readonly admits: object;
}

/** The state of a handle, which its methods share and users never see. */
export class Tenancy {
  readonly store: Store;
  readonly type: DataType;
  range: Range;
  state: 'live' | 'mapped' | 'freed' = 'live';
  private known: Bound | undefined;

  constructor(store: Store, type: DataType, range: Range) {
    this.store = store;
    this.type = type;
    this.range = range;
    store.live++;
    store.joined++;
  }

  get bound(): Bound {
    const { store, range } = this;
    const { block, engine } = store;
    if (this.known?.block !== block || this.known.range !== range) {
      const { layout, parts } = block;
      const { byLabel: mixtures, admits } = block.mixtures;
      const extents = { shape: layout.extentsOf(range) };
      this.known = { engine, block, layout, parts, range, extents, mixtures, admits };
    }
    return this.known;
  }

  get size(): number {
    return sizeOf(this.range.shape);
  }

  /** Says why it cannot be used, calling the array `name`. */
  require(name = 'This array'): Bound {
    this.store.engine.requireOpen();
    if (this.state === 'live') return this.bound;
    throw new DeviceError(
      this.state === 'mapped' ? `${name} is mapped. Call \`unmap()\` first.` : `${name} has been freed.`,
    );
  }

  /** For a call that a graph cannot record. */
  blockFor(call: string): Block {
    this.store.engine.refuseRecording(call);
    return this.require().block;
  }

  /** What the values reach is added to the graph. If nothing else can refer to the old objects, they are dropped. */
  write(offset: number, values: Items['values'], replacesAll: boolean): void {
    const { store, type } = this;
    const { table, position } = this.range;
    const { schema, rows } = store.layout;
    if ('raw' in values || !isLinked(type)) {
      const count = 'raw' in values ? values.raw.length / measure(type).stride : values.length;
      return store.block.write({ table, position: position + offset, count }, imageOf(schema, type, values));
    }
    const kept = rows.map((own, n) =>
      !replacesAll || store.joined > 1
        ? own
        : n === table || n === COUNTS
          ? { ...own, unlisted: 0 }
          : NO_ROWS,
    );
    const taken = kept.with(table, { ...kept[table], listed: position + offset });
    const census = new Census(schema, [{ table, items: values }], taken);
    const copied = schema.tables.find(
      (_, n) => n !== table && kept[n].listed > 0 && census.unlisted[n].length > 0,
    );
    if (copied)
      throw new DeviceError(
        `These objects refer to a ${copied.name} on the host, and would get a copy of it apart from this graph's array of them.\n` +
          '  Upload the arrays together with `device.from({ a, b })`, or write them with nulls and set the references in a kernel.',
      );
    store.absorb(census, taken, kept);
  }

  /** Elements keep their indices. */
  resize(shape: readonly number[]): void {
    const { store, range } = this;
    const { table, position } = range;
    const { schema, rows } = store.layout;
    if (position + this.size !== rows[table].listed)
      throw new DeviceError(
        `This array cannot be resized, because its graph has a later array of ${this.type.name}.\n` +
          '  Make the one that is to grow last.',
      );
    const layout = new Layout(
      schema,
      rows.with(table, { ...rows[table], listed: position + sizeOf(shape) }),
      store.layout,
    );
    const axis = shape.findLastIndex((extent, n) => extent !== range.shape[n]);
    if (axis > 0 && schema.tables[table].isTarget)
      throw new DeviceError('Only the first extent can change in an array whose elements are referred to.');
    const moves = store.commonRows(layout);
    if (axis > 0) {
      moves[table] = { ...moves[table], count: position };
      for (const { from, to, length } of commonStretches(shape, range.shape))
        moves.push({ table, position: position + from, to: position + to, count: length });
    }
    if (axis >= 0) store.rearrange(layout, moves);
    this.range = { ...range, shape };
  }
}

const tenancies = new WeakMap<object, Tenancy>();

/** Undefined for anything but a device array or list of records. */
export const tenancyOf = (value: unknown): Tenancy | undefined => tenancies.get(value as object);

/** What a launch may use of a value. Undefined if it is not a live array of records. */
export function boundOf(value: unknown): Bound | undefined {
  const tenancy = tenancyOf(value);
  return tenancy?.state === 'live' ? tenancy.bound : undefined;
}

export abstract class RecordHandle extends Seated {
  readonly #tenancy: Tenancy;
  readonly #type: unknown;

  /** `key` is what the user knows the type as. */
  constructor(tenancy: Tenancy, key: unknown) {
    super();
    this.#tenancy = tenancy;
    this.#type = key;
    tenancies.set(this, tenancy);
  }

  get seat(): Seat {
    return this.#tenancy.bound;
  }

  get device(): object {
    return this.#tenancy.store.device;
  }

  get type(): unknown {
    return this.#type;
  }

  get byteLength(): number {
    const { bound, size, range } = this.#tenancy;
    return bound.layout.spansOf(range.table, 0).reduce((sum, { rowBytes }) => sum + size * rowBytes, 0);
  }

  /** The memory goes back with the last array of its graph. */
  free(): void {
    const tenancy = this.#tenancy;
    if (tenancy.state === 'freed') return;
    tenancy.state = 'freed';
    if (--tenancy.store.live === 0) tenancy.store.release();
  }

  [DISPOSE](): void {
    this.free();
  }

  get 0(): never {
    throw notOnHost();
  }

  [Symbol.for('nodejs.util.inspect.custom')](): string {
    const { type, range, state, store } = this.#tenancy;
    const where = state === 'freed' ? state : `on ${store.engine.name}`;
    return `Device${range.counter === undefined ? 'Array' : 'List'}(${type.name} [${range.shape.join(', ')}], ${where})`;
  }
}
