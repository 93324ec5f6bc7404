/**
 * SYCL source to SPIR-V, by way of the disk cache. Most of a compile goes on SYCL's headers, so many artifacts can be
 * compiled as one program. The cache holds each program once, and for each artifact the key of its program.
 */
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Artifact } from '../../device/artifact.ts';
import { DeviceError } from '../../diagnostics/errors.ts';
import { attempt, type Cache, CONTENT, discard, keyOf } from '../cache/cache.ts';
import { type OneApi, runCompiler } from './oneapi.ts';

const FLAGS = [
  '-fsycl',
  '-fsycl-device-only',
  '-fsycl-device-obj=spirv',
  // Free functions become kernels, and keep every parameter.
  '-fsycl-rtc-mode',
  '-fno-sycl-dead-args-optimization',
  '-fno-sycl-instrument-device-code',
  // The default reorders sums, ignores the sign of zero and flushes subnormals.
  '-fp-model=precise',
  // The compiler has already fused what may be fused.
  '-ffp-contract=off',
  // The device optimises anyway. icpx 2025.3 would make switches with two cases for one block, and Intel's CPU
  // runtime crashes on the SPIR-V for those.
  '-fno-sycl-early-optimizations',
  '-w',
];

const INCLUDE = /^#include .*\n/gm;

export interface Binary {
  /** Equal for artifacts that share a program. */
  readonly key: string;
  readonly spirv: Buffer;
  /** What the names of the artifact's entry points start with in the program. */
  readonly prefix: string;
}

const symbolOf = (key: string, name: string): string => `k${key.slice(0, 16)}_${name}`;

const prefixOf = (key: string): string => `__sycl_kernel_${symbolOf(key, '')}`;

/** Each artifact has a namespace for its helpers. Entry points have C names, so they are renamed. */
function joined(artifacts: ReadonlyMap<string, Artifact>): string {
  const includes = new Set([...artifacts.values()].flatMap(({ code }) => code.match(INCLUDE) ?? []));
  const parts = [...artifacts].flatMap(([key, { code, plan }]) => [
    ...plan!.dispatches.map(({ name }) => `#define ${name} ${symbolOf(key, name)}`),
    `namespace ${symbolOf(key, 'scope')} {\n${code.replace(INCLUDE, '')}\n}`,
    ...plan!.dispatches.map(({ name }) => `#undef ${name}`),
  ]);
  return [...includes, ...parts].join('\n');
}

export class Compiler {
  readonly #oneApi: OneApi;
  readonly #cache: Cache;

  constructor(oneApi: OneApi, cache: Cache) {
    this.#oneApi = oneApi;
    this.#cache = cache;
  }

  binaryOf(artifact: Artifact): Binary {
    if (artifact.binary) {
      const spirv = Buffer.from(artifact.binary.bytes);
      return { key: keyOf(spirv.toString('base64')), spirv, prefix: artifact.binary.prefix! };
    }
    const key = this.#keyOf(artifact);
    const program = this.#find(key) ?? this.#compile(new Map([[key, artifact]]));
    return { ...program, prefix: prefixOf(key) };
  }

  /** Compiles those that the cache lacks as one program. A device that loads one of them builds that whole program. */
  compileTogether(artifacts: readonly Artifact[]): void {
    const keyed = artifacts.map((artifact) => [this.#keyOf(artifact), artifact] as const);
    const missing = keyed.filter(([key]) => !this.#find(key));
    if (missing.length > 0) this.#compile(new Map(missing));
  }

  /** One program with these artifacts and no others, whatever the cache holds. */
  compileAsOne(artifacts: readonly Artifact[]): Binary[] {
    const keyed = artifacts.map((artifact) => [this.#keyOf(artifact), artifact] as const);
    const program = keyed.length > 0 ? this.#compile(new Map(keyed)) : undefined;
    return keyed.map(([key]) => ({ ...program!, prefix: prefixOf(key) }));
  }

  #keyOf({ code }: Artifact): string {
    return keyOf(code, FLAGS, this.#oneApi.identity);
  }

  #read(key: string): Buffer | undefined {
    const path = this.#cache.find(key);
    return path === undefined ? undefined : attempt(() => readFileSync(path));
  }

  #find(artifactKey: string): Omit<Binary, 'prefix'> | undefined {
    const key = this.#read(artifactKey)?.toString();
    if (key === undefined) return undefined;
    const spirv = this.#read(key);
    if (spirv) return { key, spirv };
    // The program has left the cache, so this entry must make way for another.
    const path = this.#cache.find(artifactKey);
    if (path) discard(path);
    return undefined;
  }

  #compile(artifacts: ReadonlyMap<string, Artifact>): Omit<Binary, 'prefix'> {
    const key = keyOf([...artifacts.keys()]);
    const spirv = this.#cache.remember(key, () => {
      const folder = this.#cache.draft();
      try {
        const messages = runCompiler(this.#oneApi, joined(artifacts), [...FLAGS, '-o', CONTENT], folder);
        if (messages !== undefined) throw new DeviceError(`icpx could not compile a kernel:\n${messages}`);
        return readFileSync(join(folder, CONTENT));
      } finally {
        discard(folder);
      }
    });
    for (const artifactKey of artifacts.keys()) this.#cache.remember(artifactKey, () => key);
    return { key, spirv };
  }
}
