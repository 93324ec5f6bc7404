/** A field on a device, as far as the compiler and a launcher look. */
import type { Arrangement } from './arrangement.ts';
import type { Field } from './plan.ts';

/** Where a field is for the time being. */
export interface Placement {
  /** The same object for the fields of one buffer, and for no others. */
  readonly arrangement: Arrangement;
  readonly field: Field;
  /** `Tree.key`. */
  readonly key: string;
  /** What a kernel is told: the `step` of each pool. */
  readonly extents: { readonly shape: readonly number[] };
}

/** The state of a field's handle, which users never see. */
export interface Plot {
  readonly placement: Placement;
  /** False while it is mapped, and once it is freed. */
  readonly isUsable: boolean;
  /** `copyTo`, where this field is one of the two. */
  copy(target: unknown, source: unknown, options: object): Promise<void> | void;
}

export const plots = new WeakMap<object, Plot>();

/** What a launch may use of a value. Undefined if it is not a live field. */
export function boundOfField(value: unknown): Placement | undefined {
  const plot = plots.get(value as object);
  return plot?.isUsable ? plot.placement : undefined;
}
