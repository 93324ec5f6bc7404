/** The playground's production build, used as a person would. */
import { mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { PNG } from 'pngjs';
import { build, preview } from 'vite';
import { afterAll, describe, expect, onTestFinished, test } from 'vitest';
import { withChromium } from './chromium.js';

const root = fileURLToPath(new URL('../../playground', import.meta.url));
const EXAMPLES = readdirSync(join(root, 'examples'))
  .filter((file) => file.endsWith('.ts'))
  .map((file) => file.replace(/^\d+-|\.ts$/g, ''));

/** Red, or green while the pointer is down. `line` is line 5. */
const program = (line = '') => `import { type Device, kernel, parallel, u32 } from 'isokernel';
import { type Frame, rgb } from '../kit.ts';
const paint = kernel((image: number[][], down: number) => {
  for (const [y, x] of parallel(4, 4)) image[y][x] = rgb(1 - down, down, 0);
  ${line}
}, { precision: 'f32' });
export default function (device: Device) {
  const image = device.array(u32, [4, 4]);
  return ({ pointer }: Frame) => (paint.enqueue(image, pointer.down ? 1 : 0), image);
}`;

async function type(page, text) {
  await page.locator('#source .cm-content').focus();
  await page.keyboard.press('ControlOrMeta+A');
  await page.keyboard.insertText(text);
  await page.keyboard.press('ControlOrMeta+Enter');
}

/** The distinct colours on the screen in the middle of the picture, clear of its labels. */
async function colours(page) {
  const { x, y, width, height } = await page.locator('#stage').boundingBox();
  const clip = { x: x + width / 8, y: y + height / 4, width: (3 * width) / 4, height: height / 2 };
  const { data } = PNG.sync.read(await page.screenshot({ clip }));
  const found = new Set();
  for (let at = 0; at < data.length; at += 4) found.add(data.toString('hex', at, at + 3));
  return [...found];
}

const eventually = (look) => expect.poll(look, { timeout: 90_000, interval: 100 });

await withChromium(async (browser) => {
  const outDir = mkdtempSync(join(tmpdir(), 'isokernel-playground-'));
  const settings = { root, logLevel: 'error', build: { outDir }, preview: { host: '127.0.0.1', port: 0 } };
  await build(settings);
  const server = await preview(settings);
  afterAll(async () => {
    await server.close();
    rmSync(outDir, { recursive: true });
  });

  /** With no example, it opens on `program()`, which takes next to no time to compile or run. */
  async function open(device, example) {
    const page = await browser.newPage({ viewport: { width: 1000, height: 640 }, reducedMotion: 'reduce' });
    onTestFinished(() => page.close());
    if (!example)
      await page.addInitScript(`sessionStorage['${EXAMPLES[0]}.ts'] = ${JSON.stringify(program())}`);
    await page.goto(`${server.resolvedUrls.local[0]}#example=${example ?? EXAMPLES[0]}&device=${device}`);
    return page;
  }

  describe('the playground', { timeout: 180_000 }, () => {
    for (const device of ['wasm', 'webgpu']) {
      test.each(EXAMPLES)(`shows %s on ${device}`, async (example) => {
        const page = await open(device, example);
        await page.click('#pause');
        await eventually(() => page.getAttribute('#stage', 'data-state')).not.toBe('starting');
        expect(await page.textContent('#failure-text')).toBe('');
        await eventually(async () => (await colours(page)).length).toBeGreaterThan(20);
      });
    }

    test('runs what is typed, hears the pointer, and switches device', async () => {
      const page = await open('wasm');
      expect(await page.evaluate('crossOriginIsolated')).toBe(true);
      await type(page, `${program()} `);
      for (const [device, description] of Object.entries({
        webgpu: /software/,
        plain: /loops/,
        wasm: /SIMD/,
      })) {
        await page.click(`#engines [value=${device}]`);
        await eventually(() => page.textContent('#description')).toMatch(description);
        await page.hover('#screen');
        await page.mouse.down();
        await eventually(() => colours(page)).toEqual(['00ff00']);
        await page.mouse.up();
        await eventually(() => colours(page)).toEqual(['ff0000']);
      }
    });

    test('times plain JavaScript, and shows the code for each target', async () => {
      const page = await open('wasm', 'fractal');
      await eventually(() => page.textContent('#plain-time')).toMatch(/^[1-9][\d.]* ms$/);
      await page.click('#pause');
      expect(await page.textContent('#ratio')).toMatch(/^[\d.]+×$/);
      expect(await page.textContent('#kernels')).toBe('julia');
      const seen = new Set(['']);
      for (const tab of (await page.locator('#tabs button').all()).slice(1)) {
        await tab.click();
        const code = () => page.textContent('#code .cm-content');
        await eventually(async () => seen.has(await code())).toBe(false);
        expect(await code(), await tab.textContent()).not.toMatch(/^\w*Error/);
        seen.add(await code());
      }
      expect(seen.size).toBe(9);
    });

    test('shows each kind of error at its line, and outlives an endless loop', async () => {
      const page = await open('wasm');
      const mistakes = {
        CompileError: 'image[0][0] = new Map().size;',
        KernelError: 'image[down + 7][0] = 1;',
        SyntaxError: 'const = 1;',
        ReferenceError: '}); missing(); kernel(() => {',
      };
      for (const [name, line] of Object.entries(mistakes)) {
        await type(page, program(line));
        await eventually(() => page.textContent('#failure-title')).toBe(`${name} at line 5`);
        expect(await page.textContent('.cm-line:has(.cm-lintRange-error)')).toContain(line);
      }
      await type(page, `${program()}${'\n'.repeat(40)}missing();`);
      await eventually(() => page.textContent('#failure-title')).toMatch(/^ReferenceError at line 50/);
      const below = async () =>
        (await page.locator('.cm-lintRange-error').boundingBox()).y -
        (await page.locator('#failure').boundingBox()).y;
      await eventually(below).toBeLessThan(0);
      await type(page, program('while (image[0][0] !== 1) image[1][1]++;'));
      await eventually(() => page.textContent('#kernels')).toBe('paint');
      await type(page, program());
      await eventually(() => colours(page)).toEqual(['ff0000']);
      expect(await page.isVisible('#failure')).toBe(false);
    });
  });
});
