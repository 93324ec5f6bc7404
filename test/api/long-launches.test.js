/** A launch that is long or endless, and the process around it. */
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import { i32, kernel, KernelError, openDevice, parallel } from 'isokernel';
import { afterAll, expect, test } from 'vitest';

/** Runs a script on the built package, presses Ctrl-C at these times once it is in a long launch, and gives what it printed and how it ended. */
async function interrupt(device, setUp, launch, presses = [500, 1500]) {
  const script = `import { kernel, parallel } from 'isokernel';
    const climb = kernel((x) => { for (const i of parallel(x.length)) while (x[i] !== 5) x[i] += 2; });
    const [odd, even] = [() => new Int32Array(1e5).fill(1), new Int32Array(1e5)];
    ${setUp};
    await climb(odd());
    process.send('started', () => process.disconnect());
    ${launch};`;
  const child = spawn(process.execPath, ['--input-type=module', '-e', script], {
    env: { ...process.env, ISOKERNEL_DEVICE: device, ISOKERNEL_THREADS: '2' },
    stdio: ['ignore', 'pipe', 'ignore', 'ipc'],
    timeout: 50_000,
    killSignal: 'SIGKILL',
  });
  const [printed, ended] = [text(child.stdout), once(child, 'exit')];
  await once(child, 'message');
  for (const delay of presses) setTimeout(() => child.kill('SIGINT'), delay);
  const [code, signal] = await ended;
  return [await printed, code ?? signal];
}

const RECOVER = `catch (error) { console.log(error.name, /Ctrl-C/.test(error.message)); }
  const x = odd();
  await climb(x);
  await new Promise((resolve) => setTimeout(resolve, 20));
  console.log(x.every((one) => one === 5))`;

const LISTEN = "process.on('SIGINT', () => console.log('heard'))";

for (const device of ['cpu', 'wasm']) {
  test.concurrent(`Ctrl-C ends the process during an endless launch on ${device}`, async () => {
    expect(await interrupt(device, '', 'await climb(even)')).toEqual(['', 'SIGINT']);
  });
}

test.concurrent('a second Ctrl-C fails a blocking launch, and the listener is called', async () => {
  expect(await interrupt('cpu', LISTEN, `try { climb.sync(even); } ${RECOVER}`)).toEqual([
    'heard\nKernelError true\ntrue\n',
    0,
  ]);
});

test.concurrent(
  'a second Ctrl-C ends a launch on another thread, for a listener that came late',
  async () => {
    const launch = `let heard = 0;
    process.on('SIGINT', () => heard++ || console.log('heard'));
    try { await climb(new Int32Array(5e5)); } ${RECOVER}`;
    expect(await interrupt('cpu', '', launch)).toEqual(['heard\nKernelError true\ntrue\n', 0]);
  },
);

test.concurrent('one Ctrl-C, which a parent echoes, lets a listener wait for the launch', async () => {
  const launch = `const gate = new Int32Array(new SharedArrayBuffer(4));
    process.on('SIGINT', () => setTimeout(() => Atomics.store(gate, 0, 1), 2500));
    const held = kernel((flag) => { while (Atomics.load(flag, 0) === 0); return 8; })(gate);
    process.kill(process.pid, 'SIGINT'), process.kill(process.pid, 'SIGINT');
    console.log(await held)`;
  expect(await interrupt('cpu', '', launch, [])).toEqual(['8\n', 0]);
});

test.concurrent.for(['cpu', 'wasm'])('a listener can exit under an endless launch on %s', async (device) => {
  const listen = "process.on('SIGINT', () => process.exit(7))";
  expect(await interrupt(device, listen, 'await climb(new Int32Array(5e5))', [500])).toEqual(['', 7]);
});

test.concurrent(
  'launches that wasm hands over for a listener keep their order, their faults and the process',
  async () => {
    const launch = `const x = odd();
    const stray = kernel((y) => { for (let at = 0; y[at] !== 9; at++); });
    const double = kernel((y) => { for (const i of parallel(y.length)) y[i] *= 2; });
    const pending = [climb(x), stray(x).catch((error) => error.name), double(x)];
    console.log((await Promise.all(pending))[1], x.every((one) => one === 10))`;
    expect(await interrupt('wasm', LISTEN, launch, [])).toEqual(['KernelError true\n', 0]);
  },
);

test('only a loop that no counter ends looks for Ctrl-C', () => {
  const looks = (fn) => kernel(fn).source('cpu', new Float32Array(1e5), 100).includes('- born');
  const counted = (x, n) => {
    let total = 0;
    for (const i of parallel(x.length))
      for (let k = n; k >= 0; k--) {
        if (x[i] < k) break;
        total += x[i];
      }
    return total;
  };
  const doubling = (x, n) => {
    for (let k = 0; k < n; k *= 2) x[0] += k;
  };
  expect([counted, doubling].map(looks)).toEqual([false, true]);
});

const cpu = await openDevice('cpu');
afterAll(() => cpu.close());

/** It ends only once the event loop has opened the gate. */
const afterGate = (gate, x, digit) => {
  let spins = 0;
  while (Atomics.load(gate, 0) === 0) spins++;
  for (const i of parallel(x.length)) x[i] = 10 * x[i] + digit;
  return spins < 0 ? 0 : digit;
};

function gateOpeningSoon() {
  const gate = new Int32Array(new SharedArrayBuffer(4));
  setTimeout(() => Atomics.store(gate, 0, 1), 20);
  return gate;
}

test('the event loop turns during a long launch, and later calls keep their order', async () => {
  const [append, gate] = [kernel(afterGate).on(cpu), gateOpeningSoon()];
  const [onHost, onDevice] = [new Int32Array(3), cpu.array(i32, 3)];
  const results = [append(gate, onHost, 1), append(gate, onDevice, 2), append(gate, onHost, 3)];
  const read = onDevice.read();
  onDevice.fill(9);
  results.push(append.on(await openDevice('js'))(Int32Array.of(1), onHost, 4));
  expect(await Promise.all(results)).toEqual([1, 2, 3, 4]);
  expect([onHost[2], (await read)[2], onDevice.readSync()[2]]).toEqual([134, 2, 9]);
});

test('a launch that is larger than the short ones before it leaves the event loop free', async () => {
  const append = kernel(afterGate).on(cpu);
  const open = new Int32Array(new SharedArrayBuffer(4)).fill(1);
  for (let n = 0; n < 100; n++) await append(open, new Int32Array(4), 1);
  expect(await append(gateOpeningSoon(), new Int32Array(400), 1)).toBe(1);
});

test('a blocking call finishes a launch that is on another thread, which keeps its own fault', async () => {
  const [gate, x] = [new Int32Array(new SharedArrayBuffer(4)), [0, 0]];
  const append = kernel(afterGate).on(cpu);
  const stray = kernel((flag, list, at) => void (list[at + afterGate(flag, list, 1)] = 0)).on(cpu);
  const faulty = expect(stray(gate, [0], 5)).rejects.toThrow('Index 6 is outside');
  const first = append(gate, x, 1);
  Atomics.store(gate, 0, 1);
  expect([append.sync(gate, x, 2), ...x, await first]).toEqual([2, 12, 12, 1]);
  await faulty;
});

test('blocking calls can finish any number of such launches before the event loop turns', async () => {
  const [append, x] = [kernel(afterGate).on(cpu), new Int32Array(1)];
  const count = kernel((list, rounds) => {
    let state = 1;
    for (let n = 0; n < rounds; n++) state = (Math.imul(state, state) + n) | 0;
    list[0]++;
    return state;
  }).on(cpu);
  const tick = kernel((list) => void list[0]++).on(cpu);
  for (let n = 0; n < 280; n++) {
    const pending = count(x, 6e6);
    await Promise.resolve();
    tick.sync(x);
    await pending;
  }
  expect([await append(gateOpeningSoon(), x, 1), x[0]]).toEqual([1, 5601]);
});

test('what the program writes to an array during a launch is kept', async () => {
  const x = new Int32Array(3);
  const pending = kernel(afterGate).on(cpu)(gateOpeningSoon(), x, 7);
  x[1] = 256;
  await pending;
  expect([...x]).toEqual([7, 256, 7]);
});

test("an array that is unmapped waits for another device's launch on its view", async () => {
  const [other, array] = [await openDevice('cpu'), cpu.array(i32, 1)];
  const pending = kernel(afterGate).on(other)(gateOpeningSoon(), await array.map(), 1);
  array.unmap();
  await Promise.all([pending, kernel(afterGate)(Int32Array.of(1), array, 2)]);
  expect(array.readSync()[0]).toBe(12);
  await other.close();
});

test('an array that is transferred during a launch fails it, and its memory is left alone', async () => {
  const x = new Int32Array(1e5);
  const pending = kernel(afterGate).on(cpu)(gateOpeningSoon(), x, 1);
  const moved = structuredClone(x, { transfer: [x.buffer] });
  await expect(pending).rejects.toThrow(KernelError);
  expect([moved.length, moved.includes(1)]).toEqual([1e5, false]);
});

test('a first launch on arrays too large to copy ends before the call returns', () => {
  const x = new Int32Array(2 ** 22);
  // Kernels of `afterGate` are by now a family, which has seen long launches.
  void kernel((gate, list) => afterGate(gate, list, 3)).on(cpu)(Int32Array.of(1), x);
  expect(x.at(-1)).toBe(3);
});
