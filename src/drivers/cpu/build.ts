/** Turns C into a loaded library, by way of the cache. */
import { existsSync, unlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { koffi, type LibraryHandle } from '../koffi.ts';
import { DeviceError } from '../../diagnostics/errors.ts';
import { attempt, type Cache, CONTENT, discard, keyOf } from '../cache/cache.ts';
import { askVersion, type Compiler, startCompiler } from './compiler.ts';

export interface Workshop {
  readonly cache: Cache;
  readonly compiler: Compiler;
  readonly features: readonly string[];
}

export interface Recipe {
  readonly source: string;
  readonly flags: readonly string[];
  /** The error for a source that does not compile or load. */
  failure(messages: string): Error;
}

export interface Library {
  readonly path: string;
  readonly handle: LibraryHandle;
}

const SOURCE = 'source.c';

/** How often a library is made again because it left the cache before it was loaded. */
const RETRIES = 3;

/** Compiles that nobody has waited for. They are finished at exit, so that they leave no draft behind. */
const unfinished = new Set<() => string>();
globalThis.process?.prependOnceListener('exit', () => unfinished.forEach(attempt));

function onDisk<Result>(step: () => Result): Result {
  try {
    return step();
  } catch (cause) {
    if (!(cause instanceof Error && 'syscall' in cause)) throw cause;
    throw new DeviceError(`The cpu device could not compile: ${cause.message}`, { cause });
  }
}

/** What the compiler says of itself, which it is asked once. */
export function versionOf({ cache, compiler }: Workshop): string {
  const ask = (): string => {
    const folder = cache.draft();
    try {
      return askVersion(compiler, folder);
    } finally {
      discard(folder);
    }
  };
  return String(cache.remember(keyOf('version', compiler.identity), () => onDisk(ask)));
}

/** Starts a compile, and gives a function that waits for it and gives the library's path. */
function compile({ cache, compiler }: Workshop, recipe: Recipe, key: string): () => string {
  const draft = cache.draft();
  const [source, library] = [join(draft, SOURCE), join(draft, CONTENT)];
  writeFileSync(source, recipe.source);
  const compilation = startCompiler(compiler, recipe.flags, source, library);
  const finish = (): string => {
    unfinished.delete(finish);
    // A draft that waited long for its first use may have been cleared away as stale.
    if (!existsSync(draft)) return library;
    try {
      const messages = compilation.wait();
      if (messages !== undefined) throw recipe.failure(messages);
      if (!existsSync(library)) throw recipe.failure('The compiler wrote no library.');
    } catch (error) {
      discard(draft);
      throw error;
    }
    unlinkSync(source);
    return cache.publish(key, draft);
  };
  unfinished.add(finish);
  return finish;
}

/**
 * Starts to compile in the background, unless the cache has the library. The result waits for the compiler and loads
 * the library; after a failure, calling it again compiles again.
 */
export function startBuild(workshop: Workshop, recipe: Recipe): () => Library {
  const { cache, compiler, features } = workshop;
  const key = keyOf(recipe.source, recipe.flags, compiler.identity, process.platform, process.arch, features);
  const start = (): (() => string) => {
    const cached = cache.find(key);
    return cached ? () => cached : onDisk(() => compile(workshop, recipe, key));
  };
  let started: (() => string) | undefined = start();
  return () => {
    for (let retries = 0; ; retries++) {
      const finish = started ?? start();
      started = undefined;
      const path = onDisk(finish);
      try {
        return { path, handle: koffi.load(path) };
      } catch (error) {
        const { message } = error as Error;
        if (retries < RETRIES && (!existsSync(path) || /No such file/i.test(message))) continue;
        if (!/failed to map segment|not permitted|Permission denied/i.test(message))
          throw recipe.failure(message);
        throw new DeviceError(
          `${message}\n  Set ISOKERNEL_CACHE_DIR to a folder on a file system that allows programs to run.`,
        );
      }
    }
  };
}
