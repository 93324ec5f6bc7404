/** Writes a module's own named numbers where they are used. Bundlers keep most such names, and a name compresses badly. */
import { type AnyNode, parse } from 'acorn';
import MagicString from 'magic-string';
import { transformSync } from 'rolldown/utils';
import { childrenOf } from '../../src/reflect/tree.ts';

const isNumber = (node: AnyNode | null): node is AnyNode =>
  node?.type === 'BinaryExpression'
    ? isNumber(node.left) && isNumber(node.right)
    : node?.type === 'Literal' && typeof node.value === 'number';

const nameOf = (node: AnyNode | null): string => (node?.type === 'Identifier' ? node.name : '');

/** True if some code does more with a name than read it or, if it `isObject`, read its members by their names. */
function needs(node: AnyNode, name: string, isObject: boolean, isWritten = false): boolean {
  if (node.type === 'Identifier') return node.name === name && (isObject || isWritten);
  if (node.type === 'MemberExpression' && !node.computed && nameOf(node.object) === name) return isWritten;
  const writes = (child: AnyNode): boolean =>
    /^(Update|ExportSpecifier)/.test(node.type) ||
    (node.type === 'AssignmentExpression' && child === node.left) ||
    (isWritten && node.type !== 'MemberExpression');
  return [...childrenOf(node)].some((child) => needs(child, name, isObject, writes(child)));
}

/** What a declaration makes: each value, with the spelling that reads it. */
function partsOf(id: AnyNode, value: AnyNode): [spelling: string, value: AnyNode | null][] {
  if (id.type === 'ArrayPattern' && value.type === 'ArrayExpression')
    return id.elements.map((name, n) => [nameOf(name), value.elements[n]]);
  if (value.type !== 'ObjectExpression' || value.properties.length === 0) return [[nameOf(id), value]];
  return value.properties.map((one) =>
    one.type === 'Property' && !one.computed ? [`${nameOf(id)}.${nameOf(one.key)}`, one.value] : ['', null],
  );
}

export function withoutConstants(code: string): string {
  const result = new MagicString(code);
  const { body } = parse(code, { ecmaVersion: 'latest', sourceType: 'module' });
  const define: Record<string, string> = {};
  for (const node of body) {
    if (node.type !== 'VariableDeclaration' || node.kind !== 'const') continue;
    const parts = node.declarations.flatMap(({ id, init }) => partsOf(id, init!));
    const isPlain = parts.every(([spelling, value]) => {
      const [, name, member] = /^(\w+)(\.\w+)?$/.exec(spelling) ?? [];
      return name && isNumber(value) && !body.some((other) => other !== node && needs(other, name, !!member));
    });
    if (!isPlain) continue;
    for (const [spelling, value] of parts) define[spelling] = code.slice(value!.start, value!.end);
    result.remove(node.start, node.end);
  }
  return result.hasChanged()
    ? transformSync('part.mjs', String(result), { define, tsconfig: false }).code
    : code;
}
