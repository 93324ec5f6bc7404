/** The `sycl` device: a oneAPI runtime, through a shim, with unified shared memory. */
import { join } from 'node:path';
import { koffi } from '../koffi.ts';
import type { Artifact } from '../../device/artifact.ts';
import type { Capabilities, GpuDriver, GpuKind, GpuTarget, Module } from '../../device/driver.ts';
import type { Block, GpuQueue, Place } from '../../device/queue.ts';
import { atAddress, fitting, type Foreign, type Source } from '../../device/sharing.ts';
import { DeviceError } from '../../diagnostics/errors.ts';
import { Cache } from '../cache/cache.ts';
import { loadEach } from '../libraries.ts';
import { type Binary, Compiler } from './compiler.ts';
import { capabilitiesOf, type Facts, gpuOf, TYPICAL } from './features.ts';
import { findOneApi, type OneApi } from './oneapi.ts';
import { type Kernel, SyclQueue, type UsmBlock } from './queue.ts';
import { loadShim, resultOf, type Shim } from './shim.ts';

interface Runtime {
  readonly oneApi: OneApi;
  readonly shim: Shim;
  readonly compiler: Compiler;
}

/** A program that the device has built, and how many modules use it. */
interface Bundle {
  readonly handle: bigint;
  users: number;
}

export class SyclDriver implements GpuDriver {
  readonly target: GpuTarget;
  readonly description: string;
  readonly capabilities: Capabilities;
  readonly architectures: readonly string[];
  readonly compiler: Compiler;
  readonly #shim: Shim;
  readonly #device: bigint;
  readonly #hasHostAtomics: boolean;
  readonly #bundles = new Map<string, Bundle>();
  /** The first reading of the clock, taken from the others so that they are exact as numbers. */
  #epoch: bigint | undefined;

  constructor({ shim, compiler }: Runtime, index: number) {
    this.#shim = shim;
    this.#device = resultOf(shim.open, index);
    const text = Buffer.alloc(4096);
    shim.describe(this.#device, text, text.length);
    const facts: Facts = JSON.parse(text.toString('utf8', 0, text.indexOf(0)));
    this.compiler = compiler;
    this.#hasHostAtomics = facts.hostAtomics === 1;
    this.architectures = facts.gpu ? ['gpu', 'gpu-f32', 'cpu'] : ['cpu', 'gpu', 'gpu-f32'];
    this.target = { language: 'sycl', gpu: gpuOf(facts) };
    this.description = `${facts.name.trim()}, SYCL on ${facts.driver}`;
    this.capabilities = capabilitiesOf(facts);
  }

  allocate(bytes: number, place: Place): UsmBlock | undefined {
    const isHost = place === 'host';
    const native = resultOf(this.#shim.allocate, this.#device, bytes, isHost);
    if (native === 0n) return undefined;
    return { bytes, native, isHost, view: isHost ? new Uint8Array(koffi.view(native, bytes)) : undefined };
  }

  release(block: Block): void {
    this.#shim.free(this.#device, block.native);
  }

  /** SYCL does not tell the size of an allocation, only whether an address is in one. */
  importMemory(source: Source): Foreign {
    const pointer = source.handle as bigint;
    const reaches = (offset: number): boolean =>
      resultOf(this.#shim.reaches, this.#device, pointer + BigInt(offset)) !== 0n;
    if (!reaches(0))
      throw new DeviceError(
        `0x${pointer.toString(16)} is not unified shared memory of this device's default context.`,
      );
    // Bisects, trying the whole first.
    let [size, tooMuch] = [1, source.byteLength! + 1];
    for (let next = tooMuch - 1; next > size; next = Math.floor((size + tooMuch) / 2)) {
      if (reaches(next - 1)) size = next;
      else tooMuch = next;
    }
    const bytes = fitting(source, size, 'the memory from that pointer on');
    const alignment = this.target.gpu.wideAccesses ? 16 : 4;
    const isHost = resultOf(this.#shim.is_host, this.#device, pointer) !== 0n;
    return atAddress(pointer, bytes, alignment, (native, length): UsmBlock => ({
      native,
      bytes: length,
      isHost,
    }));
  }

  openQueue(): GpuQueue {
    const memory = {
      allocate: (bytes: number) => this.allocate(bytes, 'host'),
      release: (block: Block) => this.release(block),
    };
    return new SyclQueue(this.#shim, this.#device, memory, (time) => Number(time - (this.#epoch ??= time)));
  }

  load(artifact: Artifact): Module {
    const binary = this.compiler.binaryOf(artifact);
    const bundle = this.#bundleOf(binary);
    const pipelines: Kernel[] = [];
    const release = (): void => {
      for (const { handle } of pipelines) this.#shim.drop_kernel(handle);
      bundle.users--;
    };
    bundle.users++;
    try {
      for (const { name, groupSize, words, buffers } of artifact.plan!.dispatches) {
        pipelines.push({
          name,
          groupSize,
          words,
          onDevice: buffers.flatMap(({ atomic }, at) => (atomic && !this.#hasHostAtomics ? at : [])),
          handle: resultOf(this.#shim.kernel, bundle.handle, binary.prefix + name),
        });
      }
    } catch (error) {
      release();
      throw error;
    }
    return { pipelines, release };
  }

  close(): void {
    this.#unload(() => true);
    this.#shim.close(this.#device);
  }

  /** An idle program stays until another is built, as it may hold the next artifact too. */
  #bundleOf({ key, spirv }: Binary): Bundle {
    if (!this.#bundles.has(key)) {
      this.#unload(({ users }) => users === 0);
      this.#bundles.set(key, {
        handle: resultOf(this.#shim.load, this.#device, spirv, spirv.length),
        users: 0,
      });
    }
    return this.#bundles.get(key)!;
  }

  #unload(test: (bundle: Bundle) => boolean): void {
    for (const [key, bundle] of this.#bundles) {
      if (!test(bundle)) continue;
      this.#bundles.delete(key);
      this.#shim.unload(bundle.handle);
    }
  }
}

let loaded: Runtime | undefined;

/** A process can hold only one SYCL runtime, so the first that loads is kept. */
function runtime(): Runtime {
  if (loaded) return loaded;
  const [oneApi, cache] = [findOneApi(), new Cache()];
  return (loaded = { oneApi, shim: loadShim(oneApi, cache), compiler: new Compiler(oneApi, cache) });
}

/** The runtime passes over a back end that does not load, and says nothing. */
function whyNoDevice({ root }: OneApi): string {
  const problems: string[] = [];
  const [threads] = loadEach([join(root, 'lib/libtbb.so.12')], problems);
  if (!threads && /GLIBCXX|CXXABI/.test(problems.join())) {
    return `Its CPU runtime needs a newer libstdc++ than the one that Node started with. Start Node with LD_PRELOAD=${join(root, 'lib/libstdc++.so.6')}, or use conda-forge's \`nodejs\`.`;
  }
  const { ONEAPI_DEVICE_SELECTOR: selector } = process.env;
  if (selector) return `ONEAPI_DEVICE_SELECTOR is "${selector}", which may hide them.`;
  return "Run oneAPI's setvars.sh, and install your card's Level Zero or OpenCL driver. `sycl-ls` lists what the runtime sees.";
}

function count(): number {
  const { oneApi, shim } = runtime();
  const devices = Number(resultOf(shim.count));
  if (devices === 0)
    throw new DeviceError(`The oneAPI in ${oneApi.root} finds no device.\n  ${whyNoDevice(oneApi)}`);
  return devices;
}

function open(index: number): SyclDriver {
  const devices = count();
  if (index >= devices)
    throw new DeviceError(`There is no sycl:${index}. SYCL finds ${devices}, numbered from 0.`);
  return new SyclDriver(runtime(), index);
}

export const sycl = {
  target: { language: 'sycl', gpu: gpuOf(TYPICAL) },
  open: async (index) => open(index),
  openSync: open,
  count: async () => count(),
} satisfies GpuKind;
