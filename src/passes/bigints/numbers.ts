/** The evident ranges of the whole `number`s that become bigints or count iterations. */
import type { Operation, Parallel, Statement, Value } from '../../ir/nodes.ts';
import { ELEMENTS, MAX_LENGTH } from '../../ir/types.ts';
import { partsOf, walk } from '../../ir/walk.ts';
import {
  ANY,
  contains,
  isSigned,
  join,
  MACHINE,
  meet,
  type Range,
  rangeOfResult,
  spanning,
} from './ranges.ts';

/** The numbers that `BigInt` takes in a kernel. */
export const CONVERTIBLE = join(MACHINE.i64, MACHINE.u64);
/** Beyond this, arithmetic on numbers rounds. */
const UNROUNDED = spanning(-(2n ** 53n), 2n ** 53n);
/** More iterations than one loop can finish. */
const MOST_ITERATIONS = 2n ** 48n;

function between(least: number, most: number): Range {
  return Number.isInteger(least) && Number.isInteger(most) ? spanning(BigInt(least), BigInt(most)) : ANY;
}

export class NumberRanges {
  private readonly ranges = new Map<Value, Range>();

  constructor(body: readonly Statement[]) {
    walk(body, (statement) => {
      if (statement.kind === 'parallel') {
        const { from, to } = partsOf(statement);
        statement.indices.forEach((index, n) =>
          this.ranges.set(index, join(this.of(from[n]), this.of(to[n]))),
        );
      } else if (statement.kind === 'operation' && statement.type === 'number') {
        this.ranges.set(statement, this.ofOperation(statement));
      }
    });
  }

  /** `ANY` for a number that may not be whole. */
  of(value: Value): Range {
    switch (value.kind) {
      case 'constant':
        return between(Number(value.value), Number(value.value));
      case 'input':
        return value.expression.whole ? between(value.expression.least, value.expression.most) : ANY;
      case 'index':
        return between(0, MAX_LENGTH - 1);
      case 'load':
      case 'update':
        return between(...(ELEMENTS[value.memory.element].range ?? [-Infinity, Infinity]));
      default:
        return this.ranges.get(value) ?? ANY;
    }
  }

  /** The range of `BigInt(value)`, where that does not raise. */
  ofConverted(value: Value): Range {
    return meet(this.of(value), CONVERTIBLE);
  }

  /** A bound on how often the body runs. */
  iterations(loop: Parallel): bigint {
    const { from, to } = partsOf(loop);
    const limits = spanning(0n, MOST_ITERATIONS);
    const extents = to.map((end, n) => meet(rangeOfResult('sub', this.of(end), this.of(from[n])), limits));
    return extents.reduce((a, b) => meet(rangeOfResult('mul', a, b), limits)).most;
  }

  private ofOperation({ op, args }: Operation): Range {
    const ranges = args.filter((one) => one.type === 'number').map((one) => this.of(one));
    switch (op) {
      case 'add':
      case 'sub':
      case 'mul':
      case 'neg': {
        const result = rangeOfResult(op, ranges[0], ranges[1]);
        return [result, ...ranges].every((one) => contains(UNROUNDED, one)) ? result : ANY;
      }
      case 'min':
      case 'max':
      case 'select':
        return join(ranges[0], ranges[1]);
      case 'and': {
        const mask = ranges.find((one) => !isSigned(one) && contains(MACHINE.i32, one));
        return mask ? spanning(0n, mask.most) : MACHINE.i32;
      }
      case 'or':
      case 'xor':
      case 'shl':
      case 'shr':
      case 'imul':
        return MACHINE.i32;
      case 'ushr':
      case 'clz32':
        return MACHINE.u32;
      default:
        return ANY;
    }
  }
}
