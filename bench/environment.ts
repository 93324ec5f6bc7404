/** Finds or creates the Python environments that hold the peers. */
import { join } from 'node:path';
import { createEnvironment, install, TOOLS_DIRECTORY } from '../scripts/conda.ts';

const KERNEL_PEERS = [
  'python=3.12',
  'numba=0.68',
  // Numba picks TBB when it is there. It launches faster than GNU OpenMP, and suffers far less on a busy machine.
  'tbb',
  // The CPU build, which does not bring the CUDA toolkit with it.
  'warp-lang=1.17=cpu*',
];

// This CPU build leaves NumPy on OpenBLAS. It is large, so only the operators' benchmarks and fixtures install it.
const OPERATOR_PEERS = ['python=3.12', 'pytorch=2.13=cpu_generic*', 'numpy'];

function pythonWith(folder: string, packages: readonly string[]): string {
  if (process.env.ISOKERNEL_BENCH_PYTHON) return process.env.ISOKERNEL_BENCH_PYTHON;

  const prefix = join(TOOLS_DIRECTORY, folder);
  try {
    install(prefix, packages.join('\n'), () => createEnvironment(prefix, packages));
  } catch (cause) {
    throw new Error(
      `The peers were not installed. ${(cause as Error).message} Or set ISOKERNEL_BENCH_PYTHON to a Python that has ${packages.join(', ')}, or pass \`--peers js\`.`,
      { cause },
    );
  }
  return join(prefix, process.platform === 'win32' ? 'python.exe' : 'bin/python');
}

/** One with Numba and Warp. */
export const findPython = (): string => pythonWith('python', KERNEL_PEERS);

/** One with NumPy and PyTorch. */
export const findOperatorsPython = (): string => pythonWith('torch', OPERATOR_PEERS);
