/** Estimates what a loop costs, in simple instructions, as scalar code or with its iterations as lanes. */
import { isOp, numberOf, splitIndex, zeroOf } from '../../ir/constants.ts';
import { costOf } from '../../ir/cost.ts';
import { asCounted } from '../../ir/counted.ts';
import type { Machine } from '../../ir/machine.ts';
import type { Load, Parallel, Statement, Store, Update, Value } from '../../ir/nodes.ts';
import { is64, isBig } from '../../ir/types.ts';
import { partsOf, usualBodiesOf } from '../../ir/walk.ts';
import { canPack } from '../vectorise/memory.ts';
import { partnersOf } from '../vectorise/partners.ts';
import { findRecords } from '../vectorise/records.ts';
import { findRows } from '../vectorise/rows.ts';
import { isVarying, type Shapes, shapesOf } from '../vectorise/shapes.ts';
import { STRIP } from '../vectorise/strip-lengths.ts';
import { findWords } from '../vectorise/words.ts';
import { unchecked } from './overlaps.ts';
import { walksIn } from './walks.ts';

/** How many rounds a loop makes: `to - from`, or an unknown number. */
export type Rounds = { readonly from: Value; readonly to: Value } | undefined;

/** `weight` instructions for each round of each of the loops. A cost is a sum of these. */
export interface Term {
  readonly weight: number;
  readonly loops: readonly Rounds[];
}

/** Guesses for the rounds of a loop with a bound that is not constant, and for one that its data ends. */
const GUESS = { counted: 64, open: 16 };

/** Costs for each lane, measured against one vector instruction. */
const LANE = { gather: 4, scatter: 8, oneByOne: 5, field: 2.5 };

/** Scalar code reaches the fields of a record for less than its estimate says, so lanes count this much more for them. */
const RECORDS = 1.75;

/** The same goes for a plain walk along a row, where each lane would keep a cache line and a page of its own. */
const WALKS = 2;

/** A branch that scalar code mispredicts now and then, and what lanes lose by waiting for one another in a loop. */
const [BRANCH, DIVERGENCE] = [3, 1.5];

/** The launch's count of a loop's rounds, where that is to be heeded. */
export type Sizes = (rounds: NonNullable<Rounds>) => number | undefined;

/** What lanes pay for a row that goes through a tile: in each round, and each time that the loop starts. */
const TILE = { reused: { round: 2, start: 8 }, passing: { round: 12, start: 50 } };

export function guessRounds(rounds: Rounds, sizes?: Sizes): number {
  if (!rounds) return GUESS.open;
  const count = (numberOf(rounds.to) ?? NaN) - (numberOf(rounds.from) ?? NaN);
  return Number.isNaN(count) ? (sizes?.(rounds) ?? GUESS.counted) : Math.max(count, 0);
}

export const guess = (terms: readonly Term[], sizes?: Sizes): number =>
  terms.reduce(
    (sum, { weight, loops }) =>
      sum + loops.reduce((product, one) => product * guessRounds(one, sizes), weight),
    0,
  );

export const repeated = (terms: readonly Term[], loops: readonly Rounds[], factor = 1): Term[] =>
  terms.map((term) => ({ weight: term.weight * factor, loops: [...loops, ...term.loops] }));

export function roundsOf(loop: Parallel): Rounds[] {
  if (loop.schedule?.average) return [{ from: zeroOf('f64'), to: loop.schedule.average }];
  const { from, to } = partsOf(loop);
  return from.map((start, n) => ({ from: start, to: to[n] }));
}

/** True for a field of a record whose place in a grid follows from the loop's indices. */
function isInGrid(index: Value, shapes: Shapes): boolean {
  const [base] = splitIndex(index);
  return isOp(base, 'mul') && base.args[1].kind === 'constant' && !shapes.indirect.has(base);
}

const isSlot = (index: Value, shapes: Shapes): boolean =>
  index.kind === 'update' && shapes.of(index.args[0]) === 0 && numberOf(index.args[1]) === 1;

function accessCost(machine: Machine, shapes: Shapes, node: Load | Store | Update): number {
  const { element } = node.memory;
  const stride = shapes.of(node.args[0]);
  const width = is64(element) ? 2 : 1;
  const isOwn = shapes.own.has(node.memory);
  const times = node.kind === 'update' ? 2 : 1;
  if (stride === 0) return isOwn ? 3 * width * times : node.kind === 'update' ? 12 : 1;
  if (node.kind === 'load' && partnersOf(node, shapes)) return 4 * width;
  const access = node.kind === 'load' ? 'load' : 'store';
  if (
    !isOwn &&
    !isVarying(stride) &&
    machine.strided(element, Math.abs(stride), false, node.kind === 'store' ? access : 'load')
  )
    return (2 * Math.abs(stride) + Number(stride < 0)) * width * times;
  const isPacked =
    node.kind === 'store' && isSlot(unchecked(node.args[0]), shapes) && canPack(machine, node.memory);
  const together = (isPacked || machine.scattered(element, access)) && node.kind !== 'update';
  return (
    (isOwn || (isVarying(stride) && !isInGrid(node.args[0], shapes)) ? 1 : RECORDS) *
    machine.lanes *
    (together ? LANE[access === 'load' ? 'gather' : 'scatter'] : LANE.oneByOne + costOf(node))
  );
}

function statementCost(machine: Machine, shapes: Shapes | undefined, node: Statement): number {
  if (!shapes)
    return node.kind === 'if'
      ? BRANCH
      : node.kind === 'operation'
        ? costOf(node) / (is64(node.type) ? 2 : 1)
        : costOf(node);
  if (node.kind === 'load' || node.kind === 'store' || node.kind === 'update')
    return accessCost(machine, shapes, node);
  if (node.kind === 'operation' && isBig(node.type) && (node.op === 'div' || node.op === 'rem'))
    return machine.lanes * costOf(node);
  return node.kind === 'if' || node.kind === 'jump' ? 2 + node.args.length : costOf(node);
}

/**
 * The cost of one pass through a body: of one iteration or, with `shapes`, of one register of them. `inner` may give
 * the cost of a loop inside it, and `known` that of a statement alone.
 */
export function estimate(
  machine: Machine,
  body: readonly Statement[],
  shapes?: Shapes,
  inner?: (loop: Statement) => Term[] | undefined,
  known?: ReadonlyMap<Statement, number>,
): Term[] {
  let weight = 0;
  const terms: Term[] = [];
  const add = (more: readonly Term[]): void => {
    for (const term of more) {
      if (term.loops.length === 0) weight += term.weight;
      else terms.push(term);
    }
  };
  const within = (statements: readonly Statement[]): Term[] =>
    estimate(machine, statements, shapes, inner, known);
  for (const node of body) {
    weight += known?.get(node) ?? statementCost(machine, shapes, node);
    const given = node.kind === 'loop' || node.kind === 'parallel' ? inner?.(node) : undefined;
    if (given) add(given);
    else if (node.kind === 'block') add(within(node.body));
    else if (node.kind === 'parallel') add(repeated(within(node.body), roundsOf(node)));
    else if (node.kind === 'if' && node.usually !== undefined) add(within(usualBodiesOf(node)[0]));
    else if (node.kind === 'if')
      add(
        repeated(
          [...within(node.whenTrue), ...within(node.whenFalse)],
          [],
          shapes && shapes.of(node.args[0]) !== 0 ? 0.8 : 0.5,
        ),
      );
    else if (node.kind === 'loop') {
      const counted = asCounted(node);
      const diverges = shapes && (!counted || [counted.from, counted.to].some((end) => shapes.of(end) !== 0));
      add(repeated(within(node.body), [counted], (diverges ? DIVERGENCE : 1) / (counted?.step ?? 1)));
    }
  }
  return [{ weight, loops: [] }, ...terms];
}

/** The cost of one iteration of a loop whose index `along` gives the lanes, and has this many values. */
export function estimateLanes(
  machine: Machine,
  loop: Parallel,
  along: number,
  count = guessRounds(roundsOf(loop)[along]),
  sizes?: Sizes,
): Term[] {
  const known = new Map<Statement, number>();
  if (machine.interleaves)
    for (const store of findRecords(machine, loop, along).keys())
      known.set(store, machine.lanes * LANE.field);
  for (const store of findWords(loop, along).keys()) known.set(store, 2);
  for (const [inner, { counted, rows }] of findRows(machine, loop, along)) {
    const fits = (sizes?.(counted) ?? numberOf(counted.to) ?? Infinity) <= STRIP.reused;
    for (const { accesses, isReused } of rows) {
      const { round, start } = TILE[isReused && fits ? 'reused' : 'passing'];
      known.set(inner, (known.get(inner) ?? 0) + start);
      for (const one of accesses) known.set(one, round * (is64(one.memory.element) ? 2 : 1));
    }
  }
  const shapes = shapesOf(loop, along, true);
  for (const one of machine.interleaves ? walksIn(loop, shapes) : [])
    if (!known.has(one)) known.set(one, WALKS * accessCost(machine, shapes, one));
  const used = count / Math.max(Math.ceil(count / machine.lanes), 1);
  const cost = repeated(estimate(machine, loop.body, shapes, undefined, known), [], 1 / Math.max(used, 1));
  // Setting up, and gathering each reduction from its lanes, is paid once for all the iterations.
  return [...cost, { weight: (8 + 12 * loop.parameters.length) / Math.max(count, 1), loops: [] }];
}

/** The cost of one iteration of a loop as it is scheduled. */
export function estimateScheduled(machine: Machine, loop: Parallel): Term[] {
  const { along, lanes } = loop.schedule!;
  if (lanes > 1) return estimateLanes(machine, loop, along);
  return estimate(machine, loop.body, undefined, (inner) =>
    inner.kind === 'parallel' ? repeated(estimateScheduled(machine, inner), roundsOf(inner)) : undefined,
  );
}
