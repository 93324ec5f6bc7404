/** Loaded code, and the launch of its entry points. */
import { koffi } from '../koffi.ts';
import type { Module } from '../../device/driver.ts';
import type { Dispatch } from '../../device/plan.ts';
import type { Block, Pipeline } from '../../device/queue.ts';
import type { Card } from './card.ts';
import { SHARED } from './functions.ts';
import type { CardBlock } from './memory.ts';
import type { Handle } from './signatures.ts';

/** An entry point, with room for its arguments. The driver copies them before a launch returns. */
export class EntryPoint implements Pipeline {
  readonly name: string;
  readonly words: number;
  readonly #card: Card;
  readonly #handle: Handle;
  readonly #groupSize: number;
  readonly #buffers: number;
  /** The buffers' addresses, the words, then the table of pointers to each of those that a launch takes. */
  readonly #arguments: Int32Array;
  readonly #table: Handle;

  constructor(card: Card, handle: Handle, { name, groupSize, buffers, words }: Dispatch) {
    this.name = name;
    this.words = words;
    this.#card = card;
    this.#handle = handle;
    this.#groupSize = groupSize;
    this.#buffers = buffers.length;

    const tableOffset = 8 * (buffers.length + Math.ceil(words / 2));
    const count = buffers.length + words;
    // Unlike a small typed array's own storage, an ArrayBuffer's never moves.
    const memory = new ArrayBuffer(tableOffset + 8 * (count + 1));
    const base = koffi.address(memory);
    const table = new BigUint64Array(memory, tableOffset);
    for (let n = 0; n < count; n++) table[n] = base + BigInt(4 * (n + Math.min(n, buffers.length)));
    this.#arguments = new Int32Array(memory);
    this.#table = base + BigInt(tableOffset);
  }

  launch(stream: Handle, groups: number, buffers: readonly Block[], parameters: Uint32Array): void {
    const values = this.#arguments;
    let at = 0;
    for (let n = 0; n < this.#buffers; n++) {
      const { low, high } = buffers[n] as CardBlock;
      values[at++] = low;
      values[at++] = high;
    }
    for (let n = 0; n < this.words; n++) values[at++] = parameters[n];
    const api = this.#card.enter();
    const status = api.launch(this.#handle, groups, 1, 1, this.#groupSize, 1, 1, 0, stream, this.#table, 0);
    if (status !== 0) this.#card.check(status, 'launch a kernel');
  }
}

/** `reclaim` frees the memory that is only cached, for when the code does not fit. */
export function loadModule(
  card: Card,
  image: Uint8Array,
  dispatches: readonly Dispatch[],
  reclaim?: () => void,
): Module {
  // A small Buffer may start anywhere in a shared pool, and an ELF image is read through aligned pointers.
  const aligned = new Uint8Array(new ArrayBuffer(image.length));
  aligned.set(image);
  const load = (call: Parameters<Card['create']>[1]): Handle =>
    card.create('load a kernel', (api, out) => {
      const status = call(api, out);
      if (status !== SHARED.outOfMemory) return status;
      card.dismiss();
      reclaim?.();
      return call(card.enter(), out);
    });
  const module = load((api, out) => api.loadModule(out, aligned));
  // With lazy loading, which is CUDA's default, this is when the code takes its memory.
  const entryOf = (dispatch: Dispatch): EntryPoint =>
    new EntryPoint(
      card,
      load((api, out) => api.getFunction(out, module, dispatch.name)),
      dispatch,
    );
  // The closure also keeps the image, which HIP reads again when it first needs the code.
  const release = (): void => void (card.enter().unloadModule(module), aligned);
  try {
    return { pipelines: dispatches.map(entryOf), release };
  } catch (error) {
    release();
    throw error;
  }
}
