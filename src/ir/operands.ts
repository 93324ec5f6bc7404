/** For the verifier: the number and types of the operands that each statement takes. */
import type { Load, Operation, Statement, Store, Update } from './nodes.ts';
import { isSourceOp, MEANINGS, type Op, type SourceOp } from './ops.ts';
import { ELEMENTS, is64, isBig, isNarrow, type Type } from './types.ts';

export interface Typed {
  readonly type: Type;
  readonly lanes: number;
}

export const typeName = ({ type, lanes }: Typed): string => (lanes === 1 ? type : `${type}x${lanes}`);

/** How some values differ from those that are due, if they do. */
export function mismatch(given: readonly Typed[], due: readonly Typed[]): string | undefined {
  const isSame = (one: Typed, n: number): boolean => one.type === due[n].type && one.lanes === due[n].lanes;
  if (given.length === due.length && given.every(isSame)) return undefined;
  return `it has (${given.map(typeName).join(', ')}) where (${due.map(typeName).join(', ')}) is due`;
}

const ARITIES: Record<Exclude<Op, SourceOp>, number> = {
  floatBits: 1, fromFloatBits: 1, highWord: 1, lowWord: 1, fromWords: 2, roundEven: 1, toInt: 1, wide: 1, copySign: 2,
  negateIfOdd: 2, scale: 2, exponent: 1, mantissa: 1, texel: 7, isUnwritten: 1, mixed: 3, convert: 1, reinterpret: 1, fma: 3, rsqrt: 1, splat: 1, iota: 0,
  firstLanes: 1, extract: 2, any: 1, all: 1, firstActive: 1, lowest: 1, activeCount: 1, activeBelow: 1, lowHalf: 1, highHalf: 1, butterfly: 2, slide: 3,
  interleaveLow: 2, interleaveHigh: 2, equalBits: 2, lessBits: 2, mulHigh: 2, sumBytes: 1, sumProducts: 2,
  unzip: 1, zip: 1, unzipLoosely: 1, tighten: 1,
}; // prettier-ignore

const arityOf = (op: Op): number =>
  isSourceOp(op)
    ? ['$0', '$1', '$2'].findLastIndex((hole) => MEANINGS[op].js.includes(hole)) + 1
    : ARITIES[op];

const scalar = (type: Type): Typed => ({ type, lanes: 1 });
const isWhole = (type: Type): boolean => type === 'number' || type === 'i32' || type === 'u32';

/** The types of an operation's arguments, then that of its result. */
function signatureOf(node: Operation): readonly Typed[] {
  const { op, args, lanes, type } = node;
  const [first] = args;
  const across = (of: Type): Typed => ({ type: of, lanes });
  switch (op) {
    case 'eq':
    case 'lt':
    case 'le':
      return [across(first.type), across(first.type), across('bool')];
    case 'not':
    case 'both':
    case 'either':
      return [...args, node].map(() => across('bool'));
    case 'select':
      return [across('bool'), node, node, node];
    case 'asIntN':
    case 'asUintN':
      return [scalar('number'), scalar('bigint'), scalar('bigint')];
    case 'reinterpret':
      return [across(is64(first.type) === is64(type) ? first.type : type), node];
    case 'splat':
      return [scalar(isNarrow(type) ? first.type : type), node];
    case 'firstLanes':
      return [scalar(first.type), across('bool')];
    case 'extract':
      return [first, scalar(args[1].type), scalar(first.type)];
    case 'any':
    case 'all':
      return [{ type: 'bool', lanes: first.lanes }, scalar('bool')];
    case 'firstActive':
    case 'activeCount':
      return [{ type: 'bool', lanes: first.lanes }, scalar('i32')];
    case 'activeBelow':
      return [across('bool'), across('i32')];
    case 'lowHalf':
    case 'highHalf':
      return [{ type, lanes: 2 * lanes }, node];
    case 'slide':
      return [node, node, scalar('i32'), node];
    case 'butterfly':
      return [node, scalar('i32'), node];
    case 'convert':
    case 'sumBytes':
    case 'unzip':
    case 'unzipLoosely':
    case 'zip':
    case 'toNumber':
    case 'toBigInt':
    case 'highWord':
    case 'lowWord':
      return [across(first.type), node];
    case 'texel':
      return [first, first, node, node, first, first, first, node];
    case 'sumProducts':
    case 'fromWords':
      return [first, first, node];
    default:
      return [...args, node].map(() => node);
  }
}

function operationFault(node: Operation): string | undefined {
  const arity = arityOf(node.op);
  if (node.args.length !== arity) return `\`${node.op}\` takes ${arity} operands`;
  return mismatch([...node.args, node], signatureOf(node));
}

const UPDATE_OPERANDS: Partial<Record<Update['op'], number>> = { read: 0, compareExchange: 2 };

function accessFault(access: Load | Store | Update): string | undefined {
  const { element } = access.memory;
  const [index, ...rest] = access.args;
  if (!index || !isWhole(index.type)) return 'the index is not a 32-bit whole number';
  const mask = rest.at(-1)?.type === 'bool' ? rest.pop() : undefined;
  const isWide = access.kind === 'store' && !mask && access.stride !== undefined;
  const due = access.kind === 'update' ? (UPDATE_OPERANDS[access.op] ?? 1) : access.kind === 'store' ? 1 : 0;
  if (isWide ? rest.length === 0 : rest.length !== due) return `it takes an index and ${due} values`;
  const values: readonly Typed[] = access.kind === 'store' ? rest : [...rest, access];
  if (mask && values.some(({ lanes }) => lanes !== mask.lanes))
    return 'the mask has other lanes than the value';
  const held: Type[] = [ELEMENTS[element].register, isBig(element) ? 'bigint' : 'number'];
  // An operand that the element cannot hold is combined with it as JavaScript would, in f64.
  if (access.kind === 'update') held.push('f64');
  const wrong = values.find(({ type }) => !held.includes(type) && !(mask && isNarrow(type)));
  return wrong && `an array of ${element} does not hold ${wrong.type}`;
}

/** What is wrong with a statement's operands, as far as the statement alone shows. */
export function operandFault(statement: Statement): string | undefined {
  const { args } = statement;
  switch (statement.kind) {
    case 'operation':
      return operationFault(statement);
    case 'load':
    case 'store':
    case 'update':
      return accessFault(statement);
    case 'index':
      return args.length < 2 ? 'it takes an index and a length' : undefined;
    case 'fail':
      return args.length < statement.parts.length - 1 ? 'a hole of the message has no value' : undefined;
    case 'if':
      return mismatch(args, [scalar('bool')]);
    case 'lanes':
      return mismatch(args, [{ type: 'bool', lanes: args[0]?.lanes }]);
    case 'variable':
    case 'shuffle':
      return mismatch(args, [statement]);
    case 'read':
      return mismatch([...args, statement], [statement.variable]);
    case 'assign': {
      const { variable } = statement;
      return mismatch(args, args.length === 2 ? [scalar(variable.type), scalar('i32')] : [variable]);
    }
    case 'block':
    case 'barrier':
      return mismatch(args, []);
    case 'parallel':
      return args.length < 2 * statement.indices.length ? 'an index has no bounds' : undefined;
    default:
      return undefined;
  }
}
