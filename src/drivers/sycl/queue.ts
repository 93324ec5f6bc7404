/** An in-order SYCL queue over USM. A kernel takes its buffers, then its words, each as a parameter. */
import type { Block, Fence, GpuQueue, Pipeline } from '../../device/queue.ts';
import { DeviceError } from '../../diagnostics/errors.ts';
import { type HostMemory, type Mark, type MarkedFence, StagedQueue } from '../staged-queue.ts';
import { resultOf, type Shim } from './shim.ts';

export interface Kernel extends Pipeline {
  readonly handle: bigint;
  readonly groupSize: number;
  readonly words: number;
  /** The positions of the buffers that must not be in host memory. */
  readonly onDevice: readonly number[];
}

export interface UsmBlock extends Block {
  readonly isHost?: boolean;
}

const NO_HOST_ATOMICS =
  'This kernel accumulates into an array in host memory, or uses `Atomics` on it, and this SYCL device lacks `usm_atomic_host_allocations`.\n' +
  "  Use an array in the device's own memory, and `copyTo` afterwards.";

interface EventMark extends Mark {
  readonly event: bigint;
}

const addressOf = (block: Block, offset: number): bigint => (block.native as bigint) + BigInt(offset);

export class SyclQueue extends StagedQueue implements GpuQueue {
  readonly #shim: Shim;
  readonly #handle: bigint;
  readonly #sinceStart: (time: bigint) => number;
  #addresses = new BigUint64Array(16);

  constructor(shim: Shim, device: bigint, memory: HostMemory, sinceStart: (time: bigint) => number) {
    super(memory);
    this.#shim = shim;
    this.#handle = resultOf(shim.open_queue, device);
    this.#sinceStart = sinceStart;
  }

  dispatch(pipeline: Pipeline, groups: number, buffers: readonly UsmBlock[], parameters: Uint32Array): void {
    const { handle, groupSize, words, onDevice } = pipeline as Kernel;
    for (const at of onDevice) if (buffers[at].isHost) throw new DeviceError(NO_HOST_ATOMICS);
    if (buffers.length > this.#addresses.length) this.#addresses = new BigUint64Array(buffers.length);
    for (let n = 0; n < buffers.length; n++) this.#addresses[n] = buffers[n].native as bigint;
    this.queued();
    this.#shim.launch(
      this.#handle,
      handle,
      groups,
      groupSize,
      this.#addresses,
      buffers.length,
      parameters,
      words,
    );
  }

  copy(to: Block, toOffset: number, from: Block, fromOffset: number, bytes: number): void {
    if (bytes === 0) return;
    this.queued();
    this.#shim.copy(this.#handle, addressOf(to, toOffset), addressOf(from, fromOffset), bytes);
  }

  fill(to: Block, offset: number, bytes: number, pattern: Uint8Array): void {
    if (bytes === 0) return;
    this.queued();
    this.#shim.fill(this.#handle, addressOf(to, offset), bytes, pattern, pattern.length);
  }

  after(fence: Fence): void {
    this.queued();
    this.#shim.after(this.#handle, ((fence as MarkedFence).mark as EventMark).event);
  }

  override close(): void {
    super.close();
    this.#shim.close_queue(this.#handle);
  }

  protected writeNow(to: Block, offset: number, data: Uint8Array): void {
    this.#shim.copy_now(this.#handle, addressOf(to, offset), data, data.length);
  }

  protected readNow(from: Block, offset: number, into: Uint8Array): void {
    this.#shim.copy_now(this.#handle, into, addressOf(from, offset), into.length);
  }

  protected mark(timed: boolean): EventMark {
    const shim = this.#shim;
    const event = resultOf(shim.mark, this.#handle, timed);
    return {
      event,
      reached: () => resultOf(shim.reached, event) !== 0n,
      wait: () => shim.waitElsewhere(event),
      waitSync: () => shim.wait(event),
      nanoseconds: () => this.#sinceStart(resultOf(shim.time, event)),
      release: () => shim.drop_mark(event),
    };
  }
}
