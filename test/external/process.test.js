import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync } from 'node:fs';
import { openDevice } from 'isokernel';
import { expect, test } from 'vitest';
import { negate } from './kernels.js';

const [WIDTH, HEIGHT, PITCH, HEADER, FRAMES] = [333, 40, 1344, 20, 30];

/** Writes frames through its own mapping of descriptor 3, and checks every byte once each has been filtered. */
const WRITER = `
  const koffi = require('koffi');
  const size = ${HEADER + PITCH * HEIGHT};
  const address = koffi.load(null).func('void *mmap(void *, size_t, int, int, int, long)')(null, size, 3, 1, 3, 0);
  const bytes = new Uint8Array(koffi.view(address, size));
  const byteAt = (frame, at) => (at * 7 + frame * 13 + (at >> 8)) & 255;
  const isTexel = (at) => at >= ${HEADER} && (at - ${HEADER}) % ${PITCH} < ${4 * WIDTH};
  let frame = 0;
  const write = () => (bytes.forEach((_, at) => (bytes[at] = byteAt(frame, at))), process.send(frame));
  process.on('message', () => {
    if (bytes.some((byte, at) => byte !== (isTexel(at) ? 255 - byteAt(frame, at) : byteAt(frame, at)))) process.exit(1);
    if (++frame < ${FRAMES}) write();
    else process.disconnect();
  });
  write();`;

test('a second process writes frames to a memfd, and sees each filtered in place', async () => {
  const device = await openDevice('cpu');
  const created = device.allocateExportableMemory({ type: 'fd', byteLength: HEADER + PITCH * HEIGHT });
  const exported = device.exportExternalMemory(created);
  created.release();
  const memory = device.importExternalMemory(exported);
  const writer = spawn(process.execPath, ['-e', WRITER], { stdio: ['ignore', 1, 2, exported.fd, 'ipc'] });
  closeSync(exported.fd);
  const layout = { width: WIDTH, height: HEIGHT, format: 'rgba8unorm', offset: HEADER, rowPitch: PITCH };
  const frame = device.mapExternalImageMemory(memory, layout).unsampled();
  let filtered = 0;
  writer.on('message', () => (negate.sync(frame), writer.send(filtered++)));
  const [code] = await once(writer, 'exit');
  expect([code, filtered]).toEqual([0, FRAMES]);
  expect(device.memory().peak).toBeLessThan(PITCH);
  await device.close();
});
