/**
 * Ctrl-C in a program that listens for `SIGINT`. Node would only queue the event, and a launch that never ends would keep
 * it from the listeners, or outlive them. With no listener the process simply dies, and none of this is needed.
 */
import { KernelError } from '../diagnostics/errors.ts';
import { isMainThread, libc } from './system.ts';

/** How long a launch may go on after Ctrl-C. A program that stops cleanly between its steps must not lose one. */
export const GRACE_SECONDS = 2;

export const isListening = (): boolean => process.listenerCount('SIGINT') > 0;

/** Calls `action` now if the program listens, and whenever Node may have installed its handler afresh. */
export function whileListening(action: () => void): void {
  if (!isMainThread()) return;
  if (isListening()) action();
  process.on('newListener', (event) => event === 'SIGINT' && action());
}

/** The error of a launch that ends the process would come before the queued event, so the listeners hear it now. */
function deliver(): void {
  const listeners = process.rawListeners('SIGINT') as NodeJS.SignalsListener[];
  // This drops the queued event.
  process.removeAllListeners('SIGINT');
  for (const listener of listeners) process.on('SIGINT', listener);
  process.emit('SIGINT', 'SIGINT');
}

/** The error of a launch that Ctrl-C has ended. `blocked` says that it has kept the event loop from turning. */
export function interruption(blocked: boolean): KernelError {
  if (blocked) deliver();
  return new KernelError(
    `The launch was still running ${GRACE_SECONDS} seconds after Ctrl-C, and was ended.`,
    {
      hint: 'Look for a loop whose condition never fails.',
    },
  );
}

const SIGINT = 2;

/** Where a `struct sigaction` has its flags, in words, and the flag with which a handler runs only once. */
const [FLAGS, RUN_ONCE] = globalThis.process?.platform === 'darwin' ? [3, 4] : [34, 0x80000000];

/**
 * Notices Ctrl-C on a thread that is kept from its event loop, with no native code of ours. Node's handler is made to run
 * only once, so that its absence tells that it has run. Throws a `DeviceError` where there is no `koffi`.
 */
export class Tripwire {
  readonly #sigaction = libc().func('int sigaction(int, void *, void *)');
  readonly #handler = new Uint32Array(64);

  constructor() {
    this.#sigaction(SIGINT, null, this.#handler);
    const once = this.#handler.slice();
    once[FLAGS] |= RUN_ONCE;
    this.#sigaction(SIGINT, once, null);
  }

  get isTripped(): boolean {
    const now = new Uint32Array(64);
    this.#sigaction(SIGINT, null, now);
    return now[0] === 0 && now[1] === 0;
  }

  /** Puts Node's handler back as it was. */
  remove(): void {
    this.#sigaction(SIGINT, this.#handler, null);
  }
}
