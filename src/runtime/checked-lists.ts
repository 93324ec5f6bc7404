/** For `k.check`: what a launch may change of its lists of ordinary objects, and the way to put that back. */
import type { Observation } from '../data/observers.ts';
import type { TypedArray } from '../ir/views.ts';
import { isHolder, type Outline } from '../records/outline.ts';
import type { Fields } from '../records/struct.ts';
import { StagedColumn } from './object-lists.ts';
import type { Operand } from './runner.ts';

export interface CheckedLists {
  /** Gives the objects what the device left in its copies of the operands. */
  pour(copies: readonly Operand[]): void;
  /** Plain data to compare. */
  observe(): Observation[];
  undo(): void;
}

type Visit = (holder: Fields, key: string | number) => void;

function plainOf(outline: Outline, value: unknown, visit?: Visit): unknown {
  if (!isHolder(outline) || Object(value) !== value) return value;
  const part = (key: string | number, inner: Outline): unknown => {
    if (inner.assigned) visit?.(value as Fields, key);
    return plainOf(inner, (value as Fields)[key], visit);
  };
  return outline.kind === 'list'
    ? Array.from(value as unknown[], (_, n) => part(n, outline.item))
    : Object.fromEntries(outline.fields.map(([name, inner]) => [name, part(name, inner)]));
}

/** Call it once the operands are up to date. */
export function listsAmong(operands: readonly Operand[]): CheckedLists | undefined {
  const lists = operands.find((operand) => operand instanceof StagedColumn)?.lists;
  if (!lists) return undefined;
  const observe = (visit?: Visit): Observation[] =>
    lists.copies.map(({ copier: { name, outlined }, held }) => ({
      name,
      value: plainOf(outlined.root, held[0][0], visit),
    }));
  const saved: [holder: Fields, key: string | number, value: unknown][] = [];
  observe((holder, key) => saved.push([holder, key, holder[key]]));
  return {
    observe,
    pour(copies) {
      operands.forEach((operand, n) => {
        if (operand instanceof StagedColumn)
          (operand.elements as Float64Array).set(copies[n] as TypedArray as Float64Array);
      });
      lists.restore();
    },
    undo() {
      for (const [holder, key, value] of saved) holder[key] = value;
    },
  };
}
