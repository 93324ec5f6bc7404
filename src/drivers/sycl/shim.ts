/** Builds and loads the shim, and turns its messages into errors. */
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { koffi } from '../koffi.ts';
import { DeviceError } from '../../diagnostics/errors.ts';
import { type Cache, CONTENT, discard, keyOf } from '../cache/cache.ts';
import { loadEach } from '../libraries.ts';
import { INSTALL, type OneApi, runCompiler } from './oneapi.ts';
import { SHIM_SOURCE } from './shim-source.ts';

const POINTER = 'void *';

/** What each function does, for its errors, then its parameters. */
const FUNCTIONS = {
  count: ['list devices', POINTER],
  open: ['open', 'size_t', POINTER],
  describe: ['describe itself', POINTER, POINTER, 'size_t'],
  close: ['close', POINTER],
  allocate: ['allocate', POINTER, 'size_t', 'bool', POINTER],
  free: ['release memory', POINTER, POINTER],
  reaches: ['look at a pointer', POINTER, POINTER, POINTER],
  is_host: ['look at a pointer', POINTER, POINTER, POINTER],
  load: ['load a kernel', POINTER, POINTER, 'size_t', POINTER],
  unload: ['release a kernel', POINTER],
  kernel: ['find a kernel', POINTER, 'str', POINTER],
  drop_kernel: ['release a kernel', POINTER],
  open_queue: ['open a queue', POINTER, POINTER],
  close_queue: ['close a queue', POINTER],
  copy: ['copy', POINTER, POINTER, POINTER, 'size_t'],
  copy_now: ['copy', POINTER, POINTER, POINTER, 'size_t'],
  fill: ['fill an array', POINTER, POINTER, 'size_t', POINTER, 'size_t'],
  launch: ['launch a kernel', POINTER, POINTER, 'size_t', 'size_t', POINTER, 'int', POINTER, 'int'],
  mark: ['make a fence', POINTER, 'bool', POINTER],
  after: ['order its queues', POINTER, POINTER],
  reached: ['finish its work', POINTER, POINTER],
  wait: ['finish its work', POINTER],
  time: ['read its clock', POINTER, POINTER],
  drop_mark: ['release a fence', POINTER],
} as const;

type Call = (...args: unknown[]) => void;
export type Shim = Readonly<Record<keyof typeof FUNCTIONS, Call>> & {
  /** `wait`, on another thread. */
  readonly waitElsewhere: (event: bigint) => Promise<void>;
};

const out = new BigUint64Array(1);

/** Calls a function whose last parameter is `out`, and gives what it left there. */
export function resultOf(call: Call, ...args: unknown[]): bigint {
  call(...args, out);
  return out[0];
}

function build(oneApi: OneApi, cache: Cache): string {
  const libraries = join(oneApi.root, 'lib');
  const flags = ['-std=c++17', '-O1', '-w', '-shared', '-fPIC', '-pthread', '-o', CONTENT];
  flags.push(
    '-I',
    join(oneApi.root, 'include'),
    '-L',
    libraries,
    '-lsycl',
    '-Xlinker',
    '-rpath',
    '-Xlinker',
    libraries,
  );
  const key = keyOf(SHIM_SOURCE, flags, oneApi.identity);
  const cached = cache.find(key);
  if (cached) return cached;
  const draft = cache.draft();
  const messages = runCompiler(oneApi, SHIM_SOURCE, flags, draft);
  if (messages !== undefined) {
    discard(draft);
    throw new DeviceError(
      `The oneAPI in ${oneApi.root} could not build the sycl device's shim. It also needs g++ to be installed.\n${messages}\n  ${INSTALL}`,
    );
  }
  rmSync(join(draft, 'source.cpp'));
  return cache.publish(key, draft);
}

export function loadShim(oneApi: OneApi, cache: Cache): Shim {
  const problems: string[] = [];
  const [library] = loadEach([build(oneApi, cache)], problems);
  if (!library)
    throw new DeviceError(
      [`The SYCL runtime in ${oneApi.root} does not load.`, ...problems, INSTALL].join('\n  '),
    );

  const message = koffi.disposable('str');
  const bind = (name: keyof typeof FUNCTIONS): ReturnType<typeof library.handle.func> =>
    library.handle.func(`iso_${name}`, message, FUNCTIONS[name].slice(1));
  const check = (name: keyof typeof FUNCTIONS, problem: string | null): void => {
    if (problem !== null)
      throw new DeviceError(`The sycl device could not ${FUNCTIONS[name][0]}: ${problem}`);
  };
  const calls = (Object.keys(FUNCTIONS) as (keyof typeof FUNCTIONS)[]).map((name) => {
    const native = bind(name);
    return [name, (...args: unknown[]) => check(name, native(...args))];
  });
  const wait = promisify(bind('wait').async);
  return { ...Object.fromEntries(calls), waitElsewhere: async (event) => check('wait', await wait(event)) };
}
