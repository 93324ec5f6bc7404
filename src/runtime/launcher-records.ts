/** The lines of a launcher that are for arrays of records and for fields. */
import { boundOf } from '../data/record-handle.ts';
import { activity } from '../device/task.ts';
import { isResident, type Path } from '../ir/signature.ts';
import { boundOfField } from '../layouts/plots.ts';
import { Copier } from '../records/columns.ts';
import { holdersIn, holdsNumbers, partsOf } from '../records/outline.ts';
import { structIn } from '../records/seat.ts';
import { type Leaders, objectStager } from './object-lists.ts';
import { placeUsesOf } from './instance-holdings.ts';
import { type Demand, instanceStager } from './instances.ts';
import type { Use, Writer } from './launcher.ts';
import type { DeviceRunner, Runner } from './runner.ts';
import { type Bystander, outwait } from './sharing.ts';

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

type PathBystander = Bystander & { readonly id: number };

const valuesOf = (paths: readonly { readonly id: number }[]): string =>
  `[${paths.map(({ id }) => `path${id}`)}]`;

/** The fields of a path's value that a launch reads at its call. `''` stands for the items of a list. */
function fieldsOf(path: Path, paths: readonly Path[]): string[] {
  if (path.expectation.kind === 'list' || path.expectation.kind === 'rows') return [''];
  return paths.flatMap(({ route }) => (route.kind === 'member' && route.of === path ? route.name : []));
}

/** The paths whose values could be objects or arrays of a list too, in a way that a write would show. */
function bystandersOf(
  paths: readonly Path[],
  used: readonly Use[],
  written: readonly string[],
  hasArrays: boolean,
): PathBystander[] {
  return paths.flatMap((path): PathBystander | [] => {
    const { id, name, expectation } = path;
    const use = used.find((one) => one.path === path && one.part === 'elements');
    const fields = fieldsOf(path, paths);
    if (use && hasArrays && !isResident(path))
      return { id, name, fields, use: { rows: expectation.kind === 'rows', written: use.written } };
    return fields.some((field) => written.includes(field)) ? { id, name, fields } : [];
  });
}

/** What has been read at the call is read again, if an earlier launch had still to write it. */
function writeWait(writer: Writer, paths: readonly Path[]): void {
  const readers = paths.flatMap((path) => {
    const fields = /^(object|list|rows)$/.test(path.expectation.kind) ? fieldsOf(path, paths) : [];
    return fields.length > 0 ? { id: path.id, name: path.name, fields } : [];
  });
  if (readers.length === 0) return;
  const waits = `${writer.hold(outwait)}(${writer.hold(readers)}, ${valuesOf(readers)})`;
  writer.lines.push(`if (${writer.hold(activity)}.tasks > 0 && ${waits}) return launch(args, mode);`);
}

function writeObjects(writer: Writer, paths: readonly Path[], used: readonly Use[]): void {
  const lists = paths.flatMap((path) =>
    path.expectation.kind === 'objects' ? { path, ...path.expectation } : [],
  );
  if (lists.length === 0) return;
  const copiers = lists.map(({ path, outlined, admits }) => {
    // Instances of a struct have types of their own, and so another variant, unless this is a module's only one.
    if (!admits) writer.expect(`!${writer.hold(structIn)}(path${path.id})`);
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
  const holders = copiers.flatMap((copier) => copier.holders);
  const written = holders.flatMap(partsOf).flatMap(([name, { assigned }]) => (assigned ? name : []));
  const bystanders = bystandersOf(paths, used, written, holders.some(holdsNumbers));
  const values = valuesOf([...lists.map(({ path }) => path), ...bystanders]);
  writer.lines.push(`const objects = ${writer.hold(objectStager(copiers, bystanders, leaders))}(${values});`);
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
  writeWait(writer, paths);
  writeObjects(writer, paths, used);
  const lists = paths
    .flatMap(({ id, name, expectation }) =>
      expectation.kind === 'instances' ? { id, name, ...expectation } : [],
    )
    .sort((a, b) => a.order - b.order);
  if (lists.length === 0) return;
  const fields = used.filter(({ path }) => path.expectation.kind === 'instances');
  const [{ schema }] = lists;
  const partsIn = (uses: readonly Use[]): Set<number> => new Set(uses.map(({ part }) => part as number));
  const parts = { used: partsIn(fields), written: partsIn(fields.filter(({ written }) => written)) };
  const places = placeUsesOf(schema, parts.used, parts.written);
  const bystanders = bystandersOf(
    paths,
    used,
    places.flatMap(({ written }) => written),
    places.some((place) => place.holdsNumbers),
  );
  const demand: Demand = {
    schema,
    tables: lists.map(({ table }) => table),
    names: lists.map(({ name }) => name),
    ...parts,
    places,
    bystanders,
    bits: (runner as Partial<DeviceRunner>).engine?.driver.target.language !== 'js',
  };
  const values = valuesOf([...lists, ...bystanders]);
  writer.lines.push(`const instances = ${writer.hold(instanceStager(demand))}(${values});`);
  writer.expect('instances');
}
