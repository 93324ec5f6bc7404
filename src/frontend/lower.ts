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
import { startRandom } from './random.ts';
import { namesIn } from './scope.ts';
import { shapeOf } from './shapes.ts';
import { type Known, scalar, UNDEFINED } from './values.ts';

type Arguments = (context: Context, names: readonly (string | undefined)[]) => Known[];

function read(context: Context, fn: Callable, makeArguments: Arguments): Program {
  const { builder } = context;
  const body = builder.nested(() => {
    try {
      const closure = open(context, context.hostValues.fixedObject(fn, fn.name || 'The kernel'));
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
  fn: Callable,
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
      const program = read(context, fn, makeArguments);
      if (lessons.count === learnt) return { program, context };
    } catch (thrown) {
      const isOutdated = thrown instanceof CompileError && lessons.count !== learnt;
      if (thrown !== START_AGAIN && !isOutdated) throw thrown;
    }
  }
}

/** `memo` belongs to the kernel and lasts between its compiles. */
export function lowerKernel(
  fn: Callable,
  args: readonly unknown[],
  memo: Memo,
  breadth?: Breadth,
): { program: Program; signature: Signature; usesImages: boolean } {
  const { program, context } = readUntilSettled(
    fn,
    memo,
    false,
    ({ hostValues }, names) =>
      args.map((value, n) => hostValues.argument(n, names[n] ?? `argument ${n + 1}`, value)),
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
  const { program, context } = readUntilSettled(fn, new Map(), true, () => parameters.map(scalar));
  return { program, parameters, outOfLine: context.outOfLine };
}
