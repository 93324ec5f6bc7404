/** Turns a stored variant into what the compiler would have given for a signature. */
import type { Compiled } from '../compiler/compile.ts';
import type { Artifact, Site } from '../device/artifact.ts';
import type { HostExpression } from '../ir/host.ts';
import type { Shape } from '../ir/nodes.ts';
import type { Signature } from '../ir/signature.ts';
import type { Location } from '../reflect/locate.ts';
import { type Classes, prototypeOf } from './classes.ts';
import type { Container } from './container.ts';
import {
  type StoredExpression,
  type StoredPlace,
  type StoredShape,
  type StoredTarget,
  type StoredVariant,
  valueOf,
} from './manifest.ts';

const locationOf = (place: StoredPlace | null | undefined): Location | undefined =>
  place ? { ...place, names: new Map(place.names) } : undefined;

function shapeOf(shape: StoredShape, classes: Classes): Shape {
  const inner = (one: StoredShape): Shape => shapeOf(one, classes);
  switch (shape.kind) {
    case 'scalar':
      return shape;
    case 'fixed':
      return { kind: 'fixed', value: valueOf(shape.value) as string };
    case 'text':
      return { ...shape, holes: shape.holes.map(inner) };
    case 'list':
      return { ...shape, items: shape.items.map(inner) };
    case 'object':
      return {
        kind: 'object',
        prototype:
          shape.class === null
            ? null
            : ((shape.class && prototypeOf(shape.class, classes)) ?? Object.prototype),
        fields: shape.fields.map(([name, field]) => [name, inner(field)]),
      };
    case 'choice':
      return {
        ...shape,
        options: shape.options.map(({ when, shape: one }) => ({ when, shape: inner(one) })),
      };
  }
}

export function artifactOf(
  file: Container,
  { pool }: StoredTarget,
  variant: StoredVariant,
  classes: Classes,
): Artifact {
  const { arrays, outputs, slots, endless, plan, text, binary, prefix, sharing } = variant;
  return {
    arrays,
    outputs,
    slots,
    endless,
    plan,
    code: text === undefined ? '' : file.text(text),
    binary:
      binary === undefined
        ? undefined
        : {
            bytes: file.part(binary),
            prefix,
            sharing,
            pool: pool && { name: pool.name, bytes: file.part(pool.part) },
          },
    accesses: variant.accesses?.map(locationOf),
    sites: variant.sites.map(
      (site) =>
        ({
          ...site,
          span: locationOf(site.place),
          ...('shape' in site && { shape: shapeOf(site.shape, classes) }),
        }) as Site,
    ),
  };
}

/** A launcher reads only the form of an expression, the type of an input and the value of a constant. */
function formOf(
  [kind, ...rest]: StoredExpression,
  earlier: readonly HostExpression[],
  { bindings }: Signature,
): object {
  const [first, axis] = rest as number[];
  const isTyped = (): boolean => bindings[first].path.expectation.kind === 'typed';
  if (kind === 'constant') return { kind, sample: valueOf(first) };
  if (kind === 'path') return { kind, path: first };
  if (kind === 'length') return { kind, binding: first, axis: isTyped() ? undefined : axis };
  if (kind === 'shared') return { kind, binding: first };
  if (kind === 'seed') return { kind };
  return { kind: 'operation', op: kind, args: (rest as number[]).map((at) => earlier[at]) };
}

export function compiledOf(variant: StoredVariant, artifact: Artifact, signature: Signature): Compiled {
  const expressions: HostExpression[] = [];
  for (const [id, one] of variant.expressions.entries())
    expressions.push({
      id,
      sample: variant.inputs.some(([at, type]) => at === id && type === 'boolean') ? false : 0,
      ...formOf(one, expressions, signature),
    } as HostExpression);
  return {
    artifact,
    signature,
    assumptions: variant.assumptions.map((at) => expressions[at]),
    inputs: variant.inputs.map(([at, type]) => ({ expression: expressions[at], big: type === 'bigint' })),
  } as Partial<Compiled> as Compiled;
}
