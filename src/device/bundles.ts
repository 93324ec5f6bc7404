/** Queues a dispatch that has more arrays than the device can bind. `Dispatch.bundle` says how they are passed. */
import { DeviceError } from '../diagnostics/errors.ts';
import { showBytes } from '../diagnostics/sizes.ts';
import type { BufferUse, Dispatch } from './plan.ts';
import type { Block, Queue } from './queue.ts';

type BlockOf = (use: BufferUse) => Block;

/** For a module, which cannot compile code that binds the mapping. */
export const copiesMapping = ({ bundle, buffers }: Dispatch, name: string): DeviceError =>
  new DeviceError(
    `A loop uses ${buffers.length - 1 + bundle!.length} buffers, and this module's code binds ${buffers.length}. ` +
      `It would copy \`${name}\`, which is a mapping of external memory.\n  Pass an array of the device's own, or split the loop.`,
  );

/** `limit` is the most that the device binds as one buffer. */
export function bundleBytes({ bundle = [], buffers }: Dispatch, blockOf: BlockOf, limit: number): number {
  const bytes = bundle.reduce((sum, use) => sum + blockOf(use).bytes, 0);
  if (bytes <= limit) return bytes;
  throw new DeviceError(
    `A loop uses ${buffers.length - 1 + bundle.length} buffers, and this device binds ${buffers.length}. So ${bundle.length} ` +
      `must share one, which would have ${showBytes(bytes)}, and the limit is ${showBytes(limit)}.\n` +
      '  Split the loop into several that use fewer arrays.',
  );
}

/** Copies the arrays into the bundle and their places into `parameters`, calls `queueIt`, and copies back. */
export function withBundle(
  queue: Queue,
  { bundle = [], buffers, words }: Dispatch,
  blockOf: BlockOf,
  parameters: Uint32Array,
  queueIt: () => void,
): void {
  const shared = blockOf(buffers.at(-1)!);
  const starts = parameters.subarray(words - bundle.length);
  bundle.reduce((offset, use, n) => {
    const block = blockOf(use);
    starts[n] = offset / 4;
    queue.copy(shared, offset, block, 0, block.bytes);
    return offset + block.bytes;
  }, 0);
  queueIt();
  bundle.forEach((use, n) => {
    if (use.written) queue.copy(blockOf(use), 0, shared, 4 * starts[n], blockOf(use).bytes);
  });
}
