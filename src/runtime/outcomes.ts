/** Turns what a kernel left at a site into a result, a log line or an error. */
import type { Site } from '../device/artifact.ts';
import type { Sites } from '../device/workspace.ts';
import { KernelError } from '../diagnostics/errors.ts';
import type { Scalar, Shape, Template } from '../ir/nodes.ts';
import type { Type } from '../ir/types.ts';
import { constructorOf } from '../ir/views.ts';

const fill = (parts: Template, holes: readonly unknown[]): string =>
  parts.reduce((all, part, n) => `${all}${holes[n - 1]}${part}`);

function rebuild(shape: Shape, values: readonly Scalar[]): unknown {
  switch (shape.kind) {
    case 'scalar':
      return values[shape.at];
    case 'fixed':
      return shape.value;
    case 'text':
      return fill(
        shape.parts,
        shape.holes.map((hole) => rebuild(hole, values)),
      );
    case 'list': {
      const items = shape.items.map((item) => rebuild(item, values));
      return shape.element ? Reflect.construct(constructorOf(shape.element), [items]) : items;
    }
    case 'object': {
      const fields = Object.fromEntries(shape.fields.map(([name, field]) => [name, rebuild(field, values)]));
      return shape.prototype === Object.prototype ? fields : Object.setPrototypeOf(fields, shape.prototype);
    }
    case 'choice':
      return rebuild(shape.options.find(({ when }) => values[when])!.shape, values);
  }
}

export class Outcomes implements Sites {
  private readonly sites: readonly Site[];

  constructor(sites: readonly Site[]) {
    this.sites = sites;
  }

  typesAt(site: number): readonly Type[] {
    return this.sites[site].types;
  }

  /** The value of a `return` or `log` site. Throws for any other. */
  resultAt(site: number, values: readonly Scalar[]): unknown {
    const found = this.sites[site];
    if ('shape' in found) return rebuild(found.shape, values);
    throw this.faultAt(site, values);
  }

  print(site: number, values: readonly Scalar[]): void {
    console.log(...(this.resultAt(site, values) as unknown[]));
  }

  faultAt(number: number, values: readonly Scalar[]): KernelError {
    const site = this.sites[number] as Extract<Site, { kind: 'index' | 'fail' }>;
    const iteration = values.slice(site.kind === 'index' ? 2 : site.parts.length - 1).map(Number);
    const wrapped = site.kind === 'index' && site.wrapped;
    const near = wrapped ? iteration.pop()! * (wrapped === -1 ? -1 : 1) : 0;
    const when =
      iteration.length === 0
        ? ''
        : `iteration ${iteration.length === 1 ? iteration[0] : `[${iteration.join(', ')}]`}`;
    if (site.kind === 'fail') {
      return new KernelError(`${fill(site.parts, values)}${when && ` (${when})`}`, {
        span: site.span,
        hint: site.hint,
        iteration,
      });
    }
    const [given, length] = values.map(Number);
    const added = wrapped === 'row' && near !== (near | 0) ? -(2 ** 31) : near;
    const index = wrapped ? near + ((given - added) | 0) : given;
    const isWhole = Number.isInteger(index);
    const what = isWhole
      ? `is outside \`${site.name}\`, which has ${length} element${length === 1 ? '' : 's'}`
      : `of \`${site.name}\` is not a whole number`;
    return new KernelError(`Index ${index} ${what}${when && ` (${when})`}.`, {
      span: site.span,
      hint: isWhole
        ? "Check the array's length against the loop's extent, or guard the access."
        : 'Round it with `Math.floor`.',
      array: site.name,
      index,
      iteration,
    });
  }
}
