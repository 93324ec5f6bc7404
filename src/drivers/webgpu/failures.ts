/** Turns the errors that WebGPU would only log into ones that are thrown. */
import { DeviceError } from '../../diagnostics/errors.ts';
import type { Connection } from './adapters.ts';

const FILTERS: readonly GPUErrorFilter[] = ['validation', 'out-of-memory', 'internal'];

export class OutOfMemory extends DeviceError {}

function translate(what: string, error: GPUError): DeviceError {
  const Kind = error.constructor.name === 'GPUOutOfMemoryError' ? OutOfMemory : DeviceError;
  const verb = Kind === OutOfMemory ? 'ran out of memory' : 'failed';
  return new Kind(`WebGPU ${verb} while ${what}: ${error.message.trim()}`);
}

/** Something that was made by a call which may turn out to have failed. */
export interface Fallible {
  failure?: DeviceError | undefined;
}

export class Failures {
  /** Counts the calls that were watched. A failure is placed by it. */
  now = 0;
  /** Settles once the outcome of each call so far is known. */
  known: Promise<unknown> = Promise.resolve();
  lost: DeviceError | undefined;
  private readonly device: GPUDevice;
  /** Whether errors can be heard as they happen, with no need of error scopes. */
  private readonly immediate: boolean;
  private readonly history: { readonly at: number; readonly error: DeviceError }[] = [];
  private heard: GPUError | undefined;

  constructor({ device, dawn }: Connection) {
    this.device = device;
    this.immediate = dawn;
    void device.lost.then(({ message, reason }) => {
      this.lost = new DeviceError(
        `The WebGPU device was lost: ${message.trim() || reason}\n  Its arrays are gone. Open a device again.`,
      );
    });
    if (this.immediate) device.addEventListener('uncapturederror', this.hear);
  }

  private readonly hear = (event: GPUUncapturedErrorEvent): void => {
    event.preventDefault();
    this.heard ??= event.error;
  };

  /** Dawn holds a listener strongly, and this one holds the device, so neither would ever be collected. */
  close(): void {
    if (this.immediate) this.device.removeEventListener('uncapturederror', this.hear);
  }

  /** Makes calls to WebGPU. Their failure is thrown if it is known at once, and else noted for a later fence. */
  watch<T>(what: string, calls: () => T, subject: Fallible = {}): T {
    if (this.lost) throw this.lost;
    const at = ++this.now;
    if (this.immediate) {
      const result = calls();
      const { heard } = this;
      this.heard = undefined;
      if (heard) throw translate(what, heard);
      return result;
    }
    for (const filter of FILTERS) this.device.pushErrorScope(filter);
    try {
      return calls();
    } finally {
      const scopes = Promise.all(FILTERS.map(() => this.device.popErrorScope().catch(() => null)));
      this.known = this.known.then(async () => {
        const error = (await scopes).find(Boolean);
        if (error) this.note((subject.failure = translate(what, error)), at);
      });
    }
  }

  note(error: DeviceError, at = this.now): void {
    this.history.push({ at, error });
  }

  /** The first failure after one moment and up to another. Those that follow it are often its echoes. */
  between(from: number, to: number): DeviceError | undefined {
    return this.lost ?? this.history.find(({ at }) => at > from && at <= to)?.error;
  }
}
