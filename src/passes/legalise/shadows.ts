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

  protected override parallel(old: Parallel, args: Value[]): void {
    if (this.isInside) return super.parallel(old, args);
    const { builder, memories } = this;
    const updates = this.accumulationsIn(old);
    for (const { memory, op } of updates) {
      const { name, length } = memory;
      const shadow: Memory = { id: newId(), name, element: op === 'add' ? 'number' : 'f32', length };
      memories.set(memory, shadow);
      builder.emit({ kind: 'allocate', memory: shadow, bare: true, args: [] });
      this.forEach(memory, (at) => builder.store(shadow, [at, constant(IDENTITIES[op]!)]));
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
