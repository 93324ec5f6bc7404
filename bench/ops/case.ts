/** What a benchmark of an operator is. */
import type { Argument, Case, Tolerance } from '../case.ts';

export const NUMPY = 'NumPy';
export const PYTORCH = 'PyTorch';
export const BUILT_IN = 'built-in';
export const COPY = 'copy';

/** Gives the call to time. It leaves its answer in the arrays, or returns a number. */
type Bind<Args extends Argument[]> = (...args: Args) => () => unknown;

interface Definition<Args extends Argument[], Size> {
  /** The Python peers' functions have the same name, with underscores for hyphens, and the same parameters. */
  readonly name: string;
  /** A line for each, by its label. */
  readonly sizes: Readonly<Record<string, Size>>;
  readonly inputs: (size: Size) => [...NoInfer<Args>];
  readonly ours: Bind<Args>;
  /** The same with JavaScript's own methods. */
  readonly builtIn?: Bind<NoInfer<Args>>;
  /** The bytes that it must read and write. A kernel that copies half as many is timed beside it. */
  readonly bytes?: (size: Size) => number;
  /** The least that each peer's time over ours should be. */
  readonly targets?: Readonly<Record<string, number>> | ((size: Size) => Readonly<Record<string, number>>);
  readonly tolerance: Tolerance;
}

/** One operator at one size. Its `body` binds the arguments. */
export interface OperatorCase extends Case {
  readonly builtIn: Bind<Argument[]> | undefined;
  readonly bytes: number | undefined;
  readonly targets: Readonly<Record<string, number>>;
}

export const defineOperator = <Args extends Argument[], Size>(
  definition: Definition<Args, Size>,
): OperatorCase[] =>
  Object.entries(definition.sizes).map(([label, size]) => {
    const { name, inputs, ours, builtIn, bytes, targets = {}, tolerance } = definition;
    const rest = { bytes: bytes?.(size), targets: typeof targets === 'function' ? targets(size) : targets };
    return {
      name,
      size: label,
      body: ours,
      inputs: () => inputs(size),
      builtIn,
      tolerance,
      ...rest,
    } as never;
  });
