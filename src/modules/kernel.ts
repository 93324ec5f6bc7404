/** A kernel of a loaded module: the choice among its stored variants for each launch. */
import type { Compiled } from '../compiler/compile.ts';
import type { Engine } from '../device/engine.ts';
import type { Label } from '../device/timer.ts';
import { InternalError } from '../diagnostics/errors.ts';
import type { Signature } from '../ir/signature.ts';
import { type Launcher, makeLauncher, type Reflection } from '../runtime/launcher.ts';
import { loadOn } from '../runtime/load.ts';
import { engineFor } from '../runtime/placement.ts';
import { MISS, type Mode, Runner } from '../runtime/runner.ts';
import type { Container } from './container.ts';
import type { StoredCode, StoredTarget, StoredVariant } from './manifest.ts';
import { signatureOf, type Surroundings, textOf } from './signature.ts';
import { demand, following, soundVariant } from './soundness.ts';
import { artifactOf, compiledOf } from './variant.ts';

/** What the kernels of one loaded module share. */
export interface Home extends Surroundings {
  readonly file: Container;
  readonly target: StoredTarget;
  readonly engine: Engine;
}

/** Each new class among the arguments adds candidates. Past these many, they are all made again as needed. */
const MOST_CANDIDATES = 256;

const FITS = Symbol('fits');

/** A stored signature never looks into a function. */
const REFLECTION = { textOf } as Reflection;

/** Stands in for a variant until a launch fits it, so that only code that runs is loaded. */
class Probe extends Runner {
  readonly engine: Engine;
  readonly place = this;
  readonly expired = false;

  constructor(engine: Engine, compiled: Compiled, label: Label) {
    super(compiled, label);
    this.engine = engine;
  }

  launch(): unknown {
    return FITS;
  }

  start(): never {
    throw new InternalError('A variant was started before it was loaded.');
  }
}

interface Candidate {
  /** The variant's place in the order of preference. */
  readonly rank: number;
  readonly compiled: Compiled;
  launcher: Launcher;
}

const areAlike = (a: Signature, b: Signature): boolean =>
  a.paths.length === b.paths.length &&
  a.paths.every(({ route, expectation }, n) => {
    const other = Object.values(b.paths[n].expectation);
    return (
      route.kind === b.paths[n].route.kind &&
      Object.values(expectation).every((one, at) => Object.is(one, other[at]))
    );
  });

export class StoredVariants {
  private readonly home: Home;
  private readonly code: StoredCode;
  private readonly label: Label;
  private readonly variants: StoredVariant[] = [];
  /** By rank. With each come all those of a lower rank for the same types, so a general one never hides a fast one. */
  private candidates: Candidate[] = [];

  constructor(home: Home, code: StoredCode, name: string) {
    this.home = home;
    this.code = code;
    demand(Array.isArray(code.variants) && Array.isArray(code.limits), `the kernel \`${name}\``);
    this.label = { kind: 'kernel', name };
  }

  launch(args: readonly unknown[], mode: Mode): unknown {
    const { candidates } = this;
    for (let at = 0; at < candidates.length; at++) {
      const result = candidates[at].launcher(args, mode);
      if (result !== MISS) return result === FITS ? this.load(candidates[at])(args, mode) : result;
    }
    return this.search(args, mode);
  }

  private load(candidate: Candidate): Launcher {
    const { engine } = this.home;
    engine.requireOpen();
    const launcher = (candidate.launcher = following(() =>
      makeLauncher(loadOn(engine, candidate.compiled, this.label), REFLECTION),
    ));
    return (args, mode) => {
      const result = launcher(args, mode);
      if (result !== MISS) return result;
      throw new TypeError(`An argument of \`${this.label.name}\` changes each time that it is read.`);
    };
  }

  private search(args: readonly unknown[], mode: Mode): unknown {
    const { home, code, label, variants } = this;
    const { file, engine } = home;
    engine.requireOpen();
    if (this.candidates.length > MOST_CANDIDATES) this.candidates = [];
    let misfit: string | undefined;
    let hasTypes = false;
    for (const [rank, part] of code.variants.entries()) {
      const variant = (variants[rank] ??= following(() => soundVariant(file.json(part), home.arrays.length)));
      const signature = signatureOf(variant, args, home);
      if (typeof signature === 'string') {
        // A variant for a list of the sample's length comes before one for any, which has more to say.
        if (!misfit || (/a list of \d/.test(misfit) && /\[\d/.test(signature))) misfit = signature;
        continue;
      }
      hasTypes = true;
      engineFor(signature.residents, engine);
      if (this.candidates.some((one) => one.rank === rank && areAlike(one.compiled.signature, signature)))
        continue;
      const candidate = following(() => {
        const compiled = compiledOf(variant, artifactOf(file, home.target, variant, home.classes), signature);
        return { rank, compiled, launcher: makeLauncher(new Probe(engine, compiled, label), REFLECTION) };
      });
      this.candidates = [...this.candidates, candidate].sort((a, b) => a.rank - b.rank);
      if (candidate.launcher(args, mode) === FITS) return this.load(candidate)(args, mode);
    }
    const start = `The module's kernel \`${label.name}\` was not built for these arguments`;
    const advice = '\n  To serve them, add them to its samples and build again.';
    if (!hasTypes) throw new TypeError(`${start}: ${misfit}${advice}`);
    throw new RangeError(
      [`${start}. Besides their types, it requires:`, ...code.limits].join('\n  - ') + advice,
    );
  }
}
