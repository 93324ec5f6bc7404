/** One thing for `k.check` to compare, and how far its floats may differ at least. */
export interface Observation {
  readonly name: string;
  readonly value: unknown;
  readonly tolerance?: number;
}

/** For the device arrays whose elements are an encoding: what their bytes stand for. */
export const observers = new WeakMap<object, (bytes: Uint8Array) => Observation[]>();
