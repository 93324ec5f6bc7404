/**
 * Programs as trees of text. A node is `{ sort, parts }`, and a part is fixed text or another node.
 *
 * The shrinker deletes the parts of a `list`, and replaces a node by a simpler one of its sort. It never edits fixed
 * text, so whatever keeps a program race-free and finite is written as fixed text.
 */

const template =
  (fields) =>
  (strings, ...values) => ({
    ...fields,
    parts: strings.flatMap((text, index) => (index < values.length ? [text, values[index]] : [text])),
  });

/** A whole number of magnitude at most `2 ** bits`. */
export const whole = (bits) => template({ sort: 'whole', bits });

/** NaN, an infinity, or a multiple of `2 ** -fraction` of magnitude at most `2 ** bits`. */
export const float = (bits, fraction) => template({ sort: 'float', bits, fraction });

export const boolean = template({ sort: 'boolean' });
export const index = template({ sort: 'index' });
export const statement = template({ sort: 'statement' });

/** Text that stays as it is, around nodes that may still shrink. */
export const fixed = template({ sort: 'fixed' });

export const list = (parts, separator = '\n') => ({ sort: 'list', parts: parts.flat(Infinity), separator });

/** Values between commas, none of which may be deleted. */
export const series = (parts) => ({ sort: 'fixed', parts, separator: ', ' });

/** A value that the oracle passes through its method `check`, with more arguments given as text. */
export const checked = (check, value, ...extra) => ({ sort: 'fixed', check, extra, parts: [value] });

/** A sum, difference or product of floats, which the oracle works out itself. `site` tells it from the others. */
export const arithmetic = (a, operator, b, site) => ({
  sort: 'fixed',
  check: 'arithmetic',
  extra: [`'${operator}'`, `'${site}'`],
  parts: [a, b],
  separator: ` ${operator} `,
});

export const isNode = (part) => typeof part === 'object';

/** The text of a node. With `checks`, values go through the methods of an object named `$`. */
export function print(node, checks = false) {
  if (!isNode(node)) return String(node);
  const separator = checks && node.check ? ', ' : (node.separator ?? '');
  const text = node.parts.map((part) => print(part, checks)).join(separator);
  const check = node.sort === 'whole' || node.sort === 'float' ? node.sort : node.check;
  return checks && check ? `$.${check}(${[text, ...(node.extra ?? [])].join(', ')})` : text;
}
