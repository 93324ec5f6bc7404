/** The types that say which device arrays can stand for which parameters. */
import type { ArrayData, Compound, DeviceArray, DeviceList } from '../data/api.ts';
import type { ScalarType } from '../data/types.ts';
import type { ImageHandle } from '../images/api.ts';
import type { StructInstance } from '../records/api.ts';

type Indexed<Element> = { readonly [index: number]: Element };

/** One more than a rank. */
type Deeper<Rank> = Rank extends 1 | 2 | 3 | 4 | 5 | 6 | 7 ? [never, 2, 3, 4, 5, 6, 7, 8][Rank] : number;

export type RankOf<Shape> = Shape extends readonly number[] ? Shape['length'] : 1;

/** The typed array that `device.from` reads its data back into. */
export type DataFrom<Data, Rank = 1> = Data extends ArrayBufferView & {
  subarray(): unknown;
  map(...args: never[]): infer Own;
}
  ? Own
  : Data extends Indexed<infer Element>
    ? [Element] extends [number]
      ? Float64Array<ArrayBuffer>
      : [Element] extends [bigint]
        ? BigInt64Array<ArrayBuffer>
        : [Element] extends [Compound]
          ? Element[]
          : number extends Rank
            ? ArrayData
            : DataFrom<Element, Deeper<Rank>>
    : never;

type Depth<Data, Rank extends number = 1> =
  Data extends Indexed<infer Element>
    ? [Element] extends [number | bigint | Compound]
      ? Rank
      : number extends Rank
        ? number
        : Depth<Element, Deeper<Rank>>
    : never;

/** Numbers that are given for vectors have a rank that only their lengths tell. */
export type DepthOf<Data, Type> = [Type] extends [ScalarType] ? Depth<Data> : number;

/** The device arrays that are indexed as a parameter is. */
type ResidentFor<Parameter, Rank extends number = 1> = Parameter extends ArrayBufferView &
  ArrayLike<number | bigint>
  ? DeviceArray<Parameter, Rank>
  : Parameter extends readonly [unknown, ...unknown[]] | string
    ? never
    : number extends keyof Parameter
      ? [Parameter[number]] extends [number | bigint | boolean | null | Compound]
        ? | DeviceArray<ArrayLike<Parameter[number]>, Rank>
          | (Rank extends 1 ? DeviceList<ArrayLike<Parameter[number]>> : never)
        : number extends Rank
          ? never
          : ResidentFor<Parameter[number], Deeper<Rank>>
      : never;

/**
 * A parameter that takes only device arrays, so that the kernel can read their `shape`.
 *
 * @example
 * const clear = kernel((image: Shaped<number[][]>) => {
 *   const [height, width] = image.shape;
 *   for (const [y, x] of parallel(height, width)) image[y][x] = 0;
 * });
 */
export type Shaped<Indexing> = Indexing & { readonly shape: readonly number[]; readonly [shaped]?: Indexing };

declare const shaped: unique symbol;

/** What a launch takes for a parameter: its own type, with device arrays for arrays at any depth. */
export type Argument<Parameter> = Parameter extends (...args: never[]) => unknown
  ? Parameter
  : Parameter extends object
    ? typeof shaped extends keyof Parameter
      ? ResidentFor<NonNullable<Parameter[typeof shaped]>>
      : | Parameter
        | ResidentFor<Parameter>
        | (Parameter extends ArrayBufferView | StructInstance | ImageHandle ? never : Arguments<Parameter>)
    : Parameter;

export type Arguments<Parameters> = { [Key in keyof Parameters]: Argument<Parameters[Key]> };
