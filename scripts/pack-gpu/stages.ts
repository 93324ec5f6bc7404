import { type Job, type Lane, runJob, runLane, type Unfinished } from './lanes.ts';
import type { Section } from './results.ts';

export interface Context {
  readonly device: string;
  /** By `performance.now()`. */
  readonly deadline: number;
  readonly jobs: number;
  readonly seed: number;
  /** Only the tests whose names match. */
  readonly match: string;
  readonly benchOptions: readonly string[];
  readonly section: Section;
  log(line: string): void;
}

export interface Stage {
  /** The default time limit. Together they leave room within ten minutes. */
  readonly seconds: number;
  readonly perDevice: boolean;
  run(context: Context): Promise<void>;
}

/** Each lane of the fuzzer has this many seeds to itself, far more than it can get through. */
const SEEDS_A_LANE = 1_000_000;
const SHRINK_SECONDS = 10;
/** A random program takes well under a second, so one that is still running after this long has hung. */
const HANG_SECONDS = 30;
/** The benchmark starts no new kernel this close to its limit, so that it can still sum up. */
const BENCH_MARGIN_SECONDS = 30;

const script = (file: string, ...args: (string | number)[]): Job => ({
  args: ['--import', 'tsx', file, ...args.map(String)],
});

/** A stage whose whole output belongs in the summary. */
async function report({ section, deadline, log }: Context, job: Job): Promise<void> {
  const ending = await runJob(job, deadline, (line) => {
    log(line);
    section.lines.push(line);
  });
  section.status = ending === 'ok' ? 'done' : 'failed';
  if (ending !== 'ok')
    section.failures.push(ending === 'late' ? 'It ran out of time.' : `It ended with ${ending}.`);
}

/** Runs a lane on each core, and gives what was cut short. A lane's `label` starts each of its failures. */
async function spread(
  { section, deadline, jobs, log }: Context,
  patterns: Pick<Lane, 'start' | 'reason'>,
  job: (lane: number, after: number | undefined) => Job,
  label: (lane: number) => string = () => '',
): Promise<Unfinished[]> {
  const counts = { passed: 0, skipped: 0 };
  const count = (): void => {
    const skipped = counts.skipped > 0 ? `, ${counts.skipped} skipped` : '';
    section.status = `${counts.passed} passed, ${section.failures.length} failed${skipped}`;
  };
  const laneOf = (lane: number): Lane => ({
    ...patterns,
    job: (after) => job(lane, after),
    log: (line) => log(`[${lane}] ${line}`),
    passed(skipped) {
      counts[skipped ? 'skipped' : 'passed']++;
      count();
    },
    failed(what) {
      log(`FAILED ${label(lane)}${what}`);
      section.failures.push(label(lane) + what);
      count();
    },
  });
  const ends = await Promise.all(Array.from({ length: jobs }, (_, lane) => runLane(laneOf(lane), deadline)));
  count();
  if (counts.passed + section.failures.length === 0) section.failures.push('Nothing was tested.');
  return ends.filter((end) => end !== undefined);
}

const cutShort = ({ name = 'Starting', seconds }: Unfinished): string =>
  `${name}: time ran out after ${seconds.toFixed(0)} s of it`;

/** `suites` tells `share.js` which tests to declare. */
async function suite(context: Context, suites: 'core' | 'features'): Promise<void> {
  const { device, jobs, match, section } = context;
  const patterns = { start: /^Test (?<number>\d+): (?<name>.*)/, reason: /^(?:Reason: |(?=\w*Error: ))(.*)/ };
  const unfinished = await spread(context, patterns, (lane, after = lane - jobs) => ({
    args: [
      'node_modules/vitest/vitest.mjs',
      'run',
      '--config',
      'scripts/pack-gpu/vitest.config.ts',
      `-t=${match}`,
    ],
    env: { ISOKERNEL_SHARE: JSON.stringify({ device, suites, first: after + jobs, step: jobs }) },
  }));
  section.failures.push(...unfinished.map(cutShort));
  if (unfinished.length > 0) section.status += ', and the rest did not run';
}

/** It goes on until its time is up. */
async function fuzz(context: Context): Promise<void> {
  const { device, seed, section } = context;
  const patterns = { start: /^(?<name>Seed (?<number>\d+))$/, reason: /^(?:Seed \d+: |(?=\w*Error: ))(.*)/ };
  const options = [
    '--device',
    device,
    '--count',
    SEEDS_A_LANE,
    '--shrink-seconds',
    SHRINK_SECONDS,
    '--verbose',
  ];
  const kindOf = (lane: number): string[] => (lane % 4 === 3 ? ['--grids'] : []);
  const unfinished = await spread(
    context,
    patterns,
    (lane, after) =>
      script(
        'test/fuzz/run.js',
        '--seed',
        after === undefined ? seed + lane * SEEDS_A_LANE : after + 1,
        ...options,
        ...kindOf(lane),
      ),
    (lane) => [...kindOf(lane), ''].join(' '),
  );
  section.failures.push(...unfinished.filter(({ seconds }) => seconds > HANG_SECONDS).map(cutShort));
}

function bench(context: Context): Promise<void> {
  const { device, deadline, benchOptions } = context;
  const left = (deadline - performance.now()) / 1000;
  const seconds = Math.ceil(Math.max(left / 2, left - BENCH_MARGIN_SECONDS));
  return report(
    context,
    script('bench/gpu/run.ts', '--device', device, '--seconds', seconds, ...benchOptions),
  );
}

export const STAGES = new Map<string, Stage>([
  [
    'devices',
    {
      seconds: 30,
      perDevice: false,
      run: (context) => report(context, script('src/cli/main.ts', 'devices')),
    },
  ],
  ['suite', { seconds: 120, perDevice: true, run: (context) => suite(context, 'core') }],
  ['features', { seconds: 90, perDevice: true, run: (context) => suite(context, 'features') }],
  ['fuzz', { seconds: 40, perDevice: true, run: fuzz }],
  ['bench', { seconds: 290, perDevice: true, run: bench }],
]);
