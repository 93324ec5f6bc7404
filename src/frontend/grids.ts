/**
 * Device arrays with several extents, or of vectors. Each index is checked against its own extent, and the address is
 * the plain sum of products that a person would write for a flat array.
 */
import { LARGE } from '../ir/breadth.ts';
import { constant, numberOf } from '../ir/constants.ts';
import type { Memory, Value } from '../ir/nodes.ts';
import { isCaptured, type Path } from '../ir/signature.ts';
import { type ItemType, type Resident, texelArrays } from '../ir/views.ts';
import { store } from './accumulations.ts';
import { callLibrary } from './calls.ts';
import type { Context } from './context.ts';
import { getMember } from './members.ts';
import { toNumber } from './operators.ts';
import {
  type ArrayValue,
  describe,
  type Grid,
  type Known,
  optionsOf,
  scalar,
  type Single,
  text,
} from './values.ts';

const COMPONENTS = ['x', 'y', 'z', 'w'];

/** The last level of scalars is an ordinary array, and its `offset` is in scalars. */
export function gridOf(
  memory: Memory,
  item: ItemType,
  offset: Value,
  [length, ...inner]: readonly Value[],
): Grid | ArrayValue {
  return inner.length === 0 && !item.vector
    ? { kind: 'array', memory, offset, length, plain: false, shaped: true }
    : { kind: 'grid', memory, offset, length, inner, item };
}

/** A device array that the kernel reaches for the first time. */
export function bindResident(
  { builder: { host }, hostValues }: Context,
  path: Path,
  sample: Resident,
): Grid | ArrayValue {
  const { itemType: item, shape } = sample;
  const scalars = shape.reduce((size, extent) => size * extent, item.components);
  const bound = hostValues.bind({ path, part: 'elements' }, item.element, scalars);
  const shared = host.shared(bound.binding!, sample.isShared);
  const memory = { ...bound, shared, mapped: shared, holdsTexels: texelArrays.has(sample) };
  const large = isCaptured(path)
    ? 0
    : Math.floor((LARGE.length / 2 ** Math.ceil(Math.log2(item.components))) ** (1 / shape.length) / 8) * 8;
  const extents = shape.map((extent, axis) =>
    host.input(
      host.enlarge(extent, large, (sample) => host.length(bound.binding!, sample, axis)),
      'number',
    ),
  );
  return gridOf(
    memory,
    item,
    constant(0),
    shape.length === 1 && item.components === 1 ? [memory.length] : extents,
  );
}

/** The position of an item of the grid, among all the items of its level. */
function positionOf({ builder }: Context, { offset, length }: Grid, index: Value, name: string): Value {
  const checked = builder.checkIndex(name, [index, length]);
  return numberOf(offset) === 0 ? checked : builder.op('add', [builder.op('mul', [offset, length]), checked]);
}

function componentsAt({ builder }: Context, { item }: Grid, position: Value): Value[] {
  const first = builder.math('mul', position, item.components);
  return Array.from({ length: item.components }, (_, n) => (n === 0 ? first : builder.math('add', first, n)));
}

function frozen(context: Context, value: Known): Known {
  if (value.kind === 'object') context.aliases.noteLoad(value);
  return value;
}

/** `grid[index]`. */
export function partOf(context: Context, grid: Grid, index: Value, name: string): Known {
  const { builder } = context;
  const { memory, item, inner } = grid;
  const position = positionOf(context, grid, index, name);
  if (inner.length > 0) {
    const isRow = inner.length === 1 && !item.vector;
    return gridOf(memory, item, isRow ? builder.op('mul', [position, inner[0]]) : position, inner);
  }
  const components = componentsAt(context, grid, position).map((at) =>
    scalar(builder.load(memory, [at], 'number')),
  );
  return frozen(context, callLibrary(context, item.vector!, components));
}

/** `grid[index] = vector`. */
export function storeVector(context: Context, grid: Grid, index: Value, vector: Known, name: string): void {
  const { memory, item } = grid;
  const refuse = (what: string): never =>
    context.mistake(`\`${name}\` holds ${item.name}, and this may be ${what}.`);
  for (const { value } of optionsOf(vector))
    if (value.kind !== 'object' && value.kind !== 'host' && value.kind !== 'invalid') refuse(describe(value));
  const parts = COMPONENTS.map((component) => getMember(context, vector, text(component), 'The vector'));
  const isAsExpected = (part: Known, n: number): boolean =>
    optionsOf(part).every(({ value }) => (value.kind === 'undefined') === n >= item.components);
  if (!parts.every(isAsExpected)) refuse('an object with other components');
  const values = parts.slice(0, item.components).map((part) => toNumber(context, part));
  componentsAt(context, grid, positionOf(context, grid, index, name)).forEach((at, n) =>
    store(context, memory, at, values[n]),
  );
}

/** The `shape` of a device array. Undefined for any other array. */
export function extentsOf(context: Context, array: Single): Known | undefined {
  if (array.kind !== 'grid' && !('shaped' in array && array.shaped)) return undefined;
  const extents = [array.length, ...('inner' in array ? array.inner : [])];
  return frozen(context, context.list(extents.map((extent) => scalar(context.pinned.get(extent) ?? extent))));
}
