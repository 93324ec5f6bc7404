/** The lines of a launcher that are for arrays of records and for fields. */
import { boundOf } from '../data/record-handle.ts';
import { isResident, type Path } from '../ir/signature.ts';
import { boundOfField } from '../layouts/plots.ts';
import { Copier } from '../records/columns.ts';
import { holdersIn, holdsNumbers, partsOf } from '../records/outline.ts';
import { type Bystander, type Leaders, objectStager } from './object-lists.ts';
import { type Demand, instanceStager } from './instances.ts';
import type { Use, Writer } from './launcher.ts';
import type { DeviceRunner, Runner } from './runner.ts';

type Bound = Extract<Path['expectation'], { kind: 'records' | 'field' }>;

/** Looks up what holds a path's value on a device, and gives the condition that it is as expected. */
export function writeBound(writer: Writer, id: number, expectation: Bound, { engine }: DeviceRunner): string {
  const bound = `bound${id}`;
  const find = expectation.kind === 'records' ? boundOf : boundOfField;
  writer.lines.push(`const ${bound} = ${writer.hold(find)}(path${id});`);
  const isHere = `${bound} !== undefined && ${bound}.engine === ${writer.hold(engine)}`;
  if (expectation.kind === 'records') {
    const { schema, table, rank, grows } = expectation;
    return `${isHere} && ${bound}.layout.schema === ${writer.hold(schema)} && ${bound}.range.table === ${table} && ${bound}.range.shape.length === ${rank} && (${bound}.range.counter !== undefined) === ${grows}`;
  }
  const { key, number, type } = expectation;
  return `${isHere} && ${bound}.key === ${writer.hold(key)} && ${bound}.field.number === ${number}${type ? ` && ${bound}.field.type === ${writer.hold(type)}` : ''}`;
}

/** The paths whose values could be objects or arrays of a list too, in a way that a write would show. */
function bystandersOf(
  paths: readonly Path[],
  used: readonly Use[],
  copiers: readonly Copier[],
): (Bystander & { id: number })[] {
  const holders = copiers.flatMap((copier) => copier.holders);
  const written = new Set(holders.flatMap(partsOf).flatMap(([name, { assigned }]) => (assigned ? name : [])));
  const hasArrays = holders.some(holdsNumbers);
  return paths.flatMap((path): (Bystander & { id: number })[] => {
    const { id, name, expectation } = path;
    const use = used.find((one) => one.path === path && one.part === 'elements');
    if (use && hasArrays && !isResident(path))
      return [{ id, name, use: { rows: expectation.kind === 'rows', written: use.written } }];
    const fields = paths.flatMap(({ route }) =>
      route.kind === 'member' && route.of === path ? (expectation.kind === 'list' ? '' : route.name) : [],
    );
    return fields.some((field) => written.has(field)) ? [{ id, name, fields }] : [];
  });
}

function writeObjects(writer: Writer, paths: readonly Path[], used: readonly Use[]): void {
  const lists = paths.flatMap((path) =>
    path.expectation.kind === 'objects' ? { path, ...path.expectation } : [],
  );
  if (lists.length === 0) return;
  const copiers = lists.map(({ path, outlined, admits }) => {
    // The items of an array of numbers are written as any array's are, so only the code tells.
    for (const holder of holdersIn(outlined.root))
      if (holder.kind === 'list' && (holder.item.kind === 'number' || holder.item.kind === 'bigint')) {
        const { column } = holder.item;
        holder.item.assigned = used.some((use) => use.path === path && use.part === column && use.written);
      }
    return new Copier(outlined, path.name, admits);
  });
  const firstOf = (uses: readonly Use[]): Leaders['used'] => {
    const use = uses.find(({ path }) => path.expectation.kind === 'objects');
    return use && [lists.findIndex(({ path }) => path === use.path), use.part as number];
  };
  const leaders = { used: firstOf(used), written: firstOf(used.filter(({ written }) => written)) };
  const bystanders = bystandersOf(paths, used, copiers);
  const values = [...lists.map(({ path }) => path), ...bystanders].map(({ id }) => `path${id}`);
  writer.lines.push(
    `const objects = ${writer.hold(objectStager(copiers, bystanders, leaders))}([${values}]);`,
  );
  writer.expect('objects');
  lists.forEach(({ path: { id } }, n) =>
    writer.lines.push(`const columns${id} = objects.parts[${n}], extents${id} = objects.extents[${n}];`),
  );
}

/** Arrays of records are in one graph, and fields in one tree, only if they were when the variant was compiled. */
export function writeGraphs(writer: Writer, runner: Runner, used: readonly Use[]): void {
  const { paths } = runner.compiled.signature;
  const records = paths.flatMap(({ id, expectation }) =>
    'block' in expectation ? { id, ...expectation } : [],
  );
  records.forEach((a, n) => {
    for (const b of records.slice(0, n).filter(({ kind }) => kind === a.kind))
      writer.expect(`bound${a.id}.block ${a.block === b.block ? '===' : '!=='} bound${b.id}.block`);
  });
  writeObjects(writer, paths, used);
  const lists = paths
    .flatMap(({ id, name, expectation }) =>
      expectation.kind === 'instances' ? { id, name, ...expectation } : [],
    )
    .sort((a, b) => a.order - b.order);
  if (lists.length === 0) return;
  const fields = used.filter(({ path }) => path.expectation.kind === 'instances');
  const demand: Demand = {
    schema: lists[0].schema,
    tables: lists.map(({ table }) => table),
    names: lists.map(({ name }) => name),
    used: new Set(fields.map(({ part }) => part as number)),
    written: new Set(fields.flatMap(({ part, written }) => (written ? (part as number) : []))),
    bits: (runner as Partial<DeviceRunner>).engine?.driver.target.language !== 'js',
  };
  const values = lists.map(({ id }) => `path${id}`).join(', ');
  writer.lines.push(`const instances = ${writer.hold(instanceStager(demand))}([${values}]);`);
  writer.expect('instances');
}
