/** Looks up rows in several tables, adds them, and normalises the sum. */
import { library } from 'isokernel';
import type { Call } from '../core/call.ts';
import { isFloat } from '../core/elements.ts';
import { operator } from '../core/operator.ts';
import { type Flat, showShape, type Tensor } from '../core/tensor.ts';
import type { Gives, Input, Like, Mode, Operator, Output, ShapeOptions } from '../core/types.ts';
import { type Norm, NORM_OPTIONS, normalise, type NormOptions, takeNorm } from './layer-norm.ts';
import { firstInput, fits, keptFrom, nextInput, rowsIn } from './operands.ts';

export interface EmbeddingOptions extends NormOptions, ShapeOptions {}

export interface EmbeddingLayerNorm<How extends Mode> {
  <Table extends Input>(
    ids: readonly Input[],
    tables: readonly Table[],
    options?: EmbeddingOptions,
  ): Gives<How, Like<Table>>;
  <Table extends Output>(ids: Input, table: Table, options?: EmbeddingOptions): Gives<How, Like<Table>>;
}

interface Lookup {
  /** They are repeated if there are more rows. */
  readonly ids: Flat;
  readonly table: Flat;
  readonly entries: number;
}

const OPTIONS = ['shape', ...NORM_OPTIONS] as const;

/** For each table that there can be. */
const NAMES = Array.from({ length: 8 }, (_, n) => ({ ids: `ids[${n}]`, table: `tables[${n}]` }));

function entryOf({ ids, entries }: Lookup, row: number, table: number): number {
  const id = Number(ids[row % ids.length]);
  if (id < 0 || id >= entries)
    throw new Error(`The id ${id} is outside \`tables[${table}]\`, which has ${entries} rows.`);
  return id;
}

function embedRows(norm: Norm, lookups: readonly Lookup[]): void {
  normalise(norm, (row) => {
    const starts = lookups.map((lookup, n) => entryOf(lookup, row, n) * norm.rows.width);
    return (column) =>
      lookups.map(({ table }, n) => table[starts[n] + column]).reduce((sum, value) => sum + value);
  });
}

function takeIds(call: Call, name: string, value: unknown, shape?: readonly number[]): Tensor {
  const isListed = Array.isArray(value) && value.every((id) => typeof id === 'number' && id === (id | 0));
  const ids = call.input(name, isListed ? Int32Array.from(value) : value, shape);
  if (isFloat(ids.type))
    throw new TypeError(
      `\`${call.name}\` needs \`${name}\` to hold integers, but it holds ${ids.type.name}.`,
    );
  return ids;
}

/** Only `gamma` can say how wide flat tables are. */
function widthOf(call: Call, table: Tensor, gamma: unknown): number {
  if (table.shape.length > 1) return table.shape[1];
  if (gamma) return nextInput(call, table, 'gamma', gamma).size;
  throw new RangeError(
    `\`${call.name}\` needs tables of two extents, or \`gamma\`, but \`${table.name}\` has the shape ${showShape(table.shape)}.`,
  );
}

/** Whether ids have the last extents of a shape, but for leading ones, or are flat and as many. */
const repeatOver = (ids: Tensor, shape: readonly number[]): boolean =>
  ids.size === 1 ||
  shape.some((_, axis) => fits(ids, shape.slice(axis)) || fits(ids, [...shape].fill(1, 0, axis)));

function plan(call: Call, someIds: unknown, someTables: unknown, given?: EmbeddingOptions): Tensor {
  const [givenIds, givenTables] = Array.isArray(someTables)
    ? [someIds, someTables]
    : [[someIds], [someTables]];
  const options = call.options(given, OPTIONS);
  if (!Array.isArray(givenIds) || givenIds.length !== givenTables.length || !NAMES[givenIds.length - 1])
    throw new TypeError(
      `\`${call.name}\` needs a list of 1 to ${NAMES.length} arrays of ids, and a list of as many tables.`,
    );
  const first = firstInput(call, NAMES[0].table, givenTables[0]);
  const width = widthOf(call, first, options.gamma);
  const tokens = takeIds(call, NAMES[0].ids, givenIds[0], options.shape);
  const sources = givenIds.map((value, n) => {
    const ids = n === 0 ? tokens : takeIds(call, NAMES[n].ids, value);
    const table = n === 0 ? first : nextInput(call, first, NAMES[n].table, givenTables[n]);
    const entries = rowsIn(table, width);
    call.requireShapes(fits(table, [entries, width]), 'tables of two extents, all as wide', table, first);
    call.requireShapes(
      repeatOver(ids, tokens.shape),
      'ids with the shape of the first, or with its last extents',
      ids,
      tokens,
    );
    return { ids, table, entries };
  });
  const { out, norm } = takeNorm(call, first, [...tokens.shape, width], options);
  if (!norm) return out;
  const lookups = sources.map(({ ids, table, entries }) => ({
    ids: keptFrom(call, out, ids).data,
    table: keptFrom(call, out, table).data,
    entries,
  }));
  call.launch(embedRows, norm, lookups);
  return out;
}

/**
 * The layer norm of `tables[0][ids[0]] + tables[1][ids[1]] + ...`, which is the input stage of BERT. Later ids may lack
 * the leading extents of the first. An id outside its table is a `KernelError`.
 *
 * @example
 * const x = await embeddingLayerNorm([tokens, positions], [wordTable, positionTable], { gamma, beta });
 */
export const embeddingLayerNorm: Operator<EmbeddingLayerNorm<'await'>, EmbeddingLayerNorm<'sync'>> = operator(
  'embeddingLayerNorm',
  plan,
);

library(() => ({ normalise, entryOf, embedRows }));
