/**
 * Makes a program of each page of the manual: its TypeScript examples in order, each in the scope of those before it.
 * Comments, which a reader does not see, supply the rest. `<!-- given CODE -->` goes before an example, `<!-- then CODE -->`
 * after it, and one that follows `<!-- types only -->` needs a browser, a bundler or another program, so it is not run.
 */
import { readdirSync, readFileSync } from 'node:fs';
import * as isokernel from 'isokernel';

const EXAMPLE =
  /(?<isSkipped><!-- types only -->\s+)?(?:<!-- given\s(?<given>(?:(?!-->)[^])*)-->\s+)?```ts\n(?<code>[^]*?)```(?:\s+<!-- then\s(?<then>[^]*?)-->)?/g;
const IMPORT = /^import (?:(type )?\{([^}]*)\}|(\w+)) from '(.*)';.*$/gm;

function programOf(text) {
  const imports = new Map(
    Object.keys(isokernel).map((name) => [name, `import { ${name} } from 'isokernel';`]),
  );
  imports.set('expect', "import { expect } from 'vitest';");
  const hoist = (line, isType = '', names, only, from) => {
    if (only) imports.set(only, line);
    for (const name of names?.match(/(type )?\w+( as \w+)?/g) ?? [])
      imports.set(name.split(' ').at(-1), `import ${isType}{ ${name} } from '${from}';`);
    return '';
  };
  const scopes = [...text.matchAll(EXAMPLE)].map(({ groups: { isSkipped, given = '', code, then = '' } }) => {
    const whole = [given, code, then].join('\n').replace(IMPORT, hoist);
    const body = whole.replace(/^export default /m, 'void ').replace(/^export /gm, '');
    return isSkipped ? `{\nvoid (async () => {\n${body}\n});` : `{\n${body}`;
  });
  return scopes.length > 0 && [...imports.values(), ...scopes, '}'.repeat(scopes.length)].join('\n');
}

const root = new URL('../../', import.meta.url);
const files = readdirSync(new URL('docs', root)).filter((file) => file.endsWith('.md'));

export const pages = ['README.md', ...files.map((file) => `docs/${file}`)].flatMap((file) => {
  const program = programOf(readFileSync(new URL(file, root), 'utf8'));
  return program ? { file, name: file.replace(/^docs\/|\.md$/g, ''), program } : [];
});
