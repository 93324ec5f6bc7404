/** The typed views through which a kernel sees a tree's buffer. Two of them may overlap, but never in an element that both use. */
import type { Element } from '../ir/types.ts';
import { type DataType, scalarsIn } from '../records/types.ts';
import { type Field, isSparse, type Level, pathTo, type Plan, poolOf } from './plan.ts';

/** A GPU is told where a view starts in units of this. */
const START_ALIGNMENT = 16;

export interface Region {
  /** `words` are slots, masks and lengths. `owners` is a pool's table, and `listed` a loop's copy of that. */
  readonly holds: Element | 'words' | 'owners' | 'listed';
  /** The `pointer` whose pool it is in. Undefined for the root. */
  readonly pool: Level | undefined;
  /** In the root: the child that it covers, and from which byte to which. */
  readonly child: Level | Field | undefined;
  readonly from: number;
  readonly to: number;
}

export function elementsOf(type: DataType): Element[] {
  if (type.kind === 'struct') return [...type.fields.values()].flatMap(elementsOf);
  return type.kind === 'array' ? elementsOf(type.item) : [...scalarsIn(type)];
}

/** The region for a field's scalars, or for a level's words. */
export function regionOf(part: Level | Field, holds: Region['holds']): Region {
  const pool = poolOf(part.parent);
  if (pool) return tableOf(pool, holds);
  const [child = part] = pathTo(part.parent);
  const from = child.offset - (child.offset % START_ALIGNMENT);
  return { holds, pool, child, from, to: child.offset + child.bytes };
}

export const tableOf = (pool: Level, holds: Region['holds']): Region => ({
  holds,
  pool,
  child: undefined,
  from: 0,
  to: 0,
});

const isSame = (a: Region, b: Region): boolean =>
  a.holds === b.holds && a.pool === b.pool && a.child === b.child;

const known = /* @__PURE__ */ new WeakMap<Plan, Region[]>();

/** A kernel binds them by their positions here. */
export function regionsOf(plan: Plan): readonly Region[] {
  if (!known.has(plan)) {
    const all = [
      ...plan.fields.flatMap((field) => elementsOf(field.type).map((element) => regionOf(field, element))),
      ...plan.levels.filter(isSparse).map((level) => regionOf(level, 'words')),
      ...plan.pointers.flatMap((pool) => [tableOf(pool, 'owners'), tableOf(pool, 'listed')]),
    ];
    known.set(
      plan,
      all.filter((one, n) => all.findIndex((other) => isSame(one, other)) === n),
    );
  }
  return known.get(plan)!;
}

export const numberOfRegion = (plan: Plan, region: Region): number =>
  regionsOf(plan).findIndex((one) => isSame(one, region));

export const elementOfRegion = ({ holds }: Region): Element =>
  holds === 'words' || holds === 'owners' || holds === 'listed' ? 'i32' : holds;
