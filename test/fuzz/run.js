/** Long runs of the fuzzer. Each program has a seed of its own, so `--seed N --count 1` repeats a failure. */
import { openDevice } from 'isokernel';
import { parseArgs } from 'node:util';
import { fuzz } from './fuzz.js';
import { fuzzGrid } from './grids.js';
import { fuzzLoader, loaderSubject } from './loader.js';
import { broadSubject, moduleSubject } from './module-subjects.js';
import { fuzzMutant } from './mutants.js';
import { report } from './report.js';
import { deviceSubject } from './subject.js';
import { fuzzTree } from './trees.js';

const USAGE = `Usage: npx tsx test/fuzz/run.js [options]
  --seed N            the first seed (default: random)
  --count N           how many programs (default: 1000)
  --device NAME       the device to test (default: cpu)
  --structs           mix in arrays of structs: views, methods, references, nested and vector fields
  --groups            mix in groups of many steps
  --grids             make stencils and loops along rows, which are not shrunk
  --module            build each program into a module, from samples of one element
  --relies LEVEL      compile as for a module's broader variants: proofs or types
  --trees             make layout trees and loops over their fields, likewise
  --mutants           edit the conformance programs, likewise
  --loader            damage a module's file, and load it on js, wasm or cpu
  --keep-going        go on after a failure
  --shrink-seconds N  the most time to spend shrinking each failure (default: 120)
  --verbose           print each seed before it runs, to find one that crashes or hangs`;

function stop(message) {
  console.error(`${message}\n${USAGE}`);
  process.exit(2);
}

function readOptions() {
  try {
    return parseArgs({
      options: {
        seed: { type: 'string', default: String(Math.floor(Math.random() * 1e9)) },
        count: { type: 'string', default: '1000' },
        device: { type: 'string', default: 'cpu' },
        structs: { type: 'boolean', default: false },
        groups: { type: 'boolean', default: false },
        grids: { type: 'boolean', default: false },
        module: { type: 'boolean', default: false },
        relies: { type: 'string' },
        trees: { type: 'boolean', default: false },
        mutants: { type: 'boolean', default: false },
        loader: { type: 'boolean', default: false },
        'keep-going': { type: 'boolean', default: false },
        'shrink-seconds': { type: 'string', default: '120' },
        verbose: { type: 'boolean', default: false },
      },
    }).values;
  } catch (error) {
    return stop(error.message);
  }
}

const options = readOptions();
const [first, count, shrinkSeconds] = ['seed', 'count', 'shrink-seconds'].map((name) =>
  /^\d+$/.test(options[name]) ? Number(options[name]) : stop(`--${name} takes a whole number.`),
);

const ofKernels = options.module ? moduleSubject : options.relies ? broadSubject : deviceSubject;
const [open, unshrunk] = options.loader
  ? [loaderSubject, fuzzLoader]
  : options.trees || options.mutants
    ? [(name) => openDevice(name), options.trees ? fuzzTree : fuzzMutant]
    : [ofKernels, options.grids && fuzzGrid];
const subject = await open(options.device, options.relies);
const totals = { programs: 0, compared: 0, faulting: 0, folded: 0 };
const failed = [];
console.log(`Seeds ${first} to ${first + count - 1} on ${options.device}`);
for (let seed = first; seed < first + count; seed++) {
  if (options.verbose) console.log(`Seed ${seed}`);
  const outcome = await (unshrunk ? unshrunk(subject, seed) : fuzz(subject, seed, shrinkSeconds, options));
  totals.programs++;
  totals.compared += outcome.compared;
  totals.faulting += outcome.faulting;
  totals.folded += outcome.folded ?? 0;
  if (!outcome.failure) continue;
  failed.push(seed);
  console.log(`\n${unshrunk ? `Seed ${seed}: ${outcome.failure}` : await report(outcome)}`);
  if (!options['keep-going']) break;
}
console.log(
  `${totals.programs} programs, ${totals.compared} launches compared, ${totals.faulting} of them due a fault.`,
);
if (totals.folded > 0)
  console.log(`In ${totals.folded} the driver took x - x or x * 0 for 0, as it may where \`ieee\` is false.`);
console.log(failed.length > 0 ? `Failing seeds: ${failed.join(', ')}` : 'No failures.');
process.exitCode = failed.length > 0 ? 1 : 0;
