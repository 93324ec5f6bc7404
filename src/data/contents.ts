/** What a device array holds for the time being. Queued work keeps this, so the handle can be resized or freed. */
import type { Engine } from '../device/engine.ts';
import { Allocation } from '../device/pool.ts';
import type { Place } from '../device/queue.ts';
import { DeviceError } from '../diagnostics/errors.ts';
import type { TypedArray } from '../ir/views.ts';
import { sizeOf } from './host-data.ts';
import type { Codec } from './types.ts';

/** The bytes as the entry of a kernel on this device takes them. */
export function operandOf(engine: Engine, codec: Codec, bytes: Uint8Array): TypedArray {
  return engine.driver.target.language === 'js' ? codec.viewOf(bytes) : codec.scalarsOf(bytes);
}

export class Contents {
  readonly engine: Engine;
  readonly codec: Codec;
  readonly shape: readonly number[];
  /** How many elements there are, and how many scalars. */
  readonly size: number;
  readonly length: number;
  readonly allocation: Allocation;
  /** The byte where it starts in that. Only a region of records is not the whole of its allocation. */
  readonly start: number;
  /** What it is a part or a view of. */
  readonly whole: Contents | undefined;
  /** The elements in place, where the host can reach them. */
  readonly bytes: Uint8Array | undefined;
  /** Those, for a kernel that runs on the host. */
  readonly view: TypedArray | undefined;

  /** Takes memory, with any contents, unless it is given a mapping of external memory or is a part of other contents. */
  constructor(
    engine: Engine,
    codec: Codec,
    shape: readonly number[],
    place: Place | Allocation | { readonly whole: Contents; readonly start: number },
  ) {
    this.engine = engine;
    this.codec = codec;
    this.shape = shape;
    this.size = sizeOf(shape);
    this.length = this.size * codec.components;
    const bytes = this.size * codec.bytes;
    const part = typeof place === 'object' && 'whole' in place ? place : undefined;
    this.allocation =
      part?.whole.allocation ??
      (place instanceof Allocation ? place : engine.pool.allocate(bytes, place as Place));
    this.whole = part?.whole;
    this.start = part?.start ?? 0;
    this.bytes = this.allocation.block.view?.subarray(this.start, this.start + bytes);
    this.view = this.bytes && operandOf(engine, codec, this.bytes);
  }

  /** Whether other threads or processes may be using its elements during a launch. */
  get isShared(): boolean {
    return !!this.allocation.giveBack;
  }

  /** For a call that would move it to new memory. */
  requireOwn(): void {
    if (this.isShared)
      throw new DeviceError('An array in external memory cannot change its size. Map the memory again.');
  }

  free(): void {
    const { engine, allocation } = this;
    engine.tidy(() => engine.pool.free(allocation));
  }
}
