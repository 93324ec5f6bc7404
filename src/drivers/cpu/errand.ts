/** Runs the awaited launches that may be long on a thread of their own, so that the event loop goes on. */
import { type Artifact, type Entry, INTERRUPTED, type Started } from '../../device/artifact.ts';
import { bytesOf } from '../../device/bytes.ts';
import { koffi } from '../koffi.ts';
import { isMainThread, pin, unpin } from '../system.ts';
import { ERRAND } from './errand-source.ts';
import { interruption } from './interrupts.ts';
import { LearntPace, LONG } from './pace.ts';
import type { Errands, Pool } from './pool.ts';

/** In microseconds. The process cannot exit during one wait. */
const SLICE = 50_000;

/** An entry as native code sees it. */
export interface Callee {
  /** That of its library. */
  readonly path: string;
  address(): unknown;
  /** Whether it takes the arrays as one table. */
  readonly takesTable: boolean;
}

/** In milliseconds, to copy a byte to fresh pages and back. */
const BYTE_TIME = 5e-7;

/** Gives an array what a launch made of its copy. The elements that are no longer as `before` keep the program's values. */
function writeBack(array: ArrayBufferView, copy: Uint8Array, before: Uint8Array | undefined): void {
  const [bytes, size] = [bytesOf(array), (array as Uint8Array).BYTES_PER_ELEMENT];
  if (before && Buffer.compare(bytes, before) !== 0)
    for (let at = 0; at < bytes.length; at += size) {
      let isChanged = false;
      for (let n = at; n < at + size; n++) isChanged ||= bytes[n] !== before[n];
      if (isChanged) for (let n = at; n < at + size; n++) copy[n] = bytes[n];
    }
  bytes.set(copy);
}

/**
 * The latest wait of a launch that has been finished. After a blocking call it lasts until the event loop turns, and koffi
 * allows a process only 256 such calls, so no other is made before then.
 */
let lingering: Promise<void> | undefined;

async function whenDone({ wait }: Errands, errand: Int32Array): Promise<void> {
  await lingering;
  while (!Atomics.load(errand, ERRAND.done))
    await new Promise((resolve) => wait.async(errand, SLICE, resolve));
}

/** Gives the entry `start` and `pace`. */
export function withErrands(entry: Entry, artifact: Artifact, callee: Callee, pool: Pool): Entry {
  const pace = new LearntPace(artifact.outputs);
  let address: unknown;

  function runHere(exchange: Float64Array, arrays: readonly ArrayBufferView[]): number {
    const start = performance.now();
    const status = entry(exchange, ...arrays);
    pace.learn(exchange, performance.now() - start);
    return status;
  }

  function start(
    exchange: Float64Array,
    arrays: readonly ArrayBufferView[],
    lent: readonly boolean[],
  ): number | Started {
    // Nothing can keep the memory of an array that its owner transfers or shrinks, so the other thread gets a copy.
    const copyTime = arrays.reduce(
      (sum, { byteLength }, n) => sum + (lent[n] ? byteLength * BYTE_TIME : 0),
      0,
    );
    // A worker thread can be terminated, and all its memory freed under the launch.
    const errands =
      !pace.admits(exchange) && copyTime <= pace.allowance(exchange) && isMainThread() && pool.errands;
    if (!errands) return runHere(exchange, arrays);
    const copies = arrays.map((array, n) => (lent[n] ? bytesOf(array).slice() : array));
    // Later calls put their inputs in the exchange while they wait.
    const [errand, own] = [new Int32Array(ERRAND.words), exchange.slice()];
    const args = [own, ...(callee.takesTable ? [BigUint64Array.from(copies, koffi.address)] : copies)];
    if (!errands.start(errand, (address ??= callee.address()), args, args.length))
      return runHere(exchange, arrays);

    const returns = (n: number): boolean => lent[n] && artifact.arrays[n].written;
    const conclude = (blocked: boolean, before: readonly (Uint8Array | undefined)[] = []): number => {
      // This also keeps the arguments from the collector until now.
      exchange.set(args[0] as Float64Array);
      arrays.forEach((array, n) => {
        const isIntact = array.byteLength > 0 && array.byteLength === copies[n].byteLength;
        if (returns(n) && isIntact) writeBack(array, copies[n] as Uint8Array, before[n]);
      });
      pace.learn(exchange, errand[ERRAND.microseconds] / 1000);
      if (errand[ERRAND.status] === INTERRUPTED) throw interruption(blocked);
      return errand[ERRAND.status];
    };
    if (!pace.wasLong && errands.wait(errand, 1000 * LONG)) return conclude(true);
    const before = arrays.map((array, n) => (returns(n) ? bytesOf(array).slice() : undefined));
    const pinned = pin(callee.path);
    let wake!: () => void;
    const ready = new Promise<void>((resolve) => (wake = resolve));
    // If koffi cannot wait, `finish` must, as the other thread is using the arrays.
    const waiting = whenDone(errands, errand).then(wake, wake);
    return {
      ready,
      finish() {
        lingering = waiting;
        wake();
        const blocked = !errands.wait(errand, 0);
        while (!errands.wait(errand, SLICE));
        unpin(pinned);
        return conclude(blocked, before);
      },
    };
  }

  return Object.assign(entry, { start, pace });
}
