/** The parts of the browser build that a page fetches or imports only when it needs them. Each test is a new process. */
import { pathToFileURL } from 'node:url';
import { expect, test } from 'vitest';
import { makeProject } from '../toolchains/project.js';
import { BROWSER_ENTRY } from './published.js';

const { node } = makeProject();
const parts = new URL('browser/parts/', pathToFileURL(BROWSER_ENTRY));

/** Loads one chunk at a time, as a bundler that leaves out the others would. */
async function inPage(body) {
  const script = `import { readFileSync } from 'node:fs';
    const entry = readFileSync(${JSON.stringify(BROWSER_ENTRY)}, 'utf8');
    async function take(name) {
      const [, alias, file] = new RegExp('(\\\\S+) as ' + name + '\\\\b.*parts/(.*)"').exec(entry);
      return (await import(new URL(file, '${parts}')))[alias];
    }
    const [kernel, parallel] = [await take('kernel'), await take('parallel')];
    const attempt = (action) => { try { return action(); } catch (error) { return String(error); } };
    console.log(JSON.stringify(await (async () => { ${body} })()));`;
  return JSON.parse(await node('--input-type=module', '--eval', script));
}

test('a launch that waits for the passes for bigint keeps its values and its place in line', async () => {
  const found = await inPage(`let gain = 3n;
    const scale = kernel((x, counts, { offset }) => {
      for (const i of parallel(x.length)) (x[i] = x[i] * gain + offset), (counts[i] *= 2);
      return Math.random();
    }, { uses: () => ({ parallel, gain }) });
    const add = kernel((counts) => { for (const i of parallel(2)) counts[i] += 5; }, { uses: () => ({ parallel }) });
    const [x, counts, settings] = [BigInt64Array.of(1n, 2n ** 55n), [1, 2], { offset: 1n }];
    const launches = [scale(x, counts, settings), add(counts)];
    [gain, settings.offset] = [2n, 0n];
    const refusal = attempt(() => scale.sync(x.slice(), [1, 2], settings));
    const [first, , second] = await Promise.all([...launches, scale(x, counts, settings)]);
    scale.sync(x, counts, settings);
    return [x.join(), counts, first !== second, refusal];`);
  expect(found).toEqual([
    `16,${(2n ** 55n * 3n + 1n) * 4n}`,
    [28, 36],
    true,
    expect.stringContaining('Await that first launch'),
  ]);
});

test('`check` is fetched, other targets must be imported, and structs may come after a first launch', async () => {
  const found = await inPage(`const total = kernel((items) => {
      let sum = 0;
      for (const i of parallel(items.length)) sum += items[i].mass ?? 0;
      return sum;
    }, { uses: () => ({ parallel }) });
    const plain = [(await total.check([{ mass: 2 }])).ok, attempt(() => total.source('cuda', [{ mass: 2 }]))];
    const Body = (await take('struct'))({ mass: await take('f64') });
    return [...plain, await total([new Body({ mass: 3 }), new Body({ mass: 4 }).clone()])];`);
  expect(found).toEqual([true, expect.stringContaining("import 'isokernel/targets'"), 7]);
});

test('a kernel on bytes runs before the pass for narrow lanes has come, and is compiled again once it has', async () => {
  const found = await inPage(`let modules = 0;
    WebAssembly.Module = new Proxy(WebAssembly.Module, { construct: (make, args) => (modules++, new make(...args)) });
    const blend = kernel((x, y, weights) => {
      let total = 0;
      for (const i of parallel(x.length)) (y[i] = (x[i] + y[i] + 1) >> 1), (total += weights[i] * y[i]);
      return total;
    }, { uses: () => ({ parallel }) });
    const make = (Kind, step) => Kind.from({ length: 5000 }, (_, n) => n * step);
    const fresh = () => [make(Uint8Array, 7), make(Uint8Array, 11), make(Float32Array, 0.37)];
    const launch = () => {
      const [args, before] = [fresh(), modules];
      return [blend.sync(...args) + ' ' + args[1], modules > before];
    };
    const isNarrow = () => /i16x8\\.add/.test(blend.source('wasm', ...fresh()));
    const [[early], [, wasRemade], wasNarrow] = [launch(), launch(), isNarrow()];
    while (!isNarrow()) await new Promise((resolve) => setTimeout(resolve, 20));
    const [[late, isRemade], [, isRemadeAgain]] = [launch(), launch()];
    return { wasRemade, wasNarrow, isSame: early === late, isRemade, isRemadeAgain };`);
  expect(found).toEqual({
    wasRemade: false,
    wasNarrow: false,
    isSame: true,
    isRemade: true,
    isRemadeAgain: false,
  });
});

test('a list of objects that is long or written names `openDevice`, and works once that has come', async () => {
  const found = await inPage(`const bump = kernel((items) => ++items[1].x);
    const lists = [3, 300].map((length) => Array.from({ length }, () => ({ x: 4 })));
    const launch = () => lists.map((list) => attempt(() => bump.sync(list)));
    const before = launch();
    await take('openDevice');
    return [...before, ...launch()];`);
  const refusal = expect.stringContaining('must call `openDevice`');
  expect(found).toEqual([refusal, refusal, 5, 5]);
});

test('a kernel too deep to parse is refused as such', async () => {
  const found = await inPage(
    `return attempt(() => kernel(new Function('x', 'return x' + '+x'.repeat(50000))).sync(1));`,
  );
  expect(found).toContain('nests too deeply');
});

test('images may come after a first launch', async () => {
  const found = await inPage(`const one = kernel(() => Math.sqrt(1)).sync();
    const image = (await (await take('openDevice'))('wasm')).image({ format: 'r32float', width: 1, height: 1 });
    image.write([5]);
    return [one, await kernel((handle) => handle.fetch(0, 0).x)(image.sampled())];`);
  expect(found).toEqual([1, 5]);
});
