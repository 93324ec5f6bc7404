/** The built command, which `npm test` makes first, in a project of its own. */
import { spawnSync } from 'node:child_process';
import {
  cpSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import type { DeviceListing } from 'isokernel';
import { afterAll, describe, expect, test } from 'vitest';

const root = fileURLToPath(new URL('../..', import.meta.url));
const { bin, version } = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'));
const folder = mkdtempSync(join(tmpdir(), 'isokernel-cli-'));
afterAll(() => rmSync(folder, { recursive: true }));

function project(name: string, type: 'module' | 'commonjs', packages: Record<string, string>): string {
  cpSync(join(root, 'test/cli/fixtures'), join(folder, name), { recursive: true });
  writeFileSync(join(folder, name, 'package.json'), JSON.stringify({ type }));
  mkdirSync(join(folder, name, 'node_modules'));
  for (const [one, path] of Object.entries(packages))
    symlinkSync(path, join(folder, name, 'node_modules', one), 'junction');
  return name;
}

const tsx = join(root, 'node_modules/tsx');
project('plain', 'module', { isokernel: root });
writeFileSync(join(folder, 'plain/broken.js'), 'export const k = (');
project('typed', 'module', { isokernel: root, tsx });
project('common', 'commonjs', { isokernel: root, tsx });

function isokernel(args: string[], env: Record<string, string> = {}) {
  return spawnSync(process.execPath, [join(root, bin.isokernel), ...args], {
    cwd: folder,
    env: { ...process.env, NODE_PATH: '', ...env },
    encoding: 'utf8',
  });
}

function output(args: string[], env?: Record<string, string>): string {
  const { status, stdout, stderr } = isokernel(args, env);
  expect(status, stderr).toBe(0);
  return stdout;
}

const SAXPY = ['show', 'plain/kernels.js', 'saxpy', '--args', '2, f32(1024), f32(1024)'];

test('it gives its help and its version', () => {
  expect(output(['--help'])).toMatch(/devices .*\n +show /);
  expect(output(['show', '-h'])).toContain('Usage: isokernel show FILE');
  expect(output(['--version'])).toBe(`${version}\n`);
});

describe('devices', () => {
  const noCompiler = {
    ISOKERNEL_CC: join(folder, 'no-such-compiler'),
    ISOKERNEL_CACHE_DIR: join(folder, 'cache'),
  };

  test('lists what is there and why the rest is not, for people and as JSON', () => {
    const listings: DeviceListing[] = JSON.parse(output(['devices', '--json'], noCompiler));
    expect(listings.find(({ name }) => name === 'js')).toMatchObject({
      available: true,
      capabilities: { f64: true },
    });
    const [present, missing] = output(['devices'], noCompiler).split('Not available');
    for (const one of listings) {
      const [part, text] = one.available ? [present, one.description] : [missing, one.reason.split('\n')[0]];
      expect(part.replace(/ +/g, ' ')).toContain(` ${one.name} ${text.replace(/ +/g, ' ')}`);
    }
    expect(present).toContain('f64 arithmetic');
    expect(missing).toMatch(/cpu .*no-such-compiler/);
  });
});

describe('show', () => {
  test("prints the IR under the user's names", () => {
    expect(output(SAXPY)).toMatchInlineSnapshot(`
      "kernel {
        array @x: f32[] [binding 0]
        array @y: f32[] [binding 1]
        input %x.length: number = x.length
        input %y.length: number = y.length
        input %a: number = a

        parallel %i: number in 0..%x.length {
          %0: number = index %i < %y.length [of y, iteration %i]
          %1: number = index %i < %x.length [of x, iteration %i]
          %2: number = load @x[%1]
          %3: number = mul %a, %2
          %4: number = update add @y[%0], %3
          next
        }
        return undefined
      }
      "
    `);
  });

  test.for([
    ['js', /\by\[/],
    ['cpu', /f32 \*/],
    ['cuda', /__global__/],
    ['webgpu', /@compute/],
    ['ir:cpu', /assume .*y\.length[^]*tasks [^]*: f32x\d+ = load @x/],
    ['ir:cuda', /queue dispatch0\([^]*threads dispatch0\(%thread: u32/],
  ] as const)('prints the target %s', ([target, expected]) => {
    expect(output([...SAXPY, '--target', target])).toMatch(expected);
  });

  test("takes a plain function, and arguments made of rows, vectors and the module's exports", () => {
    const args = ['-a', '{ rows: f64(3, 4) }', '-a', 'vec3(0, 1, 0), STEP'];
    expect(output(['show', 'plain/kernels.js', 'lift', ...args])).toMatch(/: f64\[\][^]*by\.y \* step/);
  });

  test.for(['typed', 'common'])(
    'loads TypeScript through the tsx of a %s project, and finds its only kernel',
    (name) => {
      expect(output(['show', `${name}/total.ts`, '-a', 'i32([1, 2])'])).toMatch(/%total: number = 0 \[add\]/);
    },
  );

  test('with no tsx, loads TypeScript if Node can, and else says what to install', () => {
    const { stdout, stderr } = isokernel(['show', 'plain/total.ts', '-a', 'i32(8)']);
    if ((process.features as { typescript?: unknown }).typescript) expect(stdout).toContain('[add]');
    else expect(stderr).toContain('npm install --save-dev tsx');
  });
});

test.for([
  [[], 2, 'Usage: isokernel COMMAND'],
  [['constructor'], 2, 'There is no command `constructor`'],
  [['devices', '--yaml'], 2, "Unknown option '--yaml'"],
  [['show'], 2, 'Name a file'],
  [['show', 'plain'], 2, 'There is no file plain'],
  [['show', 'plain/kernels.js'], 2, 'Its kernels are: racy, saxpy'],
  [['show', 'plain/kernels.js', 'toString'], 2, 'does not export `toString`'],
  [['show', 'plain/kernels.js', 'STEP'], 2, 'neither a kernel nor a function'],
  [SAXPY.slice(0, 3), 2, 'It has 3, and --args gave 0'],
  [[...SAXPY, 'f32(8)'], 2, 'Quote the arguments as one list'],
  [[...SAXPY, '-a', 'float(8)'], 2, 'float is not defined'],
  [[...SAXPY, '-a', 'f32(0.5)'], 2, 'takes whole lengths'],
  [[...SAXPY, '-a', 'f32[8]'], 2, 'round brackets'],
  [['show', 'plain/broken.js'], 1, 'plain/broken.js did not load.\nSyntaxError'],
  [[...SAXPY, '-t', 'ir:fpga'], 1, 'There is no device named "fpga"'],
  [['show', 'plain/kernels.js', 'racy', '-a', 'f32(8)'], 1, 'plain/kernels.js:9:'],
] as const)('%j fails with %i and no stack', ([args, code, message]) => {
  const { status, stdout, stderr } = isokernel([...args]);
  expect(stderr).toContain(message);
  expect(stderr).not.toMatch(/^ {4}at /m);
  expect([status, stdout]).toEqual([code, '']);
});

describe('build and inspect', () => {
  const out = (name: string): string => join(folder, 'plain/out', name);

  test('make a module with types and a C library, and list what it holds', () => {
    output([
      'build',
      'plain/module.js',
      '--target',
      'cpu,webgpu',
      '-t',
      'js',
      '--out',
      out('demo.isok'),
      '--library',
    ]);
    expect(readFileSync(out('demo.h'), 'utf8')).toContain(
      'int demo_scale(double by, float *x, int64_t x_length, double *result);',
    );
    expect(readFileSync(out('libdemo.so')).length).toBeGreaterThan(0);
    expect(output(['inspect', out('demo.isok')])).toMatch(
      /version 1.*cpu:.*webgpu.*js.*scale\(by: number, x: Float32Array\): number.*plate, 32 bytes\s+heat: f32 \[2, 4\] at 0.*halve/s,
    );
    expect(JSON.parse(output(['inspect', out('demo.isok'), '--json'])).kernels[0].name).toBe('scale');
  });

  test('the module passes tsc --strict, and runs with no C compiler, no parser and no cache', () => {
    const run = (...args: string[]): string => {
      const env = { ISOKERNEL_CC: join(folder, 'no-such-compiler'), ISOKERNEL_CACHE_DIR: out('cache') };
      const { status, stdout, stderr } = spawnSync(process.execPath, args, {
        cwd: join(folder, 'plain'),
        env,
        encoding: 'utf8',
      });
      expect(status, stdout + stderr).toBe(0);
      return stdout;
    };
    const types = ['--types', 'node', '--typeRoots', join(root, 'node_modules/@types'), '--skipLibCheck'];
    run(
      join(root, 'node_modules/typescript/bin/tsc'),
      '--ignoreConfig',
      '--strict',
      '--module',
      'nodenext',
      ...types,
      'load.mts',
    );
    expect(JSON.parse(run('load.mjs', out('demo.isok'))).slice(0, 3)).toEqual([6, 300_000, 8]);
    expect(existsSync(out('cache'))).toBe(false);

    const files = new Set([join(root, 'dist/modules/index.js')]);
    for (const file of files) {
      const text = readFileSync(file, 'utf8');
      expect(
        /#region src\/(frontend|passes|emit|compiler)\/|from "acorn"/.exec(text)?.[0],
        file,
      ).toBeUndefined();
      for (const [, path] of text.matchAll(/(?:from |import ?\(?)"(\.[^"]+)"/g))
        files.add(join(file, '..', path));
    }
    expect(files.size).toBeGreaterThan(1);
  });

  test('takes one kernel and its samples', () => {
    output(['build', ...SAXPY.slice(1), '-t', 'js']);
    expect(output(['inspect', 'plain/kernels.isok'])).toContain('saxpy(');
  });

  test('say what is wrong', () => {
    writeFileSync(out('cut.isok'), readFileSync(out('demo.isok')).subarray(0, 99));
    const failures = [
      [['inspect', out('cut.isok')], 1, /^ModuleError: This module is truncated/],
      [['build', 'plain/kernels.js'], 2, /exports no `kernels`/],
      [['build', 'plain/module.js', '-t', 'vulkan'], 1, /no target "vulkan"/],
    ] as const;
    for (const [args, status, stderr] of failures)
      expect(isokernel([...args])).toMatchObject({ status, stderr: expect.stringMatching(stderr) });
  });
});
