/**
 * A typed array starts wherever the allocator puts it, usually 16 bytes into a cache line, and then every wide load or
 * store touches two lines. So a long sweep first runs the few iterations that bring its stores to a boundary. The
 * arrays that it reads tend to be out by as much.
 */
import type { Builder } from '../../ir/builder.ts';
import { constant, splitIndex } from '../../ir/constants.ts';
import type { Machine } from '../../ir/machine.ts';
import { type Memory, newId, type Parallel, type Value } from '../../ir/nodes.ts';
import { ELEMENTS, isFloat } from '../../ir/types.ts';
import { type Access, accessesIn } from '../../ir/walk.ts';
import { shapesOf } from './shapes.ts';

/** A sweep of fewer registers than this does not repay the masked vectors at its ends. */
const FEWEST_REGISTERS = 32;

/** The store to align: to `memory` at `index`, which moves by `stride` from lane to lane. */
export interface Pacer {
  readonly memory: Memory;
  readonly index: Value;
  readonly stride: number;
}

/** Undefined if there is nothing to gain, or if a result could depend on which iterations share a vector. */
export function pacerOf(machine: Machine, loop: Parallel): Pacer | undefined {
  const { along, lanes } = loop.schedule!;
  const shapes = shapesOf(loop, along);
  const strideOf = ({ args }: Access): number => shapes.of(args[0]);
  const moving = [...accessesIn(loop.body).values()]
    .flat()
    .filter((one) => one.kind === 'update' || strideOf(one) !== 0);
  const isSweep = (one: Access): boolean =>
    one.memory.binding !== undefined &&
    (one.kind !== 'update' || !!one.owned) &&
    machine.strided(one.memory.element, strideOf(one), true, one.kind === 'load' ? 'load' : 'store');
  if (loop.parameters.some(({ type }) => isFloat(type)) || !moving.every(isSweep)) return undefined;
  const pacers = moving
    .filter(({ kind }) => kind !== 'load')
    .map((one): Pacer => {
      const stride = strideOf(one);
      return { memory: one.memory, index: stride === 1 ? one.args[0] : splitIndex(one.args[0])[0], stride };
    });
  return pacers.find(
    ({ memory, index, stride }) =>
      lanes * stride * ELEMENTS[memory.element].bytes >= 4 * machine.lanes &&
      (index === loop.indices[along] || (index.kind === 'operation' && shapes.regular.has(index))),
  );
}

/** Where a sweep of `[start, end)` should first stop. `index` is the pacer's at `start`. */
export function alignedEnd(
  builder: Builder,
  machine: Machine,
  { memory, stride }: Pacer,
  index: Value,
  start: Value,
  end: Value,
): Value {
  const { bytes } = ELEMENTS[memory.element];
  const address = builder.emit({
    kind: 'address',
    id: newId(),
    type: 'i32',
    lanes: 1,
    array: memory,
    args: [],
  });
  const gap = builder.op('neg', [builder.op('add', [address, builder.math('mul', index, bytes)])]);
  // An iteration moves on by an odd number of units. The steps that close the gap are its units over that, modulo a register.
  const unit = bytes * (stride & -stride);
  const [odd, period] = [(stride * bytes) / unit, Math.max((4 * machine.lanes) / unit, 1)];
  // Any odd number to the 16th is 1 modulo 64.
  const inverse = odd ** 15 % 64;
  const steps = builder.math(
    'and',
    builder.math('mul', builder.math('shr', gap, Math.log2(unit)), inverse),
    period - 1,
  );
  const isLong = builder.op('le', [
    constant(FEWEST_REGISTERS * period, 'i64'),
    builder.op('sub', [end, start]),
  ]);
  const isOff = builder.op('both', [isLong, builder.math('lt', 0, steps)]);
  return builder.op('select', [isOff, builder.op('add', [start, builder.convert(steps, 'i64')]), end]);
}
