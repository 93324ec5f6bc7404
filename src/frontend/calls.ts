/** Calls, each inlined where it stands. */
import type { Class } from 'acorn';
import { CompileError } from '../diagnostics/errors.ts';
import { newId } from '../ir/nodes.ts';
import { isLaunch } from '../reflect/launches.ts';
import { type Callable, locate } from '../reflect/locate.ts';
import { parseFunction } from '../reflect/parse.ts';
import { isLibrary } from '../std/library.ts';
import { rareName } from '../std/math/primitives.ts';
import { builtinFor } from './builtins/index.ts';
import { callPath, type Context } from './context.ts';
import { block, dispatch } from './control.ts';
import { evaluate } from './expressions.ts';
import { LIMITS } from './limits.ts';
import { toNumber } from './operators.ts';
import { bindPattern } from './patterns.ts';
import { namesIn, Scope, summarise } from './scope.ts';
import { runBody } from './statements.ts';
import {
  type Closure,
  describe,
  type FunctionNode,
  type HostValue,
  type Known,
  scalar,
  UNDEFINED,
  whyMissing,
} from './values.ts';

export const isClass = (node: FunctionNode | Class): node is Class => node.type.startsWith('Class');

/** A host function as its syntax, in a scope whose free names are its captures. */
export function open(context: Context, fn: HostValue): Closure {
  if (isLaunch(fn.sample))
    context.refuse(
      `\`${fn.path.name}\` launches a kernel, which a kernel cannot do.`,
      'Call its plain function, as in `other.fn(...)`.',
    );
  const parsed = parseFunction(fn.sample as Callable);
  if (!parsed) {
    const bound = (fn.sample as Callable).name.startsWith('bound ');
    context.refuse(
      `\`${fn.path.name}\` is ${bound ? 'a bound function' : 'built into the engine'}, and a kernel cannot call it.`,
      bound
        ? 'Wrap the call in an arrow function.'
        : 'A kernel can call `Math`, `Atomics` and any function written in JavaScript. Keep data in typed arrays.',
    );
  }
  const scope = new Scope({ fn, offset: parsed.offset, library: isLibrary(fn.sample) });
  const { node } = parsed;
  const above = fn.home && Object.getPrototypeOf(fn.home);
  if (node.id) scope.cells.set(node.id.name, context.state.cell(node.id.name, fn));
  return {
    kind: 'closure',
    node,
    scope,
    birth: context.state.now(),
    above: above ? context.hostValues.fixed(above, 'super') : undefined,
  };
}

/** Runs `inside` one call deeper, and puts the caller's position back afterwards. */
export function deeper(context: Context, inside: () => Known): Known {
  const { frame, node, span } = context;
  if (frame.depth >= LIMITS.callDepth) {
    context.refuse(
      `Calls nest more than ${LIMITS.callDepth} deep here. Every call is inlined, so recursion must end at a depth that is fixed.`,
      'Write the recursion as a loop, with a local array as its stack.',
    );
  }
  if (!frame.path.calls.has(node)) frame.path.calls.set(node, callPath(context.site));
  context.frame = { path: frame.path.calls.get(node)!, depth: frame.depth + 1, targets: [] };
  try {
    return inside();
  } finally {
    [context.frame, context.node, context.builder.span] = [frame, node, span];
  }
}

/** A scope in which `this` and `super` have values. */
export function methodScope(context: Context, { scope: outer, above }: Closure, self: Known): Scope {
  const scope = outer.child();
  scope.cells.set('this', context.state.cell('this', self));
  scope.cells.set('super', context.state.cell('super', above ?? UNDEFINED));
  return scope;
}

const omitted = (position: number, count: number): Known => ({
  kind: 'undefined',
  why: `It is argument ${position + 1} of a call that passes only ${count}.`,
});

/** Runs a function's body in a scope of its own that the caller has made. */
export function inline(context: Context, node: FunctionNode, scope: Scope, args: readonly Known[]): Known {
  const { state } = context;
  context.at(node, scope);
  if (node.async || node.generator) {
    context.refuse(
      `A kernel cannot run ${node.async ? 'an `async` function' : 'a generator'}.`,
      'Use a plain function.',
    );
  }
  if (node.type !== 'ArrowFunctionExpression')
    scope.cells.set('arguments', state.cell('arguments', { ...context.list(args), isArguments: true }));
  for (const name of node.params.flatMap(namesIn)) scope.cells.set(name, state.cell(name, UNDEFINED));
  node.params.forEach((parameter, n) =>
    parameter.type === 'RestElement'
      ? bindPattern(context, parameter.argument, scope, context.list(args.slice(n)), true)
      : bindPattern(context, parameter, scope, args[n] ?? omitted(n, args.length), true),
  );
  const { body } = node;
  if (body.type !== 'BlockStatement') return evaluate(context, body, scope);
  // The defaults of parameters do not see these.
  const inner = scope.child();
  for (const name of summarise(body).hoisted) {
    const parameter = scope.cells.get(name);
    inner.cells.set(name, state.cell(name, parameter ? state.read(parameter) : UNDEFINED));
  }
  return block(context, (exit) => {
    context.frame.targets.push({ kind: 'return', labels: [], bare: true, exit, loops: context.loops.length });
    runBody(context, body.body, inner);
  });
}

export function callClosure(context: Context, closure: Closure, self: Known, args: readonly Known[]): Known {
  const { node } = closure;
  if (isClass(node)) context.mistake('A class must be called with `new`.');
  const scope =
    node.type === 'ArrowFunctionExpression' ? closure.scope.child() : methodScope(context, closure, self);
  return deeper(context, () => inline(context, node, scope, args));
}

const isUsersFile = (file: string | undefined): boolean => file !== undefined && !/^(<|node:)/.test(file);

/** A refusal inside a function that is in no file, as Node's own are not, is reported at the user's call. */
function callHost(
  context: Context,
  fn: HostValue,
  self: Known,
  args: readonly Known[],
  label: string,
): Known {
  const { span } = context;
  try {
    return callClosure(context, open(context, fn), self, args);
  } catch (thrown) {
    const isLost = thrown instanceof CompileError && !isUsersFile(thrown.file);
    if (!isLost || !span || !isUsersFile(locate(span).file)) throw thrown;
    return context.refuse(
      `${label} cannot be compiled. ${thrown.reason}`,
      thrown.hint?.includes('func(fn') ? thrown.hint : 'Call it before the launch, and pass the result.',
      span,
    );
  }
}

export function call(
  context: Context,
  callee: Known,
  self: Known,
  args: readonly Known[],
  label = 'This',
): Known {
  return dispatch(context, callee, (fn) => {
    if (fn.kind === 'closure') return callClosure(context, fn, self, args);
    if (fn.kind !== 'host' || typeof fn.sample !== 'function')
      context.mistake(`${label} is ${describe(fn)}, not a function.`, whyMissing(fn));
    const builtin = builtinFor(fn.sample);
    if (builtin) return builtin(context, args, self);
    const routine = context.routine && rareName(fn.sample as Callable);
    if (routine) {
      context.outOfLine.set(routine, fn.sample as Callable);
      const values = args.map((one) => toNumber(context, one));
      return scalar(
        context.builder.emit({ kind: 'call', id: newId(), type: 'number', lanes: 1, routine, args: values }),
      );
    }
    return callHost(context, fn, self, args, label);
  });
}

/** Calls a function of `std`. */
export const callLibrary = (
  context: Context,
  fn: Callable,
  args: readonly Known[],
  self: Known = UNDEFINED,
): Known => call(context, context.hostValues.fixed(fn), self, args);
