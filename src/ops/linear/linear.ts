/** A linear layer, with what follows it done to each sum as it is finished. */
import { f16, f32 } from 'isokernel';
import type { Call } from '../core/call.ts';
import { operator } from '../core/operator.ts';
import { sizeOf, type Tensor } from '../core/tensor.ts';
import type { Gives, Input, Like, Mode, Operator, OutOptions, ShapeOptions } from '../core/types.ts';
import { type Activation, ACTIVATIONS } from './activations.ts';
import { NORM_OPTIONS, normaliseRows, type NormOptions, takeNorm } from './layer-norm.ts';
import { matrixOf, productOf, transposed } from './matrix.ts';
import {
  firstInput,
  fits,
  keptFrom,
  nextInput,
  optionalInput,
  precisionOf,
  rowsIn,
  typesLike,
} from './operands.ts';
import { multiply } from './product.ts';

export interface LinearOptions extends OutOptions, ShapeOptions {
  readonly bias?: Input | undefined;
  readonly activation?: Activation | undefined;
  /** Added after the activation. */
  readonly residual?: Input | undefined;
}

export interface LinearLayerNormOptions extends LinearOptions, NormOptions {}

export interface Linear<How extends Mode, Options> {
  <X extends Input>(x: X, weight: Input, options?: Options): Gives<How, Like<X>>;
}

/** `activation(x weight^T + bias) + residual`, whose shape is `shape`. */
export interface Layer {
  readonly x: Tensor;
  readonly weight: Tensor;
  readonly shape: readonly number[];
  readonly bias?: Tensor | undefined;
  readonly activation?: Activation | undefined;
  readonly residual?: Tensor | undefined;
}

/** A weight has a row for each output, as in PyTorch. */
export function takeLayer(
  call: Call,
  x: Tensor,
  name: string,
  given: unknown,
  options: LinearOptions = {},
): Layer {
  const weight = nextInput(call, x, name, given);
  const inputs = x.shape.at(-1)!;
  const outputs = rowsIn(weight, inputs);
  if (!fits(weight, [outputs, inputs]))
    call.requireShapes(false, `\`${name}\` to have a column for each of \`${x.name}\``, x, weight);
  const { activation = 'none' } = options;
  if (typeof activation !== 'function' && !ACTIVATIONS.includes(activation))
    throw new TypeError(
      `\`${call.name}\` needs \`activation\` to be a function, or one of: ${ACTIVATIONS.join(', ')}.`,
    );
  const shape = x.shape.with(-1, outputs);
  const bias = optionalInput(call, weight, 'bias', options.bias, [outputs]);
  return {
    x,
    weight,
    shape,
    bias,
    activation,
    residual: optionalInput(call, weight, 'residual', options.residual, shape),
  };
}

/** `start` is where in `out` the result goes. */
export function applyLayer(
  call: Call,
  { x, weight, shape, bias, activation = 'none', residual }: Layer,
  out: Tensor,
  start = 0,
): void {
  const [m, n, k] = [sizeOf(shape.slice(0, -1)), shape.at(-1)!, x.shape.at(-1)!];
  multiply(
    call,
    productOf({
      precision: precisionOf(x),
      m,
      n,
      k,
      a: matrixOf(keptFrom(call, out, x).data, k),
      b: transposed(matrixOf(keptFrom(call, out, weight).data, k)),
      out: matrixOf(out.data, n, 0, start),
      addend: bias && matrixOf(keptFrom(call, out, bias).data, 0),
      activation,
      residual: residual && matrixOf(keptFrom(call, out, residual, true).data, n),
    }),
  );
}

const LAYER_OPTIONS = ['bias', 'activation', 'residual', 'shape'] as const;

function planLinear(call: Call, x: unknown, weight: unknown, given?: LinearOptions): Tensor {
  const options = call.options(given, [...LAYER_OPTIONS, 'out']);
  const layer = takeLayer(call, firstInput(call, 'x', x, options.shape), 'weight', weight, options);
  const out = call.output(options.out, typesLike(layer.x), layer.shape);
  applyLayer(call, layer, out);
  return out;
}

function planLinearLayerNorm(
  call: Call,
  x: unknown,
  weight: unknown,
  given?: LinearLayerNormOptions,
): Tensor {
  const options = call.options(given, [...LAYER_OPTIONS, ...NORM_OPTIONS]);
  const layer = takeLayer(call, firstInput(call, 'x', x, options.shape), 'weight', weight, options);
  const { out, norm } = takeNorm(call, layer.x, layer.shape, options);
  if (!norm) return out;
  const sums = out.type === f16 ? call.scratch(f32, out.size) : out;
  applyLayer(call, layer, sums);
  call.launch(normaliseRows, norm, sums.data, undefined);
  return out;
}

/**
 * `activation(x weight^T + bias) + residual`, over the last axis of `x`. `weight` is `[outputs, inputs]`.
 *
 * @example
 * const hidden = await linear(x, weight, { bias, activation: 'gelu' });
 */
export const linear: Operator<Linear<'await', LinearOptions>, Linear<'sync', LinearOptions>> = operator(
  'linear',
  planLinear,
);

/**
 * The layer norm of what `linear` gives.
 *
 * @example
 * const y = await linearLayerNorm(hidden, weight, { bias, residual: x, gamma, beta });
 */
export const linearLayerNorm: Operator<
  Linear<'await', LinearLayerNormOptions>,
  Linear<'sync', LinearLayerNormOptions>
> = operator('linearLayerNorm', planLinearLayerNorm);
