#!/usr/bin/env node
/** The `isokernel` command. It exits with 2 if it was used wrongly, and with 1 if the work failed. */
import { createRequire } from 'node:module';
import { inspect as asText } from 'node:util';
import { build } from './build.ts';
import { type Command, messageOf, UsageError } from './command.ts';
import { devices } from './devices.ts';
import { inspect } from './inspect.ts';
import { show } from './show.ts';

const COMMANDS = new Map<string, Command>(Object.entries({ devices, show, build, inspect }));

const HELP = `Usage: isokernel COMMAND [options]

${[...COMMANDS].map(([name, { summary }]) => `  ${name.padEnd(10)}${summary}`).join('\n')}

\`isokernel COMMAND --help\` says more, and \`isokernel --version\` gives the version.`;

/** Their messages say all that a user needs. They go by name, as the user's module may load another copy of isokernel. */
const EXPLAINED = ['CompileError', 'KernelError', 'DeviceError', 'LoadError', 'ModuleError'];

const isHelp = (word: string): boolean => word === '--help' || word === '-h';

const isMisuse = (error: unknown): boolean =>
  error instanceof UsageError ||
  String((error as { code?: unknown } | null)?.code).startsWith('ERR_PARSE_ARGS');

async function run([name, ...args]: string[]): Promise<string> {
  if (name === undefined) throw new UsageError(HELP);
  if (name === 'help' || isHelp(name)) return COMMANDS.get(args[0])?.help ?? HELP;
  if (name === '--version' || name === '-v')
    return (createRequire(import.meta.url)('../../package.json') as { version: string }).version;
  const command = COMMANDS.get(name);
  if (!command) throw new UsageError(`There is no command \`${name}\`.\n\n${HELP}`);
  return args.some(isHelp) ? command.help : command.run(args);
}

/** Ends the process once the text is out, whatever timers or servers the user's module has started. */
function finish(stream: NodeJS.WriteStream, text: string, status: number): void {
  // A reader such as `head` may stop early.
  stream.on('error', (error: NodeJS.ErrnoException) => process.exit(error.code === 'EPIPE' ? status : 1));
  stream.write(`${text.trimEnd()}\n`, (error) => error || process.exit(status));
}

try {
  finish(process.stdout, await run(process.argv.slice(2)), 0);
} catch (error) {
  if (isMisuse(error)) finish(process.stderr, messageOf(error), 2);
  else if (error instanceof Error && EXPLAINED.includes(error.name)) finish(process.stderr, String(error), 1);
  else finish(process.stderr, asText(error), 1);
}
