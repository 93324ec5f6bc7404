/** The ways in which a captured name can fail to resolve, and what to tell the user about each. */
import { freeNames } from './free-names.ts';
import type { Callable } from './locate.ts';
import { REGISTRY } from './notes.ts';

/** Stands for the value of a private field that cannot be read. */
export const UNREADABLE = Symbol('unreadable');

/** A name that a function uses has no value that can be read. */
export class MissingCapture extends Error {
  override readonly name = 'MissingCapture';
  readonly spelling: string;
  /** What to do about it. */
  readonly hint: string;

  constructor(spelling: string, message: string, hint: string) {
    super(message);
    this.spelling = spelling;
    this.hint = hint;
  }
}

/**
 * The names that are taken to be global when the closure cannot be read. A host's other globals are not: a captured
 * `length`, `top` or `name` would silently read the browser window's.
 */
export const standardGlobals: ReadonlySet<string> = new Set(
  `undefined NaN Infinity globalThis console Math Number BigInt Boolean String Symbol Object Array Atomics
  isNaN isFinite parseInt parseFloat Error RangeError TypeError SyntaxError ReferenceError EvalError URIError
  ArrayBuffer SharedArrayBuffer DataView Int8Array Uint8Array Uint8ClampedArray Int16Array Uint16Array Int32Array
  Uint32Array Float16Array Float32Array Float64Array BigInt64Array BigUint64Array
  Function Date RegExp JSON Map Set WeakMap WeakSet Promise Proxy Reflect`.split(/\s+/),
);

export const undeclared = (name: string): MissingCapture =>
  new MissingCapture(
    name,
    `\`${name}\` is not defined.`,
    `Declare or import \`${name}\`, or pass it as an argument.`,
  );

export const uninitialised = (name: string): MissingCapture =>
  new MissingCapture(
    name,
    `\`${name}\` is used before its declaration has run.`,
    `Move the declaration of \`${name}\` above the first launch.`,
  );

/** For a `ReferenceError` that came of evaluating `spelling`, perhaps in a thunk among other names. */
export function unevaluated(spelling: string, error: unknown): unknown {
  // Not `instanceof`: the error may come from another context.
  const { name, message = '' } = (error ?? {}) as Partial<Error>;
  if (name !== 'ReferenceError') return error;
  const absent = /^(\S+) is not defined/.exec(message);
  return absent ? undeclared(absent[1]) : uninitialised(/'(.+)'/.exec(message)?.[1] ?? spelling);
}

/** For an arrow function's `this` or `arguments`, which the inspector does not show. */
export const implicit = (name: string): MissingCapture =>
  new MissingCapture(
    name,
    `The \`${name}\` of the enclosing function cannot be captured.`,
    `Copy it to a constant outside the kernel, as in \`const outer = ${name};\`, and use that.`,
  );

export function unreadable(fn: Callable, spelling: string): MissingCapture {
  // `__name` is esbuild's, and absent from the user's source.
  const names = [...new Set([...freeNames(fn), spelling])].filter(
    (name) => !standardGlobals.has(name) && name !== '__name' && name !== 'arguments',
  );
  const options = `{ uses: () => ({ ${names.join(', ')} }) }`;
  if (Symbol.for(REGISTRY) in globalThis) {
    return new MissingCapture(
      spelling,
      `\`${spelling}\` is captured, and \`isokernel/plugin\` has not recorded it.`,
      `Check the plugin's \`include\`, and give \`exclude: []\` for code in \`node_modules\`. Or write \`func(fn, ${options})\`.`,
    );
  }
  return new MissingCapture(
    spelling,
    `\`${spelling}\` is captured, and closures cannot be read here, because \`node:inspector\` is not available.`,
    `Build with \`isokernel/plugin\`, or list what the function uses: \`kernel(fn, ${options})\`.\nFor a helper, write \`func(fn, ${options})\`.`,
  );
}
