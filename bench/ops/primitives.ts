/** The searches, reductions, scans, sorts and moves. */
import { transpose } from 'isokernel/ops';
import { exact } from '../case.ts';
import { floats } from '../inputs.ts';
import { defineOperator, type OperatorCase } from './case.ts';

export const primitives: readonly OperatorCase[] = [
  ...defineOperator({
    name: 'transpose-2d',
    sizes: { '100x100': 100, '4000x4000': 4000 },
    inputs: (side) => [floats(side * side, 1), new Float32Array(side * side), side],
    ours: (x: Float32Array, out: Float32Array, side: number) => () =>
      transpose.sync(x, { shape: [side, side], out }),
    tolerance: exact,
  }),
];
