/** How the chunks for Node are rewritten, so that a process starts sooner. */
import { createHash } from 'node:crypto';
import { posix } from 'node:path';
import { setFlagsFromString } from 'node:v8';
import { Script } from 'node:vm';
import { type AnyNode, type ImportDeclaration, parse, type Program } from 'acorn';
import MagicString from 'magic-string';
import type { Plugin } from 'rolldown';
import { type Chunk, contentOf, nameOf as bytecodeName } from '../src/drivers/cache/scripts.ts';
import { childrenOf } from '../src/reflect/tree.ts';

/** The entry with `runChunk`. */
export const LOADER = 'drivers/cache/scripts';

/** A smaller chunk is parsed in under two milliseconds. */
const LARGE = 150_000;

const nameOf = (node: AnyNode): string => (node.type === 'Identifier' ? node.name : '');

/** To import one of Node's modules runs all its getters, and those of `node:fs` and `node:util` load many more modules. */
function withoutImport({ specifiers, source }: ImportDeclaration): string | undefined {
  const names = specifiers.flatMap((one) =>
    one.type === 'ImportSpecifier' ? `${nameOf(one.imported)}: ${one.local.name}` : [],
  );
  if (!String(source.value).startsWith('node:') || names.length < specifiers.length) return undefined;
  return `const { ${names.join(', ')} } = process.getBuiltinModule(${source.raw});`;
}

/** Takes what only a module can say out of the body. Gives the declarations of what stands in for it. */
function hoistModuleSyntax(program: Program, body: MagicString): Map<string, string> {
  const hoisted = new Map<string, string>();
  const visit = (node: AnyNode): void => {
    if (node.type === 'MetaProperty' && node.meta.name === 'import') {
      hoisted.set('$meta', '{ url: import.meta.url, resolve: (name) => import.meta.resolve(name) }');
      body.update(node.start, node.end, '$meta');
    } else if (node.type === 'ImportExpression') {
      const { source, start, end } = node;
      // Bundlers need its comments, and a name that is written out.
      const own = source.type === 'Literal' ? source.raw : 'name';
      const name = `$import${hoisted.size}`;
      hoisted.set(
        name,
        `(name) => ${body.original.slice(start, source.start)}${own}${body.original.slice(source.end, end)}`,
      );
      body.update(start, start + 'import'.length, name);
    }
    for (const child of childrenOf(node)) visit(child);
  };
  visit(program);
  return hoisted;
}

/** The same module, with its body as a string that `runChunk` runs. Its imports and exports pass by value. */
function asScript(program: Program, body: MagicString, fileName: string): { code: string; chunk: Chunk } {
  const [head, tail, inputs, outputs]: string[][] = [[], [], [], []];
  for (const node of program.body) {
    if (node.type === 'ImportDeclaration') {
      head.push(body.slice(node.start, node.end));
      inputs.push(...node.specifiers.map(({ local }) => local.name));
    } else if (node.type === 'ExportNamedDeclaration' && !node.declaration && !node.source) {
      tail.push(body.slice(node.start, node.end));
      outputs.push(...node.specifiers.map(({ local }) => nameOf(local)));
    } else continue;
    body.remove(node.start, node.end);
  }
  for (const [name, value] of hoistModuleSyntax(program, body)) {
    head.push(`const ${name} = ${value};`);
    inputs.push(name);
  }
  head.push(`import { runChunk as $run } from "${posix.relative(posix.dirname(fileName), `${LOADER}.js`)}";`);
  const [opening, names] = [head.join('\n'), [...new Set(outputs)].join(', ')];
  const text = `(function (${inputs.join(', ')}) { 'use strict';${body}\nreturn { ${names} }; })`;
  const facts = {
    filename: `node_modules/isokernel/dist/${fileName}`,
    lineOffset: opening.split('\n').length,
    hash: createHash('sha256').update(text).digest('hex'),
  };
  // It keeps its lines. V8 scans a template several times as slowly.
  const literal = `'${text.replaceAll(/[\\']/g, '\\$&').replaceAll('\n', '\\n\\\n')}'`;
  const call = `$run({ ...${JSON.stringify(facts)}, url: import.meta.url, text: ${literal} })(${inputs.join(', ')})`;
  return {
    code: `${opening}\nconst { ${names} } = ${call};\n${tail.join('\n')}\n`,
    chunk: { ...facts, text },
  };
}

/** That of every function. V8 would otherwise make each at its first call, which is half of a small first compile. */
function bytecodeOf(chunk: Chunk): Buffer {
  const { text, filename, lineOffset } = chunk;
  setFlagsFromString('--no-lazy');
  const script = new Script(text, { filename, lineOffset });
  // V8 accepts bytecode only under the flags that it was saved with.
  setFlagsFromString('--lazy');
  return contentOf(script, chunk);
}

/** Whoever imports a value from a script, or is imported by one, would never see it change. */
function refuseVariables({ body }: Program, fileName: string): void {
  const exported = body.flatMap((node) => (node.type === 'ExportNamedDeclaration' ? node.specifiers : []));
  const variable = body
    .flatMap((node) => (node.type === 'VariableDeclaration' && node.kind === 'let' ? node.declarations : []))
    .find(({ id }) => exported.some(({ local }) => nameOf(local) === nameOf(id)));
  if (variable)
    throw new Error(`${fileName} shares the variable \`${nameOf(variable.id)}\`. Put it in an object.`);
}

export const nodeChunks: Plugin = {
  name: 'node-chunks',
  renderChunk(code, { fileName, isEntry }) {
    const program = parse(code, { ecmaVersion: 'latest', sourceType: 'module' });
    const body = new MagicString(code);
    refuseVariables(program, fileName);
    for (const node of program.body) {
      const replacement = node.type === 'ImportDeclaration' && withoutImport(node);
      if (replacement) body.update(node.start, node.end, replacement);
    }
    if (isEntry || code.length < LARGE) return body.toString();
    const { code: script, chunk } = asScript(program, body, fileName);
    const beside = posix.join(posix.dirname(fileName), bytecodeName(chunk));
    this.emitFile({ type: 'asset', fileName: beside, source: bytecodeOf(chunk) });
    return script;
  },
};
