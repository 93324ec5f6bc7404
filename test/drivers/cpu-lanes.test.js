/** The cheaper forms that the cpu device gives some vector operations, which must change no bit of a result. */
import { kernel, openDevice, parallel } from 'isokernel';
import { expect, test } from 'vitest';
import { cases as rows } from '../conformance/programs/rows.js';
import { ints, sequence, SPECIAL, words } from '../conformance/inputs.js';

const device = await openDevice('cpu');

const named = (...types) => types.map((Type) => [Type.name, Type]);

/** Gives a function that runs a kernel and its JavaScript on copies of some arguments, and compares the arrays. */
function checker(fn) {
  const compiled = kernel(fn).on(device);
  return (...args) => {
    const [ours, theirs] = [0, 1].map(() => args.map((one) => one.slice?.() ?? one));
    compiled.sync(...ours);
    fn(...theirs);
    theirs.forEach((array, n) => {
      const at = array.findIndex?.((value, i) => !Object.is(value, ours[n][i])) ?? -1;
      expect(ours[n][at], `argument ${n} at ${at}, with ${args.filter((one) => !one.slice)}`).toBe(array[at]);
    });
  };
}

test('a division by a scalar gives the quotients of JavaScript', () => {
  const check = checker((x, divisor, quotients, tenths) => {
    for (const i of parallel(x.length)) {
      quotients[i] = x[i] / divisor;
      tenths[i] = Math.floor(x[i] / 0.1);
    }
  });
  const beside = [1, 3, 10].flatMap((near) => [-3, -1, 2, 6].map((steps) => near * (1 + steps * 2 ** -53)));
  const extreme = [5e-324, 1e-310, 1e-160, 1e-150, 1e150, 1e160, Number.MAX_VALUE];
  for (const divisor of [3, 49, -7, 0.1, 13.5, Math.PI, 1_000_003, ...beside, ...extreme, ...SPECIAL]) {
    const multiples = sequence(
      Float64Array,
      600,
      (i) => (((i >> 2) - 75) / 2) * divisor * (1 + ((i % 4) - 1) * 2 ** -52),
    );
    const others = [...words(Int32Array, 400, 1)].map((word, i) => word * 1.7 ** (i - 200));
    const x = Float64Array.from([
      ...multiples,
      ...others,
      ...sequence(Array, 64),
      ...SPECIAL,
      Number.MAX_VALUE,
    ]);
    check(x, divisor, x, x);
  }
});

test.each(named(Float32Array, Float64Array))(
  'Math.round of a %s keeps ties, zeros and large values',
  (_, Type) => {
    const check = checker((x, rounded) => {
      for (const i of parallel(x.length)) rounded[i] = Math.round(x[i]);
      rounded[0] = Math.round(x[3]);
    });
    const sizes = [
      0.3,
      0.5 - 2 ** -25,
      0.5 - 2 ** -54,
      0.5 + 2 ** -24,
      2 ** 23 + 1,
      2 ** 52 + 1,
      3e38,
      1.7e308,
      1e-40,
    ];
    const x = Type.from([...SPECIAL, ...sizes, ...sizes.map((one) => -one)]);
    check(x, x);
  },
);

test.each(named(Int8Array, Uint8Array, Int16Array, Uint16Array, Int32Array, Float64Array))(
  'the fields of records in a %s are loaded together',
  (_, Type) => {
    const check = checker((data, out, count) => {
      for (const i of parallel(count)) {
        out[i] = data[2 * i + 1] - 3 * data[2 * i];
        out[count + i] = data[3 * i + 2] + 3 * data[3 * i + 1] - 7 * data[3 * i];
        if (i % 5 > 0) out[2 * count + i] = data[4 * i + 3] - 3 * data[4 * i + 1] + 7 * data[4 * i + 4];
      }
    });
    check(Type.from(words(Int32Array, 4 * 203 + 1, 2)), new Float64Array(3 * 203), 203);
  },
);

test('a field is loaded after a store that changes it', () => {
  const check = checker((data, out, which) => {
    for (const i of parallel(out.length)) {
      const first = data[3 * i];
      data[3 * i + which] = first + 1;
      out[i] = first * data[3 * i + 1] - data[3 * i + 2];
    }
  });
  check(ints(Int32Array, 3 * 203, -99, 99, 3), new Int32Array(203), 1);
});

test.each(named(Float32Array, Float64Array))(
  'stores to a %s at places close together land there',
  (_, Type) => {
    const check = checker((places, values, out) => {
      for (const i of parallel(places.length)) out[places[i]] = values[i];
    });
    const rising = (gaps) =>
      gaps.map(
        (
          (place) => (gap) =>
            (place += gap)
        )(-1),
      );
    const patterns = [
      ...[1, 2, 4, 8, 16].map((half) =>
        sequence(Int32Array, 203, (k) => Math.floor(k / half) * 2 * half + (k % half)),
      ),
      ...[2, 3].map((most) => rising(ints(Int32Array, 203, 1, most, most))),
      sequence(Int32Array, 203, (k) => (k % 8 === 2 ? k + 1 : k % 8 === 3 ? k - 1 : k) * 2),
    ];
    for (const places of patterns)
      check(
        places,
        sequence(Type, 203, (i) => i + 1),
        new Type(Math.max(...places) + 1).fill(-1),
      );
  },
);

test('work that few lanes need changes nothing in the vectors that follow them', () => {
  const check = checker((x, out) => {
    for (const i of parallel(x.length)) {
      let value = x[i];
      if (value > 0) value = Math.sqrt(value) / (value + 1);
      out[i] = value;
    }
  });
  const x = sequence(Float64Array, 3001, (i) => (i % 700 === 3 ? i : -i));
  check(x, x);
});

test('stages of butterflies, short and long, whole or cut short', () => {
  const check = checker((data, pairs, factor) => {
    for (let half = 1; 2 * half <= data.length; half *= factor) {
      for (const k of parallel(Math.min(pairs, Math.floor(data.length / (2 * half)) * half))) {
        const i = Math.floor(k / half) * 2 * half + (k % half);
        const sum = data[i] + data[i + half];
        data[i + half] = data[i] - data[i + half];
        data[i] = sum;
      }
    }
  });
  check(words(Int32Array, 4096, 4), 2048, 2);
  check(words(Int32Array, 4096, 5), 1777, 3);
});

test('a loop that is cut at a loaded bound keeps sums past 32 bits, and loads nothing if it is empty', () => {
  const check = checker((weights, values, table, size) => {
    for (let item = 0; item < values.length; item++) {
      const [from, to] = [(item % 2) * size, ((item + 1) % 2) * size];
      for (const room of parallel(size)) {
        const taken = room >= weights[item] ? table[from + room - weights[item]] + values[item] : 0;
        table[to + room] = Math.max(table[from + room], taken);
      }
    }
  });
  const weights = Int32Array.of(5, 0, 299, 300, 2 ** 31 - 1, 64, 131, 1);
  check(weights, ints(Int32Array, 8, 1, 999, 6), ints(Int32Array, 600, -50, 50, 7), 300);
  check(weights, words(Int32Array, 8, 8), words(Int32Array, 600, 9), 300);
  check(new Int32Array(0), new Int32Array(8), new Int32Array(0), 0);
});

test('an index that is kept off the last place by equality alone is checked only if it must be', () => {
  const next = (x, out, last) => {
    for (const i of parallel(out.length)) if (i !== last - 1) out[i] = x[i + 1];
  };
  const [compiled, x] = [kernel(next).on(device), sequence(Int32Array, 100)];
  const out = new Int32Array(100);
  compiled.sync(x, out, 100);
  expect([out[0], out[98], out[99]]).toEqual([1, 99, 0]);
  expect(compiled.source('ir:cpu', x, out, 100)).not.toMatch(/= index /);
  for (const last of [99, 101]) expect(() => compiled.sync(x, out, last)).toThrow(/100/);
});

test.each(named(Uint8Array, Int16Array, Float32Array, Float64Array))(
  'a sweep through a %s gives one answer wherever in a cache line the array starts',
  (_, Type) => {
    const fn = (x, y, count) => {
      let odd = 0;
      for (const i of parallel(count)) y[i + 1] += x[Math.max(i - 1, 0)];
      for (const i of parallel(count)) y[2 * i + 1] -= x[i];
      for (const i of parallel(count)) {
        y[3 * i + 2] = x[i] + y[3 * i];
        odd += i & 1;
      }
      return odd;
    };
    const [compiled, count] = [kernel(fn).on(device), 4099];
    const x = ints(Type, count, 0, 50, 1);
    for (let start = 0; start < 64 / Type.BYTES_PER_ELEMENT; start++) {
      const [ours, theirs] = [0, 1].map(() => ints(Type, 3 * count + 128, 0, 50, 2));
      expect(compiled.sync(x, ours.subarray(start), count)).toBe(fn(x, theirs.subarray(start), count));
      expect(ours.findIndex((value, i) => value !== theirs[i])).toBe(-1);
    }
  },
);

test('rounds that store to both halves of a matrix take lanes, and the last store to an element wins', () => {
  const fn = (table, out, rows, columns, step) => {
    for (let a = 0; a < columns; a++) {
      for (let b = a; b < columns; b++) {
        let sum = 0;
        for (let row = 0; row < rows; row++) sum += table[row * columns + a] * table[row * columns + b];
        out[a * step + b] = sum;
        out[b * step + a] = b + 0.5;
      }
    }
  };
  const [check, table] = [checker(fn), ints(Float64Array, 7 * 75, -9, 9, 3)];
  for (const step of [75, 2, 1, 0]) check(table, new Float64Array(75 * 75), 7, 75, step);
  expect(kernel(fn).source('ir:cpu', table, new Float64Array(75 * 75), 7, 75, 75)).toMatch(/lanes /);
});

test('iterations that only skip a border are left out, at any size', () => {
  const fn = (u, v, depth, height, width, margin) => {
    for (const [z, y, x] of parallel(depth, height, width)) {
      if (x === 0 || z === 0 || x === width - 1 || y >= height - margin) continue;
      if (margin > y || z === 1) continue;
      v[(z * height + y) * width + x] += u[x - 1] + u[x + 1];
    }
    let count = 0;
    for (const [y, x] of parallel(height, width)) {
      if (x > margin && x <= width - 3 && y !== height - 1 && margin <= y) count += u[x] + y;
    }
    v[0] = count;
    for (const x of parallel(width)) if (x !== height - 1 && x !== 1) v[x + 1] -= 1;
  };
  const [check, u, v] = [checker(fn), ints(Float64Array, 70, -9, 9, 1), new Float64Array(9 * 70 * 70)];
  for (const sizes of [
    [9, 70, 70, 2],
    [9, 13, 70, -4],
    [3, 5, 4, 9],
    [1, 1, 1, 0],
    [0, 0, 0, 1],
  ])
    check(u, v, ...sizes);
  expect(kernel(fn).source('ir:cpu', u, v, 9, 70, 70, 2)).not.toMatch(/= either /);
});

test('the columns of a narrow table are totalled in bands, whatever is left over', () => {
  const fn = (table, sums, most, counts, first, rows, width) => {
    for (const row of parallel([first, rows])) {
      for (let column = 0; column < width; column++) {
        const value = table[row * width + column];
        sums[column] += value;
        if (value % 2 === 0) most[column] = Math.max(most[column], value + row);
      }
    }
    for (const [row, column] of parallel(rows, [1, width])) counts[column] += table[row * width + column] > 0;
  };
  const [check, table] = [checker(fn), ints(Int32Array, 30_000, -99, 99, 4)];
  const totals = [new Float64Array(23), new Int32Array(23).fill(-500), new Uint8Array(23)];
  for (const sizes of [
    [0, 6000, 5],
    [3, 131, 23],
    [9, 9, 7],
  ])
    check(table, ...totals, ...sizes);
  expect(() => check(table, ...totals, 0, 6001, 5)).toThrow(/30000/);
});

test.each(named(Int32Array, Float32Array))(
  'a row of a %s is cut at its pivot only if that changes',
  (_, Type) => {
    const check = checker((d, n) => {
      for (let k = 0; k < 5; k++) {
        for (let i = 0; i < n; i++) {
          for (let j = 0; j < n; j++)
            d[i * n + j] = Math.min(d[i * n + j], d[i * n + 9 * k] + d[9 * k * n + j]);
        }
      }
    });
    // A negative diagonal lowers the pivot itself.
    for (const least of [1, -9]) check(ints(Type, 70 * 70, least, 9, 5), 70);
  },
);

const hasAvx512 = /x64\b/.test(
  kernel((x) => {
    for (const i of parallel(x.length)) x[i] = i;
  }).source('ir:cpu', new Float32Array(999)),
);

test.runIf(hasAvx512).each([
  ['pixels written along a row, and counted in fours', /store @rgba\S*\[.*stride 1/],
  ['butterflies in place, and points moved, along a row', /store @x\[.*stride 1/],
  ['sums of boxes whose corners are loaded', /load @image\[.*stride 1/],
  ['a product of matrices, a row at a time', /loop \(.*f32x\d+ = /],
  ['differences from the last two samples, and a sweep back', /store @out\[.*stride 1/],
  ['where rows first differ, up to the very end of the array', /load @b\[.*stride 1/],
])('lanes go along the row in: %s', (name, pattern) => {
  expect(kernel(rows[name].fn).source('ir:cpu', ...rows[name].args())).toMatch(pattern);
});

test.each([
  [300, 2],
  [20, 2],
  [2, 12],
])('a float sum has the same bits after rows of %i, over rows of %i, as it has at first', (before, width) => {
  const inputs = (length) => [
    sequence(Int32Array, 5001, (i) => i * length),
    sequence(Float64Array, 5000 * length, (i) => Math.sin(i) * 10 ** (i % 7)),
  ];
  const text = `return (offsets, x) => {
    let sum = 0;
    for (const i of parallel(5000)) for (let k = offsets[i]; k < offsets[i + 1]; k++) sum += x[k];
    return sum;
  }`;
  const [used, fresh] = [0, 1].map(() => kernel(new Function('parallel', text)(parallel)).on(device));
  used.sync(...inputs(before));
  expect(used.sync(...inputs(width))).toBe(fresh.sync(...inputs(width)));
});
