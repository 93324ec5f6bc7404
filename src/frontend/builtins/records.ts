/** The functions that go with structs, device lists and matrices. */
import { clone } from '../../records/struct.ts';
import { mat } from '../../std/rectangular.ts';
import { dispatch } from '../control.ts';
import { push } from '../growth.ts';
import { cloneOf } from '../instances.ts';
import { type Builtin, numbers } from './builtin.ts';

const cloned: Builtin = (context, _, self) => dispatch(context, self, (one) => cloneOf(context, one));

const matrixMaker: Builtin = (context, args) => {
  const [rows, columns] = numbers(context, args, 2).map((one) =>
    one.kind === 'constant' ? Number(one.value) : context.refuse('The size of a matrix must be a constant.'),
  );
  try {
    return context.hostValues.fixed(mat(rows, columns));
  } catch (error) {
    return context.refuse((error as Error).message);
  }
};

/** No table holds them, since a page may load them after its first launch. */
export function recordBuiltinFor(fn: object): Builtin | undefined {
  if (fn === clone) return cloned;
  if (fn === mat) return matrixMaker;
  return fn === Array.prototype.push ? push : undefined;
}
