/** Looks up rows in several tables, adds them, and normalises the sum. */
import { library } from 'isokernel';
import type { Call } from '../core/call.ts';
import { isFloat } from '../core/elements.ts';
import { operator } from '../core/operator.ts';
import { type Flat, sizeOf, type Tensor } from '../core/tensor.ts';
import type { Gives, Input, Like, Mode, Operator, ShapeOptions } from '../core/types.ts';
import { type Norm, NORM_OPTIONS, normalise, type NormOptions, takeNorm } from './layer-norm.ts';
import { firstInput, fits, keptFrom, nextInput } from './operands.ts';
import { unchecked } from './unchecked.ts';

export interface EmbeddingOptions extends NormOptions, ShapeOptions {}

export interface EmbeddingLayerNorm<How extends Mode> {
  <Table extends Input>(
    ids: readonly Input[],
    tables: readonly Table[],
    options?: EmbeddingOptions,
  ): Gives<How, Like<Table>>;
}

interface Lookup {
  /** They are repeated if there are more rows. */
  readonly ids: Flat;
  readonly table: Flat;
  readonly entries: number;
}

const MOST_TABLES = 8;

function entryOf({ ids, entries }: Lookup, row: number, table: number): number {
  const id = Number(ids[row % ids.length]);
  if (id < 0 || id >= entries)
    throw new Error(`The id ${id} is outside \`tables[${table}]\`, which has ${entries} rows.`);
  return id;
}

function embedRows(norm: Norm, lookups: readonly Lookup[]): void {
  normalise(norm, (row) => {
    const starts = lookups.map((lookup, n) => entryOf(lookup, row, n) * norm.rows.width);
    return (column) => lookups.map(({ table }, n) => table[starts[n] + column]).reduce((sum, value) => sum + value);
  });
}

const embedding = unchecked(embedRows);

function takeIds(call: Call, name: string, value: unknown, shape?: readonly number[]): Tensor {
  const isListed = Array.isArray(value) && value.every((id) => typeof id === 'number' && id === (id | 0));
  const ids = call.input(name, isListed ? Int32Array.from(value) : value, shape);
  if (isFloat(ids.type))
    throw new TypeError(
      `\`${call.name}\` needs \`${name}\` to hold integers, but it holds ${ids.type.name}.`,
    );
  return ids;
}

function plan(call: Call, givenIds: unknown, givenTables: unknown, given?: EmbeddingOptions): Tensor {
  const options = call.options(given, ['shape', ...NORM_OPTIONS]);
  const count = Array.isArray(givenTables) ? givenTables.length : 0;
  if (
    !Array.isArray(givenIds) ||
    !Array.isArray(givenTables) ||
    givenIds.length !== count ||
    count < 1 ||
    count > MOST_TABLES
  )
    throw new TypeError(
      `\`${call.name}\` needs a list of 1 to ${MOST_TABLES} arrays of ids, and a list of as many tables.`,
    );
  const first = firstInput(call, 'tables[0]', givenTables[0]);
  // Only `gamma` can say how wide flat tables are.
  const width =
    first.shape.length > 1 || !options.gamma
      ? first.shape.at(-1)!
      : nextInput(call, first, 'gamma', options.gamma).size;
  const tables = givenTables.map((table, n) =>
    n === 0 ? first : nextInput(call, first, `tables[${n}]`, table),
  );
  const entriesOf = ({ shape, size }: Tensor): number =>
    shape.length > 1 ? shape[0] : Math.floor(size / Math.max(width, 1));
  for (const table of tables) {
    const isKnown = first.shape.length > 1 || !!options.gamma;
    call.requireShapes(
      isKnown && fits(table, [entriesOf(table), width]),
      'tables of two extents, all as wide (flat ones are as wide as `gamma`)',
      table,
      first,
    );
  }
  const ids = givenIds.map((value, n) =>
    takeIds(call, `ids[${n}]`, value, n === 0 ? options.shape : undefined),
  );
  const { shape } = ids[0];
  for (const other of ids) {
    const repeats = shape.some(
      (_, axis) =>
        fits(other, shape.slice(axis)) ||
        (other.size === sizeOf(shape.slice(axis)) &&
          fits(
            other,
            shape.map((extent, n) => (n < axis ? 1 : extent)),
          )),
    );
    call.requireShapes(
      other === ids[0] || repeats,
      'ids with the shape of the first, or with its last extents',
      other,
      ids[0],
    );
  }
  const { out, norm } = takeNorm(call, first, [...shape, width], options);
  call.requireApart(out, ...ids);
  const lookupOf = (table: Tensor, n: number): Lookup => ({
    ids: ids[n].data,
    table: keptFrom(call, out, table).data,
    entries: entriesOf(table),
  });
  if (norm) call.launch(embedding, norm, tables.map(lookupOf));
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
