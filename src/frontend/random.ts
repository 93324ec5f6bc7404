/** `Math.random`: a counter-based stream, keyed by the launch and by the iteration of each parallel loop. */
import type { Value } from '../ir/nodes.ts';
import { randomBits } from '../std/random.ts';
import { callLibrary } from './calls.ts';
import type { Context } from './context.ts';
import { START_AGAIN } from './lessons.ts';
import { toNumber } from './operators.ts';
import { scalar } from './values.ts';

const mix = (context: Context, key: Value, counter: Value): Value =>
  toNumber(context, callLibrary(context, randomBits, [scalar(key), scalar(counter)]));

function begin(context: Context, [key, counter]: readonly Value[]): void {
  context.random = {
    key: context.state.cell('key', scalar(key)),
    counter: context.state.cell('draws', scalar(counter)),
  };
}

/** Two fresh words from the stream. */
function drawWords(context: Context): Value[] {
  const { builder, state } = context;
  const { key, counter } = context.random!;
  const [stream, at] = [key, counter].map((cell) => toNumber(context, state.read(cell)));
  state.write(counter, scalar(builder.math('or', builder.math('add', at, 1), 0)));
  return [stream, builder.math('xor', stream, -1)].map((one) => mix(context, one, at));
}

export function startRandom(context: Context): void {
  const { host } = context.builder;
  if (context.lessons.usesRandom)
    begin(
      context,
      [0, 1].map((word) => host.input(host.seed(word), 'number')),
    );
}

export function drawRandom(context: Context): Value {
  if (!context.lessons.usesRandom) {
    context.lessons.usesRandom = true;
    throw START_AGAIN;
  }
  return context.builder.op('unit', drawWords(context));
}

/** Call before a parallel loop. The result runs one iteration with a stream of its own. */
export function forkRandom(context: Context): (indices: readonly Value[], iteration: () => void) => void {
  const outer = context.random;
  if (!outer) return (_, iteration) => iteration();
  const words = drawWords(context);
  return (indices, iteration) => {
    begin(
      context,
      words.map((word) => indices.reduce((key, index) => mix(context, key, index), word)),
    );
    try {
      iteration();
    } finally {
      context.random = outer;
    }
  };
}
