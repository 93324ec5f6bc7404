/** Sizes with several tiles, bands and blocks, and each way of going through rows, against plain JavaScript. */
import { random } from 'isokernel';
import * as ops from 'isokernel/ops';
import { test } from 'vitest';
import { expectClose } from './fixtures.js';

let seed = 0;

/** Small whole numbers, whose sums of products are exact. */
export function wholes(...shape) {
  const stream = seed++;
  const length = shape.reduce((size, extent) => size * extent);
  return { data: Float32Array.from({ length }, (_, n) => Math.floor(7 * random(stream, n)) - 3), shape };
}

const sumOf = (length, term) => Array.from({ length }, (_, n) => term(n)).reduce((a, b) => a + b, 0);

/** Element `i`, `j` of a matrix, or of its transpose. */
const reader =
  ({ data, shape }, turned) =>
  (i, j) =>
    data[turned ? j * shape[1] + i : i * shape[1] + j];

function productOf(m, n, k, left, right) {
  return Float32Array.from({ length: m * n }, (_, at) => {
    let sum = 0;
    for (let p = 0; p < k; p++) sum += left(Math.floor(at / n), p) * right(p, at % n);
    return sum;
  });
}

const byRows = ({ data, shape: [rows, width] }, change) =>
  Array.from({ length: rows }, (_, row) => change([...data.subarray(row * width, (row + 1) * width)])).flat();

function softmaxOf(row) {
  const total = sumOf(row.length, (n) => Math.exp(row[n]));
  return row.map((value) => Math.exp(value) / total);
}

function normOf(row) {
  const mean = sumOf(row.length, (n) => row[n]) / row.length;
  const variance = sumOf(row.length, (n) => (row[n] - mean) ** 2) / row.length;
  return row.map((value) => (value - mean) / Math.sqrt(variance + 1e-5));
}

export function products(use, { essential = false } = {}) {
  const cases = [
    // On a GPU, four tiles and three strips.
    [70, 67, 37, false, false],
    ...(essential ? [] : [[37, 3, 70, false, false]]),
  ];
  // On a CPU: two bands, panels and stretches; a product that is turned to read `b` in place; and short sums.
  const larger = [[263, 70, 389, true, false], [13, 41, 19, false, true], [29, 3, 3, false, false]]; // prettier-ignore
  for (const one of [...cases, ...(essential ? [] : larger)]) {
    const [m, n, k, transposeA, transposeB] = one;
    test(`matmul of ${m} by ${k} and ${k} by ${n}`, async ({ skip }) => {
      if (larger.includes(one) && (use().threads === 0 || (use().name === 'js' && m > 100)))
        skip('It is for a CPU.');
      const [a, b] = [transposeA ? wholes(k, m) : wholes(m, k), transposeB ? wholes(n, k) : wholes(k, n)];
      const { data } = await ops.matmul.on(use())(a, b, { transposeA, transposeB });
      expectClose(data, productOf(m, n, k, reader(a, transposeA), reader(b, transposeB)), 1e-9);
    });
  }
}

/** Each case is a side, whether the triangle is the upper, and whether it is transposed. */
export function triangles(use, cases, size) {
  for (const [side, upper, transpose] of cases)
    test(`trsm of ${size} on the ${side}, ${upper ? 'upper' : 'lower'}${transpose ? ', transposed' : ''}`, async () => {
      const [a, columns] = [wholes(size, size), 3];
      const isRead = (at) =>
        upper ? at % size >= Math.floor(at / size) : at % size <= Math.floor(at / size);
      const triangle = {
        ...a,
        data: a.data.map((value, at) => (at % (size + 1) === 0 ? 2 : isRead(at) ? value : 0)),
      };
      const x = side === 'left' ? wholes(size, columns) : wholes(columns, size);
      const factors = [reader(triangle, transpose), reader(x)];
      const b = {
        ...x,
        data: productOf(...x.shape, size, ...(side === 'left' ? factors : factors.reverse())),
      };
      a.data = triangle.data.map((value, at) => (isRead(at) ? value : NaN));
      await ops.trsm.on(use())(a, b, { side, upper, transpose, out: b });
      expectClose(b.data, x.data, 1e-9);
    });
}

export function linearSizes(use, options = {}) {
  products(use, options);
  if (options.essential) return;
  triangles(use, [['left', false, false], ['left', true, false]], 70); // prettier-ignore

  // Many rows, in stages on a CPU; and one row that is too long for a core or a workgroup.
  for (const [name, rows, width, reference] of [
    ['layerNorm', 16 * 17 + 3, 37, normOf],
    ['softmax', 1, 2 ** 18 + 5, softmaxOf],
  ])
    test(`${name} of ${rows} rows of ${width}, in place`, async () => {
      const x = wholes(rows, width);
      const expected = byRows(x, reference);
      await ops[name].on(use())(x, { out: x });
      const scale = name === 'softmax' ? width : 1;
      expectClose(
        x.data.map((value) => value * scale),
        expected.map((value) => value * scale),
        1e-5,
      );
    });
}
