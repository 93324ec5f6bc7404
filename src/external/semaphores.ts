/** Semaphores that another API has too. */
import { DISPOSE } from '../data/api.ts';
import { checkOptions } from '../data/options.ts';
import type { Engine } from '../device/engine.ts';
import type { ExternalSemaphoreType, Semaphore } from '../device/sharing.ts';
import { Usage } from '../device/stream.ts';
import { DeviceError } from '../diagnostics/errors.ts';
import { checkDescriptor, checkType, requireCapability } from './descriptions.ts';

function checkValue(type: ExternalSemaphoreType, given: unknown): bigint {
  if (type === 'opaque-fd') {
    if (given === undefined) return 0n;
    throw new TypeError("A semaphore of type 'opaque-fd' takes no value. Import a counter as 'timeline-fd'.");
  }
  const value = Number.isSafeInteger(given) ? BigInt(given as number) : given;
  if (typeof value === 'bigint' && value === BigInt.asUintN(64, value)) return value;
  throw new TypeError("A semaphore of type 'timeline-fd' needs a value: a whole number from 0 to 2^64 - 1.");
}

export class SemaphoreHandle {
  readonly device: object;
  readonly type: ExternalSemaphoreType;
  readonly #engine: Engine;
  readonly #semaphore: Semaphore;
  readonly #usage = new Usage();
  #release: (() => void) | undefined;

  constructor(device: object, engine: Engine, description: unknown) {
    const { type, fd } = checkOptions('importExternalSemaphore', description as Record<string, unknown>, [
      'type',
      'fd',
    ]);
    this.device = device;
    this.type = checkType<ExternalSemaphoreType>(type, ['opaque-fd', 'timeline-fd']);
    requireCapability(engine, 'externalSemaphores', this.type, 'import a semaphore');
    this.#engine = engine;
    this.#semaphore = engine.driver.importSemaphore!(this.type, checkDescriptor(fd));
    this.#release = engine.own(this, this.#semaphore, this.#usage);
  }

  static of(engine: Engine, semaphore: unknown): SemaphoreHandle {
    if (semaphore instanceof SemaphoreHandle && semaphore.#engine === engine) return semaphore;
    throw new TypeError("This call needs a semaphore from this device's `importExternalSemaphore`.");
  }

  #queue(action: 'wait' | 'signal', given: unknown): void {
    const engine = this.#engine;
    engine.requireOpen();
    engine.refuseRecording(`A semaphore's \`${action}\``);
    if (!this.#release) throw new DeviceError('This semaphore has been released.');
    const value = checkValue(this.type, given);
    engine.command((stream) => {
      stream.use(this.#usage, false);
      this.#semaphore[action](stream.queue, value);
    });
  }

  wait(value?: unknown): void {
    this.#queue('wait', value);
  }

  signal(value?: unknown): void {
    this.#queue('signal', value);
  }

  release(): void {
    this.#release?.();
    this.#release = undefined;
  }

  [DISPOSE](): void {
    this.release();
  }
}
