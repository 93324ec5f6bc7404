/**
 * The other side of each type of external memory. An owner opens the device, and `share(bytes)` gives a description
 * with `put` and `get`, which reach all the bytes in the owner's own way. `writeTo` takes what the device has exported.
 */
import { closeSync, ftruncateSync, mkdtempSync, openSync, readSync, rmSync, writeSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { openDevice, u8 } from 'isokernel';
import { onTestFinished } from 'vitest';
import { openVulkan } from './vulkan.js';

/** A file that lasts for one test. */
export function temporaryFile(bytes, parent = tmpdir()) {
  const folder = mkdtempSync(join(parent, 'isokernel-shared-'));
  const path = join(folder, 'memory');
  const fd = openSync(path, 'w+');
  onTestFinished(() => (closeSync(fd), rmSync(folder, { recursive: true })));
  ftruncateSync(fd, bytes);
  return {
    path,
    fd,
    put: (data) => writeSync(fd, data, 0, data.byteLength, 0),
    get() {
      const data = new Uint8Array(bytes);
      return (readSync(fd, data, 0, bytes, 0), data);
    },
  };
}

export const bytesOf = ({ buffer, byteOffset, byteLength }) => new Uint8Array(buffer, byteOffset, byteLength);

/** The doubles take a file for what Vulkan exports. */
const file = (type) => async (name) => ({
  device: await openDevice(name),
  share(byteLength) {
    const { fd, put, get } = temporaryFile(byteLength);
    return { description: { type, fd, byteLength }, put, get };
  },
});

async function sharedBuffer(name) {
  return {
    device: await openDevice(name),
    share(bytes) {
      const view = new Uint8Array(new SharedArrayBuffer(bytes));
      const description = { type: 'shared-array-buffer', buffer: view.buffer };
      return { description, put: (data) => view.set(bytesOf(data)), get: () => view.slice() };
    },
  };
}

async function vulkan(name) {
  const [exporter, device] = [openVulkan(), await openDevice(name)];
  const closing = (shared) => (onTestFinished(() => closeSync(shared.description.fd)), shared);
  return {
    device,
    share: (bytes) => closing(exporter.buffer(bytes)),
    shareImage: (...image) => closing(exporter.image(...image)),
    semaphore: () => closing(exporter.semaphore()),
    close: exporter.close,
  };
}

/** The device opened a second time stands for another library. */
async function pointer(name) {
  const [device, library] = [await openDevice(name), await openDevice(name)];
  return {
    device,
    share(bytes) {
      const array = library.array(u8, bytes);
      onTestFinished(() => device.sync().finally(() => array.free()));
      array.readSync();
      const put = (data) => (array.write(bytesOf(data)), library.sync());
      return { description: library.exportExternalMemory(array), put, get: () => array.read() };
    },
    writeTo(description, data) {
      const memory = library.importExternalMemory(description);
      library.mapExternalLinearMemory(memory, { type: u8, shape: data.byteLength }).write(bytesOf(data));
      memory.release();
      return library.sync();
    },
    close: () => library.close(),
  };
}

export async function webGpu(name, inPlace = false, options = []) {
  const { create, globals } = await import('webgpu');
  const gpu = create(options);
  const adapter = await gpu.requestAdapter();
  const requiredFeatures = ['texture-formats-tier2'].filter((one) => inPlace && adapter.features.has(one));
  const own = await adapter.requestDevice({ requiredFeatures });
  const { STORAGE, COPY_SRC, COPY_DST, MAP_READ } = globals.GPUBufferUsage;
  async function download(size, copy) {
    const stage = own.createBuffer({ size, usage: MAP_READ | COPY_DST });
    const encoder = own.createCommandEncoder();
    copy(encoder, stage);
    own.queue.submit([encoder.finish()]);
    await stage.mapAsync(globals.GPUMapMode.READ);
    return new Uint8Array(stage.getMappedRange()).slice();
  }
  return {
    gpu,
    own,
    globals,
    download,
    device: await openDevice(name, { device: own }),
    share(size, usage = STORAGE | COPY_SRC | COPY_DST) {
      const buffer = own.createBuffer({ size, usage });
      return {
        description: { type: 'gpu-buffer', buffer },
        put: (data) => own.queue.writeBuffer(buffer, 0, data),
        get: () => download(size, (encoder, stage) => encoder.copyBufferToBuffer(buffer, 0, stage, 0, size)),
      };
    },
    writeTo: ({ buffer }, data) => own.queue.writeBuffer(buffer, 0, data),
    close: () => own.destroy(),
  };
}

const opaque = async (name) => {
  const owner = await file('opaque-fd')(name);
  if (owner.device.description.includes('test double')) return owner;
  await owner.device.close();
  return vulkan(name);
};

export const OWNERS = {
  fd: file('fd'),
  'shared-array-buffer': sharedBuffer,
  'opaque-fd': opaque,
  'device-pointer': pointer,
  'gpu-buffer': webGpu,
};
