/**
 * Where an inner loop calls a maths function on what follows from its counter alone, as for a filter's weights or the
 * angles of a transform, every iteration gets the same values. They are worked out once, in front of the parallel loop.
 */
import { constant, isFixed } from '../ir/constants.ts';
import { asCounted, type Counted } from '../ir/counted.ts';
import type { HostExpression } from '../ir/host.ts';
import {
  type Loop,
  type Memory,
  newId,
  type Operation,
  type Parallel,
  type Program,
  rootOf,
  type Statement,
  type Value,
} from '../ir/nodes.ts';
import { MATH_FUNCTIONS, type Op } from '../ir/ops.ts';
import { Rewriter } from '../ir/rewriter.ts';
import type { Element } from '../ir/types.ts';
import { definedIn, some, walk } from '../ir/walk.ts';
import { distance, extentOf } from './schedule/flight.ts';

const LONGEST_TABLE = 1024;
/** Fewer iterations are one vector, or little more, which would work each value out once as it is. */
const FEWEST_ITERATIONS = 64;

const COSTLY = new Set<Op>([...MATH_FUNCTIONS, 'pow']);
const isCostly = (one: Statement): one is Operation => one.kind === 'operation' && COSTLY.has(one.op);

interface Table {
  readonly memory: Memory;
  readonly counter: Value;
  readonly from: Value;
}

class Tables extends Rewriter {
  private readonly tables = new Map<Statement, Table>();
  /** The values of the outermost parallel loop that is open. */
  private inside = new Set<Value>();

  /** Copies the work that makes a value. No condition guards its loads here, so their indices are clamped. */
  private again(old: Value, copies: Map<Value, Value>): Value {
    const { builder } = this;
    if (!copies.has(old) && this.inside.has(old) && (old.kind === 'operation' || old.kind === 'load')) {
      const args = old.args.map((one) => this.again(one, copies));
      if (old.kind === 'operation') copies.set(old, builder.op(old.op, args, old.type, old));
      else {
        const last = builder.math('sub', old.memory.length, 1);
        copies.set(
          old,
          builder.load(old.memory, [builder.op('min', [builder.math('max', args[0], 0), last])]),
        );
      }
    }
    return copies.get(old) ?? this.value(old);
  }

  private tabulate(call: Operation, loop: Loop, { counter, from, to, inclusive }: Counted): void {
    const { builder } = this;
    const memory = {
      id: newId(),
      name: call.op,
      element: call.type as Element,
      length: constant(LONGEST_TABLE, 'i32'),
    };
    builder.emit({ kind: 'allocate', memory, bare: true, args: [] });
    const count = builder.math('add', builder.op('sub', [to, from]), Number(inclusive));
    // A 64-bit counter keeps the loop from lanes, which would take longer to compile than they could ever save.
    builder.forRange(constant(0, 'i64'), builder.convert(count, 'i64'), 1, [], (round) => {
      const at = builder.convert(round, 'i32');
      const copies = new Map<Value, Value>([[loop.parameters[counter], builder.op('add', [at, from])]]);
      builder.store(memory, [at, this.again(call, copies)]);
      return [];
    });
    this.tables.set(call, { memory, counter: loop.parameters[counter], from });
  }

  private findIn(outer: Parallel, iterations: HostExpression): void {
    const { host } = this.program;
    const [inside, written] = [this.inside, new Set<Memory>()];
    walk(outer.body, (one) => 'memory' in one && one.kind !== 'load' && written.add(rootOf(one.memory)));
    const isSteady = ({ binding, length, viewOf, region }: Memory): boolean =>
      binding !== undefined &&
      !viewOf &&
      !region &&
      length.kind === 'input' &&
      host.assume(host.apply('le', 1, length.expression));
    walk(outer.body, (loop) => {
      const counted = loop.kind === 'loop' && some(loop.body, isCostly) && asCounted(loop);
      const count = counted && counted.step === 1 && distance(host, counted.from, counted.to);
      if (!count || !isFixed(counted.from)) return;
      const counter = loop.parameters[counted.counter];
      const [known, moving] = [new Set<Value>([counter]), new Set<Value>([counter])];
      // What comes before the loop's test also runs for the counter that fails it, which the table does not have.
      const header = loop.body.slice(0, loop.body.indexOf(counted.test));
      const calls: Operation[] = [];
      walk(outer.body, (one) => {
        if (one.kind !== 'operation' && one.kind !== 'load') return;
        if (!one.args.every((value) => known.has(value) || !inside.has(value))) return;
        if (one.kind === 'load' && (written.has(one.memory) || !isSteady(one.memory))) return;
        known.add(one);
        if (!one.args.some((value) => moving.has(value))) return;
        moving.add(one);
        if (isCostly(one) && !header.includes(one)) calls.push(one);
      });
      const isShort = host.apply('both', host.apply('le', 0, count), host.apply('lt', count, LONGEST_TABLE));
      if (
        calls.length === 0 ||
        !host.decide(host.apply('both', isShort, host.apply('le', FEWEST_ITERATIONS, iterations)))
      )
        return;
      for (const call of calls) this.tabulate(call, loop, counted);
    });
  }

  protected override statement(old: Statement): Value | void {
    const { builder } = this;
    const table = this.tables.get(old);
    if (table)
      return builder.load(table.memory, [builder.op('sub', [this.value(table.counter), table.from])]);
    return super.statement(old);
  }

  protected override parallel(old: Parallel, args: Value[]): void {
    const { host } = this.program;
    if (this.inside.size > 0) return super.parallel(old, args);
    this.inside = definedIn([old]);
    const extents = old.indices.map((_, n) => extentOf(host, old, n));
    if (extents.every((one) => one !== undefined))
      this.findIn(
        old,
        extents.reduce((a, b) => host.apply('mul', a, b)),
      );
    super.parallel(old, args);
    this.inside = new Set();
  }
}

export const makeTables = (program: Program): Program =>
  some(program.body, (one) => one.kind === 'loop' && some(one.body, isCostly))
    ? new Tables(program).run()
    : program;
