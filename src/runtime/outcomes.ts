/** Turns what a kernel left at a site into a result, a log line or an error. */
import { type Artifact, type Entry, OUT_OF_MEMORY } from '../device/artifact.ts';
import { DeviceError, KernelError } from '../diagnostics/errors.ts';
import type { Scalar, Shape, Template } from '../ir/nodes.ts';
import { isBig } from '../ir/types.ts';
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

export class Outcomes {
  readonly exchange: Float64Array;
  private readonly artifact: Artifact;
  private readonly words: BigInt64Array;

  constructor(artifact: Artifact) {
    this.artifact = artifact;
    this.exchange = new Float64Array(new ArrayBuffer(8 * artifact.slots));
    this.words = new BigInt64Array(this.exchange.buffer);
  }

  private valuesAt(site: number, entry: Entry): readonly Scalar[] {
    const { sites, outputs } = this.artifact;
    return (
      entry.values ??
      sites[site].types.map((type, n) => {
        if (!isBig(type))
          return type === 'bool' ? this.exchange[outputs + n] !== 0 : this.exchange[outputs + n];
        return type === 'u64' ? BigInt.asUintN(64, this.words[outputs + n]) : this.words[outputs + n];
      })
    );
  }

  /** The value of a `return` or `log` site. Throws for any other. */
  read(status: number, entry: Entry): unknown {
    if (status === OUT_OF_MEMORY)
      throw new DeviceError("There is not enough memory for the kernel's own arrays.");
    const site = this.artifact.sites[status];
    const values = this.valuesAt(status, entry);
    if (site.kind !== 'index' && site.kind !== 'fail') return rebuild(site.shape, values);
    const iteration = values.slice(site.kind === 'index' ? 2 : site.parts.length - 1).map(Number);
    const when =
      iteration.length === 0
        ? ''
        : `iteration ${iteration.length === 1 ? iteration[0] : `[${iteration.join(', ')}]`}`;
    if (site.kind === 'fail') {
      throw new KernelError(`${fill(site.parts, values)}${when && ` (${when})`}`, {
        span: site.span,
        hint: site.hint,
        iteration,
      });
    }
    const [index, length] = values.map(Number);
    const isWhole = Number.isInteger(index);
    const what = isWhole
      ? `is outside \`${site.name}\`, which has ${length} element${length === 1 ? '' : 's'}`
      : `of \`${site.name}\` is not a whole number`;
    throw new KernelError(`Index ${index} ${what}${when && ` (${when})`}.`, {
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
