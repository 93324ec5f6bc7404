/** What a graph's function is given for its parameters as a module is built. */
import type { DeviceArray } from '../data/api.ts';
import { noting } from '../device/command.ts';
import { Resident } from '../ir/views.ts';
import { plots } from '../layouts/plots.ts';
import { Seated } from '../records/seat.ts';
import type { Device } from '../runtime/device.ts';

export interface Origin {
  readonly parameter: number;
  readonly keys: readonly string[];
  readonly sample: unknown;
  /** True if the sample is a view of what the keys lead to. */
  readonly isView?: boolean;
}

export const origins = new WeakMap<object, Origin>();

const isArray = (value: unknown): boolean =>
  value instanceof Resident ||
  value instanceof Seated ||
  plots.has(value as object) ||
  ArrayBuffer.isView(value);

/** The methods that a graph records, and what else an operator asks of an array. */
const RECORDED = /^(fill|copyTo|clear|deactivateAll)$/;
const DESCRIBING = /^(device|type|shape|size|native|view)$/;

export class StandIns {
  /** The arrays whose types and shapes have been read, and so are fixed, each with its sample as a device array. */
  readonly fixed = new Map<Origin, DeviceArray>();
  private readonly graph: string;
  private readonly device: Device;
  private readonly uploads = new Map<unknown, DeviceArray>();

  constructor(graph: string, device: Device) {
    this.graph = graph;
    this.device = device;
  }

  private arrayFor(sample: unknown): DeviceArray {
    if (!ArrayBuffer.isView(sample)) return sample as DeviceArray;
    if (!this.uploads.has(sample)) this.uploads.set(sample, this.device.from(sample as Float32Array));
    return this.uploads.get(sample)!;
  }

  private describe(origin: Origin, key: string): unknown {
    const array = this.arrayFor(origin.sample);
    if (!origin.isView) this.fixed.set(origin, array);
    if (key !== 'view') return array[key as 'shape'];
    return (options: never) => this.make({ ...origin, sample: array.view(options), isView: true });
  }

  /** It can only be passed on, or described to an operator. What else was done with its value would be fixed to the sample's. */
  make(origin: Origin): object {
    const { parameter, keys, sample } = origin;
    const name = [parameter + 1, ...keys].join('.');
    const refuse = (): never => {
      throw new TypeError(
        `The graph \`${this.graph}\` uses the value of its parameter ${name}, which is not known until it is loaded.\n` +
          '  Pass it to a kernel as it is, and work with it there.',
      );
    };
    // It would hide a default value.
    if (sample === undefined)
      throw new TypeError(`The graph \`${this.graph}\` has no sample for its parameter ${name}.`);
    const fields = new Map<string, object>();
    const get = (_: object, key: string | symbol): unknown => {
      if (key === Symbol.iterator && Array.isArray(sample))
        return () => sample.map((_item, n) => get(proxy, `${n}`)).values();
      if (typeof key === 'symbol' || Object(sample) !== sample) return refuse();
      if (isArray(sample) && RECORDED.test(key))
        return (...args: unknown[]) => void noting.calls!.push([proxy, key as 'fill', ...args]);
      if (isArray(sample))
        return DESCRIBING.test(key) && !(sample instanceof Seated) ? this.describe(origin, key) : refuse();
      const field: unknown = Reflect.get(sample as object, key);
      if (typeof field === 'function' || (Array.isArray(sample) && key === 'length')) return refuse();
      if (!fields.has(key)) fields.set(key, this.make({ parameter, keys: [...keys, key], sample: field }));
      return fields.get(key);
    };
    const has = (_: object, key: string | symbol): boolean =>
      isArray(sample) ? key in this.arrayFor(sample) : refuse();
    const proxy = new Proxy({}, { get, has, set: refuse, ownKeys: refuse });
    origins.set(proxy, origin);
    return proxy;
  }
}
