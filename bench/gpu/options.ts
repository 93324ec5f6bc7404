import { parseArgs } from 'node:util';
import { fullSize, type Scale, smallSize, tinySize } from '../case.ts';
import { choose } from '../options.ts';
import { type GpuCase, SETS } from './cases.ts';
import { OPERATORS } from './operators.ts';
import { PEERS } from './peers.ts';

export const USAGE = `Usage: npm run bench:gpu -- [options]

  --device NAME           The default is cuda.
  --only a,b              Only these kernels or operators, or "none".
  --peers a,b             What to time beside isokernel: cuda-c, numba, pytorch, or none. The default is all.
  --size full|small|tiny  The last two only show that everything runs. The default is full.
  --seconds N             Start no kernel after this long.
  --no-operations         Skip the launches, graphs and transfers, but for the copy.
  --tolerances            Print how close each answer must be, and why.

The peers need CuPy, numba-cuda and PyTorch in python3, or in the Python that ISOKERNEL_BENCH_PYTHON names.`;

const ALL = { ...SETS, operators: OPERATORS };

const SIZES: Record<string, Scale> = { full: fullSize, small: smallSize, tiny: tinySize };

export interface Options {
  readonly device: string;
  readonly sets: readonly { readonly title: string; readonly cases: readonly GpuCase[] }[];
  readonly peers: readonly string[];
  readonly scale: Scale;
  readonly seconds: number;
  readonly operations: boolean;
  readonly tolerances: boolean;
  readonly help: boolean;
}

export function readOptions(): Options {
  const { values } = parseArgs({
    options: {
      device: { type: 'string', default: 'cuda' },
      only: { type: 'string' },
      peers: { type: 'string', default: [...PEERS.keys()].join() },
      size: { type: 'string', default: 'full' },
      seconds: { type: 'string', default: 'Infinity' },
      'no-operations': { type: 'boolean', default: false },
      tolerances: { type: 'boolean', default: false },
      help: { type: 'boolean', short: 'h', default: false },
    },
  });
  const names = Object.values(ALL).flatMap((cases) => cases.map(({ name }) => name));
  const only = choose('only', values.only?.split(',') ?? names, [...names, 'none']);
  const seconds = Number(values.seconds);
  if (!(seconds > 0)) throw new Error(`--seconds takes a number above zero; not "${values.seconds}".`);
  return {
    device: values.device,
    sets: Object.entries(ALL)
      .map(([title, cases]) => ({ title, cases: cases.filter(({ name }) => only.includes(name)) }))
      .filter(({ cases }) => cases.length > 0),
    peers: choose('peers', values.peers.split(','), [...PEERS.keys(), 'none']).filter(
      (one) => one !== 'none',
    ),
    scale: SIZES[choose('size', [values.size], Object.keys(SIZES))[0]],
    seconds,
    operations: !values['no-operations'],
    tolerances: values.tolerances,
    help: values.help,
  };
}
