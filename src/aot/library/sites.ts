/** C for what a kernel leaves at a site: a result, a line to print or a fault. */
import { isBig } from '../../ir/types.ts';
import { type StoredShape, type StoredSite, valueOf } from '../../modules/manifest.ts';
import { stringText } from './text.ts';

export interface ResultField {
  readonly name: string;
  readonly type: string;
  /** Its slot among the site's values. */
  readonly at: number;
}

/** Undefined if the result is not always the same few numbers. */
export function fieldsOf(shape: StoredShape, site: StoredSite, name = ''): ResultField[] | undefined {
  if (shape.kind === 'fixed') return [];
  if (shape.kind === 'scalar') {
    const type = site.types[shape.at];
    return [{ name, at: shape.at, type: type === 'bool' ? 'bool' : isBig(type) ? 'int64_t' : 'double' }];
  }
  if (shape.kind === 'choice' || shape.kind === 'text') return undefined;
  const parts = shape.kind === 'list' ? [...shape.items.entries()] : shape.fields;
  const fields = parts.map(([key, part]) => fieldsOf(part, site, `${name}_${key}`));
  return fields.every((one) => one !== undefined) ? fields.flat() : undefined;
}

export const slotText = ({ types }: StoredSite, at: number): string =>
  `iso_out[${at}].${isBig(types[at]) ? 'big' : 'number'}`;

const say = (text: string): string[] => (text ? [`iso_say("%s", ${stringText(text)});`] : []);

function sayValue(site: StoredSite, at: number): string {
  const [type, slot] = [site.types[at], slotText(site, at)];
  if (type === 'bool') return `iso_say(${slot} ? "true" : "false");`;
  return `iso_say("${type === 'u64' ? '%llu' : isBig(type) ? '%lld' : '%.16g'}", ${slot});`;
}

const between = (parts: readonly string[][], gap: string): string[] =>
  parts.flatMap((part, n) => [...say(n > 0 ? gap : ''), ...part]);

function sayShape(shape: StoredShape, site: StoredSite): string[] {
  const inner = (one: StoredShape): string[] => sayShape(one, site);
  switch (shape.kind) {
    case 'scalar':
      return [sayValue(site, shape.at)];
    case 'fixed':
      return say(String(valueOf(shape.value)));
    case 'text':
      return shape.parts.flatMap((part, n) => [...(n > 0 ? inner(shape.holes[n - 1]) : []), ...say(part)]);
    case 'list':
      return [...say('[ '), ...between(shape.items.map(inner), ', '), ...say(' ]')];
    case 'object':
      return [
        ...say('{ '),
        ...between(
          shape.fields.map(([name, field]) => [...say(`${name}: `), ...inner(field)]),
          ', ',
        ),
        ...say(' }'),
      ];
    case 'choice':
      return [
        shape.options
          .map((one) => `if (${slotText(site, one.when)}) { ${inner(one.shape).join(' ')} }`)
          .join(' else '),
      ];
  }
}

/** Statements that add the site's text to the thread's message. */
export function saySite(site: StoredSite): string[] {
  if (site.kind === 'log' && site.shape.kind === 'list')
    return between(
      site.shape.items.map((item) => sayShape(item, site)),
      ' ',
    );
  if ('shape' in site) return sayShape(site.shape, site);
  const parts =
    site.kind === 'fail'
      ? site.parts
      : ['Index ', ` is not an index of \`${site.name}\`, whose length is `, ''];
  const iteration = site.types.slice(parts.length - 1).map((_, n) => [sayValue(site, parts.length - 1 + n)]);
  return [
    ...say(site.place ? `${site.place.file}:${site.place.line}:${site.place.column}: ` : ''),
    ...parts.flatMap((part, n) => [...(n > 0 ? [sayValue(site, n - 1)] : []), ...say(part)]),
    ...(iteration.length > 0 ? [...say(' (iteration '), ...between(iteration, ', '), ...say(')')] : []),
  ];
}
