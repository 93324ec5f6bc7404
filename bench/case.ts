/** What a benchmark is: a kernel, its inputs, and how close an answer must be. */

export type NumberArray = Float32Array | Float64Array | Int32Array | Uint32Array | Uint8Array;
export type Argument = number | NumberArray;
export type Body = (...args: Argument[]) => number | void;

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

export interface Case<Args extends Argument[] = Argument[]> {
  /** The peers' functions have the same name, with underscores for hyphens. */
  readonly name: string;
  readonly size: string;
  readonly body: (...args: Args) => number | void;
  /** Every helper that the body reaches, so that it can be rebuilt from text outside its module. */
  readonly helpers?: Readonly<Record<string, (...args: never[]) => unknown>>;
  /** For a kernel that has no float array to take its precision from. */
  readonly precision?: 'f32';
  readonly inputs: (scale: Scale) => [...NoInfer<Args>];
  readonly tolerance: Tolerance;
}

/** Checks the inputs against the body's parameters, then forgets their types so that cases fit in one list. */
export const defineCase = <Args extends Argument[]>(definition: Case<Args>): Case =>
  definition as unknown as Case;

export const exact: Tolerance = { reason: 'no arithmetic that rounds' };

/** Declarations of the case's helpers, as JavaScript. */
export const helperText = ({ helpers = {} }: Case): string =>
  Object.entries(helpers)
    .map(([name, helper]) => `const ${name} = ${helper};`)
    .join('\n');
