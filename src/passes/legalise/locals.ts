/**
 * Where `f64` is emulated, a kernel's own plain array of whole numbers gets integer elements if its contents provably
 * fit them. That is far cheaper, and lets iterations share a sum into it.
 */
import { isOp, numberOf } from '../../ir/constants.ts';
import type { HostExpression } from '../../ir/host.ts';
import { inferKinds, WHOLE } from '../../ir/kinds.ts';
import { type Memory, newId, type Program, type Statement, type Value } from '../../ir/nodes.ts';
import { Rewriter } from '../../ir/rewriter.ts';
import { allocatedIn, bodiesOf, some } from '../../ir/walk.ts';
import { MOST_ROUNDS, Ranges } from '../ranges/analysis.ts';
import { I32, type Interval, type Limits } from '../ranges/intervals.ts';

type Choice = 'i32' | 'i64';

const LIMITS: Record<Choice, Limits> = { i32: I32, i64: [-(2 ** 62), 2 ** 62] };

class Retyper extends Rewriter {
  constructor(program: Program, choices: ReadonlyMap<Memory, Choice>) {
    super(program);
    for (const [memory, element] of choices) this.memories.set(memory, { ...memory, element });
  }

  protected override statement(old: Statement): Value | void {
    const { builder } = this;
    const memory = 'memory' in old && old.kind !== 'allocate' && this.memories.get(old.memory);
    if (!memory || memory.element === 'i32') return super.statement(old);
    const args = this.args(old).map((one, n) => (n === 0 ? one : builder.op('toBigInt', [one])));
    if (old.kind === 'store') return builder.store(memory, args);
    const held =
      old.kind === 'update'
        ? builder.emit({ ...old, id: newId(), type: 'bigint', memory, args })
        : builder.load(memory, args, 'bigint');
    return builder.op('toNumber', [held]);
  }
}

/** What each array that the kernel writes can come to hold, if loads give what its present element can. */
function contentsIn(program: Program, ranges: Ranges): Map<number, Interval> {
  const { math } = ranges;
  const [stored, added] = [new Map<number, Interval>(), new Map<number, Interval>()];
  const zero = math.of(0, 0);
  const operandOf = (write: Statement): Interval => {
    const [operand, fixed] = [write.args[1], numberOf(write.args[1])];
    if (operand.type === 'number') return ranges.at(write, 1);
    if (fixed !== undefined) return math.of(fixed, fixed);
    return isOp(operand, 'toBigInt') ? ranges.at(operand, 0) : math.any;
  };
  const visit = (body: readonly Statement[], times: HostExpression | number): void => {
    for (const one of body) {
      if (one.kind === 'store' || (one.kind === 'update' && one.op !== 'read')) {
        const [{ id }, value] = [one.memory, operandOf(one)];
        const isSum = one.kind === 'update' && one.op === 'add';
        const replaces = one.kind === 'store' || one.op === 'min' || one.op === 'max';
        stored.set(id, math.join(stored.get(id) ?? zero, isSum ? zero : replaces ? value : math.any));
        if (isSum)
          added.set(id, math.add(added.get(id) ?? zero, math.mul(math.of(0, times), math.join(value, zero))));
      }
      let inside = one.kind === 'loop' ? MOST_ROUNDS : times;
      if (one.kind === 'parallel') {
        const span = (index: Value): Interval => math.add(ranges.of(index), math.neg(ranges.of(index)));
        const counts = one.indices.map((index) =>
          math.apply('max', math.apply('add', span(index).high, 1), 0),
        );
        inside = math.apply(
          'min',
          counts.reduce((a, b) => math.apply('mul', a, b), math.apply('add', times, 0)),
          MOST_ROUNDS,
        );
      }
      for (const inner of bodiesOf(one)) visit(inner, inside);
    }
  };
  visit(program.body, 1);
  return new Map([...stored].map(([id, first]) => [id, math.add(first, added.get(id) ?? zero)]));
}

/** Only such an array gains from 64-bit elements, whose loads would each have to be converted. */
const isSummed = ({ body }: Program, memory: Memory): boolean =>
  some(body, (one) => one.kind === 'update' && one.memory === memory && one.op === 'add');

export function narrowLocals(source: Program): Program {
  const kinds = inferKinds(source.body);
  const plain = [...allocatedIn(source.body)].filter(
    (one) => one.element === 'number' && kinds.ofElements(one) === WHOLE,
  );
  const choices = new Map<Memory, Choice>(plain.map((one) => [one, 'i32']));
  // Each choice is assumed of the loads, and stands if the stores then keep to it.
  while (choices.size > 0) {
    const program = new Retyper(source, choices).run();
    const ranges = new Ranges(program, inferKinds(program.body));
    const contents = contentsIn(program, ranges);
    const fits = ({ id }: Memory, choice: Choice): boolean =>
      !contents.has(id) || ranges.fits(contents.get(id)!, LIMITS[choice]);
    const broken = [...choices].filter(([memory, choice]) => !fits(memory, choice));
    if (broken.length === 0) return program;
    for (const [memory, choice] of broken) {
      if (choice === 'i32' && isSummed(source, memory)) choices.set(memory, 'i64');
      else choices.delete(memory);
    }
  }
  return source;
}
