/** The lines of a launcher that are for arrays of records and for fields. */
import { boundOf } from '../data/record-handle.ts';
import type { Path } from '../ir/signature.ts';
import { boundOfField } from '../layouts/plots.ts';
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
    used: fields.map(({ part }) => part as number),
    written: fields.flatMap(({ part, written }) => (written ? (part as number) : [])),
    bits: (runner as Partial<DeviceRunner>).engine?.driver.target.language !== 'js',
  };
  const values = lists.map(({ id }) => `path${id}`).join(', ');
  writer.lines.push(`const instances = ${writer.hold(instanceStager(demand))}([${values}]);`);
  writer.expect('instances');
}
