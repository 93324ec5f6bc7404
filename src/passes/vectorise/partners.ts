/**
 * Loads at `i ^ c`, as sorting networks and the butterflies of a transform make. Where a vector starts at a multiple of
 * its length, its lanes' partners fill another such vector, so one load and a permutation stand for a gather.
 */
import { constant, isOp, numberOf, zeroOf } from '../../ir/constants.ts';
import type { Load, Value } from '../../ir/nodes.ts';
import { ELEMENTS } from '../../ir/types.ts';
import { unchecked } from '../schedule/overlaps.ts';
import type { VectorBody } from './accesses.ts';
import { allOf, everyLane } from './lanes.ts';
import type { Shapes } from './shapes.ts';

/** An index that is `own ^ bits`, plus some terms that all lanes share. */
interface Partners {
  readonly own: Value;
  readonly bits: number;
  readonly terms: readonly Value[];
}

function partnersAt(index: Value, shapes: Shapes): Partners | undefined {
  if (index.type !== 'i32' || !isOp(index, 'add', 'xor')) return undefined;
  const [a, b] = index.args;
  const bits = numberOf(b);
  if (index.op === 'xor') return bits && shapes.of(a) === 1 ? { own: a, bits, terms: [] } : undefined;
  const [term, rest] = shapes.of(a) === 0 ? [a, b] : [b, a];
  const found = shapes.of(term) === 0 ? partnersAt(rest, shapes) : undefined;
  return found && { ...found, terms: [...found.terms, term] };
}

export const partnersOf = ({ memory, args }: Load, shapes: Shapes): Partners | undefined =>
  ELEMENTS[memory.element].bytes < 4 || shapes.own.has(memory)
    ? undefined
    : partnersAt(unchecked(args[0]), shapes);

/** `apart` loads lane by lane, for a vector that is not whole or starts elsewhere. */
export function loadPartners(body: VectorBody, old: Load, apart: () => Value): Value {
  const { builder, lanes, mask } = body;
  const partners = partnersOf(old, body.shapes);
  if (!partners) return apart();
  const { register } = ELEMENTS[old.memory.element];
  const [base, within] = [body.value(partners.own), partners.bits & (lanes - 1)];
  const together = (): Value[] => {
    const start = partners.terms.reduce(
      (sum, term) => builder.op('add', [sum, body.value(term)]),
      builder.math('xor', base, partners.bits - within),
    );
    const loaded = builder.load(body.memory(old.memory), [start, everyLane(lanes)], register, 1);
    return [within === 0 ? loaded : builder.op('butterfly', [loaded, constant(within, 'i32')], register)];
  };
  const isWhole = allOf(
    builder,
    builder.math('eq', builder.math('and', base, lanes - 1), 0),
    builder.op('all', [mask], 'bool', { lanes: 1 }),
  );
  return builder.choose(isWhole, [zeroOf(register, lanes)], together, () => [apart()], true)[0];
}
