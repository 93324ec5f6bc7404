/** What the process holds, once garbage has been collected and finalisers have run. It reads Linux's `/proc`. */
import { readdirSync, readFileSync } from 'node:fs';
import { setTimeout } from 'node:timers/promises';
import koffi from 'koffi';
import { collect } from '../memory/collect.js';

/** Found at its first use, as isokernel configures koffi before anything is loaded. */
let mallinfo;

/** The bytes in use in the C heap, mapped and not. Unlike the resident size, it falls as soon as they are freed. */
function allocated() {
  mallinfo ??= koffi.load(null).func('mallinfo2', koffi.struct({ counts: koffi.array('size_t', 10) }), []);
  const { counts } = mallinfo();
  return Number(counts[4] + counts[7]);
}

/** How much each may grow over the measured half of a run. V8 adds about a MiB of code as it optimises the compiler. */
export const ALLOWANCES = {
  heap: 2 ** 21,
  malloc: 2 ** 21,
  resident: 2 ** 26,
  device: 0,
  threads: 0,
  descriptors: 0,
  libraries: 0,
};

const threads = () => readdirSync('/proc/self/task').length;

/** `before` is an earlier result. Threads that were told to stop get five seconds to come down to it. */
export async function holdings(device, before) {
  for (let look = 0; look < 100 && threads() > before?.threads; look++) await setTimeout(50);
  // A finaliser may queue a release, and that may drop more. Dawn frees what was collected some rounds later still.
  for (let round = 0; round < (device.name === 'webgpu' ? 8 : 3); round++) {
    await collect();
    await device.sync();
  }
  const { heapUsed, rss } = process.memoryUsage();
  return {
    heap: heapUsed,
    malloc: allocated(),
    resident: rss,
    device: device.memory().used,
    threads: threads(),
    descriptors: readdirSync('/proc/self/fd').length,
    libraries: new Set(readFileSync('/proc/self/maps', 'utf8').match(/ r-xp .* \/.*/g)).size,
  };
}
