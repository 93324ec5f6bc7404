import { mkdirSync, writeFileSync } from 'node:fs';
import { basename, dirname, extname, join } from 'node:path';
import { parseArgs } from 'node:util';
import { buildLibrary, buildModule, declarationsOf, type ModuleOptions } from '../aot/index.ts';
import { OPTIONS } from '../aot/build.ts';
import { type Command, UsageError } from './command.ts';
import { type Exports, findKernel, loadModule } from './load.ts';
import { evaluateSamples } from './samples.ts';

const HELP = `Usage: isokernel build FILE [EXPORT --args LIST] [--target NAME] [--out PATH] [--library]

Imports FILE, which is JavaScript or TypeScript, and compiles a module for \`loadModule\`. No GPU is needed.
FILE exports the options of \`buildModule\`, by their names or as its default export:

  export const kernels = { saxpy: [saxpy, 2, new Float32Array(1024), new Float32Array(1024)] };

  EXPORT, -a, --args  In place of that, one kernel and its samples, as for \`isokernel show\`.
  -t, --target        A device, or one with an architecture, as in cuda:sm_86. Repeat it, or put commas between.
                      The default is what FILE exports as \`targets\`, else cpu.
  -o, --out           The module's path. The default is FILE's, ending in .isok. Its types go in PATH.d.ts.
  -l, --library       Also writes libNAME.so and NAME.h for C programs, beside the module and with its name.

Example: isokernel build kernels.ts --target cpu,wasm,webgpu --out dist/kernels.isok`;

function optionsIn(
  exports: Exports,
  file: string,
  wanted: string | undefined,
  args: readonly string[],
): Partial<ModuleOptions> {
  if (wanted !== undefined || args.length > 0) {
    const [name, kernel] = findKernel(exports, file, wanted);
    return { kernels: { [name]: [kernel, ...evaluateSamples(args.join(', '), exports)] } };
  }
  const options = Object.fromEntries(OPTIONS.map((name) => [name, exports[name]]));
  if (options.kernels ?? options.layouts ?? options.graphs) return options;
  throw new UsageError(`${file} exports no \`kernels\`, \`layouts\` or \`graphs\`.\n\n${HELP}`);
}

/** A mistake in what the file exports is the user's to mend, and needs no stack. */
function explain(error: unknown): never {
  throw error instanceof TypeError && error.message.includes('`') ? new UsageError(error.message) : error;
}

export const build: Command = {
  help: HELP,
  summary: 'Compile kernels ahead of time, into a module or a C library',
  async run(args) {
    const { values, positionals } = parseArgs({
      args,
      allowPositionals: true,
      options: {
        target: { type: 'string', short: 't', multiple: true, default: [] },
        targets: { type: 'string', multiple: true, default: [] },
        args: { type: 'string', short: 'a', multiple: true, default: [] },
        out: { type: 'string', short: 'o' },
        library: { type: 'boolean', short: 'l' },
      },
    });
    const [file, wanted, extra] = positionals;
    if (file === undefined) throw new UsageError(`Name a file.\n\n${HELP}`);
    if (extra !== undefined) throw new UsageError(`\`${extra}\` was not expected.\n\n${HELP}`);
    const { targets = ['cpu'], ...contents } = optionsIn(await loadModule(file), file, wanted, values.args);
    const named = [...values.target, ...values.targets].flatMap((list) => list.split(','));
    const out = values.out ?? `${file.slice(0, file.length - extname(file).length)}.isok`;
    const bytes = await buildModule({ ...contents, targets: named.length > 0 ? named : targets }).catch(
      explain,
    );
    const files = new Map<string, string | Uint8Array>([
      [out, bytes],
      [`${out}.d.ts`, declarationsOf(bytes)],
    ]);
    if (values.library) {
      const name = basename(out, extname(out)).replace(/\W/g, '_');
      const { kernels, layouts, aliasings } = contents;
      const { library, fileName, header } = await buildLibrary({ name, kernels, layouts, aliasings }).catch(
        explain,
      );
      files.set(join(dirname(out), fileName), library).set(join(dirname(out), `${name}.h`), header);
    }
    for (const [path, content] of files) {
      try {
        mkdirSync(dirname(path), { recursive: true });
        writeFileSync(path, content);
      } catch (error) {
        throw new UsageError(`${path} could not be written: ${(error as Error).message}`);
      }
    }
    return [...files].map(([path, { length }]) => `Wrote ${path} (${length} bytes)`).join('\n');
  },
};
