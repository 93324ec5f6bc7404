/** What happens to a process around its launches. */
import { kernel, KernelError, openDevice, parallel } from 'isokernel';
import { expect, test, vi } from 'vitest';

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

test.each(['cpu', 'wasm', 'js'])(
  'a shared buffer that grows during a launch keeps what it gained on %s',
  async (name) => {
    const x = new Int32Array(new SharedArrayBuffer(16, { maxByteLength: 64 }));
    // As another thread might.
    const log = vi.spyOn(console, 'log').mockImplementation(() => {
      x.buffer.grow(64);
      x.fill(7, 4);
    });
    const noisy = kernel((y) => {
      console.log('launched');
      for (const i of parallel(y.length)) y[i]++;
    });
    const device = await openDevice(name);
    noisy.on(device).sync(x);
    log.mockRestore();
    expect([...x]).toEqual([...Array(4).fill(1), ...Array(12).fill(7)]);
    await device.close();
  },
);
