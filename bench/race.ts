import type { Device } from 'isokernel';

const CALLS = 4;

/** The best milliseconds a launch of each side. They take turns, so that a noisy moment does not fall on one alone. */
export async function race(
  device: Device,
  launches: readonly (() => void)[],
  rounds: number,
): Promise<number[]> {
  const best = launches.map(() => Infinity);
  for (let round = 0; round < rounds; round++) {
    for (const [n, launch] of launches.entries()) {
      // The other side has emptied the caches.
      launch();
      await device.sync();
      const start = performance.now();
      for (let call = 0; call < CALLS; call++) launch();
      await device.sync();
      best[n] = Math.min(best[n], (performance.now() - start) / CALLS);
    }
  }
  return best;
}
