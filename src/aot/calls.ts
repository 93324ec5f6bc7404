/** Turns a compiled variant, apart from its code, into the data that a module stores. */
import { isAbsolute, relative } from 'node:path';
import { fileURLToPath } from 'node:url';
import type { Site } from '../device/artifact.ts';
import type { Whereabouts } from '../diagnostics/errors.ts';
import type { HostExpression } from '../ir/host.ts';
import type { Shape } from '../ir/nodes.ts';
import type {
  StoredCall,
  StoredExpression,
  StoredPlace,
  StoredShape,
  StoredSite,
} from '../modules/manifest.ts';
import { type Callable, locate } from '../reflect/locate.ts';
import { classOf } from './classes.ts';
import type { Owned } from './owned.ts';
import { Paths } from './paths.ts';
import type { Variant } from './variants.ts';
import { literalOf } from './writer.ts';

/** Of a minified line, as much as an error shows of its start. */
const LONGEST_LINE = 240;

/** The file is named from the current folder, so that a module says nothing of the machine that built it. */
function placeOf(span: Whereabouts | undefined): StoredPlace | undefined {
  if (!span) return undefined;
  const { file, line, column, text, length, names } = 'fn' in span ? locate(span) : span;
  const path = file.startsWith('file:') ? fileURLToPath(file) : file;
  return {
    file: isAbsolute(path) ? relative('.', path) : path,
    line,
    column,
    text: column > LONGEST_LINE ? '' : text.slice(0, LONGEST_LINE),
    length,
    names: names && [...names],
  };
}

function shapeOf(shape: Shape): StoredShape {
  switch (shape.kind) {
    case 'scalar':
      return { kind: 'scalar', at: shape.at };
    case 'fixed':
      return { kind: 'fixed', value: literalOf(shape.value) };
    case 'text':
      return { kind: 'text', parts: shape.parts, holes: shape.holes.map(shapeOf) };
    case 'list':
      return { kind: 'list', items: shape.items.map(shapeOf), element: shape.element };
    case 'object':
      return {
        kind: 'object',
        class: shape.prototype === Object.prototype ? undefined : shape.prototype && classOf(shape.prototype),
        fields: shape.fields.map(([name, field]) => [name, shapeOf(field)]),
      };
    case 'choice':
      return {
        kind: 'choice',
        options: shape.options.map(({ when, shape: one }) => ({ when, shape: shapeOf(one) })),
      };
  }
}

function siteOf(site: Site): StoredSite {
  const common = { types: site.types, place: placeOf(site.span) };
  if (site.kind === 'index') return { kind: 'index', name: site.name, wrapped: site.wrapped, ...common };
  if (site.kind === 'fail') return { kind: 'fail', parts: site.parts, hint: site.hint, ...common };
  return { kind: site.kind, shape: shapeOf(site.shape), ...common };
}

export function callOf(fn: Callable, variant: Variant, owned: Owned): StoredCall {
  const { artifact, signature, assumptions, inputs } = variant.compiled;
  const paths = new Paths(fn, variant, owned);
  const expressions: StoredExpression[] = [];
  const numbers = new Map<HostExpression, number>();
  const store = (one: Exclude<HostExpression, { kind: 'known' }>): StoredExpression => {
    switch (one.kind) {
      case 'constant':
        return ['constant', literalOf(one.sample)];
      case 'path': {
        const path = signature.paths[one.path];
        const number = paths.numberOf(path);
        return number === undefined ? ['constant', literalOf(paths.valueOf(path))] : ['path', number];
      }
      case 'length':
        return one.axis === undefined ? ['length', one.binding] : ['length', one.binding, one.axis];
      case 'shared':
        return ['shared', one.binding];
      case 'seed':
        return ['seed'];
      case 'operation':
        return [one.op, ...one.args.map(numberOf)];
    }
  };
  const numberOf = (one: HostExpression): number => {
    if (one.kind === 'known') return numberOf(one.args[0]);
    if (!numbers.has(one)) numbers.set(one, expressions.push(store(one)) - 1);
    return numbers.get(one)!;
  };
  return {
    paths: paths.stored,
    bindings: signature.bindings.map(({ path, part }) => [paths.numberOf(path)!, part]),
    relations: signature.relations.flatMap(({ left, right, same }) => paths.relationOf(left, right, same)),
    assumptions: assumptions.map(numberOf),
    inputs: inputs.map(({ expression }) => [numberOf(expression), typeof expression.sample as 'number']),
    expressions,
    arrays: artifact.arrays,
    outputs: artifact.outputs,
    slots: artifact.slots,
    endless: artifact.endless,
    sites: artifact.sites.map(siteOf),
    accesses: artifact.accesses?.map((span) => placeOf(span) ?? null),
    plan: artifact.plan,
  };
}
