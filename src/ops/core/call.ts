/**
 * One call of an operator. It hides how the call is waited for and where its arrays are, so that an operator is only
 * its checks and its launches. All the work is queued before the call returns, which keeps calls in order.
 */
import {
  CompileError,
  type Device,
  type DeviceArray,
  DeviceError,
  kernel,
  type Kernel,
  type ScalarType,
} from 'isokernel';
import { Arena } from './arena.ts';
import { Checks } from './checks.ts';
import { constructorOf, isBig, isScalar, typeOfArray } from './elements.ts';
import { copyOfList, flatViewOf, isHostTensor } from './arguments.ts';
import { isDeviceArray, isSameShape, showShape, sizeOf, Tensor } from './tensor.ts';
import type { Mode, Typed } from './types.ts';

type Body<Args extends unknown[], Result> =
  ((...args: Args) => Result) | { readonly fn: (...args: Args) => Result };
type Use = 'read' | 'update' | 'write';
type AnyKernel = Kernel<unknown[], unknown>;

/** On a processor that copies typed arrays, so few bytes cost less to copy at each launch than device arrays cost to make. */
const FEW_BYTES = 2 ** 18;

/** Of the typed arrays among some values and their fields. A long plain list counts as large. */
function bytesIn(value: unknown, depth = 3): number {
  if (ArrayBuffer.isView(value)) return value.byteLength;
  if (typeof value !== 'object' || value === null || depth === 0) return 0;
  let bytes = 0;
  if (!Array.isArray(value)) for (const key in value) bytes += bytesIn(value[key as never], depth - 1);
  else if (value.length > 16) return Infinity;
  else for (const item of value) bytes += bytesIn(item, depth - 1);
  return bytes;
}

const kernels = new WeakMap<object, AnyKernel>();

/** What every call on one device shares. */
class Site {
  readonly device: Device;
  readonly isGpu: boolean;
  /** True if kernels use typed arrays in place. */
  readonly isDirect: boolean;
  readonly #pinned = new WeakMap<object, AnyKernel>();

  constructor(device: Device) {
    this.device = device;
    this.isGpu = device.threads === 0;
    this.isDirect = !this.isGpu && device.capabilities.hostMemory;
  }

  kernelOf(body: object): AnyKernel {
    return this.#pinned.get(body) ?? this.#pin(body);
  }

  #pin(body: object): AnyKernel {
    if (!kernels.has(body))
      kernels.set(body, 'fn' in body ? (body as AnyKernel) : kernel(body as () => unknown));
    this.#pinned.set(body, kernels.get(body)!.on(this.device));
    return this.kernelOf(body);
  }
}

const sites = new WeakMap<Device, Site>();

const siteOf = (device: Device): Site =>
  sites.get(device) ?? sites.set(device, new Site(device)).get(device)!;

/** A value that is there once the call has been waited for. */
export class Later<Value> {
  readonly get: () => Value;

  constructor(get: () => Value) {
    this.get = get;
  }
}

export class Call extends Checks {
  readonly device: Device;
  readonly mode: Mode;
  /** True if the device is a GPU, real or not. Else it has `device.threads` cores with vector units. */
  readonly isGpu: boolean;
  readonly #site: Site;
  /** True if its kernels are given typed arrays as they are, and are waited for one by one. */
  readonly #isDirect: boolean;
  /** The kind of array that results come as. */
  #kind: 'device' | 'shaped' | 'flat' | undefined;
  /** Device arrays to free at the end, and those to free only if the call fails. */
  #scratch: DeviceArray[] | undefined;
  #results: DeviceArray[] | undefined;
  /** The device's copy of each host array, and whether that is written. */
  #copies: Map<Typed, { readonly array: DeviceArray; written: boolean }> | undefined;
  /** Likewise of each field. */
  #fields: Map<DeviceArray, { readonly array: DeviceArray; written: boolean }> | undefined;
  #arena: Arena | undefined;
  #waits: Promise<unknown>[] | undefined;
  /** An array to wait on, while there is queued work that no wait follows. */
  #queued: DeviceArray | undefined;
  #latest: DeviceArray | undefined;

  constructor(name: string, device: Device, mode: Mode, hasDeviceArrays: boolean, args: readonly unknown[]) {
    super(name);
    this.device = device;
    this.mode = mode;
    this.#site = siteOf(device);
    this.isGpu = this.#site.isGpu;
    this.#isDirect =
      mode !== 'enqueue' &&
      (this.#site.isDirect || (!this.isGpu && !hasDeviceArrays && bytesIn(args) <= FEW_BYTES));
    if (hasDeviceArrays) this.#kind = 'device';
  }

  /** An array that is only read. `shape` is for one that is flat. */
  input(name: string, value: unknown, shape?: readonly number[]): Tensor {
    return this.#take(name, (Array.isArray(value) && copyOfList(value)) || value, shape, 'read');
  }

  /** An array that is read and written. */
  inout(name: string, value: unknown, shape?: readonly number[]): Tensor {
    return this.#take(name, value, shape, 'update');
  }

  /**
   * An array whose every element the operator writes: `given`, which must be of one of `types` and have this shape or be
   * flat, or else a new one of the first type.
   */
  output(
    given: unknown,
    types: ScalarType | readonly ScalarType[],
    shape: readonly number[],
    name = 'out',
  ): Tensor {
    const allowed = Array.isArray(types) ? (types as ScalarType[]) : [types as ScalarType];
    if (given === undefined) return this.#make(name, allowed[0], shape);
    const out = this.#take(name, given, undefined, 'write');
    this.requireType(out, allowed);
    if (out.size !== sizeOf(shape) || (out.shape.length > 1 && !isSameShape(out.shape, shape)))
      throw new RangeError(
        `\`${this.name}\` gives a result of shape ${showShape(shape)}, but \`${name}\` has the shape ${showShape(out.shape)}.`,
      );
    return isSameShape(out.shape, shape) ? out : new Tensor(name, out.type, shape, out.data, given);
  }

  /** Memory with any contents, until the call's work has run, or for as long as its graph lives. */
  scratch(type: ScalarType, length: number): Tensor {
    const borrowed = this.#isDirect && (this.#arena ??= new Arena()).take(type, length);
    return new Tensor('scratch', type, [length], borrowed || this.#spare(type, length));
  }

  /** The same, but zeroed, at each replay too. */
  zeros(type: ScalarType, length: number): Tensor {
    const array = (this.#queued = this.#spare(type, length));
    array.fill(isBig(type) ? 0n : 0);
    return new Tensor('scratch', type, [length], array);
  }

  /** Launches a kernel, or a function that `library` has listed. */
  launch<Args extends unknown[]>(body: Body<Args, unknown>, ...args: NoInfer<Args>): void {
    const pinned = this.#site.kernelOf(body);
    if (!this.#isDirect) {
      pinned.enqueue(...args);
      this.#queued = this.#latest;
      return;
    }
    if (this.mode === 'sync') pinned.sync(...args);
    else (this.#waits ??= []).push(pinned(...args));
    this.#queued = undefined;
  }

  /** The same, for the value that it returns. Not when the mode is `enqueue`. */
  evaluate<Args extends unknown[], Result>(body: Body<Args, Result>, ...args: NoInfer<Args>): Later<Result> {
    const pinned = this.#site.kernelOf(body);
    let result: unknown;
    if (this.mode === 'sync') result = pinned.sync(...args);
    else (this.#waits ??= []).push(pinned(...args).then((value) => (result = value)));
    this.#queued = undefined;
    return new Later(() => result as Result);
  }

  /** Says that work was queued on the device by other means than `launch`. */
  queued(): void {
    this.#queued = this.#latest;
  }

  /** Brings written host arrays back, and gives what is left to wait for. */
  finish(): Promise<unknown> | undefined {
    if (this.#fields)
      for (const [field, { array, written }] of this.#fields) if (written) void array.copyTo(field);
    if (this.mode === 'enqueue') return undefined;
    if (this.#copies)
      for (const [into, { array, written }] of this.#copies) if (written) this.#read(array, { into });
    if (this.#queued) this.#read(this.#queued, { length: 0 });
    return this.#waits && Promise.all(this.#waits);
  }

  /** Queued work keeps the memory for as long as it needs it. */
  freeScratch(): void {
    this.#arena?.giveBack();
    if (this.#scratch) for (const array of this.#scratch) array.free();
  }

  /** After a failure. Gives what to throw, as the compiler's advice on f64 is for those who write kernels. */
  abandon(error: unknown): unknown {
    for (const wait of this.#waits ?? []) wait.catch(() => {});
    for (const array of this.#results ?? []) array.free();
    const { capabilities, name } = this.device;
    if (capabilities.f64 || !(error instanceof CompileError) || !error.reason.includes('no f64'))
      return error;
    return new DeviceError(
      `\`${this.name}\` would compute with f64 here, which \`${name}\` does not have.\n  Pass f32 data. A plain list counts as f64.`,
    );
  }

  #read(array: DeviceArray, options: object): void {
    if (this.mode === 'sync') array.readSync(options);
    else (this.#waits ??= []).push(array.read(options));
    this.#queued = undefined;
  }

  #spare(type: ScalarType, length: number): DeviceArray {
    return this.#keep(this.device.array(type, length, { zeroed: false }) as DeviceArray);
  }

  #keep(array: DeviceArray): DeviceArray {
    (this.#scratch ??= []).push(array);
    return (this.#latest = array);
  }

  #make(name: string, type: ScalarType, shape: readonly number[]): Tensor {
    if (this.#kind === 'device') {
      const array = this.device.array(type, shape.length > 0 ? shape : 1, { zeroed: false }) as DeviceArray;
      (this.#results ??= []).push(array);
      return new Tensor(name, type, shape, (this.#latest = flatViewOf(array)), array);
    }
    const data = new (constructorOf(type))(sizeOf(shape));
    const own = this.#kind === 'shaped' ? { data, shape } : data;
    return new Tensor(name, type, shape, this.#place(data, type, 'write'), own);
  }

  #take(name: string, value: unknown, given: readonly number[] | undefined, use: Use): Tensor {
    const type = this.#isDirect && typeOfArray(value);
    if (!type) return this.#takeAny(name, value, given, use);
    const own = [(value as Typed).length];
    const shape = given ?? own;
    if (shape !== own) this.requireFit(name, shape, own);
    this.#kind ??= 'flat';
    return new Tensor(name, type, shape, value as Typed, value);
  }

  /** What `#take` does, for anything but a typed array that is used in place. */
  #takeAny(name: string, value: unknown, given: readonly number[] | undefined, use: Use): Tensor {
    const isShaped = !ArrayBuffer.isView(value) && isHostTensor(value);
    const array = isShaped ? value.data : value;
    const isResident = !ArrayBuffer.isView(array) && isDeviceArray(array);
    const type = isResident ? 'view' in array && array.type : typeOfArray(array);
    if (!isScalar(type))
      throw new TypeError(
        `\`${this.name}\` needs \`${name}\` to be a typed array, a device array of numbers, or \`{ data, shape }\`.`,
      );
    const own = isResident ? array.shape : [(array as Typed).length];
    const shape = given ?? (isShaped ? value.shape : own);
    if (shape !== own) this.requireFit(name, shape, own);
    this.#kind ??= isShaped ? 'shaped' : 'flat';
    if (isResident && array.device !== this.device)
      throw new DeviceError(
        `\`${this.name}\` runs on \`${this.device.name}\`, but \`${name}\` is on another device, \`${array.device.name}\`.\n  Move the data with \`copyTo\`.`,
      );
    if (!isResident && this.mode === 'enqueue')
      throw new DeviceError(
        `\`enqueue\` takes device arrays only, and \`${name}\` is a host array.\n  Upload it with \`device.from\`, or call \`${this.name}\` and await it.`,
      );
    const resident =
      isResident && ('readActive' in array ? this.#unpack(array, type, use) : flatViewOf(array));
    const data = resident ? (this.#latest = resident) : this.#place(array as Typed, type, use);
    return new Tensor(name, type, shape, data, value);
  }

  /** A field of a layout tree may lie in any order, so the operator works on a flat copy. */
  #unpack(field: DeviceArray, type: ScalarType, use: Use): DeviceArray {
    // It throws here if the field has been freed, where `copyTo` would only reject.
    void field.native;
    const fields = (this.#fields ??= new Map());
    if (!fields.has(field)) {
      fields.set(field, { array: this.#spare(type, field.size), written: false });
      void field.copyTo(fields.get(field).array);
    }
    fields.get(field).written ||= use !== 'read';
    return fields.get(field).array;
  }

  #place(data: Typed, type: ScalarType, use: Use): Typed | DeviceArray {
    if (this.#site.isDirect || this.#isDirect) return data;
    const copies = (this.#copies ??= new Map());
    if (!copies.has(data)) {
      const array =
        use === 'write' ? this.#spare(type, data.length) : this.#keep(this.device.from(data) as DeviceArray);
      copies.set(data, { array, written: false });
    }
    const copy = copies.get(data);
    copy.written ||= use !== 'read';
    return copy.array;
  }
}
