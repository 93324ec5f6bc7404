/** The arrays that a module owns: those that its kernels capture, and those that its graphs hold. */
import type { DeviceArray } from '../data/api.ts';
import { ArrayHandle } from '../data/array.ts';
import { FieldHandle } from '../data/field.ts';
import { FieldPlot } from '../data/field-plot.ts';
import { read } from '../data/transfers.ts';
import type { TreeStore } from '../data/tree-store.ts';
import { u8 } from '../data/types.ts';
import { bytesOf } from '../device/bytes.ts';
import {
  constructorOf,
  elementOf,
  elementOfRows,
  isNumbers,
  overlap,
  sameView,
  type TypedArray,
} from '../ir/views.ts';
import { poolOf } from '../layouts/plan.ts';
import { plots } from '../layouts/plots.ts';
import type { Manifest, StoredArray, StoredField, StoredTree } from '../modules/manifest.ts';
import type { Writer } from './writer.ts';

export const isOwnable = (value: unknown): boolean =>
  value instanceof ArrayHandle ||
  plots.has(value as object) ||
  !!elementOf(value) ||
  isNumbers(value) ||
  (Array.isArray(value) && !!elementOfRows(value));

interface Entry {
  readonly value: object;
  name: string | undefined;
  isWritten: boolean;
}

const rowsOf = (value: unknown): unknown[] => (Array.isArray(value) && !isNumbers(value) ? value : [value]);

function shareMemory(a: unknown, b: unknown): boolean {
  if (ArrayBuffer.isView(a) && ArrayBuffer.isView(b)) return overlap(a, b);
  const [first, second] = [a, b].map((one) => ArrayHandle.contentsOf(one)?.allocation ?? one);
  return first === second;
}

/** True for two device arrays that are views of just the same bytes. */
function areOneMemory(a: unknown, b: unknown): boolean {
  if (!(a instanceof ArrayHandle) || !(b instanceof ArrayHandle)) return false;
  const [first, second] = [a, b].map((one) => ArrayHandle.require(one));
  return (
    first.allocation === second.allocation && first.start === second.start && a.byteLength === b.byteLength
  );
}

async function describe(value: object): Promise<[Omit<StoredArray, 'part'>, bytes: Uint8Array]> {
  if (value instanceof ArrayHandle) {
    const bytes = await (value as unknown as DeviceArray).view({ type: u8, shape: value.byteLength }).read();
    return [{ kind: 'device', type: value.itemType.name, shape: value.shape }, bytes];
  }
  const rows = rowsOf(value) as TypedArray[];
  const element = elementOf(rows[0]);
  const elements = new (constructorOf(element ?? 'f64'))(rows.reduce((sum, row) => sum + row.length, 0));
  rows.reduce((at, row) => ((elements as Float64Array).set(row as Float64Array, at), at + row.length), 0);
  const lengths = rows[0] === value ? undefined : rows.map(({ length }) => length);
  return [
    { kind: element ? 'typed' : 'list', type: element ?? 'f64', shape: [elements.length], rows: lengths },
    bytesOf(elements),
  ];
}

async function describeTree(field: object): Promise<[Omit<StoredTree, 'part'>, root: Uint8Array]> {
  const { key, arrangement } = (plots.get(field) as FieldPlot).require();
  const { plan, pools } = arrangement;
  for (const one of plan.fields.filter(({ parent }) => poolOf(parent))) {
    const handle = new FieldHandle(new FieldPlot(storeOf(field), one, key));
    if ((await handle.countActive()) > 0)
      throw new TypeError(
        `A module cannot hold the field \`${one.name}\`, which has active blocks.\n  Deactivate them, or pass the tree's fields as arguments.`,
      );
  }
  const root = new Uint8Array(plan.bytes);
  await read(storeOf(field).block.whole, 0, root).promise();
  const capacity = pools.reduce((sum, pool, n) => sum + pool.capacity * plan.pointers[n].cellBytes, 0);
  return [{ nodes: JSON.parse(key), capacity }, root];
}

const storeOf = (field: object): TreeStore => (plots.get(field) as FieldPlot).store;

export class Owned {
  private readonly entries: Entry[] = [];

  /** Gives its position in `Manifest.arrays`. It keeps the first name that it is given, made unique. */
  add(value: object, wanted: string | undefined, isWritten: boolean): number {
    const { entries } = this;
    let at = entries.findIndex((one) => sameView(one.value, value));
    if (at < 0) at = entries.push({ value, name: undefined, isWritten }) - 1;
    const entry = entries[at];
    entry.isWritten ||= isWritten;
    for (let n = 1; wanted !== undefined && entry.name === undefined; n++) {
      const name = n === 1 ? wanted : `${wanted}${n}`;
      if (entries.every((one) => one.name !== name)) entry.name = name;
    }
    return at;
  }

  /** Each that is not kept as a view becomes an array of its own, so a write to one would no longer show in another. */
  private requireSeparate(keepsViews: boolean): void {
    for (const one of this.entries.filter(({ isWritten }) => isWritten)) {
      const rows = rowsOf(one.value);
      const other = this.entries.find(
        (each) =>
          each !== one &&
          !(keepsViews && areOneMemory(each.value, one.value)) &&
          rowsOf(each.value).some((a) => rows.some((b) => shareMemory(a, b))),
      );
      if (other)
        throw new TypeError(
          `A module cannot hold both \`${one.name}\` and \`${other.name}\`: they share memory, and one is written.\n  Pass them as arguments.`,
        );
    }
  }

  async store(writer: Pick<Writer, 'add'>, keepsViews: boolean): Promise<Pick<Manifest, 'arrays' | 'trees'>> {
    this.requireSeparate(keepsViews);
    const [arrays, trees]: [(StoredArray | StoredField)[], Map<TreeStore, StoredTree>] = [[], new Map()];
    const withPart = <Stored extends object>([stored, bytes]: [Stored, Uint8Array]): Stored => ({
      ...stored,
      part:
        bytes.some(Boolean) || ('kind' in stored && stored.kind === 'list') ? writer.add(bytes) : undefined,
    });
    for (const { value, name } of this.entries) {
      const field = plots.get(value)?.placement.field.name;
      const viewOf = this.entries.slice(0, arrays.length).findIndex((one) => areOneMemory(one.value, value));
      if (keepsViews && viewOf >= 0) arrays.push({ name, ...(await describe(value))[0], viewOf });
      else if (field === undefined) arrays.push({ name, ...withPart(await describe(value)) });
      else {
        if (!trees.has(storeOf(value))) trees.set(storeOf(value), withPart(await describeTree(value)));
        arrays.push({ name, kind: 'field', tree: [...trees.keys()].indexOf(storeOf(value)), field });
      }
    }
    return { arrays, trees: [...trees.values()] };
  }
}
