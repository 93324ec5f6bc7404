/** Accesses that may leave their array, on purpose. */
import { booleanOf, wholeOf } from './expressions.js';
import { fieldLoad } from './fields.js';
import { checked, fixed, statement } from './tree.js';

/** Only the one stray access of a program writes this array, and nothing reads it, so a fault cannot cause another. */
export const SPILL = { name: 'spill', Type: Int32Array };

export function strayAccess(scope) {
  const { choices, position: i } = scope;
  const element = ({ name }, at) => fixed`${name}[${checked('stray', at, name, `'${name}'`)}]`;
  // No two iterations get the same index from these.
  const distinct = choices.weighted([
    [2, () => fixed`${i} ${choices.pick(['+ 1', '- 1', '+ 16', '* 2', '/ 2'])}`],
    [
      2,
      () => fixed`${i} + (${booleanOf(scope, 1)} ? ${choices.pick(['n', '-n', 2 ** 31, 2 ** 32, 0.5])} : 0)`,
    ],
  ]);
  const any = choices.chance(0.6) ? distinct : fixed`${wholeOf(scope, 1)} ${choices.pick(['& 31', '% 16'])}`;
  const source = choices.pick(scope.arrays.filter(({ length, view }) => !length && !view));
  if (source.field) {
    const at = checked('strayStruct', any, source.name, `'${source.name}'`);
    const view = choices.name('view');
    return statement`{ const ${view} = ${source.name}[${at}]; ${SPILL.name}[${i}] = ${fieldLoad(scope, { ...source, view })}; }`;
  }
  return choices.weighted([
    [2, () => statement`${SPILL.name}[${i}] = ${element(source, any)};`],
    [1, () => statement`${element(SPILL, distinct)} = ${wholeOf(scope, 1)};`],
    [1, () => statement`${element(SPILL, any)}++;`],
  ]);
}
