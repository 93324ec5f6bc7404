/** Fits arrays of structs, lists of objects and fields to what a module's code expects: every number must lie where it did. */
import type { Tree } from '../data/tree.ts';
import type { FieldPlot } from '../data/field-plot.ts';
import { write } from '../data/transfers.ts';
import type { Expectation, Path } from '../ir/signature.ts';
import type { Level, Plan } from '../layouts/plan.ts';
import { plots } from '../layouts/plots.ts';
import { regionsOf } from '../layouts/regions.ts';
import { Copier, Copy } from '../records/columns.ts';
import type { Outlined } from '../records/outline.ts';
import { type Place, Schema } from '../records/schema.ts';
import { Seated, structIn } from '../records/seat.ts';
import type { StructType } from '../records/types.ts';
import type { Device } from '../runtime/device.ts';
import { type Classes, isOfClass } from './classes.ts';
import type { StoredExpectation, StoredPath, StoredSchema } from './manifest.ts';
import { demand, following } from './soundness.ts';

/** Every fact that code depends on, as text, and the structs in a fixed order. */
export interface Description {
  readonly places: string;
  readonly structs: readonly StructType[];
}

export function describeSchema({ tables, bands, regions }: Schema): Description {
  const structs: StructType[] = [];
  const describe = ({ type, label, columns, children, target }: Place): unknown[] => {
    if (type.kind === 'struct') structs.push(type);
    return [
      label,
      type.kind === 'scalar' || type.kind === 'value'
        ? type.name
        : type.kind === 'array'
          ? type.length
          : type.kind,
      target,
      columns.map(({ region, offset, strides }) => [region, offset, ...strides]),
      ...[...children.values()].map(describe),
    ];
  };
  const parts = [
    tables.map(({ place }) => describe(place)),
    regions.map(({ band, element }) => [element, bands[band].table, bands[band].rowBytes]),
  ];
  return { places: JSON.stringify(parts), structs };
}

/** The structs are those of one field. */
export function describeField(plan: Plan, number: number): Description {
  const at = (level: Level | undefined): number => plan.levels.indexOf(level!);
  const types = plan.fields.map(({ type }) => describeSchema(Schema.of('aos', [type])));
  const parts = [
    plan.levels.map((one) => [
      one.kind,
      at(one.parent),
      one.axis,
      one.extents,
      one.most,
      one.offset,
      one.stride,
      one.cellBytes,
      one.control,
    ]),
    plan.fields.map(({ name, parent, offset }, n) => [name, at(parent), offset, JSON.parse(types[n].places)]),
    regionsOf(plan).map(({ holds, pool, from, to }) => [holds, at(pool), from, to]),
  ];
  return { places: JSON.stringify(parts), structs: types[number].structs };
}

const fits = ({ places, structs }: Description, stored: StoredSchema, classes: Classes): boolean =>
  places === stored.places &&
  stored.classes.every(
    (name, n) => name === null || isOfClass(structs[n].owner.prototype, { name }, classes),
  );

/** A list of instances is settled later, as its schema is that of all the launch's lists together. */
export function compoundExpectation(
  expects: StoredExpectation,
  value: unknown,
  classes: Classes,
): Expectation | false {
  if (expects.kind === 'field') {
    const { arrangement, field, key } = plots.get(value as object)?.placement ?? {};
    const { number, block, schema } = expects;
    if (field?.number !== number || !fits(describeField(arrangement!.plan, number), schema, classes))
      return false;
    return {
      kind: 'field',
      key: key!,
      number,
      block,
      ...(arrangement!.pools.length > 0 && { hasPools: true }),
      ...(schema.classes.length > 0 && { type: field.type }),
    };
  }
  if (expects.kind !== 'records')
    return (
      (expects.kind === 'again' ? Array.isArray(value) : !!structIn(value)) && {
        kind: 'typeof',
        type: 'object',
      }
    );
  if (!(value instanceof Seated)) return false;
  const { layout, range } = value.seat;
  const { schema } = layout;
  const isAlike =
    range.table === expects.table &&
    range.shape.length === expects.rank &&
    (range.counter !== undefined) === expects.grows;
  return isAlike && fits(describeSchema(schema), expects.schema, classes) && { ...expects, schema };
}

/** Gives the number of a path that does not fit, if there is one. */
export function settleInstances(
  stored: readonly StoredPath[],
  values: readonly unknown[],
  paths: readonly Path[],
  classes: Classes,
): number | undefined {
  const lists = stored
    .flatMap(({ expects }, id) => (expects.kind === 'instances' ? { ...expects, id } : []))
    .sort((a, b) => a.order - b.order);
  const types = lists.map(({ id }) => structIn(values[id])!);
  const schema = Schema.of('soa', types);
  const description = describeSchema(schema);
  for (const { id, ...expects } of lists) {
    if (
      following(
        () =>
          !fits(description, expects.schema, classes) ||
          schema.tableOf(types[expects.order]) !== expects.table,
      )
    )
      return id;
    paths[id].expectation = { ...expects, schema };
  }
  return undefined;
}

const copiers = new WeakMap<Outlined, Copier>();

/** Gives a sentence about the first object that does not fit, if there is one. */
export function objectsExpectation(
  { outlined }: { readonly outlined: Outlined },
  name: string,
  value: unknown,
  classes: Classes,
): Expectation | false | string {
  if (!Array.isArray(value)) return false;
  if (!copiers.has(outlined))
    copiers.set(
      outlined,
      new Copier(outlined, name, (prototype, wanted) => isOfClass(prototype, wanted, classes)),
    );
  const copier = copiers.get(outlined)!;
  return new Copy(copier).load(value)?.message ?? { kind: 'objects', outlined, admits: copier.admits };
}

/** Makes the fields of a tree that a module owns. `root` is what its root held, unless that was zeros. */
export function fieldsOf(
  device: Device,
  tree: Tree,
  capacity: number,
  root: Uint8Array | undefined,
): Record<string, object> {
  demand(!root || root.length === tree.byteLength, 'the size of a tree');
  const fields: Record<string, object> = device.fields(tree, { capacity }) as never;
  if (root) write((plots.get(fields[tree.names[0]]) as FieldPlot).store.block.whole, 0, root);
  return fields;
}
