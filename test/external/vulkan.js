/** A Vulkan program that exports buffers, images and semaphores, and reaches their contents only by its own commands. */
import koffi from 'koffi';
import { pin } from '../../src/drivers/system.ts';

/** The `sType` of each structure. */
const S = {
  application: 0, instance: 1, queue: 2, device: 3, submit: 4, allocate: 5, semaphore: 9, buffer: 12, image: 14, pool: 39,
  commands: 40, begin: 42, imageBarrier: 45, barrier: 46, externalBuffer: 1000072000, externalImage: 1000072001,
  exportMemory: 1000072002, memoryFd: 1000074002, exportSemaphore: 1000077000, semaphoreFd: 1000079001,
}; // prettier-ignore
const [OPAQUE_FD, TRANSFERS, STORAGE_BUFFER, COLOR, LINEAR, GENERAL] = [1, 3, 0x20, 1, 1, 1];
const [DEVICE_LOCAL, HOST_COHERENT, ALL_COMMANDS, ALL_ACCESS, DISCRETE] = [1, 6, 0x10000, 0x18000, 2];
const FORMATS = { rgba8unorm: [37, 4], r32float: [100, 4] };

/** llvmpipe needs this much more than it uses. */
const SLACK = 64;

/** What a structure points to must outlive the call. */
const kept = [];

/** A C structure: a number is 32 bits, a bigint is 64, and a view or a string is a pointer to it. */
function c(...fields) {
  const view = new DataView(new ArrayBuffer(8 * fields.length + 8));
  let at = 0;
  for (const field of fields) {
    if (typeof field === 'number') view.setUint32((at += 4) - 4, field, true);
    else view.setBigUint64((at += (at % 8) + 8) - 8, addressOf(field), true);
  }
  return view;
}

function addressOf(field) {
  if (typeof field === 'bigint') return field;
  const bytes = typeof field === 'string' ? Buffer.from(`${field}\0`) : field;
  kept.push(bytes);
  return koffi.address(bytes.buffer) + BigInt(bytes.byteOffset);
}

/** Every argument of these functions goes in a 64-bit register or slot, so one prototype serves each count. */
const prototypeOf = (args) => koffi.proto('int', args.map(() => 'uint64_t')); // prettier-ignore

export class NoVulkan extends Error {}

export function openVulkan() {
  try {
    return start();
  } catch (cause) {
    throw new NoVulkan(`Vulkan does not start: ${cause.message}`, { cause });
  }
}

function start() {
  pin('libvulkan.so.1');
  const find = koffi.load('libvulkan.so.1').func('void *vkGetInstanceProcAddr(uint64_t, const char *)');
  let instance = 0n;
  const run = (name, ...args) =>
    koffi.decode(
      find(instance, name),
      prototypeOf(args),
    )(...args.map((one) => (typeof one === 'number' ? one : addressOf(one))));
  const call = (name, ...args) => {
    const status = run(name, ...args);
    if (status < 0) throw new Error(`${name} failed with ${status}.`);
  };
  const output = (length) => new BigUint64Array(new ArrayBuffer(8 * length));
  const made = (name, ...args) => {
    const out = output(1);
    call(name, ...args, out);
    return out[0];
  };
  const asked = (name, ...args) => {
    const out = output(128);
    run(name, ...args, out);
    return out;
  };

  instance = made(
    'vkCreateInstance',
    c(S.instance, 0n, 0, c(S.application, 0n, 0n, 0, 0n, 0, 0x401000), 0, 0n, 0, 0n),
    0,
  );
  const cards = asked('vkEnumeratePhysicalDevices', instance, c(8)).filter(Boolean);
  const card =
    cards.find(
      (one) => new Uint32Array(asked('vkGetPhysicalDeviceProperties', one).buffer)[4] === DISCRETE,
    ) ?? cards[0];
  if (!card) throw new Error('It has no device.');
  const offered = Buffer.alloc(260 * 1024);
  call('vkEnumerateDeviceExtensionProperties', card, 0, c(1024), offered);
  const extensions = ['VK_KHR_external_memory_fd', 'VK_KHR_external_semaphore_fd'].filter((one) =>
    offered.includes(one),
  );
  const queues = c(S.queue, 0n, 0, 0, 1, c(0x3f800000));
  const device = made(
    'vkCreateDevice',
    card,
    c(S.device, 0n, 0, 1, queues, 0, 0n, extensions.length, c(...extensions), 0n),
    0,
  );
  const [queue] = asked('vkGetDeviceQueue', device, 0, 0);
  const pool = made('vkCreateCommandPool', device, c(S.pool, 0n, 0, 0), 0);
  const types = new Uint32Array(asked('vkGetPhysicalDeviceMemoryProperties', card).buffer);
  const undoing = [];

  function create(kind, description) {
    const handle = made(`vkCreate${kind}`, device, description, 0);
    undoing.push(() => run(`vkDestroy${kind}`, device, handle, 0));
    return handle;
  }

  function back(kind, handle, flags, next) {
    const [size, , allowed] = asked(`vkGet${kind}MemoryRequirements`, device, handle);
    const isFit = (n) => (allowed >> BigInt(n)) & 1n && (types[1 + 2 * n] & flags) === flags;
    const type = Array.from({ length: types[0] }, (_, n) => n).find(isFit);
    const bytes = size + BigInt(SLACK);
    const memory = made('vkAllocateMemory', device, c(S.allocate, next, bytes, type), 0);
    undoing.unshift(() => run('vkFreeMemory', device, memory, 0));
    call(`vkBind${kind}Memory`, device, handle, memory, 0);
    return { memory, byteLength: Number(bytes) };
  }

  const descriptorOf = (name, type, handle) => Number(made(name, device, c(type, 0n, handle, OPAQUE_FD)));

  function exported(kind, handle) {
    const { memory, byteLength } = back(kind, handle, DEVICE_LOCAL, c(S.exportMemory, 0n, OPAQUE_FD));
    return { type: 'opaque-fd', fd: descriptorOf('vkGetMemoryFdKHR', S.memoryFd, memory), byteLength };
  }

  const bufferOf = (bytes, next) =>
    create('Buffer', c(S.buffer, next, 0, BigInt(bytes), TRANSFERS | STORAGE_BUFFER, 0, 0, 0n));

  /** Runs commands to their end, after the semaphore `wait` and before `signal`, if those are given. */
  function submit(record, { wait, signal } = {}) {
    const commands = made('vkAllocateCommandBuffers', device, c(S.commands, 0n, pool, 0, 1));
    call('vkBeginCommandBuffer', commands, c(S.begin, 0n, 0, 0n));
    record(commands);
    const everything = c(S.barrier, 0n, ALL_ACCESS, ALL_ACCESS);
    run('vkCmdPipelineBarrier', commands, ALL_COMMANDS, ALL_COMMANDS, 0, 1, everything, 0, 0, 0, 0);
    call('vkEndCommandBuffer', commands);
    const listOf = (semaphore) => [Number(!!semaphore), c(semaphore?.handle ?? 0n)];
    call(
      'vkQueueSubmit',
      queue,
      1,
      c(S.submit, 0n, ...listOf(wait), c(ALL_COMMANDS), 1, c(commands), ...listOf(signal)),
      0,
    );
    call('vkQueueWaitIdle', queue);
  }

  /** `put` and `get` for something that these commands copy from and to a buffer. */
  function transfers(bytes, copyIn, copyOut) {
    const stage = bufferOf(bytes, 0n);
    const address = made('vkMapMemory', device, back('Buffer', stage, HOST_COHERENT, 0n).memory, 0, bytes, 0);
    const view = new Uint8Array(koffi.view(address, bytes));
    return {
      put(data, order) {
        view.set(new Uint8Array(data.buffer, data.byteOffset, data.byteLength));
        submit((commands) => copyIn(commands, stage), order);
      },
      get(order) {
        submit((commands) => copyOut(commands, stage), order);
        return view.slice();
      },
    };
  }

  return {
    buffer(bytes) {
      const buffer = bufferOf(bytes, c(S.externalBuffer, 0n, OPAQUE_FD));
      const copy = (commands, from, to) =>
        run('vkCmdCopyBuffer', commands, from, to, 1, c(0n, 0n, BigInt(bytes)));
      return {
        description: exported('Buffer', buffer),
        ...transfers(
          bytes,
          (commands, stage) => copy(commands, stage, buffer),
          (commands, stage) => copy(commands, buffer, stage),
        ),
      };
    },

    /** `put` and `get` take and give rows with no gaps. */
    image(width, height, format) {
      const [code, texelBytes] = FORMATS[format];
      const external = c(S.externalImage, 0n, OPAQUE_FD);
      const image = create(
        'Image',
        c(S.image, external, 0, 1, code, width, height, 1, 1, 1, 1, LINEAR, TRANSFERS, 0, 0, 0n, 0),
      );
      const description = exported('Image', image);
      const [offset, , rowPitch] = Array.from(
        asked('vkGetImageSubresourceLayout', device, image, c(COLOR, 0, 0)),
        Number,
      );
      const toGeneral = c(S.imageBarrier, 0n, 0, ALL_ACCESS, 0, GENERAL, ~0, ~0, image, COLOR, 0, 1, 0, 1);
      submit((commands) =>
        run('vkCmdPipelineBarrier', commands, ALL_COMMANDS, ALL_COMMANDS, 0, 0, 0, 0, 0, 1, toGeneral),
      );
      const all = c(0n, 0, 0, COLOR, 0, 0, 1, 0, 0, 0, width, height, 1);
      return {
        description,
        layout: { width, height, format, offset, rowPitch },
        ...transfers(
          width * height * texelBytes,
          (commands, stage) => run('vkCmdCopyBufferToImage', commands, stage, image, GENERAL, 1, all),
          (commands, stage) => run('vkCmdCopyImageToBuffer', commands, image, GENERAL, stage, 1, all),
        ),
      };
    },

    /** A binary one. */
    semaphore() {
      const handle = create('Semaphore', c(S.semaphore, c(S.exportSemaphore, 0n, OPAQUE_FD), 0));
      return {
        handle,
        description: { type: 'opaque-fd', fd: descriptorOf('vkGetSemaphoreFdKHR', S.semaphoreFd, handle) },
      };
    },

    close() {
      for (const undo of undoing.reverse()) undo();
      run('vkDestroyCommandPool', device, pool, 0);
      run('vkDestroyDevice', device, 0);
      run('vkDestroyInstance', instance, 0);
    },
  };
}
