/** One step of a recurrent layer, with PyTorch's gates and weights. */
import { library, parallel } from 'isokernel';
import type { Call } from '../core/call.ts';
import { operator } from '../core/operator.ts';
import { type Flat, sizeOf, Tensor } from '../core/tensor.ts';
import type { Gives, Input, Like, Mode, Operator, OutOptions, Output, ShapeOptions } from '../core/types.ts';
import { sigmoid } from './activations.ts';
import { applyLayer, type Layer, takeLayer } from './linear.ts';
import { firstInput, keptFrom, optionalInput, shapedInput, typesLike, workingType } from './operands.ts';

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

/** The two linear layers' results: `[2, batch, gates, hidden]`. */
interface Gates {
  readonly sums: Flat;
  readonly batch: number;
  readonly hidden: number;
}

/** In the order reset, update, new. */
function updateGru({ sums, batch, hidden }: Gates, h: Flat, out: Flat): void {
  for (const [z, j] of parallel(batch, hidden)) {
    const [ofX, ofH] = [z, batch + z].map((row) =>
      [0, 1, 2].map((gate) => sums[(row * 3 + gate) * hidden + j]),
    );
    const [reset, update] = [sigmoid(ofX[0] + ofH[0]), sigmoid(ofX[1] + ofH[1])];
    const fresh = Math.tanh(ofX[2] + reset * ofH[2]);
    out[z * hidden + j] = fresh + update * (h[z * hidden + j] - fresh);
  }
}

/** In the order input, forget, cell, output. */
function updateLstm({ sums, batch, hidden }: Gates, c: Flat, nextH: Flat, nextC: Flat): void {
  for (const [z, j] of parallel(batch, hidden)) {
    const [input, forget, fresh, output] = [0, 1, 2, 3].map(
      (gate) => sums[(z * 4 + gate) * hidden + j] + sums[((batch + z) * 4 + gate) * hidden + j],
    );
    const cell = sigmoid(forget) * c[z * hidden + j] + sigmoid(input) * Math.tanh(fresh);
    nextC[z * hidden + j] = cell;
    nextH[z * hidden + j] = sigmoid(output) * Math.tanh(cell);
  }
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
  const { type, data } = shapedInput(call, weight, 'h', givenH, stateShape);
  const h = new Tensor('h', type, stateShape, data);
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

function applyLayers(call: Call, ofX: Layer, ofH: Layer): Gates {
  const size = sizeOf(ofX.shape);
  const sums = call.scratch(workingType(ofX.x), 2 * size);
  applyLayer(call, ofX, sums);
  applyLayer(call, ofH, sums, size);
  return { sums: sums.data, batch: sizeOf(ofX.shape.slice(0, -1)), hidden: ofH.x.shape.at(-1)! };
}

function planGru(call: Call, x: unknown, givenH: unknown, given?: GruOptions): Tensor {
  const options = call.options(given, WEIGHTS);
  const [ofX, ofH] = takeLayers(call, 3, x, givenH, options);
  const out = call.output(options.out, typesLike(ofX.x), ofH.x.shape);
  call.launch(updateGru, applyLayers(call, ofX, ofH), keptFrom(call, out, ofH.x, true).data, out.data);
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
  call.launch(updateLstm, applyLayers(call, ofX, ofH), kept.data, h.data, c.data);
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

library(() => ({ parallel, sigmoid, updateGru, updateLstm }));
