/** Layer normalisation over the last axis. */
import { library } from 'isokernel';
import type { Call } from '../core/call.ts';
import { operator } from '../core/operator.ts';
import type { Flat, Tensor } from '../core/tensor.ts';
import type { Gives, Input, Like, Mode, Operator, OutOptions, ShapeOptions } from '../core/types.ts';
import { firstInput, keptFrom, nextInput, numberOption, optionalInput, typesLike } from './operands.ts';
import { type Rows, rowsOf } from './row-plans.ts';
import { type Passes, passRows } from './rows.ts';

export interface NormOptions extends OutOptions {
  /** The scale and the shift of each column. By default 1 and 0. */
  readonly gamma?: Input | undefined;
  readonly beta?: Input | undefined;
  /** Added to the variance. By default 1e-5. */
  readonly epsilon?: number | undefined;
}

export interface LayerNormOptions extends NormOptions, ShapeOptions {
  /** Added to `x` first. */
  readonly residual?: Input | undefined;
}

export interface LayerNorm<How extends Mode> {
  <X extends Input>(x: X, options?: LayerNormOptions): Gives<How, Like<X>>;
}

export const NORM_OPTIONS = ['gamma', 'beta', 'epsilon', 'out'] as const;
const OPTIONS = ['residual', 'shape', ...NORM_OPTIONS] as const;

/** All that a kernel needs but the values to normalise. */
export interface Norm {
  readonly rows: Rows;
  readonly gamma: Flat | undefined;
  readonly beta: Flat | undefined;
  readonly epsilon: number;
  readonly out: Flat;
}

/** Takes the last of an operator's inputs, and its output. There is no `norm` if that is empty. */
export function takeNorm(
  call: Call,
  source: Tensor,
  shape: readonly number[],
  options: NormOptions,
  width = shape.at(-1)!,
): { out: Tensor; norm?: Norm } {
  const epsilon = numberOption(call, 'epsilon', options.epsilon, 1e-5);
  if (!(epsilon >= 0))
    throw new RangeError(`\`${call.name}\` needs \`epsilon\` to be zero or more, but it is ${epsilon}.`);
  const gamma = optionalInput(call, source, 'gamma', options.gamma, [width]);
  const beta = optionalInput(call, source, 'beta', options.beta, [width]);
  const out = call.output(options.out, typesLike(source), shape);
  if (out.size === 0) return { out };
  const rows = rowsOf(call, out, width);
  return {
    out,
    norm: {
      rows,
      gamma: keptFrom(call, out, gamma)?.data,
      beta: keptFrom(call, out, beta)?.data,
      epsilon,
      out: out.data,
    },
  };
}

/** Far from zero, a float cannot hold the mean closely enough. The deviations from it are exact, and give the rest. */
export function normalise({ rows, gamma, beta, epsilon, out }: Norm, read: Passes['read']): void {
  const share = 1 / rows.width;
  passRows(rows, out, {
    read,
    initial: 0,
    fold: (total, value) => total + value,
    revise(total) {
      const mean = total / rows.width;
      return (value) => value - mean;
    },
    finish(sum, squares) {
      const rest = sum / rows.width;
      const factor = 1 / Math.sqrt(Math.max(squares * share - rest * rest, 0) + epsilon);
      return (deviation, column) => {
        const scaled = (deviation - rest) * factor * (gamma ? gamma[column] : 1);
        return beta ? scaled + beta[column] : scaled;
      };
    },
  });
}

export function normaliseRows(norm: Norm, x: Flat, residual: Flat | undefined): void {
  normalise(
    norm,
    (_, start) => (offset) => (residual ? x[start + offset] + residual[start + offset] : x[start + offset]),
  );
}

/** A flat array that is given no shape is rows as long as `gamma` or `beta`. */
function widthOf(call: Call, x: Tensor, { shape, gamma, beta }: LayerNormOptions): number {
  const row = x.shape.length === 1 && !shape && (gamma ?? beta);
  const size = row ? nextInput(call, x, gamma ? 'gamma' : 'beta', row).size : 0;
  return size > 0 && x.size % size === 0 ? size : x.shape.at(-1)!;
}

function plan(call: Call, givenX: unknown, given?: LayerNormOptions): Tensor {
  const options = call.options(given, OPTIONS);
  const x = firstInput(call, 'x', givenX, options.shape);
  const residual = optionalInput(call, x, 'residual', options.residual, x.shape);
  const { out, norm } = takeNorm(call, x, x.shape, options, widthOf(call, x, options));
  if (norm)
    call.launch(
      normaliseRows,
      norm,
      keptFrom(call, out, x, true).data,
      keptFrom(call, out, residual, true)?.data,
    );
  return out;
}

/**
 * Gives each row of `x + residual` a mean of 0 and a variance of 1, then multiplies by `gamma` and adds `beta`.
 *
 * @example
 * const y = await layerNorm(x, { gamma, beta, residual });
 */
export const layerNorm: Operator<LayerNorm<'await'>, LayerNorm<'sync'>> = operator('layerNorm', plan);

library(() => ({ passRows, normalise, normaliseRows }));
