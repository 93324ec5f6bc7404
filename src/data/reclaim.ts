/** Gives back the memory of arrays that were dropped without `free`. */
import type { Contents } from './contents.ts';

/** V8 looks for garbage once this much more memory hangs on its objects. */
const BALLAST_BYTES = 2 ** 26;

const ballasts = new WeakMap<object, ArrayBuffer>();
let unseenBytes = 0;

/**
 * The garbage collector cannot see a device's memory, so a loop that drops arrays could fill it before a collection
 * is due. A buffer that is never touched takes no real memory, and tells the collector how much the pools have grown.
 */
function weigh(contents: Contents): void {
  unseenBytes += contents.allocation.block.bytes;
  if (unseenBytes < BALLAST_BYTES) return;
  unseenBytes = 0;
  ballasts.set(contents, new ArrayBuffer(BALLAST_BYTES));
}

function reclaimerOf({ engine, allocation }: Contents): () => void {
  return () => engine.tidy(() => engine.pool.free(allocation));
}

/** Finalisers run only between tasks of the event loop, so this must not keep a managed block from the collector. */
function accountantOf({ engine: { pool }, allocation: { block, counted } }: Contents): () => void {
  return pool.forget.bind(pool, block.bytes, counted);
}

export function watch(owner: object, contents: Contents): void {
  const { block, fresh } = contents.allocation;
  if (fresh && !block.managed) weigh(contents);
  contents.engine.finalisers.register(
    owner,
    block.managed ? accountantOf(contents) : reclaimerOf(contents),
    contents,
  );
}

export const unwatch = (contents: Contents): boolean => contents.engine.finalisers.unregister(contents);
