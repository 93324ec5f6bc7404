/** The handle of external memory, and the ways to get one. */
import { DISPOSE } from '../data/api.ts';
import { ArrayHandle } from '../data/array.ts';
import { Contents } from '../data/contents.ts';
import { checkCount, checkOptions } from '../data/options.ts';
import { clear, readSync } from '../data/transfers.ts';
import { codecOfElement } from '../data/types.ts';
import type { Engine } from '../device/engine.ts';
import type { ExternalMemoryType, Foreign } from '../device/sharing.ts';
import { DeviceError } from '../diagnostics/errors.ts';
import { showBytes } from '../diagnostics/sizes.ts';
import { ImageMemory } from '../images/image.ts';
import { checkMemoryType, checkSize, checkSource, HANDLES, requireCapability } from './descriptions.ts';
import { bindsSpans, Loan, Region, type Rows } from './loans.ts';

/** What a mapping asks for. `what` names it in errors, and `alignment` is that of its widest number. */
export interface Request {
  readonly what: string;
  readonly offset: unknown;
  readonly bytes: number;
  readonly alignment: number;
  /** For an image. Where `bindsSpans`, its loan may start early, at the last offset that the device can bind. */
  readonly rows?: Rows | undefined;
}

export class MemoryHandle {
  readonly device: object;
  readonly type: ExternalMemoryType;
  readonly byteLength: number;
  readonly readOnly: boolean;
  readonly #region: Region;
  /** Each refers back to this, so that memory is not reclaimed while it is mapped. */
  readonly #loans = new Set<Loan>();
  #release: (() => void) | undefined;

  constructor(device: object, engine: Engine, type: ExternalMemoryType, foreign: Foreign) {
    const region = (this.#region = new Region(engine, foreign));
    this.device = device;
    this.type = type;
    this.byteLength = foreign.bytes;
    this.readOnly = !!foreign.readOnly;
    this.#release = engine.own(this, region, region.usages[0]);
  }

  /** External memory of this device. */
  static of(engine: Engine, memory: unknown): MemoryHandle {
    if (!(memory instanceof MemoryHandle))
      throw new TypeError('This call needs external memory, from `device.importExternalMemory`.');
    if (memory.#region.engine !== engine)
      throw new DeviceError('This external memory belongs to another device. Import it on this one too.');
    return memory;
  }

  /** The same, if it can be used. */
  static require(engine: Engine, given: unknown): MemoryHandle {
    const memory = MemoryHandle.of(engine, given);
    engine.refuseRecording('A call on external memory');
    if (!memory.#release) throw new DeviceError('This external memory has been released.');
    return memory;
  }

  static foreignOf = (memory: MemoryHandle): Foreign => memory.#region.foreign;

  /** Has `make` build something on a stretch of it. Freeing that must give the loan to the pool's `free`. */
  static lend<Tenant extends { free(): void }>(
    memory: MemoryHandle,
    { what, offset: given = 0, bytes, alignment, rows }: Request,
    make: (loan: Loan, lead: number) => Tenant,
  ): Tenant {
    const { engine, foreign } = memory.#region;
    const offset = checkCount('`offset`', given);
    if (offset + bytes > foreign.bytes) {
      const sum = offset > 0 ? ` from offset ${offset}, which makes ${offset + bytes}` : '';
      throw new DeviceError(
        `${what} does not fit the external memory: it needs ${showBytes(bytes)}${sum}, and the memory has ${showBytes(foreign.bytes)}.`,
      );
    }
    const lead = Number((foreign.origin + BigInt(offset)) % BigInt(foreign.alignment));
    // A shader's binding starts `lead` bytes early, and must still reach the end.
    const limit = engine.driver.capabilities.arrayBytes - lead;
    if (bytes > limit)
      throw new DeviceError(
        `${what} has ${showBytes(bytes)}, and the limit on \`${engine.name}\` is ${showBytes(limit)}. Map it in parts.`,
      );
    const unit = rows && bindsSpans(engine) ? alignment : Math.max(alignment, foreign.alignment);
    const excess = Number((foreign.origin + BigInt(offset)) % BigInt(unit));
    if (excess > 0)
      throw new DeviceError(
        `${what} must be aligned to ${unit} bytes on \`${engine.name}\`, and offset ${offset} is ${excess} past that.`,
      );
    const stretch = { offset: offset - lead, bytes: lead + bytes, rows };
    const loan: Loan = new Loan(memory.#region, stretch, () => memory.#loans.delete(loan));
    try {
      const tenant = make(loan, lead);
      loan.tenants.push(new WeakRef(tenant));
      memory.#loans.add(loan);
      return tenant;
    } catch (error) {
      loan.giveBack();
      throw error;
    }
  }

  release(): void {
    this.#region.engine.refuseRecording('`release`');
    for (const { tenants } of this.#loans) for (const tenant of tenants) tenant.deref()?.free();
    this.#release?.();
    this.#release = undefined;
  }

  [DISPOSE](): void {
    this.release();
  }

  [Symbol.for('nodejs.util.inspect.custom')](): string {
    const state = this.#release ? `on ${this.#region.engine.name}` : 'released';
    return `ExternalMemory(${this.type}, ${this.byteLength} bytes, ${state})`;
  }
}

export function importMemory(device: object, engine: Engine, description: unknown): MemoryHandle {
  const source = checkSource(engine, description);
  return new MemoryHandle(device, engine, source.type, engine.driver.importMemory!(source));
}

export function allocateExportable(device: object, engine: Engine, options: unknown): MemoryHandle {
  engine.refuseRecording('`allocateExportableMemory`');
  const given = checkOptions('allocateExportableMemory', options as Record<string, unknown>, [
    'type',
    'byteLength',
  ]);
  const type = checkMemoryType(given.type ?? engine.driver.capabilities.exportedMemory[0] ?? 'fd');
  requireCapability(engine, 'exportedMemory', type, 'export memory');
  const byteLength = checkSize(given.byteLength);
  const memory =
    type === 'device-pointer'
      ? fromPool(device, engine, byteLength)
      : new MemoryHandle(device, engine, type, engine.driver.allocateExportable!(type, byteLength));
  try {
    if (type === 'device-pointer' || type === 'opaque-fd') zero(engine, memory);
    return memory;
  } catch (error) {
    memory.release();
    throw error;
  }
}

/** A block of the pool lasts for as long as it is imported. */
function fromPool(device: object, engine: Engine, byteLength: number): MemoryHandle {
  const contents = new Contents(engine, codecOfElement('u8'), [byteLength], 'device');
  try {
    return importMemory(device, engine, { pointer: contents.allocation.block.native, byteLength });
  } finally {
    contents.free();
  }
}

/** Waits until that is done, as it would otherwise erase what the other side writes first. */
function zero(engine: Engine, memory: MemoryHandle): void {
  const bytes = memory.byteLength;
  const make = (allocation: Loan): Contents =>
    new Contents(engine, codecOfElement('u8'), [bytes], allocation);
  const contents = MemoryHandle.lend(memory, { what: 'The memory', offset: 0, bytes, alignment: 1 }, make);
  try {
    clear(contents);
    readSync(contents, 0, new Uint8Array(1));
  } finally {
    contents.free();
  }
}

const describe = (type: ExternalMemoryType, handle: unknown, byteLength: number): object => ({
  type,
  [HANDLES[type][0]]: handle,
  byteLength,
});

/** A description that `importExternalMemory` takes, of external memory or of an array. */
export function exportMemory(engine: Engine, subject: unknown): object {
  const { name, driver } = engine;
  const advice =
    '\n  Get memory from `device.allocateExportableMemory`, map arrays or images on it, and export that.';
  if (subject instanceof ArrayHandle) {
    const { allocation, engine: own } = ArrayHandle.require(subject);
    if (own !== engine) throw new DeviceError('This array is on another device.');
    const type = driver.capabilities.exportedMemory.find((one) => /pointer|gpu-buffer/.test(one));
    if (type && !(allocation instanceof Loan))
      return describe(type, allocation.block.native, subject.byteLength);
    throw new DeviceError(`The device \`${name}\` cannot export this array without a copy.${advice}`);
  }
  if (subject instanceof ImageMemory)
    throw new DeviceError(`An image cannot be exported by itself.${advice}`);
  const memory = MemoryHandle.require(engine, subject);
  const handle = MemoryHandle.foreignOf(memory).export?.();
  if (handle !== undefined) return describe(memory.type, handle, memory.byteLength);
  throw new DeviceError(`The device \`${name}\` cannot export memory that it imported as '${memory.type}'.`);
}
