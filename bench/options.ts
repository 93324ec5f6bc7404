import { parseArgs } from 'node:util';
import type { Case } from './case.ts';
import { applied } from './cases/applied.ts';
import { everyday } from './cases/everyday.ts';
import { suite } from './cases/suite.ts';
import { wider } from './cases/wider.ts';
import { linear } from './ops/linear.ts';
import { primitives } from './ops/primitives.ts';

export const USAGE = `Usage: npm run bench -- [options]

  --set NAME              What to time: suite, wider, applied, everyday, ops or all.
                          The default is suite, or all with --only.
  --only a,b              Only these kernels or operators.
  --size TEXT             Only the sizes whose label holds this.
  --peers a,b             What to time beside isokernel: wasm, numba, warp, gpu.js, jax-js, js, numpy, pytorch, or none.
                          The default is all.
  --no-latency            Skip the launch cost and the first-compile times.
  --tolerances            Print how close each answer must be, and why.

ISOKERNEL_BENCH_CLOCK=cpu times the kernels by processor time. Use it with \`taskset -c 0\` on a busy machine.
ISOKERNEL_BENCH_PYTHON names a Python with the packages in bench/environment.ts. Without it, they are installed
under ~/.cache/isokernel-tools, as gpu.js and jax-js are from npm.`;

const PEERS = ['wasm', 'numba', 'warp', 'gpu.js', 'jax-js', 'js', 'numpy', 'pytorch'];
const SETS = { suite, wider, applied, everyday, ops: [...primitives, ...linear] };

export interface Options {
  readonly sets: readonly { readonly title: string; readonly cases: readonly Case[] }[];
  readonly peers: readonly string[];
  readonly latency: boolean;
  readonly tolerances: boolean;
  readonly help: boolean;
}

export function choose(option: string, chosen: string[], allowed: readonly string[]): string[] {
  const unknown = chosen.find((name) => !allowed.includes(name));
  if (unknown !== undefined) throw new Error(`--${option} takes ${allowed.join(', ')}; not "${unknown}".`);
  return chosen;
}

export function readOptions(): Options {
  const { values } = parseArgs({
    options: {
      set: { type: 'string' },
      size: { type: 'string', default: '' },
      only: { type: 'string' },
      peers: { type: 'string', default: PEERS.join() },
      'no-latency': { type: 'boolean', default: false },
      tolerances: { type: 'boolean', default: false },
      help: { type: 'boolean', short: 'h', default: false },
    },
  });
  const [set] = choose('set', [values.set ?? (values.only ? 'all' : 'suite')], [...Object.keys(SETS), 'all']);
  const sets = Object.entries<readonly Case[]>(SETS).filter(([title]) => set === 'all' || set === title);
  const names = [...new Set(sets.flatMap(([, cases]) => cases.map(({ name }) => name)))];
  const only = choose('only', values.only?.split(',') ?? names, names);
  return {
    sets: sets
      .map(([title, cases]) => ({
        title,
        cases: cases.filter(({ name, size }) => only.includes(name) && size.includes(values.size)),
      }))
      .filter(({ cases }) => cases.length > 0),
    peers: choose('peers', values.peers.split(','), [...PEERS, 'none']),
    latency: !values['no-latency'],
    tolerances: values.tolerances,
    help: values.help,
  };
}
