/** A peer in a Python child process. Requests and replies are JSON lines, and arrays travel as files. */
import { spawn } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import type { Argument, Case } from '../case.ts';
import { BENCH_DIRECTORY, CACHE_DIRECTORY } from '../paths.ts';
import type { Contender } from './contender.ts';

const pythonName = ({ name }: Case): string => name.replaceAll('-', '_');

function readLike(input: Argument, file: string): Argument {
  if (typeof input === 'number') return input;
  const output = input.slice();
  new Uint8Array(output.buffer).set(readFileSync(file));
  return output;
}

export interface Peer extends Contender {
  /** Calls a method of the server. */
  ask<Reply>(command: string, parameters?: object): Promise<Reply>;
}

export async function startPeer(
  name: string,
  module: string,
  python: string,
  { server = 'peers/serve.py', signal }: { server?: string; signal?: AbortSignal } = {},
): Promise<Peer> {
  const child = spawn(python, [join(BENCH_DIRECTORY, server), module], {
    stdio: ['pipe', 'pipe', 'inherit'],
    signal,
    killSignal: 'SIGKILL',
    env: {
      WARP_CACHE_PATH: join(CACHE_DIRECTORY, 'warp'),
      ...process.env,
      // OpenBLAS then picks the kernels of the processor. Those of an older one can take twice as long.
      OPENBLAS_CORETYPE: undefined,
    },
  });
  // A child that has died shows as the end of its replies.
  child.stdin.on('error', () => {});
  await new Promise((resolve, reject) => {
    child.once('spawn', resolve);
    child.once('error', (error) => reject(new Error(`Cannot run ${python}: ${error.message}`)));
  });
  const replies = createInterface({ input: child.stdout })[Symbol.asyncIterator]();

  async function ask<Reply>(command: string, parameters: object = {}): Promise<Reply> {
    child.stdin.write(`${JSON.stringify({ command, ...parameters })}\n`);
    const line = await replies.next();
    if (line.done) throw new Error(`${name} stopped. Its own output says why: a package may be missing.`);
    const reply = JSON.parse(line.value) as { value: Reply; error?: string };
    if (reply.error !== undefined) throw new Error(reply.error);
    return reply.value;
  }

  const { description, kernels } = await ask<{ description: string; kernels: string[] }>('describe');
  return {
    name,
    description,
    ask,
    has: (benchmark) => kernels.includes(pythonName(benchmark)),
    async prepare(benchmark, inputs) {
      const directory = mkdtempSync(join(tmpdir(), 'isokernel-bench-'));
      const fileOf = (position: number): string => join(directory, String(position));
      try {
        const described = inputs.map((input, position) => {
          if (typeof input === 'number') return input;
          writeFileSync(fileOf(position), input);
          return { file: fileOf(position), dtype: input.constructor.name.replace('Array', '').toLowerCase() };
        });
        const result = await ask<number | null>('prepare', {
          kernel: pythonName(benchmark),
          inputs: described,
        });
        const args = inputs.map((input, position) => readLike(input, fileOf(position)));
        return {
          outcome: { args, result: result ?? undefined },
          time: (repeats, batches) => ask<number>('time', { repeats, batches }),
        };
      } finally {
        rmSync(directory, { recursive: true });
      }
    },
    close() {
      child.stdin.end();
    },
  };
}
