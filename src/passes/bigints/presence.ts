import type { Program, Statement, Value } from '../../ir/nodes.ts';
import { some } from '../../ir/walk.ts';

export const isBigint = (value: Value): boolean => value.type === 'bigint';

export const hasBigint = (statement: Statement): boolean =>
  statement.args.some(isBigint) || ('type' in statement && statement.type === 'bigint');

export const hasBigints = ({ body }: Program): boolean => some(body, hasBigint);
