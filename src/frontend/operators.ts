/** JavaScript's operators and conversions. */
import type { BinaryOperator } from 'acorn';
import { constant, FALSE, TRUE } from '../ir/constants.ts';
import type { Value } from '../ir/nodes.ts';
import type { SourceOp } from '../ir/ops.ts';
import type { Context } from './context.ts';
import { dispatch, narrow } from './control.ts';
import { isListed, isSameHandle } from './handles.ts';
import { sameOutlined } from './outlined-uses.ts';
import {
  type ArrayValue,
  describe,
  isNullish,
  type Known,
  literal,
  NULL,
  optionsOf,
  rankOf,
  scalar,
  scalarsOf,
  type ScalarValue,
  type Single,
  stringOf,
  type Text,
  text,
  UNDEFINED,
  whatIs,
  whyMissing,
} from './values.ts';

export function refuseString(context: Context): never {
  context.refuse(
    'A kernel cannot compute with strings.',
    'Pass text as a Uint8Array of character codes. Strings can only be compared, logged and thrown.',
  );
}

/** What to do about a value that stands where a number should. */
function hintFor(value: Single): string {
  if (isNullish(value))
    return whyMissing(value) ?? 'Give every variable and field a value before it is used.';
  if (value.kind === 'range') return 'Use it in a loop: `for (const i of parallel(n))`.';
  switch (describe(value)) {
    case 'an array':
      return 'Use one of its elements, or its `length`. Check the order of the arguments.';
    case 'an object':
      return 'Operators do not apply to objects. For vectors, use methods such as `a.add(b)`.';
    case 'a function':
      return 'Call it. A parallel loop takes no callback: write `for (const i of parallel(n))`.';
    default:
      return 'Convert it to a number before the launch.';
  }
}

/** A number or a bigint, as an arithmetic operator sees the value. */
export function toNumeric(context: Context, value: Known): Value {
  if (value.kind === 'union' && value.numeric) return value.numeric;
  const result = dispatch(context, value, (one) => {
    if (one.kind === 'scalar') {
      return one.value.type === 'bool'
        ? scalar(context.builder.op('select', [one.value, constant(1), constant(0)]))
        : one;
    }
    if (one.kind === 'text') refuseString(context);
    // A null that the kernel itself wrote is meant; one that was passed, or an undefined, is most likely a slip.
    const isMeant = context.guessing > 0 || one === NULL;
    if (isNullish(one) && isMeant) return literal(one.kind === 'null' ? 0 : NaN);
    return context.mistake(`A number is needed here, but ${whatIs(one)}.`, hintFor(one));
  });
  if (result.kind !== 'scalar')
    context.refuse('This may be a number or a bigint.', 'Convert it with `Number` or `BigInt`.');
  return result.value;
}

export function toNumber(context: Context, value: Known): Value {
  const number = toNumeric(context, value);
  if (number.type !== 'number')
    context.mistake('A number is needed here, but this is a bigint.', 'Convert it with `Number`.');
  return number;
}

export function toBigInt(context: Context, value: Known): Value {
  const big = toNumeric(context, value);
  if (big.type !== 'bigint')
    context.mistake('A bigint is needed here, but this is a number.', 'Convert it with `BigInt`.');
  return big;
}

const asTruth = (result: Value | boolean): Value => (typeof result === 'boolean' ? constant(result) : result);

/** True when a test holds of whichever kind the value is. The test runs for every kind, so it must not fault, load or change anything. */
export function holds(
  context: Context,
  value: Known,
  test: (value: Single, when: Value) => Value | boolean,
): Value {
  const { builder } = context;
  return optionsOf(narrow(context, value)).reduce<Value>((any, option) => {
    if (option.value.kind === 'invalid') context.refuse(option.value.reason, option.value.hint);
    const result = test(option.value, option.when);
    return builder.op('either', [any, builder.op('both', [option.when, asTruth(result)])]);
  }, FALSE);
}

export function truthy(context: Context, value: Known): Value {
  const { builder } = context;
  return holds(context, value, (one) => {
    if (one.kind === 'text') return (stringOf(one) ?? refuseString(context)) !== '';
    if (one.kind !== 'scalar') return !isNullish(one);
    if (one.value.type === 'bool') return one.value;
    if (one.value.type === 'bigint') return builder.op('not', [builder.op('eq', [one.value, constant(0n)])]);
    return builder.op('lt', [constant(0), builder.op('abs', [one.value])]);
  });
}

/** Two scalars as one type, for comparing. */
function comparable(context: Context, left: Known, right: Known): Value[] {
  // A variable that has no value yet is often compared, in the first round of a search.
  const pair = [left, right].map((one) => (one === UNDEFINED ? constant(NaN) : toNumeric(context, one)));
  if (pair[0].type === pair[1].type) return pair;
  const { builder } = context;
  const number = pair.find((one) => one.type === 'number')!;
  if (number.kind === 'constant' && Number.isInteger(number.value))
    return pair.map((one) => (one === number ? builder.op('toBigInt', [one]) : one));
  // Where the bigint rounds to the number, what the rounding lost decides.
  const big = pair.find((one) => one !== number)!;
  const rounded = builder.op('toNumber', [big]);
  const isTie = builder.op('eq', [rounded, number]);
  const whole = builder.op('toBigInt', [builder.math('select', isTie, number, 0)]);
  const lost = builder.op('toNumber', [builder.op('sub', [big, whole])]);
  return pair.map((one) =>
    builder.math('select', isTie, one === big ? lost : 0, one === big ? rounded : number),
  );
}

function equalSingles(context: Context, a: Single, b: Single, loose: boolean): Value | boolean {
  const { builder, aliases } = context;
  if (isNullish(a) || isNullish(b)) return a.kind === b.kind || (loose && isNullish(a) && isNullish(b));
  if (a.kind === 'scalar' && b.kind === 'scalar') {
    if (a.value.type === b.value.type) return builder.op('eq', [a.value, b.value]);
    return loose && builder.op('eq', comparable(context, a, b));
  }
  if (a.kind === 'text' && b.kind === 'text')
    return (stringOf(a) ?? refuseString(context)) === (stringOf(b) ?? refuseString(context));
  if (loose && a.kind !== b.kind && [a, b].some((one) => one.kind === 'scalar' || one.kind === 'text')) {
    context.refuse(`\`==\` would convert ${describe(a)} and ${describe(b)} to one type.`, 'Use `===`.');
  }
  if (a.kind === 'host' && b.kind === 'host') return context.hostValues.same(a, b);
  if (isListed(a) || isListed(b)) return isSameHandle(context, a, b);
  const outlined = sameOutlined(context, a, b);
  if (outlined) return outlined;
  if ('offset' in a && 'offset' in b) {
    if (rankOf(a) !== rankOf(b) || (a as ArrayValue).cast !== (b as ArrayValue).cast) return false;
    if (a.memory !== b.memory) return context.hostValues.sameArray(a, b);
    // A view that paths have merged is known only by where it lies.
    const isKnown = (one: Single): boolean =>
      context.windows.has(one) || (one as ArrayValue).length === a.memory.length;
    if (a !== b && [a, b].every(isKnown) && [a, b].some((one) => context.windows.has(one))) return false;
    return builder.op('both', [
      builder.op('eq', [a.offset, b.offset]),
      builder.op('eq', [a.length, b.length]),
    ]);
  }
  if ('place' in a && 'place' in b) {
    if (a.kind !== b.kind || a.graph !== b.graph || a.place !== b.place || rankOf(a) !== rankOf(b))
      return context.hostValues.sameArray(a, b);
    for (const one of [a, b]) if (one.kind === 'record') context.replacements.noteUse(one);
    const [left, right] = [a, b].map(scalarsOf);
    return left.reduce<Value>(
      (all, one, n) => builder.op('both', [all, builder.op('eq', [one, right[n]])]),
      TRUE,
    );
  }
  const records = [a, b].filter((one) => one.kind === 'object' || one.kind === 'host');
  if (
    a !== b &&
    records.length === 2 &&
    records.some((one) => one.kind === 'object' && aliases.lacksIdentity(one))
  )
    aliases.noteComparison(records, context.state.now(), context.span);
  return a === b || context.hostValues.sameArray(a, b);
}

/** True of what is told from its like by a load. Its row means nothing where a value is of another kind. */
const isLoaded = (one: Single): boolean => one.kind === 'record' && one.graph.isStaged;

export function equals(context: Context, left: Known, right: Known, loose = false): Value {
  const { builder } = context;
  return holds(context, left, (a, isA) =>
    holds(context, right, (b, isB) => {
      const test = (): Value | boolean => equalSingles(context, a, b, loose);
      if (!isLoaded(a) || !isLoaded(b)) return test();
      const areBoth = builder.op('both', [isA, isB]);
      return builder.choose(
        areBoth,
        [FALSE],
        () => [asTruth(test())],
        () => [FALSE],
      )[0];
    }),
  );
}

export function concatenate(...pieces: Known[]): Text {
  const result = { kind: 'text' as const, parts: [''], holes: [] as Known[] };
  for (const piece of pieces) {
    const fixed =
      piece.kind === 'scalar' && piece.value.kind === 'constant' ? text(String(piece.value.value)) : piece;
    const { parts, holes } = fixed.kind === 'text' ? fixed : { parts: ['', ''], holes: [fixed] };
    result.parts.push(result.parts.pop() + parts[0], ...parts.slice(1));
    result.holes.push(...holes);
  }
  return result;
}

const ARITHMETIC: Partial<Record<BinaryOperator, SourceOp>> = {
  '+': 'add', '-': 'sub', '*': 'mul', '/': 'div', '%': 'rem', '**': 'pow',
  '&': 'and', '|': 'or', '^': 'xor', '<<': 'shl', '>>': 'shr', '>>>': 'ushr',
}; // prettier-ignore

export function arithmetic(context: Context, op: SourceOp, a: Value, b: Value): ScalarValue {
  const { builder } = context;
  if (a.type !== b.type)
    context.mistake('A bigint and a number cannot be mixed.', 'Convert one with `BigInt` or `Number`.');
  if (a.type === 'bigint') {
    if (op === 'ushr')
      context.mistake('`>>>` does not apply to bigints.', 'Use `BigInt.asUintN(64, x) >> n`.');
    if (op === 'div' || op === 'rem')
      context.require(truthy(context, scalar(b)), ['A bigint is divided by zero.']);
    if (op === 'pow')
      context.require(builder.op('le', [constant(0n), b]), ['A bigint is raised to a negative power.']);
  }
  return scalar(builder.op(op, [a, b]));
}

/** Every binary operator but `in` and `instanceof`. */
export function binary(context: Context, operator: BinaryOperator, left: Known, right: Known): Known {
  const { builder } = context;
  const op = ARITHMETIC[operator];
  if (op === 'add' && (left.kind === 'text' || right.kind === 'text')) return concatenate(left, right);
  if (op) return arithmetic(context, op, toNumeric(context, left), toNumeric(context, right));
  if (operator.endsWith('=') && /^[=!]/.test(operator)) {
    const equal = equals(context, left, right, operator.length === 2);
    return scalar(builder.op('eq', [equal, operator.startsWith('=') ? TRUE : FALSE]));
  }
  const pair = comparable(context, left, right);
  return scalar(
    builder.op(operator.endsWith('=') ? 'le' : 'lt', operator.startsWith('<') ? pair : pair.reverse()),
  );
}
