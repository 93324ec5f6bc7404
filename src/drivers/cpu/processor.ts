/** Which vector instructions this processor has. */
import { closeSync, openSync, readSync } from 'node:fs';
import type { VectorLevel } from '../../device/driver.ts';
import { DeviceError } from '../../diagnostics/errors.ts';
import { isSwitchedOn } from '../system.ts';

export interface Processor {
  readonly name: string;
  /** As Linux spells them. */
  readonly features: readonly string[];
}

export const AVX2 = ['avx2', 'fma', 'bmi1', 'bmi2'];
export const AVX512 = [...AVX2, 'avx512f', 'avx512vl', 'avx512bw', 'avx512dq'];

/** The start of `/proc/cpuinfo`. The rest repeats it for each core, and is slow to read on a large machine. */
function firstCore(): string {
  try {
    const file = openSync('/proc/cpuinfo', 'r');
    try {
      const bytes = Buffer.alloc(4096);
      return bytes.toString('latin1', 0, readSync(file, bytes));
    } finally {
      closeSync(file);
    }
  } catch {
    return '';
  }
}

export function detectProcessor(): Processor {
  const { platform, arch } = process;
  if ((platform !== 'linux' && platform !== 'darwin') || (arch !== 'x64' && arch !== 'arm64')) {
    throw new DeviceError(
      `The cpu device runs on Linux and macOS, on x86-64 and arm64. This is ${platform} on ${arch}.`,
    );
  }
  if (platform === 'darwin') {
    const has = (feature: string): boolean =>
      isSwitchedOn(`hw.optional.${feature === 'avx2' ? 'avx2_0' : feature}`);
    return { name: arch, features: arch === 'x64' ? AVX512.filter(has) : [] };
  }
  const text = firstCore();
  return {
    name: /^model name\s*: (.+)$/m.exec(text)?.[1] ?? arch,
    features: /^(?:flags|Features)\s*: (.+)$/m.exec(text)?.[1].split(' ') ?? [],
  };
}

/** The levels that a processor can run, best first. */
export function levelsOf({ features }: Processor): VectorLevel[] {
  if (process.arch === 'arm64') return ['neon', 'portable'];
  const has = (needed: readonly string[]): boolean => needed.every((one) => features.includes(one));
  if (has(AVX512)) return ['avx512', 'avx2', 'portable'];
  return has(AVX2) ? ['avx2', 'portable'] : ['portable'];
}

/** What a module calls native code for this system. */
export const architectureOf = (level: VectorLevel): string => `${process.platform}-${process.arch}-${level}`;

/** The best level, unless `ISOKERNEL_CPU_LEVEL` asks for a lower one. */
export function chooseLevel(processor: Processor): VectorLevel {
  const levels = levelsOf(processor);
  const wanted = process.env.ISOKERNEL_CPU_LEVEL || levels[0];
  const level = levels.find((one) => one === wanted);
  if (level) return level;
  throw new DeviceError(
    `ISOKERNEL_CPU_LEVEL is "${wanted}", but this processor runs only ${levels.join(', ')}.`,
  );
}
