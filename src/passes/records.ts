/**
 * Holds back the stores to the fields of an interleaved record, such as `xyz[3 * i + 1]`, until something needs them.
 * Its other fields are then loaded first, without waiting on those stores, and the stores come out side by side.
 */
import { splitIndex } from '../ir/constants.ts';
import { type Program, rootOf, type Statement, type Store } from '../ir/nodes.ts';
import { bodiesOf, walk } from '../ir/walk.ts';

/** Each store that is held keeps a register. */
const MOST_HELD = 12;

function reorder(body: Statement[]): void {
  const ordered: Statement[] = [];
  let held: Store[] = [];
  const offsetOf = (store: Store): number => splitIndex(store.args[0])[1];
  const release = (isDue: (store: Store) => boolean): void => {
    const due = held.filter(isDue);
    ordered.push(...due.sort((a, b) => a.memory.id - b.memory.id || offsetOf(a) - offsetOf(b)));
    held = held.filter((store) => !due.includes(store));
  };
  for (const statement of body) {
    if (statement.kind === 'load' || statement.kind === 'store') {
      const [base, offset] = splitIndex(statement.args[0]);
      const isField = (store: Store): boolean =>
        store.memory === statement.memory && splitIndex(store.args[0])[0] === base;
      if (statement.kind === 'store')
        held = held.filter((store) => !isField(store) || offsetOf(store) !== offset);
      const clashes = held.some(
        (store) =>
          rootOf(store.memory) === rootOf(statement.memory) &&
          (!isField(store) || offsetOf(store) === offset),
      );
      if (clashes) release((store) => rootOf(store.memory) === rootOf(statement.memory));
    } else if (statement.kind !== 'operation' && statement.kind !== 'index') release(() => true);
    if (statement.kind === 'store' && statement.memory.binding !== undefined && held.length < MOST_HELD)
      held.push(statement);
    else {
      if (statement.kind === 'store') release(() => true);
      ordered.push(statement);
    }
  }
  release(() => true);
  ordered.forEach((statement, n) => (body[n] = statement));
  body.length = ordered.length;
}

/** In place. */
export function gatherRecordStores(program: Program): Program {
  walk(program.body, (statement) => bodiesOf(statement).forEach(reorder));
  return program;
}
