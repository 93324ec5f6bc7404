import type { Program, Statement } from '../../ir/nodes.ts';
import { ELEMENTS } from '../../ir/types.ts';
import { some } from '../../ir/walk.ts';

const isNarrowRow = (one: Statement): boolean =>
  (one.kind === 'load' || one.kind === 'store') && one.stride === 1 && ELEMENTS[one.memory.element].bytes < 4;

/** Whether `narrowLanes` may find anything to do. */
export const hasNarrowRows = (program: Program): boolean => some(program.body, isNarrowRow);
