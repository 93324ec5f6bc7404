/** What the library of images needs of the compiler, which recognises each by value. The bodies run on the host. */

/** A kernel passes over `convert`, and takes the value as it is. */
export const onHost = <Value, Result>(convert: (value: Value) => Result, value: Value): Result =>
  convert(value);

/** Faults as `array[index]` would for an array of that name and length, and is proved at launch in the same way. */
export function checkIndex(name: string, index: number, length: number): number {
  if (Number.isInteger(index) && index >= 0 && index < length) return index;
  throw new RangeError(`Index ${index} is outside \`${name}\`, which has ${length} elements.`);
}

export interface Traits {
  readonly mode: number;
  /** The `|` and the `&` of all that the mode can be. In a kernel these are constants. */
  readonly some: number;
  readonly every: number;
}

/**
 * Takes a mixture, which is text because each value of a string is compiled separately. It starts with one mode in
 * decimal, or with `some/every`. A kernel that calls this counts as touching f32 data.
 */
export function traitsOf(mixture: string): Traits {
  const some = parseInt(mixture);
  return { mode: some, some, every: parseInt(mixture.slice(mixture.indexOf('/') + 1)) };
}

/** The empty handle, whose mode is 0, faults before anything asks for its traits. */
export const mixTraits = (a: Traits, b: Traits): Traits =>
  a.some === 0 ? b : b.some === 0 ? a : { mode: a.mode, some: a.some | b.some, every: a.every & b.every };
