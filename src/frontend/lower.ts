/** The frontend: reads a function, with its captured values and the kinds of its arguments, into source-level IR. */
import { CompileError } from '../diagnostics/errors.ts';
import type { Breadth } from '../ir/breadth.ts';
import { HostScope } from '../ir/host.ts';
import { parameter, type Parameter, type Program, type Value } from '../ir/nodes.ts';
import type { Signature } from '../ir/signature.ts';
import type { Callable } from '../reflect/locate.ts';
import { callClosure, isClass, open } from './calls.ts';
import { Context, UNREACHABLE } from './context.ts';
import type { Memo } from './host-values.ts';
import { Lessons, START_AGAIN } from './lessons.ts';
import { holdListsOtherwise } from './object-lists.ts';
import { startRandom } from './random.ts';
import { namesIn } from './scope.ts';
import { shapeOf } from './shapes.ts';
import { type HostValue, type Known, scalar, UNDEFINED } from './values.ts';

type Arguments = (context: Context, names: readonly (string | undefined)[]) => Known[];

/** The function to read, or its position among the arguments if later launches may bring others with its text. */
type Callee = readonly [fn: Callable, position?: number | undefined];

function read(context: Context, [fn, position]: Callee, makeArguments: Arguments): Program {
  const { builder } = context;
  const body = builder.nested(() => {
    try {
      const [{ hostValues }, name] = [context, fn.name || 'The kernel'];
      const callee =
        position === undefined ? hostValues.fixedObject(fn, name) : hostValues.argument(position, name, fn);
      const closure = open(context, callee as HostValue);
      const { node, scope } = closure;
      context.at(node, scope);
      const names = isClass(node)
        ? []
        : node.params.map((one) =>
            one.type.endsWith('Element') || namesIn(one).length !== 1 ? undefined : namesIn(one)[0],
          );
      startRandom(context);
      const result = callClosure(context, closure, UNDEFINED, makeArguments(context, names));
      for (const chore of context.chores.atEnd.values()) chore();
      const args: Value[] = [];
      builder.emit({ kind: 'return', shape: shapeOf(context, result, args, 'returned'), args });
    } catch (thrown) {
      if (thrown !== UNREACHABLE) throw thrown;
    }
  });
  context.finish();
  return { body: [...context.entry, ...body], host: builder.host, routines: new Map() };
}

function readUntilSettled(
  callee: Callee,
  memo: Memo,
  routine: boolean,
  makeArguments: Arguments,
  breadth?: Breadth,
): { program: Program; context: Context } {
  const lessons = new Lessons();
  for (;;) {
    const context = new Context(new HostScope(breadth), memo, lessons, routine);
    const learnt = lessons.count;
    try {
      const program = read(context, callee, makeArguments);
      if (lessons.count === learnt) return { program, context };
    } catch (thrown) {
      const isOutdated =
        thrown instanceof CompileError && (lessons.count !== learnt || holdListsOtherwise(context));
      if (thrown !== START_AGAIN && !isOutdated) throw thrown;
    }
  }
}

/** `memo` belongs to the kernel and lasts between its compiles. With `isLast`, the arguments end with `fn`. */
export function lowerKernel(
  fn: Callable,
  args: readonly unknown[],
  memo: Memo,
  breadth?: Breadth,
  isLast = false,
): { program: Program; signature: Signature; usesImages: boolean } {
  const own = isLast ? args.slice(0, -1) : args;
  const { program, context } = readUntilSettled(
    [fn, isLast ? own.length : undefined],
    memo,
    false,
    ({ hostValues }, names) =>
      own.map((value, n) => hostValues.argument(n, names[n] ?? `argument ${n + 1}`, value)),
    breadth,
  );
  return { program, signature: context.hostValues.signature, usesImages: context.usesImages };
}

/** A maths routine of `std`: a function of numbers alone. Its body uses the parameters without defining them. */
export function lowerRoutine(fn: Callable): {
  program: Program;
  parameters: Parameter[];
  outOfLine: ReadonlyMap<string, Callable>;
} {
  const parameters = Array.from({ length: fn.length }, () => parameter('number'));
  const { program, context } = readUntilSettled([fn], new Map(), true, () => parameters.map(scalar));
  return { program, parameters, outOfLine: context.outOfLine };
}
