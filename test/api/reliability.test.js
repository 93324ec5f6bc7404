/** What happens to a process around its launches. */
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { kernel, KernelError, openDevice, parallel } from 'isokernel';
import { expect, test } from 'vitest';

const bump = kernel((x) => {
  for (const i of parallel(x.length)) x[i]++;
});

const transfer = (view) => (structuredClone(view.buffer, { transfer: [view.buffer] }), view);

test.each(['cpu', 'wasm', 'js'])(
  'an array that has lost its memory does not pass for empty on %s',
  async (name) => {
    const device = await openDevice(name);
    const shrunk = new Float32Array(new ArrayBuffer(64, { maxByteLength: 64 }), 0, 16);
    shrunk.buffer.resize(8);
    await bump.on(device)(new Float32Array(0));
    for (const lost of [transfer(new Float32Array(4)), shrunk]) {
      await expect(bump.on(device)(lost)).rejects.toThrow(KernelError);
      await expect(bump.on(device)(lost)).rejects.toThrow('`x` has lost its memory');
      expect(() => device.from(lost)).toThrow('lost its memory');
    }
    const rows = Array.from({ length: 9 }, () => new Float32Array(1));
    transfer(rows[3]);
    const lengthAt = kernel((lists, n) => lists[n].length).on(device);
    await expect(lengthAt(rows, 3)).rejects.toThrow('`lists[3]` has lost its memory');
    await device.close();
  },
);

test.each(['cpu', 'wasm'])('Ctrl-C ends a kernel that never would on %s', async (name) => {
  const script = `import { kernel, parallel } from 'isokernel';
    const climb = kernel((x) => { for (const i of parallel(x.length)) while (x[i] !== 5) x[i] += 2; });
    await climb(new Int32Array(1e5).fill(1));
    console.log('started');
    await climb(new Int32Array(1e5));`;
  const child = spawn(process.execPath, ['--import', 'tsx', '--input-type=module', '-e', script], {
    env: { ...process.env, ISOKERNEL_DEVICE: name },
    timeout: 50_000,
    killSignal: 'SIGKILL',
  });
  await once(child.stdout, 'data');
  setTimeout(() => child.kill('SIGINT'), 100);
  expect(await once(child, 'exit')).toEqual([null, 'SIGINT']);
});
