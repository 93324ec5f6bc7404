/** The commands of a device, gathered into batches. WebGPU has one queue, so all of ours share this. */
import type { Block } from '../../device/queue.ts';
import { DeviceError } from '../../diagnostics/errors.ts';
import { messageOf } from './adapters.ts';
import type { Failures, Fallible } from './failures.ts';
import { USAGE } from './flags.ts';
import { PARAMETER_BYTES } from './limits.ts';
import type { Window } from './programs.ts';
import type { Texels } from './texels.ts';

/** A batch is submitted when the running JavaScript ends, or at this many dispatches. */
const BATCH = 128;
const RING_BYTES = 2 ** 16;

export interface Buffer extends Block, Fallible {
  readonly native: GPUBuffer;
  readonly id: number;
  /** The latest batch that uses it. */
  batch: number;
  /** For a mapping of external memory: the buffer that it is in, and where. */
  readonly whole?: Buffer;
  readonly window?: Window;
  /** Set if it is a texture, which `native` then is too. */
  readonly texels?: Texels;
}

export class Stream {
  readonly device: GPUDevice;
  readonly failures: Failures;
  /** The parameters of a batch's dispatches, each at a dynamic offset. They are uploaded just before it. */
  readonly ring: GPUBuffer;
  private readonly queue: GPUQueue;
  private readonly alignment: number;
  private readonly words = new Uint32Array(RING_BYTES / 4);
  private readonly offset = new Uint32Array(1);
  private ringUsed = 0;
  private batch = 1;
  private dispatches = 0;
  private encoder: GPUCommandEncoder | undefined;
  private pass: GPUComputePassEncoder | undefined;
  private pipeline: GPUComputePipeline | undefined;
  private scheduled = false;

  constructor(device: GPUDevice, failures: Failures) {
    this.device = device;
    this.failures = failures;
    this.queue = device.queue;
    this.alignment = device.limits.minUniformBufferOffsetAlignment;
    this.ring = failures.watch('opening', () =>
      device.createBuffer({ size: RING_BYTES, usage: USAGE.uniform | USAGE.copyDestination }),
    );
  }

  private open(): GPUCommandEncoder {
    if (this.failures.lost) throw this.failures.lost;
    if (!this.scheduled) {
      this.scheduled = true;
      queueMicrotask(() => {
        this.scheduled = false;
        this.submit();
      });
    }
    return (this.encoder ??= this.device.createCommandEncoder());
  }

  private use(buffers: readonly Buffer[]): void {
    for (const buffer of buffers) {
      if (buffer.failure) throw buffer.failure;
      (buffer.whole ?? buffer).batch = this.batch;
    }
  }

  private endPass(): void {
    this.pass?.end();
    this.pass = this.pipeline = undefined;
  }

  /** The encoder, outside any pass, for a command on these buffers. */
  commands(...buffers: Buffer[]): GPUCommandEncoder {
    this.use(buffers);
    this.endPass();
    return this.open();
  }

  dispatch(
    pipeline: GPUComputePipeline,
    bindings: GPUBindGroup,
    buffers: readonly Buffer[],
    groups: number,
    parameters: ArrayLike<number>,
    words: number,
  ): void {
    this.use(buffers);
    const encoder = this.open();
    const pass = (this.pass ??= encoder.beginComputePass());
    if (this.pipeline !== pipeline) pass.setPipeline((this.pipeline = pipeline));
    for (let word = 0; word < words; word++) this.words[this.ringUsed / 4 + word] = parameters[word];
    this.words[this.ringUsed / 4 + words] = 0;
    this.offset[0] = this.ringUsed;
    pass.setBindGroup(0, bindings, this.offset, 0, 1);
    pass.dispatchWorkgroups(groups);
    this.ringUsed += Math.ceil((4 * words + 4) / this.alignment) * this.alignment;
    if (++this.dispatches === BATCH || this.ringUsed > RING_BYTES - 2 * PARAMETER_BYTES) this.submit();
  }

  /** Whole words only. An upload overtakes the open batch, so one that uses the buffer goes first. */
  upload(to: Buffer, offset: number, data: Uint8Array): void {
    if (to.failure) throw to.failure;
    if (to.batch === this.batch) this.submit();
    // Dawn for Node crashes on a view of shared memory.
    const bytes = data.buffer[Symbol.toStringTag] === 'ArrayBuffer' ? data : new Uint8Array(data);
    this.failures.watch(`uploading ${data.length} bytes`, () =>
      this.queue.writeBuffer(to.native, offset, bytes),
    );
  }

  /** Never throws, as the batch may hold work that is not the caller's. The next fence reports a failure. */
  submit(): void {
    const { encoder, ringUsed, failures } = this;
    if (!encoder) return;
    this.endPass();
    this.encoder = undefined;
    this.ringUsed = this.dispatches = 0;
    this.batch++;
    try {
      failures.watch('running commands', () => {
        if (ringUsed > 0) this.queue.writeBuffer(this.ring, 0, this.words, 0, ringUsed / 4);
        this.queue.submit([encoder.finish()]);
      });
    } catch (error) {
      failures.note(error instanceof DeviceError ? error : new DeviceError(messageOf(error)));
    }
  }
}
