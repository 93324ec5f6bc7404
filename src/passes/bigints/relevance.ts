/**
 * When an operation's result has any effect. The right side of `n < 64n && 1n << n > x` is computed whatever the
 * left side gives, once the branch has become `both`, and must not raise where JavaScript would have skipped it.
 */
import type { Builder } from '../../ir/builder.ts';
import { FALSE, isOp, TRUE } from '../../ir/constants.ts';
import type { Statement, Value } from '../../ir/nodes.ts';

/** `computed` gives the copy of a condition that comes before the operation, and nothing for a later one. */
export function relevanceOf(
  builder: Builder,
  operation: Value,
  users: ReadonlyMap<Value, readonly Statement[]>,
  computed: (condition: Value) => Value | undefined,
): Value {
  const found = new Map<Value, Value>();

  /** The condition under which the user takes notice of its argument at this position. */
  const attention = (user: Value, position: number): Value => {
    if (!isOp(user, 'both', 'either', 'select') || (user.op === 'select' && position === 0)) return TRUE;
    const condition = computed(user.args[user.op === 'select' ? 0 : 1 - position]);
    if (!condition) return TRUE;
    return user.op === 'either' || position === 2 ? builder.op('not', [condition]) : condition;
  };

  const matters = (value: Value): Value => {
    let result = found.get(value);
    if (result) return result;
    result = FALSE;
    for (const user of users.get(value) ?? []) {
      if (user.kind !== 'operation' || result === TRUE) {
        result = TRUE;
        break;
      }
      for (const [position, argument] of user.args.entries()) {
        if (argument !== value) continue;
        result = builder.op('either', [
          result,
          builder.op('both', [attention(user, position), matters(user)]),
        ]);
      }
    }
    found.set(value, result);
    return result;
  };

  return matters(operation);
}
