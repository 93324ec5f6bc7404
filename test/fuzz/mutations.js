/** Small edits of a function's text, of the sort that break an optimisation's premise and leave its shape. */
import { parseExpressionAt } from 'acorn';
import MagicString from 'magic-string';
import { childrenOf } from '../../src/reflect/tree.ts';

const RIVALS = [
  ['+', '-', '*'],
  ['+', '-', '^', '|', '&'],
  ['%', '&', '>>'],
  ['<<', '>>', '>>>'],
  ['/', '*', '%'],
  ['<', '<=', '>', '>=', '!==', '==='],
  ['&&', '||'],
  ['=', '+=', '-='],
  ['+=', '*=', '^=', '|=', '&='],
  ['++', '--'],
  ['min', 'max'],
  ['floor', 'ceil', 'round', 'trunc'],
  ['abs', 'sign', 'floor', 'fround'],
  ['break', 'continue'],
  ['Int8Array', 'Uint8Array', 'Uint8ClampedArray', 'Int16Array', 'Uint16Array'],
  ['Int16Array', 'Uint16Array', 'Int32Array', 'Uint32Array'],
  ['Int32Array', 'Float32Array', 'Float64Array'],
];
const WRAPPERS = [
  '@ + 1',
  '@ - 1',
  '-@',
  '@ | 0',
  '@ >>> 0',
  '@ >> 1',
  '@ * 2',
  '@ & 255',
  '@ ^ 1',
  'Math.abs(@)',
];
const NUMBERS = [0, 1, 2, 3, 4, 8, 16, 31, 32, 127, 128, 255, 256, 65535, 2 ** 31 - 1, 2 ** 31, 0.5];

/** Every node, parents first, each with its `parent`. */
function nodesOf(text) {
  const below = (node, parent) => [{ node, parent }, ...childrenOf(node).flatMap((one) => below(one, node))];
  return below(parseExpressionAt(text, 0, { ecmaVersion: 'latest' }));
}

function rivalOf(choices, word) {
  const rivals = RIVALS.filter((some) => some.includes(word));
  return rivals.length > 0 ? choices.pick(choices.pick(rivals).filter((one) => one !== word)) : word;
}

/** The text with one edit. It need not parse, end or be free of races. */
export function mutate(choices, text) {
  const nodes = nodesOf(text);
  const of = (test) => nodes.filter(({ node, parent }) => test(node, parent)).map(({ node }) => node);
  const show = (node) => text.slice(node.start, node.end);
  const edit = (candidates, change) => {
    if (candidates.length === 0) return text;
    const node = choices.pick(candidates);
    return text.slice(0, node.start) + change(node) + text.slice(node.end);
  };
  const isOperand = (node, parent) =>
    parent?.type === 'BinaryExpression' ||
    (parent?.computed && parent.property === node) ||
    (parent?.type === 'AssignmentExpression' && parent.right === node) ||
    (parent?.type === 'CallExpression' && parent.callee !== node);
  const operands = of(isOperand);
  const indexed = of((node, parent) => parent?.computed && parent.object === node);
  const statements = of((node, parent) => parent?.type === 'BlockStatement');
  const effects = statements.filter(({ type }) => type !== 'VariableDeclaration');
  const near = (node, some) => {
    const before = some.filter((one) => one.start < node.end + 60 && one !== node);
    return show(before.length > 0 ? choices.pickLate(before) : node);
  };
  const test = (node) =>
    `(${near(node, operands)}) ${choices.pick(['% 3 === 1', '> 5', '& 1', '< 40', '!== 2'])}`;
  const swap = (node, word) =>
    new MagicString(text).overwrite(word.start, word.end, word.text).slice(node.start, node.end);
  const operatorOf = ({ left, right, operator, start }) => {
    const at = text.indexOf(operator, right ? left.end : start);
    return { start: at, end: at + operator.length, text: rivalOf(choices, operator) };
  };
  const literals = of(({ value }) => typeof value === 'number');
  const words = of((node) => RIVALS.flat().includes(show(node).replace(';', '')));
  return choices.weighted([
    [
      3,
      () =>
        edit(literals, ({ value }) => choices.pick([value + 1, `(${value - 1})`, value * 2, `(${-value})`])),
    ],
    [2, () => edit(literals, () => choices.pick(NUMBERS))],
    [
      5,
      () =>
        edit(
          of(({ type, operator }) => operator && type !== 'UnaryExpression'),
          (node) => swap(node, operatorOf(node)),
        ),
    ],
    [
      2,
      () =>
        edit(
          words,
          (node) => rivalOf(choices, show(node).replace(';', '')) + (/;/.test(show(node)) ? ';' : ''),
        ),
    ],
    [3, () => edit(operands, (node) => `(${choices.pick(WRAPPERS).replace('@', () => `(${show(node)})`)})`)],
    [4, () => edit(operands, (node) => `(${near(node, operands)})`)],
    [1, () => edit(operands, (node) => `(${test(node)} ? ${show(node)} : ${near(node, operands)})`)],
    [2, () => edit(indexed, (node) => near(node, indexed))],
    [1, () => edit(effects, () => '')],
    [2, () => edit(statements, (node) => `${near(node, effects)}\n${show(node)}`)],
    [
      2,
      () =>
        edit(effects, (node) => `${show(node)}\n${choices.chance(0.5) ? show(node) : near(node, effects)}`),
    ],
    [2, () => edit(effects, (node) => `if (${test(node)}) { ${show(node)} }`)],
    [
      2,
      () =>
        edit(
          statements,
          (node) => `if (${test(node)}) ${choices.pick(['break', 'continue'])};\n${show(node)}`,
        ),
    ],
  ]);
}

/** The texts with one size changed wherever it stands, so that arrays and extents still agree. */
export function resize(choices, texts) {
  const sizes = [...new Set(texts.at(-1).match(/(?<![\w.])\d[\d_]*(?![\w.])/g))].filter((one) => one !== '0');
  if (sizes.length === 0) return texts;
  const old = choices.pick(sizes);
  const size = Number(old.replaceAll('_', ''));
  const other = choices.pick([
    size + 1,
    size - 1,
    size * 2,
    size * 5,
    size >> 1,
    2 ** Math.ceil(Math.log2(size)),
  ]);
  return texts.map((text) => text.replace(new RegExp(`(?<![\\w.])${old}(?![\\w.])`, 'g'), other));
}

/** The text with each result of arithmetic passed through `$`, which can then round it differently. */
export function withRounding(text) {
  const result = new MagicString(text);
  for (const { node } of nodesOf(text)) {
    const isMaths = node.type === 'CallExpression' && node.callee.object?.name === 'Math';
    const isArithmetic = node.type === 'BinaryExpression' && /^[-+*/]/.test(node.operator);
    if (isMaths || isArithmetic || typeof node.value === 'number')
      result.appendRight(node.start, '$(').prependLeft(node.end, ')');
  }
  return result.toString();
}
