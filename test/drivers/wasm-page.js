/** What `wasm-browser.test.js` runs in a page. */
import { f32, kernel, openDevice, parallel } from 'isokernel';
import { meet } from './wasm-kernels.js';

const make = (fn) => kernel(fn, { uses: () => ({ parallel }) });

const waves = make((x, rounds) => {
  let total = 0;
  for (const i of parallel(x.length)) {
    let value = x[i];
    for (let round = 0; round < rounds; round++) value = Math.sin(value) + 0.5;
    total += x[i] = value;
  }
  return total;
});

const count = make((keys, bins) => {
  for (const i of parallel(keys.length)) bins[keys[i]] += Math.sin(i) < 2 ? 1 : 0;
});

const ramp = (length) => Float32Array.from({ length }, (_, n) => n % 100);

/** Whether a launch ended before the event loop could turn. */
async function isAtOnce(launch) {
  let isSettled = false;
  const ended = launch().then(() => (isSettled = true));
  for (let step = 0; step < 100; step++) await undefined;
  const wasSettled = isSettled;
  await ended;
  return wasSettled;
}

export async function examine() {
  const device = await openDevice('wasm');
  const [launch, found] = [waves.on(device), {}];
  found.default = waves.sync(ramp(3), 0);
  found.isThreaded = device.threads > 1;
  const small = [];
  for (let step = 0; step < 20; step++) small.push(await isAtOnce(() => launch(ramp(1000), 1)));
  // A busy machine can make one look long.
  found.smallAtOnce = small.filter(Boolean).length >= 15;

  // The leader cannot have started yet, so the blocking call takes the first launch back.
  const [x, y] = [device.from(ramp(2 ** 18)), ramp(2 ** 18)];
  launch.enqueue(x, 100);
  found.takenBack = launch.sync(x, 1) === (launch.sync(y, 100), launch.sync(y, 1));

  found.longAtOnce = await isAtOnce(() => launch(ramp(2 ** 18), 100));
  found.sameSum = (await launch(ramp(2 ** 18), 10)) === launch.sync(ramp(2 ** 18), 10);

  const z = device.array(f32, 2 ** 18);
  for (let step = 0; step < 3; step++) launch.enqueue(z, 20);
  const read = z.read();
  z.free();
  device.array(f32, 2 ** 18).fill(9);
  const expected = new Float32Array(1);
  launch.sync(expected, 60);
  found.inOrder = (await read).every((value) => value === expected[0]);

  const [keys, bins] = [Int32Array.from(ramp(1_000_000)), new Int32Array(100)];
  for (let step = 0; step < 6; step++) await count.on(device)(keys, bins);
  found.bins = [...new Set(bins)];
  keys[777_777] = 100;
  found.fault = await count
    .on(device)(keys, bins)
    .catch(({ name, index, iteration }) => [name, index, iteration]);

  const together = kernel(meet).on(device);
  const meets = async (call) => {
    for (let tries = 0; tries < (found.isThreaded ? 500 : 1); tries++)
      if (await call(new Int32Array(2), 2, 2e7)) return true;
    return false;
  };
  found.meet = [await meets(together), await meets(together.sync)];
  await device.close();
  // Each takes so many addresses that closed ones must give theirs back.
  for (let count = 0; count < 200; count++) {
    const other = await openDevice('wasm');
    other.array(f32, 9);
    await other.close();
  }
  return found;
}

/** A first launch that is long enough to be handed over, against the same on the main thread. */
export async function startLong() {
  const [x, y] = [ramp(2 ** 20), ramp(2 ** 20)];
  return (await waves(x, 20)) === waves.sync(y, 20) && x.every((value, n) => value === y[n]);
}
