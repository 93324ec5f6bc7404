/** Other JavaScript libraries that run on the CPU. They are the benchmark's alone, and are installed when first asked for. */
import { resolveObjectURL } from 'node:buffer';
import { mkdirSync } from 'node:fs';
import { createRequire } from 'node:module';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { Worker } from 'node:worker_threads';
import { install, run, TOOLS_DIRECTORY } from '../../scripts/conda.ts';
import type { Argument, Case } from '../case.ts';
import { assertAgrees } from '../compare.ts';
import type { Contender, Outcome, Trial } from './contender.ts';
import { plain, timing } from './node.ts';

const VERSIONS = { 'gpu.js': '2.24.1', '@jax-js/jax': '0.1.25' };

/** One way to run one kernel. `finish` writes what a run gave into the arguments, and gives the kernel's result. */
interface Attempt {
  run(): unknown;
  finish(output: unknown): Promise<number | void> | number | void;
  /** Lets go of an output that is not read. */
  drop?(output: unknown): void;
  close(): unknown;
}

/** What a file in `peers` exports. */
interface Peer {
  readonly settings: readonly string[];
  has(name: string): boolean;
  start(library: unknown, name: string, args: readonly Argument[], setting: string): Promise<Attempt>;
}

/** Gives a new copy of the library at each call. The allocator of jax-js never merges free blocks, and a few kernels fill its 4 GiB. */
function load(name: keyof typeof VERSIONS): unknown {
  const folder = join(TOOLS_DIRECTORY, 'javascript');
  const packages = Object.entries(VERSIONS).map((pair) => pair.join('@'));
  install(folder, packages.join('\n'), () => {
    mkdirSync(folder);
    run('npm', ['install', '--prefix', folder, '--ignore-scripts', '--omit=optional', ...packages]);
  });
  const require = createRequire(join(folder, 'index.js'));
  for (const file of Object.keys(require.cache)) if (file.startsWith(folder)) delete require.cache[file];
  return require(name);
}

/** As much of a Web Worker as jax-js needs. It has only one thread without. */
class WebWorker {
  onmessage: ((event: { data: unknown }) => void) | undefined;
  private readonly worker: Promise<Worker>;

  constructor(url: string) {
    const start = `const port = require('node:worker_threads').parentPort, self = {};
      const postMessage = (data) => port.postMessage(data);
      port.on('message', (data) => self.onmessage({ data }));`;
    this.worker = resolveObjectURL(url)!
      .text()
      .then((source) => new Worker(start + source, { eval: true, execArgv: [] }));
    void this.worker.then((worker) => worker.on('message', (data) => this.onmessage?.({ data })));
    workers.push(this.worker);
  }

  postMessage(data: unknown): void {
    void this.worker.then((worker) => worker.postMessage(data));
  }
}

const workers: Promise<Worker>[] = [];

async function startLibrary(
  name: string,
  description: string,
  file: string,
  openLibrary: () => unknown,
): Promise<Contender> {
  const peer = (await import(new URL(`../peers/${file}`, import.meta.url).href)) as Peer;
  const open: Attempt[] = [];
  let library: unknown;

  function close(): void {
    for (const attempt of open.splice(0)) attempt.close();
    for (const worker of workers.splice(0)) void worker.then((one) => one.terminate());
  }

  async function trialOf(benchmark: Case, inputs: readonly Argument[], setting: string): Promise<Trial> {
    const args = inputs.map((input) => (typeof input === 'number' ? input : input.slice()));
    const attempt = await peer.start(library, benchmark.name, args, setting);
    open.push(attempt);
    const outcome: Outcome = { args, result: (await attempt.finish(await attempt.run())) ?? undefined };
    const time = timing(async (repeats) => {
      for (let repeat = 0; repeat < repeats; repeat++) {
        const output = await attempt.run();
        attempt.drop?.(output);
      }
    });
    return { outcome, time };
  }

  return {
    name,
    description,
    has: (benchmark) => peer.has(benchmark.name),
    /** Takes the fastest setting that gives the right answer. */
    async prepare(benchmark, inputs) {
      close();
      library = await openLibrary();
      if (peer.settings.length === 1) return trialOf(benchmark, inputs, peer.settings[0]);
      const { outcome } = await plain.prepare(benchmark, inputs);
      let [best, failure]: [{ trial: Trial; time: number }?, unknown?] = [];
      for (const setting of peer.settings) {
        try {
          const trial = await trialOf(benchmark, inputs, setting);
          assertAgrees(outcome, trial.outcome, benchmark.tolerance);
          const time = await trial.time(1, 3);
          if (!best || time < best.time) best = { trial, time };
        } catch (error) {
          console.error(
            `${name} (${setting}) is left out of ${benchmark.name}: ${String((failure = error))}`,
          );
        }
      }
      if (!best) throw failure;
      return best.trial;
    },
    close,
  };
}

export function startGpuJs(): Promise<Contender> {
  const description = `${VERSIONS['gpu.js']} on host arrays, the fastest of webasm with threads, webasm and cpu`;
  // Once, before jax-js is given a Worker: gpu.js would take that in place of Node's own threads.
  const gpu = load('gpu.js');
  return startLibrary('gpu.js', description, 'gpu-js.js', () => gpu);
}

export function startJaxJs(): Promise<Contender> {
  const scope = globalThis as { Worker?: unknown; navigator?: unknown };
  scope.Worker ??= WebWorker;
  scope.navigator ??= { hardwareConcurrency: availableParallelism() };
  const description = `${VERSIONS['@jax-js/jax']} on device arrays, jit on its wasm backend, with threads`;
  return startLibrary('jax-js', description, 'jax-js.js', async () => {
    // It looks for those as it loads.
    const jax = load('@jax-js/jax') as { init(device: string): Promise<unknown> };
    await jax.init('wasm');
    return jax;
  });
}
