/**
 * Test doubles of the vendors' libraries, built against their headers. The drivers find them as they would find a
 * toolkit, through CUDA_PATH and ROCM_PATH, and kernels then run on the CPU.
 */
import { execFileSync } from 'node:child_process';
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  symlinkSync,
} from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import koffi from 'koffi';
import { folderOf, hasTool } from '../../scripts/tools.ts';
import { attempt, keyOf } from '../../src/drivers/cache/cache.ts';
import type { VendorName } from '../../src/drivers/cuda/functions.ts';

const SOURCES = fileURLToPath(new URL('.', import.meta.url));
const BUILDS = fileURLToPath(new URL('../../node_modules/.cache/isokernel-doubles', import.meta.url));

export const DOUBLES = {
  cuda: {
    tools: ['cuda'],
    variable: 'CUDA_PATH',
    driver: 'libcuda.so.1',
    compiler: 'libnvrtc.so.13',
    blas: {
      tool: 'cublas-headers',
      headers: join(folderOf('cublas-headers'), 'targets/x86_64-linux/include'),
    },
    flags: ['-isystem', join(folderOf('cuda'), 'targets/x86_64-linux/include')],
  },
  hip: {
    tools: ['hip-headers'],
    variable: 'ROCM_PATH',
    driver: 'libamdhip64.so.6',
    compiler: 'libhiprtc.so.6',
    blas: { tool: 'rocblas-headers', headers: join(folderOf('rocblas-headers'), 'usr/include') },
    flags: ['-isystem', join(folderOf('hip-headers'), 'usr/include'), '-DHIP', '-D__HIP_PLATFORM_AMD__'],
  },
} as const;

/** Builds a double unless it is there, and gives its root, which is laid out like the vendor's installation. */
export function buildDouble(vendor: VendorName): string {
  const { driver, compiler, blas } = DOUBLES[vendor];
  const flags = [...DOUBLES[vendor].flags, ...(process.env.ISOKERNEL_DOUBLE_RACES ? ['-DRACES'] : [])];
  if (hasTool(blas.tool)) flags.push('-DWITH_BLAS', '-isystem', blas.headers);
  const files = readdirSync(SOURCES).filter((file) => /\.(h|cpp)$/.test(file));
  const key = keyOf(flags, SOURCES, ...files.map((file) => readFileSync(join(SOURCES, file), 'utf8')));
  const root = join(BUILDS, `${vendor}-${key.slice(0, 16)}`);
  if (existsSync(root)) return root;

  mkdirSync(BUILDS, { recursive: true });
  const draft = mkdtempSync(join(BUILDS, 'draft-'));
  const build = (source: string, library: string, ...more: string[]): void => {
    // Both doubles may be in one process, and must not share their state.
    const common = ['-std=gnu++17', '-shared', '-fPIC', '-pthread', '-fno-gnu-unique', '-Wl,-Bsymbolic'];
    const args = [...common, ...flags, ...more, join(SOURCES, source), '-o', join(draft, 'lib', library)];
    execFileSync('g++', args, { stdio: ['ignore', 'ignore', 'pipe'] });
  };
  try {
    mkdirSync(join(draft, 'lib'));
    // A fortified `longjmp` refuses to change stacks.
    build(`${vendor}.cpp`, driver, '-O1', '-U_FORTIFY_SOURCE');
    build('compiler.cpp', compiler, `-DHEADERS=${JSON.stringify(SOURCES)}`);
    if (vendor === 'hip') symlinkSync(compiler, join(draft, 'lib/libamd_comgr.so.2'));
    // Another process may have got there first.
    attempt(() => renameSync(draft, root));
  } finally {
    rmSync(draft, { recursive: true, force: true });
  }
  return root;
}

/** Leads this process, and those that it starts, to a double. The double of BLAS is in the driver's library. */
export function useDouble(vendor: VendorName, { blas = false } = {}): void {
  const { variable, driver } = DOUBLES[vendor];
  const root = (process.env[variable] = buildDouble(vendor));
  process.env.ISOKERNEL_BLAS = blas ? join(root, 'lib', driver) : 'off';
}

/** The fields of `Controls` in model.h. */
const FIELDS = [
  'capacity', 'hostCapacity', 'held', 'version', 'hostUsed', 'violations', 'objects', 'launches', 'instantiations',
  'updates', 'queries', 'isPlain',
] as const; // prettier-ignore

export type Controls = Record<(typeof FIELDS)[number], number> & {
  /** Makes the failed cards usable again. */
  forgive(): void;
  /** Has the first card give this status from now on. */
  fail(status: number): void;
};

/** The settings and counters of a double, live. */
export function controlsOf(vendor: VendorName): Controls {
  const library = koffi.load(join(buildDouble(vendor), 'lib', DOUBLES[vendor].driver));
  const values = new BigInt64Array(koffi.view(library.func('void *double_controls()')(), 8 * FIELDS.length));
  const wake = library.func('void double_wake(int)');
  const controls = { forgive: () => wake(1), fail: library.func('void double_fail(int)') };
  for (const [index, field] of FIELDS.entries()) {
    Object.defineProperty(controls, field, {
      get: () => Number(values[index]),
      set(value: number) {
        values[index] = BigInt(value);
        wake(0);
      },
    });
  }
  return controls as unknown as Controls;
}
