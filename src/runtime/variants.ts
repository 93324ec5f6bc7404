/** One kernel, pinned to a device or not: its compiled variants, and the choice among them for each launch. */
import { compile, type CompileOptions, type Memo } from '../compiler/compile.ts';
import { Engine } from '../device/engine.ts';
import type { Label } from '../device/timer.ts';
import { CompileError } from '../diagnostics/errors.ts';
import type { Signature } from '../ir/signature.ts';
import type { Callable } from '../reflect/locate.ts';
import { prepareCaptures, REFLECTION } from './closures.ts';
import { EarlyRunner } from './early-runner.ts';
import { Families, SHARED_LAUNCHES } from './families.ts';
import { anticipateHost, defaultEngine, type Opening, replaceIfBroken } from './kinds.ts';
import { type Launcher, makeLauncher } from './launcher.ts';
import { loadOn } from './load.ts';
import { keepChunks } from './natives.ts';
import { fetchBigints, fetchNarrowing } from './parts.ts';
import { PausedRunner } from './paused-runner.ts';
import { residentsOf } from './paths.ts';
import { engineFor } from './placement.ts';
import { MISS, type Mode, type Runner } from './runner.ts';

/** Beyond these many, the oldest variant is dropped. Its code stays in the disk cache. */
const MOST_VARIANTS = { onOneDevice: 32, inAll: 256 };

/** A capture that changes whenever it is read becomes a parameter on the second try. */
const MOST_TRIES = 3;

const countChanged = (memo: Memo): number => [...memo.values()].filter((value) => value === null).length;

/** The compiler recurses over the kernel's nesting, so a kernel can nest deeply enough to fill the stack. */
export const compileSafely: typeof compile = (fn, ...rest) => {
  try {
    return compile(fn, ...rest);
  } catch (error) {
    if (!(error instanceof RangeError && error.message.includes('call stack'))) throw error;
    throw new CompileError('This kernel nests too deeply to compile.', {
      span: { fn, start: 0, end: 1 },
      hint: 'Use a loop or a table in place of a long chain of `else if`, cases or operators.',
    });
  }
};

const families = new Families<Variants>();

export class Variants {
  readonly fn: Callable;
  readonly options: CompileOptions;
  readonly label: Label;
  private readonly pinned: Engine | undefined;
  private readonly memo: Memo = new Map();
  /** Oldest first: a later variant was made for a launch that broke an earlier one's assumptions. */
  private variants: { readonly launcher: Launcher; readonly runner: Runner }[] = [];
  private family: Variants | undefined;
  /** How many launches have fitted none of its variants. */
  private misses = 0;

  constructor(fn: Callable, options: CompileOptions, label: Label, pinned?: Engine) {
    this.fn = fn;
    this.options = options;
    this.label = label;
    this.pinned = pinned;
  }

  launch(args: readonly unknown[], mode: Mode): unknown {
    const { variants } = this;
    for (let at = 0; at < variants.length; at++) {
      const result = variants[at].launcher(args, mode);
      if (result !== MISS) return result;
    }
    return this.launchAnew(args, mode);
  }

  /** A graph or a check looks into the variant, and a graph is launched often. */
  private familyFor(mode: Mode): Variants | undefined {
    const { fn, options, label, pinned } = this;
    if (options.forFamily || typeof mode === 'function') return undefined;
    if (this.misses++ === 0)
      this.family = families.join(
        fn,
        options,
        pinned,
        () => new Variants(fn, { ...options, forFamily: true }, label, pinned),
      );
    if (this.misses > SHARED_LAUNCHES) this.family = undefined;
    return this.family;
  }

  private launchAnew(args: readonly unknown[], mode: Mode): unknown {
    if (this.pinned) this.pinned.requireOpen();
    else anticipateHost(args);
    const family = this.familyFor(mode);
    if (family) return family.launch([...args, this.fn], mode);
    for (let tries = 0; tries < MOST_TRIES; tries++) {
      const result = this.add(args)(args, mode);
      if (result !== MISS) return result;
    }
    throw new CompileError('A value that this kernel reads changes each time that it is read.', {
      span: { fn: this.fn, start: 0, end: 1 },
      hint: 'Look for a getter that makes a new function or class, and pass its value as an argument.',
    });
  }

  private add(args: readonly unknown[]): Launcher {
    const changed = countChanged(this.memo);
    let place!: Engine | Opening;
    const choose = (signature: Signature): Opening['target'] => {
      const residents = residentsOf(signature, args);
      place = (residents.length > 0 ? engineFor(residents, this.pinned) : this.pinned) ?? defaultEngine();
      const { target } = place instanceof Engine ? place.driver : place;
      if (target.language !== 'js') keepChunks();
      return target;
    };
    const fn = this.options.forFamily ? (args.at(-1) as Callable) : this.fn;
    const compiled = compileSafely(
      fn,
      args,
      choose,
      { ...this.options, fetchBigints, fetchNarrowing },
      this.memo,
    );
    // The older variants hold a captured number as a constant, and it has now been seen to change.
    if (countChanged(this.memo) !== changed) this.variants = [];
    const { label } = this;
    let runner: Runner;
    try {
      if (!(place instanceof Engine)) runner = new EarlyRunner(place, compiled, label);
      else if (compiled.pause) runner = new PausedRunner(place, compiled, label);
      else runner = loadOn(place, compiled, label, () => prepareCaptures(compiled.signature));
    } catch (error) {
      if (replaceIfBroken(place)) return this.add(args);
      throw error;
    }
    const launcher = makeLauncher(runner, REFLECTION);
    const oldest = this.variants.filter((one) => one.runner.place === place).at(-MOST_VARIANTS.onOneDevice);
    const kept = this.variants.filter((one) => one !== oldest && !one.runner.expired);
    this.variants = [...kept.slice(1 - MOST_VARIANTS.inAll), { launcher, runner }];
    void compiled.superseded?.then((isSo) => {
      if (isSo) this.variants = this.variants.filter((one) => one.runner !== runner);
    });
    return launcher;
  }
}
