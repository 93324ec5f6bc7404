/** isokernel for a page that never opens a device, and so has only the core. Every kernel runs on the default device. */
import { kernel as unpinned } from 'isokernel-itself';

export * from 'isokernel-itself';

export function kernel(fn, options) {
  const made = unpinned(fn, options);
  return Object.assign(made, { on: () => made });
}

export const openDevice = async () => ({ capabilities: { f64: true, ieee: true } });
