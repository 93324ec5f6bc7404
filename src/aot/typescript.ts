/** The TypeScript of what a stored kernel takes and gives. */
import { Resident, elementOf } from '../ir/views.ts';
import { ELEMENTS, isBig } from '../ir/types.ts';
import {
  type StoredCall,
  type StoredClass,
  type StoredKernel,
  type StoredShape,
  type StoredSite,
  valueOf,
} from '../modules/manifest.ts';
import { plots } from '../layouts/plots.ts';
import type { Outline } from '../records/outline.ts';
import { Seated } from '../records/seat.ts';
import { isPlainObject } from './twins.ts';

const RESERVED = /^(argument|eval|arguments|this)$/;

export const keyText = (name: string): string =>
  /^[A-Za-z_$][\w$]*$/.test(name) ? name : JSON.stringify(name);

const objectText = (fields: readonly (readonly [string, string])[]): string =>
  fields.length === 0 ? '{}' : `{ ${fields.map(([name, type]) => `${keyText(name)}: ${type}`).join('; ')} }`;

const capitalised = (name: string): string =>
  name.replace(/\(.*/, '').replace(/^./, (first) => first.toUpperCase());

const valueText = (stored: StoredClass | null | undefined): string | undefined =>
  stored && 'value' in stored ? `runtime.${capitalised(stored.value)}` : undefined;

/** What an array of this type is read into. Not every TypeScript knows `Float16Array`. */
export function dataText(type: string): string {
  if (type === 'f16') return 'ArrayLike<number>';
  return type in ELEMENTS ? ELEMENTS[type as 'f32'].array : `runtime.${capitalised(type)}[]`;
}

export const deviceArrayText = (type: string, rank: number): string =>
  type === 'f16' ? 'runtime.DeviceArray' : `runtime.DeviceArray<${dataText(type)}, ${rank}>`;

function fieldTypeText(type: string): string {
  return type in ELEMENTS || /^vec\d$/.test(type) ? `typeof runtime.${type}` : 'runtime.ElementType';
}

export function layoutText(
  fields: readonly { name: string; type: string; shape: readonly number[] }[],
): string {
  const members = fields.map(
    ({ name, type, shape }) =>
      [name, `{ type: ${fieldTypeText(type)}; axes: [${shape.join(', ')}]; rest: [] }`] as const,
  );
  return `runtime.LayoutTree<${objectText(members)}>`;
}

function literalText(value: unknown): string {
  if (typeof value === 'string') return JSON.stringify(value);
  return typeof value === 'bigint' ? `${value}n` : String(value);
}

function outlineText(outline: Outline): string {
  switch (outline.kind) {
    case 'list':
      return outline.element ? dataText(outline.element) : `readonly (${outlineText(outline.item)})[]`;
    case 'object':
      return objectText(outline.fields.map(([name, field]) => [name, outlineText(field)]));
    case 'value':
      return valueText({ value: outline.name })!;
    default:
      return outline.kind;
  }
}

function pathText({ paths }: StoredCall, number: number): string {
  const { expects } = paths[number];
  const members = paths.flatMap(({ route, expects: one }, n) =>
    'of' in route &&
    route.of === number &&
    one.kind !== 'inherited' &&
    !(one.kind === 'is' && valueOf(one.value) === undefined)
      ? [[route.member, pathText({ paths } as StoredCall, n)] as const]
      : [],
  );
  switch (expects.kind) {
    case 'is':
      return literalText(valueOf(expects.value));
    case 'function':
    case 'inherited':
      return '((...args: never[]) => unknown) | undefined';
    case 'object':
      return (
        valueText(expects.class) ??
        (members.length === 0 || members.some(([name]) => name === 'place') ? 'object' : objectText(members))
      );
    case 'list':
      return `readonly (${[...new Set(members.flatMap(([name, type]) => (name === 'length' ? [] : type)))].join(' | ') || 'unknown'})[]`;
    case 'array':
      return expects.rank === 1 && expects.type in ELEMENTS
        ? dataText(expects.type)
        : deviceArrayText(expects.type, expects.rank);
    case 'numbers':
      return 'readonly number[]';
    case 'rows':
      return `readonly (${expects.element === 'plain' ? 'readonly number[]' : dataText(expects.element)})[]`;
    case 'records':
      return expects.grows ? 'runtime.DeviceList' : 'runtime.DeviceArray';
    case 'field':
      return 'runtime.DeviceField';
    case 'instances':
      return 'readonly runtime.StructInstance[]';
    case 'objects':
      return outlineText(expects.outlined.root);
    case 'again':
      return 'readonly object[]';
    default:
      return expects.kind;
  }
}

function shapeText(shape: StoredShape, site: StoredSite): string {
  const inner = (one: StoredShape): string => shapeText(one, site);
  switch (shape.kind) {
    case 'scalar':
      return site.types[shape.at] === 'bool' ? 'boolean' : isBig(site.types[shape.at]) ? 'bigint' : 'number';
    case 'fixed':
      return literalText(valueOf(shape.value));
    case 'text':
      return 'string';
    case 'list':
      return shape.element ? dataText(shape.element) : `[${shape.items.map(inner).join(', ')}]`;
    case 'object':
      return valueText(shape.class) ?? objectText(shape.fields.map(([name, field]) => [name, inner(field)]));
    case 'choice':
      return [...new Set(shape.options.map((one) => inner(one.shape)))].join(' | ');
  }
}

export function formOf(call: StoredCall): StoredKernel['forms'][number] {
  const parameters = call.paths.flatMap(({ name, route }, n) => {
    if (!('argument' in route)) return [];
    return `${keyText(name) === name && !RESERVED.test(name) ? name : `argument${route.argument + 1}`}: ${pathText(call, n)}`;
  });
  const results = new Set(
    call.sites.flatMap((site) => (site.kind === 'return' ? shapeText(site.shape, site) : [])),
  );
  return {
    parameters: parameters.join(', '),
    result: [...results].join(' | ').replace(/^undefined$/, 'void') || 'never',
  };
}

/** For a parameter of a graph, whose arrays are on its device. */
export function sampleText(sample: unknown, depth = 0): string {
  const element = elementOf(sample);
  if (element) return deviceArrayText(element, 1);
  if (sample instanceof Resident) return deviceArrayText(sample.itemType.name, sample.shape.length);
  if (plots.has(sample as object)) return 'runtime.DeviceField';
  if (sample instanceof Seated) return 'runtime.DeviceArray | runtime.DeviceList';
  if (isPlainObject(sample) && depth < 4)
    return objectText(Object.entries(sample).map(([name, field]) => [name, sampleText(field, depth + 1)]));
  return typeof sample === 'function' ? 'unknown' : sample === null ? 'null' : typeof sample;
}
