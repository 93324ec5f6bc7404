import type { HostExpression, HostScope } from './host.ts';
import { type Constant, newId, type Operation, type Scalar, type Value } from './nodes.ts';
import type { Op } from './ops.ts';
import type { Type } from './types.ts';

/** The value of `type` that a conversion from `value` gives. */
export function normalise(value: Scalar, type: Type): Scalar {
  switch (type) {
    case 'i32':
    case 'u32': {
      const bits = typeof value === 'bigint' ? Number(BigInt.asIntN(32, value)) : Number(value);
      return type === 'i32' ? bits | 0 : bits >>> 0;
    }
    case 'i64':
    case 'u64': {
      const big =
        typeof value !== 'number' ? BigInt(value) : Number.isFinite(value) ? BigInt(Math.trunc(value)) : 0n;
      return type === 'i64' ? BigInt.asIntN(64, big) : BigInt.asUintN(64, big);
    }
    case 'u8':
    case 'u16':
      return Number(value) & (type === 'u8' ? 0xff : 0xffff);
    case 'i8':
    case 'i16': {
      const spare = type === 'i8' ? 24 : 16;
      return (Number(value) << spare) >> spare;
    }
    case 'f32':
      return Math.fround(Number(value));
    case 'f64':
      return Number(value);
    default:
      return value;
  }
}

/** Equal constants are one object for as long as a compile could be comparing them. */
const interned = new Map<Type, Map<Scalar | '-0', Constant[]>>();

/** Call between compiles, so that a process that sees ever new constants does not keep them all. */
export function forgetConstants(): void {
  for (const type of interned.keys()) if (type !== 'bool') interned.delete(type);
}

/** For a compile that lets others run. Gives a function that brings its constants back. */
export function saveConstants(): () => void {
  const saved = [...interned];
  return () => saved.forEach(([type, constants]) => interned.set(type, constants));
}

export const typeOfScalar = (value: Scalar): Type =>
  typeof value === 'boolean' ? 'bool' : typeof value === 'bigint' ? 'bigint' : 'number';

/** With lanes, the same value in each. */
export function constant(raw: Scalar, type: Type = typeOfScalar(raw), lanes = 1): Constant {
  const value = normalise(raw, type);
  const key = Object.is(value, -0) ? '-0' : value;
  let ofType = interned.get(type);
  if (!ofType) interned.set(type, (ofType = new Map()));
  let byLanes = ofType.get(key);
  if (!byLanes) ofType.set(key, (byLanes = []));
  return (byLanes[lanes] ??= { kind: 'constant', id: newId(), type, lanes, value });
}

export const TRUE = constant(true);
export const FALSE = constant(false);

export const zeroOf = (type: Type, lanes = 1): Constant =>
  constant(type === 'bool' ? false : type === 'bigint' ? 0n : 0, type, lanes);

/** The value of a constant, with a bigint as its nearest number. */
export const numberOf = (value: Value | undefined): number | undefined =>
  value?.kind === 'constant' && value.type !== 'bool' ? Number(value.value) : undefined;

export const isOp = <Name extends Op>(value: Value, ...ops: Name[]): value is Operation & { op: Name } =>
  value.kind === 'operation' && (ops as Op[]).includes(value.op);

/** A machine-level index as a value and a constant that is added to it. */
export function splitIndex(index: Value): [base: Value, offset: number] {
  const offset = index.type === 'i32' && isOp(index, 'add') ? numberOf(index.args[1]) : undefined;
  return offset !== undefined && index.kind === 'operation' ? [index.args[0], offset] : [index, 0];
}

/** True for the values that are known before a launch starts, and visible everywhere. */
export const isFixed = (value: Value): value is Value & { kind: 'constant' | 'input' } =>
  value.kind === 'constant' || value.kind === 'input';

/** A fixed number, as the host knows it. */
export const expressionOf = (host: HostScope, fixed: Value): HostExpression =>
  fixed.kind === 'input' ? fixed.expression : host.constant(numberOf(fixed) ?? NaN);

/** The reverse. */
export const fixedOf = (host: HostScope, expression: HostExpression, type: Type): Value =>
  expression.kind === 'constant' ? constant(expression.sample, type) : host.input(expression, type);
