/** Keeps the work of an iteration alive: a wrong value that nothing reads would go unseen. */
import { sortOf } from './scope.js';
import { leafOf } from './structs.js';
import { fixed, list, statement } from './tree.js';

/** Each iteration updates its own element of this array, and nothing else uses it. */
export const TRACE = { name: 'trace', Type: Int32Array };

/** Text for 32 bits that depend on all of a value. */
function digest(text, { sort, bits }) {
  if (sort === 'float') return `${text} * 4`;
  return bits > 32 ? `${text} % 2147483647` : text;
}

/** Text for one number of an array, or of a view's column. */
function sampleOf(array, position) {
  if (!array.view) return `${array.name}[${position} % ${array.length}]`;
  const part = { vector: '.y', array: `[${position} % ${array.size}]` }[array.kind] ?? '';
  return `${array.view}.${array.ofInner ? leafOf(array) : array.field}${part}`;
}

/** Folds what `scope` has declared, beyond what `outer` has, into the trace. */
export function traceOf(scope, outer) {
  const added = (kind) => scope[kind].slice(outer[kind].length);
  const digests = [
    ...added('variables').map((variable) => digest(variable.name, variable)),
    ...added('objects').flatMap(({ name, fields, nullable }) =>
      fields.map((field) =>
        digest(
          nullable
            ? `(${name}?.${field.name} ?? ${field.sort === 'boolean' ? true : 1})`
            : `${name}.${field.name}`,
          field,
        ),
      ),
    ),
    ...[...new Set(added('arrays'))].map((array) =>
      digest(sampleOf(array, scope.position), { sort: sortOf(array) }),
    ),
  ];
  return statement`${TRACE.name}[${scope.position}] ^= 0${list(
    digests.map((text) => fixed` ^ (${text})`),
    '',
  )};`;
}
