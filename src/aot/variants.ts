/** Chooses and compiles the variants that serve every launch with a sample's types, the fastest first. */
import type { Compiled, CompileOptions } from '../compiler/compile.ts';
import type { Target } from '../device/driver.ts';
import { CompileError } from '../diagnostics/errors.ts';
import type { Breadth } from '../ir/breadth.ts';
import type { HostExpression } from '../ir/host.ts';
import { hostText } from '../ir/print.ts';
import { isCaptured, type Signature } from '../ir/signature.ts';
import { holdersIn } from '../records/outline.ts';
import type { Callable } from '../reflect/locate.ts';
import { compileSafely } from '../runtime/variants.ts';
import { type Aliases, aliasesIn, aliasingsOf } from './aliasing.ts';

export interface Variant {
  readonly compiled: Compiled;
  readonly target: Target;
  readonly samples: readonly unknown[];
}

export interface Served {
  readonly variants: readonly Variant[];
  /** What a launch must keep to, besides its types. */
  readonly limits: readonly string[];
}

const SEPARATE: Aliases = new Map();

/** For local arrays whose lengths come from the launch. All the room is cleared, so the least that will do is fastest. */
const ROOMS = [32, 1024, Infinity];

/** One kernel with one list of samples. It remembers its compiles, which the levels of a processor share. */
export class Sampled {
  readonly fn: Callable;
  readonly samples: readonly unknown[];
  private readonly options: CompileOptions;
  private readonly compiles = new Map<string, Variant | CompileError>();
  private readonly numbers = new Map<string, number>();
  private readonly narrower: Sampled | undefined;
  private readonly lists: Breadth['lists'];

  /** `narrower` has the same samples, and takes the next fewer lengths of their lists of objects. */
  constructor(fn: Callable, options: CompileOptions, samples: readonly unknown[], narrower?: Sampled) {
    this.narrower = narrower;
    this.lists = narrower && (narrower.lists ? 'ragged' : 'long');
    this.fn = fn;
    this.options = options;
    this.samples = samples;
  }

  private compile(target: Target, breadth: Breadth): Variant | CompileError {
    const { fn, samples, options, lists } = this;
    const key = JSON.stringify([target, { ...breadth, aliases: [...breadth.aliases] }]);
    try {
      if (!this.compiles.has(key))
        this.compiles.set(key, {
          target,
          samples,
          compiled: compileSafely(
            fn,
            samples,
            target,
            { ...options, breadth: { ...breadth, lists } },
            new Map(),
          ),
        });
    } catch (error) {
      if (!(error instanceof CompileError)) throw error;
      this.compiles.set(key, error);
    }
    return this.compiles.get(key)!;
  }

  /** Numbers that are equal for equal expressions, whichever compiles they come from. */
  private numbersOf(expressions: readonly HostExpression[], { paths, bindings }: Signature): number[] {
    const known = new Map<HostExpression, number>();
    const numberOf = (one: HostExpression): number => {
      if (one.kind === 'known') return numberOf(one.args[0]);
      if (!known.has(one)) {
        const key = `${one.kind} ${
          one.kind === 'operation'
            ? [one.op, ...one.args.map(numberOf)]
            : one.kind === 'path'
              ? paths[one.path].key
              : 'binding' in one
                ? [bindings[one.binding].path.key, bindings[one.binding].part, 'axis' in one && one.axis]
                : hostText(one, undefined) + typeof one.sample
        }`;
        if (!this.numbers.has(key)) this.numbers.set(key, this.numbers.size);
        known.set(one, this.numbers.get(key)!);
      }
      return known.get(one)!;
    };
    return expressions.map(numberOf);
  }

  /** True if every launch that fits `narrow` fits `broad`. Both alias alike. */
  private covers({ compiled: broad }: Variant, { compiled: narrow }: Variant): boolean {
    const assumed = this.numbersOf(narrow.assumptions, narrow.signature);
    return this.numbersOf(broad.assumptions, broad.signature).every((one) => assumed.includes(one));
  }

  /** Leaves out those that were refused, that no launch would reach, or that only repeat the next one's code. */
  private worthKeeping(tried: readonly (Variant | CompileError)[]): Variant[] {
    const made = tried.filter((one): one is Variant => !(one instanceof CompileError));
    const reached = made.filter((one, n) => !made.slice(0, n).some((earlier) => this.covers(earlier, one)));
    return reached.filter((one, n) => {
      const next = reached.at(n + 1);
      return next?.compiled.artifact.code !== one.compiled.artifact.code || !this.covers(next, one);
    });
  }

  /** Those that let a variant serve more lengths than the sample's, and that the target has. */
  private roomsFor(target: Target): number[] {
    const pinned = this.compile(target, { relies: 'types', aliases: SEPARATE });
    if (pinned instanceof CompileError || pinned.compiled.assumptions.length === 0) return [];
    return ROOMS.filter((room) => {
      const roomy = this.compile(target, { relies: 'types', aliases: SEPARATE, room });
      return !(roomy instanceof CompileError) && !this.covers(pinned, roomy);
    });
  }

  /** The lists among the arguments whose lengths its code depends on: lists of objects, and the arrays in those. */
  private fixedLists(target: Target): string[] {
    const before = this.narrower?.fixedLists(target);
    if (before?.length === 0) return before;
    const variant = this.compile(target, { relies: 'sizes', aliases: SEPARATE });
    if (variant instanceof CompileError) return before ?? [];
    return variant.compiled.signature.paths.flatMap((path) => {
      const { key, expectation: one } = path;
      if (one.kind === 'list') return isCaptured(path) ? [] : key;
      const holders = one.kind === 'objects' ? holdersIn(one.outlined.root) : [];
      return holders.flatMap((holder, n) => ('length' in holder ? `${key} ${n}` : []));
    });
  }

  /** False if it would only repeat the narrower one. */
  isWider(target: Target): boolean {
    return !this.narrower || `${this.narrower.fixedLists(target)}` !== `${this.fixedLists(target)}`;
  }

  /** The one variant that serves the most, for separate arrays. */
  serveSlowly(target: Target): Variant {
    const variant = this.compile(target, { relies: 'types', aliases: SEPARATE });
    if (variant instanceof CompileError) throw variant;
    return variant;
  }

  /** Variants that few launches need are compiled for `rare`. At most `aliasings` ways of aliasing are served. */
  serve(target: Target, rare: Target, aliasings: number): Served {
    const first = this.compile(target, { relies: 'sizes', aliases: SEPARATE });
    if (first instanceof CompileError) throw first;
    const limits = new Set<string>();
    const hasBigints = first.compiled.signature.paths.some(
      ({ expectation: one }) => one.kind === 'typeof' && one.type === 'bigint',
    );
    const rooms = this.roomsFor(rare);
    const general = (aliases: Aliases, where: Target, sizes = rooms): (Variant | CompileError)[] => [
      this.compile(where, { relies: 'types', aliases }),
      ...sizes.map((room) => this.compile(rare, { relies: 'types', aliases, room })),
      ...(hasBigints ? [this.compile(rare, { relies: 'types', aliases, unsigned: true })] : []),
    ];
    const broadest = general(SEPARATE, target)[rooms.length];
    const pins = broadest instanceof CompileError ? [] : broadest.compiled.assumptions;
    if (broadest instanceof CompileError)
      limits.add(`values like the sample's, since for others: ${broadest.reason}`);
    else for (const pin of pins) limits.add(hostText(pin, broadest.compiled.signature));

    const every = (aliases: Aliases): Variant[] =>
      this.worthKeeping([
        this.compile(target, { relies: 'sizes', aliases }),
        // A larger sample would give a local array another length.
        ...(pins.length === 0 || hasBigints
          ? [this.compile(target, { relies: 'sizes', aliases, enlarged: true })]
          : []),
        this.compile(target, { relies: 'proofs', aliases }),
        this.compile(target, { relies: 'classes', aliases }),
        ...general(aliases, target),
      ]);
    const own = aliasesIn(first.compiled, this.samples);
    const variants = [...(own.size > 0 ? every(own) : []), ...every(SEPARATE)];
    let count = 0;
    for (const { aliases, names } of aliasingsOf(first.compiled)) {
      if (++count > aliasings) {
        limits.add(
          `separate arrays, apart from the ${aliasings} simplest ways to pass one twice (the option \`aliasings\`)`,
        );
        break;
      }
      if (`${[...aliases]}` === `${[...own]}`) continue;
      const tried = general(aliases, rare, rooms.slice(-1));
      if (tried[0] instanceof CompileError) limits.add(`separate arrays for ${names}: ${tried[0].reason}`);
      const isPair = aliases.size === 2;
      variants.push(
        ...this.worthKeeping([
          ...(isPair ? [this.compile(target, { relies: 'proofs', aliases })] : []),
          ...tried,
        ]),
      );
    }
    const { paths, relations } = first.compiled.signature;
    for (const { left, right, same } of relations.filter((one) => one.left.expectation.kind === 'object'))
      limits.add(`${left.name} ${same ? '===' : '!=='} ${right.name}`);
    if (paths.filter(({ expectation }) => 'block' in expectation).length > 1)
      limits.add("arrays of structs, and fields, that share a graph or a tree where the sample's do");
    return { variants, limits: [...limits] };
  }
}
