/**
 * Counts a loop over a window from 0, as in `for (let k = i - r; k <= i + r; k++)`, so that its length is known and all
 * lanes make its rounds together. Where the ends of a short window are clamped, a test skips the rounds outside them.
 */
import { constant, expressionOf, fixedOf, isFixed, isOp, numberOf } from '../ir/constants.ts';
import { asCounted } from '../ir/counted.ts';
import type { HostExpression, HostScope } from '../ir/host.ts';
import type { Loop, Parallel, Program, Value } from '../ir/nodes.ts';
import { Rewriter } from '../ir/rewriter.ts';
import { definedIn, size, some } from '../ir/walk.ts';
import { simplify } from './simplify.ts';

/** A longer one that is clamped is better given lanes of its own. */
const LONGEST = { clamped: 32, whole: 2 ** 30 };
/** The most for a loop that is written out, as one over a cell's neighbours is. */
const WRITTEN_OUT = { rounds: 3, size: 80 };
const DEEPEST_SUM = 6;

/** Adds `factor` times a value to a sum of terms with their factors. */
function expand(
  value: Value,
  factor: number,
  terms = new Map<Value, number>(),
  depth = DEEPEST_SUM,
): Map<Value, number> {
  if (depth > 0 && isOp(value, 'add', 'sub')) {
    expand(value.args[0], factor, terms, depth - 1);
    expand(value.args[1], value.op === 'add' ? factor : -factor, terms, depth - 1);
  } else terms.set(value, (terms.get(value) ?? 0) + factor);
  return terms;
}

/** `to - from`, modulo 2^32, if the host knows it. */
function lengthOf(host: HostScope, from: Value, to: Value): HostExpression | undefined {
  const terms = [...expand(to, 1, expand(from, -1))].filter(([, factor]) => factor !== 0);
  if (isFixed(from) || !terms.every(([term]) => isFixed(term))) return undefined;
  return terms.reduce(
    (sum, [term, factor]) => host.apply('add', sum, host.apply('mul', expressionOf(host, term), factor)),
    host.constant(0),
  );
}

const unclamped = (end: Value, op: 'min' | 'max'): Value =>
  (isOp(end, op) && end.args.find((one) => !isFixed(one))) || end;

/** The distance between two ends but for their clamps, if the host knows it. */
export const widthOf = (host: HostScope, from: Value, to: Value): HostExpression | undefined =>
  lengthOf(host, unclamped(from, 'max'), unclamped(to, 'min'));

interface Window {
  readonly start: Value;
  readonly length: HostExpression;
  /** False if some rounds of it are not the loop's. */
  readonly isWhole: boolean;
}

function windowOf(host: HostScope, loop: Loop): Window | undefined {
  const counted = asCounted(loop);
  if (!counted) return undefined;
  const { from, to, step, test, exit, counter } = counted;
  const [start, end] = [unclamped(from, 'max'), unclamped(to, 'min')];
  const length = widthOf(host, from, to);
  if (!length) return undefined;
  // `near` says that neither end has wrapped.
  const isWhole =
    start === from && end === to && isOp(test.args[0], 'lt', 'le') && test.args[0].note === 'near';
  const inside = definedIn([loop]);
  const isCarried = (one: Value): boolean =>
    loop.parameters.some((other, n) => n !== counter && other === one);
  return isWhole || (step === 1 && exit.args.every((one) => isCarried(one) || !inside.has(one)))
    ? { start, length, isWhole }
    : undefined;
}

class Windows extends Rewriter {
  private readonly indices = new Set<Value>();

  protected override parallel(old: Parallel, args: Value[]): void {
    for (const index of old.indices) this.indices.add(index);
    super.parallel(old, args);
  }

  private pays({ start, length, isWhole }: Window): boolean {
    const { host } = this.program;
    const most = LONGEST[isWhole ? 'whole' : 'clamped'];
    return (
      (isWhole || [...expand(start, 1).keys()].some((term) => this.indices.has(term))) &&
      host.decide(host.apply('both', host.apply('le', 0, length), host.apply('le', length, most)))
    );
  }

  protected override loop(old: Loop, args: Value[]): void {
    const { builder, program } = this;
    const window = windowOf(program.host, old);
    if (!window || !this.pays(window)) return super.loop(old, args);
    const { counter, step, inclusive, test } = asCounted(old)!;
    const [start, first] = [this.value(window.start), args[counter]];
    const count = program.host.apply('add', window.length, Number(inclusive));
    const bounded = count.kind === 'constant' ? count : program.host.known(count, 0, LONGEST.whole + 1);
    const rounds = fixedOf(program.host, bounded, 'i32');
    const at = old.body.indexOf(test);
    const once = (parameters: Value[]): Value[] => {
      const position = builder.op('add', [start, parameters[counter]]);
      this.bind(old.parameters, parameters.with(counter, position));
      this.body(old.body.slice(0, at));
      builder.if(
        builder.op('lt', [parameters[counter], rounds]),
        () => {},
        () => this.body(test.whenFalse),
      );
      if (!builder.reachable) return [];
      const round = (): Value[] => {
        this.body(old.body.slice(at + 1, -1));
        return builder.reachable ? this.args(old.body.at(-1)!).with(counter, parameters[counter]) : [];
      };
      const isInside = builder.op('both', [builder.op('le', [first, position]), this.value(test.args[0])]);
      const next = window.isWhole ? round() : builder.choose(isInside, parameters, round, () => parameters);
      return builder.reachable ? next.with(counter, builder.math('add', parameters[counter], step)) : [];
    };
    let carried = args.with(counter, constant(0, 'i32'));
    if ((numberOf(rounds) ?? Infinity) > WRITTEN_OUT.rounds || size(old.body) > WRITTEN_OUT.size)
      return builder.loop(carried, once);
    while (builder.reachable) carried = once(carried);
  }
}

export const countWindows = (program: Program): Program =>
  some(program.body, (one) => one.kind === 'loop' && !!windowOf(program.host, one))
    ? simplify(new Windows(program).run(), 'none')
    : program;
