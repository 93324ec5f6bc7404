/** Fits the paths of a stored variant to one launch's arguments. That gives the signature that a compile would have. */
import { findCodecNamed } from '../data/types.ts';
import { type Expectation, isResident, type Path, type Route, type Signature } from '../ir/signature.ts';
import { elementOf, elementOfRows, isNumbers, isSparse, kindOfView, Resident } from '../ir/views.ts';
import type { Reached } from '../runtime/placement.ts';
import { type Classes, classNameOf, isOfClass } from './classes.ts';
import { compoundExpectation, objectsExpectation, settleInstances } from './compounds.ts';
import { type StoredCall, type StoredPath, valueOf } from './manifest.ts';
import { demand, following } from './soundness.ts';

/** What the paths of a module's kernels can lead to, besides the arguments. */
export interface Surroundings {
  readonly classes: Classes;
  readonly arrays: readonly unknown[];
}

export const textOf = (fn: unknown): string => Function.prototype.toString.call(fn);

export function describeValue(value: unknown): string {
  if (value instanceof Resident)
    return `a device array of ${value.itemType.name} [${value.shape.join(', ')}]`;
  if (Array.isArray(value)) return `a list of ${value.length}`;
  if (typeof value === 'function') return 'another function';
  if (Object(value) !== value)
    return typeof value === 'string'
      ? JSON.stringify(value)
      : `${String(value)}${typeof value === 'bigint' ? 'n' : ''}`;
  if ('device' in (value as object)) return 'another kind of device array';
  return `an object of class ${kindOfView.call(value) ?? classNameOf(Object.getPrototypeOf(value))}`;
}

function expectationOf(
  { name, expects }: StoredPath,
  value: unknown,
  isOwn: boolean,
  classes: Classes,
): Expectation | false | string {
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
      if (expects.empty && (value as unknown[] | undefined)?.length) return false;
      return (expects.sparse ? isSparse(value) : isNumbers(value)) && expects;
    case 'rows':
      return Array.isArray(value) && elementOfRows(value) === expects.element && expects;
    case 'records':
    case 'field':
    case 'instances':
    case 'again':
      return compoundExpectation(expects, value, classes);
    case 'objects':
      return objectsExpectation(expects, name, value, classes);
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
  const misfit = ({ name, wanted }: StoredPath, value: unknown): string =>
    `\`${name}\` must be ${wanted}, but is ${describeValue(value)}.`;
  const count = call.paths.filter(({ route }) => 'argument' in route).length;
  if (args.length > count)
    return `it takes ${count} argument${count === 1 ? '' : 's'}, but got ${args.length}.`;
  for (const [id, stored] of call.paths.entries()) {
    const { name, route: from } = stored;
    const holder = 'of' in from ? values[from.of] : 'array' in from ? arrays : args;
    const key = 'of' in from ? from.member : 'array' in from ? from.array : from.argument;
    demand(Object(holder) === holder, `the way to \`${name}\``);
    const value: unknown = (values[id] = Reflect.get(holder as object, key));
    const expectation = following(() =>
      expectationOf(stored, value, Object.hasOwn(holder as object, key), classes),
    );
    if (typeof expectation !== 'object') return expectation || misfit(stored, value);
    const route: Route =
      'of' in from
        ? { kind: 'member', of: paths[from.of], name: from.member }
        : 'argument' in from && from.argument < args.length
          ? { kind: 'argument', position: from.argument }
          : { kind: 'fixed', value };
    paths.push({ id, key: name, name, route, expectation });
  }
  if (call.paths.some(({ expects }) => expects.kind === 'instances')) {
    const wrong = settleInstances(call.paths, values, paths, classes);
    if (wrong !== undefined) return misfit(call.paths[wrong], values[wrong]);
  }
  return following(() => ({
    residents: paths.filter(isResident).map(({ id, name }) => ({ name, array: values[id] as object })),
    paths,
    bindings: call.bindings.map(([path, part]) => ({ path: paths[path], part })),
    relations: call.relations.map(([left, right, same]) => ({
      left: paths[left],
      right: paths[right],
      same,
    })),
  }));
}
