/** Finds where a race is possible, so that the rest of a program runs unwatched. */
import type { Memory, Parallel, Statement } from '../../ir/nodes.ts';
import { bodiesOf } from '../../ir/walk.ts';
import { type Access, writes } from '../layout.ts';

export interface Sharing {
  /** The loops whose iterations may run at once. A loop inside a `parallel` runs serially, unlike one in a group. */
  readonly loops: ReadonlySet<Parallel>;
  /** The arrays that such a loop writes, having found them already made. */
  readonly memories: ReadonlySet<Memory>;
  /** The accesses to those arrays from inside such loops. */
  readonly accesses: ReadonlySet<Access>;
}

export function findSharing(program: readonly Statement[]): Sharing {
  const loops = new Set<Parallel>();
  const depths = new Map<Memory, number>();
  const shared: Access[] = [];

  function visit(body: readonly Statement[], depth: number, serial: boolean): void {
    for (const statement of body) {
      if (statement.kind === 'allocate') depths.set(statement.memory, depth);
      else if ('memory' in statement) {
        if (depth > (depths.get(statement.memory) ?? 0) && !statement.memory.region?.isUnwatched)
          shared.push(statement);
      } else if (statement.kind === 'parallel' && !serial) {
        loops.add(statement);
        visit(statement.body, depth + 1, statement.role !== 'groups');
      } else for (const inner of bodiesOf(statement)) visit(inner, depth, serial);
    }
  }
  visit(program, 0, false);

  const memories = new Set(shared.filter(writes).map(({ memory }) => memory));
  return { loops, memories, accesses: new Set(shared.filter(({ memory }) => memories.has(memory))) };
}
