/**
 * With no 64-bit atomics, threads cannot share an update of an f64 element. A loop that only accumulates into such an
 * array does so into a shadow of it, a plain array that gets integer or f32 elements, and a second loop merges the two.
 */
import { constant } from '../../ir/constants.ts';
import { inferKinds } from '../../ir/kinds.ts';
import {
  type Memory,
  newId,
  type Parallel,
  parameter,
  type Program,
  type Statement,
  type Update,
  type Value,
} from '../../ir/nodes.ts';
import { Rewriter } from '../../ir/rewriter.ts';
import type { Precision } from '../../ir/types.ts';
import { accessesIn, some, usersOf } from '../../ir/walk.ts';
import { Ranges } from '../ranges/analysis.ts';
import { Sharing } from '../ranges/sharing.ts';

const IDENTITIES: Partial<Record<Update['op'], number>> = { add: 0, mul: 1, min: Infinity, max: -Infinity };

const updatesDouble = (one: Statement): one is Update =>
  one.kind === 'update' && one.memory.element === 'f64' && one.memory.binding !== undefined;

class Shadows extends Rewriter {
  private readonly precision: Precision;
  private readonly owned: ReadonlySet<Statement>;
  private readonly users = usersOf(this.program.body);
  private isInside = false;

  constructor(program: Program, precision: Precision) {
    super(program);
    const sharing = new Sharing(program);
    this.precision = precision;
    this.owned = sharing.analyse(new Ranges(program, inferKinds(program.body), sharing.observe), true);
  }

  /** One of the updates of each array that needs a shadow and can have one. */
  private accumulationsIn(loop: Parallel): Update[] {
    return [...accessesIn(loop.body).values()].flatMap((all) => {
      const [first] = all;
      if (!updatesDouble(first) || !(first.op in IDENTITIES) || all.every((one) => this.owned.has(one)))
        return [];
      if (first.memory.length.kind === 'input' && first.memory.length.expression.late) return [];
      const isAlike = all.every(
        (one) => one.kind === 'update' && one.op === first.op && !this.users.has(one),
      );
      return isAlike && (first.op === 'add' || this.precision === 'f32') ? [first] : [];
    });
  }

  private forEach({ length }: Memory, build: (index: Value) => void): void {
    const { builder } = this;
    const index = parameter('number');
    const body = builder.repeated(() => (build(index), builder.emit({ kind: 'next', args: [] })));
    const nothing = { parameters: [], results: [], reductions: [] };
    builder.emit({
      kind: 'parallel',
      role: 'parallel',
      args: [constant(0), length],
      indices: [index],
      body,
      ...nothing,
    });
  }

  /** Its length is a power of two, so that a new length of the array seldom means a new variant. */
  private shadowFor({ memory: { name, length }, op }: Update): Memory {
    const { host } = this.program;
    const size = length.kind === 'input' ? length.expression : host.constant(length.value);
    const capacity = Math.min(2 ** Math.ceil(Math.log2(Math.max(Number(size.sample), 256))), 2 ** 31 - 1);
    host.require(host.apply('le', size, capacity));
    return { id: newId(), name, element: op === 'add' ? 'number' : 'f32', length: constant(capacity) };
  }

  protected override parallel(old: Parallel, args: Value[]): void {
    // A shadow has a fixed length, so a variant for any length does without.
    if (this.isInside || !this.program.host.trustsSample) return super.parallel(old, args);
    const { builder, memories } = this;
    const updates = this.accumulationsIn(old);
    for (const update of updates) {
      const shadow = this.shadowFor(update);
      memories.set(update.memory, shadow);
      builder.emit({ kind: 'allocate', memory: shadow, bare: true, args: [] });
      this.forEach(update.memory, (at) => builder.store(shadow, [at, constant(IDENTITIES[update.op]!)]));
    }
    this.isInside = true;
    super.parallel(old, args);
    this.isInside = false;
    for (const { memory, op } of updates) {
      this.forEach(memory, (at) => {
        const part = builder.load(memories.get(memory)!, [at], 'number');
        const merge = (): void => void builder.update(memory, op, [at, part], 'number', false);
        builder.if(builder.op('not', [builder.math('eq', part, IDENTITIES[op]!)]), merge);
      });
      memories.delete(memory);
    }
  }
}

export function shadowAccumulations(program: Program, precision: Precision): Program {
  return some(program.body, updatesDouble) ? new Shadows(program, precision).run() : program;
}
