/** Graphs, faults and arrays that are both read and written, with the kernels that other tests have compiled. */
import { KernelError } from 'isokernel';
import * as ops from 'isokernel/ops';
import { expect, test } from 'vitest';
import { expectClose } from './fixtures.js';
import { wholes } from './linear-sizes.js';

const upload = (device, ...shape) => device.from(wholes(...shape).data, { shape });

/** `call` gets an `out`, and must give the same when that is `input` as when there is none. */
async function expectInPlace(input, call) {
  const expected = await (await call(undefined)).read();
  expect(await call(input)).toBe(input);
  expectClose(await input.read(), expected, 1e-6);
}

export function linearCalls(use, { essential = false } = {}) {
  const cell = (gates) => ({
    weightIh: upload(use(), gates * 5, 7),
    weightHh: upload(use(), gates * 5, 5),
    biasIh: upload(use(), gates * 5),
    biasHh: upload(use(), gates * 5),
  });

  test('a graph replays a cell on its own state', async () => {
    const [x, h, c, weights] = [upload(use(), 1, 7), upload(use(), 1, 5), upload(use(), 1, 5), cell(4)];
    let expected = { h, c };
    for (let step = 0; step < 3; step++) expected = await ops.lstmCell(x, expected.h, expected.c, weights);
    const graph = use().graph(() => ops.lstmCell.enqueue(x, h, c, { ...weights, out: { h, c } }));
    for (let step = 0; step < 3; step++) graph.enqueue();
    expectClose(
      [...(await h.read()), ...(await c.read())],
      [...(await expected.h.read()), ...(await expected.c.read())],
      1e-6,
    );
    graph.free();
  });

  test('an id outside its table is a fault that names it', async () => {
    const ids = [BigInt64Array.of(0n, 1n), Int32Array.of(2, 3), Uint8Array.of(0, 0)];
    const options = { gamma: wholes(37), beta: wholes(37) };
    const failure = await ops.embeddingLayerNorm
      .on(use())(ids, [wholes(7, 37), wholes(3, 37), wholes(2, 37)], options)
      .catch((error) => error);
    expect(failure).toBeInstanceOf(KernelError);
    expect(failure.message).toContain('The id 3 is outside `tables[1]`, which has 3 rows.');
  });

  if (essential) return;

  test('a product may overwrite either factor', async () => {
    const [a, b] = [upload(use(), 11, 11), upload(use(), 11, 11)];
    await expectInPlace(a, (out) => ops.matmul(a, b, { out }));
    await expectInPlace(b, (out) => ops.matmul(a, b, { out }));
  });

  test('an output may be a view of an input', async () => {
    const [a, b] = [upload(use(), 11, 11), upload(use(), 11, 11)];
    const expected = await (await ops.matmul(a, b)).read();
    await ops.matmul(a.view({ shape: [11, 11] }), b, { out: a });
    expectClose(await a.read(), expected, 1e-6);
  });

  test('one sequence gives what it does in a batch, with several tasks and in place', async () => {
    const [x, h] = [wholes(2, 7), wholes(2, 70)];
    const [weightIh, weightHh, biasIh, biasHh] = [[210, 7], [210, 70], [210], [210]].map((shape) => wholes(...shape).data.map((value) => value / 16)); // prettier-ignore
    const [gru, weights] = [ops.gruCell.on(use()), { weightIh, weightHh, biasIh, biasHh }];
    const [{ data }, state] = [await gru(x, h, weights), h.data.slice(0, 70)];
    await gru(x.data.slice(0, 7), state, { ...weights, out: state });
    expectClose(state, data.subarray(0, 70), 1e-5);
  });

  test('attention and a cell may overwrite their input', async () => {
    const [packed, h, x, weights] = [upload(use(), 5, 4), upload(use(), 1, 5), upload(use(), 1, 7), cell(3)];
    const weight = upload(use(), 12, 4);
    await expectInPlace(packed, (out) => ops.attention(packed, { heads: 2, weight, out }));
    await expectInPlace(h, (out) => ops.gruCell(x, h, { ...weights, out }));
  });
}
