/** The vendor's library, and one card's context in it. */
import { DeviceError } from '../../diagnostics/errors.ts';
import type { Gpu } from '../../ir/gpu.ts';
import { type DriverApi, driverFunctions, SHARED } from './functions.ts';
import { missing, usable } from './missing.ts';
import { bind, type Handle, textOf } from './signatures.ts';
import type { Attribute, Context, Feature, Vendor, VendorApi } from './vendor.ts';

type Api = DriverApi & VendorApi;

export interface Library {
  readonly api: Api;
  readonly version: number;
  readonly cards: number;
}

/** The statuses after which a context refuses everything. HIP has some of them, under the same numbers. */
export const FATAL = {
  ECC_UNCORRECTABLE: 214,
  CONTAINED: 226,
  ILLEGAL_ADDRESS: 700,
  LAUNCH_TIMEOUT: 702,
  HARDWARE_STACK_ERROR: 714,
  ILLEGAL_INSTRUCTION: 715,
  MISALIGNED_ADDRESS: 716,
  INVALID_ADDRESS_SPACE: 717,
  INVALID_PC: 718,
  LAUNCH_FAILED: 719,
  MPS_CLIENT_TERMINATED: 810,
  EXTERNAL_DEVICE: 911,
};

/** What follows the driver's own words for a status. */
function outlookOf(status: number): string {
  if (!Object.values(FATAL).includes(status)) return '';
  const isStray =
    status === FATAL.ILLEGAL_ADDRESS ||
    (status >= FATAL.HARDWARE_STACK_ERROR && status <= FATAL.LAUNCH_FAILED);
  const cause =
    status === FATAL.LAUNCH_TIMEOUT
      ? ' A card that drives a display ends a kernel after a few seconds, so divide the work among more launches.'
      : isStray
        ? ' A kernel with `unchecked: true` can cause that.'
        : '';
  return `\n  Earlier work failed on the card, which is of no more use to this process.${cause}`;
}

/** Loads and starts the driver, which has at least one card. */
export function openLibrary(vendor: Vendor): Library {
  const { name, maker, driver } = vendor;
  if (process.platform !== 'linux') throw new DeviceError(`The ${name} device needs Linux, or WSL 2.`);
  const problems: string[] = [];
  const [api] = usable(driver.candidates(), problems, ({ handle }): Api => {
    return { ...bind(handle, driverFunctions(name)), ...driver.bind(handle) };
  });
  if (!api) throw missing(name, driver.title, problems, driver.advice);

  const [cards, version] = [new Int32Array(1), new Int32Array(1)];
  const status = api.initialise(0) || api.countDevices(cards) || api.version(version);
  if (status === 0 && cards[0] > 0) return { api, version: version[0], cards: cards[0] };
  const problem = [0, SHARED.noDevice].includes(status)
    ? `found no ${maker} card. If ${name.toUpperCase()}_VISIBLE_DEVICES is set, it must name one.`
    : `could not start the driver (${api.describe(status)}).`;
  throw new DeviceError(`The ${name} device ${problem}\n  ${driver.advice}`);
}

export class Card {
  readonly vendor: Vendor;
  readonly index: number;
  readonly name: string;
  readonly architecture: string;
  readonly bytes: number;
  readonly gpu: Gpu;
  readonly #api: Api;
  readonly #device: number;
  readonly #out = new BigUint64Array(1);
  #context: Context | undefined;

  /** Only asks about the card. Its context is made at the first `enter`. */
  constructor(vendor: Vendor, { api, cards }: Library, index: number) {
    if (!(Number.isInteger(index) && index >= 0 && index < cards)) {
      const names = Array.from({ length: cards }, (_, card) => `${vendor.name}:${card}`).join(', ');
      throw new DeviceError(`There is no ${vendor.name}:${index}. The ${vendor.maker} cards are: ${names}.`);
    }
    this.vendor = vendor;
    this.index = index;
    this.#api = api;
    const check = (status: number): void => this.check(status, 'describe the card');
    const [value, name] = [new Int32Array(1), Buffer.alloc(256)];
    check(api.getDevice(value, index));
    const device = (this.#device = value[0]);
    check(api.getName(name, name.length, device) || api.getMemory(this.#out, device));
    this.name = textOf(name) || `${vendor.maker} card`;
    this.bytes = Number(this.#out[0]);
    this.architecture = api.architecture(device, check);

    const ask = this.attribute.bind(this);
    const groupSize = Math.min(vendor.gpu.groupSize, 2 ** Math.floor(Math.log2(ask('groupSize'))));
    this.gpu = {
      ...vendor.gpu,
      wave: ask('wave'),
      groupSize,
      // Some releases of HIP report 2^32 - 1, which reads as -1.
      groups: Math.min(ask('groups') >>> 0, Math.floor(vendor.threads / groupSize)),
      residentGroups: ask('multiprocessors') * Math.max(1, ask('threadsPerMultiprocessor') >> 8),
      groupBytes: ask('groupBytes'),
      atomicSums: vendor.atomicSums(this.architecture),
    };
  }

  /** Whether the card has all that the vendor's attributes ask for a feature. */
  offers(feature: Feature): boolean {
    return this.vendor.features[feature]?.every((attribute) => this.#ask(attribute) !== 0) ?? false;
  }

  attribute(name: Attribute): number {
    return this.#ask(this.vendor.attributes[name]);
  }

  #ask(attribute: number): number {
    const value = new Int32Array(1);
    this.check(this.#api.getAttribute(value, attribute, this.#device), 'describe the card');
    return value[0];
  }

  /**
   * The way to every call that needs the context. Another card, or another library, may have changed the thread's
   * context since the last one. If this one cannot be entered, that call reports it.
   */
  enter(): Api {
    (this.#context ??= this.#api.retain(this.#device, this.check.bind(this))).enter();
    return this.#api;
  }

  /** `action` completes "could not ...". */
  check(status: number, action: string): void {
    if (status === 0) return;
    this.dismiss();
    const reason = this.#api.describe(status);
    throw new DeviceError(
      `The ${this.vendor.name} device could not ${action} (${reason}).${outlookOf(status)}`,
    );
  }

  /** For after a call that failed. HIP 7 keeps its status, which the thread's next library would take for its own. */
  dismiss(): void {
    this.#api.takeLastError?.();
  }

  /** The handle that a call makes. */
  create(action: string, call: (api: Api, out: BigUint64Array) => number): Handle {
    this.check(call(this.enter(), this.#out), action);
    return this.#out[0];
  }

  /** A stream that does not wait for what other libraries put on the default one. */
  createStream(): Handle {
    return this.create('make a stream', (api, out) => api.createStream(out, SHARED.nonBlockingStream));
  }

  close(): void {
    this.#context?.release();
    this.#context = undefined;
  }
}
