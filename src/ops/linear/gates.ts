/** The kernels of the recurrent cells. */
import { groups, library, parallel } from 'isokernel';
import type { Flat } from '../core/tensor.ts';
import { sigmoid } from './activations.ts';
import { dots, floats, type Precision } from './parts.ts';

/** A linear layer on one vector. */
export interface Products {
  readonly x: Flat;
  readonly weight: Flat;
  readonly bias: Flat | undefined;
}

/** The results of the input's layer and the state's, as `[2, batch, gates, hidden]`, or for one sequence the layers. */
export type Gates =
  | { readonly kind: 'sums'; readonly sums: Flat; readonly batch: number; readonly hidden: number }
  | {
      readonly kind: 'products';
      readonly precision: Precision;
      readonly hidden: number;
      readonly ofX: Products;
      readonly ofH: Products;
    };

/** Gets a place in the state, and the two layers' results for each of its gates. */
type Visit = (place: number, ofX: number[], ofH: number[]) => void;

/** The units of the state that a task owns. */
const UNITS = 64;

/** Gives `[gates, UNITS]`. */
function sumUnits(
  { x, weight, bias }: Products,
  precision: Precision,
  gates: number,
  hidden: number,
  first: number,
): Flat {
  const sums = floats(precision, gates * UNITS);
  for (let j = 0; j < Math.min(UNITS, hidden - first); j++) {
    const unit = first + j;
    const totals = dots(
      gates,
      x.length,
      (gate, p) => weight[(gate * hidden + unit) * x.length + p],
      (p) => x[p],
    );
    for (let gate = 0; gate < gates; gate++)
      sums[gate * UNITS + j] = bias ? totals[gate] + bias[gate * hidden + unit] : totals[gate];
  }
  return sums;
}

function eachUnit(source: Gates, gates: number, visit: Visit): void {
  const { hidden } = source;
  const all = Array.from({ length: gates }, (_, gate) => gate);
  if (source.kind === 'sums')
    for (const [z, j] of parallel(source.batch, hidden)) {
      const [ofX, ofH] = [z, source.batch + z].map((row) =>
        all.map((gate) => source.sums[(row * gates + gate) * hidden + j]),
      );
      visit(z * hidden + j, ofX, ofH);
    }
  else
    for (const task of groups(Math.ceil(hidden / UNITS))) {
      const first = task * UNITS;
      const ofX = sumUnits(source.ofX, source.precision, gates, hidden, first);
      const ofH = sumUnits(source.ofH, source.precision, gates, hidden, first);
      for (const j of parallel(UNITS))
        if (first + j < hidden)
          visit(
            first + j,
            all.map((gate) => ofX[gate * UNITS + j]),
            all.map((gate) => ofH[gate * UNITS + j]),
          );
    }
}

/** In the order reset, update, new. */
export function updateGru(source: Gates, h: Flat, out: Flat): void {
  eachUnit(source, 3, (place, ofX, ofH) => {
    const [reset, update] = [sigmoid(ofX[0] + ofH[0]), sigmoid(ofX[1] + ofH[1])];
    const fresh = Math.tanh(ofX[2] + reset * ofH[2]);
    out[place] = fresh + update * (h[place] - fresh);
  });
}

/** In the order input, forget, cell, output. */
export function updateLstm(source: Gates, c: Flat, nextH: Flat, nextC: Flat): void {
  eachUnit(source, 4, (place, ofX, ofH) => {
    const [input, forget, fresh, output] = ofX.map((sum, gate) => sum + ofH[gate]);
    const cell = sigmoid(forget) * c[place] + sigmoid(input) * Math.tanh(fresh);
    nextC[place] = cell;
    nextH[place] = sigmoid(output) * Math.tanh(cell);
  });
}

library(() => ({
  groups,
  parallel,
  sigmoid,
  dots,
  floats,
  UNITS,
  sumUnits,
  eachUnit,
  updateGru,
  updateLstm,
}));
