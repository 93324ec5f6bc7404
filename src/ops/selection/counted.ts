/** Results whose length the data decides. They are written into room for the most, and cut once the count is known. */
import { i32, library, type ScalarType } from 'isokernel';
import { type Call, Later } from '../core/call.ts';
import { INDEX_TYPES } from '../core/elements.ts';
import { type Flat, isDeviceArray, type Tensor } from '../core/tensor.ts';
import type { HostTensor, Output } from '../core/types.ts';

export interface CountOptions {
  /** An array of one i32 or u32, which gets the length of the result. `enqueue` needs it, as it cannot cut the result. */
  readonly count?: Output | undefined;
}

function firstOf(count: Flat): number {
  return count[0];
}

/** An array of the operator's own gives up its spare room. The user's is left as it is. */
function cut(array: unknown, length: number, isOwn: boolean): unknown {
  if (ArrayBuffer.isView(array)) {
    const items = array as Flat;
    return length === items.length ? items : isOwn ? items.slice(0, length) : items.subarray(0, length);
  }
  if (!isDeviceArray(array)) return { data: cut((array as HostTensor).data, length, isOwn), shape: [length] };
  if (!isOwn) return 'readActive' in array ? array : array.view({ shape: length });
  array.resize(length);
  return array;
}

export class Counted {
  readonly count: Tensor;
  readonly #call: Call;
  readonly #most: number;
  readonly #own = new Set<Tensor>();
  #length: Later<number> | undefined;

  constructor(call: Call, count: unknown, most: number) {
    if (count === undefined && call.mode === 'enqueue')
      throw new TypeError(
        `\`${call.name}.enqueue\` needs \`{ count }\`: a device array of one i32, for the length of the result.`,
      );
    this.count = count === undefined ? call.scratch(i32, 1) : call.output(count, INDEX_TYPES, [1], 'count');
    this.#call = call;
    this.#most = most;
  }

  /** The user's array may be of any length. If that is too little, the launch faults. */
  output(given: unknown, types: readonly ScalarType[], name = 'out'): Tensor {
    const call = this.#call;
    const out = given === undefined ? call.output(given, types, [this.#most], name) : call.inout(name, given);
    call.requireType(out, types);
    call.requireApart(this.count, out);
    if (given === undefined) this.#own.add(out);
    return out;
  }

  /** Call it after the last launch. */
  result(out: Tensor): Tensor | Later<unknown> {
    if (this.#call.mode === 'enqueue') return out;
    const length = (this.#length ??= this.#call.evaluate(firstOf, this.count.data));
    return new Later(() => cut(out.own, length.get(), this.#own.has(out)));
  }
}

library(() => ({ firstOf }));
