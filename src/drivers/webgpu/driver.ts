/** The `webgpu` and `metal` devices. */
import type { Artifact } from '../../device/artifact.ts';
import type { Capabilities, GpuDriver, GpuKind, GpuTarget, Module } from '../../device/driver.ts';
import type { Fence, GpuQueue, Place } from '../../device/queue.ts';
import type { ExternalMemoryType, Foreign, Source } from '../../device/sharing.ts';
import { DeviceError } from '../../diagnostics/errors.ts';
import { adopt, connect, type Connection, findAdapters, type Flavour } from './adapters.ts';
import { Bytes } from './bytes.ts';
import { Clock } from './clock.ts';
import { Downloads } from './downloads.ts';
import { importBuffer, transfersOf } from './external.ts';
import { Failures, type Fallible, OutOfMemory } from './failures.ts';
import { USAGE } from './flags.ts';
import { BASELINE, capabilitiesOf, describe, targetOf } from './limits.ts';
import { checkLoops } from './loop-check.ts';
import { Program } from './programs.ts';
import { Screen } from './screen.ts';
import { type Buffer, Stream } from './stream.ts';
import { Textures } from './textures.ts';

/** The last three let a renderer draw straight from an array. */
const ARRAY_USAGE =
  USAGE.storage | USAGE.copySource | USAGE.copyDestination | USAGE.vertex | USAGE.index | USAGE.indirect;

class WebGpuDriver implements GpuDriver {
  readonly target: GpuTarget;
  readonly description: string;
  readonly capabilities: Capabilities;
  private readonly connection: Connection;
  private readonly failures: Failures;
  private readonly stream: Stream;
  private readonly bytes: Bytes;
  private readonly downloads: Downloads;
  private readonly gpuTextures: Textures;
  private readonly largestBuffer: number;
  private readonly wholes = new WeakMap<GPUBuffer, Buffer>();
  /** Each is destroyed with the last of its imports. */
  private readonly exportables = new WeakMap<GPUBuffer, { imports: number }>();
  private clock: Clock | undefined;
  private screen: Screen | undefined;
  private lastId = 0;
  private readonly nextId = (): number => ++this.lastId;

  constructor(connection: Connection) {
    const { device, dawn } = connection;
    this.connection = connection;
    this.target = targetOf(device);
    this.description = describe(device) + (dawn ? ', through Dawn' : '');
    this.capabilities = capabilitiesOf(device);
    this.largestBuffer = device.limits.maxBufferSize;
    this.failures = new Failures(connection);
    this.stream = new Stream(device, this.failures);
    this.bytes = new Bytes(this.stream);
    this.downloads = new Downloads(this.stream);
    this.gpuTextures = new Textures(this.stream, this.nextId);
  }

  static async open(connection: Connection): Promise<WebGpuDriver> {
    const driver = new WebGpuDriver(connection);
    try {
      if (/llvmpipe/i.test(driver.description)) await checkLoops(driver.stream, driver);
    } catch (error) {
      driver.close();
      throw error;
    }
    return driver;
  }

  allocate(bytes: number, place: Place): Buffer | undefined {
    if (place === 'host')
      throw new DeviceError('WebGPU has no memory that both kernels and the host can reach.');
    if (bytes > this.largestBuffer) {
      throw new DeviceError(
        `A buffer of ${bytes} bytes is too large for this device, whose largest is ${this.largestBuffer} bytes.`,
      );
    }
    const outcome: Fallible = {};
    try {
      const create = (): GPUBuffer =>
        this.connection.device.createBuffer({ size: bytes, usage: ARRAY_USAGE });
      const native = this.failures.watch(`allocating ${bytes} bytes`, create, outcome);
      const block = Object.assign(outcome, { bytes, native, id: ++this.lastId, batch: 0 });
      this.wholes.set(native, block);
      return block;
    } catch (error) {
      if (error instanceof OutOfMemory) return undefined;
      throw error;
    }
  }

  release(block: Buffer): void {
    block.native.destroy();
  }

  importMemory(source: Source): Foreign {
    if (source.layout) return this.gpuTextures.import(source);
    const [native, { nextId }] = [source.handle as GPUBuffer, this];
    if (!this.wholes.has(native))
      this.wholes.set(native, { native, bytes: native.size, id: nextId(), batch: 0 });
    const foreign = importBuffer(source, this.wholes.get(native)!, this.connection.device, nextId);
    const exportable = this.exportables.get(native);
    if (!exportable) return foreign;
    exportable.imports++;
    return { ...foreign, release: () => void (--exportable.imports === 0 && native.destroy()) };
  }

  /** A new buffer is zeroed with no command, which the owner of the `GPUDevice` could get ahead of. */
  allocateExportable(type: ExternalMemoryType, byteLength: number): Foreign {
    const block = this.allocate(4 * Math.ceil(byteLength / 4), 'device');
    if (!block) throw new DeviceError(`This device has no room for a buffer of ${byteLength} bytes.`);
    this.exportables.set(block.native, { imports: 0 });
    return this.importMemory({ type, handle: block.native, byteLength });
  }

  load({ code, plan }: Artifact): Module {
    const pipelines = plan!.dispatches.map((one) => new Program(this.stream, code.slice(...one.text), one));
    // Pipelines have no `destroy`, and go when they are collected.
    return { pipelines, release: () => {} };
  }

  private checkBindable(buffers: readonly Buffer[]): void {
    const { arrayBytes } = this.capabilities;
    for (const { bytes } of buffers) {
      if (bytes <= arrayBytes) continue;
      throw new DeviceError(
        `A kernel cannot use an array of ${bytes} bytes on this device, which binds at most ${arrayBytes} bytes.`,
      );
    }
  }

  /** `reported.upTo` is the moment up to which the queue's failures have been thrown. */
  private fence(timed: boolean, reported: { upTo: number }): Fence {
    const { failures, stream, downloads } = this;
    const nanoseconds =
      timed && this.capabilities.clock ? (this.clock ??= new Clock(stream, downloads)).read() : undefined;
    let reached = false;
    // A lost device takes no commands, and has nothing left to wait for.
    const finished = (failures.lost ? Promise.resolve() : downloads.finish()).then(() => (reached = true));
    const [from, to] = [reported.upTo, failures.now];
    return {
      reached: () => reached,
      async wait() {
        await finished;
        const failure = failures.between(from, to);
        if (!failure) return;
        reported.upTo = Math.max(reported.upTo, to);
        throw failure;
      },
      ...(nanoseconds && { nanoseconds }),
      release: () => {},
    };
  }

  openQueue(): GpuQueue {
    const { stream, downloads } = this;
    const reported = { upTo: this.failures.now };
    return {
      ...transfersOf(this.bytes, this.gpuTextures, (from, offset, into) =>
        downloads.read(stream.commands(from), from.native, offset, into),
      ),
      dispatch: (program: Program, groups, buffers: readonly Buffer[], parameters) => {
        this.checkBindable(buffers);
        (buffers.some(({ whole, texels }) => whole ?? texels) ? program.fitFor(buffers) : program).run(
          groups,
          buffers,
          parameters,
        );
      },
      present: (from: Buffer, picture, canvas) => {
        this.checkBindable([from]);
        (this.screen ??= new Screen(stream)).present(from, picture, canvas);
      },
      fence: (timed = false) => this.fence(timed, reported),
      // The queues share one stream, so each already follows the others.
      after: () => {},
      close: () => {},
    };
  }

  close(): void {
    this.stream.submit();
    this.downloads.close();
    this.clock?.close();
    this.stream.ring.destroy();
    if (this.connection.owned) this.connection.device.destroy();
    this.failures.close();
  }
}

const kind = (flavour: Flavour): GpuKind => ({
  target: BASELINE,
  open: async (index, { device } = {}) =>
    WebGpuDriver.open(device === undefined ? await connect(flavour, index) : adopt(device)),
  count: async () => (await findAdapters(flavour)).length,
});

export const webgpu = kind('webgpu');
export const metal = kind('metal');
