/** The refusals that operators share. Each message starts with the operator's name. */
import type { ScalarType } from 'isokernel';
import { hostArrayOf } from './arguments.ts';
import { showShape, sizeOf, Tensor } from './tensor.ts';

const NO_OPTIONS = Object.freeze({});

function strayIn(given: object, known: readonly string[]): string | undefined {
  for (const key in given) if (!isAmong(key, known) && Object.hasOwn(given, key)) return key;
  return undefined;
}

/** On a short list this is several times as quick as `includes`. */
function isAmong<Item>(item: Item, list: readonly Item[]): boolean {
  for (let n = 0; n < list.length; n++) if (list[n] === item) return true;
  return false;
}

const isExtent = (extent: number): boolean => Number.isSafeInteger(extent) && extent >= 0;

export class Checks {
  readonly name: string;

  constructor(name: string) {
    this.name = name;
  }

  /** Refuses an option that is not known, as it would otherwise be ignored. */
  options<Options extends object>(
    given: Options | undefined,
    known: readonly (keyof Options & string)[],
  ): Partial<Options> {
    if (given === undefined) return NO_OPTIONS;
    const isObject =
      typeof given === 'object' && given !== null && !Array.isArray(given) && !('byteLength' in given);
    const stray = isObject && strayIn(given, known);
    if (stray === undefined) return given;
    const problem = isObject
      ? `\`${this.name}\` has no option \`${stray}\`.`
      : `The options of \`${this.name}\` must be an object.`;
    throw new TypeError(`${problem} The options are: ${known.join(', ')}.`);
  }

  requireType({ name, type }: Tensor, allowed: readonly ScalarType[]): void {
    if (isAmong(type, allowed)) return;
    const names = [...new Set(allowed)].map((one) => one.name).join(' or ');
    throw new TypeError(`\`${this.name}\` needs \`${name}\` to hold ${names}, but it holds ${type.name}.`);
  }

  /** Unless `fits`, throws an error with both shapes. `rule` completes "`name` needs ...". */
  requireShapes(fits: boolean, rule: string, a: Tensor, b: Tensor): void {
    if (fits) return;
    throw new RangeError(
      `\`${this.name}\` needs ${rule}, but \`${a.name}\` has the shape ${showShape(a.shape)} and \`${b.name}\` has ${showShape(b.shape)}.`,
    );
  }

  /** Refuses an output that shares memory with one of these inputs. */
  requireApart(out: Tensor, ...inputs: readonly Tensor[]): void {
    for (const input of inputs)
      if (out.size > 0 && input.overlaps(out))
        throw new TypeError(
          `\`${this.name}\` cannot write \`${out.name}\` over \`${input.name}\`. Pass another array.`,
        );
  }

  /** What to read `x` through while `out` is written, which may be all of `x` but not a part of it. */
  sourceFor(out: Tensor, x: Tensor): Tensor {
    // A launch takes two views of a device array for two arrays. Two of a host array may each have a copy there.
    if (out.coincides(x))
      return hostArrayOf(x.own) ? x : new Tensor(x.name, x.type, x.shape, out.data, x.own);
    this.requireApart(out, x);
    return x;
  }

  /** A shape that the user gives must have as many elements as the array's own. */
  protected requireFit(name: string, shape: unknown, own: readonly number[]): void {
    if (!Array.isArray(shape) || !shape.every(isExtent))
      throw new TypeError(`The shape of \`${name}\` must be a list of whole numbers, zero or more.`);
    if (sizeOf(shape) !== sizeOf(own))
      throw new RangeError(
        `\`${name}\` has the shape ${showShape(own)}, which cannot be taken as ${showShape(shape)}.`,
      );
  }
}
