/** Whole kernels on a device that has no 64-bit types, no narrow storage and few bindings. */
import { CompileError, groups, kernel, openDevice, parallel, u8 } from 'isokernel';
import { beforeAll, describe, expect, test } from 'vitest';
import { compare } from '../conformance/compare.js';
import { dyadic, EDGES, ints, sequence, words } from '../conformance/inputs.js';
import { withDevice } from '../devices.js';
import { pointsFor, SUBJECTS, worstOf } from '../std/ulp.ts';

const floats = (n) => dyadic(Float32Array, n, 0, 9, 8, 1);

const sum = (x) => {
  let total = 0;
  for (const i of parallel(x.length)) total += x[i];
  return total;
};

/** The software routines that a kernel's shaders call. */
const routinesOf = (fn, ...args) =>
  [
    ...new Set(
      kernel(fn)
        .source('webgpu', ...args)
        .match(/(?<=fn routine_)\w+/g),
    ),
  ].toSorted();

describe('emulates no double', () => {
  const cases = {
    'in f32 maths': (x, k, out) => {
      for (const i of parallel(x.length))
        out[i] = Math.sin(x[i]) * Math.tan(x[i]) + (x[i] % 1.7) + x[i] ** k[i] + (i * i * i) / x.length;
    },
    'in conversions and bit counts': (x, k) => {
      for (const i of parallel(x.length)) k[i] = Math.clz32(k[i]) + (x[i] | 0) + Math.floor(k[i] / 7);
    },
    'in a generator whose product passes 32 bits': (x, k) => {
      for (const i of parallel(x.length)) k[i] = (k[i] * 16807) % 2147483647;
    },
    'in a histogram, or a counter of rounds': (x, k, out) => {
      for (const i of parallel(x.length)) {
        let rounds = 0;
        for (let left = x[i]; left > 1; left /= 2) rounds++;
        k[rounds & 7]++;
        out[i] = Math.floor(x[i]) + 1 - x[i];
      }
    },
    'in sampling at clamped coordinates': (x, _, out) => {
      const clamp = (at) => Math.min(Math.max(Math.floor(at), 0), 7);
      for (const i of parallel(x.length)) out[i] = x[clamp(x[i]) * 8 + clamp(x[i] / 3)];
    },
    "in a kernel's own stack of whole numbers": (x, k) => {
      for (const i of parallel(x.length)) {
        const stack = Array.from({ length: 32 }, () => 0);
        for (let n = 1; n < 32; n++) stack[n] = (stack[(n * k[i]) & 15] + n) % 1000;
        k[i] = stack[k[i] & 31];
      }
    },
  };
  test.for(Object.keys(cases))('%s', (name) => {
    expect(routinesOf(cases[name], floats(64), new Int32Array(64), floats(64))).toEqual([]);
  });

  test.for([64, 2 ** 23])('in a sum of %d integers, but to hand it back', (length) => {
    expect(routinesOf(sum, new Int32Array(length))).toEqual(['i64ToDouble', 'nearestDouble']);
  });
});

test('a power of whole numbers needs no logarithm', () => {
  const powers = (x) => {
    for (const i of parallel(x.length)) x[i] = 10 ** x[i] + (-1) ** i;
  };
  expect(routinesOf(powers, new Int32Array(9))).not.toContain('roundEvenDouble');
});

describe('refuses f64 arithmetic at its line, and names the option', () => {
  const scale = (x, by) => {
    for (const i of parallel(x.length)) {
      x[i] *= by;
    }
  };
  test.for([
    [new Float64Array(4), 2],
    [[0.5, 1], 2],
    [new Int32Array(4), 0.5],
  ])('%o times %d', (args) => {
    const refusal = /x\[i\] \*= by[^]*\{ precision: 'f32' \}/;
    expect(() => kernel(scale).source('webgpu', ...args)).toThrow(CompileError);
    expect(() => kernel(scale).source('webgpu', ...args)).toThrow(refusal);
    expect(kernel(scale, { precision: 'f32' }).source('webgpu', ...args)).toContain('@compute');
  });

  test.for([
    (x) => {
      let total = 0;
      for (const i of parallel(x.length)) total += 1 / x[i];
      return total;
    },
    (x) => {
      for (const i of parallel(x.length)) x[i] = i / 7 + 0.5;
    },
  ])('quotients that are used as fractions (%#)', (fn) => {
    expect(() => kernel(fn).source('webgpu', new Int32Array(4))).toThrow(/precision: 'f32'/);
  });
});

test('a loop with no way out is refused', () => {
  const spin = kernel((x) => {
    for (const i of parallel(x.length)) while (true) x[i] += 1;
  });
  expect(() => spin.source('webgpu', floats(4))).toThrow(/has no way out/);
});

await withDevice('webgpu', () => {
  let device;
  beforeAll(async () => {
    device = await openDevice('webgpu');
  });
  const agrees = async (fn, args, options) =>
    expect(await compare({ fn, args, whole: true }, kernel(fn, options).on(device))).toBeUndefined();

  test.for(['sin', 'cos', 'tan', 'pow', '%'])('%s is accurate without doubles', async (name) => {
    const subject = SUBJECTS[name];
    // WGSL promises nothing of subnormals, NaN and the infinities.
    const isNormal = (value) => Math.abs(value) >= 2 ** -126 && Math.abs(value) < 2 ** 127;
    const points = pointsFor('f32', subject, 40_000).filter(
      ([x, y]) =>
        isNormal(x) && (subject.operation.length < 2 || isNormal(y)) && isNormal(subject.operation(x, y)),
    );
    const [x, y, out] = [0, 1, 0].map((n) => Float32Array.from(points, (point) => point[n]));
    await kernel((fn, a, b, results) => {
      for (const i of parallel(a.length)) results[i] = fn(a[i], b[i]);
    }).on(device)(subject.operation, x, y, out);
    const worst = worstOf('f32', subject, points, out);
    expect(points.length).toBeGreaterThan(5000);
    expect(worst.ulp, JSON.stringify(worst)).toBeLessThanOrEqual(name === '%' ? 0 : 4);
  });

  test('powers that f32 holds are exact', () => {
    const pairs = [-3, 2, 3, 0.5, 1.5, 5, 7, 10, 255, 4095]
      .flatMap((base) => sequence(Array, 40, (n) => [base, n]))
      .filter(([base, n]) => Math.fround(base ** n) === base ** n && base ** n < 2 ** 100);
    return agrees(
      (x, y) => {
        for (const i of parallel(x.length)) x[i] **= y[i];
      },
      () => [0, 1].map((n) => Float32Array.from(pairs, (pair) => pair[n])),
    );
  });

  test('powers of whole numbers are exact, and NaN where JavaScript says so', () =>
    agrees(
      (x, y, out) => {
        for (const [i, j] of parallel(x.length, y.length)) {
          const [base, exponent] = [Math.floor(x[i]), Math.floor(y[j])];
          out[i * y.length + j] = base ** exponent;
        }
      },
      () => [
        [0, 1, -1, 2, -2, 3, -7, 10, Infinity, NaN],
        [0, 1, 2, 5, 15, -1, -3, 1025, 1026, -2001, 2 ** 40 + 1, 2 ** 60, Infinity, -Infinity, NaN],
        new Float64Array(150),
      ],
    ));

  test('a quotient that is used as a whole number needs no option, and is exact', () =>
    agrees(
      (x, out) => {
        for (const i of parallel(x.length)) {
          let [steps, digits] = [0, 0];
          for (let n = 77031 + i; n !== 1; steps++) n = n % 2 === 0 ? n / 2 : 3 * n + 1;
          for (let n = x[i]; n > 0; n = (n - (n % 10)) / 10) digits += n % 10;
          out.set([steps, digits, Math.min((x[i] / 255) * 3, 9999999)], 3 * i);
        }
      },
      () => [words(Uint32Array, 40, 5), new Int32Array(120)],
    ));

  test('a loop whose first test takes software doubles of constants compiles', () =>
    agrees(
      (x, factors) => {
        for (const i of parallel(x.length)) {
          let n = x[i];
          for (let d = 2; d * d <= n; d++) for (; n % d === 0; n /= d) factors[i]++;
        }
      },
      () => [ints(Int32Array, 40, 1, 999_999, 8), new Int32Array(40)],
    ));

  describe('iterations share a 64-bit update that cannot be done a word at a time', () => {
    test('in the arrays of a launch', () =>
      agrees(
        (x, count, marks, most, least) => {
          for (const i of parallel(x.length)) if (x[i] & 1) marks[Number(count[0]++)] = 1;
          for (const i of parallel(x.length)) most[i % 3] = Math.max(most[i % 3], x[i]);
          for (const i of parallel(x.length)) if (x[i] % 16 === 0) least[i & 1] *= -3n;
        },
        () => [
          words(Uint32Array, 300, 6),
          new BigInt64Array(1),
          new Int32Array(301),
          [0, 0, 0],
          BigInt64Array.of(1n, 5n),
        ],
      ));

    test("in a group's array", () =>
      agrees(
        (x, out) => {
          for (const g of groups(out.length)) {
            const sums = new Float64Array(3);
            for (const t of parallel(100)) sums[x[t] % 3] += x[t] + g;
            out[g] = sums[g];
          }
        },
        () => [ints(Int32Array, 100, 0, 99, 7), new Int32Array(3)],
        { precision: 'f32' },
      ));
  });

  test.for([1, 1048573])('every rounding of a quotient of integers times %d', (factor) =>
    agrees(
      (x, out) => {
        for (const [i, j] of parallel(x.length, [1, x.length])) {
          const [a, b, at] = [
            factor === 1 ? x[i] >> 2 : x[i] * factor,
            x[j] >> 2 || 2,
            7 * (i * x.length + j),
          ];
          out.set([Math.floor(a / b), Math.ceil(a / b), Math.round(a / b), Math.trunc(a / b)], at);
          out.set([a % b, Math.abs(a), Math.round(a / 8)], at + 4);
        }
      },
      () => [Int32Array.from(EDGES), new Float64Array(7 * EDGES.length ** 2)],
    ),
  );

  test('f64 data is moved and compared, and a `number[]` of whole numbers is computed with', () =>
    agrees(
      (x, weights, out) => {
        let most = 0;
        for (const i of parallel(x.length)) {
          out[i] = x[i] > 1 / 3 ? -x[i] : Math.floor(x[i]) + weights[i & 1] * i;
          most = Math.max(most, x[i]);
        }
        return most;
      },
      () => [sequence(Float64Array, 99, (i) => Math.tan(i)), [3, 2 ** 40], new Float64Array(99)],
    ));

  test("iterations share sums into a kernel's own list, past 32 bits too", () =>
    agrees(
      (x) => {
        // oxlint-disable-next-line no-new-array -- The idiom under test.
        const [counts, totals] = [[0, 0, 0], new Array(20).fill(1)];
        for (const i of parallel(x.length)) {
          counts[i % 3]++;
          totals[i % 20] += x[i];
        }
        return { counts, totals };
      },
      () => [words(Uint32Array, 5000, 2)],
    ));

  test('iterations share accumulations into f64 data: exactly if they are whole, else at f32 precision', async () => {
    await agrees(
      (x, totals) => {
        for (const i of parallel(x.length)) totals[x[i] % 5] += x[i];
      },
      () => [words(Uint32Array, 5000, 3), [2 ** 50, -1, 0, 0, 7, 2 ** 53]],
    );
    await agrees(
      (x, sums, peaks) => {
        for (let step = 0; step < 2; step++) {
          for (const i of parallel(x.length)) {
            sums[i % 300] += x[i];
            peaks[i & 1] = Math.max(peaks[i & 1], x[i] - step);
          }
        }
      },
      () => [
        floats(5000),
        sequence(Float64Array, 301, (i) => i + 2 ** -30),
        Float64Array.of(0, 1 / 3, 1 / 3),
      ],
      { precision: 'f32' },
    );
  });

  test('any of `Atomics` works on a bigint that one iteration has to itself', () =>
    agrees(
      (x, old) => {
        for (const i of parallel(x.length)) old[i] = Atomics.exchange(x, i, Atomics.load(x, i) << 9n);
      },
      () => [new BigInt64Array(words(Int32Array, 40, 4).buffer), new BigInt64Array(20)],
    ));

  test('an index of rounded floats is exact on either side of its shortcut, and so is its fault', async () => {
    const sample = (u, v, w, x, out) => {
      for (const i of parallel(u.length)) out[i] = x[Math.floor(u[i]) * w + Math.round(v[i]) + 1];
    };
    const u = [0.5, 2.5, -3.5, 2 ** 23 - 1, 2 ** 23, -(2 ** 40)];
    const args = (v) => [Float32Array.from(u), Float32Array.from(v), 8, floats(64), floats(6)];
    const v = [1.5, -0.5, 40, 8 - 2 ** 26, 8 - 2 ** 26, 2 ** 43];
    await agrees(sample, () => args(v));
    await expect(kernel(sample).on(device)(...args(v.with(0, 2 ** 32)))).rejects.toMatchObject({
      index: 2 ** 32 + 1,
    });
    await expect(kernel(sample).on(device)(...args(v.with(0, -7)))).rejects.toMatchObject({ index: -6 });
  });

  test('a quotient compares exactly, however close', () =>
    agrees(
      (x, out) => {
        for (const [i, j] of parallel(x.length, x.length)) {
          const ratio = (x[i] + 1) / x[j];
          out[i * x.length + j] = (ratio < 1) + 2 * (ratio === 0.5) + 4 * (x[j] / 3 <= x[i] / 3);
        }
      },
      () => [Int32Array.of(...EDGES, 2147483646, 16777216), new Float32Array(19 * 19)],
    ));

  describe('more arrays than bindings', () => {
    const TYPES = [Uint8Array, Int16Array, Float32Array, Int32Array, Uint32Array];
    const mix = (inputs, outputs, counts, totals) => {
      for (const i of parallel(inputs[0].length)) {
        for (let n = 0; n < 20; n++) outputs[n][i] = inputs[n][i] * 2 + inputs[19 - n][i];
        counts[i & 3] += 0.5;
        totals[i & 1] += BigInt(i) << 30n;
      }
    };
    const arrays = (length, seed) => sequence(Array, 20, (n) => ints(TYPES[n % 5], length, 0, 80, seed + n));
    const args = (length) => [
      arrays(length, 0),
      arrays(length, 20),
      new Float32Array(4),
      new BigInt64Array(2),
    ];

    test('work, at any length', async () => {
      const k = kernel(mix).on(device);
      expect(k.source('webgpu', ...args(3))).toContain('bundle');
      for (const length of [3, 1001, 70])
        expect(await compare({ fn: mix, args: () => args(length) }, k)).toBeUndefined();
    });

    test('that cannot share a buffer are an error with both sizes', async () => {
      const { arrayBytes } = device.capabilities;
      const large = sequence(Array, 40, () => device.array(u8, arrayBytes / 16));
      const clear = kernel((all) => {
        for (const i of parallel(1)) for (let n = 0; n < 40; n++) all[n][i] = 0;
      });
      await expect(clear(large)).rejects.toThrow(new RegExp(`uses 40 buffers.*bytes.*${arrayBytes} bytes`));
      for (const array of large) array.free();
    });

    test('work in a graph', async () => {
      const [expected, passed] = [args(99), args(99)];
      const upload = (data) => (Array.isArray(data) ? data.map(upload) : device.from(data));
      const download = (data) => (Array.isArray(data) ? Promise.all(data.map(download)) : data.read());
      const [k, resident] = [kernel(mix), upload(passed)];
      const graph = device.graph(() => k.enqueue(...resident));
      for (let round = 0; round < 3; round++) {
        graph.enqueue();
        mix(...expected);
      }
      expect(await download(resident)).toEqual(expected);
    });
  });
});
