/** The handle of a device list, which kernels lengthen with `push`. */
import { note } from '../device/command.ts';
import { COUNTS } from '../records/schema.ts';
import { isLinked } from '../records/types.ts';
import { checkShape } from './options.ts';
import { imageOf, itemsOf, valuesOf } from './record-data.ts';
import { RecordHandle, type Tenancy } from './record-handle.ts';
import type { Block, Image, Run } from './store.ts';

const counterOf = ({ range }: Tenancy): Run => ({ table: COUNTS, position: range.counter!, count: 1 });

/** A launch that faults may leave the count past the capacity. */
export const countIn = (image: Image, position: number, capacity: number): number =>
  Math.min(valuesOf(image, { table: COUNTS, position, count: 1 })[0] as number, capacity);

async function download(block: Block, runs: readonly Run[] | undefined): Promise<Image> {
  const { image, tasks } = block.read(runs);
  await Promise.all(tasks.map((task) => task.promise()));
  return image;
}

export class ListHandle extends RecordHandle {
  readonly #tenancy: Tenancy;

  constructor(tenancy: Tenancy, key: unknown) {
    super(tenancy, key);
    this.#tenancy = tenancy;
  }

  get capacity(): number {
    return this.#tenancy.size;
  }

  get length(): number {
    const tenancy = this.#tenancy;
    return countIn(tenancy.blockFor('`length`').readSync([counterOf(tenancy)]), 0, tenancy.size);
  }

  async count(): Promise<number> {
    const [tenancy, { capacity }] = [this.#tenancy, this];
    return countIn(await download(tenancy.blockFor('`count`'), [counterOf(tenancy)]), 0, capacity);
  }

  /** The length is not known until the data has come, so the whole capacity is read. */
  #planRead(): { runs: Run[] | undefined; finish(image: Image): unknown } {
    const { range, size, type } = this.#tenancy;
    const { table } = range;
    const isWhole = isLinked(type);
    const [position, counter] = isWhole ? [range.position, range.counter!] : [0, 0];
    return {
      runs: isWhole
        ? undefined
        : [counterOf(this.#tenancy), { table, position: range.position, count: size }],
      finish: (image) => valuesOf(image, { table, position, count: countIn(image, counter, size) }),
    };
  }

  async read(): Promise<unknown> {
    const { runs, finish } = this.#planRead();
    return finish(await download(this.#tenancy.blockFor('`read`'), runs));
  }

  readSync(): unknown {
    const { runs, finish } = this.#planRead();
    return finish(this.#tenancy.blockFor('`readSync`').readSync(runs));
  }

  #setLength(length: number): void {
    const tenancy = this.#tenancy;
    tenancy.store.engine.perform(() => {
      const { block, layout } = tenancy.require();
      const image = imageOf(layout.schema, layout.schema.tables[COUNTS].place.type, [length]);
      return block.fill(counterOf(tenancy), image)[0];
    });
  }

  write(data: unknown): void {
    const tenancy = this.#tenancy;
    tenancy.blockFor('`write`');
    const { shape, values } = itemsOf(data, tenancy.type);
    if (shape.length > 1) throw new TypeError('A device list takes one flat list of items.');
    if (shape[0] > tenancy.size)
      throw new RangeError(`${shape[0]} items do not fit a list whose capacity is ${tenancy.size}.`);
    tenancy.write(0, values, true);
    this.#setLength(shape[0]);
  }

  clear(): void {
    if (note(this, 'clear')) return;
    this.#setLength(0);
  }

  resize(capacity: unknown): void {
    const tenancy = this.#tenancy;
    tenancy.blockFor('`resize`');
    const shape = checkShape([capacity], 1);
    if (shape[0] < tenancy.size)
      throw new RangeError(
        `The capacity of a list cannot shrink from ${tenancy.size}, which could lose items.`,
      );
    tenancy.resize(shape);
  }
}
