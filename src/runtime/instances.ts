/** Copies the plain arrays of struct instances of one launch into an array for each field, and what changed back. */
import type { TypedArray } from '../ir/views.ts';
import type { Regions } from '../records/code.ts';
import { Decoder } from '../records/decode.ts';
import type { Census } from '../records/encode.ts';
import { stridesOf } from '../records/identities.ts';
import type { Layout } from '../records/layout.ts';
import type { Schema } from '../records/schema.ts';
import { censusOf, structIn } from '../records/seat.ts';
import { isLinked } from '../records/types.ts';
import { InstanceHoldings, type PlaceUse } from './instance-holdings.ts';
import { Leftover } from './leftover.ts';
import { type Bystander, EVERY_OBJECT, numbering, Survey } from './sharing.ts';
import { type Row, Staged } from './staging.ts';

/** What a variant needs of its arrays. */
export interface Demand {
  readonly schema: Schema;
  readonly tables: readonly number[];
  readonly names: readonly string[];
  /** The parts that it uses, and the regions that it writes. */
  readonly used: Regions;
  readonly written: Regions;
  readonly places: readonly PlaceUse[];
  readonly bystanders: readonly Bystander[];
  /** True if its code takes f16 as bits. */
  readonly bits: boolean;
}

/** One field. The first that is used or written acts for them all. */
export class StagedField extends Staged {
  readonly graph: StagedGraph;
  private readonly loads: boolean;
  private readonly stores: boolean;

  constructor(graph: StagedGraph, region: number, elements: TypedArray) {
    super(EVERY_OBJECT, elements);
    this.graph = graph;
    const [[firstUsed], [firstWritten]] = [graph.demand.used, graph.demand.written];
    this.loads = region === firstUsed;
    this.stores = region === firstWritten;
  }

  override get arrays(): readonly Row[] {
    return this.loads || this.stores ? this.graph.survey.arrays(this.stores) : [];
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
  readonly census: Census;
  readonly layout: Layout;
  readonly bytes: Uint8Array;
  readonly parts: StagedField[];
  readonly survey = new Survey();
  readonly extents: readonly { readonly shape: readonly number[] }[];
  /** True once its launch has ended, if that was a plain call. */
  isIdle = false;
  /** The arrays, and then the bystanders. */
  private values: readonly unknown[] = [];
  private readonly objects: InstanceHoldings;
  private readonly views: TypedArray[];
  private readonly before: Uint8Array | undefined;
  /** For each written region, where it is in `before` and in `bytes`. */
  private readonly kept: readonly (readonly Float64Array[])[];
  private decoder: Decoder | undefined;

  constructor(demand: Demand, values: readonly unknown[], census: Census) {
    const layout = (this.layout = census.layout);
    this.demand = demand;
    this.objects = new InstanceHoldings(census, demand.names, demand.places);
    this.census = census;
    this.bytes = new Uint8Array(layout.bytes);
    this.views = layout.viewsOf(this.bytes);
    if (demand.written.size > 0) this.before = new Uint8Array(layout.bytes);
    const earlier = this.before && layout.viewsOf(this.before, true);
    const bits = layout.viewsOf(this.bytes, true);
    this.kept = [...demand.written].map((region) => [earlier![region], bits[region]] as Float64Array[]);
    this.parts = layout.viewsOf(this.bytes, demand.bits).map((view, n) => new StagedField(this, n, view));
    for (const { place, identity } of demand.places)
      if (identity !== undefined) {
        const column = new Int32Array(layout.totals[place.table] * stridesOf(place)[0]);
        this.parts[identity] = new StagedField(this, identity, column);
      }
    this.extents = census.ranges.map((range) => ({ shape: layout.extentsOf(range) }));
    this.refresh(values);
  }

  refresh(values = this.values): void {
    this.census.encodeTo(this.layout, this.views, this.demand.used);
    for (const [before, now] of this.kept) before.set(now);
    const hasOthers = this.objects.collect() || values.some((one, n) => one !== this.values[n]);
    this.values = values;
    if (hasOthers) this.takeSurvey();
  }

  private takeSurvey(): void {
    const { demand, objects, parts } = this;
    const numberOf = numbering();
    for (const { place, identity } of demand.places)
      if (identity !== undefined)
        objects.identify(place, this.layout, parts[identity].elements as Int32Array, numberOf);
    this.survey.take(objects.holdings, demand.bystanders, this.values.slice(demand.tables.length));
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
      this.takeSurvey();
      throw error;
    }
  }

  /** Whether its census is that of these lists too: the same objects in the same places, and none refers to another. */
  holds(values: readonly unknown[]): boolean {
    const { listed, ranges, schema } = this.census;
    return ranges.every(({ table, position, shape }, n) => {
      const [list, known] = [this.values[n] as unknown[], listed[table]];
      if (values[n] !== list || list.length !== shape[0] || isLinked(schema.tables[table].place.type))
        return false;
      for (let at = 0; at < list.length; at++) if (list[at] !== known[position + at]) return false;
      return true;
    });
  }
}

/** Takes the arrays, and then the bystanders. Undefined unless they are separate arrays of the variant's structs. */
function stageInstances(demand: Demand, values: readonly unknown[]): StagedGraph | undefined {
  const { schema, tables } = demand;
  const lists = values.slice(0, tables.length) as unknown[][];
  const fits = lists.every((value, n) => structIn(value) === schema.tables[tables[n]].place.type);
  if (!fits || new Set(lists).size < lists.length) return undefined;
  return new StagedGraph(demand, values, censusOf(lists));
}

/** The same for one launcher. A launch on the objects of the last takes over its census and its memory. */
export function instanceStager(demand: Demand): (values: readonly unknown[]) => StagedGraph | undefined {
  const last = new Leftover<StagedGraph>();
  return (values) => {
    let graph = last.take();
    if (graph?.isIdle && graph.holds(values)) {
      graph.isIdle = false;
      graph.refresh(values);
    } else graph = stageInstances(demand, values);
    if (graph) last.leave(graph);
    return graph;
  };
}
