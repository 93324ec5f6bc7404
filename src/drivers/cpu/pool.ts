/** The pool's library, once it is loaded. */
import { attempt } from '../cache/cache.ts';
import { whileListening } from './interrupts.ts';
import type { LibraryHandle } from '../koffi.ts';
import { pin } from '../system.ts';
import type { Library } from './build.ts';
import { POOL_SYMBOL } from './pool-source.ts';

/** The functions of `errand-source.ts`. */
export interface Errands {
  start(errand: Int32Array, entry: unknown, args: readonly unknown[], count: number): number;
  readonly wait: ReturnType<LibraryHandle['func']>;
}

/** By their addresses: those that already go in front of Node's handler, whichever device asked. */
const hearing = new Set<bigint>();

export class Pool {
  /** Its `iso_runner`. */
  readonly runner: bigint;
  readonly #handle: LibraryHandle;
  #errands: Errands | undefined;

  constructor({ path, handle }: Library, threads: number) {
    pin(path);
    this.#handle = handle;
    this.runner = handle.func(POOL_SYMBOL, 'void *', ['int'])(threads);
  }

  /** A module's pool need not have them. */
  get errands(): Errands | undefined {
    return (this.#errands ??= attempt(() => ({
      start: this.#handle.func('int isokernel_start(void *, void *, void **, int)'),
      wait: this.#handle.func('int isokernel_wait(void *, int)'),
    })));
  }

  /** Counts each Ctrl-C that the program listens for from now on, and gives the address of the `iso_interrupts`. */
  watchInterrupts(): bigint {
    const address: bigint = this.#handle.func('void *isokernel_interrupts()')();
    if (!hearing.has(address)) whileListening(this.#handle.func('void isokernel_hear()'));
    hearing.add(address);
    return address;
  }
}
