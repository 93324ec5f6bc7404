/**
 * Small scratch arrays for a device that uses host memory in place, at a tenth of the cost of device arrays. Calls may
 * reuse the bytes at once, as launches that share them run in order.
 */
import { f16, type ScalarType } from 'isokernel';
import { constructorOf } from './elements.ts';
import type { Typed } from './types.ts';

const BYTES = 2 ** 17;
const ALIGNMENT = 64;

let buffer: ArrayBuffer | undefined;
let top = 0;

/** What one call has taken. */
export class Arena {
  readonly #start = top;

  /** Undefined if there is no room. */
  take(type: ScalarType, length: number): Typed | undefined {
    const [start, end] = [top, top + Math.ceil((length * type.bytes) / ALIGNMENT) * ALIGNMENT];
    if (end > BYTES || type === f16) return undefined;
    top = end;
    return new (constructorOf(type))((buffer ??= new ArrayBuffer(BYTES)), start, length);
  }

  giveBack(): void {
    top = this.#start;
  }
}
