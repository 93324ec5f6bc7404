/** Reads the text of a `uses` thunk, to learn how build tools have spelled each of its entries. */
import type { AnyNode } from 'acorn';
import { parseFunction } from './parse.ts';
import type { Uses } from './uses.ts';

/** Keyed by syntax tree, which thunks with the same text share. */
const byTree = new WeakMap<object, ReadonlyMap<string, string>>();
const byThunk = new WeakMap<Uses, ReadonlyMap<string, string>>();

/** Maps each spelling, such as `a` or `ns.K`, to the key of its value in the thunk's result. */
export function entriesOf(uses: Uses): ReadonlyMap<string, string> {
  let entries = byThunk.get(uses);
  if (entries) return entries;
  const node = parseFunction(uses)?.node;
  entries = node ? (byTree.get(node) ?? readEntries(node.body)) : new Map();
  if (node) byTree.set(node, entries);
  byThunk.set(uses, entries);
  return entries;
}

/** The expression that gives a value, past the counters of coverage tools and the `0` of `(0, ns.f)`. */
function result(node: AnyNode | null | undefined): AnyNode | undefined {
  switch (node?.type) {
    case 'BlockStatement':
      return result(node.body.find(({ type }) => type === 'ReturnStatement'));
    case 'ReturnStatement':
      return result(node.argument);
    case 'SequenceExpression':
      return result(node.expressions.at(-1));
    default:
      return node ?? undefined;
  }
}

function keyOf(key: AnyNode, computed: boolean): string | undefined {
  if (key.type === 'Literal') return String(key.value);
  return key.type === 'Identifier' && !computed ? key.name : undefined;
}

function spell(expression: AnyNode): string | undefined {
  const node = result(expression);
  if (node?.type === 'Identifier') return node.name;
  if (node?.type === 'ThisExpression') return 'this';
  if (node?.type !== 'MemberExpression') return undefined;
  const [owner, member] = [spell(node.object), keyOf(node.property, node.computed)];
  return owner && member && `${owner}.${member}`;
}

/** How `() => a.b` spells what it reads. */
export function spellingOf(getter: () => unknown): string | undefined {
  const node = parseFunction(getter)?.node;
  return node && spell(node.body);
}

function readEntries(body: AnyNode): ReadonlyMap<string, string> {
  const object = result(body);
  // Collected by key first, because the last of two entries with one key wins.
  const spellings = new Map<string, string | undefined>();
  // The browser build writes the library's thunks so.
  if (object?.type === 'ArrayExpression')
    object.elements.forEach((one, n) => spellings.set(String(n), one ? spell(one) : undefined));
  for (const property of object?.type === 'ObjectExpression' ? object.properties : []) {
    if (property.type !== 'Property') continue;
    const key = keyOf(property.key, property.computed);
    if (key !== undefined) spellings.set(key, spell(property.value));
  }
  return new Map([...spellings].flatMap(([key, spelling]) => (spelling ? [[spelling, key] as const] : [])));
}
