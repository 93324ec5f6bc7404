/** What a GPU's code must be like, where running it on a processor would not show a mistake. */
import { groups, kernel, parallel } from 'isokernel';
import { expect, test } from 'vitest';

test('rounds of a serial loop that add to the same elements do not do so plainly on many threads', () => {
  const convolve = kernel((a, b, out) => {
    for (let j = 0; j < a.length; j++) for (let k = 0; k < b.length; k++) out[j + k] += a[j] * b[k];
  });
  const code = convolve.source('cuda', ...[700, 30, 729].map((length) => new Float32Array(length)));
  expect(code).toMatch(/__launch_bounds__\(1\)|atomicAdd/);
});

test('blocks that meet are not taken to have one owner', () => {
  const byHalves = kernel((x, n) => {
    for (const i of parallel(n)) {
      for (let j = 2 * i; j < 2 * i + 2; j += 1.5) {
        x[2 * j] += 1;
        x[2 * j + 1] += 1;
      }
    }
  });
  const fromLongSum = kernel((x, n, p) => {
    for (const i of parallel(n)) {
      const start = p[0] + p[1] + p[2] + p[3] + p[4] + p[5] + p[6] - 4 * i;
      for (let j = start; j < start + 4; j++) x[4 * i + j] += 1;
    }
  });
  expect(byHalves.source('cuda', new Int32Array(4001), 1000)).toMatch(/atomicAdd/);
  expect(fromLongSum.source('cuda', new Int32Array(4001), 1000, new Uint8Array(7))).toMatch(/atomicAdd/);
});

test("a workgroup's arrays and what it needs for merging fit shared memory together", () => {
  const sharedBytes = (length) => {
    const k = kernel((x, whole, big, y) => {
      for (const g of groups(4)) {
        const row = new Float32Array(length);
        let [sum, total, most, mask, any] = [0, 0, 0, 0n, false];
        for (const t of parallel(x.length)) sum += row[t & 63] + x[t];
        for (const t of parallel(x.length)) total += whole[t];
        for (const t of parallel(x.length)) most = Math.max(most, whole[t]);
        for (const t of parallel(x.length)) mask ^= big[t];
        for (const t of parallel(x.length)) if (x[t] < 0) any = true;
        y[g] = any && mask > 0n ? sum + (total % 7) : most;
      }
    });
    const code = k.source(
      'cuda',
      ...[Float32Array, Int32Array, BigInt64Array, Float32Array].map((Type) => new Type(40_000)),
    );
    const arrays = [...code.matchAll(/__shared__ \S+ [fiu](\d+) \w+\[(\d+)\]/g)];
    return arrays.reduce((total, [, bits, count]) => total + Math.ceil((bits * count) / 128) * 16, 0);
  };
  const sizes = [11_800, 12_000, 12_040, 12_080].map(sharedBytes);
  expect(sizes[0]).toBeGreaterThan(47_200);
  expect(Math.max(...sizes)).toBeLessThanOrEqual(48 * 1024);
});

test('every thread fences its stores if the statements after a reduction read them', () => {
  const barriersOf = (isRead) =>
    kernel((x, y) => {
      let total = 0;
      for (const i of parallel(x.length)) total += y[i] = 2 * x[i];
      return isRead ? total / y[0] : total;
    })
      .source('opengl', new Float32Array(9000), new Float32Array(9000))
      .includes('\n  memoryBarrier();\n  groupMemoryBarrier(); barrier();');
  expect([true, false].map(barriersOf)).toEqual([true, false]);
});

test('a long hash in the index of a row compiles', () => {
  const mix = (h, rounds) => (rounds === 0 ? h : mix(((h ^ (h >>> 7)) + rounds) | 0, rounds - 1));
  const shuffleRows = kernel((x, y) => {
    for (const [row, i] of parallel(4, 1024)) y[row * 1024 + i] = x[(mix(row, 40) & 3) * 1024 + i];
  });
  expect(shuffleRows.source('cuda', new Float32Array(4096), new Float32Array(4096))).toContain('__global__');
});
