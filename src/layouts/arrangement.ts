/**
 * A tree with a capacity for each of its pools, in one buffer: the root, and then each pool's tables and blocks.
 *
 * A slot holds the number of a block, and block 0 is always zero, so an inactive cell is read like any other. Nothing
 * holds an address, so a pool grows by being copied.
 */
import { type Element, ELEMENTS, MAX_LENGTH } from '../ir/types.ts';
import { roundUp } from '../records/types.ts';
import { countOf, type Level, type Plan, WORD } from './plan.ts';
import { elementOfRegion, regionsOf } from './regions.ts';

/** What a GPU's widest access and a CPU's cache line both divide. */
const ALIGNMENT = 128;

/** The bytes of blocks that a tree starts with, unless it is given a `capacity`. */
export const DEFAULT_CAPACITY = 2 ** 22;

/** A pool that is half full grows to so many times what it holds. */
const GROWTH = 3;

export const FULL_POOL_HINT =
  'A pool grows only between launches. Start it larger, with `device.fields(tree, { capacity: bytes })`.';

export interface Pool {
  /** In blocks, not counting block 0. */
  readonly capacity: number;
  /** How far a search for a free block moves at a time. It has no factor in common with the capacity. */
  readonly step: number;
  /** Where each of its parts starts. */
  readonly owners: number;
  readonly listed: number;
  readonly blocks: number;
}

const commonFactor = (a: number, b: number): number => (b === 0 ? a : commonFactor(b, a % b));

/** Steps of the golden ratio keep the searches of neighbouring slots apart. */
function stepFor(capacity: number): number {
  let step = Math.ceil(capacity * 0.381966);
  while (commonFactor(step, capacity) !== 1) step++;
  return step;
}

/** Twice what can be active, because a block that a loop deactivates is free only once the loop has ended. */
export const limitOf = (pointer: Level): number => 2 * countOf(pointer);

/** The capacity for the next launch, after one that left so many blocks in use. */
export const capacityAfter = (pointer: Level, capacity: number, used: number): number =>
  2 * used < capacity ? capacity : Math.min(GROWTH * used, limitOf(pointer));

/** Shares some bytes among the pools. What one cannot use goes to the others. */
export function firstCapacities({ pointers }: Plan, bytes: number): number[] {
  const capacities = pointers.map(() => 0);
  const bySize = pointers.toSorted((a, b) => limitOf(a) * a.cellBytes - limitOf(b) * b.cellBytes);
  bySize.reduce((left, pointer, n) => {
    const share = Math.floor(left / (bySize.length - n) / pointer.cellBytes);
    const capacity = Math.min(Math.max(share, 1), limitOf(pointer));
    capacities[pointers.indexOf(pointer)] = capacity;
    return left - capacity * pointer.cellBytes;
  }, bytes);
  return capacities;
}

export class Arrangement {
  readonly plan: Plan;
  /** By `Plan.pointers`. */
  readonly pools: readonly Pool[];
  readonly bytes: number;

  constructor(plan: Plan, capacities: readonly number[] = []) {
    let end = 0;
    const take = (bytes: number): number => {
      const start = roundUp(end, ALIGNMENT);
      end = start + bytes;
      return start;
    };
    take(plan.bytes);
    this.plan = plan;
    this.pools = capacities.map((capacity, n) => ({
      capacity,
      step: stepFor(capacity),
      owners: take((capacity + 1) * WORD),
      listed: take((capacity + 1) * WORD),
      blocks: take((capacity + 1) * plan.pointers[n].cellBytes),
    }));
    this.bytes = roundUp(end, 2 * WORD);
  }

  /** A GPU indexes the whole buffer, so that holds fewer than 2^31 of its narrowest numbers. */
  get mostBytes(): number {
    const sizes = regionsOf(this.plan).map((region) => ELEMENTS[elementOfRegion(region)].bytes);
    return (MAX_LENGTH - 1) * Math.min(...sizes);
  }

  /** What the capacity of a pool can never pass. */
  mostBlocks(pointer: Level): number {
    return Math.min(limitOf(pointer), Math.floor(this.mostBytes / Math.max(pointer.cellBytes, WORD)));
  }

  poolFor(pointer: Level): Pool {
    return this.pools[this.plan.pointers.indexOf(pointer)];
  }

  /** The bytes of a pool's table of owners. */
  ownersOf(pointer: Level): { offset: number; length: number } {
    const { owners, capacity } = this.poolFor(pointer);
    return { offset: owners, length: (capacity + 1) * WORD };
  }

  /** The bytes of a pool's blocks. */
  blocksOf(pointer: Level): { offset: number; length: number } {
    const { blocks, capacity } = this.poolFor(pointer);
    return { offset: blocks, length: (capacity + 1) * pointer.cellBytes };
  }

  regionAt(number: number): { element: Element; start: number; length: number } {
    const region = regionsOf(this.plan)[number];
    const { holds, pool: pointer, from, to } = region;
    const element = elementOfRegion(region);
    const { bytes } = ELEMENTS[element];
    if (!pointer) return { element, start: from, length: Math.floor((to - from) / bytes) };
    const pool = this.poolFor(pointer);
    if (holds === 'owners' || holds === 'listed')
      return { element, start: pool[holds], length: pool.capacity + 1 };
    return { element, start: pool.blocks, length: this.blocksOf(pointer).length / bytes };
  }

  /** What has these capacities, as far as `mostBytes` allows. This one, if it has. */
  grownTo(wanted: readonly number[], mostBytes: number): Arrangement {
    const { plan, pools } = this;
    for (let share = 1; wanted.some((one, n) => (one - pools[n].capacity) * share >= 1); share /= 2) {
      const grown = new Arrangement(
        plan,
        pools.map(({ capacity }, n) => capacity + Math.floor((wanted[n] - capacity) * share)),
      );
      if (grown.bytes <= Math.min(mostBytes, this.mostBytes)) return grown;
    }
    return this;
  }
}
