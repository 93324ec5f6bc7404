/** The functions that the compiler knows by value. */
import type { Value } from '../../ir/nodes.ts';
import { constructorOf, elementOfName } from '../../ir/views.ts';
import { concatenate } from '../operators.ts';
import { shapeOf } from '../shapes.ts';
import { text, UNDEFINED } from '../values.ts';
import { arrayBuiltins, plainArray, typedArray } from './arrays.ts';
import { atomicBuiltins } from './atomics.ts';
import { bufferBuiltins, makeBuffer, makeDataView } from './buffers.ts';
import { type Builtin, numbers } from './builtin.ts';
import { fieldBuiltinFor } from './fields.ts';
import { imageBuiltinFor } from './images.ts';
import { loopBuiltins } from './loops.ts';
import { numberBuiltins } from './numbers.ts';
import { objectBuiltins } from './objects.ts';
import { recordBuiltinFor } from './records.ts';

/** Made at first use, because these modules and the evaluator import one another. */
let table: Map<unknown, Builtin> | undefined;

const makeTable = (): Map<unknown, Builtin> =>
  new Map([
    ...numberBuiltins(),
    ...atomicBuiltins(),
    ...loopBuiltins(),
    ...arrayBuiltins(),
    ...bufferBuiltins(),
    ...objectBuiltins(),
  ]);

const notLog: Builtin = (context) =>
  context.refuse(
    'Of `console`, a kernel can call only `log`.',
    'To stop on a condition, `throw new Error(...)`.',
  );

const log: Builtin = (context, args) => {
  const values: Value[] = [];
  const shape = shapeOf(context, context.list(args), values, 'logged');
  context.builder.emit({ kind: 'log', shape, args: values, span: context.span });
  return UNDEFINED;
};

/** An error exists only to be thrown, so it is its message. */
const message: Builtin = (_, [value = text('An error was thrown.')]) => concatenate(value);

const isErrorClass = (fn: object): boolean => fn === Error || Object.prototype.isPrototypeOf.call(Error, fn);

export function builtinFor(fn: object): Builtin | undefined {
  // Test runners replace `console.log`, so it is looked up each time.
  if (fn === console.log) return log;
  if (fn === String) return (_, args) => concatenate(...args.slice(0, 1));
  if (isErrorClass(fn)) return message;
  return (
    (table ??= makeTable()).get(fn) ??
    recordBuiltinFor(fn) ??
    fieldBuiltinFor(fn) ??
    imageBuiltinFor(fn) ??
    (Object.values(console).includes(fn) ? notLog : undefined)
  );
}

export function builtinConstructorFor(fn: object): Builtin | undefined {
  if (fn === Array) return plainArray;
  if (fn === ArrayBuffer) return (context, args) => makeBuffer(context, numbers(context, args, 1)[0]);
  if (fn === DataView) return makeDataView;
  const element = elementOfName(Reflect.get(fn, 'name'));
  return element && fn === constructorOf(element)
    ? typedArray(element)
    : isErrorClass(fn)
      ? message
      : undefined;
}
