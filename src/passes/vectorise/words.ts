/** Finds the stores that together write the four bytes of a pixel, so that a vector of pixels goes out as whole words. */
import { isOp, numberOf, splitIndex } from '../../ir/constants.ts';
import type { Parallel, Statement, Store, Value } from '../../ir/nodes.ts';
import { ELEMENTS } from '../../ir/types.ts';
import { bodiesOf } from '../../ir/walk.ts';
import { shapesOf } from './shapes.ts';

function isMultipleOfFour(value: Value): boolean {
  if (isOp(value, 'add', 'sub')) return value.args.every(isMultipleOfFour);
  if (isOp(value, 'shl')) return (numberOf(value.args[1]) ?? 0) >= 2;
  return (numberOf(isOp(value, 'mul') ? value.args[1] : value) ?? NaN) % 4 === 0;
}

/** For each such store, the four in order. */
export function findWords(loop: Parallel, along: number): Map<Statement, readonly Store[]> {
  const found = new Map<Statement, readonly Store[]>();
  const visit = (first: Statement, at: number, body: readonly Statement[]): void => {
    for (const inner of bodiesOf(first)) inner.forEach(visit);
    if (
      first.kind !== 'store' ||
      ELEMENTS[first.memory.element].bytes !== 1 ||
      first.memory.binding === undefined
    )
      return;
    const [index] = first.args;
    const [base, offset] = splitIndex(index);
    const bytes = body.slice(at, at + 4).filter((one, n): one is Store => {
      const [otherBase, otherOffset] =
        one.kind === 'store' && one.memory === first.memory ? splitIndex(one.args[0]) : [];
      return otherBase === base && otherOffset === offset + n;
    });
    const stride = bytes.length === 4 && isMultipleOfFour(index) && shapesOf(loop, along).of(index);
    if (stride && stride > 0 && stride % 4 === 0) for (const one of bytes) found.set(one, bytes);
  };
  loop.body.forEach(visit);
  return found;
}
