/** C functions as data, which the tests compare with the vendors' headers. */
import type { LibraryHandle } from 'koffi';

/** A handle, or an address on either side. */
export type Handle = bigint;

/** What is passed for each C type. A `uint64_t` also stands for a pointer that JavaScript holds as a number. */
interface Values {
  int: number;
  int64_t: number;
  uint: number;
  uint16_t: number;
  uint8_t: number;
  uint64_t: Handle | number;
  str: string;
  'const char **': readonly string[];
  'void *': ArrayBufferView | null;
  'int *': Int32Array;
  'float *': Float32Array;
  'uint64_t *': BigUint64Array;
}

type ParameterTypes = readonly (keyof Values)[];

export interface Signature {
  /** The first that the library has is used. */
  readonly symbols: readonly string[];
  readonly parameters: ParameterTypes;
  /** By default an `int`: the status, which is 0 for success. */
  readonly result?: 'str';
}

export type Signatures = Readonly<Record<string, Signature>>;

type Arguments<Types extends ParameterTypes> = {
  -readonly [N in keyof Types]: Values[Types[N] & keyof Values];
};

export type Bound<Table extends Signatures> = {
  readonly [Name in keyof Table]: (
    ...values: Arguments<Table[Name]['parameters']>
  ) => Table[Name] extends { result: 'str' } ? string : number;
};

export const signature = <const Types extends ParameterTypes>(
  symbols: string | readonly string[],
  ...parameters: Types
): { symbols: readonly string[]; parameters: Types } => ({ symbols: [symbols].flat(), parameters });

/** Throws if the library lacks one of the functions. */
export function bind<Table extends Signatures>(library: LibraryHandle, table: Table): Bound<Table> {
  const entries = Object.entries(table).map(([name, { symbols, parameters, result = 'int' }]) => {
    for (const symbol of symbols) {
      try {
        return [name, library.func(symbol, result, [...parameters])];
      } catch {
        continue;
      }
    }
    throw new Error(`it has no ${symbols[0]}`);
  });
  return Object.fromEntries(entries);
}

/** The text in a buffer that C has filled. */
export const textOf = (buffer: Buffer): string => buffer.toString().split('\0')[0];
