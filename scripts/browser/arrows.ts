/** Writes a module's functions as arrows, which are shorter, and which no minifier may do as it cannot know that none is constructed. */
import { type AnyNode, parse } from 'acorn';
import MagicString from 'magic-string';
import { childrenOf } from '../../src/reflect/tree.ts';

const needsFunction = (node: AnyNode): boolean =>
  node.type === 'ThisExpression' ||
  node.type === 'MetaProperty' ||
  (node.type === 'Identifier' && node.name === 'arguments') ||
  [...childrenOf(node)].some(needsFunction);

/** They go to the top, as declarations are hoisted. */
export function withArrows(code: string): string {
  const result = new MagicString(code);
  for (const statement of parse(code, { ecmaVersion: 'latest', sourceType: 'module' }).body.toReversed()) {
    const node = statement.type === 'ExportNamedDeclaration' ? statement.declaration : statement;
    if (node?.type !== 'FunctionDeclaration' || node.generator || needsFunction(node)) continue;
    result.update(node.start, node.id.end, `const ${node.id.name} = ${node.async ? 'async ' : ''}`);
    result.prependRight(node.body.start, '=> ').appendLeft(node.end, ';\n');
    if (statement.start > 0) result.move(statement.start, statement.end, 0);
  }
  return String(result);
}
