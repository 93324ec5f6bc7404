/** Copies the plain arrays of struct instances of one launch into an array for each field, and what changed back. */
import { KernelError } from '../diagnostics/errors.ts';
import type { TypedArray } from '../ir/views.ts';
import type { Regions } from '../records/code.ts';
import { Decoder } from '../records/decode.ts';
import type { Census } from '../records/encode.ts';
import type { Layout } from '../records/layout.ts';
import type { Schema } from '../records/schema.ts';
import { censusOf, structIn } from '../records/seat.ts';
import { isLinked } from '../records/types.ts';
import { Leftover } from './leftover.ts';
import { Staged } from './staging.ts';

/** Any two arrays may reach one object, so every launch on such arrays claims this. */
export const EVERY_INSTANCE: number[] = [];

/** What a variant needs of its arrays. */
export interface Demand {
  readonly schema: Schema;
  readonly tables: readonly number[];
  readonly names: readonly string[];
  /** The regions that it uses, and those that it writes. */
  readonly used: Regions;
  readonly written: Regions;
  /** True if its code takes f16 as bits. */
  readonly bits: boolean;
}

/** One field. The first that is used or written acts for them all. */
export class StagedField extends Staged {
  readonly graph: StagedGraph;
  private readonly loads: boolean;
  private readonly stores: boolean;

  constructor(graph: StagedGraph, region: number, elements: TypedArray) {
    super(EVERY_INSTANCE, elements);
    this.graph = graph;
    const [[firstUsed], [firstWritten]] = [graph.demand.used, graph.demand.written];
    this.loads = region === firstUsed;
    this.stores = region === firstWritten;
  }

  refresh(): void {
    if (this.loads) this.graph.refresh();
  }

  restore(): void {
    if (this.stores) this.graph.restore();
  }

  override release(): void {
    this.graph.isIdle = true;
  }
}

export class StagedGraph {
  readonly demand: Demand;
  readonly lists: readonly unknown[][];
  readonly census: Census;
  readonly layout: Layout;
  readonly bytes: Uint8Array;
  readonly parts: readonly StagedField[];
  readonly extents: readonly { readonly shape: readonly number[] }[];
  /** True once its launch has ended, if that was a plain call. */
  isIdle = false;
  private readonly views: TypedArray[];
  private readonly before: Uint8Array | undefined;
  /** For each written region, where it is in `before` and in `bytes`. */
  private readonly kept: readonly (readonly Float64Array[])[];
  private decoder: Decoder | undefined;

  constructor(demand: Demand, lists: readonly unknown[][], census: Census) {
    const layout = (this.layout = census.layout);
    this.demand = demand;
    this.lists = lists;
    this.census = census;
    this.bytes = new Uint8Array(layout.bytes);
    this.views = layout.viewsOf(this.bytes);
    if (demand.written.size > 0) this.before = new Uint8Array(layout.bytes);
    const earlier = this.before && layout.viewsOf(this.before, true);
    const bits = layout.viewsOf(this.bytes, true);
    this.kept = [...demand.written].map((region) => [earlier![region], bits[region]] as Float64Array[]);
    this.parts = layout.viewsOf(this.bytes, demand.bits).map((view, n) => new StagedField(this, n, view));
    this.extents = census.ranges.map((range) => ({ shape: layout.extentsOf(range) }));
    this.refresh();
  }

  refresh(): void {
    this.census.encodeTo(this.layout, this.views, this.demand.used);
    for (const [before, now] of this.kept) before.set(now);
  }

  restore(): void {
    try {
      (this.decoder ??= new Decoder(this.layout, this.bytes)).update(
        this.census,
        this.before!,
        this.demand.written,
      );
    } catch (error) {
      // An object may have been frozen since the census.
      requireWritable(this.demand, this.census);
      throw error;
    }
  }

  /** Whether its census is that of these lists too: the same objects in the same places, and none refers to another. */
  holds(values: readonly unknown[]): boolean {
    const { listed, ranges, schema } = this.census;
    return ranges.every(({ table, position, shape }, n) => {
      const [list, known] = [this.lists[n], listed[table]];
      if (values[n] !== list || list.length !== shape[0] || isLinked(schema.tables[table].place.type))
        return false;
      for (let at = 0; at < list.length; at++) if (list[at] !== known[position + at]) return false;
      return true;
    });
  }
}

/** Each place gets a copy, so an object that is listed twice would lose writes. */
function requireWritable({ schema, tables, names, written }: Demand, { listed }: Census): void {
  for (const table of new Set(
    [...written].map((region) => schema.bands[schema.regions[region].band].table),
  )) {
    const name = [...new Set(names.filter((_, n) => tables[n] === table))].join('` and `');
    if (!name) continue;
    if (new Set(listed[table]).size < listed[table].length)
      throw new KernelError(
        `One object is listed twice in \`${name}\`, and the kernel writes to such objects.`,
        {
          hint: 'Give each element an object of its own, with `clone()`.',
        },
      );
    if (listed[table].some(Object.isFrozen))
      throw new KernelError(`An object in \`${name}\` is frozen, and the kernel writes to it.`, {
        hint: 'Pass a copy.',
      });
  }
}

/** Undefined if the values are not separate arrays of the structs that the variant was compiled for. */
function stageInstances(demand: Demand, values: readonly unknown[]): StagedGraph | undefined {
  const { schema, tables } = demand;
  const fits = values.every((value, n) => structIn(value) === schema.tables[tables[n]].place.type);
  if (!fits || new Set(values).size < values.length) return undefined;
  const lists = values as unknown[][];
  const census = censusOf(lists);
  requireWritable(demand, census);
  return new StagedGraph(demand, lists, census);
}

/** The same for one launcher. A launch on the objects of the last takes over its census and its memory. */
export function instanceStager(demand: Demand): (values: readonly unknown[]) => StagedGraph | undefined {
  const last = new Leftover<StagedGraph>();
  return (values) => {
    let graph = last.take();
    if (graph?.isIdle && graph.holds(values)) {
      graph.isIdle = false;
      graph.refresh();
    } else graph = stageInstances(demand, values);
    if (graph) last.leave(graph);
    return graph;
  };
}
