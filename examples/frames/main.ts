/** `npm run frames`: another process draws frames into shared memory, and a kernel filters each where it lies. */
import { fork } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { closeSync, existsSync, ftruncateSync, openSync, unlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { kernel, parallel, u32, type UnsampledImage, vec3, vec4 } from 'isokernel';
import { command } from '../shared/command.ts';

/** The camera draws in one while the other is filtered. */
const SLOTS = 2;

const sepia = kernel((frame: UnsampledImage) => {
  for (const [y, x] of parallel(frame.height, frame.width)) {
    const { x: red, y: green, z: blue } = frame.fetch(x, y);
    const fade = 1 - 1.5 * ((x / frame.width - 0.5) ** 2 + (y / frame.height - 0.5) ** 2);
    const colour = vec3(1.2, 1, 0.7).mul(fade * (0.3 * red + 0.59 * green + 0.11 * blue));
    frame.store(x, y, vec4(colour.x, colour.y, colour.z, 1));
  }
});

/** It has no name, so it goes with its last descriptor or mapping. */
function createSharedMemory(bytes: number): number {
  const path = join(existsSync('/dev/shm') ? '/dev/shm' : tmpdir(), `frames-${randomUUID()}`);
  const fd = openSync(path, 'wx+', 0o600);
  unlinkSync(path);
  ftruncateSync(fd, bytes);
  return fd;
}

await command({
  name: 'frames',
  device: 'cpu',
  numbers: {
    frames: { value: 120, whole: true, least: 1, about: 'How many frames to filter' },
    width: { value: 1280, whole: true, least: 1, most: 4096, about: 'The width of a frame' },
    height: { value: 720, whole: true, least: 1, most: 4096, about: 'The height of a frame' },
  },
  async run({ device, values: { frames, width, height } }) {
    const frameBytes = 4 * width * height;
    const fd = createSharedMemory(SLOTS * frameBytes);
    const memory = device.importExternalMemory({ type: 'fd', fd, byteLength: SLOTS * frameBytes });
    const offsetOf = (frame: number): number => (frame % SLOTS) * frameBytes;
    const slots = Array.from({ length: SLOTS }, (_, slot) =>
      device
        .mapExternalImageMemory(memory, { width, height, format: 'rgba8unorm', offset: offsetOf(slot) })
        .unsampled(),
    );

    const camera = fork(new URL('camera.ts', import.meta.url), [width, height, frames, SLOTS].map(String), {
      stdio: ['ignore', 'inherit', 'inherit', fd, 'ipc'],
    });
    closeSync(fd);
    await new Promise<void>((resolve, reject) => {
      camera.on('exit', (code) => reject(new Error(`The camera ended early, with code ${code}.`)));
      camera.on('message', (frame: number) => {
        sepia.sync(slots[frame % SLOTS]);
        if (frame < frames - 1) return void camera.send(frame);
        camera.disconnect();
        resolve();
      });
    });
    console.log(`Filtered ${frames} frames in place, with ${device.memory().used} bytes of the device's own`);
    return device.mapExternalLinearMemory(memory, {
      type: u32,
      shape: [height, width],
      offset: offsetOf(frames - 1),
    });
  },
});
