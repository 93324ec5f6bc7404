/** BERT's input stage and its encoder layer. Every call is queued, so a whole pass can be recorded as a graph. */
import type { DeviceArray } from 'isokernel';
import { attention, embeddingLayerNorm, linear, linearLayerNorm } from 'isokernel/ops';

/** As in PyTorch, `weight` has a row for each output. */
export interface Dense {
  readonly weight: DeviceArray;
  readonly bias: DeviceArray;
}

export interface Norm {
  readonly gamma: DeviceArray;
  readonly beta: DeviceArray;
}

export interface Layer {
  /** To queries, keys and values. */
  readonly packed: Dense;
  readonly mix: Dense & Norm;
  readonly expand: Dense;
  readonly contract: Dense & Norm;
}

export interface Model {
  readonly heads: number;
  /** Of words, positions and segments. */
  readonly tables: readonly DeviceArray[];
  readonly norm: Norm;
  readonly layers: readonly Layer[];
}

export interface Batch {
  /** Words and segments are `[sequences, length]`, and positions `[length]`. */
  readonly ids: readonly DeviceArray[];
  /** 0 for padding. */
  readonly keyMask: DeviceArray;
}

const epsilon = 1e-12;

/** Replaces `x`, which is `[sequences, length, width]`. */
function applyLayer(
  { packed, mix, expand, contract }: Layer,
  x: DeviceArray,
  heads: number,
  keyMask: DeviceArray,
): void {
  const finish = (input: DeviceArray, { weight, ...rest }: Dense & Norm): void => {
    linearLayerNorm.enqueue(input, weight, { ...rest, epsilon, residual: x, out: x });
    // The queued work, or the graph, keeps the memory for as long as it needs it.
    input.free();
  };
  finish(attention.enqueue(x, { ...packed, heads, keyMask }), mix);
  finish(linear.enqueue(x, expand.weight, { bias: expand.bias, activation: 'gelu' }), contract);
}

/** Gives a vector for each token. */
export function encode({ heads, tables, norm, layers }: Model, { ids, keyMask }: Batch): DeviceArray {
  const x = embeddingLayerNorm.enqueue(ids, tables, { ...norm, epsilon });
  for (const layer of layers) applyLayer(layer, x, heads, keyMask);
  return x;
}
