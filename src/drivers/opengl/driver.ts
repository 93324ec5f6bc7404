/** The `opengl` device: compute shaders through EGL, with no window system. */
import type { Artifact } from '../../device/artifact.ts';
import type { Capabilities, GpuDriver, GpuKind, GpuTarget, Module } from '../../device/driver.ts';
import type { Block, GpuQueue, Place } from '../../device/queue.ts';
import type { Foreign, Semaphore, Source } from '../../device/sharing.ts';
import { isMainThread } from '../system.ts';
import { DeviceError } from '../../diagnostics/errors.ts';
import { INSTALL, loadApi } from './api.ts';
import { createBuffer, deleteBuffer } from './buffers.ts';
import { GL } from './constants.ts';
import { Context } from './context.ts';
import { listDisplays } from './displays.ts';
import { Imports } from './external.ts';
import { BASELINE } from './baseline.ts';
import { describeGpu, hasClock, isHardware } from './features.ts';
import { checkLoops } from './loop-check.ts';
import { createProgram, deleteProgram, type Program } from './programs.ts';
import { GlQueue } from './queue.ts';

class GlDriver implements GpuDriver {
  readonly target: GpuTarget;
  readonly description: string;
  readonly capabilities: Capabilities;
  readonly #context: Context;
  readonly #epoch: number;
  readonly #imports: Imports;
  #hostBlocks = 0;

  constructor(context: Context) {
    const gl = context.enter();
    const renderer: string = gl.glGetString(GL.RENDERER);
    const hardware = isHardware(renderer);
    this.#context = context;
    this.#imports = new Imports(context);
    this.#epoch = context.integer(GL.TIMESTAMP);
    this.description = `${renderer}, OpenGL ${gl.glGetString(GL.VERSION)}`;
    if (!context.extensions.has('GL_ARB_buffer_storage')) {
      throw new DeviceError(`${this.description} lacks GL_ARB_buffer_storage.\n  ${INSTALL}`);
    }
    this.target = { language: 'glsl', gpu: describeGpu(context, hardware) };
    this.capabilities = {
      hardware,
      f64: true,
      ieee: true,
      blocking: true,
      hostMemory: true,
      overlap: false,
      nativeGraphs: false,
      clock: hasClock(context),
      textureHardware: false,
      arrayBytes: context.integer(GL.MAX_SHADER_STORAGE_BLOCK_SIZE),
      externalMemory: context.extensions.has('GL_EXT_memory_object_fd') ? ['opaque-fd'] : [],
      exportedMemory: [],
      externalSemaphores: context.extensions.has('GL_EXT_semaphore_fd') ? ['opaque-fd'] : [],
    };
    context.check('describe itself');
    checkLoops(context, this);
    if (!isMainThread()) process.once('exit', this.#abandon);
  }

  allocate(bytes: number, place: Place): Block | undefined {
    const block = createBuffer(this.#context, bytes, place);
    if (block?.view) this.#hostBlocks++;
    return block;
  }

  release(block: Block): void {
    if (block.view) this.#hostBlocks--;
    deleteBuffer(this.#context, block);
  }

  importMemory(source: Source): Foreign {
    return this.#imports.memory(source);
  }

  importSemaphore(_: unknown, fd: number): Semaphore {
    return this.#imports.semaphore(fd);
  }

  openQueue(): GpuQueue {
    const { parameterBytes } = this.target.gpu;
    return new GlQueue(this.#context, {
      bindingBytes: this.capabilities.arrayBytes,
      parameterBytes,
      epoch: this.#epoch,
    });
  }

  load({ code, plan }: Artifact): Module {
    const pipelines: Program[] = [];
    const release = (): void =>
      pipelines.splice(0).forEach((program) => deleteProgram(this.#context, program));
    try {
      for (const { name, text, words } of plan!.dispatches) {
        pipelines.push(createProgram(this.#context, name, code.slice(...text), words));
      }
    } catch (error) {
      release();
      throw error;
    }
    return { pipelines: [...pipelines], release };
  }

  close(): void {
    process.off('exit', this.#abandon);
    this.#context.destroy();
  }

  /** A context would outlive its worker thread. One with mapped memory must, as later listeners may touch that. */
  readonly #abandon = (): void => {
    if (this.#hostBlocks === 0) this.close();
  };
}

function open(index: number): GpuDriver {
  const api = loadApi();
  const displays = listDisplays(api);
  if (index >= displays.length) {
    throw new DeviceError(`There is no opengl:${index}. EGL finds ${displays.length}, numbered from 0.`);
  }
  const context = new Context(api, displays[index]);
  try {
    return new GlDriver(context);
  } catch (error) {
    context.destroy();
    throw error;
  }
}

export const opengl: GpuKind = {
  target: { language: 'glsl', gpu: BASELINE },
  open: async (index) => open(index),
  openSync: open,
  count: async () => listDisplays(loadApi()).length,
};
