/**
 * A tree's buffer, as a kernel reaches it. Each scalar of each field, and the words of each sparse level, is a `Memory`
 * of its own, as the columns of records are.
 */
import { constant, numberOf } from '../../ir/constants.ts';
import { type Memory, newId, type Value } from '../../ir/nodes.ts';
import type { Path } from '../../ir/signature.ts';
import { ELEMENTS, MAX_LENGTH } from '../../ir/types.ts';
import { type Field, type Level, type Plan, productOf } from '../../layouts/plan.ts';
import type { Placement } from '../../layouts/plots.ts';
import { elementOfRegion, numberOfRegion, type Region, regionOf, tableOf } from '../../layouts/regions.ts';
import { type Column, Schema } from '../../records/schema.ts';
import type { Context } from '../context.ts';
import { addressOf, plus } from '../records.ts';
import type { ArrayValue } from '../values.ts';

/** A cell, within the root or within the blocks of a pool. */
export interface Position {
  /** Its byte is the sum of these products, and `bytes`. */
  readonly terms: readonly (readonly [count: Value, stride: number])[];
  readonly bytes: number;
  /** Its number among the cells of its level there. */
  readonly ordinal: Value;
}

/** An element of an array. */
export interface Address {
  readonly memory: Memory;
  readonly index: Value;
}

const isPowerOfTwo = (number: number): boolean => (number & (number - 1)) === 0;

/** Arithmetic on natural numbers below 2^31, in the forms that later passes know best. */
class Naturals {
  private readonly context: Context;

  constructor(context: Context) {
    this.context = context;
  }

  /** For a number that is known to be one, so that its range is known too. */
  of(value: Value): Value {
    return this.context.builder.math('and', value, MAX_LENGTH - 1);
  }

  quotient(value: Value, by: number): Value {
    const { builder } = this.context;
    if (by === 1) return value;
    return isPowerOfTwo(by)
      ? builder.math('shr', value, Math.log2(by))
      : builder.op('floor', [builder.math('div', value, by)]);
  }

  remainder(value: Value, by: number): Value {
    const { builder } = this.context;
    if (by === 1) return constant(0);
    return isPowerOfTwo(by) ? builder.math('and', value, by - 1) : builder.math('rem', value, by);
  }

  /** `high * size + low`. */
  join(high: Value, size: number, low: Value): Value {
    const scaled = size === 1 || numberOf(high) === 0 ? high : this.context.builder.math('mul', high, size);
    return plus(this.context, scaled, low);
  }

  /** The digits of a number that is below the product of the extents, the last fastest. */
  digits(value: Value, extents: readonly number[]): Value[] {
    let rest = value;
    return extents.reduceRight<Value[]>((digits, extent, n) => {
      const digit = n === 0 ? rest : this.remainder(rest, extent);
      rest = this.quotient(rest, extent);
      return [digit, ...digits];
    }, []);
  }
}

export const rootPosition = (): Position => ({ terms: [], bytes: 0, ordinal: constant(0) });

export const blockPosition = (pointer: Level, block: Value): Position => ({
  terms: [[block, pointer.cellBytes]],
  bytes: 0,
  ordinal: block,
});

export const schemaOf = ({ type }: Field): Schema => Schema.of('aos', [type]);

export class TreeBuffer {
  readonly id = newId();
  readonly context: Context;
  readonly plan: Plan;
  readonly naturals: Naturals;
  /** The arrays of the fields' scalars so far. */
  readonly scalars = new Set<Memory>();
  private readonly path: Path;
  private readonly placement: Placement;
  private readonly regions = new Map<number, Omit<Memory, 'id' | 'name'>>();
  private readonly memories = new Map<string, Memory>();
  private extents: number | undefined;

  constructor(context: Context, path: Path, placement: Placement) {
    this.context = context;
    this.plan = placement.arrangement.plan;
    this.naturals = new Naturals(context);
    this.path = path;
    this.placement = placement;
  }

  private bind(part: number | 'extents'): number {
    return this.context.hostValues.signature.bindings.push({ path: this.path, part }) - 1;
  }

  private memoryIn(region: Region, key: string, name: string): Memory {
    const number = numberOfRegion(this.plan, region);
    if (!this.regions.has(number)) {
      const { host } = this.context.builder;
      const { arrangement } = this.placement;
      const [binding, { element, length }] = [this.bind(number), arrangement.regionAt(number)];
      const given = host.length(binding, length);
      const isTable = region.holds === 'owners' || region.holds === 'listed';
      const most = isTable ? arrangement.mostBlocks(region.pool!) + 1 : MAX_LENGTH - 1;
      const sharing = this.plan.fields.filter(
        (field) => numberOfRegion(this.plan, regionOf(field, region.holds)) === number,
      );
      const names = element === region.holds ? sharing.map((field) => field.name) : [];
      this.regions.set(number, {
        element,
        binding,
        length: host.input(region.pool ? host.late(given, most) : given, 'number'),
        shared: host.constant(false),
        region: {
          name: names.length > 1 ? `(${names.join(' or ')})` : (names[0] ?? name),
          block: this.id,
          isMixed: true,
          isUnwatched: element !== region.holds,
          stride: 1,
          labels: names.map(() => [0, '']),
        },
      });
    }
    if (!this.memories.has(key)) this.memories.set(key, { ...this.regions.get(number)!, id: newId(), name });
    return this.memories.get(key)!;
  }

  /** `inner` are further terms, counted in elements. */
  private indexIn(region: Region, at: Position, bytes: number, inner: Position['terms']): Value {
    const size = ELEMENTS[elementOfRegion(region)].bytes;
    const terms = [...at.terms.map(([count, stride]) => [count, stride / size] as const), ...inner];
    return addressOf(
      this.context,
      { strides: terms.map(([, stride]) => stride), offset: (at.bytes + bytes - region.from) / size },
      terms.map(([count]) => count),
    );
  }

  /** A scalar of a field in a cell. `items` has an index for each fixed array around it. */
  scalarAt(field: Field, column: Column, cell: Position, items: readonly Value[] = []): Address {
    const { element } = schemaOf(field).regions[column.region];
    const region = regionOf(field, element);
    const memory = this.memoryIn(region, `${field.number}${column.label}`, field.name + column.label);
    const inner = items.map((item, n) => [item, column.strides[n + 1]] as const);
    this.scalars.add(memory);
    return {
      memory,
      index: this.indexIn(region, cell, field.offset + column.offset * ELEMENTS[element].bytes, inner),
    };
  }

  /** One of the words of a level's container in a cell. `isListed` picks the copy that a loop keeps. */
  wordAt(level: Level, cell: Position, word: Value, isListed = false): Address {
    const region = regionOf(level, 'words');
    const name = { pointer: 'slots', bitmasked: 'masks', dynamic: 'lengths', dense: '' }[level.kind];
    const memory = this.memoryIn(region, `${name} ${this.plan.levels.indexOf(level)} ${isListed}`, name);
    const bytes = level.control + (isListed ? ELEMENTS.i32.bytes * level.words : 0);
    return { memory, index: this.indexIn(region, cell, bytes, [[word, 1]]) };
  }

  tableOf(pointer: Level, holds: 'owners' | 'listed'): Memory {
    return this.memoryIn(tableOf(pointer, holds), `${holds} ${this.plan.levels.indexOf(pointer)}`, holds);
  }

  ownersOf(pointer: Level): ArrayValue {
    const memory = this.tableOf(pointer, 'owners');
    return { kind: 'array', memory, offset: constant(0), length: memory.length, plain: false };
  }

  capacityOf(pointer: Level): Value {
    return this.context.builder.math('sub', this.tableOf(pointer, 'owners').length, 1);
  }

  stepOf(pointer: Level): Value {
    const { host } = this.context.builder;
    const pool = this.plan.pointers.indexOf(pointer);
    this.extents ??= this.bind('extents');
    const step = host.length(this.extents, this.placement.extents.shape[pool], pool);
    return host.input(host.late(step, this.placement.arrangement.mostBlocks(pointer)), 'number');
  }

  load({ memory, index }: Address): Value {
    return this.context.builder.load(memory, [index], 'number');
  }

  /** The number of a cell in its container. Its last digit may stand for several extents, here and in `within`. */
  cellOf({ extents }: Level, digits: readonly Value[]): Value {
    const radixOf = (n: number): number => (n < digits.length - 1 ? extents[n] : productOf(extents.slice(n)));
    return digits.reduce((cell, digit, n) => this.naturals.join(cell, radixOf(n), digit));
  }

  /** A cell of a container that lies in place. */
  within(level: Level, outer: Position, digits: readonly Value[]): Position {
    const strideOf = (n: number): number =>
      level.stride * (n < digits.length - 1 ? productOf(level.extents.slice(n + 1)) : 1);
    return {
      terms: [...outer.terms, ...digits.map((digit, n) => [digit, strideOf(n)] as const)],
      bytes: outer.bytes + level.offset,
      ordinal: this.naturals.join(outer.ordinal, level.cells, this.cellOf(level, digits)),
    };
  }
}

/** An element as an array of one, for library code. */
export const arrayAt = ({ memory, index }: Address): ArrayValue => ({
  kind: 'array',
  memory,
  offset: index,
  length: constant(1),
  plain: false,
});
