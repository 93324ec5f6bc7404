/** Starts a thread from text: as a Web Worker in an isolated page, and with `worker_threads` where that exists. */
import type * as NodeThreads from 'node:worker_threads';

export interface Thread {
  stop(): void;
  /** In Node: whether it keeps the process alive. At first it does not. */
  hold?(isHeld: boolean): void;
}

/** `onMessage` hears what the thread posts, and `onFailure` that the thread could not start or has died. */
export type Spawn = (pool: string, data: object, onMessage: () => void, onFailure: () => void) => Thread;

interface WebWorker {
  postMessage(data: object): void;
  addEventListener(type: 'message' | 'error', listener: () => void): void;
  terminate(): void;
}

interface Scope {
  readonly process?: { getBuiltinModule?(name: string): unknown; listenerCount?(event: string): number };
  readonly crossOriginIsolated?: boolean;
  readonly Worker?: new (url: string) => WebWorker;
  readonly navigator?: { readonly hardwareConcurrency?: number };
}

const scope = globalThis as Scope;

/** A worker's whole script. It is given `{ buffer, memory, seat }`. */
const workerSource = (pool: string): string => `${pool}
const start = ({ buffer, memory, seat }, port) => pool(buffer, memory, { mayWait: true, recruit() {} }, seat, port);
if (typeof require === 'function') {
  const { workerData, parentPort } = require('worker_threads');
  start(workerData, parentPort);
} else self.onmessage = ({ data }) => start(data, self);`;

const spawnInNode: Spawn = (pool, workerData, onMessage, onFailure) => {
  const { Worker } = scope.process!.getBuiltinModule!('worker_threads') as typeof NodeThreads;
  // The program's loaders and preloaded modules would only slow its start.
  const worker = new Worker(workerSource(pool), { eval: true, workerData, execArgv: [], env: {} });
  worker.on('message', onMessage).on('error', onFailure).unref();
  return { stop: () => void worker.terminate(), hold: (isHeld) => (isHeld ? worker.ref() : worker.unref()) };
};

let url: string | undefined;

const spawnOnWeb: Spawn = (pool, data, onMessage, onFailure) => {
  url ??= URL.createObjectURL(new Blob([workerSource(pool)], { type: 'text/javascript' }));
  const worker = new scope.Worker!(url);
  worker.addEventListener('message', onMessage);
  worker.addEventListener('error', onFailure);
  worker.postMessage(data);
  return { stop: () => worker.terminate() };
};

/** Undefined where threads cannot share memory, as in a page that is not cross-origin isolated. */
export function findSpawn(): Spawn | undefined {
  if (typeof SharedArrayBuffer === 'undefined') return undefined;
  if (scope.crossOriginIsolated && scope.Worker) return spawnOnWeb;
  return scope.process?.getBuiltinModule && spawnInNode;
}

export const countCores = (): number => scope.navigator?.hardwareConcurrency || 1;

/** True if Ctrl-C would not end the process, and only the event loop can tell the program of it. */
export const listensForInterrupt = (): boolean => !!scope.process?.listenerCount?.('SIGINT');

/** False on a page's main thread. */
export function mayWait(): boolean {
  try {
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 1, 0);
    return true;
  } catch {
    return false;
  }
}
