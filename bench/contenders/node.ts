/** The contenders that run in this process. */
import { setTimeout as sleep } from 'node:timers/promises';
import { kernel } from 'isokernel';
import type { Case } from '../case.ts';
import { plainVersion } from '../plain.ts';
import { type Contender, OURS, PLAIN, type Trial } from './contender.ts';

const IDLE_WINDOW_MILLISECONDS = 10;
const IDLE_ATTEMPTS = 300;

/** Waits until this process uses under a tenth of a core, so that no spinning worker slows the next contender. */
async function becomeIdle(): Promise<void> {
  for (let attempt = 0; attempt < IDLE_ATTEMPTS; attempt++) {
    const before = process.cpuUsage();
    await sleep(IDLE_WINDOW_MILLISECONDS);
    const { user, system } = process.cpuUsage(before);
    if ((user + system) / 1000 < IDLE_WINDOW_MILLISECONDS / 10) return;
  }
  throw new Error('Its threads keep running between launches.');
}

type Call = (...args: unknown[]) => unknown;
type Batch = (call: Call, args: unknown[], repeats: number) => void | Promise<void>;

export const blocking: Batch = (call, args, repeats) => {
  for (let repeat = 0; repeat < repeats; repeat++) call(...args);
};

const awaiting: Batch = async (call, args, repeats) => {
  for (let repeat = 0; repeat < repeats; repeat++) await call(...args);
};

function processorTime(): number {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1000;
}

const now = process.env.ISOKERNEL_BENCH_CLOCK === 'cpu' ? processorTime : () => performance.now();

export function timing(batch: (repeats: number) => void | Promise<void>): Trial['time'] {
  return async (repeats, batches) => {
    let best = Infinity;
    for (let count = 0; count < batches; count++) {
      const start = now();
      await batch(repeats);
      best = Math.min(best, (now() - start) / repeats);
    }
    await becomeIdle();
    return best;
  };
}

export function local(
  name: string,
  description: string,
  batch: Batch,
  build: (benchmark: Case) => Call,
): Contender {
  return {
    name,
    description,
    has: () => true,
    async prepare(benchmark, inputs) {
      const call = build(benchmark);
      const args = inputs.map((input) => (typeof input === 'number' ? input : input.slice()));
      const arranged = benchmark.arrange?.(...args) ?? args;
      const result = await call(...arranged);
      await becomeIdle();
      return {
        outcome: { args, result: typeof result === 'number' ? result : undefined },
        time: timing((repeats) => batch(call, arranged, repeats)),
      };
    },
    close() {},
  };
}

const compile = ({ body, precision }: Case) => (precision ? kernel(body, { precision }) : kernel(body));

const device = process.env.ISOKERNEL_DEVICE ?? 'default';

export const ours = local(OURS, `k.sync on the ${device} device, bounds safety on`, blocking, (benchmark) => {
  const compiled = compile(benchmark);
  return (...args) => compiled.sync(...args);
});

export const oursAwaited = local(`${OURS}, awaited`, 'await k()', awaiting, compile);

export const plain = local(
  PLAIN,
  `counted loops on one thread, Node ${process.versions.node}`,
  blocking,
  plainVersion,
);
