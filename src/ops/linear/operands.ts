/** Takes the arguments of an operator on floats. */
import { f16, f32, f64, type ScalarType } from 'isokernel';
import type { Call } from '../core/call.ts';
import { copyOf } from '../core/moves.ts';
import { isSameShape, sizeOf, Tensor } from '../core/tensor.ts';
import type { Precision } from './parts.ts';

type Shape = readonly number[];

export const precisionOf = ({ type }: Tensor): Precision => (type === f64 ? 'f64' : 'f32');

/** What intermediate results are held as. */
export const workingType = ({ type }: Tensor): ScalarType => (type === f64 ? f64 : f32);

const LIKE = { f64: [f64], f32: [f32, f16], f16: [f16, f32], any: [f32, f64, f16] };

/** The types that may go with an operator's first array, its own first. */
export const typesLike = ({ type }: Tensor): readonly ScalarType[] =>
  type === f64 ? LIKE.f64 : type === f32 ? LIKE.f32 : LIKE.f16;

/** The array that decides the precision, and the type of the result. */
export function firstInput(call: Call, name: string, value: unknown, shape?: Shape): Tensor {
  const tensor = call.input(name, value, shape);
  call.requireType(tensor, LIKE.any);
  if (tensor.shape.length === 0)
    throw new RangeError(`\`${call.name}\` needs \`${name}\` to have an extent.`);
  return tensor;
}

/** A plain list takes the precision of the first array. */
export const listedLike = (first: Tensor, value: unknown): unknown =>
  first.type !== f64 && Array.isArray(value) && value.every((item) => typeof item === 'number')
    ? Float32Array.from(value)
    : value;

export function nextInput(call: Call, first: Tensor, name: string, value: unknown, shape?: Shape): Tensor {
  const tensor = call.input(name, listedLike(first, value), shape);
  call.requireType(tensor, typesLike(first));
  return tensor;
}

/** Whether an array has this shape, or is flat and as large. */
export const fits = (tensor: Tensor, shape: Shape): boolean =>
  tensor.shape.length === 1 ? tensor.size === sizeOf(shape) : isSameShape(tensor.shape, shape);

/** The rows of a matrix, which may be flat. */
export const rowsIn = ({ shape, size }: Tensor, width: number): number =>
  shape.length > 1 ? shape[0] : Math.floor(size / Math.max(width, 1));

/** An array that must fit a shape, which `source` decides. */
export function shapedInput(call: Call, source: Tensor, name: string, value: unknown, shape: Shape): Tensor {
  const tensor = nextInput(call, source, name, value);
  if (!fits(tensor, shape))
    call.requireShapes(false, `\`${name}\` to have the shape [${shape.join(', ')}]`, tensor, source);
  return tensor;
}

export function optionalInput(
  call: Call,
  source: Tensor,
  name: string,
  value: unknown,
  shape: Shape,
): Tensor | undefined {
  return value === undefined || value === null ? undefined : shapedInput(call, source, name, value, shape);
}

function isSameView({ data: a, type }: Tensor, { data: b, type: other }: Tensor): boolean {
  if (!ArrayBuffer.isView(a)) return a === b;
  return type === other && a.byteOffset === b.byteOffset && a.length === b.length;
}

/**
 * An input as it is now, whatever is written to `out`: a copy, if they overlap. With `inPlace`, each element is read
 * before its place in `out` is written, so the two may be one array.
 */
export function keptFrom<Input extends Tensor | undefined>(
  call: Call,
  out: Tensor,
  input: Input,
  inPlace = false,
): Input {
  if (!input?.overlaps(out) || (inPlace && isSameView(input, out))) return input;
  return new Tensor(input.name, input.type, input.shape, copyOf(call, input).data) as Input;
}

export function numberOption(call: Call, name: string, value: unknown, otherwise?: number): number {
  const number = value ?? otherwise;
  if (typeof number !== 'number') throw new TypeError(`\`${call.name}\` needs \`${name}\` to be a number.`);
  return number;
}

export function flagOption(call: Call, name: string, value: unknown = false): boolean {
  if (typeof value !== 'boolean') throw new TypeError(`\`${call.name}\` needs \`${name}\` to be a boolean.`);
  return value;
}
