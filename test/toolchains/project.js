/** Projects outside the checkout, and programs run in them. */
import { execFile } from 'node:child_process';
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  realpathSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { afterAll } from 'vitest';

export const ROOT = fileURLToPath(new URL('../..', import.meta.url));
export const TSC = join(ROOT, 'node_modules/typescript/bin/tsc');
export const STRICT = ['--strict', '--target', 'es2022', '--module', 'nodenext'];

/** A folder that lasts as long as the test file. */
export function makeProject() {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), 'isokernel-project-')));
  afterAll(() => rmSync(folder, { recursive: true, force: true }), 120_000);
  const path = (...names) => join(folder, ...names);

  /** Gives what the program printed. A failure shows all of its output. */
  async function run(command, args, { cwd = '.', env } = {}) {
    const options = { cwd: path(cwd), env: { ...process.env, NO_COLOR: '1', ...env } };
    try {
      return (await promisify(execFile)(command, args, options)).stdout.trim();
    } catch (cause) {
      throw new Error(`${cause.message}\n${cause.stdout}`, { cause });
    }
  }

  return {
    path,
    run,
    node: (...args) => run(process.execPath, args),
    write(files) {
      for (const [name, text] of Object.entries(files)) {
        mkdirSync(dirname(path(name)), { recursive: true });
        writeFileSync(path(name), text);
      }
    },
    /** Makes the packages of another project visible here, apart from those that already are. */
    borrow(other) {
      const from = join(other, 'node_modules');
      const names = readdirSync(from).flatMap((name) =>
        name.startsWith('@') ? readdirSync(join(from, name)).map((inner) => `${name}/${inner}`) : name,
      );
      for (const name of names.filter(
        (one) => !one.startsWith('.') && !existsSync(path('node_modules', one)),
      )) {
        mkdirSync(dirname(path('node_modules', name)), { recursive: true });
        symlinkSync(join(from, name), path('node_modules', name), 'junction');
      }
    },
  };
}
