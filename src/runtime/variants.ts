/** One kernel on one device: its compiled variants, and the choice among them for each launch. */
import { compile, type Compiled, type CompileOptions, type Memo } from '../compiler/compile.ts';
import type { Entry } from '../device/artifact.ts';
import type { Driver } from '../device/driver.ts';
import { CompileError } from '../diagnostics/errors.ts';
import type { Callable } from '../reflect/locate.ts';
import { type Launcher, makeLauncher, MISS, prepareCaptures } from './launcher.ts';
import { Outcomes } from './outcomes.ts';

/** Beyond this many, the oldest variant is dropped. Its code stays in the disk cache. */
const MOST_VARIANTS = 32;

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

export class Variants {
  private readonly fn: Callable;
  private readonly options: CompileOptions;
  private readonly driver: Driver;
  private readonly memo: Memo = new Map();
  /** Oldest first: a later variant was made for a launch that broke an earlier one's assumptions. */
  private launchers: Launcher[] = [];

  constructor(fn: Callable, options: CompileOptions, driver: Driver) {
    this.fn = fn;
    this.options = options;
    this.driver = driver;
  }

  launch(args: readonly unknown[]): unknown {
    const { launchers } = this;
    for (let at = 0; at < launchers.length; at++) {
      const result = launchers[at](args);
      if (result !== MISS) return result;
    }
    for (let tries = 0; tries < MOST_TRIES; tries++) {
      const result = this.add(this.compile(args))(args);
      if (result !== MISS) return result;
    }
    throw new CompileError('A value that this kernel reads changes each time that it is read.', {
      span: { fn: this.fn, start: 0, end: 1 },
      hint: 'Look for a getter that makes a new function or class, and pass its value as an argument.',
    });
  }

  compile(args: readonly unknown[]): Compiled {
    const changed = countChanged(this.memo);
    const compiled = compileSafely(this.fn, args, this.driver.target, this.options, this.memo);
    // The older variants hold a captured number as a constant, and it has now been seen to change.
    if (countChanged(this.memo) !== changed) this.launchers = [];
    return compiled;
  }

  private add(compiled: Compiled): Launcher {
    const outcomes = new Outcomes(compiled.artifact);
    const log = (site: number): void => console.log(...(outcomes.read(site, entry) as unknown[]));
    const entry: Entry = this.driver.load(compiled.artifact, log, () => prepareCaptures(compiled.signature));
    const launcher = makeLauncher(compiled, entry, outcomes);
    this.launchers = [...this.launchers.slice(1 - MOST_VARIANTS), launcher];
    return launcher;
  }
}
