/** Tests and times real devices: `sh gpu-pack/run` on a bare host, and `npm run check:gpu` in a checkout. */
import { availableParallelism } from 'node:os';
import { resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { killAll } from './lanes.ts';
import { Results } from './results.ts';
import { type Stage, STAGES } from './stages.ts';

/** Each process holds a context on the GPU, and they take turns on it. */
const MOST_JOBS = 16;

const USAGE = `Usage: sh gpu-pack/run [STAGE[:SECONDS] ...] [options] [-- options of the benchmark]

The stages, with their time limits, are ${[...STAGES].map(([name, { seconds }]) => `${name}:${seconds}`).join(' ')}. The default is all.

  --device a,b    The devices, which share each stage's time. The default is cuda.
  --out FOLDER    Where to write summary.txt and log.txt. The default is gpu-results.
  --jobs N        How many processes test at once. The default is one a core, up to ${MOST_JOBS}.
  --match REGEXP  Only the tests of suite and features whose names match.
  --seed N        The fuzzer's first seed. The default is 1.`;

function whole(what: string, text: string): number {
  if (!/^[1-9]\d{0,8}$/.test(text))
    throw new Error(`${what} must be a whole number above zero, not "${text}".`);
  return Number(text);
}

function stageOf(word: string): Stage & { readonly name: string } {
  const [name, seconds] = word.split(/:(.*)/);
  const stage = STAGES.get(name);
  if (!stage) throw new Error(`There is no stage "${name}".`);
  return { ...stage, name, seconds: seconds === undefined ? stage.seconds : whole('A time limit', seconds) };
}

function readOptions(words: string[]) {
  const split = words.includes('--') ? words.indexOf('--') : words.length;
  const { values, positionals } = parseArgs({
    args: words.slice(0, split),
    allowPositionals: true,
    options: {
      device: { type: 'string', default: 'cuda' },
      out: { type: 'string', default: 'gpu-results' },
      jobs: { type: 'string', default: String(Math.min(availableParallelism(), MOST_JOBS)) },
      match: { type: 'string', default: '' },
      seed: { type: 'string', default: '1' },
      help: { type: 'boolean', short: 'h', default: false },
    },
  });
  const devices = values.device.split(',');
  if (devices.includes('') || values.out === '') throw new Error('--device and --out cannot be empty.');
  return {
    help: values.help,
    stages: (positionals.length > 0 ? positionals : [...STAGES.keys()]).map(stageOf),
    devices,
    out: resolve(values.out),
    jobs: whole('--jobs', values.jobs),
    seed: whole('--seed', values.seed),
    match: new RegExp(values.match).source,
    benchOptions: words.slice(split + 1),
  };
}

async function check({ stages, devices, out, ...options }: ReturnType<typeof readOptions>): Promise<never> {
  const commit = process.env.ISOKERNEL_COMMIT ?? 'a checkout';
  const results = new Results(
    out,
    `isokernel at ${commit}, Node ${process.versions.node}, ${options.jobs} jobs`,
  );
  const finish = (verdict: 'PASSED' | 'FAILED' | 'INTERRUPTED'): never => {
    killAll();
    console.log(`\n${results.save(verdict)}The summary and the log are in ${out}.`);
    process.exit(verdict === 'PASSED' ? 0 : 1);
  };
  for (const signal of ['SIGHUP', 'SIGINT', 'SIGTERM']) process.on(signal, () => finish('INTERRUPTED'));

  for (const { name, seconds, perDevice, run } of stages) {
    const end = performance.now() + 1000 * seconds;
    const turns = perDevice ? devices : devices.slice(0, 1);
    for (const [turn, device] of turns.entries()) {
      const start = performance.now();
      const section = results.begin(perDevice ? `${name} on ${device}` : name);
      const deadline = start + (end - start) / (turns.length - turn);
      await run({ ...options, device, deadline, section, log: (line) => results.log(line) });
      section.status += ` (${((performance.now() - start) / 1000).toFixed(0)} s)`;
      console.log(`${section.title}: ${section.status}`);
    }
  }
  return finish(results.failed ? 'FAILED' : 'PASSED');
}

let options: ReturnType<typeof readOptions>;
try {
  options = readOptions(process.argv.slice(2));
} catch (error) {
  console.error(`${(error as Error).message}\n\n${USAGE}`);
  process.exit(2);
}
if (options.help) console.log(USAGE);
else await check(options);
