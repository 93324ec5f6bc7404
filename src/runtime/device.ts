/** An open device, as users see it. */
import {
  type ArrayData,
  type DeviceArray,
  type DeviceList,
  DISPOSE,
  type Disposes,
  type Item,
  type Nested,
} from '../data/api.ts';
import { ArrayHandle } from '../data/array.ts';
import type { DeviceFields, FieldsOptions } from '../data/field-api.ts';
import { hostData } from '../data/host-data.ts';
import { checkOptions, checkShape, checkSize } from '../data/options.ts';
import {
  isGraph,
  keyOfData,
  needsRecords,
  newList,
  newRecords,
  type Site,
  uploadGraph,
  uploadRecords,
} from '../data/record-making.ts';
import { present } from '../data/present.ts';
import type { LayoutTree, Tree } from '../data/tree.ts';
import { codecOf, type DataOf, type ElementType } from '../data/types.ts';
import type { Capabilities, Driver, Target } from '../device/driver.ts';
import { Engine } from '../device/engine.ts';
import type { Canvas } from '../device/picture.ts';
import type { MemoryUse } from '../device/pool.ts';
import type { Place } from '../device/queue.ts';
import { DeviceError } from '../diagnostics/errors.ts';
import type { SharingDevice } from '../external/api.ts';
import { mapImage, mapLinear, unmap } from '../external/mappings.ts';
import { allocateExportable, exportMemory, importMemory, MemoryHandle } from '../external/memory.ts';
import { SemaphoreHandle } from '../external/semaphores.ts';
import type { DeviceImage } from '../images/api.ts';
import { Directory } from '../images/directory.ts';
import type { ImageFormat } from '../images/formats.ts';
import { ImageMemory } from '../images/image.ts';
import { type ImageDescription, layoutOf } from '../images/layout.ts';
import { plots } from '../layouts/plots.ts';
import type { StructInstance } from '../records/api.ts';
import type { DataFrom, DepthOf, RankOf } from './arguments.ts';
import { type Graph, RecordedGraph } from './graph.ts';
import type { DeviceName } from './kinds.ts';
import { profile, type Profile } from './profile.ts';
import { type DeviceStream, StreamHandle } from './streams.ts';

export interface ArrayOptions {
  /** `'host'` puts the array where both kernels and `map` reach it with no copy. It needs `capabilities.hostMemory`. */
  readonly place?: Place | undefined;
  /** `'aos'`, the default, keeps the fields of an element together. `'soa'` keeps each field apart. Kernels see no difference. */
  readonly layout?: 'aos' | 'soa' | undefined;
  /** Joins the graph of this array or list of structs, so that each can refer to the other's elements. */
  readonly beside?: DeviceArray | DeviceList | undefined;
  /** `false` spares an array of numbers or vectors its zeroing. It then starts with whatever its memory held. */
  readonly zeroed?: boolean | undefined;
}

type UploadOptions = Omit<ArrayOptions, 'beside' | 'zeroed'>;

type Shape = number | readonly number[];

/**
 * Somewhere that kernels run, from `openDevice`.
 *
 * @example
 * const device = await openDevice();
 * const [x, y] = [device.from(Float32Array.of(1, 2)), device.array(f32, 2)];
 * saxpy.enqueue(3, x, y);
 * await y.read(); // [3, 6]
 */
export interface Device extends Disposes, SharingDevice {
  readonly name: DeviceName;
  /** The processor or the card, the driver and the compiler, for people. */
  readonly description: string;
  readonly capabilities: Capabilities;
  /** How many of the process's threads run a kernel. For a GPU, 0. */
  readonly threads: number;
  /** How many 32-bit values one of its vector registers holds. For `js` and a GPU, 1. */
  readonly lanes: number;
  /** A zeroed array. */
  array<Type extends ElementType, const Extents extends Shape>(
    type: Type,
    shape: Extents,
    options?: ArrayOptions,
  ): DeviceArray<Extract<DataOf<Type>, ArrayData>, RankOf<Extents>>;
  /** An array with a copy of the data, which also gives the type and the shape unless the options do. */
  from<Data extends Nested<Item>, Type extends ElementType = never, const Extents extends Shape = never>(
    data: Data,
    options?: UploadOptions & { readonly type?: Type | undefined; readonly shape?: Extents | undefined },
  ): DeviceArray<
    Extract<[Type] extends [never] ? DataFrom<Data> : DataOf<Type>, ArrayData>,
    [Extents] extends [never] ? DepthOf<Data, Type> : RankOf<Extents>
  >;
  /** An array of structs from object literals, or from raw bytes laid out as the class's `layout` says. */
  from<Type extends abstract new (...args: never[]) => StructInstance, const Extents extends Shape = number>(
    data: ArrayBufferLike | ArrayBufferView | readonly NonNullable<ConstructorParameters<Type>[0]>[],
    options: UploadOptions & { readonly type: Type; readonly shape?: Extents | undefined },
  ): DeviceArray<InstanceType<Type>[], RankOf<Extents>>;
  /** Several arrays over one graph of objects, by the same names. */
  from<Lists extends Readonly<Record<string, readonly StructInstance[]>>>(
    lists: Lists,
    options?: UploadOptions,
  ): { [Name in keyof Lists]: DeviceArray<Lists[Name][number][], 1> };
  /** An empty list that kernels can `push` to, with room for so many items. */
  list<Type extends ElementType>(
    type: Type,
    capacity: number,
    options?: ArrayOptions,
  ): DeviceList<Extract<DataOf<Type>, ArrayData>>;
  /**
   * The fields of a layout tree by their names, zeroed and inactive, in one buffer.
   *
   * @example
   * const { position, mass } = device.fields(layout(dense(1000, place({ position: vec3, mass: f32 }))));
   */
  fields<Declared>(tree: LayoutTree<Declared>, options?: FieldsOptions): DeviceFields<Declared>;
  /**
   * A zeroed image. Kernels reach it through the handles that `sampled` and `unsampled` give.
   *
   * @example
   * const image = device.image({ width: 640, height: 360, format: 'rgba8unorm' });
   */
  image<Name extends ImageFormat>(description: ImageDescription<Name>): DeviceImage<Name>;
  /**
   * Shows an array of shape `[height, width]` on a canvas, which takes that size. It comes after earlier work, and waits
   * for it as `read` does. On `webgpu` the pixels never leave the GPU.
   *
   * @example
   * const image = device.array(vec3, [360, 640]);
   * shade.enqueue(image);
   * await device.present(image, document.querySelector('canvas')!);
   */
  present(array: DeviceArray, canvas: Canvas): Promise<void>;
  /** Records the `enqueue`, `fill` and `copyTo` calls that `record` makes, and runs none of them. */
  graph(record: () => void): Graph;
  /** The stream that work goes to outside any `run`. */
  readonly defaultStream: DeviceStream;
  /** A new stream. */
  stream(): DeviceStream;
  /** Calls `work`, waits for it and for the device, and gives the times of the launches and copies meanwhile. */
  profile(work: () => unknown): Promise<Profile>;
  /** Waits for all the work so far, and throws the first fault of a queued launch. */
  sync(): Promise<void>;
  memory(): MemoryUse;
  /** Gives the driver the memory that is kept for reuse, as soon as queued work is done with it. */
  trim(): void;
  /** Lets queued work finish and releases everything. Later calls on the device or its arrays throw. */
  close(): Promise<void>;
}

const lanesOf = (target: Target): number =>
  target.language === 'c'
    ? { avx512: 16, avx2: 8, neon: 4, portable: 4 }[target.level]
    : target.language === 'wasm'
      ? 4
      : 1;

export class OpenDevice {
  readonly name: DeviceName;
  readonly description: string;
  readonly capabilities: Capabilities;
  readonly threads: number;
  readonly lanes: number;
  readonly defaultStream: StreamHandle;
  readonly #engine: Engine;

  constructor(name: string, driver: Driver, engine = new Engine(name, driver)) {
    this.#engine = engine;
    this.name = name as DeviceName;
    this.description = driver.description;
    this.capabilities = Object.freeze({ ...driver.capabilities });
    this.threads = 'threads' in driver ? driver.threads : 0;
    this.lanes = lanesOf(driver.target);
    this.defaultStream = new StreamHandle(engine, engine.stream);
  }

  static engineOf(value: unknown): Engine | undefined {
    return value instanceof OpenDevice ? value.#engine : undefined;
  }

  get driver(): Driver {
    return this.#engine.driver;
  }

  #open(): Engine {
    this.#engine.requireOpen();
    return this.#engine;
  }

  #place(place: unknown = 'device'): Place {
    if (place !== 'device' && place !== 'host')
      throw new TypeError("The option `place` must be 'device' or 'host'.");
    if (place === 'host' && !this.capabilities.hostMemory) {
      throw new DeviceError(
        `The device \`${this.name}\` has no memory that the host can reach: \`capabilities.hostMemory\` is false.\n` +
          '  Leave out `place`. `map` then works through a copy.',
      );
    }
    return place;
  }

  #site({ place, layout, beside }: ArrayOptions): Site {
    return { device: this, engine: this.#open(), place: this.#place(place), layout, beside };
  }

  array(type: unknown, shape: unknown, options: ArrayOptions = {}): object {
    const site = this.#site(checkOptions('array', options, ['place', 'layout', 'beside', 'zeroed']));
    if (needsRecords(type, site)) return newRecords(site, type, shape);
    const codec = codecOf(type);
    const data = options.zeroed === false ? null : undefined;
    return new ArrayHandle(this, site.engine, codec, checkShape(shape, codec.components), site.place, data);
  }

  list(type: unknown, capacity: unknown, options: ArrayOptions = {}): object {
    return newList(this.#site(checkOptions('list', options, ['place', 'layout', 'beside'])), type, capacity);
  }

  from(data: unknown, options: ArrayOptions & { type?: unknown; shape?: unknown } = {}): object {
    if (isGraph(data))
      return uploadGraph(this.#site(checkOptions('from', options, ['place', 'layout'])), data);
    const { type, shape } = checkOptions('from', options, ['type', 'shape', 'place', 'layout']);
    const [site, key] = [this.#site(options), type ?? keyOfData(data)];
    if (needsRecords(key, site)) return uploadRecords(site, [{ data, key, shape }])[0];
    const given = hostData(data, type === undefined ? undefined : codecOf(type));
    const extents = checkSize(checkShape(shape ?? given.shape, given.codec.components), given.size);
    return new ArrayHandle(this, site.engine, given.codec, extents, site.place, given);
  }

  importExternalMemory(description: unknown): object {
    return importMemory(this, this.#open(), description);
  }

  mapExternalLinearMemory(memory: unknown, options: unknown): object {
    return mapLinear(this, this.#open(), memory, options);
  }

  unmapExternalLinearMemory(array: unknown): void {
    unmap(array);
  }

  mapExternalImageMemory(memory: unknown, description: unknown): object {
    return mapImage(this, this.#open(), memory, description);
  }

  unmapExternalImageMemory(image: unknown): void {
    unmap(image);
  }

  releaseExternalMemory(memory: unknown): void {
    MemoryHandle.of(this.#engine, memory).release();
  }

  allocateExportableMemory(options: unknown): object {
    return allocateExportable(this, this.#open(), options);
  }

  exportExternalMemory(subject: unknown): object {
    return exportMemory(this.#open(), subject);
  }

  importExternalSemaphore(description: unknown): object {
    return new SemaphoreHandle(this, this.#open(), description);
  }

  waitExternalSemaphore(semaphore: unknown, value?: unknown): void {
    SemaphoreHandle.of(this.#engine, semaphore).wait(value);
  }

  signalExternalSemaphore(semaphore: unknown, value?: unknown): void {
    SemaphoreHandle.of(this.#engine, semaphore).signal(value);
  }

  releaseExternalSemaphore(semaphore: unknown): void {
    SemaphoreHandle.of(this.#engine, semaphore).release();
  }

  fields(tree: Tree | undefined, options: FieldsOptions = {}): object {
    if (!tree?.allocate) throw new TypeError('`fields` needs a tree from `layout(...)`.');
    return tree.allocate(this, this.#open(), options);
  }

  image(description: ImageDescription): object {
    return new ImageMemory(this, this.#open(), layoutOf('image', description));
  }

  /** What a launch reads to follow the handles in this device's arrays. */
  get images(): object {
    return Directory.of(this, this.#engine).listing;
  }

  async present(array: unknown, canvas: unknown): Promise<void> {
    const field = plots.get(array as object)?.placement.field;
    if (!field) return present(this.#open(), array, canvas);
    const copy = this.array(field.key, field.shape) as ArrayHandle;
    try {
      await Promise.all([(array as ArrayHandle).copyTo(copy), present(this.#engine, copy, canvas)]);
    } finally {
      copy.free();
    }
  }

  graph(record: () => void): RecordedGraph {
    return new RecordedGraph(this.#open(), record);
  }

  stream(): StreamHandle {
    return new StreamHandle(this.#open(), this.#engine.openStream());
  }

  profile(work: () => unknown): Promise<Profile> {
    return profile(this.#engine, work);
  }

  async sync(): Promise<void> {
    const engine = this.#open();
    return engine.start(engine.drain()).promise();
  }

  memory(): MemoryUse {
    if (!this.#engine.closed) this.#engine.retirements.poll();
    return this.#engine.pool.memory;
  }

  trim(): void {
    this.#open().pool.trim();
  }

  close(): Promise<void> {
    return this.#engine.close();
  }

  [DISPOSE](): void {
    void this.close();
  }
}

/** The classes take any values and check them. The interfaces say which are right. */
export const deviceOf = (name: string, driver: Driver): Device =>
  new OpenDevice(name, driver) as unknown as Device;
