/** One step of a recurrent layer, with PyTorch's gates and weights. */
import type { Call } from '../core/call.ts';
import { operator } from '../core/operator.ts';
import { sizeOf, Tensor } from '../core/tensor.ts';
import type { Gives, Input, Like, Mode, Operator, OutOptions, Output, ShapeOptions } from '../core/types.ts';
import { type Gates, type Products, updateGru, updateLstm } from './gates.ts';
import { applyLayer, type Layer, takeLayer } from './linear.ts';
import {
  firstInput,
  keptFrom,
  optionalInput,
  precisionOf,
  shapedInput,
  typesLike,
  workingType,
} from './operands.ts';

export interface CellWeights extends ShapeOptions {
  /** `[gates * hidden, inputs]` and `[gates * hidden, hidden]`, as PyTorch's `weight_ih` and `weight_hh`. */
  readonly weightIh: Input;
  readonly weightHh: Input;
  readonly biasIh?: Input | undefined;
  readonly biasHh?: Input | undefined;
}

export interface GruOptions extends CellWeights, OutOptions {}

export interface LstmOptions extends CellWeights {
  /** Where the new state goes, which may be where the old one is. */
  readonly out?: { readonly h?: Output | undefined; readonly c?: Output | undefined } | undefined;
}

export interface GruCell<How extends Mode> {
  <X extends Input>(x: X, h: Input, options: GruOptions): Gives<How, Like<X>>;
}

export interface LstmCell<How extends Mode> {
  <X extends Input>(x: X, h: Input, c: Input, options: LstmOptions): Gives<How, { h: Like<X>; c: Like<X> }>;
}

const WEIGHTS = ['weightIh', 'weightHh', 'biasIh', 'biasHh', 'shape', 'out'] as const;

/** The layer of the input, and that of the state. */
function takeLayers(
  call: Call,
  gates: number,
  givenX: unknown,
  givenH: unknown,
  options: Partial<CellWeights>,
): [Layer, Layer] {
  const x = firstInput(call, 'x', givenX, options.shape);
  const { weight, shape } = takeLayer(call, x, 'weightIh', options.weightIh);
  const outputs = shape.at(-1)!;
  call.requireShapes(outputs % gates === 0, `${gates} gates of one size in \`weightIh\``, weight, x);
  const stateShape = shape.with(-1, outputs / gates);
  const { type, data, own } = shapedInput(call, weight, 'h', givenH, stateShape);
  const h = new Tensor('h', type, stateShape, data, own);
  const recurrent = shapedInput(call, h, 'weightHh', options.weightHh, [outputs, outputs / gates]);
  return [
    { x, weight, shape, bias: optionalInput(call, weight, 'biasIh', options.biasIh, [outputs]) },
    {
      x: h,
      weight: recurrent,
      shape,
      bias: optionalInput(call, recurrent, 'biasHh', options.biasHh, [outputs]),
    },
  ];
}

function productsOf(call: Call, { x, weight, bias }: Layer, outs: readonly Tensor[]): Products {
  for (const out of outs) {
    x = keptFrom(call, out, x);
    weight = keptFrom(call, out, weight);
    bias = keptFrom(call, out, bias);
  }
  return { x: x.data, weight: weight.data, bias: bias?.data };
}

/** One sequence on a CPU takes a few microseconds, so its products share the launch that writes `outs`. */
function gatesOf(call: Call, ofX: Layer, ofH: Layer, ...outs: Tensor[]): Gates {
  const [size, hidden] = [sizeOf(ofX.shape), ofH.x.shape.at(-1)!];
  const [precision, batch] = [precisionOf(ofX.x), sizeOf(ofX.shape.slice(0, -1))];
  if (batch === 1 && !call.isGpu)
    return {
      kind: 'products',
      precision,
      hidden,
      ofX: productsOf(call, ofX, outs),
      ofH: productsOf(call, ofH, outs),
    };
  const sums = call.scratch(workingType(ofX.x), 2 * size);
  applyLayer(call, ofX, sums);
  applyLayer(call, ofH, sums, size);
  return { kind: 'sums', sums: sums.data, batch, hidden };
}

function planGru(call: Call, x: unknown, givenH: unknown, given?: GruOptions): Tensor {
  const options = call.options(given, WEIGHTS);
  const [ofX, ofH] = takeLayers(call, 3, x, givenH, options);
  const out = call.output(options.out, typesLike(ofX.x), ofH.x.shape);
  call.launch(updateGru, gatesOf(call, ofX, ofH, out), keptFrom(call, out, ofH.x, true).data, out.data);
  return out;
}

function planLstm(
  call: Call,
  x: unknown,
  givenH: unknown,
  givenC: unknown,
  given?: LstmOptions,
): { h: Tensor; c: Tensor } {
  const options = call.options(given, WEIGHTS);
  const targets = call.options(options.out, ['h', 'c']);
  const [ofX, ofH] = takeLayers(call, 4, x, givenH, options);
  const { shape } = ofH.x;
  const old = shapedInput(call, ofH.x, 'c', givenC, shape);
  const h = call.output(targets.h, typesLike(ofX.x), shape, 'out.h');
  const c = call.output(targets.c, typesLike(ofX.x), shape, 'out.c');
  call.requireApart(h, c);
  const kept = keptFrom(call, h, keptFrom(call, c, old, true), true);
  call.launch(updateLstm, gatesOf(call, ofX, ofH, h, c), kept.data, h.data, c.data);
  return { h, c };
}

/**
 * The next state of a gated recurrent unit, as `torch.nn.GRUCell` gives it.
 *
 * @example
 * for (const x of steps) await gruCell(x, h, { weightIh, weightHh, biasIh, biasHh, out: h });
 */
export const gruCell: Operator<GruCell<'await'>, GruCell<'sync'>> = operator('gruCell', planGru);

/**
 * The next state of a long short-term memory, as `torch.nn.LSTMCell` gives it.
 *
 * @example
 * const next = await lstmCell(x, h, c, { weightIh, weightHh, biasIh, biasHh }); // { h, c }
 */
export const lstmCell: Operator<LstmCell<'await'>, LstmCell<'sync'>> = operator('lstmCell', planLstm);
