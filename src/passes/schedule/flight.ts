/**
 * How many registers' worth of lanes a loop runs at once. More hide the latency of a chain of operations, but use up
 * the registers, make fewer tasks, and take the C compiler longer.
 */
import { numberOf } from '../../ir/constants.ts';
import { costOf } from '../../ir/cost.ts';
import { exitsOf } from '../../ir/counted.ts';
import type { HostExpression, HostScope } from '../../ir/host.ts';
import type { Machine } from '../../ir/machine.ts';
import type { Parallel, Statement, Value } from '../../ir/nodes.ts';
import { ELEMENTS, is64, isFloat } from '../../ir/types.ts';
import { definedBy, partsOf, some, walk } from '../../ir/walk.ts';
import { isVarying, type Shapes, shapesOf } from '../vectorise/shapes.ts';

/** The most weight that a body may have to run four, or two, registers at once, on a machine with 32 of them. */
const HEAVIEST = { straight: [24, 200], looping: [110, 500] };

/** One that only streams 32-bit values waits on memory, which comes faster in longer runs. It may be this much heavier. */
const STREAMING = 1.5;

/**
 * Where code compiles quickly, a looping body may be this much heavier. A straight one with this much weight for each
 * live value is a few long chains, whose latency costs more than spilling does.
 */
const QUICK = { looping: 8, chain: 12 };

/** A body that loops should be split into this many vectors at least, or threads would have nothing to share. */
const FEWEST_VECTORS = 4;

/** The bytes of the lanes' own arrays that stay in the first cache. */
const FIRST_CACHE = 32 * 1024;

/** `to - from`, if the host knows it. */
export function distance(host: HostScope, from: Value, to: Value): HostExpression | undefined {
  const [start, end] = [from, to].map((value) =>
    value.kind === 'input' ? value.expression : numberOf(value),
  );
  return start === undefined || end === undefined ? undefined : host.apply('sub', end, start);
}

export function extentOf(host: HostScope, loop: Parallel, index: number): HostExpression | undefined {
  const { from, to } = partsOf(loop);
  return distance(host, from[index], to[index]);
}

/** A few values can wait on the stack at no cost. */
const SPILL_ALLOWANCE = 1.25;

/** The most registers that one register's worth of lanes needs at any point of a body. */
function mostLive(body: readonly Statement[], shapes: Shapes): number {
  const live = new Set<Value>();
  let [count, most] = [0, 0];
  const sizeOf = (value: Value): number => (value.type === 'bool' ? 0 : is64(value.type) ? 2 : 1);
  for (const statement of body.toReversed()) {
    for (const value of definedBy(statement)) if (live.delete(value)) count -= sizeOf(value);
    for (const value of statement.args) {
      if (live.has(value) || !isVarying(shapes.of(value))) continue;
      live.add(value);
      count += sizeOf(value);
    }
    most = Math.max(most, count);
  }
  return most;
}

/** True if a body only does integer arithmetic from rows of narrow elements, so that narrow lanes are likely to hold it. */
export function isAllNarrow(machine: Machine, loop: Parallel, shapes: Shapes): boolean {
  const isNarrowRow = (one: Statement): boolean =>
    (one.kind === 'load' || one.kind === 'store') &&
    ELEMENTS[one.memory.element].bytes < 4 &&
    Math.abs(shapes.of(one.args[0])) === 1;
  const isWide = (one: Statement): boolean =>
    one.kind === 'operation'
      ? isVarying(shapes.of(one)) && (isFloat(one.type) || is64(one.type))
      : one.kind === 'loop' ||
        one.kind === 'parallel' ||
        ('memory' in one && !isNarrowRow(one) && (one.kind !== 'load' || shapes.of(one) !== 0));
  const isSum = ({ type }: Value, n: number): boolean => {
    const reduction = loop.reductions![n];
    return (
      machine.native.has('sumBytes') &&
      type === 'i32' &&
      reduction.kind === 'combine' &&
      reduction.op === 'add'
    );
  };
  return (
    !!machine.narrowLanes &&
    loop.parameters.every(isSum) &&
    shapes.divergent.size === 0 &&
    some(loop.body, isNarrowRow) &&
    !some(loop.body, isWide)
  );
}

export function registersInFlight(
  machine: Machine,
  host: HostScope,
  loop: Parallel,
  along: number,
  certain: Shapes,
  extent: HostExpression | undefined,
  isNested: boolean,
): number {
  const likely = shapesOf(loop, along, true);
  let [weight, wide, isGuessed] = [0, 0, false];
  const inner: (Statement & { kind: 'loop' | 'parallel' })[] = [];
  walk(loop.body, (one) => {
    if (one.kind === 'operation' ? isVarying(certain.of(one)) : 'memory' in one)
      weight += Math.min(costOf(one), 2);
    if (one.kind === 'operation' && is64(one.type) && isVarying(certain.of(one))) wide += 2;
    if (one.kind === 'load' || one.kind === 'store')
      isGuessed ||= isVarying(certain.of(one.args[0])) && !isVarying(likely.of(one.args[0]));
    if (one.kind === 'loop' || one.kind === 'parallel') inner.push(one);
  });
  const [four, two] = HEAVIEST[inner.length > 0 ? 'looping' : 'straight'].map(
    (most) =>
      (most * machine.registers * (machine.compilesQuickly && inner.length > 0 ? QUICK.looping : 1)) / 32,
  );
  // A loop that only steps a value or two, as a generator of random numbers does, is all latency.
  const isChain = (one: (typeof inner)[number]): boolean =>
    one.parameters.filter((carried) => certain.of(carried) !== 0).length <= 2 &&
    !some(one.body, (statement) => 'memory' in statement);
  const isLean =
    inner.length > 0 && certain.divergent.size === 0 && weight <= four / 2 && inner.every(isChain);
  const isStream =
    inner.length === 0 &&
    wide === 0 &&
    !some(
      loop.body,
      (one) => (one.kind === 'load' || one.kind === 'store') && isVarying(certain.of(one.args[0])),
    );
  // A wrong guess at the indices costs a gather for every register, so such a body stays narrow.
  let registers = isLean
    ? 8
    : weight <= (isStream ? STREAMING : 1) * four && !isGuessed
      ? 4
      : weight <= two
        ? 2
        : 1;
  // A 64-bit value already takes two registers.
  if (inner.length > 0 && 2 * wide > weight && weight > four / 4 && registers > 2) registers /= 2;

  const isLong =
    machine.compilesQuickly &&
    inner.length === 0 &&
    weight >= QUICK.chain * Math.max(mostLive(loop.body, certain), 4);
  // Four registers of 32-bit lanes are one of bytes, and two of those halve the work on addresses.
  if (isAllNarrow(machine, loop, certain))
    registers = machine.registers >= 32 && weight <= two / 3 && loop.parameters.length === 0 ? 8 : 4;
  else if (isLong) registers = 4;
  else if (inner.length === 0)
    while (registers > 1 && registers * mostLive(loop.body, certain) > SPILL_ALLOWANCE * machine.registers)
      registers /= 2;

  // Each doubling of the lanes is another step for a running total, and a wide register has nothing to gain by it.
  const isRunning = (one: Statement): boolean =>
    one.kind === 'update' &&
    !!one.owned &&
    certain.of(one.args[0]) === 0 &&
    isVarying(certain.of(one.args[1]));
  if (machine.lanes >= 16 && loop.role === 'found' && some(loop.body, isRunning)) registers = 1;

  // The rounds of an inner loop that carries nothing overlap as they are, so it would only lose by spilling.
  for (const { parameters, body } of inner) {
    if (parameters.some((one) => isVarying(certain.of(one)))) continue;
    while (registers > 1 && registers * mostLive(body, certain) >= machine.registers) registers /= 2;
  }

  // What an inner loop carries is read and written in every round, so it must stay in registers.
  // Where lanes leave it one by one, each value has a second copy for those that have left.
  const carriedBy = ({ parameters, body }: (typeof inner)[number]): number => {
    const values = parameters.filter((value) => isVarying(certain.of(value)));
    const isRagged = exitsOf(body).some((jump) => certain.partial.has(jump));
    return isRagged && some(body, ({ kind }) => kind === 'load')
      ? values.reduce((sum, { type }) => sum + (is64(type) ? 4 : 2), 0)
      : values.length;
  };
  const carried = Math.max(0, ...inner.map(carriedBy));
  while (registers > 2 && registers * carried >= machine.registers) registers /= 2;

  const ownBytes = [...certain.own].reduce(
    (sum, { element, length }) => sum + ELEMENTS[element].bytes * numberOf(length)!,
    0,
  );
  while (registers > 2 && registers * machine.lanes * ownBytes > FIRST_CACHE) registers /= 2;

  const isShared = inner.length > 0 && loop.indices.length === 1 && !isNested && loop.role !== 'found';
  if (extent?.kind === 'constant') {
    while (registers > 1 && registers * machine.lanes * (isShared ? FEWEST_VECTORS : 1) >= 2 * extent.least)
      registers /= 2;
  } else if (extent && (inner.length > 0 || isNested || loop.indices.length > 1) && registers > 1) {
    // Threads need several vectors to share. Otherwise one that is mostly full will do.
    const enough = registers * machine.lanes * (isShared ? FEWEST_VECTORS : 0.75);
    if (host.decide(host.apply('le', enough, extent))) return registers;
    // A loop inside waits on its own results, so two registers are better than one even when four are too many.
    const isHalf =
      !isShared &&
      inner.length > 0 &&
      registers > 2 &&
      host.decide(host.apply('le', 1.5 * machine.lanes, extent));
    return isHalf ? 2 : 1;
  }
  return registers;
}
