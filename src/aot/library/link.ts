/** Compiles each part of a C library for its own level, and links them. */
import { mkdtempSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { VectorLevel } from '../../device/driver.ts';
import { BIND_SYMBOL, ENTRY_SYMBOL } from '../../device/native-abi.ts';
import { InternalError } from '../../diagnostics/errors.ts';
import { discard } from '../../drivers/cache/cache.ts';
import { startCompiler } from '../../drivers/cpu/compiler.ts';
import { poolFlags } from '../../drivers/cpu/flags.ts';
import { POOL_SOURCE } from '../../drivers/cpu/pool-source.ts';
import { Toolchain } from '../../drivers/cpu/toolchain.ts';
import { inParallel } from '../backends.ts';

export interface Unit {
  readonly code: string;
  readonly level: VectorLevel;
}

const MAC = process.platform === 'darwin';

export const fileNameOf = (name: string): string => `lib${name}.${MAC ? 'dylib' : 'so'}`;

/** The pool's threads outlive `dlclose`, so the library stays loaded. */
const linking = (name: string): string[] =>
  MAC
    ? ['-dynamiclib', `-Wl,-install_name,@rpath/${fileNameOf(name)}`]
    : [
        '-shared',
        '-s',
        `-Wl,-soname,${fileNameOf(name)},-z,nodelete,-z,defs,--no-as-needed`,
        '-lm',
        '-pthread',
      ];

/** `units` are the variants, in the order of their numbers. */
export function link(name: string, source: string, units: readonly Unit[]): Uint8Array<ArrayBuffer> {
  const toolchain = new Toolchain([]);
  const { cache, compiler } = toolchain.workshop;
  toolchain.finishPool();
  const folder = cache.draft();
  const start = ({ code, flags }: { code: string; flags: readonly string[] }): (() => string) => {
    const own = mkdtempSync(join(folder, 'unit-'));
    const [input, output] = [join(own, 'source.c'), join(own, 'output.o')];
    writeFileSync(input, code);
    const compilation = startCompiler(compiler, [...flags, '-fvisibility=hidden', '-w'], input, output);
    return () => {
      const messages = compilation.wait();
      if (messages === undefined) return output;
      throw new InternalError(`The generated C did not build.\n${messages.slice(0, 4000).trimEnd()}`);
    };
  };
  try {
    const variants = units.map(({ code, level }, n) => ({
      code,
      flags: [
        ...toolchain.flagsFor(level),
        '-c',
        `-D${ENTRY_SYMBOL}=iso_main${n}`,
        `-D${BIND_SYMBOL}=iso_bind${n}`,
      ],
    }));
    const objects = inParallel([{ code: POOL_SOURCE, flags: [...poolFlags([]), '-c'] }, ...variants], start);
    const flags = ['-std=gnu11', '-O1', '-fPIC', '-ffp-contract=off', ...objects, ...linking(name)];
    return new Uint8Array(readFileSync(start({ code: source, flags })()));
  } finally {
    discard(folder);
  }
}
