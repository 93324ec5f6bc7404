import type {
  AssignmentExpression,
  BinaryOperator,
  CallExpression,
  Expression,
  LogicalOperator,
  MemberExpression,
  Node,
  ObjectExpression,
  PrivateIdentifier,
  SpreadElement,
  Super,
  UnaryExpression,
  UpdateExpression,
} from 'acorn';
import { constant, isOp } from '../ir/constants.ts';
import { isListed } from '../reflect/captures.ts';
import type { Callable } from '../reflect/locate.ts';
import { isNoting } from '../reflect/notes.ts';
import { textOf } from '../reflect/parse.ts';
import { isArrayInstance } from './builtins/arrays.ts';
import { call } from './calls.ts';
import { construct, defineClass, defineMember, isInstance } from './classes.ts';
import { evaluateTest } from './conditions.ts';
import type { Context } from './context.ts';
import { block, branch, dispatch, type Exit, leave, narrow } from './control.ts';
import { updateFlag } from './flags.ts';
import { makeList } from './lists.ts';
import { eachEntry, getMember, hasMember } from './members.ts';
import {
  arithmetic,
  binary,
  concatenate,
  holds,
  refuseString,
  toNumber,
  toNumeric,
  truthy,
} from './operators.ts';
import { bindPattern, type Place, spread, withPlace } from './patterns.ts';
import { writtenKey } from './privates.ts';
import type { Scope } from './scope.ts';
import {
  ABSENT,
  type Closure,
  isNullish,
  type Known,
  literal,
  NULL,
  scalar,
  stringOf,
  text,
  typeName,
  UNDEFINED,
} from './values.ts';

/** How the user wrote an expression, for messages. Where they did not choose the word, `value` may have a better name. */
export function labelOf(node: Node, { unit }: Scope, value?: Known): string {
  if (value?.kind === 'array' && unit.library) return value.memory.name;
  if (value?.kind === 'host' && node.type === 'ThisExpression') return value.path.name;
  const written = textOf(unit.fn.sample as Callable).slice(node.start - unit.offset, node.end - unit.offset);
  return written.length > 40 ? `${written.slice(0, 37)}...` : written;
}

/** `a.b.c` as text, if it is only names and the first is not a variable of the kernel. */
function freeChain(node: Expression | Super, scope: Scope): string | undefined {
  if (node.type === 'Identifier' || node.type === 'ThisExpression') {
    const name = node.type === 'Identifier' ? node.name : 'this';
    return scope.owner(name) ? undefined : name;
  }
  if (node.type !== 'MemberExpression' || node.computed || node.property.type !== 'Identifier')
    return undefined;
  const start = freeChain(node.object, scope);
  return start && `${start}.${node.property.name}`;
}

function listed(context: Context, node: Expression, scope: Scope): Known | undefined {
  const spelling = freeChain(node, scope);
  const { fn } = scope.unit;
  return spelling && isListed(fn.sample as Callable, spelling)
    ? context.hostValues.capture(fn, spelling)
    : undefined;
}

function readName(context: Context, name: string, scope: Scope): Known {
  const cell = scope.find(name);
  if (cell) return narrow(context, context.state.read(cell));
  if (name === 'undefined') return UNDEFINED;
  if (name === 'NaN' || name === 'Infinity') return literal(Number(name));
  if (name === 'this' || name === 'super' || name === 'arguments') {
    context.refuse(
      `A kernel cannot capture \`${name}\` from the code around it.`,
      'Copy it to a constant first, or pass it as an argument.',
    );
  }
  return context.hostValues.capture(scope.unit.fn, name);
}

export function evaluateKey(
  context: Context,
  node: { computed: boolean } & (
    { key: Expression | PrivateIdentifier } | { property: Expression | PrivateIdentifier }
  ),
  scope: Scope,
): Known {
  const key = 'key' in node ? node.key : node.property;
  if (key.type === 'PrivateIdentifier') return text(writtenKey(key, scope));
  return key.type === 'Identifier' && !node.computed ? text(key.name) : evaluate(context, key, scope);
}

export function keyName(context: Context, node: Parameters<typeof evaluateKey>[1], scope: Scope): string {
  return (
    stringOf(concatenate(evaluateKey(context, node, scope))) ??
    context.refuse('The name of a field must be fixed.')
  );
}

function evaluateAll(
  context: Context,
  nodes: readonly (Expression | SpreadElement | null)[],
  scope: Scope,
  callee?: Known,
): Known[] {
  return nodes.flatMap((node) => {
    if (node?.type === 'SpreadElement')
      return spread(context, evaluate(context, node.argument, scope), callee);
    return node ? evaluate(context, node, scope) : ABSENT;
  });
}

/** `?.`: ends the chain if the value is null or undefined. */
function present(context: Context, value: Known, optional: boolean, chain: Exit | undefined): Known {
  if (!optional) return value;
  branch(context, holds(context, value, isNullish), () => leave(context, chain!));
  return narrow(context, value);
}

function member(
  context: Context,
  node: MemberExpression,
  scope: Scope,
  chain?: Exit,
): { self: Known; value: () => Known; of?: (self: Known) => Known } {
  const captured = listed(context, node, scope);
  if (captured) return { self: UNDEFINED, value: () => captured };
  const isSuper = node.object.type === 'Super';
  const object =
    node.object.type === 'Super'
      ? readName(context, 'super', scope)
      : evaluate(context, node.object, scope, chain);
  const self = isSuper ? readName(context, 'this', scope) : present(context, object, node.optional, chain);
  const key = evaluateKey(context, node, scope);
  const of = (one: Known): Known => {
    context.at(node, scope);
    return getMember(
      context,
      isSuper ? object : one,
      key,
      labelOf(node.object, scope, one),
      isSuper ? one : undefined,
    );
  };
  return { self, value: () => of(self), of };
}

/** To keep names, esbuild writes `helper(fn, 'name')`. A library's thunk cannot list that helper, which gives `fn` back. */
function isNaming({ callee, arguments: args }: CallExpression, scope: Scope): boolean {
  if (!scope.unit.library || callee.type !== 'Identifier' || args.length !== 2) return false;
  const isName = args[1].type === 'Literal' && typeof args[1].value === 'string';
  return isName && !scope.find(callee.name) && !isListed(scope.unit.fn.sample as Callable, callee.name);
}

function evaluateCall(context: Context, node: CallExpression, scope: Scope, chain?: Exit): Known {
  if (isNoting(node) || isNaming(node, scope))
    return evaluate(context, node.arguments[0] as Expression, scope);
  const { callee } = node;
  const invoke = (fn: Known, self: Known): Known => {
    const target = present(context, fn, node.optional, chain);
    const args = evaluateAll(context, node.arguments, scope, target);
    context.at(node, scope);
    return call(context, target, self, args, `\`${labelOf(callee, scope)}\``);
  };
  if (callee.type === 'Super') {
    let owner: Scope | undefined = scope;
    while (owner && !owner.callSuper) owner = owner.parent;
    return owner
      ? owner.callSuper!(evaluateAll(context, node.arguments, scope))
      : readName(context, 'super', scope);
  }
  if (callee.type !== 'MemberExpression') return invoke(evaluate(context, callee, scope, chain), UNDEFINED);
  const { self, value, of } = member(context, callee, scope, chain);
  // Each class that the object may be of gets its own method, with `this` known to be of that class.
  return self.kind === 'union' && of
    ? dispatch(context, self, (one) => invoke(of(one), one))
    : invoke(value(), self);
}

function logical(context: Context, operator: LogicalOperator, left: Known, right: () => Known): Known {
  const keep = (): Known => narrow(context, left);
  if (operator === '??') return branch(context, holds(context, left, isNullish), right, keep);
  return operator === '&&'
    ? branch(context, truthy(context, left), right, keep)
    : branch(context, truthy(context, left), keep, right);
}

function assign(context: Context, node: AssignmentExpression, scope: Scope): Known {
  const { left, operator } = node;
  const right = (): Known => evaluate(context, node.right, scope);
  if (left.type === 'ArrayPattern' || left.type === 'ObjectPattern') {
    const value = right();
    bindPattern(context, left, scope, value, false);
    return value;
  }
  if (left.type === 'Identifier' && updateFlag(context, left, node, scope))
    return evaluate(context, left, scope);
  const store = (place: Place, value: Known): Known => {
    const stored = place.set(value);
    return stored ? scalar(stored.after) : value;
  };
  return withPlace(context, left, scope, (place) => {
    const base = operator.slice(0, -1);
    if (base === '') return store(place, right());
    const before = place.get();
    if (base === '&&' || base === '||' || base === '??')
      return logical(context, base, before, () => store(place, right()));
    const operand = right();
    context.at(node, scope);
    return store(place, binary(context, base as BinaryOperator, before, operand));
  });
}

/** A coverage tool's `counters().s[3]++`, which a kernel leaves out. */
function isCoverageCounter(context: Context, node: UpdateExpression, scope: Scope): boolean {
  let root: Expression | Super = node.argument;
  while (root.type === 'MemberExpression') root = root.object;
  if (root.type !== 'CallExpression' || root.callee.type !== 'Identifier' || root.arguments.length > 0)
    return false;
  return !scope.owner(root.callee.name) && /^cov_\w+$/.test(root.callee.name) && !context.routine;
}

function update(context: Context, node: UpdateExpression, scope: Scope): Known {
  if (isCoverageCounter(context, node, scope)) return literal(0);
  return withPlace(context, node.argument, scope, (place) => {
    const before = toNumeric(context, place.get());
    const after = arithmetic(
      context,
      node.operator === '++' ? 'add' : 'sub',
      before,
      constant(before.type === 'bigint' ? 1n : 1),
    );
    const stored = place.set(after) ?? { before, after: after.value };
    return scalar(node.prefix ? stored.after : stored.before);
  });
}

function unary(context: Context, node: UnaryExpression, scope: Scope): Known {
  const { builder } = context;
  if (node.operator === 'delete') context.refuse('A kernel cannot `delete` a field.', 'Set it to null.');
  if (node.operator === '!') return scalar(builder.op('not', [evaluateTest(context, node.argument, scope)]));
  const value = evaluate(context, node.argument, scope);
  context.at(node, scope);
  switch (node.operator) {
    case 'void':
      return UNDEFINED;
    case 'typeof':
      return dispatch(context, value, (one) => text(typeName(one)));
    case '+':
      return scalar(toNumber(context, value));
    case '-':
      if (node.argument.type === 'Literal' && node.argument.value === 0) return literal(-0);
      return scalar(builder.op('neg', [toNumeric(context, value)]));
    case '~': {
      const number = toNumeric(context, value);
      const isInverse = number.type === 'number' && isOp(number, 'xor') && number.args[1] === constant(-1);
      if (isInverse) return scalar(builder.math('or', number.args[0], 0));
      return scalar(builder.op('xor', [number, constant(number.type === 'bigint' ? -1n : -1)]));
    }
  }
}

function objectLiteral(context: Context, node: ObjectExpression, scope: Scope): Known {
  const object = context.object();
  for (const property of node.properties) {
    if (property.type === 'SpreadElement') {
      dispatch(context, evaluate(context, property.argument, scope), (source) => {
        if (isNullish(source) || source.kind === 'scalar') return;
        eachEntry(context, source, (name, value) => context.writeField(object, name, value));
      });
    } else if (property.kind !== 'init') {
      object.fields.delete(defineMember(context, object.members, property, scope));
    } else {
      const name = keyName(context, property, scope);
      if (name === '__proto__') context.refuse('A kernel cannot set a prototype.', 'Use a class.');
      context.writeField(object, name, evaluate(context, property.value, scope));
    }
  }
  return object;
}

export function makeClosure(context: Context, node: Closure['node'], outer: Scope): Closure {
  const scope = node.type === 'FunctionExpression' && node.id ? outer.child() : outer;
  const closure: Closure = { kind: 'closure', node, scope, birth: context.state.now() };
  if (scope !== outer) scope.cells.set(node.id!.name, context.state.cell(node.id!.name, closure));
  return closure;
}

/** `chain` is the end of the optional chain that the expression is a link of. */
export function evaluate(context: Context, node: Expression, scope: Scope, chain?: Exit): Known {
  const inner = (child: Expression): Known => evaluate(context, child, scope);
  context.at(node, scope);
  switch (node.type) {
    case 'Literal':
      if (node.regex) refuseString(context);
      return node.value === null
        ? NULL
        : typeof node.value === 'string'
          ? text(node.value)
          : literal(node.value as number);
    case 'TemplateLiteral':
      return concatenate(
        ...node.quasis.flatMap(({ value }, n) => [
          text(value.cooked!),
          ...node.expressions.slice(n, n + 1).map(inner),
        ]),
      );
    case 'Identifier':
      return readName(context, node.name, scope);
    case 'ThisExpression':
      return listed(context, node, scope) ?? readName(context, 'this', scope);
    case 'ArrayExpression': {
      const items = evaluateAll(context, node.elements, scope);
      context.at(node, scope);
      return makeList(context, items);
    }
    case 'ObjectExpression':
      return objectLiteral(context, node, scope);
    case 'FunctionExpression':
    case 'ArrowFunctionExpression':
      return makeClosure(context, node, scope);
    case 'ClassExpression':
      return defineClass(context, node, scope);
    case 'UnaryExpression':
      return unary(context, node, scope);
    case 'UpdateExpression':
      return update(context, node, scope);
    case 'AssignmentExpression':
      return assign(context, node, scope);
    case 'BinaryExpression': {
      const left =
        node.left.type === 'PrivateIdentifier' ? text(writtenKey(node.left, scope)) : inner(node.left);
      const right = inner(node.right);
      context.at(node, scope);
      if (node.operator === 'instanceof') {
        return scalar(
          holds(
            context,
            left,
            (one) => isArrayInstance(context, one, right) ?? isInstance(context, one, right),
          ),
        );
      }
      if (node.operator !== 'in') return binary(context, node.operator, left, right);
      const name = stringOf(left) ?? context.refuse('`in` needs a fixed name.');
      return dispatch(context, right, (one) => scalar(hasMember(context, one, name)));
    }
    case 'LogicalExpression':
      return logical(context, node.operator, inner(node.left), () => inner(node.right));
    case 'ConditionalExpression':
      return branch(
        context,
        evaluateTest(context, node.test, scope),
        () => inner(node.consequent),
        () => inner(node.alternate),
      );
    case 'SequenceExpression':
      return node.expressions.map(inner).at(-1)!;
    case 'ParenthesizedExpression':
      return inner(node.expression);
    case 'ChainExpression':
      return block(context, (end) => evaluate(context, node.expression, scope, end));
    case 'MemberExpression':
      return member(context, node, scope, chain).value();
    case 'CallExpression':
      return evaluateCall(context, node, scope, chain);
    case 'NewExpression': {
      const [callee, args] = [inner(node.callee), evaluateAll(context, node.arguments, scope)];
      context.at(node, scope);
      return construct(context, callee, args, `\`${labelOf(node.callee, scope)}\``);
    }
    case 'TaggedTemplateExpression':
      return refuseString(context);
    case 'AwaitExpression':
    case 'YieldExpression':
    case 'ImportExpression':
    case 'MetaProperty':
      return context.refuse(`A kernel cannot use \`${labelOf(node, scope)}\`.`);
  }
}
