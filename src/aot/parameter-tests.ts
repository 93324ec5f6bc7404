/**
 * Finds where a graph's function tests one of its parameters. A stand-in notices every other use, but `===` and a test
 * of truth leave no trace, and would fix one branch for good. Variables are told apart by name only, so this errs towards
 * finding a test.
 */
import type { AnyNode, CallExpression, NewExpression } from 'acorn';
import { readCapture } from '../reflect/captures.ts';
import type { Callable } from '../reflect/locate.ts';
import { MissingCapture } from '../reflect/missing.ts';
import { type ParsedFunction, parseFunction, textOf } from '../reflect/parse.ts';
import { childrenOf } from '../reflect/tree.ts';

type FunctionNode = Extract<AnyNode, { params: unknown }>;
type Invocation = CallExpression | NewExpression;

/** One call of a function. */
interface Entry {
  readonly fn: Callable;
  readonly self?: unknown;
  /** True for an argument that may hold a parameter of the graph. */
  readonly given: (position: number) => boolean;
}

/** Methods that record their arguments, or only move them. */
const PASSING = new Set(
  'enqueue fill copyTo log push unshift concat forEach map flatMap assign freeze'.split(' '),
);

/** The methods of a list that test its items, or what a function makes of them. */
const SEARCHING = /^(includes|(lastI|i)ndexOf|filter|find\w*|some|every)$/;

const COMPARING = new Set(['===', '!==', '==', '!=', 'instanceof']);

const isFunction = (node: AnyNode): node is FunctionNode => 'params' in node;
const nodesIn = (node: AnyNode): AnyNode[] => [node, ...childrenOf(node).flatMap(nodesIn)];

const methodOf = (node: AnyNode): string =>
  node.type === 'MemberExpression' && !node.computed && 'name' in node.property ? node.property.name : '';

/** Sees through what bundlers add: `__name(fn, 'step')` and `(0, module.step)`. */
function unwrapped(node: AnyNode): AnyNode {
  if (node.type === 'SequenceExpression') return node.expressions.at(-1)!;
  const [fn, name] = node.type === 'CallExpression' ? node.arguments : [];
  return name?.type === 'Literal' && typeof name.value === 'string' && isFunction(fn) ? fn : node;
}

/** The parts of a node whose values it tests. */
function testedBy(node: AnyNode): (AnyNode | null | undefined)[] {
  if ('test' in node) return [node.test];
  switch (node.type) {
    case 'SwitchStatement':
      return [node.discriminant];
    case 'LogicalExpression':
      return [node.left];
    case 'AssignmentExpression':
      return /^[&|?]{2}=/.test(node.operator) ? [node.left] : [];
    case 'BinaryExpression':
      return COMPARING.has(node.operator) ? [node.left, node.right] : [];
    case 'UnaryExpression':
      return node.operator === '!' || node.operator === 'typeof' ? [node.argument] : [];
    case 'CallExpression':
      return SEARCHING.test(methodOf(node.callee)) ? [node.callee] : [];
    default:
      return [];
  }
}

/** The variables that a pattern sets, or sets a field of. */
function targetsOf(node: AnyNode): string[] {
  if (node.type === 'Identifier') return [node.name];
  if (node.type === 'ThisExpression') return ['this'];
  if (node.type === 'MemberExpression') return targetsOf(node.object);
  if (node.type === 'AssignmentPattern') return targetsOf(node.left);
  if (node.type === 'VariableDeclarator') return targetsOf(node.id);
  return node.type === 'Property' ? targetsOf(node.value) : childrenOf(node).flatMap(targetsOf);
}

/** Where the parameters go within one function's text. */
class Flow {
  /** The variables that may hold a parameter or a part of one, and the functions that may return one. */
  private readonly holders = new Set(['arguments']);
  private readonly fn: Callable;
  private readonly self: unknown;
  private readonly offset: number;
  private readonly nodes: readonly AnyNode[];
  private readonly locals = new Map<string, FunctionNode>();

  constructor({ fn, self, given }: Entry, { node: root, offset }: ParsedFunction) {
    [this.fn, this.self, this.offset, this.nodes] = [fn, self, offset, nodesIn(root)];
    for (const node of this.nodes) {
      const value = node.type === 'VariableDeclarator' ? node.init && unwrapped(node.init) : node;
      if ('id' in node && node.id?.type === 'Identifier' && value && isFunction(value))
        this.locals.set(node.id.name, value);
    }
    // Any method of a class may be given what its constructor was.
    for (const one of isFunction(root) ? [root] : this.nodes.filter(isFunction)) this.enter(one, given);
    for (let count = 0; count < this.holders.size;) {
      count = this.holders.size;
      for (const node of this.nodes) this.follow(node);
    }
  }

  private hold(pattern: AnyNode): void {
    for (const name of targetsOf(pattern)) this.holders.add(name);
  }

  private enter({ params }: FunctionNode, given: Entry['given']): void {
    for (const [n, one] of params.entries()) if (one.type === 'RestElement' || given(n)) this.hold(one);
  }

  private holds(node: AnyNode | null | undefined): boolean {
    if (!node) return false;
    switch (node.type) {
      case 'Identifier':
      case 'ThisExpression':
        return this.holders.has(targetsOf(node)[0]);
      case 'MemberExpression':
        return methodOf(node) !== 'length' && this.holds(node.object);
      case 'Property':
        return this.holds(node.value);
      case 'BinaryExpression':
      case 'UnaryExpression':
      case 'UpdateExpression':
        return false;
      case 'BlockStatement':
        return nodesIn(node).some((one) => one.type === 'ReturnStatement' && this.holds(one.argument));
      default:
        return isFunction(node) ? this.holds(node.body) : childrenOf(node).some((one) => this.holds(one));
    }
  }

  private givenBy({ arguments: args }: Invocation): Entry['given'] {
    const isSpread = args.some((one) => one.type === 'SpreadElement' && this.holds(one));
    return (position) => isSpread || this.holds(args[position]);
  }

  private follow(node: AnyNode): void {
    if (node.type === 'VariableDeclarator' && this.holds(node.init)) this.hold(node.id);
    if (node.type === 'FunctionDeclaration' && node.id && this.holds(node)) this.hold(node.id);
    const isBinding = node.type.startsWith('Assignment') || node.type === 'ForOfStatement';
    if (isBinding && 'right' in node && this.holds(node.right)) this.hold(node.left);
    if (node.type !== 'CallExpression') return;
    const { callee, arguments: args } = node;
    const localOf = (one: AnyNode): FunctionNode | undefined =>
      isFunction(one) ? one : one.type === 'Identifier' ? this.locals.get(one.name) : undefined;
    const local = localOf(callee);
    if (local) this.enter(local, this.givenBy(node));
    else if (this.holds(callee))
      for (const callback of args.flatMap((one) => localOf(one) ?? []))
        this.enter(callback, (position) => position === 0 || methodOf(callee).startsWith('reduce'));
    if (/^(push|unshift)$/.test(methodOf(callee)) && args.some((one) => this.holds(one))) this.hold(callee);
  }

  /** The value of a captured name, or of a chain of its fields. */
  private valueOf(node: AnyNode): unknown {
    if (node.type === 'ThisExpression') return this.self;
    if (node.type === 'MemberExpression')
      return Reflect.get(Object(this.valueOf(node.object)), methodOf(node));
    try {
      return node.type === 'Identifier' ? readCapture(this.fn, node.name) : undefined;
    } catch (error) {
      if (error instanceof MissingCapture) return undefined;
      throw error;
    }
  }

  private textOf({ start, end }: AnyNode): string {
    return textOf(this.fn)
      .slice(start - this.offset, end - this.offset)
      .split('\n')[0];
  }

  /** A function that cannot be read is taken to test what it is given. */
  private testInCall(node: Invocation, callers: readonly Callable[]): string | undefined {
    const callee = unwrapped(node.callee);
    if (!node.arguments.some((one) => !isFunction(one) && this.holds(one))) return undefined;
    if (isFunction(callee) || (callee.type === 'Identifier' && this.locals.has(callee.name)))
      return undefined;
    const value = this.valueOf(callee) as Callable;
    const self = callee.type === 'MemberExpression' ? this.valueOf(callee.object) : undefined;
    // A kernel that is called rather than queued has an error of its own.
    if (typeof value === 'function' && 'enqueue' in value) return undefined;
    if (methodOf(callee) !== 'enqueue' && typeof value === 'function' && parseFunction(value))
      return testIn({ fn: value, self, given: this.givenBy(node) }, callers);
    return PASSING.has(methodOf(callee)) ? undefined : this.textOf(node);
  }

  findTest(callers: readonly Callable[]): string | undefined {
    for (const node of this.nodes) {
      if (testedBy(node).some((one) => this.holds(one))) return this.textOf(node);
      const isCall = node.type === 'CallExpression' || node.type === 'NewExpression';
      const found = isCall && this.testInCall(node, callers);
      if (found) return found;
    }
    return undefined;
  }
}

/** The text of the first test of an argument that is `given`, in the function or in those that it passes them to. */
function testIn(entry: Entry, callers: readonly Callable[]): string | undefined {
  const { fn } = entry;
  if (callers.includes(fn)) return undefined;
  const parsed = parseFunction(fn);
  return parsed ? new Flow(entry, parsed).findTest([...callers, fn]) : textOf(fn);
}

/** `count` is the number of samples. Any further parameters have their defaults for good. */
export function refuseTests(graph: string, fn: Callable, count: number): void {
  const test = count > 0 && testIn({ fn, given: (position) => position < count }, []);
  if (test)
    throw new TypeError(
      `The graph \`${graph}\` may test a parameter, which is not known until it is loaded, in: ${test}\n` +
        '  Pass it to a kernel as it is and test it there, or make a graph for each case.',
    );
}
