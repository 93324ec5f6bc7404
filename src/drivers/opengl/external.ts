/** Memory and semaphores that Vulkan has exported. */
import type { Block } from '../../device/queue.ts';
import { fitting, type Foreign, type Semaphore, type Source } from '../../device/sharing.ts';
import { DeviceError } from '../../diagnostics/errors.ts';
import { showBytes } from '../../diagnostics/sizes.ts';
import { describeOpaque, handOver } from '../descriptors.ts';
import type { GlBlock } from './buffers.ts';
import { GL } from './constants.ts';
import type { Context } from './context.ts';
import type { GlQueue } from './queue.ts';

/** llvmpipe makes a buffer only on memory that is this much longer than it. */
const LLVMPIPE_SLACK = 64;

/** One buffer over as much of the memory as can be had, since llvmpipe ignores a buffer's offset in its memory. */
function bufferOn(context: Context, memory: number, bytes: number): Block | undefined {
  const gl = context.enter();
  const names = new Uint32Array(1);
  for (const size of [bytes, bytes - LLVMPIPE_SLACK].filter((one) => one > 0)) {
    gl.glGenBuffers(1, names);
    gl.glBindBuffer(GL.COPY_WRITE_BUFFER, names[0]);
    gl.glBufferStorageMemEXT(GL.COPY_WRITE_BUFFER, size, memory, 0);
    if (context.takeErrors().length === 0) return { native: names[0], bytes: size };
    gl.glDeleteBuffers(1, names);
  }
  return undefined;
}

export class Imports {
  readonly #context: Context;
  /** A semaphore orders the other API's use of the buffers that are named with it. */
  readonly #buffers = new Set<number>();

  constructor(context: Context) {
    this.#context = context;
  }

  memory(source: Source): Foreign {
    const context = this.#context;
    const fd = source.handle as number;
    const { space, most } = describeOpaque(fd);
    const bytes = fitting(source, most, 'the exported memory');
    const gl = context.enter();
    const memory = new Uint32Array(1);
    gl.glCreateMemoryObjectsEXT(1, memory);
    let whole: Block | undefined;
    try {
      if (source.dedicated)
        gl.glMemoryObjectParameterivEXT(memory[0], GL.DEDICATED_MEMORY_OBJECT_EXT, Int32Array.of(1));
      handOver(fd, true, (copy) => {
        gl.glImportMemoryFdEXT(memory[0], bytes, GL.HANDLE_TYPE_OPAQUE_FD_EXT, copy);
        context.check('import that descriptor');
      });
      whole = bufferOn(context, memory[0], bytes);
    } finally {
      if (!whole) gl.glDeleteMemoryObjectsEXT(1, memory);
    }
    if (!whole) {
      throw new DeviceError(
        `The opengl device could not import ${showBytes(bytes)} from the descriptor ${fd}.\n` +
          '  It must come from `vkGetMemoryFdKHR`, on the same card and driver, and `byteLength` must be the size of the allocation.',
      );
    }
    const [name, usable] = [whole.native as number, whole.bytes];
    this.#buffers.add(name);
    return {
      space,
      origin: 0n,
      bytes,
      usable,
      alignment: Math.max(16, context.integer(GL.SHADER_STORAGE_BUFFER_OFFSET_ALIGNMENT)),
      map(offset, size): GlBlock {
        const end = offset + 4 * Math.ceil(size / 4);
        if (end <= usable) return { native: name, bytes: size, start: size > 0 ? offset : 0 };
        throw new DeviceError(
          `This mapping ends at byte ${end}, and this OpenGL driver can use only ${usable} of the memory's ${bytes}.\n` +
            `  Have Vulkan allocate ${LLVMPIPE_SLACK} bytes more.`,
        );
      },
      release: () => {
        this.#buffers.delete(name);
        if (!context.usable) return;
        context.enter().glDeleteBuffers(1, Uint32Array.of(name));
        gl.glDeleteMemoryObjectsEXT(1, memory);
      },
    };
  }

  semaphore(fd: number): Semaphore {
    const context = this.#context;
    const names = new Uint32Array(1);
    const release = (): void => void (context.usable && context.enter().glDeleteSemaphoresEXT(1, names));
    const gl = context.enter();
    gl.glGenSemaphoresEXT(1, names);
    try {
      handOver(fd, true, (copy) => {
        gl.glImportSemaphoreFdEXT(names[0], GL.HANDLE_TYPE_OPAQUE_FD_EXT, copy);
        context.check('import that semaphore');
      });
    } catch (error) {
      release();
      throw error;
    }
    const queue = (on: GlQueue, call: 'glWaitSemaphoreEXT' | 'glSignalSemaphoreEXT'): void => {
      const buffers = Uint32Array.from(this.#buffers);
      context.enterFor(GL.BUFFER_UPDATE_BARRIER_BIT)[call](names[0], buffers.length, buffers, 0, null, null);
      on.submit('use a semaphore');
    };
    return {
      wait: (on) => queue(on as GlQueue, 'glWaitSemaphoreEXT'),
      signal(on) {
        queue(on as GlQueue, 'glSignalSemaphoreEXT');
        // Vulkan may wait for a binary semaphore only once its signal has been submitted.
        gl.glFlush();
      },
      release,
    };
  }
}
