/**
 * Counts from 0 a loop whose ends data gives, as in `for (let x = left; x < left + width; x++)`. Such a counter, and the
 * indices made from it, could pass 32 bits. So each index is checked once, for the first round, and the loop is cut short
 * where one would leave its array. The round after that runs only its checks, and faults.
 */
import { constant, isFixed, isOp, numberOf } from '../ir/constants.ts';
import { exitsOf } from '../ir/counted.ts';
import { stepsTo } from '../ir/counters.ts';
import { inferKinds, type Kinds, WHOLE } from '../ir/kinds.ts';
import {
  type CheckIndex,
  type If,
  type Loop,
  type Program,
  rootOf,
  type Statement,
  type Value,
} from '../ir/nodes.ts';
import { ROUNDINGS } from '../ir/ops.ts';
import { Rewriter } from '../ir/rewriter.ts';
import { accessesIn, definedIn, nextOf, some } from '../ir/walk.ts';
import { averageRow } from './schedule/ragged.ts';
import { widthOf } from './windows.ts';

const DEEPEST = 4;
const STEEPEST = 64;

/** An index that every round checks, and that goes up by `slope` each time. */
interface Walk {
  readonly check: CheckIndex;
  readonly steps: readonly Statement[];
  readonly slope: number;
}

interface Span {
  /** What comes before the test and is the same in every round. */
  readonly header: readonly Statement[];
  readonly test: If;
  readonly to: Value;
  readonly inclusive: boolean;
  readonly counter: number;
  /** With none, the loop is only put behind its first test. */
  readonly walks: readonly Walk[];
}

/** True if nothing but its type bounds a number. */
const isLoose = (value: Value, depth = DEEPEST): boolean =>
  value.kind === 'load' ||
  (isOp(value, ...ROUNDINGS) && !isOp(value.args[0], 'quotient', 'min', 'max')) ||
  (isOp(value, 'add', 'sub', 'mul') && depth > 0 && value.args.some((one) => isLoose(one, depth - 1)));

/** True for a start such as `Math.max(0, Math.floor(x))`. It may be NaN or huge, but not if the loop makes a round. */
const isClamped = (from: Value): boolean => isOp(from, 'max') && from.args.some((one) => isLoose(one));

/** Past one term that is not a constant, large ones could cancel, and the sum would round on the way. */
function exactSlope(index: Value, counter: Value, moves: (value: Value) => boolean, terms = 1): number {
  if (index === counter) return 1;
  if (!isOp(index, 'add', 'sub', 'mul')) return NaN;
  const [moving, other] = moves(index.args[0]) || index.op === 'sub' ? index.args : index.args.toReversed();
  const left = terms - Number(!(Math.abs(numberOf(other) ?? NaN) < 2 ** 31));
  if (moves(other) || left < 0) return NaN;
  return exactSlope(moving, counter, moves, left) * (index.op === 'mul' ? (numberOf(other) ?? NaN) : 1);
}

function spanOf(loop: Statement, kinds: () => Kinds): Span | undefined {
  if (loop.kind !== 'loop') return undefined;
  const { body, parameters, args } = loop;
  const at = body.findIndex(({ kind }) => kind !== 'operation' && kind !== 'index' && kind !== 'load');
  const test = body[at];
  if (test.kind !== 'if' || test.whenTrue.length > 0 || test.whenFalse[0]?.kind !== 'jump') return undefined;
  const [condition] = test.args;
  if (!isOp(condition, 'lt', 'le')) return undefined;
  const [position, to] = condition.args;
  const counter = parameters.findIndex((one) => one === position);
  const next = nextOf(loop)[counter];
  if (!next || !isOp(next, 'add') || next.args[0] !== position || numberOf(next.args[1]) !== 1)
    return undefined;
  if (position.type !== 'number' || !(isLoose(to) || isClamped(args[counter]))) return undefined;

  const [inside, accesses] = [definedIn([loop]), accessesIn(body)];
  const header = body.slice(0, at).filter((one) => {
    const isWritten =
      one.kind === 'load' && accesses.get(rootOf(one.memory))!.some(({ kind }) => kind !== 'load');
    return !isWritten && !one.args.some((value) => inside.has(value)) && inside.delete(one as Value);
  });
  const isPure = (one: Statement): boolean => one.kind === 'operation' || header.includes(one);
  if (inside.has(to) || !body.slice(0, at).every(isPure)) return undefined;

  const moves = (value: Value): boolean => !stepsTo(value, undefined, inside);
  const isWhole = (value: Value): boolean => kinds().of(value) === WHOLE;
  const walks: Walk[] = [];
  for (const check of isLoose(to) ? body.slice(at + 1) : []) {
    if (exitsOf([check]).length > 0 || some([check], ({ kind }) => kind === 'fail' || kind === 'log')) break;
    if (check.kind !== 'index' || check.args.slice(1).some((one) => inside.has(one))) continue;
    const steps = stepsTo(check.args[0], position, inside);
    const slope = steps ? exactSlope(check.args[0], position, moves) : NaN;
    if (slope >= 1 && slope <= STEEPEST && isWhole(check.args[0]))
      walks.push({ check, steps: steps!, slope });
  }
  const inclusive = condition.op === 'le';
  // A row with a length, or between two offsets, has nothing to gain.
  const isRow = isFixed(args[counter]) || walks.every(({ check }) => check.args[0] === position);
  const fits = to.kind === 'load' && !inclusive && isRow;
  return (walks.length > 0 ? !fits : isClamped(args[counter])) && isWhole(position) && isWhole(to)
    ? { header, test, to, inclusive, counter, walks }
    : undefined;
}

class Spans extends Rewriter {
  private readonly kinds: () => Kinds;

  constructor(program: Program, kinds: () => Kinds) {
    super(program);
    this.kinds = kinds;
  }

  protected override loop(old: Loop, args: Value[]): void {
    const { builder } = this;
    const span = spanOf(old, this.kinds);
    if (!span) return super.loop(old, args);
    const { header, test, to, inclusive, counter, walks } = span;
    const from = args[counter];
    const done = new Set([...header, ...walks.map(({ check }) => check)]);
    const rest = old.body.slice(0, -1).filter((one) => !done.has(one));
    const at = rest.indexOf(test);
    this.body(header);
    this.bind(old.parameters, args);
    this.body(rest.slice(0, at + 1));
    if (!builder.reachable) return;
    const { host } = this.program;
    const width = widthOf(host, old.args[counter], to);
    const average = width
      ? host.apply('add', width, Number(inclusive))
      : averageRow(host, old, old.parameters[counter], old.args[counter], to);
    if (walks.length === 0) return super.loop({ ...old, average, body: [...rest, old.body.at(-1)!] }, args);
    const checks = (): void => walks.forEach(({ steps, check }) => this.body([...steps, check]));
    checks();
    const starts = walks.map(({ check }) => this.value(check));
    const count = builder.math('add', builder.op('sub', [this.value(to), from]), Number(inclusive));
    const most = walks
      .map(({ check, slope }, n) => {
        const room = builder.op('sub', [this.value(check.args[1]), starts[n]]);
        if (slope === 1) return room;
        return builder.op('floor', [builder.math('quotient', builder.math('add', room, slope - 1), slope)]);
      })
      .reduce((a, b) => builder.op('min', [a, b]));
    const rounds = builder.math('or', builder.math('max', builder.op('min', [count, most]), 0), 0);
    const enter = (carried: readonly Value[]): void => {
      this.bind(old.parameters, carried.with(counter, builder.op('add', [from, carried[counter]])));
      this.body(rest.slice(0, at));
    };
    const last = builder.block(args, (end) =>
      builder.loop(args.with(counter, constant(0)), (carried) => {
        const round = carried[counter];
        builder.if(
          builder.op('lt', [round, rounds]),
          () => {},
          () => builder.jump(end, carried),
        );
        enter(carried);
        walks.forEach(({ check, slope }, n) =>
          this.values.set(check, builder.op('add', [starts[n], builder.math('mul', round, slope)])),
        );
        this.body(rest.slice(at + 1));
        return builder.reachable
          ? this.args(old.body.at(-1)!).with(counter, builder.math('add', round, 1))
          : [];
      }),
    );
    Object.assign(last.body[0], { average });
    enter(last.label.parameters);
    builder.if(builder.op('lt', [most, count]), checks, undefined, false);
    this.body(test.whenFalse);
  }
}

export function countSpans(program: Program): Program {
  let found: Kinds | undefined;
  const kinds = (): Kinds => (found ??= inferKinds(program.body));
  return some(program.body, (one) => !!spanOf(one, kinds)) ? new Spans(program, kinds).run() : program;
}
