/** Builds kernels and the thread pool with the system's compiler. */
import type { Artifact } from '../../device/artifact.ts';
import type { VectorLevel } from '../../device/driver.ts';
import { InternalError } from '../../diagnostics/errors.ts';
import { Cache, keyOf } from '../cache/cache.ts';
import { type Library, startBuild, versionOf, type Workshop } from './build.ts';
import { compilerError, familyOf, findCompiler } from './compiler.ts';
import { sourceOf } from './entry.ts';
import { ERRAND_SOURCE } from './errand-source.ts';
import { kernelFlags, poolFlags } from './flags.ts';
import { POOL_SOURCE } from './pool-source.ts';

const SOURCE = POOL_SOURCE + ERRAND_SOURCE;

/** How much of a failed compile's output an error shows. */
const MESSAGE_LENGTH = 4000;

/**
 * With a cold cache the pool compiles in the background from when this is made. Its first use is therefore where a
 * compiler that runs but cannot build a library is reported.
 */
export class Toolchain {
  readonly workshop: Workshop;
  readonly version: string;
  readonly poolName = `libisokernel-pool-${keyOf(SOURCE).slice(0, 16)}.so`;
  readonly finishPool: () => Library;
  private readonly moreFlags: readonly string[];

  constructor(features: readonly string[], moreFlags: readonly string[] = []) {
    const compiler = findCompiler();
    this.workshop = { cache: new Cache(), compiler, features };
    this.version = versionOf(this.workshop);
    this.moreFlags = moreFlags;
    this.finishPool = startBuild(this.workshop, {
      source: SOURCE,
      flags: [...poolFlags(features, this.poolName), ...moreFlags],
      failure: (messages) =>
        compilerError(`The C compiler ${compiler.path} cannot build a library.`, messages),
    });
  }

  flagsFor(level: VectorLevel): string[] {
    return [...kernelFlags(familyOf(this.version), level, this.workshop.features), ...this.moreFlags];
  }

  /** Gives a function that waits for the library. */
  start(artifact: Artifact, level: VectorLevel): () => Library {
    const failure = (messages: string): Error => {
      // If the pool does not build either, the compiler is at fault, and that error is thrown.
      this.finishPool();
      return new InternalError(
        `The generated C did not build.\n${messages.slice(0, MESSAGE_LENGTH).trimEnd()}`,
      );
    };
    return startBuild(this.workshop, { source: sourceOf(artifact), flags: this.flagsFor(level), failure });
  }
}
