/** Every option that is passed to the C compiler. */
import type { VectorLevel } from '../../device/driver.ts';

export type Family = 'gcc' | 'clang';

/** GCC passes that take time and find nothing in generated code. */
const NOTHING_TO_FIND = [
  'tree-pta',
  'tree-dominator-opts',
  'tree-dse',
  'dse',
  'tree-bit-ccp',
  'tree-slsr',
  'ipa-pure-const',
  'tree-reassoc',
  'tree-copy-prop',
  'thread-jumps',
  'if-conversion2',
];

/**
 * How hard the compiler works on a kernel. These change speed and compile time, never results. The code arrives already
 * optimised, so GCC's `-O2` takes a third longer for nothing; but only its expensive optimisations add `vzeroupper`.
 */
export const OPTIMISATION: Readonly<Record<Family, readonly string[]>> = {
  gcc: [
    '-O1',
    '-fexpensive-optimizations',
    '-falign-loops=32',
    '-fno-use-linker-plugin',
    '-ftrack-macro-expansion=0',
    ...NOTHING_TO_FIND.map((pass) => `-fno-${pass}`),
  ],
  clang: ['-O2', '-fno-vectorize', '-fno-slp-vectorize'],
};

/**
 * Allocating registers loop by loop is a sixth of GCC's time on a large kernel. With 32 registers the most frequent loops
 * are enough; with 16, some kernels would run a third slower.
 */
const FEW_REGIONS = ['--param=ira-max-loops-num=6'];

/** What generated code relies on for JavaScript's results. */
const MEANING = [
  '-ffp-contract=off',
  '-fno-math-errno',
  '-fno-trapping-math',
  '-fwrapv',
  '-fno-strict-aliasing',
];

/** Newer compilers refuse these three by default, so no compiler may accept them. */
const LANGUAGE = [
  '-std=gnu11',
  '-Werror=implicit-function-declaration',
  '-Werror=incompatible-pointer-types',
  '-Werror=int-conversion',
  '-Wno-psabi',
];

const AVX2 = ['-mavx2', '-mfma', '-mbmi', '-mbmi2', '-mpopcnt'];

const INSTRUCTIONS: Readonly<Record<VectorLevel, readonly string[]>> = {
  avx512: [...AVX2, '-mavx512f', '-mavx512vl', '-mavx512bw', '-mavx512dq', '-mprefer-vector-width=512'],
  avx2: AVX2,
  neon: [],
  portable: [],
};

const MAC = globalThis.process?.platform === 'darwin';

/** A compiler may be configured to assume more than the architecture's base, so the base is named. */
function architecture(features: readonly string[]): string[] {
  if (process.arch === 'x64') return ['-march=x86-64', '-mtune=generic', ...(MAC ? ['-arch', 'x86_64'] : [])];
  if (MAC) return ['-arch', 'arm64'];
  return [features.includes('atomics') ? '-march=armv8-a+lse' : '-march=armv8-a', '-mno-outline-atomics'];
}

/**
 * On Linux nothing is linked in: Node has already loaded libc, libm and libgcc_s, and reading them is a third of the
 * time of a small compile. `-Bsymbolic` keeps their names from replacing the library's own.
 */
const LIBRARY = [
  '-pipe',
  '-fno-builtin',
  '-fPIC',
  '-fno-stack-protector',
  ...(MAC
    ? ['-dynamiclib']
    : ['-shared', '-nostdlib', '-fno-asynchronous-unwind-tables', '-Wl,-Bsymbolic,--build-id=none']),
];

export function kernelFlags(family: Family, level: VectorLevel, features: readonly string[]): string[] {
  const target = [...architecture(features), ...INSTRUCTIONS[level]];
  const regions = family === 'gcc' && level === 'avx512' ? FEW_REGIONS : [];
  return [...LANGUAGE, ...LIBRARY, ...target, ...OPTIMISATION[family], ...regions, ...MEANING];
}

/** The pool's time goes on cache misses: optimising it saves 30 ns a launch and doubles the time to compile it. */
export function poolFlags(features: readonly string[], name?: string): string[] {
  const naming = name ? [`-Wl,${MAC ? '-install_name' : '-soname'},${name}`] : [];
  return [...LANGUAGE, ...LIBRARY, ...architecture(features), '-O0', '-fno-strict-aliasing', ...naming];
}
