/** What the values of a signature are to a C caller. An object's fields are parameters of their own. */
import { findCodecNamed } from '../../data/types.ts';
import type { Expectation } from '../../ir/signature.ts';
import { ELEMENTS, MAX_LENGTH } from '../../ir/types.ts';
import type { Arrangement } from '../../layouts/arrangement.ts';
import type { Placement } from '../../layouts/plots.ts';
import type { StoredArray, StoredPath } from '../../modules/manifest.ts';
import { EXTENTS } from '../../records/layout.ts';
import { isLinked, measure } from '../../records/types.ts';
import type { Header } from './header.ts';
import { elementText, type Names } from './text.ts';

/** What a path led to when the kernel was compiled. */
export interface Sample {
  readonly expectation: Expectation;
  /** For a field. */
  readonly placement: Placement | undefined;
}

/** Memory that the caller lends. Each text is an expression in C. */
export interface Lent {
  readonly pointer: string;
  readonly extents: readonly string[];
  readonly bytes: string;
  /** True if each of its numbers has a 32-bit index. */
  readonly isSmall: string;
  /** Where a binding starts, and how many scalars it has. */
  partOf(part: string | number): { readonly pointer: string; readonly length: string };
  /** One of the extents that the kernel reads. */
  extentAt(axis: number): string;
}

export interface Parameter {
  /** `isWritten` is known only once every variant has been seen. */
  declare(isWritten: boolean): string[];
  readonly scalar?: { readonly text: string; readonly isBig: boolean };
  readonly lent?: Lent;
}

const productText = (...factors: (string | number)[]): string => `(${['1.0', ...factors].join(' * ')})`;

function numbers(pointer: string, type: string, extents: readonly string[]): Lent {
  const { components, bytes } = findCodecNamed(type)!;
  const length = productText(...extents, components);
  return {
    pointer,
    extents,
    bytes: productText(...extents, bytes),
    isSmall: `${length} < ${MAX_LENGTH}`,
    partOf: () => ({ pointer, length }),
    extentAt: (axis) => extents[axis],
  };
}

function records(
  pointer: string,
  { schema, table }: Expectation & { kind: 'records' },
  extents: readonly string[],
): Lent {
  const { stride } = measure(schema.tables[table].place.type);
  const narrowest = Math.min(...schema.regions.map(({ element }) => ELEMENTS[element].bytes));
  const shapeStart = EXTENTS.first(schema.tables.length);
  return {
    pointer,
    extents,
    bytes: productText(...extents, stride),
    isSmall: `${productText(...extents, stride / narrowest)} < ${MAX_LENGTH}`,
    partOf: (region) => ({
      pointer,
      length: productText(...extents, stride / ELEMENTS[schema.regions[region as number].element].bytes),
    }),
    extentAt: (axis) =>
      axis >= shapeStart
        ? extents[axis - shapeStart]
        : axis === EXTENTS.total(table)
          ? productText(...extents)
          : '0',
  };
}

/** Says what cannot be passed from C, if this is such a value. */
export function obstacleIn(
  { name, expects }: StoredPath,
  { expectation, placement }: Sample,
): string | undefined {
  if (placement?.arrangement.pools.length)
    return `\`${name}\` is in a tree with a pool of blocks, which only the runtime can grow`;
  if (
    expects.kind === 'rows' ||
    expects.kind === 'instances' ||
    expects.kind === 'objects' ||
    (expects.kind === 'numbers' && expects.sparse)
  )
    return `\`${name}\` is a list with no fixed shape or type. Give a typed array or a device array as its sample`;
  if (expectation.kind !== 'records') return undefined;
  const { schema, table, grows } = expectation;
  if (
    grows ||
    schema.arrangement !== 'aos' ||
    schema.roots.length > 1 ||
    schema.handles.length > 0 ||
    isLinked(schema.tables[table].place.type)
  )
    return `\`${name}\` is not a plain array of structs: it grows, is 'soa', or holds references, lists or handles`;
  return undefined;
}

/** The root of a tree, for all its fields. */
export function rootParameter(pointer: string, arrangement: Arrangement): Parameter {
  const partOf: Lent['partOf'] = (region) => {
    const { start, length } = arrangement.regionAt(region as number);
    return { pointer: `((char *)${pointer} + ${start})`, length: `${length}` };
  };
  return {
    declare: (isWritten) => [`${isWritten ? '' : 'const '}void *${pointer}`],
    lent: {
      pointer,
      extents: [],
      bytes: `${arrangement.plan.bytes}`,
      isSmall: '1',
      partOf,
      extentAt: () => '0',
    },
  };
}

/** An array that the library holds itself, under this name. */
export const ownedParameter = (pointer: string, { type, shape }: StoredArray): Parameter => ({
  declare: () => [],
  lent: numbers(pointer, type, shape.map(String)),
});

export function parameterOf(
  { name: wanted, expects }: StoredPath,
  expectation: Expectation,
  names: Names,
  header: Header,
): Parameter {
  const { kind } = expects;
  if (kind === 'number' || kind === 'boolean' || kind === 'bigint') {
    const text = names.fresh(wanted);
    const type = { number: 'double', boolean: 'bool', bigint: 'int64_t' }[kind];
    return { declare: () => [`${type} ${text}`], scalar: { text, isBig: kind === 'bigint' } };
  }
  if (kind !== 'array' && kind !== 'numbers' && kind !== 'records') return { declare: () => [] };
  const pointer = names.fresh(wanted);
  const rank = 'rank' in expects ? expects.rank : 1;
  const extents = Array.from({ length: rank }, (_, axis) =>
    names.fresh(`${wanted}_${rank === 1 ? 'length' : `extent${axis}`}`),
  );
  const item = expects.kind === 'array' ? expects.type : 'f64';
  const type =
    expectation.kind === 'records'
      ? header.typeText(expectation.schema.tables[expectation.table].place.type)
      : elementText(findCodecNamed(item)!.element);
  return {
    declare: (isWritten) => [
      `${isWritten ? '' : 'const '}${type} *${pointer}`,
      ...extents.map((extent) => `int64_t ${extent}`),
    ],
    lent:
      expectation.kind === 'records'
        ? records(pointer, expectation, extents)
        : numbers(pointer, item, extents),
  };
}
