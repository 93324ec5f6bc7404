/** A context has one stream of commands, so its queues run in one order between them. */
import { promisify } from 'node:util';
import type { Block, GpuQueue, Pipeline } from '../../device/queue.ts';
import { DeviceError } from '../../diagnostics/errors.ts';
import { type Mark, StagedQueue } from '../staged-queue.ts';
import { createBuffer, deleteBuffer, type GlBlock, startOf } from './buffers.ts';
import { EGL, GL } from './constants.ts';
import type { Context } from './context.ts';
import type { Program } from './programs.ts';

/** For each length of pattern: the internal format, the format and the type. */
const FILLS: Readonly<Record<number, readonly [number, number, number]>> = {
  1: [GL.R8UI, GL.RED_INTEGER, GL.UNSIGNED_BYTE],
  2: [GL.R16UI, GL.RED_INTEGER, GL.UNSIGNED_SHORT],
  4: [GL.R32UI, GL.RED_INTEGER, GL.UNSIGNED_INT],
  8: [GL.RG32UI, GL.RG_INTEGER, GL.UNSIGNED_INT],
};

/** A wait gives up this often, so that it notices a reset and does not hold up the process's exit. */
const WAIT_NANOSECONDS = 100e6;

export interface QueueLimits {
  readonly bindingBytes: number;
  readonly parameterBytes: number;
  /** A reading of the device's clock, taken from the others so that they are exact as numbers. */
  readonly epoch: number;
}

/** EGL's fences, unlike OpenGL's, can be waited for on a thread that has no context. */
function createMark(context: Context, timed: boolean, epoch: number): Mark {
  const { display } = context;
  const api = context.enterFor(GL.CLIENT_MAPPED_BUFFER_BARRIER_BIT);
  const query = timed ? new Uint32Array(1) : undefined;
  if (query) {
    api.glGenQueries(1, query);
    api.glQueryCounter(query[0], GL.TIMESTAMP);
  }
  const sync: bigint | null = api.eglCreateSyncKHR(display, EGL.SYNC_FENCE, null);
  if (!sync) throw context.eglFailure('make a fence');
  api.glFlush();

  const isOver = (outcome: number): boolean => {
    context.checkForReset();
    if (outcome === EGL.CONDITION_SATISFIED || outcome === EGL.TIMEOUT_EXPIRED)
      return outcome === EGL.CONDITION_SATISFIED;
    throw context.eglFailure('wait');
  };
  return {
    reached: () => isOver(api.eglClientWaitSyncKHR(display, sync, 0, 0)),
    async wait() {
      const waitElsewhere = promisify(api.eglClientWaitSyncKHR.async);
      while (!isOver(await waitElsewhere(display, sync, 0, WAIT_NANOSECONDS)));
    },
    waitSync() {
      while (!isOver(api.eglClientWaitSyncKHR(display, sync, 0, WAIT_NANOSECONDS)));
    },
    nanoseconds() {
      const time = new BigUint64Array(1);
      context.enter().glGetQueryObjectui64v(query?.[0] ?? 0, GL.QUERY_RESULT, time);
      context.check('read its clock');
      return Number(time[0] - BigInt(epoch));
    },
    release() {
      api.eglDestroySyncKHR(display, sync);
      if (query && context.usable) context.enter().glDeleteQueries(1, query);
    },
  };
}

export class GlQueue extends StagedQueue implements GpuQueue {
  readonly #context: Context;
  readonly #limits: QueueLimits;
  /** Whole vectors are read from here, where the caller's list may end sooner. */
  readonly #words: Uint32Array;

  constructor(context: Context, limits: QueueLimits) {
    super({
      allocate: (bytes) => createBuffer(context, bytes, 'host'),
      release: (block) => deleteBuffer(context, block),
    });
    this.#context = context;
    this.#limits = limits;
    this.#words = new Uint32Array(limits.parameterBytes / 4);
  }

  dispatch(pipeline: Pipeline, groups: number, buffers: readonly Block[], parameters: Uint32Array): void {
    const { handle, location, words } = pipeline as Program;
    const gl = this.#context.enterFor(GL.SHADER_STORAGE_BARRIER_BIT);
    gl.glUseProgram(handle);
    for (let n = 0; n < buffers.length; n++) {
      const { native, bytes } = buffers[n];
      gl.glBindBufferRange(
        GL.SHADER_STORAGE_BUFFER,
        n,
        native,
        startOf(buffers[n]),
        Math.min(4 * Math.ceil(bytes / 4) || 4, this.#limits.bindingBytes),
      );
    }
    for (let n = 0; n < words; n++) this.#words[n] = parameters[n];
    if (location >= 0) gl.glUniform4uiv(location, Math.ceil(words / 4), this.#words);
    // Checked first too, as a kernel must not run on the buffers of the one before.
    this.#context.check('bind arrays');
    gl.glDispatchCompute(groups, 1, 1);
    this.queued();
    this.#context.dispatched();
    this.#context.check('launch a kernel');
  }

  /** OpenGL keeps a copy of the data for as long as it needs to. */
  override write(to: Block, offset: number, data: Uint8Array): void {
    if (data.length > 0) this.writeNow(to, offset, data);
  }

  copy(to: Block, toOffset: number, from: Block, fromOffset: number, bytes: number): void {
    const gl = this.#select(to);
    gl.glBindBuffer(GL.COPY_READ_BUFFER, from.native);
    gl.glCopyBufferSubData(
      GL.COPY_READ_BUFFER,
      GL.COPY_WRITE_BUFFER,
      startOf(from) + fromOffset,
      startOf(to) + toOffset,
      bytes,
    );
    this.submit('copy');
  }

  fill(to: Block, offset: number, bytes: number, pattern: Uint8Array): void {
    const [internal, format, type] = FILLS[pattern.length];
    this.#select(to).glClearBufferSubData(
      GL.COPY_WRITE_BUFFER,
      internal,
      startOf(to) + offset,
      bytes,
      format,
      type,
      pattern,
    );
    this.submit('fill an array');
  }

  after(): void {}

  protected writeNow(to: GlBlock, offset: number, data: Uint8Array): void {
    if (to.start !== undefined) return this.#writeThrough(to, offset, data);
    this.#select(to).glBufferSubData(GL.COPY_WRITE_BUFFER, offset, data.length, data);
    this.submit('write to an array');
  }

  protected readNow(from: Block, offset: number, into: Uint8Array): void {
    this.#select(from).glGetBufferSubData(GL.COPY_WRITE_BUFFER, startOf(from) + offset, into.length, into);
    this.#context.check('read an array');
  }

  protected mark(timed: boolean): Mark {
    return createMark(this.#context, timed, this.#limits.epoch);
  }

  /** A buffer on external memory takes data only from another buffer, which OpenGL keeps until the copy has run. */
  #writeThrough(to: Block, offset: number, data: Uint8Array): void {
    const stop = createBuffer(this.#context, data.length, 'device');
    if (!stop) throw new DeviceError(`The opengl device has no room to write ${data.length} bytes.`);
    try {
      this.writeNow(stop, 0, data);
      this.copy(to, offset, stop, 0, data.length);
    } finally {
      deleteBuffer(this.#context, stop);
    }
  }

  #select(block: Block): Context['api'] {
    const gl = this.#context.enterFor(GL.BUFFER_UPDATE_BARRIER_BIT);
    gl.glBindBuffer(GL.COPY_WRITE_BUFFER, block.native);
    return gl;
  }

  /** Follows each command that is not a dispatch. */
  submit(action: string): void {
    this.queued();
    this.#context.flushSoon();
    this.#context.check(action);
  }
}
