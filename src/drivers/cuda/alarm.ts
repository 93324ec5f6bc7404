/**
 * Wakes the event loop when the card reaches an event, with no thread of Node's waiting for it. A stream can call a C
 * function with one argument, on a thread of the driver's. Here that is `fflush`, on a pipe with a byte in its buffer.
 */
import type { Socket } from 'node:net';
import { DeviceError } from '../../diagnostics/errors.ts';
import { libc } from '../system.ts';
import type { Card } from './card.ts';
import { bind, type Handle, signature } from './signatures.ts';

const FILE_FUNCTIONS = {
  pipe: signature('pipe2', 'int *', 'int'),
  put: signature('fputc', 'int', 'uint64_t'),
  close: signature('fclose', 'uint64_t'),
};
const O_CLOEXEC = 0x80000;

export class Alarm {
  readonly #card: Card;
  readonly #files = bind(libc(), FILE_FUNCTIONS);
  readonly #flush: Handle = libc().symbol('fflush');
  readonly #file: Handle;
  readonly #socket: Socket;
  /** A call to the host holds up its stream, so it gets one with no other work. */
  readonly #stream: Handle;
  #isSet = false;

  constructor(card: Card, onRing: () => void) {
    this.#card = card;
    this.#stream = card.createStream();
    const ends = new Int32Array(2);
    if (this.#files.pipe(ends, O_CLOEXEC) !== 0) {
      card.enter().destroyStream(this.#stream);
      throw new DeviceError(`The ${card.vendor.name} device could not wait: too many files are open.`);
    }
    this.#file = libc().func('void *fdopen(int, const char *)')(ends[1], 'w');
    const { Socket } = process.getBuiltinModule('node:net');
    this.#socket = new Socket({ fd: ends[0], readable: true, writable: false }).unref();
    this.#socket.on('data', () => {
      this.#isSet = false;
      onRing();
    });
  }

  /** Does nothing if it is set already. It never rings on a card that has failed. */
  set(event: Handle): void {
    if (this.#isSet) return;
    const api = this.#card.enter();
    this.#files.put(1, this.#file);
    const status =
      api.holdStream(this.#stream, event, 0) || api.callHost(this.#stream, this.#flush, this.#file);
    this.#card.check(status, 'finish its work');
    this.#isSet = true;
  }

  close(): void {
    const api = this.#card.enter();
    // A failed card gives no sign that the driver is done with the file, so then it stays open.
    if (api.waitForStream(this.#stream) === 0) this.#files.close(this.#file);
    api.destroyStream(this.#stream);
    this.#socket.destroy();
  }
}
