/** BLAS and the fused operators. The larger sizes are those of BERT-base. */
import {
  attention,
  axpy,
  dot,
  embeddingLayerNorm,
  gemv,
  gruCell,
  layerNorm,
  linearLayerNorm,
  lstmCell,
  matmul,
  softmax,
  trsm,
} from 'isokernel/ops';
import type { Tolerance } from '../case.ts';
import { floats, uniform } from '../inputs.ts';
import { defineOperator, NUMPY, type OperatorCase, PYTORCH } from './case.ts';

type F32 = Float32Array;

const signed = (length: number, seed: number): F32 => floats(length, seed, -1, 1);
const room = (length: number): F32 => new Float32Array(length);

/** Sums with these keep the size of their other factor. */
const weights = (outputs: number, inputs: number, seed: number): F32 =>
  floats(outputs * inputs, seed, -Math.sqrt(3 / inputs), Math.sqrt(3 / inputs));

const ROUNDED: Tolerance = {
  absolute: 2e-5,
  reason: 'f32 sums of thousands of terms, in another order, with a result near 1',
};
const FUSED = { [PYTORCH]: 2 };
/** Where matrix products are most of the work. */
const LEVEL = { [PYTORCH]: 1 };

const blas = [
  ...defineOperator({
    name: 'matmul-2d',
    sizes: { '64x64': 64, '256x256': 256, '1024x1024': 1024, '2048x2048': 2048 },
    inputs: (side) => [signed(side * side, 1), weights(side, side, 2), room(side * side), side],
    ours: (a: F32, b: F32, out: F32, side: number) => () =>
      matmul.sync(a, b, { shapeA: [side, side], shapeB: [side, side], out }),
    targets: (side): Record<string, number> => (side >= 1024 ? { [NUMPY]: 0.7 } : {}),
    tolerance: ROUNDED,
  }),
  ...defineOperator({
    name: 'matmul-f64',
    sizes: { '1024x1024': 1024 },
    inputs: (side) => [
      Float64Array.from(signed(side * side, 1)),
      Float64Array.from(weights(side, side, 2)),
      new Float64Array(side * side),
      side,
    ],
    ours: (a: Float64Array, b: Float64Array, out: Float64Array, side: number) => () =>
      matmul.sync(a, b, { shapeA: [side, side], shapeB: [side, side], out }),
    targets: { [NUMPY]: 0.7 },
    tolerance: { absolute: 1e-13, reason: 'f64 sums in another order' },
  }),
  ...defineOperator({
    name: 'matmul-batched',
    sizes: { '64K of 4x4': [65536, 4], '96 of 128x128': [96, 128] },
    inputs: ([count, side]) => [
      signed(count * side * side, 1),
      weights(count * side, side, 2),
      room(count * side * side),
      side,
    ],
    ours: (a: F32, b: F32, out: F32, side: number) => {
      const shape = [a.length / side / side, side, side];
      return () => matmul.sync(a, b, { shapeA: shape, shapeB: shape, out });
    },
    tolerance: ROUNDED,
  }),
  ...defineOperator({
    name: 'gemv',
    sizes: { '256x256': 256, '4096x4096': 4096 },
    inputs: (side) => [weights(side, side, 1), signed(side, 2), room(side)],
    ours: (a: F32, x: F32, out: F32) => () => gemv.sync(a, x, { shape: [out.length, x.length], out }),
    tolerance: ROUNDED,
  }),
  ...defineOperator({
    name: 'axpy',
    sizes: { '1K': 2 ** 10, '16M': 2 ** 24 },
    inputs: (length) => [signed(length, 1), signed(length, 2), room(length)],
    ours: (x: F32, y: F32, out: F32) => () => axpy.sync(0.5, x, y, { out }),
    tolerance: ROUNDED,
  }),
  ...defineOperator({
    name: 'dot-product',
    sizes: { '1K': 2 ** 10, '16M': 2 ** 24 },
    inputs: (length) => [floats(length, 1), floats(length, 2)],
    ours: (x: F32, y: F32) => () => dot.sync(x, y),
    tolerance: { relative: 1e-4, reason: 'BLAS adds up to 16M f32 terms in a few running sums' },
  }),
  ...defineOperator({
    name: 'trsm',
    sizes: { '64x64': 64, '1024x1024': 1024 },
    inputs: (side) => [
      weights(side, side, 1).map((value, at) => (at % (side + 1) === 0 ? 2 : value)),
      signed(side * side, 2),
      room(side * side),
      side,
    ],
    ours: (a: F32, b: F32, out: F32, side: number) => () =>
      trsm.sync(a, b, { shapeA: [side, side], shapeB: [side, side], out }),
    tolerance: ROUNDED,
  }),
];

const CELLS = { '1 of 128': [1, 128], '64 of 1024': [64, 1024] };

const cellInputs = (gates: number, batch: number, hidden: number): [F32, F32, F32, F32, F32, F32] => [
  signed(batch * hidden, 1),
  signed(batch * hidden, 2),
  weights(gates * hidden, hidden, 3),
  weights(gates * hidden, hidden, 4),
  signed(gates * hidden, 5),
  signed(gates * hidden, 6),
];

const fused = [
  ...defineOperator({
    name: 'softmax-rows',
    sizes: { '32x128': [32, 128], '12288x128': [12288, 128], '4096x4096': [4096, 4096] },
    inputs: ([rows, width]) => [floats(rows * width, 1, -8, 8), room(rows * width), width],
    ours: (x: F32, out: F32, width: number) => () =>
      softmax.sync(x, { shape: [x.length / width, width], out }),
    bytes: ([rows, width]) => 8 * rows * width,
    targets: FUSED,
    tolerance: { relative: 1e-5, reason: 'another exp, and a sum in another order' },
  }),
  ...defineOperator({
    name: 'layer-norm',
    sizes: { '32x128': [32, 128], '1024x768': [1024, 768], '16384x1024': [16384, 1024] },
    inputs: ([rows, width]) => [
      signed(rows * width, 1),
      signed(rows * width, 2),
      signed(width, 3),
      signed(width, 4),
      room(rows * width),
    ],
    ours: (x: F32, residual: F32, gamma: F32, beta: F32, out: F32) => () =>
      layerNorm.sync(x, { residual, gamma, beta, shape: [x.length / gamma.length, gamma.length], out }),
    targets: FUSED,
    tolerance: ROUNDED,
  }),
  ...defineOperator({
    name: 'embedding-norm',
    sizes: { '32x128': [32, 128], '4096x768': [4096, 768] },
    inputs: ([tokens, width]) => {
      const [words, positions, segments] = [30522, 512, 2].map(
        (entries, n) =>
          [uniform(Int32Array, tokens, [0, entries], n + 1), signed(entries * width, n + 4)] as const,
      );
      return [...words, ...positions, ...segments, signed(width, 7), signed(width, 8), room(tokens * width)];
    },
    ours:
      (
        a: Int32Array,
        ofA: F32,
        b: Int32Array,
        ofB: F32,
        c: Int32Array,
        ofC: F32,
        gamma: F32,
        beta: F32,
        out: F32,
      ) =>
      () =>
        embeddingLayerNorm.sync([a, b, c], [ofA, ofB, ofC], { gamma, beta, out }),
    targets: FUSED,
    tolerance: ROUNDED,
  }),
  ...defineOperator({
    name: 'linear-norm',
    sizes: { '32x128': [32, 128], '1024x768': [1024, 768] },
    inputs: ([rows, width]) => [
      signed(rows * width, 1),
      weights(width, width, 2),
      signed(width, 3),
      signed(rows * width, 4),
      signed(width, 5),
      signed(width, 6),
      room(rows * width),
    ],
    ours: (x: F32, weight: F32, bias: F32, residual: F32, gamma: F32, beta: F32, out: F32) => {
      const shape = [x.length / bias.length, bias.length];
      return () =>
        linearLayerNorm.sync(x, weight, { bias, activation: 'gelu', residual, gamma, beta, shape, out });
    },
    targets: LEVEL,
    tolerance: ROUNDED,
  }),
  ...defineOperator({
    name: 'attention',
    sizes: {
      '1x32x128, 2 heads': [1, 32, 2],
      '8x128x768, 12 heads': [8, 128, 12],
      '1x2048x256, 4 heads': [1, 2048, 4],
    },
    inputs: ([batch, length, heads]) => {
      const width = 64 * heads;
      const keyMask = Uint8Array.from({ length: batch * length }, (_, at) => +(at % length < 0.9 * length));
      return [
        signed(batch * length * width, 1),
        weights(3 * width, width, 2),
        signed(3 * width, 3),
        keyMask,
        room(batch * length * width),
        batch,
        heads,
      ];
    },
    ours: (x: F32, weight: F32, bias: F32, keyMask: Uint8Array, out: F32, batch: number, heads: number) => {
      const shape = [batch, keyMask.length / batch, bias.length / 3];
      return () => attention.sync(x, { heads, weight, bias, keyMask, shape, out });
    },
    targets: LEVEL,
    tolerance: ROUNDED,
  }),
  ...defineOperator({
    name: 'gru-cell',
    sizes: CELLS,
    inputs: ([batch, hidden]) => [...cellInputs(3, batch, hidden), room(batch * hidden), batch],
    ours:
      (x: F32, h: F32, weightIh: F32, weightHh: F32, biasIh: F32, biasHh: F32, out: F32, batch: number) =>
      () =>
        gruCell.sync(x, h, { weightIh, weightHh, biasIh, biasHh, shape: [batch, x.length / batch], out }),
    targets: ([batch]) => (batch === 1 ? FUSED : LEVEL),
    tolerance: ROUNDED,
  }),
  ...defineOperator({
    name: 'lstm-cell',
    sizes: CELLS,
    inputs: ([batch, hidden]) => [
      ...cellInputs(4, batch, hidden),
      signed(batch * hidden, 7),
      room(batch * hidden),
      room(batch * hidden),
      batch,
    ],
    ours:
      (
        x: F32,
        h: F32,
        weightIh: F32,
        weightHh: F32,
        biasIh: F32,
        biasHh: F32,
        c: F32,
        outH: F32,
        outC: F32,
        batch: number,
      ) =>
      () =>
        lstmCell.sync(x, h, c, {
          weightIh,
          weightHh,
          biasIh,
          biasHh,
          shape: [batch, x.length / batch],
          out: { h: outH, c: outC },
        }),
    targets: ([batch]) => (batch === 1 ? FUSED : LEVEL),
    tolerance: ROUNDED,
  }),
];

export const linear: readonly OperatorCase[] = [...blas, ...fused];
