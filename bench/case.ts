/** What a benchmark is: a kernel, its inputs, and how close an answer must be. */

export type NumberArray =
  Float32Array | Float64Array | Int32Array | Uint32Array | Int16Array | Uint16Array | Int8Array | Uint8Array;
export type Argument = number | NumberArray;
export type Body = (...args: unknown[]) => number | void;

/** A value passes within `absolute + relative * |expected|` of plain JavaScript, which computes in f64. */
export interface Tolerance {
  readonly absolute?: number;
  readonly relative?: number;
  /** The share of an array that may miss, where one rounding can change which branch is taken. */
  readonly outliers?: number;
  readonly reason: string;
}

/** Picks the size that is timed, or the tiny one that shows the cost of compiling alone. */
export type Scale = (full: number, tiny: number) => number;

export const fullSize: Scale = (full) => full;
export const tinySize: Scale = (_, tiny) => tiny;
/** Takes no time to run, and is large enough to compile to the same code as the full size. */
export const smallSize: Scale = (full, tiny) => Math.min(full, 16 * tiny);

export interface Case<Args extends unknown[] = unknown[], Inputs extends unknown[] = Argument[]> {
  /** The peers' functions have the same name, with underscores for hyphens. */
  readonly name: string;
  readonly size: string;
  readonly body: (...args: Args) => number | void;
  /** Every helper that the body reaches, so that it can be rebuilt from text outside its module. */
  readonly helpers?: Readonly<
    Record<string, ((...args: never[]) => unknown) | (new (...args: never[]) => unknown)>
  >;
  /** For a kernel that has no float array to take its precision from. */
  readonly precision?: 'f32';
  readonly inputs: (scale: Scale) => [...NoInfer<Inputs>];
  /** For a body that takes objects or rows: makes them, once, as views of the inputs. The peers get the inputs. */
  readonly arrange?: (...inputs: Inputs) => [...NoInfer<Args>];
  readonly tolerance: Tolerance;
}

/** Checks the inputs against the body's parameters, then forgets their types so that cases fit in one list. */
export const defineCase = <Args extends unknown[], Inputs extends unknown[] = Args>(
  definition: Case<Args, Inputs>,
): Case => definition as unknown as Case;

export const exact: Tolerance = { reason: 'no arithmetic that rounds' };

/** Declares the case's helpers and `arrange`, as JavaScript. tsx wraps classes in calls of `__name`. */
export const helperText = ({ helpers, arrange = (...inputs) => inputs }: Case): string =>
  Object.entries({ __name: (named: unknown) => named, ...helpers, arrange })
    .map(([name, helper]) => `const ${name} = ${helper};`)
    .join('\n');
