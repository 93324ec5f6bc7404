/** Past these, a kernel is refused at once. `docs/language.md` lists them. */
export const LIMITS = {
  /** Calls inside calls. Every call is inlined, so this is also how recursion is caught. */
  callDepth: 64,
  /** Operations after inlining. */
  operations: 50_000,
  /** Expressions evaluated while compiling, which also counts work that folds away. */
  steps: 2_000_000,
  /** Elements of one local array. */
  localLength: 65_536,
  /** Elements of a list that is not all numbers, and so is held element by element. */
  listLength: 256,
  /** Numbers in a kernel's result. */
  resultSize: 1024,
  /** Values in the message of one `throw`. */
  thrownValues: 16,
  /** Objects inside objects, in a value that depends on a branch or a loop. */
  objectDepth: 8,
} as const;
