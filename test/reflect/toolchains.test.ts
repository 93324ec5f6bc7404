import { execFile } from 'node:child_process';
import { cpSync, mkdtempSync, realpathSync, rmSync, symlinkSync, writeFileSync, mkdirSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { captureReader, isListed } from '../../src/reflect/captures.ts';
import { locate } from '../../src/reflect/locate.ts';
import { declareUses } from '../../src/reflect/uses.ts';
import { library } from '../../src/std/library.ts';
import { scenarios } from './fixtures/scenarios.ts';

const root = fileURLToPath(new URL('../..', import.meta.url));
const folder = realpathSync(mkdtempSync(join(tmpdir(), 'isokernel-reflect-')));

function write(files: Record<string, string>): void {
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), text);
  }
}

/** Runs Node in the temporary project, and gives what it printed. */
async function node(args: string[], input = ''): Promise<string> {
  const running = promisify(execFile)(process.execPath, args, { cwd: folder });
  running.child.stdin?.end(input);
  return (await running).stdout.trim();
}

async function compile(name: string, files: string[], options: object): Promise<void> {
  const compilerOptions = {
    target: 'es2022',
    module: 'nodenext',
    noCheck: true,
    rewriteRelativeImportExtensions: true,
    outDir: 'out',
    rootDir: '.',
    ...options,
  };
  write({ [`${name}/tsconfig.json`]: JSON.stringify({ compilerOptions, files }) });
  await node([join(root, 'node_modules/typescript/bin/tsc'), '-p', name]);
}

beforeAll(async () => {
  mkdirSync(join(folder, 'node_modules'));
  for (const name of ['acorn', 'eslint-scope', '@jridgewell', 'tsx']) {
    symlinkSync(join(root, 'node_modules', name), join(folder, 'node_modules', name), 'junction');
  }
  for (const name of ['reflect', 'std/library.ts']) {
    cpSync(join(root, 'src', name), join(folder, 'api', name), { recursive: true });
  }
  for (const name of ['esm', 'cjs']) {
    cpSync(join(root, 'test/reflect/fixtures'), join(folder, name), { recursive: true });
  }
  write({
    'package.json': '{ "type": "module" }',
    'cjs/package.json': '{ "type": "commonjs" }',
    'api/index.ts': ['reflect/captures', 'reflect/locate', 'reflect/uses', 'std/library']
      .map((name) => `export * from './${name}.ts';`)
      .join('\n'),
    'run.js': `import * as api from './api/out/index.js';
      const loaded = await import(process.argv[2]);
      for (const scenario of Object.values((loaded.default ?? loaded).scenarios(api))) scenario();
      console.log('passed');`,
    'worker.js': `import { Worker } from 'node:worker_threads';
      new Worker('./run.js', { argv: process.argv.slice(2) });`,
  });
  await Promise.all([
    compile('api', ['index.ts'], {}),
    compile('esm', ['scenarios.ts'], { sourceMap: true }),
    compile('cjs', ['scenarios.ts'], { inlineSourceMap: true, inlineSources: true }),
  ]);
});

afterAll(() => rmSync(folder, { recursive: true, force: true }));

describe('under Vitest', () => {
  const all = scenarios({ captureReader, isListed, declareUses, library, locate });
  test.each(Object.keys(all))('%s', (name) => all[name]());
});

test.each([
  ['tsc to ESM, with map files', ['run.js', './esm/out/scenarios.js']],
  ['tsc to CommonJS, with inline maps', ['run.js', './cjs/out/scenarios.js']],
  ['tsx as ESM', ['--import', 'tsx', 'run.js', './esm/scenarios.ts']],
  ['tsx as CommonJS', ['--import', 'tsx', 'run.js', './cjs/scenarios.ts']],
  ['a worker thread', ['worker.js', './esm/out/scenarios.js']],
])('the same holds under %s', async (_, args) => {
  expect(await node(args)).toBe('passed');
});

describe('under plain Node', () => {
  const imports = `import { captureReader, declareUses, locate } from './api/out/index.js';`;
  const later = (body: string): string =>
    `import('./api/out/index.js').then(({ captureReader, locate }) => { ${body} });`;

  test('a script that has changed on disk is judged as it was loaded', async () => {
    write({
      'edited.js': `${imports} import { readFileSync, writeFileSync } from 'node:fs';
        let   level = 1;
        const fn = () => level;
        const file = new URL(import.meta.url);
        writeFileSync(file, readFileSync(file, 'utf8').replace('let  ', 'const'));
        const read = captureReader(fn, ['level']);
        console.log(read()[0], level++, read()[0]);`,
    });
    expect(await node(['edited.js'])).toBe('1 1 2');
  });

  test('sloppy code assigns in ways that scope analysis does not show', async () => {
    write({
      'sloppy.cjs': later(`
        const watch = (fn, name, change) => {
          const read = captureReader(fn, [name]);
          const before = read()[0];
          change();
          console.log(before !== fn() && read()[0] === fn());
        };
        (function (a) { watch(() => a, 'a', () => (arguments[0] = 2)); })(1);
        (function () { let b = 1; watch(() => b, 'b', () => eval('b = 2')); })();
        (function () { let c = 1; watch(() => c, 'c', () => { with ({}) c = 2; }); })();
        (function (box) { with (box) watch(() => d, 'd', () => box.d++); })({ d: 1 });
        (function () { let e = 1; watch(eval('() => e'), 'e', () => e++); })();
        (function () { watch(eval('var f = 1; () => f'), 'f', () => f++); })();
        const steps = (function* () { var g = 1; yield () => g; { function g() {} } })();
        watch(steps.next().value, 'g', () => steps.next());
        try { throw 1; } catch (h) { const read = captureReader(() => h, ['h']); read(); var h = 2; console.log(read()[0] === 2); }
        watch(() => exports, 'exports', () => (exports = {}));`),
    });
    expect((await node(['sloppy.cjs'])).split('\n')).toEqual(Array(9).fill('true'));
  });

  test('top-level variables of `node -e` and the REPL are live', async () => {
    write({ 'preload.js': `import * as api from './api/out/index.js'; globalThis.api = api;` });
    const session = `let g = 1; var h = 2; const f = () => g + h;
      const read = api.captureReader(f, ['g', 'h']); read();
      require('node:vm').runInThisContext('g = 3; h = 4');
      console.log(read().join('&'), api.locate({ fn: f, start: 6, end: 7 }).file);\n`;
    expect(await node(['--import', './preload.js', '-e', session])).toBe('3&4 <f>');
    expect(await node(['--import', './preload.js', '-i'], session)).toContain('3&4 <f>');
  });

  test('a function of another context sees the globals of that context', async () => {
    write({
      'context.js': `${imports} import vm from 'node:vm';
        const context = vm.createContext({ h: 2 });
        const read = captureReader(vm.runInContext('let g = 1; () => g + h', context), ['g', 'h']);
        read();
        vm.runInContext('g = 3; h = 4', context);
        console.log(read().join());`,
    });
    expect(await node(['context.js'])).toBe('3,4');
  });

  test('imports are followed into packages, and around cycles', async () => {
    write({
      'node_modules/dual/package.json':
        '{ "exports": { "import": "./index.mjs", "require": "./index.cjs" } }',
      'node_modules/dual/index.cjs': 'exports.level = 0;',
      'node_modules/dual/index.mjs': `export * from './cycle.mjs'; export * from './level.mjs';`,
      'node_modules/dual/cycle.mjs': `export * from './index.mjs';`,
      'node_modules/dual/level.mjs': 'export let level = 1; export const raise = () => level++;',
      'packages.js': `${imports} import { createRequire } from 'node:module'; import { Session } from 'node:inspector';
        import { level, raise } from 'dual';
        createRequire(import.meta.url)('dual');
        const fn = () => level + raise();
        const [changing, fixed] = ['level', 'raise'].map((name) => captureReader(fn, [name]));
        changing(), fixed(), raise();
        console.log(changing()[0]);
        Session.prototype.post = undefined;
        console.log(fixed()[0] === raise);`,
    });
    expect(await node(['packages.js'])).toBe('2\ntrue');
  });

  test('closures are not retained', async () => {
    write({
      'leak.js': `${imports}
        const held = [1, 2, 3].map(() => {
          const data = new Float32Array(9);
          captureReader(() => data, ['data'])();
          return new WeakRef(data);
        });
        setTimeout(() => { gc(); console.log(held.filter((one) => one.deref()).length); });`,
    });
    expect(await node(['--expose-gc', 'leak.js'])).toBe('0');
  });

  test('a file with no map, or a damaged one, is its own source', async () => {
    const text = `${imports}\r\nconst f = (x) => x + 1;\r\nconsole.log(JSON.stringify(locate({ fn: f, start: 7, end: 12 })));`;
    write({
      'plain.js': text,
      'damaged.js': `${text}\n//# sourceMappingURL=damaged.map`,
      'damaged.map': '{',
    });
    for (const file of ['plain.js', 'damaged.js']) {
      const place = { file, line: 2, column: 18, text: 'const f = (x) => x + 1;', length: 5 };
      expect(JSON.parse(await node([file]))).toEqual(place);
    }
  });

  test('without the inspector, the hint holds the thunk to paste', async () => {
    write({
      'denied.js': `${imports}
        const G = 9.8, helper = (x) => x;
        const fall = (t) => { const local = t; return Math.abs(helper(G * local)); };
        try { captureReader(fall, ['Math', 'G'])(); } catch (error) { console.log(error.spelling, error.hint); }
        declareUses(fall, () => ({ helper, G }));
        console.log(captureReader(fall, ['G', 'Infinity'])().join(), locate({ fn: fall, start: 1, end: 2 }).file);`,
    });
    const flag = process.allowedNodeEnvironmentFlags.has('--permission')
      ? '--permission'
      : '--experimental-permission';
    const output = await node([flag, '--allow-fs-read=*', 'denied.js']);
    expect(output).toMatch(/^G .*`kernel\(fn, \{ uses: \(\) => \(\{ helper, G \}\) \}\)`/);
    expect(output).toMatch(/9\.8,Infinity <fall>$/);
  });
});
