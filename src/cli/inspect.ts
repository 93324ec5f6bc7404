import { readFileSync, statSync } from 'node:fs';
import { parseArgs } from 'node:util';
import { inspectModule, type ModuleContents } from '../aot/index.ts';
import { type Command, UsageError } from './command.ts';

const HELP = `Usage: isokernel inspect FILE [--json]

Checks a module, and lists its targets, kernels, layouts, graphs and arrays. It runs nothing of it.

  --json  Prints what \`inspectModule\` gives.`;

function describe({ version, bytes, targets, kernels, layouts, graphs, arrays }: ModuleContents): string {
  const sections = {
    Targets: targets.map(({ name, variants }) => `${name}, ${variants} variant${variants === 1 ? '' : 's'}`),
    Kernels: kernels.flatMap(({ name, forms, limits }) => [
      ...forms.map(({ parameters, result }) => `${name}(${parameters}): ${result}`),
      ...limits.map((limit) => `  requires ${limit}`),
    ]),
    Layouts: layouts.flatMap(({ name, byteLength, fields }) => [
      `${name}, ${byteLength} bytes`,
      ...fields.map(
        (field) => `  ${field.name}: ${field.type} [${field.shape.join(', ')}] at ${field.offset}`,
      ),
    ]),
    Graphs: graphs.map(({ name, parameters, calls }) => `${name}(${parameters}): ${calls.join(', ')}`),
    Arrays: arrays.map(({ name, type, shape }) => `${name}: ${type} [${shape.join(', ')}]`),
  };
  const parts = Object.entries(sections).flatMap(([title, lines]) =>
    lines.length > 0 ? [title, ...lines].join('\n  ') : [],
  );
  return [`Format version ${version}, ${bytes} bytes`, ...parts].join('\n\n').replaceAll('runtime.', '');
}

export const inspect: Command = {
  help: HELP,
  summary: 'List what is in a module',
  async run(args) {
    const { values, positionals } = parseArgs({
      args,
      allowPositionals: true,
      options: { json: { type: 'boolean' } },
    });
    if (positionals.length !== 1) throw new UsageError(`Name one file.\n\n${HELP}`);
    const [file] = positionals;
    if (!statSync(file, { throwIfNoEntry: false })?.isFile())
      throw new UsageError(`There is no file ${file}.`);
    const contents = inspectModule(readFileSync(file));
    return values.json ? JSON.stringify(contents, undefined, 2) : describe(contents);
  },
};
