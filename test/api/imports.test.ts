/** Which folder of `src` may import which. Compiler and runtime meet only in `compiler` and at the artifact. */
import { readdirSync, readFileSync } from 'node:fs';
import { posix } from 'node:path';
import { expect, test } from 'vitest';

const source = new URL('../../src/', import.meta.url);

/** Each entry is a folder or a file. After `type`, only its types may be imported. */
const ALLOWED: Record<string, readonly string[]> = {
  reflect: ['std/library.ts'],
  plugin: ['reflect'],
  diagnostics: ['reflect'],
  ir: ['diagnostics', 'type records', 'type reflect'],
  std: ['reflect', 'type ir'],
  records: ['device/half.ts', 'ir/types.ts', 'ir/views.ts', 'std', 'type data'],
  layouts: ['device/half.ts', 'ir/types.ts', 'ir/views.ts', 'layouts', 'records', 'std'],
  frontend: ['diagnostics', 'ir', 'layouts', 'records', 'reflect', 'std'],
  passes: ['device/plan.ts', 'diagnostics', 'ir'],
  emit: ['device', 'diagnostics', 'ir', 'reflect'],
  compiler: ['device', 'diagnostics', 'emit', 'frontend', 'ir', 'passes', 'reflect', 'std'],
  device: ['diagnostics', 'type ir'],
  drivers: ['device', 'diagnostics', 'type ir'],
  data: [
    'device',
    'diagnostics',
    'ir/types.ts',
    'ir/views.ts',
    'layouts',
    'records',
    'std',
    'type images/api.ts',
    'type ir',
    'type runtime/arguments.ts',
    'type runtime/device.ts',
  ],
  external: ['data', 'device', 'diagnostics', 'images', 'ir/types.ts', 'records', 'type runtime'],
  images: [
    'data',
    'device',
    'diagnostics',
    'ir/types.ts',
    'ir/views.ts',
    'layouts',
    'records',
    'std',
    'type runtime/device.ts',
  ],
  // Operators import `isokernel`, as a user would.
  ops: [],
  modules: [
    'data',
    'device',
    'diagnostics',
    'drivers',
    'images',
    'ir/signature.ts',
    'ir/types.ts',
    'ir/views.ts',
    'layouts',
    'records',
    'runtime',
    'std',
    'type compiler',
    'type ir',
    'type reflect',
  ],
  aot: [
    'data',
    'device',
    'diagnostics',
    'drivers',
    'ir',
    'layouts',
    'modules',
    'records',
    'reflect',
    'runtime',
    'std',
    'type compiler',
  ],
  cli: ['aot', 'index.ts', 'ir/types.ts', 'runtime/features.ts'],
  // A launcher evaluates host expressions and looks at typed arrays, so it shares those tables with the compiler.
  runtime: [
    'compiler/compile.ts',
    'data',
    'device',
    'diagnostics',
    'drivers',
    'external',
    'images',
    'ir/ops.ts',
    'ir/signature.ts',
    'ir/types.ts',
    'ir/views.ts',
    'layouts',
    'records',
    'reflect',
    'std/library.ts',
    'type ir',
    'type std',
  ],
};

const files = readdirSync(source, { recursive: true, encoding: 'utf8' })
  .map((file) => file.replaceAll('\\', '/'))
  .filter((file) => file.endsWith('.ts') && file.includes('/'));

function strayImports(file: string): string[] {
  const [folder] = file.split('/');
  const text = readFileSync(new URL(file, source), 'utf8');
  return [...text.matchAll(/^(?:import|export)( type)?\b[^;=]*?'(\.[^']*)';$/gm)].flatMap(
    ([, isType, specifier]) => {
      const target = posix.join(posix.dirname(file), specifier);
      const names = [target, target.split('/')[0]];
      const forms = isType ? [...names, ...names.map((name) => `type ${name}`)] : names;
      const allowed = [folder, ...(ALLOWED[folder] ?? [])];
      return forms.some((form) => allowed.includes(form)) ? [] : `${file} imports ${target}`;
    },
  );
}

test('imports run in the allowed directions', () => {
  expect(files.flatMap(strayImports)).toEqual([]);
});
