import { spawnSync } from 'node:child_process';
import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, afterEach, beforeEach, describe, expect, test, vi } from 'vitest';
import { DeviceError, InternalError } from '../../src/diagnostics/errors.ts';
import { openCpu } from '../../src/drivers/cpu/driver.ts';
import { detectProcessor, levelsOf } from '../../src/drivers/cpu/processor.ts';
import { awkwardFolder, constant, inProcess, JOB, launch, LOG_SITE, native } from './native.ts';

const folder = awkwardFolder();
const exchange = new Float64Array(64);
const silent = (): void => {};
beforeEach(() => void vi.stubEnv('ISOKERNEL_CACHE_DIR', folder));
afterEach(() => void vi.unstubAllEnvs());
afterAll(() => rmSync(folder, { recursive: true }));

describe('arrays', () => {
  test('every kind of view is passed in place', () => {
    const code = 'int isokernel_main(double *x, char *a, char *b) { if (x[0]) a[0] = 7; return b - a; }';
    const entry = openCpu().load(native(code, 2), silent);
    const one = Float64Array.of(1);
    const small = new Int32Array(4);
    for (const whole of [
      small,
      new Uint8Array(1 << 16),
      Buffer.alloc(9),
      new Int16Array(new SharedArrayBuffer(8)),
    ]) {
      expect(entry(one, whole.subarray(1), whole.subarray(3))).toBe(2 * whole.BYTES_PER_ELEMENT);
      expect([...whole.subarray(0, 3)]).toEqual([0, 7, 0]);
    }
    const empty = new Float32Array(0);
    expect(entry(exchange, empty, empty)).toBe(0);
  });

  test.each([0, 63, 64, 300])('%i arrays', (count) => {
    const numbers = Array.from({ length: count }, (_, n) => n);
    const parameters = numbers.map((n) => `, int *a${n}`).join('');
    const body = numbers.map((n) => `a${n}[0] += ${n};`).join('');
    const entry = openCpu().load(
      native(`int isokernel_main(double *x${parameters}) { ${body} return 3; }`, count),
      silent,
    );
    const arrays = numbers.map(() => Int32Array.of(0, 1).subarray(1));
    expect(entry(exchange, ...arrays)).toBe(3);
    expect(arrays.map((array) => array[0] - 1)).toEqual(numbers);
  });
});

describe('logging', () => {
  const artifact = native('int isokernel_main(double *x) { say(4); say(5); return 1; }', 0, [LOG_SITE]);

  test('entries of one library keep their own listeners, when nested too', () => {
    const driver = openCpu();
    const heard: string[] = [];
    const inner = driver.load(artifact, (site) => heard.push(`inner ${site}`));
    const outer = driver.load(artifact, (site) => heard.push(`outer ${site}`) === 1 && inner(exchange));
    expect(outer(exchange)).toBe(1);
    expect(heard).toEqual(['outer 4', 'inner 4', 'inner 5', 'outer 5']);
  });

  test('what a listener throws comes out of the launch', () => {
    const entry = openCpu().load(artifact, () => {
      throw new RangeError('from the listener');
    });
    expect(() => entry(exchange)).toThrow(RangeError);
  });
});

test.runIf(process.platform === 'linux')('the libraries of collected entries are unloaded', async () => {
  const script = `
    import { readFileSync } from 'node:fs';
    const mapped = () => new Set(readFileSync('/proc/self/maps', 'utf8').match(/[0-9a-f]{64}.content/g)).size;
    const driver = openCpu();
    const kept = driver.load(constant(1), () => {});
    (() => {
      driver.load(constant(2), () => {});
      const logger = driver.load(native('int isokernel_main() { say(0); return 0; }', 0, [LOG_SITE]), () => logger);
      logger(new Float64Array(1));
    })();
    const before = mapped();
    for (let n = 0; n < 50 && mapped() > 2; n++) await new Promise((done) => { gc(); setTimeout(done, 10); });
    console.log(before, mapped(), kept(new Float64Array(1)));`;
  expect(await inProcess(script)).toBe('4 2 1');
});

const compilers = ['gcc', 'clang'].filter((name) => spawnSync(name, ['--version']).status === 0);

describe.each(compilers)('%s', (compiler) => {
  beforeEach(() => void vi.stubEnv('ISOKERNEL_CC', compiler));

  test('builds the pool', () => {
    vi.stubEnv('ISOKERNEL_THREADS', '2');
    expect(launch(openCpu().load(JOB, silent), { tasks: 2, meet: 2 }).right).toBe(true);
  });

  test.each(levelsOf(detectProcessor()))(
    '%s has its own instructions, the C library and no fusing',
    (level) => {
      vi.stubEnv('ISOKERNEL_CPU_LEVEL', level);
      const driver = openCpu();
      expect(driver.target).toEqual({ language: 'c', level });
      const code = `
      int isokernel_main(double *x) {
        double *volatile copy = __builtin_malloc(x[3]);
        __builtin_memcpy(copy, x, x[3]);
        x[0] = copy[0] * copy[1] + copy[2];
        x[1] = __builtin_fma(copy[0], copy[1], copy[2]);
        x[2] = __builtin_floor(copy[1]) + __builtin_sqrt(copy[3]) + __builtin_fmod(copy[3], 5);
        x[3] = __builtin_popcountll(copy[3]) + (long long)(((__int128)copy[3] << 70) / ((__int128)copy[3] << 69));
        __builtin_free(copy);
      #if defined __AVX512F__
        return 2;
      #elif defined __AVX__ || defined __FMA__ || defined __BMI2__
        return 1;
      #endif
        return 0;
      }`;
      const values = Float64Array.of(1 + 2 ** -30, 1 - 2 ** -30, -1, 36, 0);
      expect(driver.load(native(code), silent)(values)).toBe(['avx2', 'avx512'].indexOf(level) + 1);
      expect([...values]).toEqual([0, -(2 ** -60), 7, 4, 0]);
    },
  );

  test('code that does not compile or link is an internal error', () => {
    const driver = openCpu();
    expect(() => driver.load(native('nonsense'), silent)).toThrow(InternalError);
    const unresolved = native('int absent(void); int isokernel_main() { return absent(); }');
    expect(() => driver.load(unresolved, silent)).toThrow(InternalError);
  });
});

describe('settings that cannot work', () => {
  function script(name: string, text: string): string {
    writeFileSync(join(folder, name), `#!/bin/sh\n${text}\n`, { mode: 0o700 });
    return join(folder, name);
  }

  test.each([
    ['ISOKERNEL_CPU_LEVEL', process.arch === 'x64' ? 'neon' : 'avx2'],
    ['ISOKERNEL_THREADS', '0'],
    ['ISOKERNEL_THREADS', 'many'],
    ['ISOKERNEL_CACHE_MB', '-1'],
    ['ISOKERNEL_CC', 'no-such-compiler'],
  ])('%s=%s', (name, value) => {
    vi.stubEnv(name, value);
    expect(openCpu).toThrow(DeviceError);
    expect(openCpu).toThrow(name);
  });

  test('no compiler', () => {
    for (const name of ['ISOKERNEL_CC', 'CC', 'PATH']) vi.stubEnv(name, '');
    expect(openCpu).toThrow(/Install/);
  });

  test.each([
    ['does not run', 'exit 1', /Install/],
    [
      'cannot link',
      'test "$1" = --version && echo gcc || { echo no linker; exit 1; }',
      /no linker\n.*Install/,
    ],
    ['writes nothing', 'echo gcc', /Install/],
    ['is killed', 'test "$1" = --version && echo gcc || kill -9 $$', /stopped/],
  ])('a compiler that %s', (name, text, message) => {
    vi.stubEnv('ISOKERNEL_CC', script(name, text));
    const load = (): unknown => openCpu().load(constant(1), silent);
    expect(load).toThrow(DeviceError);
    expect(load).toThrow(message);
  });

  test('CC may hold arguments', () => {
    vi.stubEnv('ISOKERNEL_CC', '');
    vi.stubEnv('CC', `${compilers[0]} -DANSWER=42`);
    expect(openCpu().load(native('int isokernel_main() { return ANSWER; }'), silent)(exchange)).toBe(42);
  });
});
