import { random } from 'isokernel';
import { describe, expect, test } from 'vitest';

const COUNT = 1 << 17;
const CELLS = 1024;

/** How many standard deviations the chi-squared statistic of `cell(n)` is from that of uniform draws. */
function deviation(cell: (n: number) => number): number {
  const counts = new Int32Array(CELLS);
  for (let n = 0; n < COUNT; n++) counts[cell(n)]++;
  const expected = COUNT / CELLS;
  const statistic = counts.reduce((sum, count) => sum + (count - expected) ** 2 / expected, 0);
  return Math.abs(statistic - (CELLS - 1)) / Math.sqrt(2 * (CELLS - 1));
}

const highBits = (x: number): number => Math.floor(x * 32);
const lowBits = (x: number): number => (x * 2 ** 24) % 32;

describe('random', () => {
  test('never changes its values', () => {
    const points = [[0, 0], [0, 1], [1, 0], [42, 123456789], [-1, -1], [2 ** 40, 2 ** 52]]; // prettier-ignore
    expect(points.map(([seed, index]) => random(seed, index) * 2 ** 24)).toEqual([
      820604, 15394618, 2584256, 7230098, 10447731, 4099476,
    ]);
  });

  test('gives multiples of 2^-24 in [0, 1)', () => {
    const values = Array.from({ length: COUNT }, (_, index) => random(7, index));
    expect(values.filter((x) => !(x >= 0 && x < 1 && Number.isInteger(x * 2 ** 24)))).toEqual([]);
  });

  const pairs: Record<string, (n: number) => [number, number]> = {
    'consecutive indices': (n) => [random(0, 2 * n), random(0, 2 * n + 1)],
    'indices a row apart': (n) => [random(1, n * 2048), random(1, n * 2048 + 1024)],
    'indices 2^31 apart': (n) => [random(2, n), random(2, n + 2 ** 31)],
    'indices 2^32 apart': (n) => [random(3, n), random(3, n + 2 ** 32)],
    'consecutive seeds': (n) => [random(2 * n, 0), random(2 * n + 1, 0)],
    'neighbouring streams': (n) => [random(4, n), random(5, n)],
    'neighbouring streams, shifted': (n) => [random(4, n + 1), random(5, n)],
    'seeds 2^32 apart': (n) => [random(6, n), random(6 + 2 ** 32, n)],
    'swapped arguments': (n) => [random(n + 8, 7), random(7, n + 8)],
  };

  test.each(Object.entries(pairs))('is independent across %s', (_, pair) => {
    for (const bits of [highBits, lowBits]) {
      const cell = (n: number): number => {
        const [a, b] = pair(n);
        return bits(a) * 32 + bits(b);
      };
      expect(deviation(cell)).toBeLessThan(4);
    }
  });

  test('shares no run of values between streams', () => {
    const runs = new Set<number>();
    for (let seed = 0; seed < 256; seed++) {
      for (let index = 0; index < 512; index++)
        runs.add(random(seed, index) * 2 ** 24 + random(seed, index + 1));
    }
    expect(runs.size).toBe(256 * 512);
  });
});
