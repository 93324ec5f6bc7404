/**
 * Refuses a loop that does fractional arithmetic at f64 precision, for a device that would have to emulate it some
 * hundred times slower than the f32 that the user could ask for. Whatever passes is still exact, so a scalar or a
 * `number[]` counts as whole if it is in this launch, and a quotient does if the kernel uses it as a whole number.
 */
import { CompileError } from '../../diagnostics/errors.ts';
import { isOp } from '../../ir/constants.ts';
import { FLOAT, inferKinds, type Kinds } from '../../ir/kinds.ts';
import type { Program, Statement, Value } from '../../ir/nodes.ts';
import { some, sourcesOf, walk } from '../../ir/walk.ts';
import { wholeArguments } from '../wholes.ts';

function isFractional(statement: Statement, kinds: Kinds): boolean {
  if (statement.kind === 'update') {
    const computes = statement.op === 'add' || statement.op === 'mul';
    return computes && [statement, ...statement.args].some((one) => kinds.of(one) === FLOAT);
  }
  return (
    statement.kind === 'operation' &&
    kinds.of(statement) === FLOAT &&
    !isOp(statement, 'select', 'min', 'max', 'abs', 'neg', 'fround')
  );
}

/** A loop around parallel loops is the host's, as is one of scalars alone. */
const runsOnDevice = (loop: Statement): boolean =>
  loop.kind === 'parallel' ||
  (loop.kind === 'loop' &&
    some(loop.body, (one) => 'memory' in one) &&
    !some(loop.body, ({ kind }) => kind === 'parallel'));

/** The values that reach an index, `%`, an integer store or the like, as `n / 2` does in Collatz's sequence. */
function usedAsWholes(body: readonly Statement[]): Set<Value> {
  const [sources, found] = [sourcesOf(body), new Set<Value>()];
  walk(body, (statement) => wholeArguments(statement).forEach((one) => found.add(one)));
  for (const value of found) {
    const passesOn = isOp(value, 'add', 'sub', 'mul', 'neg', 'abs', 'min', 'max', 'select');
    for (const one of passesOn ? value.args : (sources.get(value) ?? [])) found.add(one);
  }
  return found;
}

export function refuseFractions({ body }: Program): void {
  const wholes = usedAsWholes(body);
  const kinds = inferKinds(
    body,
    ({ expression }) => ({ whole: expression.whole || Number.isInteger(expression.sample) }),
    (memory) => memory.looksWhole?.() ?? false,
    (value) => value.kind === 'constant' || wholes.has(value),
  );
  walk(body, (loop) => {
    if (!runsOnDevice(loop)) return;
    walk([loop], (one) => {
      if (!isFractional(one, kinds)) return;
      throw new CompileError('This is f64 arithmetic, and this device has no f64.', {
        span: one.span,
        hint: "Write `kernel(fn, { precision: 'f32' })`. A kernel is f64 unless it touches f32 data and no `Float64Array` or `number[]`.",
      });
    });
  });
}
