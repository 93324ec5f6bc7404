/** Finds the system's C compiler and runs it. No shell is involved, so paths stay text. */
import { accessSync, constants, readFileSync, realpathSync, statSync } from 'node:fs';
import { delimiter, dirname, join, resolve } from 'node:path';
import { DeviceError } from '../../diagnostics/errors.ts';
import { attempt } from '../cache/cache.ts';
import type { Family } from './flags.ts';
import { startProgram, waitFor } from '../system.ts';

export interface Compiler {
  readonly path: string;
  /** The words after the program in a setting such as `CC="ccache gcc"`. */
  readonly words: readonly string[];
  /** Changes when the compiler is replaced, and is known without running it. */
  readonly identity: string;
}

const INSTALL =
  globalThis.process?.platform === 'darwin'
    ? 'Install Clang with `xcode-select --install`'
    : 'Install GCC or Clang (`apt install gcc`, `dnf install gcc` or `apk add gcc`)';

export function compilerError(problem: string, output = ''): DeviceError {
  const advice = `${INSTALL}, or set ISOKERNEL_CC to the path of a working compiler.`;
  const details = output.trim().slice(0, 2000);
  return new DeviceError([problem, details, advice].filter(Boolean).join('\n').replaceAll('\n', '\n  '));
}

function isProgram(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

function lookUp(name: string, words: readonly string[] = []): Compiler | undefined {
  const folders = name.includes('/')
    ? ['.']
    : (process.env.PATH ?? '/usr/bin').split(delimiter).filter(Boolean);
  const path = folders.map((folder) => resolve(folder, name)).find(isProgram);
  if (!path) return undefined;
  const { size, mtimeMs } = statSync(path);
  return { path, words, identity: JSON.stringify([path, realpathSync(path), size, mtimeMs, words]) };
}

export function findCompiler(): Compiler {
  const variable = ['ISOKERNEL_CC', 'CC'].find((name) => process.env[name]?.trim());
  if (variable) {
    const setting = process.env[variable]!.trim();
    const [program, ...words] = setting.split(/\s+/);
    const named = lookUp(setting) ?? lookUp(program, words);
    if (named) return named;
    throw compilerError(`${variable} is "${setting}", but there is no such program.`);
  }
  const found = lookUp('cc') ?? lookUp('gcc') ?? lookUp('clang');
  if (found) return found;
  throw compilerError('The cpu device needs a C compiler, and PATH has no cc, gcc or clang.');
}

/** Starts the compiler with a folder for its messages and its temporary files. Gives a function that waits for it. */
function start(
  { path, words }: Compiler,
  args: readonly string[],
  folder: string,
  input = '/dev/null',
): () => { code: number | null; text: string } {
  const messages = join(folder, 'messages');
  const pid = startProgram(path, [...words, ...args], { ...process.env, TMPDIR: folder }, input, messages);
  return () => {
    if (pid === undefined) throw compilerError(`The C compiler ${path} does not run.`);
    return { code: waitFor(pid), text: attempt(() => readFileSync(messages, 'utf8')) ?? '' };
  };
}

/** What the compiler says of itself. */
export function askVersion(compiler: Compiler, folder: string): string {
  const { code, text } = start(compiler, ['--version'], folder)();
  if (code !== 0) throw compilerError(`The C compiler ${compiler.path} does not run.`, text);
  if (!/clang|gcc|Free Software Foundation/i.test(text))
    throw compilerError(`${compiler.path} is neither GCC nor Clang.`, text);
  return text;
}

export const familyOf = (version: string): Family => (/clang/i.test(version) ? 'clang' : 'gcc');

/** Messages that blame the machine and not the source. */
const EXHAUSTED =
  /No space left|quota exceeded|out of memory|Cannot allocate memory|Killed signal|command: Killed/;

/** A compile that has started. */
export interface Compilation {
  /** Blocks until it is over. Gives the compiler's messages if it refused, and throws if it was cut short. */
  wait(): string | undefined;
}

/** The source goes in as standard input, because GCC copies a file's path into its assembly unescaped. */
export function startCompiler(
  compiler: Compiler,
  flags: readonly string[],
  source: string,
  output: string,
): Compilation {
  const finish = start(compiler, [...flags, '-x', 'c', '-', '-o', output], dirname(output), source);
  return {
    wait() {
      const { code, text } = finish();
      if (code === 0) return undefined;
      if (code !== null && !EXHAUSTED.test(text)) return text;
      throw new DeviceError(
        `The C compiler ${compiler.path} was stopped before it finished.\n${text}`.trim(),
      );
    },
  };
}
