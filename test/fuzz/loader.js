/**
 * Loads, inspects and launches damaged modules. Each must work or give a clear error, quickly and in little memory. Stored
 * code is trusted, so it is loaded only where that is safe, and a launch stops as it would enter it.
 */
import { dense, DeviceError, f32, kernel, KernelError, layout, openDevice, parallel, place, pointer, u8, vec3 } from 'isokernel'; // prettier-ignore
import { buildModule, inspectModule } from 'isokernel/aot';
import { loadModule, ModuleError } from 'isokernel/runtime';
import { GRAPHS, LAYOUTS, Particle, SAMPLES } from '../modules/kernels.js';
import { Choices } from './choices.js';
import { damage, partsOf } from './damage.js';

const MOST_SECONDS = 2;
const MOST_KIBIBYTES = 2 ** 17;

/** Such a change gives a sound module that owns more zeros on the device. */
const OWNS_MORE = / at \.(trees\.\d+\.(capacity|nodes.*shape)|arrays\.\d+\.shape)/;

class Entered extends Error {}

/** A module with something of each kind, that owns an array of each kind. */
async function buildSubject(target) {
  const home = await openDevice('js');
  const [list, rows] = [[0, 0, 0], Array.from({ length: 20 }, () => new Int32Array(2))];
  const tally = kernel((x) => {
    for (const i of parallel(3)) list[i] += x[i] + rows[i & x[0]][1]++;
  });
  const [zeros, ones] = [home.array(f32, 4), home.from(new Float32Array(4).fill(1))];
  const bytes = ones.view({ type: u8, shape: 16 });
  const { cells } = home.fields(layout(pointer(4, dense(4, place({ cells: f32 })))));
  const reset = () => {
    ones.copyTo(zeros);
    bytes.fill(0);
    cells.fill(0);
  };
  const { saxpy, gather, push, fall, deposit } = SAMPLES;
  return buildModule({
    targets: [target],
    kernels: { saxpy, gather, push, fall, deposit, tally: [tally, new Int32Array(3)] },
    layouts: LAYOUTS,
    graphs: { ...GRAPHS, reset: [reset] },
    aliasings: 0,
  });
}

export async function loaderSubject(name) {
  if (!['js', 'wasm', 'cpu'].includes(name)) throw new Error('The loader is fuzzed on js, wasm or cpu.');
  const bytes = await buildSubject(name);
  return { name, bytes, parts: partsOf(bytes) };
}

async function openStopping(name) {
  const device = await openDevice(name);
  const { load } = device.driver;
  device.driver.load = (...args) => {
    if (name !== 'cpu') load.apply(device.driver, args);
    return () => {
      throw new Entered();
    };
  };
  return device;
}

/** All that a program might do with the module. A name may have been damaged, and so be missing. */
function usesOf({ kernels, graphs, layouts }, device) {
  const some = () => new Float32Array(4);
  return [
    () => kernels.saxpy?.(2, some(), some()),
    () => kernels.gather?.({ step: 2, loud: false }, some()),
    () => kernels.push?.([new Particle({ mass: 1 })], vec3(1)),
    () =>
      kernels.fall?.(
        [0, 1].map((y) => ({ isFree: true, at: { y } })),
        1,
      ),
    () => kernels.tally?.(new Int32Array(3)),
    () => {
      const { mass, total } = device.fields(LAYOUTS.grid);
      return kernels.deposit?.(new Int32Array(1), mass, total);
    },
    () => graphs.twice?.enqueue(1, device.array(f32, 4), device.array(f32, 4)),
    () => graphs.reset?.enqueue(),
    () => layouts.grid?.byteLength,
    () => device.sync(),
  ];
}

const isClear = (error) =>
  [ModuleError, DeviceError, KernelError, Entered].some((Kind) => error instanceof Kind) ||
  /was not built for these arguments|The graph `.*` takes/.test(error.message) ||
  // What a method says of the arguments that a graph gave it.
  /^\s*at (check\w+|\w+\.mismatch) /.test(error.stack.split('\n')[1]);

/** Gives the errors of everything that was tried. */
async function errorsOf(file, name) {
  const errors = [];
  const attempt = (step) =>
    Promise.resolve()
      .then(step)
      .catch((error) => void errors.push(error));
  const device = await openStopping(name);
  await attempt(() => inspectModule(file));
  const loaded = await attempt(() => loadModule(file, device));
  for (const use of loaded ? usesOf(loaded, device) : []) await attempt(use);
  await device.close();
  return errors;
}

/** The undamaged file must get as far as the code of each kernel, or the rest would prove little. */
export async function entriesOf({ name, bytes }) {
  return (await errorsOf(bytes, name)).map((error) => error instanceof Entered || error);
}

export async function fuzzLoader({ name, bytes, parts }, seed) {
  const { file, how, isSealed } = damage(new Choices(seed), bytes, parts);
  const before = process.resourceUsage();
  const errors = await errorsOf(file, name);
  const after = process.resourceUsage();
  const unclear = errors.find((error) => !isClear(error));
  const problem =
    (unclear && `gave ${unclear.stack.split('\n').slice(0, 3).join('\n')}`) ||
    (!isSealed && !(errors[0] instanceof ModuleError) && !file.equals(bytes) && 'was not refused') ||
    (after.userCPUTime - before.userCPUTime > MOST_SECONDS * 1e6 && 'took too long') ||
    (after.maxRSS - before.maxRSS > MOST_KIBIBYTES && !OWNS_MORE.test(how) && 'took too much memory');
  return { compared: 1, faulting: 0, failure: problem ? `A module in which ${how} ${problem}.` : undefined };
}
