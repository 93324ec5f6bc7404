/** Multi-head self-attention. */
import type { Call } from '../core/call.ts';
import { isFloat } from '../core/elements.ts';
import { operator } from '../core/operator.ts';
import { showShape, sizeOf, type Tensor } from '../core/tensor.ts';
import type { Gives, Input, Like, Mode, Operator, OutOptions, ShapeOptions } from '../core/types.ts';
import { attend, type Mask } from './attend.ts';
import { stepAlong } from './batches.ts';
import { applyLayer, takeLayer } from './linear.ts';
import {
  firstInput,
  fits,
  flagOption,
  keptFrom,
  numberOption,
  precisionOf,
  typesLike,
  workingType,
} from './operands.ts';

export interface AttentionOptions extends OutOptions, ShapeOptions {
  readonly heads: number;
  /** `[3 * width, inputs]`: the rows for queries, keys and values, as PyTorch's `in_proj_weight`. Without it, `x` holds those. */
  readonly weight?: Input | undefined;
  readonly bias?: Input | undefined;
  /** Broadcast to `[batch, heads, queries, keys]`. Floats are added to the scores. Among integers, 0 hides a key. */
  readonly mask?: Input | undefined;
  /** The same with the shape `[batch, keys]`, for padding. */
  readonly keyMask?: Input | undefined;
  /** Hides from each query the keys that come after it. */
  readonly causal?: boolean | undefined;
  /** Multiplies the scores. By default one over the square root of a head's width. */
  readonly scale?: number | undefined;
}

export interface Attention<How extends Mode> {
  <X extends Input>(x: X, options: AttentionOptions): Gives<How, Like<X>>;
}

/** A query and its sums are local arrays. */
const WIDEST_HEAD = 4096;

function takeMask(call: Call, x: Tensor, name: string, value: unknown): Tensor | undefined {
  if (value === undefined || value === null) return undefined;
  if (Array.isArray(value))
    throw new TypeError(
      `\`attention\` needs \`${name}\` to have a type: floats are added to the scores, and integers keep or hide keys.`,
    );
  const mask = call.input(name, value);
  if (isFloat(mask.type)) call.requireType(mask, typesLike(x));
  return mask;
}

/** `shape` broadcasts to the scores. */
function maskOf({ data, type }: Tensor, shape: readonly number[]): Mask {
  const [batch, head, query, key] = [-4, -3, -2, -1].map((axis) => stepAlong(shape, axis));
  return {
    data,
    kind: isFloat(type) ? 'add' : 'keep',
    batch,
    head,
    query: query === 0 ? undefined : query,
    key,
  };
}

function plan(call: Call, givenX: unknown, given?: AttentionOptions): Tensor {
  const options = call.options(given, [
    'heads',
    'weight',
    'bias',
    'mask',
    'keyMask',
    'causal',
    'scale',
    'shape',
    'out',
  ]);
  const { heads = 0 } = options;
  if (!Number.isInteger(heads) || heads < 1)
    throw new TypeError('`attention` needs `heads` to be a whole number, 1 or more.');
  const x = firstInput(call, 'x', givenX, options.shape);
  if (x.shape.length < 2 || x.shape.length > 3)
    throw new RangeError(
      `\`attention\` needs \`x\` to be [batch, length, inputs] or [length, inputs], but it has the shape ${showShape(x.shape)}.`,
    );
  if (options.bias && !options.weight) throw new TypeError('`attention` needs a `weight` with a `bias`.');
  const layer = options.weight && takeLayer(call, x, 'weight', options.weight, { bias: options.bias });
  const [length, columns] = (layer ?? x).shape.slice(-2);
  const [batch, size] = [sizeOf(x.shape.slice(0, -2)), columns / 3 / heads];
  if (!Number.isInteger(size) || size > WIDEST_HEAD) {
    const source = layer?.weight ?? x;
    throw new RangeError(
      `\`attention\` needs queries, keys and values for ${heads} heads of one width, up to ${WIDEST_HEAD}, but \`${source.name}\` has the shape ${showShape(source.shape)}.`,
    );
  }
  const scale = numberOption(call, 'scale', options.scale, 1 / Math.sqrt(size));
  const reach = flagOption(call, 'causal', options.causal) ? 'earlier' : 'all';
  const [mask, keyMask] = [
    takeMask(call, x, 'mask', options.mask),
    takeMask(call, x, 'keyMask', options.keyMask),
  ];
  const scores = [batch, heads, length, length];
  if (mask)
    call.requireShapes(
      mask.shape.length <= 4 &&
        mask.shape.every(
          (extent, axis, { length: rank }) => extent === 1 || extent === scores.at(axis - rank),
        ),
      `\`mask\` to broadcast to ${showShape(scores)} (one of [batch, keys] is a \`keyMask\`)`,
      mask,
      x,
    );
  if (keyMask)
    call.requireShapes(fits(keyMask, [batch, length]), '`keyMask` to be [batch, keys]', keyMask, x);
  const out = call.output(options.out, typesLike(x), x.shape.with(-1, heads * size));
  if (out.size === 0) return out;

  const packed = layer ? call.scratch(workingType(x), 3 * out.size) : keptFrom(call, out, x);
  if (layer) applyLayer(call, layer, packed);
  call.launch(attend, {
    precision: precisionOf(x),
    packed: packed.data,
    out: out.data,
    batch,
    length,
    heads,
    size,
    scale,
    mask: mask && maskOf(keptFrom(call, out, mask), mask.shape),
    keyMask: keyMask && maskOf(keptFrom(call, out, keyMask), [batch, 1, 1, length]),
    reach,
  });
  return out;
}

/**
 * Projects `x` to queries, keys and values, and gives `softmax(scale q k^T + mask) v` for each head, side by side. The
 * scores are never all held. A query whose keys are all hidden gives zeros.
 *
 * @example
 * const context = await attention(x, { heads: 12, weight, bias, keyMask });
 */
export const attention: Operator<Attention<'await'>, Attention<'sync'>> = operator('attention', plan);
