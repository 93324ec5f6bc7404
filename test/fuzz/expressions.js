/** Expressions whose values are exact by construction: each node carries a bound, and is narrowed when it grows. */
import { load } from './elements.js';
import { EXACT_BITS, FLOAT_BITS, FLOAT_FRACTION, WORD_BITS } from './scope.js';
import { arithmetic, boolean, checked, fixed, float, series, whole } from './tree.js';

const LITERALS = [
  0, 1, 1, 2, 2, 3, 4, 5, 7, 8, 10, 31, 32, 33, 100, 127, 128, 255, 256, 1000, 16807, 32768, 65535, 65537,
  16777619, 2147483647, 2147483648, 2654435761, 4294967295, 4294967296, 1e12,
];
const DIVISORS = [1, -1, 2, 3, -3, 4, 7, 8, 10, -16, 255, 256, 1000, 65521, 65536, 2147483647, 4294967296];
const COMPARISONS = ['<', '<=', '>', '>=', '===', '!=='];

const bitsOf = (value) => Math.ceil(Math.log2(Math.max(1, Math.abs(value))));
const spelled = (value) => (value < 0 ? `(${value})` : value);
const literal = (value) => whole(bitsOf(value))`${spelled(value)}`;
const widest = (...nodes) => Math.max(...nodes.map((node) => node.bits));
const finest = (...nodes) => Math.max(...nodes.map((node) => node.fraction));

const BUILDERS = {
  whole: ({ bits = WORD_BITS } = {}) => whole(bits),
  float: () => float(FLOAT_BITS, FLOAT_FRACTION),
  boolean: () => boolean,
};

/** A value that a variable, a field or a parameter of the sort can hold. */
export function expression(scope, sort, depth) {
  if (sort === 'whole') return wholeOf(scope, depth, WORD_BITS);
  return sort === 'float' ? floatOf(scope, depth) : booleanOf(scope, depth);
}

/** Ways to get a value from something in scope, as entries for `Choices.weighted`. */
function references(scope, sort, depth) {
  const { choices } = scope;
  const build = BUILDERS[sort];
  const variables = scope.variables.filter((variable) => variable.sort === sort);
  const fields = scope.objects.flatMap((object) =>
    object.fields.filter((field) => field.sort === sort).map((field) => ({ object, field })),
  );
  const helpers = scope.helpers.filter((helper) => helper.sort === sort);
  return [
    [
      variables.length && 8,
      () => {
        const variable = choices.pickLate(variables);
        return build(variable)`${variable.name}`;
      },
    ],
    [
      fields.length && 3,
      () => {
        const {
          object: { name, nullable },
          field,
        } = choices.pick(fields);
        if (!nullable) return build()`${name}.${field.name}`;
        const fallback = expression(scope, sort, depth - 1);
        return choices.chance(0.5)
          ? build()`(${name}?.${field.name} ?? ${fallback})`
          : build()`(${name} ? ${name}.${field.name} : ${fallback})`;
      },
    ],
    [
      depth >= 0 && helpers.length && 4,
      () => {
        const { name, parameters } = choices.pick(helpers);
        const values = parameters.map((parameter) => expression(scope, parameter.sort, depth - 1));
        return build()`${name}(${series(values)})`;
      },
    ],
    [depth >= 0 && sort !== 'boolean' && 6, () => load(scope, sort, depth - 1)],
  ];
}

function narrowWhole({ choices }, value, limit) {
  const bits = choices.between(Math.min(limit, 3), Math.min(limit, 31));
  return choices.weighted([
    [limit >= WORD_BITS && 6, () => whole(WORD_BITS)`(${value} ${choices.pick(['| 0', '>>> 0'])})`],
    [1, () => whole(bits)`(${value} & ${2 ** bits - 1})`],
    [1, () => whole(bits)`(${value} % ${Math.max(2, 2 ** bits - 1)})`],
    [1, () => whole(bits)`(${value} >> ${WORD_BITS - Math.max(1, bits)})`],
  ]);
}

function divisor(scope, depth) {
  const { choices } = scope;
  const value = choices.weighted([
    [4, () => literal(choices.pick(DIVISORS))],
    [1, () => whole(40)`(${wholeOf(scope, depth, 40)} || ${choices.between(1, 9)})`],
    [1, () => whole(WORD_BITS)`(${wholeOf(scope, depth)} | 1)`],
    [1, () => whole(4)`((${wholeOf(scope, depth)} & 15) + 1)`],
    [1, () => whole(7)`w`],
  ]);
  return { ...checked('divisor', value), bits: value.bits };
}

function wholeOperation(scope, depth) {
  const { choices } = scope;
  const operand = (limit) => wholeOf(scope, depth - 1, limit);
  const pair = (limit, make) => () => make(operand(limit), operand(limit));
  return choices.weighted([
    [8, pair(EXACT_BITS - 1, (a, b) => whole(widest(a, b) + 1)`(${a} ${choices.pick(['+', '-'])} ${b})`)],
    [
      5,
      () => {
        const a = operand(40),
          b = operand(EXACT_BITS - a.bits);
        return whole(a.bits + b.bits)`(${a} * ${b})`;
      },
    ],
    // The product is not a node of its own, so it may pass 2^53 and round.
    [
      1,
      pair(
        WORD_BITS,
        (a, b) => whole(WORD_BITS)`((${a} * ${b}) ${choices.pick(['>>> 0', '| 0', '& 0x7fffffff'])})`,
      ),
    ],
    [
      3,
      () => {
        const a = operand(),
          b = divisor(scope, depth - 1);
        return whole(Math.min(a.bits, b.bits))`(${a} % ${b})`;
      },
    ],
    [
      3,
      () => {
        const a = operand(EXACT_BITS - 1),
          b = divisor(scope, depth - 1);
        if (choices.chance(0.3)) return whole(Math.min(a.bits, WORD_BITS))`((${a} / ${b}) | 0)`;
        return whole(a.bits)`Math.${choices.pick(['floor', 'floor', 'trunc'])}(${a} / ${b})`;
      },
    ],
    [5, pair(EXACT_BITS, (a, b) => whole(WORD_BITS)`(${a} ${choices.pick(['&', '|', '^'])} ${b})`)],
    [
      4,
      () =>
        whole(
          WORD_BITS,
        )`(${operand()} ${choices.pick(['<<', '>>', '>>>'])} ${choices.chance(0.6) ? literal(choices.between(0, 33)) : operand()})`,
    ],
    [2, () => narrowWhole(scope, operand(), choices.pick([4, 8, 16, WORD_BITS]))],
    [1, pair(EXACT_BITS, (a, b) => whole(WORD_BITS)`Math.imul(${a}, ${b})`)],
    [3, pair(EXACT_BITS, (a, b) => whole(widest(a, b))`Math.${choices.pick(['min', 'max'])}(${a}, ${b})`)],
    [
      3,
      () => {
        const a = operand();
        return choices.pick([
          whole(a.bits)`(-${a})`,
          whole(a.bits)`Math.abs(${a})`,
          whole(WORD_BITS)`(~${a})`,
          whole(5)`Math.clz32(${a})`,
          whole(0)`Math.sign(${a})`,
        ]);
      },
    ],
    [
      0.5,
      () => {
        const a = operand(26);
        return whole(2 * a.bits)`(${a} ** 2)`;
      },
    ],
    [3, pair(EXACT_BITS, (a, b) => whole(widest(a, b))`(${condition(scope, depth - 1)} ? ${a} : ${b})`)],
    [1, pair(EXACT_BITS, (a, b) => whole(widest(a, b))`(${a} ${choices.pick(['&&', '||'])} ${b})`)],
    [1, () => whole(0)`(+${booleanOf(scope, depth - 1)})`],
    // Only a bit operator is sure to turn a float into a whole number.
    [
      scope.floats && 2,
      () =>
        whole(
          9,
        )`(${choices.pick(['', 'Math.floor', 'Math.round', 'Math.ceil'])}(${floatOf(scope, depth - 1, 9, 4)}) | 0)`,
    ],
  ]);
}

export function wholeOf(scope, depth, limit = EXACT_BITS) {
  const { choices } = scope;
  const value = choices.weighted([
    ...references(scope, 'whole', depth),
    [3, () => literal(choices.pick(LITERALS) * (choices.chance(0.2) ? -1 : 1) || 0)],
    [depth > 0 && 30, () => wholeOperation(scope, depth)],
  ]);
  return value.bits > limit ? narrowWhole(scope, value, limit) : value;
}

function floatOperation(scope, depth) {
  const { choices } = scope;
  const operand = (bits = 9, fraction = 4) => floatOf(scope, depth - 1, bits, fraction);
  const [a, b] = [operand(6, 3), operand(6, 3)];
  const either = float(widest(a, b), finest(a, b));
  return choices.weighted([
    [
      5,
      () =>
        float(
          widest(a, b) + 1,
          finest(a, b),
        )`(${arithmetic(a, choices.pick(['+', '-']), b, choices.name('site'))})`,
    ],
    [
      4,
      () => float(a.bits + b.bits, a.fraction + b.fraction)`(${arithmetic(a, '*', b, choices.name('site'))})`,
    ],
    [1, () => float(a.bits, a.fraction + 2)`(${a} / ${choices.pick([2, 4, -4])})`],
    [1, () => float(2, Math.max(1, a.fraction))`(${a} % ${choices.pick([1, 1.5, 2, -3])})`],
    [2, () => either`Math.${choices.pick(['min', 'max'])}(${a}, ${b})`],
    [2, () => either`(${condition(scope, depth - 1)} ? ${a} : ${b})`],
    [0.5, () => either`(${a} ${choices.pick(['&&', '||'])} ${b})`],
    [1, () => float(a.bits, a.fraction)`${choices.pick(['Math.abs', 'Math.fround', ''])}(-${a})`],
    [3, () => float(9, 0)`Math.${choices.pick(['floor', 'ceil', 'round', 'trunc', 'sign'])}(${operand()})`],
  ]);
}

export function floatOf(scope, depth, bits = FLOAT_BITS, fraction = FLOAT_FRACTION) {
  const { choices } = scope;
  let value = choices.weighted([
    ...references(scope, 'float', depth),
    [2, () => float(2, 2)`${spelled(choices.between(-16, 16) / 4)}`],
    [0.1, () => float(0, 0)`${choices.pick(['NaN', 'Infinity', '(-Infinity)'])}`],
    [
      depth >= 0 && 2,
      () =>
        float(
          3,
          1,
        )`((${wholeOf(scope, depth - 1)} ${choices.pick(['& 7', '% 9', '>> 29'])})${choices.pick(['', ' / 2'])})`,
    ],
    [depth > 0 && 25, () => floatOperation(scope, depth)],
  ]);
  if (value.bits > bits) {
    const narrowed = float(FLOAT_BITS, value.fraction);
    value = choices.chance(0.5) ? narrowed`(${value} % 8)` : narrowed`Math.max(-8, Math.min(${value}, 8))`;
  }
  if (value.fraction > fraction) {
    value = float(
      value.bits,
      FLOAT_FRACTION,
    )`(Math.${choices.pick(['floor', 'round', 'trunc'])}(${value} * 4) / 4)`;
  }
  return value;
}

export function booleanOf(scope, depth) {
  const { choices } = scope;
  const compared = (a, b) => boolean`(${a} ${choices.pick(COMPARISONS)} ${b})`;
  const nullable = scope.objects.filter((object) => object.nullable);
  return choices.weighted([
    ...references(scope, 'boolean', depth).map(([weight, make]) => [weight / 4, make]),
    [5, () => compared(wholeOf(scope, depth - 1), wholeOf(scope, depth - 1))],
    // Two arbitrary numbers mostly compare the same way in every lane. A few low bits diverge.
    [6, () => compared(fixed`(${wholeOf(scope, Math.max(0, depth - 1))} & 3)`, choices.between(1, 2))],
    [scope.position && 2, () => compared(scope.position, wholeOf(scope, depth - 1, 6))],
    [scope.floats && 4, () => compared(floatOf(scope, depth - 1, 9, 4), floatOf(scope, depth - 1, 9, 4))],
    [
      nullable.length && 2,
      () => boolean`(${choices.pick(nullable).name} ${choices.pick(['===', '!=='])} null)`,
    ],
    [
      depth > 0 && 4,
      () =>
        boolean`(${booleanOf(scope, depth - 1)} ${choices.pick(['&&', '||', '&&', '||', '!=='])} ${booleanOf(scope, depth - 1)})`,
    ],
    [depth > 0 && 2, () => boolean`(!${condition(scope, depth - 1)})`],
  ]);
}

/** Anything that is tested for truth. */
export function condition(scope, depth) {
  return scope.choices.weighted([
    [10, () => booleanOf(scope, depth)],
    [1, () => wholeOf(scope, depth)],
    [scope.floats && 0.5, () => floatOf(scope, depth)],
  ]);
}
