import { spawnSync, type SpawnSyncReturns } from 'node:child_process';
import { existsSync, linkSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { PNG } from 'pngjs';
import { afterEach, beforeEach, describe, expect, test } from 'vitest';
import { encodePng, type Format } from './encode-png.ts';

const ROOT = fileURLToPath(new URL('../..', import.meta.url));
const RGB: Format = { colourType: 2, depth: 8 };
const RGBA: Format = { colourType: 6, depth: 8 };

let directory: string;
const at = (name: string): string => join(directory, name);

beforeEach(() => {
  directory = mkdtempSync(join(tmpdir(), 'isokernel-filter-'));
});
afterEach(() => rmSync(directory, { recursive: true }));

/** As npm runs it for a user who is in `directory`. */
const start = (...args: string[]): SpawnSyncReturns<string> =>
  spawnSync(process.execPath, ['--import', 'tsx', 'examples/filter/main.ts', ...args], {
    cwd: ROOT,
    env: { ...process.env, INIT_CWD: directory },
    encoding: 'utf8',
  });

function filter(file: Buffer): PNG {
  writeFileSync(at('photo.png'), file);
  const { status, stderr } = start('photo.png', '--out', 'out.png');
  expect(status, stderr).toBe(0);
  expect(readFileSync(at('photo.png'))).toEqual(file);
  return PNG.sync.read(readFileSync(at('out.png')));
}

function pixel({ data, width }: PNG, x: number, y: number): number[] {
  const first = (y * width + x) * 4;
  return [...data.subarray(first, first + 4)];
}

function expectRefusal(args: string[], message: RegExp): void {
  const { status, stderr } = start(...args);
  expect(stderr).toMatch(message);
  expect(stderr.trim().split('\n')).toHaveLength(1);
  expect(status).toBe(1);
}

describe('npm start', () => {
  test('filters a generated picture into the folder where npm was run, and prints both times', () => {
    const { status, stdout, stderr } = spawnSync('npm', ['--prefix', ROOT, 'start'], {
      cwd: directory,
      encoding: 'utf8',
    });
    expect(status, stderr).toBe(0);
    expect(stdout).toMatch(/isokernel +[\d.]+ ms +\(first call, with compile: \d+ ms\)/);
    expect(stdout).toMatch(/plain JavaScript +[\d.]+ ms/);
    expect(stdout).toContain('the results agree');
    expect(PNG.sync.read(readFileSync(at('filtered.png'))).width).toBe(1280);
  });

  test('smooths grain, keeps an edge sharp, and inks its dark side', () => {
    const grey = (x: number, y: number): number => (x < 18 ? 100 : 220) + ((x + y) % 2 ? 6 : -6);
    const result = filter(encodePng(37, 11, { colourType: 0, depth: 8 }, (x, y) => [grey(x, y)]));
    expect(Math.abs(pixel(result, 5, 5)[0] - 100)).toBeLessThanOrEqual(1);
    expect(pixel(result, 17, 5)[0]).toBeLessThan(20);
    expect(Math.abs(pixel(result, 18, 5)[0] - 220)).toBeLessThanOrEqual(1);
  });

  test('keeps transparency, and draws no outline from the colours under it', () => {
    const result = filter(encodePng(20, 3, RGBA, (x) => (x < 10 ? [90, 60, 30, 200] : [255, 255, 255, 0])));
    expect(pixel(result, 9, 1)).toEqual([90, 60, 30, 200]);
    expect(pixel(result, 10, 1)[3]).toBe(0);
  });

  const palette = { PLTE: [0, 0, 0, 10, 120, 230], tRNS: [255, 128] };
  test.each<[string, Format, number[], number[]]>([
    ['palette', { colourType: 3, depth: 4, chunks: palette }, [1], [10, 120, 230, 128]],
    ['1-bit', { colourType: 0, depth: 1 }, [1], [255, 255, 255, 255]],
    ['grey with alpha', { colourType: 4, depth: 8 }, [77, 99], [77, 77, 77, 99]],
    ['16-bit', { colourType: 2, depth: 16 }, [0x1010, 0x8080, 0xffff], [16, 128, 255, 255]],
    ['interlaced', { ...RGB, interlaced: true }, [1, 2, 3], [1, 2, 3, 255]],
  ])('leaves a flat %s picture as it is', (_, format, samples, colour) => {
    const result = filter(encodePng(19, 9, format, () => samples));
    expect([result.width, result.height]).toEqual([19, 9]);
    expect([...result.data]).toEqual(Array.from({ length: 19 * 9 }, () => colour).flat());
  });

  const dot = encodePng(1, 1, RGB, () => [9, 8, 7]);

  test('filters one pixel, and ignores bytes after the end of the PNG', () => {
    expect([...filter(Buffer.concat([dot, Buffer.from('trailer')])).data]).toEqual([9, 8, 7, 255]);
  });

  test('refuses a missing file', () => {
    expectRefusal(['absent.png'], /Cannot read .*absent\.png: no such file/);
  });

  test.each<[string, Buffer, RegExp]>([
    ['a file that is not a PNG', Buffer.from('GIF89a'), /is not a PNG file/],
    ['a truncated file', dot.subarray(0, -20), /is truncated/],
    ['a damaged file', Buffer.from(dot).fill(0xff, 42, 48), /is a damaged PNG file/],
  ])('refuses %s', (_, file, message) => {
    writeFileSync(at('photo.png'), file);
    expectRefusal(['photo.png'], message);
    expect(existsSync(at('filtered.png'))).toBe(false);
  });

  test('refuses an output that cannot be written', () => {
    writeFileSync(at('photo.png'), dot);
    expectRefusal(['photo.png', '--out', 'absent/out.png'], /Cannot write .*out\.png: no such file/);
    expectRefusal(['photo.png', '--out', '.'], /Cannot write .*: it is a directory/);
  });

  test('never overwrites the input, under any name', () => {
    writeFileSync(at('filtered.png'), dot);
    symlinkSync(at('filtered.png'), at('soft.png'));
    linkSync(at('filtered.png'), at('hard.png'));
    for (const options of [[], ['--out', 'soft.png'], ['--out', 'hard.png']]) {
      expectRefusal(['filtered.png', ...options], /would overwrite the input/);
    }
    expect(readFileSync(at('filtered.png'))).toEqual(dot);
  });

  test('shows the usage for arguments that it does not take', () => {
    expectRefusal(['--fast'], /Unknown option '--fast'\. Usage: npm start/);
    expectRefusal(['a.png', 'b.png'], /one picture at a time\. Usage: npm start/);
  });
});
