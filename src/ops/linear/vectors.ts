/** BLAS on vectors. An array of any shape counts as the vector of its elements. */
import { f16, f32, f64 } from 'isokernel';
import type { Call, Later } from '../core/call.ts';
import { operator } from '../core/operator.ts';
import type { Tensor } from '../core/tensor.ts';
import type { Gives, GivesOne, Input, Like, Mode, Operator, OutOptions, Output } from '../core/types.ts';
import { addScaled, firstOf, scaleInto, sumProducts } from './elementwise.ts';
import { firstInput, fits, keptFrom, nextInput, numberOption, typesLike, workingType } from './operands.ts';
import { byVendor, hasVendor } from './vendor.ts';

export interface Axpy<How extends Mode> {
  <Y extends Input>(alpha: number, x: Input, y: Y, options?: OutOptions): Gives<How, Like<Y>>;
}

export interface Scale<How extends Mode> {
  <X extends Input>(alpha: number, x: X, options?: OutOptions): Gives<How, Like<X>>;
}

export interface Dot<How extends Mode> {
  <Out extends Output>(x: Input, y: Input, options: { readonly out: Out }): Gives<How, Out>;
  (x: Input, y: Input, options?: { readonly out?: undefined }): GivesOne<How, number>;
}

/** The array that BLAS would overwrite, which it is unless there is an `out`. */
function target(call: Call, name: string, value: unknown, out: unknown): Tensor {
  if (out !== undefined) return firstInput(call, name, value);
  const tensor = call.inout(name, value);
  call.requireType(tensor, [f32, f64, f16]);
  return tensor;
}

function partner(call: Call, first: Tensor, name: string, value: unknown): Tensor {
  const tensor = nextInput(call, first, name, value);
  call.requireShapes(
    fits(tensor, first.shape) || fits(first, tensor.shape),
    'arrays of one shape',
    tensor,
    first,
  );
  return tensor;
}

function planAxpy(
  call: Call,
  factor: unknown,
  givenX: unknown,
  givenY: unknown,
  options?: OutOptions,
): Tensor {
  const { out: given } = call.options(options, ['out']);
  const alpha = numberOption(call, 'alpha', factor);
  const y = target(call, 'y', givenY, given);
  const x = partner(call, y, 'x', givenX);
  const out = given === undefined ? y : call.output(given, typesLike(y), y.shape);
  const [first, second] = [keptFrom(call, out, x, true).data, keptFrom(call, out, y, true).data];
  const isInPlace = second === out.data && first !== second;
  if (!(isInPlace && byVendor(call, { routine: 'axpy', length: y.size, alpha, x: first, y: second })))
    call.launch(addScaled, alpha, first, second, out.data);
  return out;
}

function planScale(call: Call, factor: unknown, givenX: unknown, options?: OutOptions): Tensor {
  const { out: given } = call.options(options, ['out']);
  const alpha = numberOption(call, 'alpha', factor);
  const x = target(call, 'x', givenX, given);
  const out = given === undefined ? x : call.output(given, typesLike(x), x.shape);
  if (!(x.data === out.data && byVendor(call, { routine: 'scale', length: x.size, alpha, x: x.data })))
    call.launch(scaleInto, alpha, keptFrom(call, out, x, true).data, out.data);
  return out;
}

function planDot(call: Call, givenX: unknown, givenY: unknown, options?: OutOptions): Tensor | Later<number> {
  const { out: given } = call.options(options, ['out']);
  const x = firstInput(call, 'x', givenX);
  const y = partner(call, x, 'y', givenY);
  const givesNumber = given === undefined && call.mode !== 'enqueue';
  if (givesNumber && !hasVendor(call)) return call.evaluate(sumProducts, x.data, y.data, undefined);
  const out = givesNumber
    ? call.scratch(workingType(x), 1)
    : call.output(given, [workingType(x), ...typesLike(x)], []);
  const [first, second] = [keptFrom(call, out, x).data, keptFrom(call, out, y).data];
  if (!byVendor(call, { routine: 'dot', length: x.size, x: first, y: second, out: out.data }))
    call.launch(sumProducts, first, second, out.data);
  return givesNumber ? call.evaluate(firstOf, out.data) : out;
}

/**
 * `y = alpha x + y`, in place unless there is an `out`.
 *
 * @example
 * await axpy(-rate, gradient, weights);
 */
export const axpy: Operator<Axpy<'await'>, Axpy<'sync'>> = operator('axpy', planAxpy);

/**
 * `x = alpha x`, in place unless there is an `out`.
 *
 * @example
 * await scale(1 / length, direction);
 */
export const scale: Operator<Scale<'await'>, Scale<'sync'>> = operator('scale', planScale);

/**
 * The sum of the products of two arrays' elements.
 *
 * @example
 * const length = Math.sqrt(await dot(x, x));
 */
export const dot: Operator<Dot<'await'>, Dot<'sync'>, Dot<'enqueue'>> = operator('dot', planDot);
