/** The handle of a device array: checks each call, and knows whether the array is live, mapped or freed. */
import { type Command, note, noting } from '../device/command.ts';
import type { Engine } from '../device/engine.ts';
import type { Allocation } from '../device/pool.ts';
import type { Place } from '../device/queue.ts';
import { DeviceError } from '../diagnostics/errors.ts';
import { Resident } from '../ir/views.ts';
import { plots } from '../layouts/plots.ts';
import { type CopyOptions, DISPOSE } from './api.ts';
import { Contents } from './contents.ts';
import { hostData, type HostData, sizeOf } from './host-data.ts';
import {
  type ArrayRange,
  checkCopy,
  checkOptions,
  checkRange,
  checkResize,
  checkRows,
  checkView,
  notOnHost,
} from './options.ts';
import { planRead, type ReadOptions } from './reading.ts';
import { unwatch, watch } from './reclaim.ts';
import {
  carryOver,
  clear,
  copy,
  copyAcross,
  fill,
  quiet,
  read,
  readSync,
  reclaimView,
  write,
} from './transfers.ts';
import { type Codec, codecOf, type ElementType } from './types.ts';

/** A mapped view keeps its array from being reclaimed. */
const mappedArrays = new WeakMap<object, ArrayHandle>();

export class ArrayHandle extends Resident {
  readonly #device: object;
  readonly #engine: Engine;
  readonly #codec: Codec;
  #shape: readonly number[];
  /** Undefined once it is freed. */
  #owned: Contents | undefined;
  /** The same, unless it is mapped. */
  #usable: Contents | undefined;
  /** While it is mapped: the copy to write back, if it is one. */
  #mapping: { copy?: unknown } | undefined;

  /** For a view: the array whose memory it shows. */
  readonly #base: ArrayHandle | undefined;
  /** If it was made while a graph was recorded: what that graph frees. */
  readonly #temporaries: Engine['temporaries'];
  readonly #isExternal: boolean = false;

  /** Zeroed, unless `data` is given: all its elements, `null` for any, or the array that it is a view of. */
  constructor(
    device: object,
    engine: Engine,
    codec: Codec,
    shape: readonly number[],
    place: Place | Allocation,
    data?: HostData | ArrayHandle | null,
  ) {
    super();
    this.#device = device;
    this.#engine = engine;
    this.#codec = codec;
    this.#shape = shape;
    if (data instanceof ArrayHandle) {
      this.#base = data.#base ?? data;
      this.#usable = new Contents(engine, codec, shape, { whole: ArrayHandle.require(this.#base), start: 0 });
      return;
    }
    this.#temporaries = engine.temporaries;
    this.#isExternal = typeof place === 'object';
    const bytes = data?.encode();
    this.#replace(place, shape, (contents) =>
      bytes ? write(contents, 0, bytes) : data === null || clear(contents),
    );
  }

  /** The contents of a device array that a launch may use. Undefined for any other value. */
  static contentsOf(value: unknown): Contents | undefined {
    if (typeof value !== 'object' || value === null || !(#usable in value)) return undefined;
    return value.#base && value.#base.#usable !== value.#usable?.whole ? undefined : value.#usable;
  }

  /** As `contentsOf`, for a device array. Says why there are none, calling the array `name`. */
  static require(array: ArrayHandle, name = 'This array'): Contents {
    array.#engine.requireOpen();
    const contents = ArrayHandle.contentsOf(array);
    if (contents) return contents;
    if (array.#base && array.#usable) {
      ArrayHandle.require(array.#base, name);
      throw new DeviceError(`${name} is a view of an array that has been resized.`);
    }
    if (array.#owned) throw new DeviceError(`${name} is mapped. Call \`unmap()\` first.`);
    const how = array.#isExternal ? ': it was unmapped, or its external memory was released' : '';
    throw new DeviceError(`${name} has been freed${how}.`);
  }

  #replace(
    place: Place | Allocation,
    shape: readonly number[],
    initialise: (contents: Contents) => void,
  ): void {
    const contents = new Contents(this.#engine, this.#codec, shape, place);
    try {
      initialise(contents);
    } catch (error) {
      contents.free();
      throw error;
    }
    this.free();
    this.#owned = this.#usable = contents;
    this.#shape = shape;
    watch(this, contents);
  }

  /** For a call that a graph cannot record. */
  #contentsFor(call: string): Contents {
    this.#engine.refuseRecording(call);
    return ArrayHandle.require(this);
  }

  /** Runs a command, or records it. A replay makes it anew if one of the arrays has been resized. */
  #perform(arrays: readonly ArrayHandle[], make: (contents: readonly Contents[]) => Command): void {
    let seen: readonly Contents[] = [];
    this.#engine.perform((earlier) => {
      const now = arrays.map((array) => ArrayHandle.require(array));
      const command = earlier && now.every((one, n) => one === seen[n]) ? earlier : make(now);
      seen = now;
      return command;
    });
  }

  get device(): object {
    return noting.device?.() ?? this.#device;
  }

  get itemType(): Codec {
    return this.#codec;
  }

  get isShared(): boolean {
    return !!this.#usable?.isShared;
  }

  get type(): ElementType {
    return this.#codec.type;
  }

  get shape(): readonly number[] {
    return this.#shape;
  }

  get length(): number {
    return this.#shape[0];
  }

  get size(): number {
    return sizeOf(this.#shape);
  }

  get byteLength(): number {
    return this.size * this.#codec.bytes;
  }

  get native(): unknown {
    return ArrayHandle.require(this).allocation.block.native;
  }

  async read(options: ReadOptions = {}): Promise<unknown> {
    const contents = this.#contentsFor('`read`');
    const { offset, bytes, finish } = planRead(contents, options);
    await read(contents, offset, bytes).promise();
    return finish();
  }

  readSync(options: ReadOptions = {}): unknown {
    const contents = this.#contentsFor('`readSync`');
    const { offset, bytes, finish } = planRead(contents, options);
    readSync(contents, offset, bytes);
    return finish();
  }

  write(data: unknown, options: Pick<ArrayRange, 'offset'> = {}): void {
    const contents = this.#contentsFor('`write`');
    const { offset } = checkOptions('write', options, ['offset']);
    const { size, shape, encode } = hostData(data, this.#codec);
    checkRows(shape, this.#shape);
    write(contents, checkRange({ offset, length: size }, contents.size).offset, encode());
  }

  fill(value: unknown, range: ArrayRange = {}): void {
    if (note(this, 'fill', value, { ...range })) return;
    const { offset, length } = checkOptions('fill', range, ['offset', 'length']);
    const item = new Uint8Array(this.#codec.bytes);
    this.#codec.encode(item, 0, [value]);
    this.#perform([this], ([to]) => fill(to, checkRange({ offset, length }, to.size), item));
  }

  async copyTo(target: unknown, options: CopyOptions = {}): Promise<void> {
    if (note(this, 'copyTo', target, { ...options })) return;
    if (plots.has(target as object)) return plots.get(target as object)!.copy(target, this, options);
    const { offset, length, targetOffset } = checkOptions('copyTo', options, [
      'offset',
      'length',
      'targetOffset',
    ]);
    checkCopy<ArrayHandle>(this, target);
    const plan = ([to, from]: readonly Contents[]): Parameters<typeof copy> => {
      const stretch = checkRange({ offset, length }, from.size);
      const place = checkRange({ offset: targetOffset, length: stretch.length }, to.size, 'the target');
      return [to, place.offset, from, stretch];
    };
    if (target.#engine === this.#engine) return this.#perform([target, this], (both) => copy(...plan(both)));
    const both = [target, this].map((array) => array.#contentsFor('A copy to another device'));
    return copyAcross(...plan(both))?.promise();
  }

  view(options: { readonly type?: unknown; readonly shape?: unknown } = {}): ArrayHandle {
    const { type = this.type, shape } = checkOptions('view', options, ['type', 'shape']);
    const codec = codecOf(type);
    const extents = checkView(shape, codec, this.#shape, this.#codec);
    const { place } = ArrayHandle.require(this).allocation;
    return new ArrayHandle(this.#device, this.#engine, codec, extents, place, this);
  }

  /** For a call that a view cannot make. */
  #ownContentsFor(call: string): Contents {
    if (this.#base) throw new DeviceError(`A view has no ${call}. Call that on its array.`);
    return this.#contentsFor(call);
  }

  resize(shape: number | readonly number[]): void {
    const old = this.#ownContentsFor('`resize`');
    const wanted = checkResize(shape, old.shape, this.#codec.components);
    if (`${wanted}` === `${old.shape}`) return;
    old.requireOwn();
    this.#replace(old.allocation.place, wanted, (contents) => carryOver(contents, old));
  }

  async map(): Promise<unknown> {
    const contents = this.#ownContentsFor('`map`');
    const { codec, allocation } = contents;
    allocation.recordsFor?.(true);
    const inPlace = codec.direct && this.#engine.driver.capabilities.hostMemory ? contents.bytes : undefined;
    const bytes = inPlace ?? new Uint8Array(this.byteLength);
    const mapping: { copy?: unknown } = (this.#mapping = {});
    this.#usable = undefined;
    try {
      await (inPlace ? quiet(contents) : read(contents, 0, bytes)).promise();
      this.#engine.requireOpen();
    } catch (error) {
      if (this.#mapping === mapping) this.unmap();
      throw error;
    }
    if (this.#mapping !== mapping)
      throw new DeviceError('This array was freed or unmapped before it could be mapped.');
    const view = codec.decode(bytes);
    if (inPlace) allocation.exposed = true;
    else mapping.copy = view;
    mappedArrays.set(view, this);
    return view;
  }

  unmap(): void {
    if (this.#base) return;
    if (this.#usable?.isShared) return this.free();
    const data = this.#mapping?.copy;
    if (data && !this.#engine.closed) {
      const { size, encode } = hostData(data, this.#codec);
      if (size !== this.size)
        throw new RangeError(`What \`map\` gave had ${this.size} elements, and now has ${size}.`);
      write(this.#owned!, 0, encode());
    } else if (this.#mapping) reclaimView(this.#owned!);
    this.#mapping = undefined;
    this.#usable = this.#owned;
  }

  free(): void {
    const contents = this.#owned;
    if (contents && this.#temporaries && this.#temporaries === this.#engine.temporaries)
      return void this.#temporaries.push(this);
    this.#owned = this.#usable = this.#mapping = undefined;
    if (!contents) return;
    unwatch(contents);
    contents.free();
  }

  [DISPOSE](): void {
    this.free();
  }

  get 0(): never {
    throw notOnHost();
  }

  [Symbol.for('nodejs.util.inspect.custom')](): string {
    const state = (this.#owned ?? ArrayHandle.contentsOf(this)) ? `on ${this.#engine.name}` : 'freed';
    return `DeviceArray(${this.#codec.name} [${this.#shape.join(', ')}], ${state})`;
  }
}
