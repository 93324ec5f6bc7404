/** The parameters of a `parallel` that stand for a bigint which the back end must combine or compare. */
import { constant } from '../../ir/constants.ts';
import {
  type Combiner,
  parameter,
  type Parameter,
  type Reduction,
  type Statement,
  type Value,
} from '../../ir/nodes.ts';
import { Arithmetic } from './arithmetic.ts';
import { identityOf, MACHINE, meet, type Range, wordType } from './ranges.ts';
import { planTotal, type Total } from './totals.ts';
import { type Big, literal, type Values } from './values.ts';

/** One parameter of a lowered loop. */
export interface Slot {
  readonly parameter: Parameter;
  readonly reduction: Reduction;
  readonly initial: Value;
  readonly next: Value;
}

/** Lowers one variable of a loop. It is made before the loop, and its methods are called in order. */
export interface Carrier {
  /** At the start of the body. */
  enter(): void;
  /** At the end of the body, with its `next` if that can be reached. */
  leave(next: Statement | undefined): Slot[];
  /** After the loop, with a result for each slot. */
  finish(results: readonly Value[]): void;
}

/** A variable of the loop that is being lowered. */
export interface Reduced {
  readonly parameter: Parameter;
  readonly initial: Big;
  next(statement: Statement): Big;
  bind(value: Big): void;
  bindResult(value: Big): void;
}

/** Each iteration starts from the identity, so what it ends with is its term, and no check sees a partial total. */
export function carryTotal(values: Values, variable: Reduced, op: Combiner, count: bigint): Carrier {
  const { name, span } = variable.parameter;
  const identity = literal(identityOf(op));
  let total: Total;
  return {
    enter: () => variable.bind(identity),
    leave(next) {
      total = planTotal(values, op, next ? variable.next(next) : identity, count);
      return total.terms.map((term) => {
        const part = parameter(term.value.type, name, span);
        return {
          parameter: part,
          reduction: { kind: 'combine', op: term.op },
          initial: constant(identityOf(term.op), part.type),
          next: next ? values.pairs.op(term.op, part, term.value) : part,
        };
      });
    },
    finish: (results) =>
      variable.bindResult(new Arithmetic(values).apply(op, variable.initial, total.finish(results))),
  };
}

/** The back end compares the candidates of lanes and threads by their type, so each must fit one word. */
export function carryBest(values: Values, variable: Reduced, reduction: Reduction, range: Range): Carrier {
  const type = wordType(range);
  const held = meet(range, MACHINE[type]);
  const part = parameter(type, variable.parameter.name, variable.parameter.span);
  const toWord = (value: Big): Value =>
    values.toWord(
      value,
      type,
      `The least or greatest bigint of a parallel loop does not fit in 64 bits${type === 'i64' ? ' with a sign' : ''}.`,
      'Start it from the first element, or from a value that the elements could have.',
    );
  const initial = toWord(variable.initial);
  return {
    enter: () => variable.bind(values.fromWord(part, held)),
    leave: (next) => [
      { parameter: part, reduction, initial, next: next ? toWord(variable.next(next)) : part },
    ],
    finish: ([result]) => variable.bindResult(values.fromWord(result, held)),
  };
}
