/** Which numbers are whole. A number's kind is the greatest of the kinds that flow into it. */
import type { Input, Memory, Statement, Value } from './nodes.ts';
import { ELEMENTS } from './types.ts';
import { sourcesOf, walk } from './walk.ts';

/** An integer, NaN or an infinity, with JavaScript's exact value. */
export const WHOLE = 0;
/** Made from whole numbers and perhaps fractional, with JavaScript's exact value. */
export const EXACT = 1;
/** Has the kernel's precision. */
export const FLOAT = 2;
/** A maths routine's f64, whatever its precision. */
const WIDE = 3;
export type Kind = typeof WHOLE | typeof EXACT | typeof FLOAT | typeof WIDE;

export interface Kinds {
  of(value: Value): Kind;
  /** The kind of an array's elements. */
  ofElements(memory: Memory): Kind;
}

export function inferKinds(
  body: readonly Statement[],
  /** What is known of an input's value. */
  classOf: (input: Input) => Pick<Input['expression'], 'whole' | 'exact'> = (input) => input.expression,
  isWholeArray: (memory: Memory) => boolean = () => false,
  /** Asked of -0 and of each division, which otherwise make floats of whole numbers. */
  staysWhole: (value: Value) => boolean = () => false,
): Kinds {
  const sources = sourcesOf(body);
  const kinds = new Map<Value | Memory, Kind>();
  const of = (value: Value): Kind => {
    if (value.type !== 'number') return WHOLE;
    if (value.kind === 'input') return classOf(value).whole ? WHOLE : classOf(value).exact ? EXACT : FLOAT;
    if (value.kind !== 'constant') return kinds.get(value) ?? FLOAT;
    if (Object.is(value.value, -0)) return staysWhole(value) ? WHOLE : FLOAT;
    return Math.abs(Number(value.value) % 1) > 0 ? FLOAT : WHOLE;
  };
  const greatest = (values: readonly Value[], least: Kind = WHOLE): Kind => {
    let most = least;
    for (let n = 0; n < values.length; n++) most = Math.max(most, of(values[n])) as Kind;
    return most;
  };
  const ofElements = (memory: Memory): Kind =>
    memory.element === 'number' && memory.binding === undefined
      ? (kinds.get(memory) ?? WHOLE)
      : ELEMENTS[memory.element].range || isWholeArray(memory)
        ? WHOLE
        : memory.isExact
          ? EXACT
          : FLOAT;

  const compute = (value: Value): Kind => {
    if (value.kind === 'parameter') return greatest(sources.get(value) ?? []);
    if (value.kind === 'load' || value.kind === 'update') return ofElements(value.memory);
    if (value.kind !== 'operation') return value.kind === 'call' ? WIDE : WHOLE;
    switch (value.op) {
      case 'add':
      case 'sub':
      case 'mul':
      case 'neg':
      case 'abs':
      case 'min':
      case 'max':
      case 'rem':
      case 'select': // prettier-ignore
        return greatest(value.args);
      case 'and':
      case 'or':
      case 'xor':
      case 'shl':
      case 'shr':
      case 'ushr':
      case 'imul':
      case 'clz32': // prettier-ignore
      case 'floor':
      case 'ceil':
      case 'trunc':
      case 'round':
      case 'sign':
      case 'toNumber': // prettier-ignore
      case 'floatBits':
      case 'highWord':
      case 'lowWord':
      case 'isUnwritten':
      case 'toInt': // prettier-ignore
        return WHOLE;
      case 'div':
        return greatest(value.args, staysWhole(value) ? WHOLE : FLOAT);
      case 'quotient':
      case 'mixed':
        return EXACT;
      case 'pow':
        return greatest(value.args, EXACT);
      case 'wide':
      case 'fromWords':
        return WIDE;
      case 'fround':
      case 'fromFloatBits':
        return FLOAT;
      default:
        return greatest(value.args, FLOAT);
    }
  };

  const values: Value[] = [];
  const writes: { memory: Memory; value: Value }[] = [];
  walk(body, (statement) => {
    if (statement.kind === 'operation') return void values.push(statement);
    if (statement.kind === 'loop' || statement.kind === 'parallel') values.push(...statement.parameters);
    if (statement.kind === 'parallel') values.push(...statement.indices, ...statement.results);
    if (statement.kind === 'jump') values.push(...statement.label.parameters);
    if ('id' in statement && statement.kind !== 'variable') values.push(statement);
    if (
      (statement.kind === 'store' || statement.kind === 'update') &&
      statement.memory.element === 'number'
    ) {
      writes.push({ memory: statement.memory, value: statement.args[1] });
    }
  });
  for (const value of values) kinds.set(value, WHOLE);
  for (let changed = true; changed;) {
    changed = false;
    const raise = (key: Value | Memory, kind: Kind): void => {
      if (kind <= (kinds.get(key) ?? WHOLE)) return;
      kinds.set(key, kind);
      changed = true;
    };
    for (const value of values) if (value.type === 'number') raise(value, compute(value));
    for (const { memory, value } of writes) raise(memory, of(value));
  }
  return { of, ofElements };
}
