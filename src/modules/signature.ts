/** Fits the paths of a stored variant to one launch's arguments. That gives the signature that a compile would have. */
import { findCodecNamed } from '../data/types.ts';
import { type Expectation, isResident, type Path, type Route, type Signature } from '../ir/signature.ts';
import { ELEMENTS } from '../ir/types.ts';
import { elementOf, elementOfRows, isNumbers, isSparse, kindOfView, Resident } from '../ir/views.ts';
import { Schema } from '../records/schema.ts';
import { Seated, structIn } from '../records/seat.ts';
import type { Reached } from '../runtime/placement.ts';
import { type Classes, classNameOf, fitsSchema, isOfClass } from './classes.ts';
import { type StoredCall, type StoredExpectation, type StoredPath, valueOf } from './manifest.ts';

/** What the paths of a module's kernels can lead to, besides the arguments. */
export interface Surroundings {
  readonly classes: Classes;
  readonly arrays: readonly unknown[];
}

export const textOf = (fn: unknown): string => Function.prototype.toString.call(fn);

function describeValue(value: unknown): string {
  if (value instanceof Resident)
    return `a device array of ${value.itemType.name} [${value.shape.join(', ')}]`;
  if (value instanceof Seated)
    return `a device array of ${value.seat.layout.schema.tables[value.seat.range.table].name}`;
  if (Array.isArray(value)) return `a list of ${value.length}`;
  if (typeof value === 'function') return 'another function';
  if (Object(value) !== value)
    return typeof value === 'string'
      ? JSON.stringify(value)
      : `${String(value)}${typeof value === 'bigint' ? 'n' : ''}`;
  return `an object of class ${kindOfView.call(value) ?? classNameOf(Object.getPrototypeOf(value))}`;
}

const RENAMED = ' (if a bundler renamed the class, give it in the option `classes`)';

function describeExpectation(expects: StoredExpectation): string {
  switch (expects.kind) {
    case 'is':
      return describeValue(valueOf(expects.value));
    case 'function':
      return `${expects.text ? 'the function that was built in, or ' : ''}undefined, as the function is built in`;
    case 'inherited':
      return 'the method of its class';
    case 'object': {
      const { class: of, keys } = expects;
      const kind = !of ? '' : 'name' in of ? ` of class ${of.name}${RENAMED}` : ` of type ${of.value}`;
      return `an object${kind}${keys ? ` with just the fields ${keys.join(', ')}` : ''}`;
    }
    case 'list':
      return `a list of ${expects.length}`;
    case 'array': {
      const { type, rank } = expects;
      const typed = rank === 1 && type in ELEMENTS ? `a ${ELEMENTS[type as 'f32'].array} or ` : '';
      return `${typed}a device array of ${type} with ${rank} extent${rank === 1 ? '' : 's'}`;
    }
    case 'numbers':
      return `a number[]${expects.sparse ? ' with unset elements' : ''}`;
    case 'rows':
      return `a list of ${expects.element === 'plain' ? 'number[]' : ELEMENTS[expects.element].array}`;
    case 'records':
    case 'instances':
      return `a ${expects.kind === 'instances' ? 'list' : `device ${expects.grows ? 'list' : 'array'}`} of ${expects.schema.name}, with the fields and the layout of the sample${expects.schema.classes.some(Boolean) ? RENAMED : ''}`;
    default:
      return `a ${expects.kind === 'again' ? 'list' : expects.kind}`;
  }
}

/** The schema is that of a launch's lists of instances together, and is checked once they are all known. */
function expectationOf(
  expects: StoredExpectation,
  value: unknown,
  isOwn: boolean,
  classes: Classes,
): Expectation | false {
  switch (expects.kind) {
    case 'is':
      return Object.is(value, valueOf(expects.value)) && { kind: 'is', value };
    case 'function':
      if (value === undefined) return { kind: 'is', value };
      return (
        typeof value === 'function' && textOf(value) === expects.text && { kind: 'code', fn: value as never }
      );
    case 'inherited':
      return typeof value === 'function' && !isOwn && { kind: 'is', value };
    case 'object': {
      if (typeof value !== 'object' || !value) return false;
      const [prototype, { keys }] = [Object.getPrototypeOf(value), expects];
      const fits =
        (!expects.class || isOfClass(prototype, expects.class, classes)) &&
        (!keys || `${Object.keys(value)}` === `${keys}`);
      return fits && { kind: 'object', prototype, ...(keys && { keys }) };
    }
    case 'list':
      return Array.isArray(value) && value.length === expects.length && expects;
    case 'array': {
      const [item, { rank }, element] = [findCodecNamed(expects.type), expects, elementOf(value)];
      if (element) return rank === 1 && element === expects.type && { kind: 'typed', element };
      const fits = value instanceof Resident && value.itemType === item && value.shape.length === rank;
      return fits && { kind: 'resident', item: item!, rank };
    }
    case 'numbers':
      return (expects.sparse ? isSparse(value) : isNumbers(value)) && expects;
    case 'rows':
      return Array.isArray(value) && elementOfRows(value) === expects.element && expects;
    case 'records': {
      if (!(value instanceof Seated)) return false;
      const { layout, range } = value.seat;
      const { schema } = layout;
      const fits =
        range.table === expects.table &&
        range.shape.length === expects.rank &&
        (range.counter !== undefined) === expects.grows;
      return fits && fitsSchema(schema, expects.schema, classes) && { ...expects, schema };
    }
    case 'instances':
    case 'again':
      return !!structIn(value) && { kind: 'typeof', type: 'object' };
    default:
      return typeof value === expects.kind && { kind: 'typeof', type: expects.kind };
  }
}

/** Gives a sentence about the first value that does not fit, if there is one. */
export function signatureOf(
  call: StoredCall,
  args: readonly unknown[],
  { classes, arrays }: Surroundings,
): (Signature & { readonly residents: Reached[] }) | string {
  const [paths, values]: [Path[], unknown[]] = [[], []];
  const misfit = ({ name, expects }: StoredPath, value: unknown): string =>
    `\`${name}\` must be ${describeExpectation(expects)}, but is ${describeValue(value)}.`;
  const count = call.paths.filter(({ route }) => 'argument' in route).length;
  if (args.length > count)
    return `it takes ${count} argument${count === 1 ? '' : 's'}, but got ${args.length}.`;
  for (const [id, stored] of call.paths.entries()) {
    const { name, route: from } = stored;
    const holder = 'of' in from ? values[from.of] : 'array' in from ? arrays : args;
    const key = 'of' in from ? from.member : 'array' in from ? from.array : from.argument;
    const value = (values[id] = Reflect.get(holder as object, key));
    const expectation = expectationOf(stored.expects, value, Object.hasOwn(holder as object, key), classes);
    if (!expectation) return misfit(stored, value);
    const route: Route =
      'of' in from
        ? { kind: 'member', of: paths[from.of], name: from.member }
        : 'argument' in from && from.argument < args.length
          ? { kind: 'argument', position: from.argument }
          : { kind: 'fixed', value };
    paths.push({ id, key: name, name, route, expectation });
  }
  const lists = call.paths
    .flatMap(({ expects }, id) => (expects.kind === 'instances' ? { ...expects, id } : []))
    .sort((a, b) => a.order - b.order);
  for (const { id, ...expects } of lists) {
    const types = lists.map((one) => structIn(values[one.id])!);
    const schema = Schema.of('soa', types);
    if (
      !fitsSchema(schema, expects.schema, classes) ||
      schema.tableOf(types[expects.order]) !== expects.table
    )
      return misfit(call.paths[id], values[id]);
    paths[id].expectation = { ...expects, schema };
  }
  return {
    residents: paths.filter(isResident).map(({ id, name }) => ({ name, array: values[id] as object })),
    paths,
    bindings: call.bindings.map(([path, part]) => ({ path: paths[path], part })),
    relations: call.relations.map(([left, right, same]) => ({
      left: paths[left],
      right: paths[right],
      same,
    })),
  };
}
