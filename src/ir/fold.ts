/** Simplifications of single operations. Each keeps the meaning at every level of the IR. */
import type { Builder } from './builder.ts';
import { constant, isFixed, isOp, normalise, numberOf } from './constants.ts';
import type { Scalar, Value } from './nodes.ts';
import { evaluate, isSourceOp, type Op } from './ops.ts';
import { isBig, isFloat, isNarrow, type Type } from './types.ts';

const isInteger = (type: Type): boolean => type === 'i32' || type === 'u32' || isBig(type) || isNarrow(type);

const givesWhole = (op: Op, args: readonly Scalar[]): boolean =>
  ['ceil', 'trunc', 'round'].includes(op) ||
  (['neg', 'mul', 'rem'].includes(op) && args.every((one) => Number.isInteger(one) && !Object.is(one, -0)));

function foldConstants(op: Op, type: Type, args: readonly Scalar[], from: Type): Scalar | undefined {
  const [a, b] = args;
  switch (op) {
    case 'splat':
    case 'extract':
    case 'any':
    case 'all':
    case 'lowHalf':
    case 'highHalf':
    case 'butterfly':
      return a;
    case 'reinterpret':
      return isNarrow(type) ? a : undefined;
    case 'convert':
      return isFloat(from) && !isFloat(type) && !(Math.abs(Number(a)) < 2 ** 31) ? undefined : a;
    case 'div':
    case 'rem':
      if (isInteger(type) && Number(b) === 0) return undefined;
      break;
    case 'mul':
      if (type === 'i32' || type === 'u32') return Math.imul(Number(a), Number(b));
      break;
    case 'shl':
    case 'shr':
    case 'pow':
      // A bigint this large would take the compiler's memory, and no kernel could use it.
      if (isBig(type) && (Math.abs(Number(b)) > 4096 || (op === 'pow' && Number(b) < 0))) return undefined;
      if (op === 'pow' && isBig(type)) return BigInt(a) ** BigInt(b);
      if (op === 'shr' && type === 'u32') return Number(a) >>> Number(b);
      break;
    case 'abs':
      if (isBig(type)) return Number(a) < 0 ? -BigInt(a) : a;
      break;
    case 'min':
    case 'max':
      if (isBig(type)) return a < b === (op === 'min') ? a : b;
      break;
  }
  const result = isSourceOp(op) ? evaluate(op, args) : undefined;
  // Whole numbers have no -0, and as a constant it would make a float of whatever it is joined with.
  return Object.is(result, -0) && type === 'number' && givesWhole(op, args) ? 0 : result;
}

function foldLogic(builder: Builder, op: Op, a: Value, b: Value, c: Value): Value | undefined {
  const truth = (value: Value): Scalar | undefined => (value.kind === 'constant' ? value.value : undefined);
  const opposite = (x: Value, y: Value): boolean =>
    (isOp(x, 'not') && x.args[0] === y) || (isOp(y, 'not') && y.args[0] === x);
  switch (op) {
    case 'not':
      return isOp(a, 'not') ? a.args[0] : undefined;
    case 'both':
    case 'either':
      if (opposite(a, b)) return constant(op === 'either', 'bool', a.lanes);
      if (b.kind === 'constant') return b.value === (op === 'both') ? a : b;
      return a === b ? a : undefined;
    case 'eq':
      if (a.type === 'bool' && b.kind === 'constant') return b.value ? a : builder.op('not', [a]);
      return a === b && isInteger(a.type) ? constant(true, 'bool', a.lanes) : undefined;
    case 'select':
      if (a.kind === 'constant') return a.value ? b : c;
      if (b === c) return b;
      if (isOp(a, 'not')) return builder.op('select', [a.args[0], c, b]);
      if (isOp(b, 'select') && b.args[0] === a) return builder.op('select', [a, b.args[1], c]);
      if (isOp(c, 'select') && c.args[0] === a) return builder.op('select', [a, b, c.args[2]]);
      // `x || 0`, which for an integer is `x`.
      if (isOp(a, 'eq') && isWord(c.type) && a.args[0] === c && a.args[1] === b) return c;
      if (b.type !== 'bool' || a.lanes !== b.lanes) return undefined;
      if (truth(b) === true || b === a) return builder.op('either', [a, c]);
      if (truth(c) === false || c === a) return builder.op('both', [a, b]);
      if (truth(b) === false) return builder.op('both', [builder.op('not', [a]), c]);
      return truth(c) === true ? builder.op('either', [builder.op('not', [a]), b]) : undefined;
    default:
      return undefined;
  }
}

const isWord = (type: Type): boolean => type === 'i32' || type === 'u32';

const holdsF32 = (value: Value): boolean =>
  isOp(value, 'convert')
    ? value.args[0].type === 'f32'
    : Math.fround(numberOf(value) ?? NaN) === numberOf(value);

const termsOf = (value: Value): readonly Value[] | undefined =>
  value.kind === 'operation' && value.op === 'add' && value.args[1].kind === 'constant'
    ? value.args
    : undefined;

/** Moves constant terms of wrapping arithmetic outwards, so that neighbouring indices share their work. */
function gatherConstants(builder: Builder, op: Op, a: Value, b: Value): Value | undefined {
  if (op === 'sub' && b.kind === 'constant') return builder.op('add', [a, builder.op('neg', [b])]);
  if (op !== 'add' && op !== 'sub' && op !== 'mul') return undefined;
  const left = termsOf(a);
  const right = termsOf(b);
  if (left && b.kind === 'constant') {
    return builder.op('add', [
      op === 'mul' ? builder.op(op, [left[0], b]) : left[0],
      builder.op(op, [left[1], b]),
    ]);
  }
  if (op === 'mul') return undefined;
  if (left) return builder.op('add', [builder.op(op, [left[0], b]), left[1]]);
  return right && builder.op(op, [builder.op(op, [a, right[0]]), right[1]]);
}

function foldArithmetic(builder: Builder, op: Op, type: Type, a: Value, b: Value): Value | undefined {
  const right = numberOf(b);
  const gathered = type === 'i32' && gatherConstants(builder, op, a, b);
  if (gathered) return gathered;
  switch (op) {
    case 'add':
    case 'or':
    case 'xor':
    case 'shl':
    case 'shr':
      if (!isInteger(type)) return undefined;
      return right === 0 || (numberOf(a) === 0 && (op === 'shl' || op === 'shr')) ? a : undefined;
    case 'and':
      if (!isWord(type)) return undefined;
      return right === 0 ? b : right === normalise(-1, type) ? a : undefined;
    case 'lt':
      return right === 0 && a.type === 'u32' ? constant(false, 'bool', a.lanes) : undefined;
    case 'sub':
      return Object.is(right, 0) ? a : a === b && isWord(type) ? constant(0, type, a.lanes) : undefined;
    case 'mul':
      return right === 1 ? a : right === 0 && isInteger(type) ? b : undefined;
    case 'div':
      // Mesa 26 gives nonsense for a quotient by a constant zero.
      if (right === 0 && isFloat(type)) return builder.op('mul', [a, constant(1 / right, type, a.lanes)]);
      return right === 1 && type !== 'number' ? a : undefined;
    case 'neg':
      return isOp(a, 'neg') && !isInteger(type) ? a.args[0] : undefined;
    case 'convert':
      if (a.type === type) return a;
      // A round trip through a type that holds every value changes nothing.
      if (isOp(a, 'convert') && a.type === 'f64' && !isBig(a.args[0].type)) {
        const [inner] = a.args;
        if (isFloat(type) || inner.type === type) return builder.op('convert', [inner], type);
      }
      if (type === 'f32' && a.type === 'f64' && isOp(a, 'add', 'sub', 'mul') && a.args.every(holdsF32)) {
        return builder.op(
          a.op,
          a.args.map((one) => builder.convert(one, 'f32')),
        );
      }
      // From one 32-bit integer to another, only the last conversion counts.
      return isOp(a, 'convert') && isWord(type) && isWord(a.args[0].type) && !isFloat(a.type)
        ? builder.convert(a.args[0], type)
        : undefined;
    case 'reinterpret':
      return a.type === type ? a : isOp(a, 'reinterpret') ? builder.op(op, a.args, type) : undefined;
    case 'extract':
      return isOp(a, 'splat') ? a.args[0] : undefined;
    default:
      return undefined;
  }
}

/** A value that equals the operation and is cheaper, if there is one. */
export function fold(
  builder: Builder,
  op: Op,
  type: Type,
  lanes: number,
  args: readonly Value[],
): Value | undefined {
  if (args.length > 0 && args.every(isFixed)) {
    if (args.every((one) => one.kind === 'constant')) {
      const value = foldConstants(
        op,
        type,
        args.map((one) => one.value),
        args[0].type,
      );
      if (value !== undefined) return constant(value, type, lanes);
    } else if (isSourceOp(op) && lanes === 1 && [type, ...args.map((one) => one.type)].every(isHostType)) {
      const operands = args.map((one) => (one.kind === 'input' ? one.expression : one.value));
      const expression = builder.host.apply(op, ...operands);
      return expression.kind === 'constant'
        ? constant(expression.sample)
        : builder.host.input(expression, type);
    }
  }
  return type === 'bool' || op === 'select'
    ? (foldLogic(builder, op, args[0], args[1], args[2]) ??
        foldArithmetic(builder, op, type, args[0], args[1]))
    : foldArithmetic(builder, op, type, args[0], args[1]);
}

const isHostType = (type: Type): boolean => type === 'number' || type === 'bool';
