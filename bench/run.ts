/** `npm run bench`. Exits nonzero if any contender fails or gives a wrong answer. */
import { type Case, fullSize, tinySize } from './case.ts';
import { saxpy } from './cases/suite.ts';
import { plainAlone } from './contenders/alone.ts';
import { type Contender, NUMBA, NUMBA_LANES, WARP, WASM } from './contenders/contender.ts';
import { startGpuJs, startJaxJs } from './contenders/libraries.ts';
import { ours, oursAwaited } from './contenders/node.ts';
import { startPeer } from './contenders/python.ts';
import { startWasm } from './contenders/wasm.ts';
import { findPython } from './environment.ts';
import { buildPackage, COMPILE_RUNS, type Start, firstCompileTime, importTime } from './first-compile.ts';
import { measure, type Measurement } from './measure.ts';
import { printOperators } from './ops/run.ts';
import { type Options, readOptions, USAGE } from './options.ts';
import { figure, heading, labelled, summary, tableHead, tableRow, toleranceRow } from './report.ts';

const PYTHON_PEERS = [
  { option: 'numba', name: NUMBA, module: 'numba_kernels' },
  { option: 'numba', name: NUMBA_LANES, module: 'numba_lanes' },
  { option: 'warp', name: WARP, module: 'warp_kernels' },
];

function fail(error: unknown, context = ''): void {
  console.error(context + (error instanceof Error ? error.message : String(error)));
  process.exitCode = 1;
}

function printFailures({ benchmark, failures }: Measurement): void {
  for (const [name, message] of failures) fail(message, `${name} failed on ${benchmark.name}: `);
}

async function printSet(
  title: string,
  cases: readonly Case[],
  contenders: readonly Contender[],
): Promise<void> {
  const entered = contenders.filter((contender) => cases.some((benchmark) => contender.has(benchmark)));
  const names = entered.map(({ name }) => name);
  const measurements: Measurement[] = [];
  console.log(`\n${tableHead(title, names)}`);
  for (const benchmark of cases) {
    const measurement = await measure(benchmark, fullSize, entered);
    measurements.push(measurement);
    console.log(tableRow(measurement, names));
    printFailures(measurement);
  }
  for (const line of summary(measurements, names)) console.log(line);
  if (names.includes(WASM))
    console.log([`With ${WASM} as ours:`, ...summary(measurements, names, WASM)].join('\n'));
}

async function printLaunchCost(contenders: readonly Contender[]): Promise<void> {
  const peers = contenders.filter((contender) => contender !== ours && contender !== plainAlone);
  const measurement = await measure(saxpy, tinySize, [ours, oursAwaited, ...peers]);
  console.log('\nOne small launch (saxpy on 16 elements), in microseconds');
  for (const [name, time] of measurement.times) console.log(labelled(name, figure(time * 1000)));
  printFailures(measurement);
}

function printCompileTimes(cases: readonly Case[], device: string): void {
  buildPackage();
  const columns: Start[] = ['first', 'second', 'text'];
  const row = (name: string, time: (start: Start) => number): void =>
    console.log(labelled(name, columns.map((start) => figure(time(start)).padStart(6)).join('')));
  console.log(
    `\nFirst compile on ${device} (fresh process, empty cache, best of ${COMPILE_RUNS}), in milliseconds: as the first kernel, as the second, and as the first without the package's bytecode`,
  );
  row('(import)', (start) => importTime(device, start));
  for (const benchmark of cases) {
    try {
      row(benchmark.name, (start) => firstCompileTime(benchmark, device, start));
    } catch (error) {
      fail(error, `The first compile of ${benchmark.name} failed: `);
    }
  }
}

async function printKernels({ sets, peers, latency }: Options): Promise<void> {
  const cases = sets.flatMap((set) => set.cases);
  const contenders = [ours];
  try {
    if (peers.includes('wasm')) contenders.push(...(await startWasm()));
    for (const { option, name, module } of PYTHON_PEERS) {
      if (peers.includes(option)) contenders.push(await startPeer(name, module, findPython()));
    }
    if (peers.includes('gpu.js')) contenders.push(await startGpuJs());
    if (peers.includes('jax-js')) contenders.push(await startJaxJs());
    if (peers.includes('js')) contenders.push(plainAlone);
    console.log(heading(contenders));
    for (const set of sets) await printSet(set.title, set.cases, contenders);
    if (latency) {
      await printLaunchCost(contenders);
      printCompileTimes(cases, process.env.ISOKERNEL_DEVICE || 'cpu');
      if (peers.includes('wasm')) printCompileTimes(cases, 'wasm');
    }
  } finally {
    for (const contender of contenders) contender.close();
  }
}

async function run(options: Options): Promise<void> {
  const { sets, peers, tolerances, help } = options;
  if (help) return console.log(USAGE);
  if (tolerances) return console.log(sets.flatMap(({ cases }) => cases.map(toleranceRow)).join('\n'));
  const kernels = sets.filter(({ title }) => title !== 'ops');
  const operators = sets.find(({ title }) => title === 'ops');
  if (kernels.length > 0) await printKernels({ ...options, sets: kernels });
  if (operators) await printOperators(operators.cases, peers, printFailures);
}

try {
  await run(readOptions());
} catch (error) {
  fail(error);
}
