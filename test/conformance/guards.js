/** More than the widest vector, and odd, so that a guarded array is never aligned to one. */
const GUARD_LENGTH = 67;
const GUARD_VALUE = 85;

/** Places arrays between elements that no kernel may change. */
export class Guards {
  #guards = [];

  /** A copy of a typed array, as a view into a longer one. */
  around(array) {
    const padded = new array.constructor(array.length + 2 * GUARD_LENGTH).fill(GUARD_VALUE);
    padded.set(array, GUARD_LENGTH);
    this.#guards.push(padded.subarray(0, GUARD_LENGTH), padded.subarray(-GUARD_LENGTH));
    return padded.subarray(GUARD_LENGTH, -GUARD_LENGTH);
  }

  get intact() {
    return this.#guards.every((guard) => guard.every((value) => value === GUARD_VALUE));
  }
}
