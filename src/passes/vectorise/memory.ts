/** Loads, stores and checks for a vector of iterations, by the widest means that the machine and the indices allow. */
import type { Builder } from '../../ir/builder.ts';
import { constant, TRUE, zeroOf } from '../../ir/constants.ts';
import type { Machine } from '../../ir/machine.ts';
import { type CheckIndex, type Memory, parameter, type Value } from '../../ir/nodes.ts';
import { packedFrom } from '../../ir/packed.ts';
import { ELEMENTS, isFloat, type Type } from '../../ir/types.ts';
import { allOf, everyLane, lastLane, type Spacing, swapLanes } from './lanes.ts';
import { packedEnds } from './packing.ts';
import { splat } from './totals.ts';

/** A value in every lane. At least one of the two forms is cheap. */
export interface Lanes {
  readonly spacing: Spacing | undefined;
  vector(): Value;
}

const isCertain = (spacing: Spacing | undefined): spacing is Spacing =>
  spacing?.when.kind === 'constant' && spacing.when.value === true;

export function laneOf(builder: Builder, value: Lanes): (lane: Value) => Value {
  const { spacing } = value;
  if (isCertain(spacing)) {
    const { base, stride } = spacing;
    return (lane) =>
      stride === 0
        ? base
        : builder.op('add', [base, builder.math('mul', builder.convert(lane, base.type), stride)]);
  }
  const vector = value.vector();
  return (lane) => builder.op('extract', [vector, lane], vector.type, { lanes: 1 });
}

/** Runs scalar code for each active lane. If it gives values, of `type`, they come back as a vector. */
export function eachLane(
  builder: Builder,
  mask: Value,
  args: readonly Lanes[],
  run: (args: Value[]) => Value | void,
  type?: Type,
): Value {
  const getters = args.map((one) => laneOf(builder, one));
  const result = type && builder.variable(zeroOf(type, mask.lanes));
  const lane = parameter('i32', 'lane');
  const body = builder.repeated(() => {
    const value = run(getters.map((get) => get(lane)));
    if (result) builder.assign(result, value!, lane);
  });
  builder.emit({ kind: 'lanes', lane, args: [mask], body });
  return result ? builder.read(result) : mask;
}

export const anyLane = (builder: Builder, mask: Value): Value =>
  builder.op('any', [mask], 'bool', { lanes: 1 });

export function firstActive(builder: Builder, mask: Value): Value {
  return mask.kind === 'constant'
    ? constant(0, 'i32')
    : builder.op('firstActive', [mask], 'i32', { lanes: 1 });
}

/** A stretch of memory that holds the lanes while `when` does. It starts at the last lane if they go backwards. */
interface Stretch extends Spacing {
  readonly mask: Value;
  /** Turns lanes from the order of memory to their own, or back. */
  ordered(value: Value): Value;
}

/** Undefined if the lanes can never be reached as one stretch. */
function together(
  builder: Builder,
  machine: Machine,
  { element, length, region }: Memory,
  spacing: Spacing | undefined,
  mask: Value,
  access: 'load' | 'store',
): Stretch | undefined {
  if (!spacing || spacing.stride === 0) return undefined;
  const [stride, { lanes }, isBackward] = [Math.abs(spacing.stride), mask, spacing.stride < 0];
  const takesMask = machine.strided(element, stride, mask.kind !== 'constant', access);
  if (!takesMask && !machine.strided(element, stride, false, access)) return undefined;
  const ordered = (value: Value): Value => (isBackward ? swapLanes(builder, value, lanes - 1) : value);
  const mayIgnoreMask = (): Value => {
    if (access === 'store' || spacing.stride !== 1 || !region?.isMixed || length.kind !== 'input')
      return builder.op('all', [mask], 'bool', { lanes: 1 });
    // A tile's neighbours are always read by some lanes only. The others can do no harm within the tree's own array.
    const last = builder.math('sub', builder.host.input(length.expression, 'i32'), lanes);
    return builder.op('both', [builder.math('le', 0, spacing.base), builder.op('le', [spacing.base, last])]);
  };
  return {
    base: isBackward ? lastLane(builder, spacing, lanes)[0] : spacing.base,
    stride,
    when: allOf(builder, spacing.when, takesMask ? TRUE : mayIgnoreMask()),
    mask: takesMask ? ordered(mask) : everyLane(lanes),
    ordered,
  };
}

export function loadLanes(
  builder: Builder,
  machine: Machine,
  memory: Memory,
  index: Lanes,
  mask: Value,
): Value {
  const { register } = ELEMENTS[memory.element];
  const { spacing } = index;
  const apart = (): Value[] => [
    machine.scattered(memory.element, 'load')
      ? builder.load(memory, [index.vector(), mask])
      : eachLane(builder, mask, [index], (args) => builder.load(memory, args), register),
  ];
  const like = [zeroOf(register, mask.lanes)];
  if (spacing?.stride === 0)
    return builder.choose(
      spacing.when,
      like,
      () => [splat(builder, builder.load(memory, [spacing.base]), mask.lanes)],
      apart,
      true,
    )[0];
  const plan = together(builder, machine, memory, spacing, mask, 'load');
  return (
    plan
      ? builder.choose(
          plan.when,
          like,
          () => [plan.ordered(builder.load(memory, [plan.base, plan.mask], register, plan.stride))],
          apart,
          true,
        )
      : apart()
  )[0];
}

/** Whether the active lanes can be stored side by side, at the slots that they take from a counter. */
export const canPack = ({ native }: Machine, { element }: Memory): boolean =>
  native.has('activeBelow') && ELEMENTS[element].bytes >= 4;

export function storeLanes(
  builder: Builder,
  machine: Machine,
  memory: Memory,
  index: Lanes,
  value: Lanes,
  mask: Value,
): void {
  const { spacing } = index;
  if (isCertain(spacing) && spacing.stride === 0)
    return builder.store(memory, [spacing.base, laneOf(builder, value)(firstActive(builder, mask))]);
  const apart = (): void => {
    if (
      machine.scattered(memory.element, 'store') ||
      (canPack(machine, memory) && packedFrom(index.vector(), mask))
    )
      builder.store(memory, [index.vector(), value.vector(), mask]);
    else eachLane(builder, mask, [index, value], (args) => builder.store(memory, args));
  };
  const plan = together(builder, machine, memory, spacing, mask, 'store');
  if (plan)
    builder.if(
      plan.when,
      () => builder.store(memory, [plan.base, plan.ordered(value.vector()), plan.mask], plan.stride),
      apart,
      true,
    );
  else apart();
}

function isValid(builder: Builder, index: Value, length: Value, isWhole = false): Value {
  const whole = builder.convert(index, 'i32');
  const inside = builder.op('lt', [builder.convert(whole, 'u32'), builder.convert(length, 'u32')]);
  return isFloat(index.type) && !isWhole
    ? builder.op('both', [inside, builder.op('eq', [builder.convert(whole, index.type), index])])
    : inside;
}

/** `args` are those of a `CheckIndex`. A lane that fails is found, and reported, by scalar code. */
export function checkLanes(
  builder: Builder,
  { name, whole, wrapped }: CheckIndex,
  args: readonly Lanes[],
  mask: Value,
): void {
  const [index, length] = args;
  const atOnce = (): void => {
    const wrong = builder.op('both', [
      mask,
      builder.op('not', [isValid(builder, index.vector(), length.vector(), whole)]),
    ]);
    const report = (): void => {
      const lane = firstActive(builder, wrong);
      builder.checkIndex(
        name,
        args.map((one) => laneOf(builder, one)(lane)),
        'i32',
        { wrapped },
      );
    };
    builder.if(anyLane(builder, wrong), report, undefined, false);
  };
  const { spacing } = index;
  const ends = spacing
    ? [spacing.base, lastLane(builder, spacing, mask.lanes)[0]]
    : packedEnds(builder, index.vector(), mask);
  if (!ends || !isCertain(length.spacing) || length.spacing.stride !== 0) return atOnce();
  const areValid = ends.map((one) => isValid(builder, one, length.spacing!.base));
  // Counting again spares the usual way a vector of the indices.
  const byCounting = (): void => {
    const next = builder.variable(ends[0]);
    eachLane(builder, mask, args.slice(1), (others) => {
      const at = builder.read(next);
      builder.checkIndex(name, [builder.convert(at, index.vector().type), ...others], 'i32', { wrapped });
      builder.assign(next, builder.math('add', at, 1));
    });
  };
  builder.if(
    allOf(builder, spacing?.when ?? TRUE, ...areValid),
    () => {},
    spacing ? atOnce : byCounting,
    true,
  );
}
