/**
 * Pipelines, and how they are bound. Everything is in group 0: the parameters are a uniform structure at binding 0, with
 * a word of zero after them, and the buffers follow from 1 on. A buffer that is not written is bound for reading only.
 */
import type { Dispatch } from '../../device/plan.ts';
import type { Pipeline } from '../../device/queue.ts';
import type { DeviceError } from '../../diagnostics/errors.ts';
import type { Fallible } from './failures.ts';
import { COMPUTE_STAGE } from './flags.ts';
import type { Buffer, Stream } from './stream.ts';
import { type BindingKind, withTexture } from './texels.ts';

/** How many sets of buffers a pipeline remembers. */
const REMEMBERED = 64;

/** The part of a buffer that a dispatch sees. */
export interface Window {
  readonly offset: number;
  readonly size: number;
}

type Signature = Pick<Dispatch, 'name' | 'words'> & {
  readonly buffers: readonly { readonly written: boolean; readonly entry?: BindingKind | undefined }[];
};

export class Program implements Pipeline, Fallible {
  readonly name: string;
  failure: DeviceError | undefined;
  private readonly stream: Stream;
  private readonly words: number;
  private readonly layout: GPUBindGroupLayout;
  private readonly pipeline: GPUComputePipeline;
  private readonly remembered = new Map<string, GPUBindGroup>();

  private readonly code: string;
  private readonly signature: Signature;
  private readonly fitted = new Map<string, Program>();

  constructor(stream: Stream, code: string, signature: Signature) {
    const { name, words, buffers } = signature;
    const { device, failures } = stream;
    this.name = name;
    this.stream = stream;
    this.words = words;
    this.code = code;
    this.signature = signature;
    const kinds: BindingKind[] = [
      { buffer: { type: 'uniform', hasDynamicOffset: true } },
      ...buffers.map(
        ({ written, entry }): BindingKind =>
          entry ?? { buffer: { type: written ? 'storage' : 'read-only-storage' } },
      ),
    ];
    const create = (): [GPUBindGroupLayout, GPUComputePipeline] => {
      const layout = device.createBindGroupLayout({
        entries: kinds.map((kind, binding) => ({ binding, visibility: COMPUTE_STAGE, ...kind })),
      });
      const pipeline = device.createComputePipeline({
        label: name,
        layout: device.createPipelineLayout({ bindGroupLayouts: [layout] }),
        compute: { module: device.createShaderModule({ code }), entryPoint: name },
      });
      return [layout, pipeline];
    };
    [this.layout, this.pipeline] = failures.watch(`compiling \`${name}\``, create, this);
  }

  private bind(buffers: readonly Buffer[], windows: readonly Window[] = []): GPUBindGroup {
    const { device, failures, ring } = this.stream;
    const resources: GPUBindingResource[] = [
      { buffer: ring, size: 16 * Math.ceil((this.words + 1) / 4) },
      ...buffers.map(
        ({ native, window, texels }, at) => texels?.view ?? { buffer: native, ...(windows[at] ?? window) },
      ),
    ];
    return failures.watch(`binding the buffers of \`${this.name}\``, () =>
      device.createBindGroup({
        layout: this.layout,
        entries: resources.map((resource, binding) => ({ binding, resource })),
      }),
    );
  }

  private bindWhole(buffers: readonly Buffer[]): GPUBindGroup {
    let key = '';
    for (const { id } of buffers) key += `${id},`;
    let bindings = this.remembered.get(key);
    if (!bindings) {
      if (this.remembered.size === REMEMBERED) this.remembered.delete(this.remembered.keys().next().value!);
      this.remembered.set(key, (bindings = this.bind(buffers)));
    }
    return bindings;
  }

  /**
   * Itself for mappings of external memory. Some may be textures, and a dispatch cannot bind one buffer both for
   * reading only and for writing, even in two separate windows.
   */
  fitFor(buffers: readonly Buffer[]): Program {
    const uses = this.signature.buffers;
    const written = buffers.map((one) =>
      buffers.some((other, at) => uses[at].written && other.native === one.native),
    );
    if (written.every((one, at) => one === uses[at].written && !buffers[at].texels)) return this;
    const key = buffers
      .map(({ texels: one }, at) =>
        one ? [one.format.name, one.levels, one.texture.dimension, one.texture.usage] : written[at],
      )
      .join();
    if (!this.fitted.has(key)) {
      let { code } = this;
      const kinds = buffers.map(({ texels }, at): Signature['buffers'][number] => {
        const start = `@binding(${at + 1}) var<storage, read`;
        let entry;
        if (texels) [code, entry] = withTexture(code, at + 1, texels, this.stream.device);
        else if (written[at]) code = code.replace(`${start}>`, `${start}_write>`);
        return { written: written[at], entry };
      });
      this.fitted.set(key, new Program(this.stream, code, { ...this.signature, buffers: kinds }));
    }
    return this.fitted.get(key)!;
  }

  run(groups: number, buffers: readonly Buffer[], parameters: ArrayLike<number>, windows?: Window[]): void {
    if (this.failure) throw this.failure;
    const bindings = windows ? this.bind(buffers, windows) : this.bindWhole(buffers);
    this.stream.dispatch(this.pipeline, bindings, buffers, groups, parameters, this.words);
  }
}
