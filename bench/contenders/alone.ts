/**
 * Plain JavaScript in a new process for each kernel. Beside the other libraries, V8 runs some of the same loops a third more slowly.
 */
import { type ChildProcess, fork } from 'node:child_process';
import { once } from 'node:events';
import { plainText } from '../plain.ts';
import { type Contender, type Outcome, PLAIN } from './contender.ts';

let child: ChildProcess | undefined;

async function ask<Answer>(request: object): Promise<Answer> {
  child!.send(request);
  const ended = new AbortController();
  const failed = once(child!, 'exit', ended).then(() => Promise.reject(new Error('Its process has ended.')));
  return (await Promise.race([once(child!, 'message'), failed]).finally(() => ended.abort()))[0] as Answer;
}

export const plainAlone: Contender = {
  name: PLAIN,
  description: `counted loops on one thread, in a process of their own, Node ${process.versions.node}`,
  has: () => true,
  async prepare(benchmark, inputs) {
    child?.kill();
    child = fork(new URL('../peers/plain.js', import.meta.url), { execArgv: [], serialization: 'advanced' });
    return {
      outcome: await ask<Outcome>({ text: plainText(benchmark), inputs }),
      time: (repeats, batches) => ask({ repeats, batches }),
    };
  },
  close: () => void child?.kill(),
};
