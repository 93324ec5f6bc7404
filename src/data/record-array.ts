/** The handle of a device array of structs or matrices. */
import { bytesOf } from '../device/bytes.ts';
import { watchLengths } from '../device/claims.ts';
import { type Command, note } from '../device/command.ts';
import type { Steps } from '../device/task.ts';
import { DeviceError } from '../diagnostics/errors.ts';
import { elementOf } from '../ir/views.ts';
import { plots } from '../layouts/plots.ts';
import { isLinked, measure } from '../records/types.ts';
import type { CopyOptions } from './api.ts';
import { sizeOf } from './host-data.ts';
import { type ArrayRange, checkCopy, checkOptions, checkRange, checkResize, checkRows } from './options.ts';
import type { ReadOptions } from './reading.ts';
import { imageOf, isBytes, itemsOf, rawOf, requireFlat, valuesOf } from './record-data.ts';
import { RecordHandle, type Tenancy } from './record-handle.ts';
import type { Block, Image, Run } from './store.ts';
import { writeNow } from './transfers.ts';

function runOf({ range: { table, position }, size }: Tenancy, range: ArrayRange, what?: string): Run {
  const { offset, length } = checkRange(range, size, what);
  return { table, position: position + offset, count: length };
}

/** Says how the values of an image get to `into`, having checked that they will fit. */
export function deliveryTo(
  into: unknown,
  { type }: Pick<Tenancy, 'type'>,
  count: number,
): (image: Image, run: Run) => unknown {
  if (into === undefined) return valuesOf;
  const isRaw =
    isBytes(into) && (type.kind === 'struct' || type.kind === 'handle' || elementOf(into) === 'f32');
  if (!isRaw && (!Array.isArray(into) || Object.isFrozen(into)))
    throw new TypeError(
      `\`into\` must be a list that can hold ${type.name}, or a typed array for the raw bytes.`,
    );
  if (isRaw) requireFlat(type);
  const target = !isRaw
    ? (into as unknown[])
    : ArrayBuffer.isView(into)
      ? bytesOf(into)
      : new Uint8Array(into);
  const needed = isRaw ? count * measure(type).stride : count;
  if (target.length < needed)
    throw new RangeError(
      `\`into\` has room for ${target.length}${isRaw ? ' bytes' : ''}, and the read gives ${needed}. Pass a \`length\` to read fewer.`,
    );
  const requireSame = watchLengths(isRaw ? [target] : []);
  return (image, run) => {
    requireSame();
    if (!Array.isArray(target)) target.set(rawOf(image, run));
    else Array.from(valuesOf(image, run)).forEach((value, n) => (target[n] = value));
    return into;
  };
}

/** Through the host. Later work on the target's device waits for the data. */
function relay(to: Block, place: Run, from: Block, run: Run): Promise<void> | undefined {
  const { image, tasks } = from.read([run]);
  to.mixtures.adopt(from.mixtures);
  const { schema } = to.layout;
  const { engine } = to.whole;
  const { stream } = engine;
  function* deliver(): Steps {
    for (const task of tasks) yield* task.result();
    const source = { ...run, position: 0 };
    const isAlike = schema.arrangement === image.layout.schema.arrangement;
    const given = isAlike
      ? image
      : imageOf(schema, schema.tables[place.table].place.type, valuesOf(image, source));
    for (const [start, bytes] of to.stretches(place, given, {
      table: (isAlike ? run : place).table,
      position: 0,
    }))
      writeNow(stream, to.whole, start, bytes);
  }
  return engine.takeTurn(deliver())?.promise();
}

export class RecordArray extends RecordHandle {
  readonly #tenancy: Tenancy;
  #mapping: { values?: unknown } | undefined;

  constructor(tenancy: Tenancy, key: unknown) {
    super(tenancy, key);
    this.#tenancy = tenancy;
  }

  get shape(): readonly number[] {
    return this.#tenancy.range.shape;
  }

  get length(): number {
    return this.shape[0];
  }

  get size(): number {
    return this.#tenancy.size;
  }

  get native(): unknown {
    return this.#tenancy.require().block.whole.allocation.block.native;
  }

  /** A graph is read whole. */
  #planRead(options: ReadOptions): { runs: Run[] | undefined; finish(image: Image): unknown } {
    const tenancy = this.#tenancy;
    const { into } = checkOptions('read', options, ['offset', 'length', 'into']);
    const run = runOf(tenancy, options);
    const deliver = deliveryTo(into, tenancy, run.count);
    if (isLinked(tenancy.type)) return { runs: undefined, finish: (image) => deliver(image, run) };
    return { runs: [run], finish: (image) => deliver(image, { ...run, position: 0 }) };
  }

  async read(options: ReadOptions = {}): Promise<unknown> {
    const block = this.#tenancy.blockFor('`read`');
    const { runs, finish } = this.#planRead(options);
    const { image, tasks } = block.read(runs);
    await Promise.all(tasks.map((task) => task.promise()));
    return finish(image);
  }

  readSync(options: ReadOptions = {}): unknown {
    const block = this.#tenancy.blockFor('`readSync`');
    const { runs, finish } = this.#planRead(options);
    return finish(block.readSync(runs));
  }

  write(data: unknown, options: Pick<ArrayRange, 'offset'> = {}): void {
    const tenancy = this.#tenancy;
    tenancy.blockFor('`write`');
    const given = checkOptions('write', options, ['offset']);
    const { shape, values } = itemsOf(data, tenancy.type);
    checkRows(shape, this.shape);
    const { offset, length } = checkRange({ ...given, length: sizeOf(shape) }, tenancy.size);
    tenancy.write(offset, values, length === tenancy.size);
  }

  /** Runs commands, or records them. Each replay makes them anew. */
  #perform(make: () => Command[]): void {
    this.#tenancy.store.engine.perform(() => {
      const commands = make();
      return { run: () => commands.forEach((command) => command.run()) };
    });
  }

  fill(value: unknown, range: ArrayRange = {}): void {
    if (note(this, 'fill', value, { ...range })) return;
    const tenancy = this.#tenancy;
    const { type } = tenancy;
    const given = { ...checkOptions('fill', range, ['offset', 'length']) };
    if (isLinked(type)) {
      tenancy.blockFor('A `fill` with references or lists');
      const { offset, length } = checkRange(given, tenancy.size);
      return tenancy.write(offset, Array.from({ length }).fill(value), length === tenancy.size);
    }
    const image = imageOf(tenancy.require().layout.schema, type, [value]);
    this.#perform(() => tenancy.require().block.fill(runOf(tenancy, given), image));
  }

  async copyTo(target: unknown, options: CopyOptions = {}): Promise<void> {
    if (note(this, 'copyTo', target, { ...options })) return;
    if (plots.has(target as object)) return plots.get(target as object)!.copy(target, this, options);
    const { offset, length, targetOffset } = checkOptions('copyTo', options, [
      'offset',
      'length',
      'targetOffset',
    ]);
    const from = this.#tenancy;
    checkCopy<RecordArray>(this, target);
    const to = target.#tenancy;
    if (isLinked(from.type) && to.store !== from.store)
      throw new DeviceError(
        `${from.type.name} holds references or lists, which mean nothing in another graph.\n` +
          '  For a deep copy, write `target.write(await source.read())`.',
      );
    const plan = (): [Block, Run, Block, Run] => {
      const run = runOf(from, { offset, length });
      const place = runOf(to, { offset: targetOffset, length: run.count }, 'the target');
      return [to.require().block, place, from.require().block, run];
    };
    const [here, there] = [from, to].map(({ store }) => store);
    if (here.engine === there.engine && here.layout.schema.arrangement === there.layout.schema.arrangement) {
      return this.#perform(() => {
        const [block, ...rest] = plan();
        return block.copy(...rest);
      });
    }
    for (const end of [from, to]) end.blockFor('A copy to another device or layout');
    return relay(...plan());
  }

  resize(shape: unknown): void {
    this.#tenancy.blockFor('`resize`');
    this.#tenancy.resize(checkResize(shape, this.shape, 1));
  }

  async map(): Promise<unknown> {
    const tenancy = this.#tenancy;
    tenancy.blockFor('`map`').whole.allocation.recordsFor?.(true);
    const reading = this.read();
    const mapping: { values?: unknown } = (this.#mapping = {});
    tenancy.state = 'mapped';
    try {
      mapping.values = await reading;
    } catch (error) {
      if (this.#mapping === mapping) this.unmap();
      throw error;
    }
    if (this.#mapping === mapping && tenancy.state === 'mapped') return mapping.values;
    throw new DeviceError('This array was freed or unmapped before it could be mapped.');
  }

  unmap(): void {
    const tenancy = this.#tenancy;
    if (tenancy.state === 'live' && tenancy.store.block.whole.isShared) return this.free();
    if (tenancy.state !== 'mapped') return;
    const values = this.#mapping?.values as unknown[] | undefined;
    this.#mapping = undefined;
    tenancy.state = 'live';
    if (values && !tenancy.store.engine.closed) {
      if (values.length !== tenancy.size)
        throw new RangeError(`What \`map\` gave had ${tenancy.size} elements, and now has ${values.length}.`);
      tenancy.write(0, values, true);
    }
  }
}
