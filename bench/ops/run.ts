/** Times the operators beside their peers, and says which targets are met. */
import { kernel, parallel } from 'isokernel';
import { type Case, fullSize } from '../case.ts';
import { type Contender, OURS } from '../contenders/contender.ts';
import { blocking, local } from '../contenders/node.ts';
import { startPeer } from '../contenders/python.ts';
import { findOperatorsPython } from '../environment.ts';
import { measure, type Measurement } from '../measure.ts';
import { labelled, tableHead, tableRow, times } from '../report.ts';
import { BUILT_IN, COPY, NUMPY, type OperatorCase, PYTORCH } from './case.ts';

const PYTHON_PEERS = [
  { option: 'numpy', name: NUMPY, module: 'numpy_ops' },
  { option: 'pytorch', name: PYTORCH, module: 'pytorch_ops' },
];

/** Binds the arguments at the first call, which is not timed. */
function bound(name: string, description: string, binderOf: (one: OperatorCase) => unknown): Contender {
  const contender = local(name, description, blocking, (benchmark) => {
    const bind = binderOf(benchmark as OperatorCase) as (...args: unknown[]) => () => unknown;
    let call: (() => unknown) | undefined;
    return (...args) => (call ??= bind(...args))();
  });
  return { ...contender, has: (benchmark) => binderOf(benchmark as OperatorCase) !== undefined };
}

const copy = kernel((from: Float32Array, to: Float32Array) => {
  for (const i of parallel(from.length)) to[i] = from[i];
});

const copying = (bytes: number) => () => {
  const [from, to] = [0, 1].map((value) => new Float32Array(bytes / 8).fill(value));
  return () => copy.sync(from, to);
};

function verdicts({ benchmark, times: measured }: Measurement): string[] {
  return Object.entries((benchmark as OperatorCase).targets).map(([peer, least]) => {
    const ratio = measured.get(peer)! / measured.get(OURS)!;
    const verdict = Number.isNaN(ratio)
      ? 'not measured'
      : `${times(ratio)}, ${ratio >= least ? 'met' : 'MISSED'}`;
    return labelled(benchmark.name, `${benchmark.size}: ${times(least)} ${peer}: ${verdict}`);
  });
}

/** The first Python peer that has a case gives the answer that the others must agree with. */
export async function printOperators(
  cases: readonly Case[],
  peers: readonly string[],
  printFailures: (measurement: Measurement) => void,
): Promise<void> {
  const python: Contender[] = [];
  try {
    for (const { option, name, module } of PYTHON_PEERS)
      if (peers.includes(option))
        python.push(await startPeer(name, module, findOperatorsPython(), { server: 'peers/serve_ops.py' }));
    const contenders = [
      bound(OURS, 'op.sync on typed arrays, on the default device', ({ body }) => body),
      ...python,
      ...(peers.includes('js') ? [bound(BUILT_IN, "JavaScript's own method", ({ builtIn }) => builtIn)] : []),
      {
        ...bound(
          COPY,
          'a kernel that reads and writes as many bytes',
          ({ bytes }) => bytes && copying(bytes),
        ),
        yardstick: true,
      },
    ].filter((contender) => cases.some((one) => contender.has(one)));
    const names = contenders.map(({ name }) => name);
    console.log(`\n${contenders.map(({ name, description }) => labelled(name, description)).join('\n')}`);
    console.log(`\n${tableHead('operators', names)}`);
    const targets: string[] = [];
    for (const benchmark of cases) {
      const reference = python.find((peer) => peer.has(benchmark));
      if (!reference)
        throw new Error(`${benchmark.name} is checked against NumPy or PyTorch. Add it to --peers.`);
      const measurement = await measure(benchmark, fullSize, contenders, reference);
      console.log(tableRow(measurement, names));
      printFailures(measurement);
      targets.push(...verdicts(measurement));
    }
    if (targets.length > 0) console.log(`\nTargets\n${targets.join('\n')}`);
  } finally {
    for (const peer of python) peer.close();
  }
}
