/** The handle of a field of a layout tree. */
import { claimOf, rivalsOf } from '../device/claims.ts';
import { type Command, note, noting } from '../device/command.ts';
import type { Job } from '../device/engine.ts';
import { DeviceError } from '../diagnostics/errors.ts';
import { MAX_LENGTH } from '../ir/types.ts';
import { activePositions, countActive, isDense } from '../layouts/elements.ts';
import { indicesAt, type TreeImage } from '../layouts/image.ts';
import { pathTo } from '../layouts/plan.ts';
import { plots } from '../layouts/plots.ts';
import { ACTIVITY, type Activity } from '../std/activity.ts';
import { type CopyOptions, DISPOSE } from './api.ts';
import { encodeData, encodeItem, planFieldRead } from './field-data.ts';
import { emptying, fillField, inspect, readField, writeField } from './field-transfers.ts';
import type { FieldPlot } from './field-plot.ts';
import { sizeOf } from './host-data.ts';
import { type ArrayRange, checkOptions, checkRange, checkRows, notOnHost } from './options.ts';
import type { ReadOptions, ReadPlan } from './reading.ts';
import type { TreeBlock } from './tree-store.ts';

export class FieldHandle {
  readonly #plot: FieldPlot;
  #mapping: { values?: unknown } | undefined;

  constructor(plot: FieldPlot) {
    this.#plot = plot;
    plots.set(this, plot);
  }

  get device(): object {
    return noting.device?.() ?? this.#plot.store.device;
  }

  get type(): unknown {
    return this.#plot.field.key;
  }

  get shape(): readonly number[] {
    return this.#plot.field.shape;
  }

  get length(): number {
    return this.shape[0];
  }

  get size(): number {
    return sizeOf(this.shape);
  }

  get byteLength(): number {
    return this.size * this.#plot.field.bytes;
  }

  get native(): unknown {
    return this.#plot.require().block.whole.allocation.block.native;
  }

  #inspect<Result>(call: string, look: (image: TreeImage) => Result): Job<Result> {
    const { store } = this.#plot;
    this.#plot.requireFor(call);
    return inspect(store.engine.stream, store, look);
  }

  #planRead(call: string, options: ReadOptions): Omit<ReadPlan, 'offset'> & { job: Job<void> } {
    const { store, field } = this.#plot;
    this.#plot.requireFor(call);
    if (checkRange(options ?? {}, this.size).length >= MAX_LENGTH)
      throw new RangeError(
        `\`${field.name}\` is too large to read whole. Pass a \`length\`, or use \`readActive\`.`,
      );
    const { offset, bytes, finish } = planFieldRead(field, this.size, options);
    const elements = { offset, length: bytes.length / field.bytes, bytes };
    return { bytes, finish, job: readField(store.engine.stream, this.#plot, elements) };
  }

  async read(options: ReadOptions = {}): Promise<unknown> {
    const { bytes, finish, job } = this.#planRead('`read`', options);
    const claims = [claimOf(bytes, true)];
    await this.#plot.store.engine.start(job, rivalsOf(claims), claims).promise();
    return finish();
  }

  readSync(options: ReadOptions = {}): unknown {
    const { bytes, finish, job } = this.#planRead('`readSync`', options);
    this.#plot.store.engine.block(job, rivalsOf([claimOf(bytes, true)]));
    return finish();
  }

  async countActive(): Promise<number> {
    const { store, field } = this.#plot;
    return store.engine.start(this.#inspect('`countActive`', (image) => countActive(image, field))).promise();
  }

  async readActive(): Promise<{ indices: Int32Array; values: unknown }> {
    const { store, field } = this.#plot;
    const { shape, bytes: size } = field;
    const job = this.#inspect('`readActive`', (image) => {
      const positions = activePositions(image, field);
      const indices = new Int32Array(positions.length * shape.length);
      const { bytes, finish } = planFieldRead(field, positions.length, {});
      positions.forEach((position, n) => {
        const cell = indicesAt(shape, position);
        const at = image.locate(field, cell);
        image.watcher?.touch(at, size);
        indices.set(cell, n * shape.length);
        bytes.set(image.bytes.subarray(at, at + size), n * size);
      });
      return { indices, finish };
    });
    const { indices, finish } = await store.engine.start(job).promise();
    return { indices, values: finish() };
  }

  async lengths(): Promise<Int32Array> {
    const { store, field } = this.#plot;
    const list = pathTo(field.parent).findLast(({ kind }) => kind === 'dynamic');
    if (!list) throw new TypeError(`\`${field.name}\` is not under \`dynamic\`, so it has no lists.`);
    const shape = field.shape.slice(0, list.axis);
    const job = this.#inspect('`lengths`', (image) =>
      Int32Array.from({ length: sizeOf(shape) }, (_, n) => image.lengthOf(field, indicesAt(shape, n), list)),
    );
    return store.engine.start(job).promise();
  }

  write(data: unknown, options: Pick<ArrayRange, 'offset'> = {}): void {
    const { field } = this.#plot;
    this.#plot.requireFor('`write`');
    const { offset } = checkOptions('write', options, ['offset']);
    const { shape, bytes } = encodeData(field, data);
    checkRows(shape, this.shape);
    writeField(this.#plot, { ...checkRange({ offset, length: sizeOf(shape) }, this.size), bytes });
  }

  /** Runs a command, or records it. A replay makes it anew if the tree has grown. */
  #perform(make: () => Command): void {
    let seen: TreeBlock | undefined;
    this.#plot.store.engine.perform((earlier) => {
      const { block } = this.#plot.require();
      if (earlier && block === seen) return earlier;
      seen = block;
      return make();
    });
  }

  fill(value: unknown, range: ArrayRange = {}): void {
    if (note(this, 'fill', value, { ...range })) return;
    const stretch = checkRange(checkOptions('fill', range, ['offset', 'length']), this.size);
    const elements = { ...stretch, bytes: encodeItem(this.#plot.field, value), repeat: true };
    this.#perform(() => fillField(this.#plot, elements));
  }

  deactivateAll(): void {
    if (note(this, 'deactivateAll')) return;
    const plot = this.#plot;
    const zeros = { offset: 0, length: this.size, bytes: new Uint8Array(plot.field.bytes), repeat: true };
    this.#perform(() => (isDense(plot.field) ? fillField(plot, zeros) : emptying(plot)));
  }

  async copyTo(target: object, options: CopyOptions = {}): Promise<void> {
    if (note(this, 'copyTo', target, { ...options })) return;
    return this.#plot.copy(target, this, options);
  }

  resize(): never {
    throw new DeviceError('A field has the shape that its layout tree gives it, and cannot be resized.');
  }

  view(): never {
    throw new DeviceError('A field has no views. Copy it to a device array with `copyTo`.');
  }

  async map(): Promise<unknown> {
    const plot = this.#plot;
    plot.requireFor('`map`');
    const reading = this.read();
    const mapping: { values?: unknown } = (this.#mapping = {});
    plot.state = 'mapped';
    try {
      mapping.values = await reading;
    } catch (error) {
      if (this.#mapping === mapping) this.unmap();
      throw error;
    }
    if (this.#mapping === mapping && plot.state === 'mapped') return mapping.values;
    throw new DeviceError('This field was freed or unmapped before it could be mapped.');
  }

  unmap(): void {
    const [plot, values] = [this.#plot, this.#mapping?.values];
    if (plot.state !== 'mapped') return;
    this.#mapping = undefined;
    plot.state = 'live';
    if (values && !plot.store.engine.closed) this.write(values);
  }

  /** The memory goes back with the last field of its tree. */
  free(): void {
    const plot = this.#plot;
    if (plot.state === 'freed') return;
    plot.state = 'freed';
    if (--plot.store.live === 0) plot.store.release();
  }

  [DISPOSE](): void {
    this.free();
  }

  get 0(): never {
    throw notOnHost();
  }

  /** Of the functions that kernels call, the host has only `deactivate(field)`. */
  get [ACTIVITY](): Activity {
    const refuse = (): never => {
      throw new TypeError(
        'Only a kernel can reach the cells of a field. On the host, use `readActive`, `countActive`, `write` and `deactivateAll`.',
      );
    };
    const deactivate = (indices: readonly number[]): void =>
      indices.length > 0 ? refuse() : this.deactivateAll();
    return { cells: refuse, isActive: refuse, activate: refuse, deactivate };
  }

  [Symbol.for('nodejs.util.inspect.custom')](): string {
    const { field, state, store } = this.#plot;
    const where = state === 'freed' ? state : `on ${store.engine.name}`;
    return `DeviceField(${field.name}: ${field.type.name} [${field.shape.join(', ')}], ${where})`;
  }
}
