/** Runs a kernel as plain JavaScript, and checks as it goes that the contract promises one exact answer. */
import { functionOf } from './subject.js';

/** The run left the ground where devices must agree exactly, so it proves nothing. */
export class OutsideContract extends Error {}

/** Floats keep 24 bits in all, with room for the compiler to regroup a few sums. */
const FLOAT_LIMIT = 2 ** 14;
const FLOAT_STEPS = 2 ** 8;
/** While the magnitudes of all terms, in quarters, add up to less than this, every partial sum is exact in f32. */
const FLOAT_SUM_LIMIT = 2 ** 21;

function demand(holds, value, what) {
  if (!holds) throw new OutsideContract(`${value} is not ${what}`);
  return value;
}

const inBounds = (index, array) => Number.isInteger(index) && index >= 0 && index < array.length;

class Checks {
  /** The accesses that are due a `KernelError`. */
  faults = [];
  #terms = 0;
  #floatTerms = 0;
  #folded;
  #unlike = new Set();
  #undefined = new Set();

  constructor(folded) {
    this.#folded = folded;
  }

  /** The sites that always took a number from itself or multiplied by 0, and gave NaN for it at least once. */
  get foldable() {
    return [...this.#undefined].filter((site) => !this.#unlike.has(site));
  }

  arithmetic(a, b, operator, site) {
    const value = operator === '*' ? a * b : operator === '+' ? a + b : a - b;
    const vanishes = operator === '*' ? a === 0 || b === 0 : Object.is(a, operator === '+' ? -b : b);
    if (!vanishes) this.#unlike.add(site);
    else if (this.#folded.includes(site)) return 0;
    else if (Number.isNaN(value)) this.#undefined.add(site);
    return value;
  }

  whole(value) {
    return demand(Math.abs(value) <= 2 ** 53 && Number.isInteger(value), value, 'an exact whole number');
  }

  float(value) {
    return demand(
      !Number.isFinite(value) || (Math.abs(value) <= FLOAT_LIMIT && Number.isInteger(value * FLOAT_STEPS)),
      value,
      'exact in f32',
    );
  }

  divisor(value) {
    return demand(value !== 0, value, 'a divisor');
  }

  term(value) {
    return demand((this.#terms += Math.abs(value)) < 2 ** 52, value, 'a term of an exact sum');
  }

  floatTerm(value) {
    if (!Number.isFinite(value)) return value;
    return demand(
      Number.isInteger(value * 4) && (this.#floatTerms += Math.abs(value)) < FLOAT_SUM_LIMIT,
      value,
      'a term of an exact float sum',
    );
  }

  index(value, array) {
    return demand(inBounds(value, array), value, 'in bounds');
  }

  stray(index, array, name) {
    if (!inBounds(index, array)) this.faults.push({ array: name, index });
    return index;
  }

  /** JavaScript would throw at the field of a missing element, before it had met every fault. */
  strayStruct(index, array, name) {
    return inBounds(this.stray(index, array, name), array) ? index : 0;
  }
}

/** Runs on `args` in place, and gives `{ result, faults, foldable }`. At the sites `folded`, `x - x` and `x * 0` are always 0. */
export function runOracle(checkedText, args, options, folded = []) {
  const checks = new Checks(folded);
  const result = functionOf(`($) => ${checkedText}`, options)(checks)(...args);
  return { result, faults: checks.faults, foldable: checks.foldable };
}
