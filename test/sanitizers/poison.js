/**
 * Poisons the memory on both sides of each array for the length of a launch on `cpu`. AddressSanitizer knows only where
 * a buffer ends, and an array is often a part of one: a subarray, a block of the device's pool, a field of structs.
 */
import { createRequire } from 'node:module';

const koffi = createRequire(import.meta.url)('koffi');

/** Wider than any vector, or row of a tile. */
const EDGE_BYTES = 4096;

const ENTRIES = ['isokernel_main', 'isokernel_spread'];

const { load } = koffi;
let regions;

/** Found at the first launch, as isokernel configures koffi before anything is loaded. */
const marker = (name) =>
  (regions ??= Object.fromEntries(
    ['poison', 'unpoison'].map((verb) => [
      verb,
      load(null).func(`void __asan_${verb}_memory_region(uintptr_t, size_t)`),
    ]),
  ))[name];

function mark(verb, views, edge) {
  for (const { buffer, byteOffset, byteLength } of views) {
    const from = Math.max(0, byteOffset - edge);
    const to = Math.min(buffer.byteLength, byteOffset + byteLength + edge);
    if (to > from) marker(verb)(koffi.address(new Uint8Array(buffer)) + BigInt(from), to - from);
  }
}

const poisoning =
  (entry) =>
  (...args) => {
    const views = args.flat();
    mark('poison', views, EDGE_BYTES);
    mark('unpoison', views, 0);
    try {
      return entry(...args);
    } finally {
      mark('unpoison', views, EDGE_BYTES);
    }
  };

koffi.load = (...args) => {
  const library = load(...args);
  const func = (name, ...types) => {
    // Without it, every launch is one call, and none is started on a thread of its own.
    if (name.includes('isokernel_start')) throw new Error('It is hidden.');
    const entry = library.func(name, ...types);
    return ENTRIES.includes(name) ? poisoning(entry) : entry;
  };
  return Object.create(library, { func: { value: func } });
};
