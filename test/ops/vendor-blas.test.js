/** The operators through the doubles of cuBLAS and rocBLAS. */
import { DeviceError, f16, f32, f64, openDevice, vendorBlas } from 'isokernel';
import { buildModule } from 'isokernel/aot';
import * as ops from 'isokernel/ops';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { controlsOf } from '../doubles/index.ts';
import { withDouble } from '../doubles/suites.js';
import { fixtures } from './fixtures.js';
import { products, triangles } from './linear-sizes.js';

const NAMES = { cuda: 'cuBLAS', hip: 'rocBLAS' };

/** These need a kernel of their own, and the doubles are slow to compile one. */
const PORTABLE = /no terms|batched|on the right|0 times|empty/;

function suite(vendor) {
  let device, objects;
  const use = () => device;
  const routinesOf = async (work) =>
    (await device.profile(work)).events.filter(({ kind }) => kind === 'kernel').map(({ name }) => name);

  beforeAll(async () => {
    ({ objects } = controlsOf(vendor));
    device = await openDevice(vendor);
  });
  afterAll(async () => {
    await device.close();
    expect(controlsOf(vendor).objects).toBe(objects);
  });

  fixtures('linear', use, {
    only: ({ operator, title }) =>
      /^(matmul|gemv|axpy|scale|dot|trsm|linearLayerNorm)$/.test(operator) && !PORTABLE.test(title),
  });
  products(use, { essential: true });
  triangles(use, ['left', 'right'].flatMap((side) => [[side, false, false], [side, true, false], [side, true, true]]), 5); // prettier-ignore

  test.each([f32, f64])('each routine is the library’s, in $name', async (type) => {
    const [a, x, y] = [[[2, 0], [1, 1]], [1, 2], [5, 7]].map((data) => device.from(data, { type })); // prettier-ignore
    const total = device.array(type, 1);
    const routines = await routinesOf(() => {
      ops.gemv.enqueue(a, x, { beta: 1, out: y });
      ops.axpy.enqueue(2, x, y);
      ops.scale.enqueue(0.5, y);
      vendorBlas(device).enqueue({
        routine: 'trsm',
        size: 2,
        columns: 1,
        upper: false,
        unitDiagonal: true,
        triangle: { data: a, order: 'rows', start: 0, lead: 2, step: 0 },
        x: { data: y, order: 'rows', start: 0, lead: 1, step: 0 },
      });
      ops.dot.enqueue(x, y, { out: total });
    });
    expect(routines).toEqual(
      ['gemm', 'axpy', 'scale', 'trsm', 'dot'].map((name) => `${NAMES[vendor]} ${name}`),
    );
    expect([...(await y.read()), ...(await total.read())]).toEqual([4.5, 2.5, 9.5]);
  });

  test('a graph and a second stream keep their order', async () => {
    const [a, x, y] = [[[0, 2], [1, 0]], [1, 3], [0, 0]].map((data) => device.from(data, { type: f32 })); // prettier-ignore
    const graph = device.graph(() => {
      ops.gemv.enqueue(a, x, { out: y });
      ops.gemv.enqueue(a, y, { out: x });
    });
    const stream = device.stream();
    graph.enqueue();
    stream.run(() => graph.enqueue());
    graph.enqueue();
    stream.close();
    expect([...(await x.read())]).toEqual([8, 24]);
    x.free();
    expect(() => graph.enqueue()).toThrow(DeviceError);
  });

  test('an output may be a view of a factor', async () => {
    const a = device.from([[1, 2], [3, 4]], { type: f32 }); // prettier-ignore
    await ops.matmul(a, a, { out: a.view({ shape: 4 }) });
    expect([...(await a.read())]).toEqual([7, 10, 15, 22]);
  });

  test('a graph throws once an array is resized, and a module refuses it', async () => {
    const x = device.array(f32, 4);
    const step = device.graph(() => ops.scale.enqueue(2, x));
    await expect(buildModule({ targets: ['js'], graphs: { step } })).rejects.toThrow(
      "The graph `step` calls the vendor's BLAS",
    );
    x.resize(2);
    expect(() => step.enqueue()).toThrow('resized');
  });

  test('a call that passes its array is refused, and one that the library lacks is declined', () => {
    const scale = (type, length) =>
      vendorBlas(device).enqueue({ routine: 'scale', length, alpha: 2, x: device.array(type, 4) });
    expect(() => scale(f32, 5)).toThrow('`scale` needs 5 elements in an array that has 4.');
    expect([scale(f16, 4), scale(f32, 0), scale(f32, 4)]).toEqual([false, false, true]);
  });

  test('an output that overlaps an input in external memory is refused', () => {
    const memory = device.allocateExportableMemory({ byteLength: 64 });
    const [x, y] = [0, 16].map((offset) =>
      device.mapExternalLinearMemory(memory, { type: f32, shape: 8, offset }),
    );
    expect(() => vendorBlas(device).enqueue({ routine: 'axpy', length: 8, alpha: 2, x, y })).toThrow(
      /overlap/,
    );
    memory.release();
  });

  test('ISOKERNEL_BLAS turns it off, and must name a library that is there', async ({ onTestFinished }) => {
    const { ISOKERNEL_BLAS } = process.env;
    const [first, second] = [await openDevice(vendor), await openDevice(vendor)];
    onTestFinished(async () => {
      Object.assign(process.env, { ISOKERNEL_BLAS });
      await Promise.all([first.close(), second.close()]);
    });
    process.env.ISOKERNEL_BLAS = 'off';
    expect(vendorBlas(first)).toBeUndefined();
    process.env.ISOKERNEL_BLAS = `${ISOKERNEL_BLAS}.absent`;
    expect(() => vendorBlas(second)).toThrow(`needs the ${NAMES[vendor]} at`);
  });
}

for (const vendor of ['cuda', 'hip']) withDouble(vendor, () => suite(vendor), { blas: true });
