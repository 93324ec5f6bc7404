/** Host arrays whose buffers change their size, or leave, before and during the work that uses them. */
import { i32, kernel, parallel } from 'isokernel';
import { expect, test } from 'vitest';

const bump = kernel((x) => {
  for (const i of parallel(x.length)) x[i]++;
});

const bumpRows = kernel((rows) => {
  for (const i of parallel(rows.length)) for (let j = 0; j < rows[i].length; j++) rows[i][j]++;
});

/** On a GPU the host reads `x[0]` back between the rounds. */
const climb = kernel((x) => {
  while (x[0] < 2) for (const i of parallel(x.length)) x[i]++;
});

const LENGTH = 64;

const resizable = (Kind = ArrayBuffer) => new Int32Array(new Kind(4 * LENGTH, { maxByteLength: 2 ** 20 }));

/** Each changes a buffer, and gives the elements that are left of it. */
const CHANGES = {
  transferred: ({ buffer }) => new Int32Array(structuredClone(buffer, { transfer: [buffer] })),
  shrunk: (x) => (x.buffer.resize(8), x),
  grown: (x) => (x.buffer.resize(2 ** 20), x),
};

/** Each starts work that leaves 2 in every element. */
const WORK = {
  launch: (device, x) => bump.on(device)(x.fill(1)),
  'second launch': (device, x) => Promise.all([bump.on(device)(x), bump.on(device)(x)]),
  'launch that reads back': (device, x) => climb.on(device)(x),
  'launch on rows': (device, x) =>
    bumpRows.on(device)([...Array.from({ length: 20 }, () => new Int32Array(3)), x.fill(1)]),
  read(device, x) {
    const source = device.array(i32, LENGTH);
    source.fill(2);
    return source.read({ into: x }).finally(() => source.free());
  },
};

export function buffers(use) {
  test('an array that follows a growing buffer is taken at its length of the moment', async () => {
    for (const x of [resizable(), resizable(SharedArrayBuffer)]) {
      await bump.on(use())(x);
      (x.buffer.resize ?? x.buffer.grow).call(x.buffer, 2 ** 20);
      await bump.on(use())(x);
      expect([x[LENGTH - 1], x[LENGTH], x.at(-1)]).toEqual([2, 1, 1]);
    }
  });

  const pairs = Object.keys(WORK).flatMap((work) => Object.keys(CHANGES).map((change) => [work, change]));

  test.each(pairs)(
    'a pending %s whose array is %s gives the answer or says why not',
    async (work, change) => {
      const x = resizable();
      const pending = WORK[work](use(), x);
      const left = CHANGES[change](x);
      const error = await pending.then(() => undefined).catch((thrown) => thrown);
      if (error) expect(error.message).toContain('resized or transferred');
      else expect(left.findIndex((value, at) => value !== (at < LENGTH ? 2 : 0))).toBe(-1);
      const healthy = new Int32Array(LENGTH);
      await bump.on(use())(healthy);
      expect(healthy).toEqual(new Int32Array(LENGTH).fill(1));
    },
  );
}
