/** Makes device arrays and lists of records. */
import type { Engine } from '../device/engine.ts';
import type { Allocation } from '../device/pool.ts';
import type { Place } from '../device/queue.ts';
import { DeviceError } from '../diagnostics/errors.ts';
import { Census } from '../records/encode.ts';
import { Layout, type Range } from '../records/layout.ts';
import { type Arrangement, COUNTS, Schema } from '../records/schema.ts';
import { type DataType, findType, typeOf, typeOfValue } from '../records/types.ts';
import { sizeOf } from './host-data.ts';
import { ListHandle } from './list.ts';
import { checkShape, checkSize } from './options.ts';
import { RecordArray } from './record-array.ts';
import { imageOf, itemsOf } from './record-data.ts';
import { Tenancy, tenancyOf } from './record-handle.ts';
import { Store } from './store.ts';
import { isPacked } from './types.ts';

/** Where a new block goes, and the options that shape it. */
export interface Site {
  readonly device: object;
  readonly engine: Engine;
  readonly place: Place | Allocation;
  readonly layout?: unknown;
  readonly beside?: unknown;
}

function arrangementOf({ layout = 'aos' }: Site): Arrangement {
  if (layout === 'aos' || layout === 'soa') return layout;
  throw new TypeError("The option `layout` must be 'aos' or 'soa'.");
}

/** False for the types that an ordinary device array holds. */
export function needsRecords(key: unknown, site: Site): boolean {
  const [type, isSplit] = [findType(key), arrangementOf(site) === 'soa'];
  if (!type) return false;
  return !isPacked(key) || site.beside !== undefined || (isSplit && type.kind === 'value');
}

/** What the user knows the type of some data's elements as, if they are structs, vectors or matrices. */
export function keyOfData(data: unknown): unknown {
  let first = data;
  for (let depth = 0; Array.isArray(first) && depth < 16; depth++) first = first[0];
  const type = first === data ? undefined : typeOfValue(first);
  return type?.kind === 'struct' || type?.kind === 'handle'
    ? type.owner
    : type?.kind === 'value'
      ? type.make
      : undefined;
}

function neighbourOf(site: Site): Store {
  const tenancy = tenancyOf(site.beside);
  if (!tenancy) throw new TypeError('The option `beside` must be a device array or list of structs.');
  const { engine, layout } = tenancy.require('The array of `beside`');
  engine.refuseRecording('The option `beside`');
  if (engine !== site.engine) throw new DeviceError('The array of `beside` is on another device.');
  if (site.layout !== undefined && site.layout !== layout.schema.arrangement)
    throw new TypeError(
      `The arrays of a graph share one layout, and this graph's is '${layout.schema.arrangement}'.`,
    );
  return tenancy.store;
}

/** Zeroed rows, in a new block or in that of `beside`. */
function lease(site: Site, type: DataType, shape: readonly number[], grows: boolean): Tenancy {
  const known = site.beside === undefined ? undefined : neighbourOf(site);
  const schema = (known?.layout.schema ?? Schema.of(arrangementOf(site), [])).with(type);
  const table = schema.tableOf(type);
  const counts = new Map([
    [table, sizeOf(shape)],
    [COUNTS, Number(grows)],
  ]);
  const startOf = known?.extend(schema, counts) ?? ((): number => 0);
  const rows = schema.tables.map((_, n) => ({ listed: counts.get(n) ?? 0, unlisted: 0 }));
  const store = known ?? new Store(site.device, site.engine, new Layout(schema, rows), site.place);
  return new Tenancy(store, type, {
    table,
    position: startOf(table),
    shape,
    counter: grows ? startOf(COUNTS) : undefined,
  });
}

export const newRecords = (site: Site, key: unknown, shape: unknown): RecordArray =>
  new RecordArray(lease(site, typeOf(key, 'This'), checkShape(shape, 1), false), key);

export const newList = (site: Site, key: unknown, capacity: unknown): ListHandle =>
  new ListHandle(lease(site, typeOf(key, 'This'), checkShape([capacity], 1), true), key);

export interface Upload {
  readonly data: unknown;
  readonly key: unknown;
  readonly shape?: unknown;
}

/** Arrays over one new graph. */
export function uploadRecords(site: Site, uploads: readonly Upload[]): RecordArray[] {
  const types = uploads.map(({ key }) => typeOf(key, 'This'));
  const schema = Schema.of(arrangementOf(site), types);
  const given = uploads.map(({ data }, n) => itemsOf(data, types[n]));
  const shapes = given.map(({ shape }, n) =>
    checkSize(checkShape(uploads[n].shape ?? shape, 1), sizeOf(shape)),
  );
  const handles = (store: Store, ranges: readonly Omit<Range, 'shape'>[]): RecordArray[] =>
    ranges.map(
      (range, n) =>
        new RecordArray(new Tenancy(store, types[n], { ...range, shape: shapes[n] }), uploads[n].key),
    );
  const lists = given.map(({ values }, n) => ({
    table: schema.tableOf(types[n]),
    items: values as ArrayLike<unknown>,
  }));
  if ('raw' in given[0].values) {
    const { layout, bytes } = imageOf(schema, types[0], given[0].values);
    return handles(new Store(site.device, site.engine, layout, site.place, bytes), [
      { table: lists[0].table, position: 0 },
    ]);
  }
  const census = new Census(schema, lists);
  const { layout } = census;
  return handles(
    new Store(site.device, site.engine, layout, site.place, census.encode(layout)),
    census.ranges,
  );
}

export const isGraph = (data: unknown): data is object =>
  typeof data === 'object' &&
  data !== null &&
  Object.getPrototypeOf(data) === Object.prototype &&
  Object.values(data).some(keyOfData);

/** `device.from({ nodes, faces })`. */
export function uploadGraph(site: Site, lists: object): Record<string, RecordArray> {
  const entries = Object.entries(lists);
  const uploads = entries.map(([name, data]) => {
    const key = keyOfData(data);
    if (key) return { data, key };
    throw new TypeError(
      `\`${name}\` must be a list of instances of a struct, and not an empty one. ` +
        'Add an empty array to the graph afterwards, with `{ beside }`.',
    );
  });
  return Object.fromEntries(uploadRecords(site, uploads).map((array, n) => [entries[n][0], array]));
}
