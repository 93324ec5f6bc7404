/** The public face of the fields of a layout tree. */
import type { ArrayData, DeviceArray, Disposes } from './api.ts';
import type { DataOf } from './types.ts';

export interface FieldsOptions {
  /** How many bytes of blocks the pools of `pointer` nodes start with, in all. By default 4 MiB. */
  readonly capacity?: number | undefined;
}

/**
 * A device array whose elements lie as its layout tree says. It cannot be resized or viewed.
 *
 * @example
 * const { mass } = device.fields(layout(pointer([64, 64], dense([8, 8], place({ mass: f32 })))));
 * await scatter(particles, mass);
 * console.log(await mass.countActive());
 * mass.deactivateAll();
 */
export interface DeviceField<
  Data extends ArrayData = ArrayData,
  Rank extends number = number,
> extends DeviceArray<Data, Rank> {
  /** Waits for earlier work, and gives the number of active cells. */
  countActive(): Promise<number>;
  /** Waits for earlier work, and gives the active cells in order: the indices of each, end to end, and their values. */
  readActive(): Promise<{ indices: Int32Array; values: Data }>;
  /** For a field under `dynamic`: waits for earlier work, and gives the length of each innermost list. */
  lengths(): Promise<Int32Array>;
  /**
   * Queues the emptying of the outermost sparse node around the field, and so of every field under that. With no such
   * node, it zeroes the field.
   */
  deactivateAll(): void;
}

/** An item for each extent of a field. */
type AxesIn<Field> = Field extends {
  axes: infer Axes extends readonly unknown[];
  rest: infer Rest extends readonly unknown[];
}
  ? [...Axes, ...Rest] extends readonly []
    ? [number]
    : [...Axes, ...Rest]
  : unknown[];

type DataIn<Field> = Field extends { type: infer Type } ? Extract<DataOf<Type>, ArrayData> : never;

type Rows<Item, Axes> = Axes extends readonly [unknown, ...infer Inner] ? Rows<Item, Inner>[] : Item;

/** A field's cells, which only a kernel that captures it can reach. */
type Cells<Item, Axes> = Axes extends readonly [unknown, ...infer Inner]
  ? { [index: number]: Rows<Item, Inner> }
  : unknown;

type FieldFor<Field> = DeviceField<DataIn<Field>, AxesIn<Field>['length']> &
  Cells<DataIn<Field>[number], AxesIn<Field>>;

/** What `device.fields` gives: each field by its name. `free` frees them all, unless a field has that name. */
export type DeviceFields<Declared> = { readonly [Name in keyof Declared]: FieldFor<Declared[Name]> } & Omit<
  { free(): void },
  keyof Declared
> &
  Disposes;
