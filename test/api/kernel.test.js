import { DeviceError, func, kernel, KernelError, openDevice, parallel, vec3 } from 'isokernel';
import { afterEach, describe, expect, test, vi } from 'vitest';

const js = await openDevice('js');
const onJs = (fn, options) => kernel(fn, options).on(js);

function saxpy(a, x, y) {
  for (const i of parallel(x.length)) y[i] += a * x[i];
}

afterEach(() => {
  vi.restoreAllMocks();
  vi.unstubAllEnvs();
});

describe('launching', () => {
  test('a call gives a promise, `sync` does not, and `fn` is the function', async () => {
    const [k, x, y] = [onJs(saxpy), Float32Array.of(1, 2), new Float32Array(2)];
    await expect(k(2, x, y)).resolves.toBeUndefined();
    expect(k.sync(3, x, y)).toBeUndefined();
    expect([...y]).toEqual([5, 10]);
    expect(k.fn).toBe(saxpy);
    expect(k.on(js)).toBe(k);
  });

  test('a mistake rejects the promise, and is thrown by `sync`', async () => {
    await expect(onJs(saxpy)()).rejects.toThrow('`x` is undefined');
    expect(() => onJs(saxpy).sync()).toThrow('`x` is undefined');
  });

  test('results keep their types', () => {
    const k = onJs((x) => (x[0] < 0 ? null : { at: vec3(x[0]), big: x[0] > 1, pair: [1, BigInt(x[0])] }));
    for (const x of [[-1], [2]]) expect(k.sync(x)).toStrictEqual(k.fn(x));
  });

  test('`console.log` prints in order', () => {
    const log = vi.spyOn(console, 'log').mockImplementation(() => {});
    onJs((x) => {
      for (const i of parallel(x.length)) console.log(`x[${i}]`, { value: x[i] });
    }).sync([4, 5]);
    expect(log.mock.calls).toEqual([
      ['x[0]', { value: 4 }],
      ['x[1]', { value: 5 }],
    ]);
  });

  test('`Math.random` differs between iterations, draws and launches', () => {
    const k = onJs((out) => {
      for (const i of parallel(out.length / 2)) out.set([Math.random(), Math.random()], 2 * i);
    });
    const all = new Float64Array(2000);
    for (const start of [0, 1000]) k.sync(all.subarray(start, start + 1000));
    expect(new Set(all).size).toBe(all.length);
    expect(all.every((one) => one >= 0 && one < 1)).toBe(true);
  });
});

describe('arguments', () => {
  test('plain arrays, rows and arrays that were never filled are written back', () => {
    const k = onJs((rows, sums) => {
      for (const i of parallel(rows.length)) {
        if (rows[i].length > 0) sums[i] = rows[i].reduce((a, b) => a + b) + rows[i][0]++;
      }
    });
    const [rows, sums] = [[[1, 2], [], [NaN]], new Array(3)];
    k.sync(rows, sums);
    expect(rows).toEqual([[2, 2], [], [NaN]]);
    expect(Object.entries(sums)).toEqual([
      ['0', 4],
      ['2', NaN],
    ]);
    expect(() => k.sync([], [])).not.toThrow();
    expect(() => k.sync([[1]], Object.freeze([0]))).toThrow('`sums` is frozen');
  });

  test('a class and one that it extends each have their own private members', () => {
    class Base {
      #part() {
        return 1;
      }
      low() {
        return this.#part();
      }
      static owns(value) {
        return #part in value;
      }
    }
    class Derived extends Base {
      #part() {
        return 20;
      }
      sum() {
        return this.low() + this.#part() + (Base.owns(this) ? 300 : 0);
      }
    }
    expect(onJs((made) => [made.sum(), new Derived().sum()]).sync(new Derived())).toEqual([321, 321]);
  });

  test('private fields and own getters are read at each launch', () => {
    class Gain {
      #factor;
      #table;
      constructor(factor) {
        this.#factor = factor;
        this.#table = Float64Array.of(factor, -0);
      }
      get value() {
        return this.#factor + this.#table[0];
      }
    }
    const k = onJs((gain) => gain.value);
    const gains = [
      new Gain(1),
      new Gain(-Infinity),
      {
        base: 2,
        get value() {
          return this.base + 1;
        },
      },
      {
        base: 2,
        get value() {
          return this.base * 5;
        },
      },
      { base: 2, value: 7 },
    ];
    expect(gains.map((gain) => k.sync(gain))).toEqual([2, -Infinity, 3, 10, 7]);
  });

  test('an argument may be left out where the launch does not use it', () => {
    const k = onJs((x, biased, bias) => (biased ? x[0] + bias[0] : x[0]));
    expect([k.sync([1], false), k.sync([1], true, [2])]).toEqual([1, 3]);
    expect(() => k.sync([1], true)).toThrow('`bias` is undefined');
  });

  test('one view passed twice is one array, and a partial overlap is an error', () => {
    const [k, all] = [onJs(saxpy), Float32Array.of(1, 2, 3, 4)];
    k.sync(1, all.subarray(0, 2), all.subarray(2));
    k.sync(1, all, all.subarray(0));
    expect([...all]).toEqual([2, 4, 8, 12]);
    const overlapping = () => k.sync(1, all.subarray(0, 3), all.subarray(1));
    expect(overlapping).toThrow(KernelError);
    expect(overlapping).toThrow('`x` and `y` share memory');
    expect([...all]).toEqual([2, 4, 8, 12]);
  });
});

describe('`check`', () => {
  test('agrees, and leaves the arrays as they were', async () => {
    const y = Float32Array.of(1, 1);
    expect(await onJs(saxpy).check(2, Float32Array.of(1, 2), y)).toMatchObject({ ok: true });
    expect([...y]).toEqual([1, 1]);
  });

  test('names the first difference', async () => {
    const report = await onJs((out) => void (out[1] = Math.random() * 2 ** 50)).check(new Float64Array(3));
    expect(report).toMatchObject({ ok: false, difference: { at: 'out[1]' } });
    expect(report.message).toMatch(/^out\[1\] is .* on the device, but .* in JavaScript\.$/);
  });
});

test('`source` gives code without running it', () => {
  const y = new Float32Array(2);
  expect(kernel(saxpy).source('js', 2, Float32Array.of(1, 2), y)).toContain('function saxpy(');
  expect([...y]).toEqual([0, 0]);
  expect(() => kernel(saxpy).source('abacus', 2, y, y)).toThrow(DeviceError);
});

test.each([
  [() => kernel(3), 'needs a function'],
  [() => kernel(saxpy, null), 'must be an object'],
  [() => kernel(saxpy, { precison: 'f32' }), 'no option `precison`'],
  [() => kernel(saxpy, { precision: 'f16' }), "must be 'f32' or 'f64'"],
  [() => kernel(saxpy, { uses: { saxpy } }), '`uses` must be a function'],
  [() => func(saxpy, { unchecked: true }), 'no option `unchecked`'],
  [() => kernel(saxpy).on('js'), 'needs a device'],
])('a wrong option is a TypeError: %s', (make, message) => {
  expect(make).toThrow(TypeError);
  expect(make).toThrow(message);
});

describe('devices', () => {
  test('an unknown name lists the known ones', async () => {
    await expect(openDevice('abacus')).rejects.toThrow(/no device named "abacus".*js/);
  });

  test('closing one leaves the others open', async () => {
    const [k, device] = [kernel(() => 1), await openDevice('js')];
    await device.sync();
    device.close();
    await expect(k.on(device)()).rejects.toThrow(DeviceError);
    expect(k.on(js).sync()).toBe(1);
  });

  test('ISOKERNEL_DEVICE chooses the default', async () => {
    vi.resetModules();
    const fresh = await import('isokernel');
    vi.stubEnv('ISOKERNEL_DEVICE', 'abacus');
    await expect(fresh.kernel(() => 1)()).rejects.toThrow('no device named "abacus"');
    vi.stubEnv('ISOKERNEL_DEVICE', 'js');
    expect((await fresh.openDevice()).name).toBe('js');
    expect(await fresh.kernel(() => 1)()).toBe(1);
  });
});
