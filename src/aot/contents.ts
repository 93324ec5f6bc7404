/** Checks what a user asks to have in a module, and finds the kernels that its graphs need. */
import type { LayoutTree } from '../data/tree.ts';
import { Tree } from '../data/tree.ts';
import { CompileError } from '../diagnostics/errors.ts';
import type { Target } from '../device/driver.ts';
import type { Manifest, StoredGraph } from '../modules/manifest.ts';
import type { Device } from '../runtime/device.ts';
import type { Graph } from '../runtime/graph.ts';
import { kernel, variantsOf } from '../runtime/kernel.ts';
import type { Variants } from '../runtime/variants.ts';
import { callsIn, stepsOf, type Trace, traceOf } from './graphs.ts';
import { isOwnable, Owned } from './owned.ts';
import { type Kind, kindOf, type Planners } from './planners.ts';
import { rareTwinsOf, twinsOf } from './twins.ts';
import { sampleText } from './typescript.ts';
import { Sampled, type Served } from './variants.ts';

type AnyFunction = (...args: never[]) => unknown;

/** A kernel or a plain function, then a sample of each argument. */
export type KernelSample = readonly [kernel: AnyFunction, ...samples: unknown[]];

/** What goes into a module or a library. */
export interface Contents {
  /** For each name, a kernel with its samples, or a list of those if it is to take several types. */
  readonly kernels?:
    Readonly<Record<string, KernelSample | readonly KernelSample[] | readonly unknown[]>> | undefined;
  readonly layouts?: Readonly<Record<string, LayoutTree<unknown>>> | undefined;
  /** For each name, a function that makes `enqueue` calls, with a sample of each parameter; or a recorded graph. */
  readonly graphs?: Readonly<Record<string, Graph | AnyFunction | readonly unknown[]>> | undefined;
  /** Names for arrays that kernels capture or graphs hold, and any others to store. */
  readonly arrays?: Readonly<Record<string, object>> | undefined;
  /** For each kernel, how many ways of passing one array for several parameters get code. By default 15. */
  readonly aliasings?: number | undefined;
}

/** All the ways for one written array and four that are read. */
const ALIASINGS = 15;

export interface Entry {
  readonly name: string;
  readonly hidden?: boolean;
  readonly forms: readonly Form[];
  /** Set if only these kinds of target launch it. */
  readonly kinds?: readonly Kind[];
}

interface Form {
  readonly sampled: Sampled;
  /** Set where the user did not give the samples. */
  readonly isOptional: boolean;
  /** Set where one general variant will do, which adds nothing to the kernel's types or limits. */
  readonly isRare?: boolean;
}

function entriesOf<Value>(
  option: string,
  value: Readonly<Record<string, Value>> | undefined,
): [string, Value][] {
  if (value === undefined) return [];
  if (typeof value === 'object' && value !== null && !Array.isArray(value)) return Object.entries(value);
  throw new TypeError(`The option \`${option}\` must be an object with a name for each.`);
}

function sampledOf(name: string, given: unknown): [Variants, samples: unknown[]] {
  const [fn, ...samples]: unknown[] = Array.isArray(given) ? given : [given];
  if (typeof fn !== 'function')
    throw new TypeError(`The kernel \`${name}\` must be given as \`[kernel, ...sampleArguments]\`.`);
  if (!variantsOf.has(fn) && 'enqueue' in fn)
    throw new TypeError(
      `\`${name}\` is a kernel of a loaded module or of another copy of isokernel, and cannot be compiled here.`,
    );
  const variants = variantsOf.get(fn) ?? variantsOf.get(kernel(fn as () => void))!;
  const { length } = variants.fn;
  if (samples.length < length)
    throw new TypeError(
      `\`${name}\` takes its types from its arguments. It has ${length}, and ${samples.length} samples are given.`,
    );
  return [variants, samples];
}

export class Gathered {
  readonly kernels: Entry[] = [];
  readonly graphs: StoredGraph[];
  readonly trees: [name: string, tree: Tree][];
  readonly owned = new Owned();
  private readonly aliasings: number;
  private readonly looks = new Map<number, readonly unknown[]>();

  /** `device` holds any samples that have to be made. */
  constructor(
    { kernels, layouts, graphs, arrays, aliasings = ALIASINGS }: Contents,
    device: Device,
    planners: Planners = new Map([['processor', device]]),
  ) {
    if (!Number.isInteger(aliasings) || aliasings < 0)
      throw new TypeError('The option `aliasings` must be a whole number, zero or more.');
    this.aliasings = aliasings;
    this.trees = entriesOf('layouts', layouts).map(([name, tree]) => {
      if (tree instanceof Tree) return [name, tree];
      throw new TypeError(`The layout \`${name}\` must be a tree, as \`layout\` gives.`);
    });
    for (const [name, array] of entriesOf('arrays', arrays)) {
      if (!isOwnable(array))
        throw new TypeError(
          `The array \`${name}\` must be a typed array, a list or a device array, of numbers or vectors.`,
        );
      this.owned.add(array, name, false);
    }
    const formsOf = ([{ fn, options }, samples]: [Variants, readonly unknown[]]): Form[] => {
      const formOf = (one: readonly unknown[], isRare = false): Form[] => {
        const sampled = new Sampled(fn, options, one);
        const long = new Sampled(fn, options, one, sampled);
        return [
          { sampled, isOptional: one !== samples, isRare },
          { sampled: long, isOptional: true, isRare },
          { sampled: new Sampled(fn, options, one, long), isOptional: true, isRare: true },
        ];
      };
      return [
        ...[samples, ...twinsOf(samples, fn.length, device)].flatMap((one) => formOf(one)),
        ...rareTwinsOf(samples).flatMap((one) => formOf(one, true)),
      ];
    };
    for (const [name, given] of entriesOf('kernels', kernels)) {
      const lists: readonly unknown[] = Array.isArray(given) && Array.isArray(given[0]) ? given : [given];
      const forms = lists.flatMap((one) => formsOf(sampledOf(name, one)));
      this.kernels.push({ name, forms: forms.sort((a, b) => Number(a.isOptional) - Number(b.isOptional)) });
    }
    const kernelFor =
      (kinds: readonly Kind[]) =>
      (variants: Variants, samples: readonly unknown[], given: readonly unknown[]): number => {
        const looks = [`${kinds}`, ...given];
        for (const [number, other] of this.looks)
          if (other.length === looks.length && other.every((one, n) => Object.is(one, looks[n])))
            return number;
        this.looks.set(this.kernels.length, looks);
        const forms = formsOf([variants, samples]);
        return this.kernels.push({ name: variants.label.name, hidden: true, forms, kinds }) - 1;
      };
    const kinds = [...planners.keys()];
    this.graphs = entriesOf('graphs', graphs).map(([name, given]) => {
      const [fn, ...samples]: unknown[] = Array.isArray(given) ? given : [given];
      const traceFor = (kind: Kind): Trace => traceOf(name, fn as AnyFunction, samples, planners.get(kind)!);
      const first = typeof fn === 'function' ? traceFor(kinds[0]) : undefined;
      const calls = first?.calls ?? callsIn(fn as object);
      if (!calls)
        throw new TypeError(
          `The graph \`${name}\` must be given as \`[function, ...sampleArguments]\`, or be what \`device.graph\` gave.`,
        );
      const second = first?.heedsDevice && kinds.length > 1 ? traceFor('gpu') : undefined;
      return {
        name,
        parameters: samples.map((sample, n) => `argument${n + 1}: ${sampleText(sample)}`),
        steps: stepsOf(name, calls, this.owned, kernelFor(second ? ['processor'] : kinds)),
        gpuSteps: second && stepsOf(name, second.calls, this.owned, kernelFor(['gpu'])),
        fixed: first?.fixed.length ? first.fixed : undefined,
      };
    });
  }

  get layouts(): Manifest['layouts'] {
    return this.trees.map(([name, { description }]) => ({ name, nodes: description }));
  }

  /** For each list of samples that compiles. */
  serve({ forms, kinds }: Entry, target: Target, rare = target): (Served & Form)[] {
    if (kinds?.includes(kindOf(target)) === false) return [];
    return forms.flatMap((form) => {
      if (!form.sampled.isWider(form.isRare ? rare : target)) return [];
      try {
        if (!form.isRare) return { ...form, ...form.sampled.serve(target, rare, this.aliasings) };
        return { ...form, variants: [form.sampled.serveSlowly(rare)], limits: [] };
      } catch (error) {
        if (form.isOptional && error instanceof CompileError) return [];
        throw error;
      }
    });
  }
}
