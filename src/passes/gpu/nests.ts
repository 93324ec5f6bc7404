/**
 * Decides which loops get threads. Afterwards a `parallel` is either outermost or directly in `groups`, and `groups`
 * has at least one such loop in it.
 */
import { constant, expressionOf, isFixed, numberOf } from '../../ir/constants.ts';
import { asCounted, exitsOf } from '../../ir/counted.ts';
import type { Gpu } from '../../ir/gpu.ts';
import {
  type Allocate,
  type Loop,
  type Parallel,
  parameter,
  type Program,
  type Statement,
  type Value,
} from '../../ir/nodes.ts';
import { Rewriter } from '../../ir/rewriter.ts';
import { ELEMENTS } from '../../ir/types.ts';
import { accessesIn, bodiesOf, indirectIn, some } from '../../ir/walk.ts';
import { asIndependent, type Independent } from '../schedule/independent.ts';
import { Serialiser } from '../schedule/serial.ts';
import { isVarying, shapesOf } from '../vectorise/shapes.ts';
import { lacksLock } from './locks.ts';
import { findDeviceWork } from './plan.ts';
import { mayFault } from './reports.ts';
import { holdsParallel } from './spine.ts';

/** A loop of fewer rounds than this is not worth a dispatch or a workgroup of its own. */
const MANY_ROUNDS = 64;

const logs = (loop: Parallel): boolean => some(loop.body, ({ kind }) => kind === 'log');

class Flattener extends Serialiser {
  private readonly gpu: Gpu;
  private around: Parallel['role'] | undefined;

  constructor(program: Program, gpu: Gpu) {
    super(program);
    this.gpu = gpu;
  }

  protected override statement(old: Statement): Value | void {
    if (old.kind === 'allocate' && !this.around) return this.allocate(old);
    const outer = this.around;
    if (old.kind !== 'parallel') {
      if (!holdsParallel(old)) this.around = 'parallel';
      const value = super.statement(old);
      this.around = outer;
      return value;
    }
    // A loop that logs runs its iterations in order, so that the lines come as they do in JavaScript.
    const isSerial = outer === 'parallel' || logs(old) || (!outer && lacksLock(old, this.gpu));
    const isGroups = !outer && !isSerial && old.role === 'groups' && old.body.some(holdsParallel);
    this.around = isGroups ? 'groups' : 'parallel';
    if (isSerial) this.serially(old);
    else this.parallel({ ...old, role: this.around }, this.args(old));
    this.around = outer;
  }

  /** A large array on the kernel's spine is cleared by a parallel loop. */
  private allocate(old: Allocate): void {
    const { builder } = this;
    const { memory } = old;
    const length = numberOf(memory.length)!;
    const isLarge = !old.bare && length >= MANY_ROUNDS ** 2;
    builder.emit({ ...old, bare: old.bare || isLarge });
    if (!isLarge) return;
    const index = parameter('i32', 'element');
    const body = builder.repeated(() => {
      builder.store(memory, [index, constant(0, ELEMENTS[memory.element].register)]);
      builder.emit({ kind: 'next', args: [] });
    });
    const args = [constant(0, 'i64'), constant(length, 'i64')];
    const none = { parameters: [], results: [], reductions: [] };
    builder.emit({ kind: 'parallel', role: 'parallel', indices: [index], ...none, args, body });
  }
}

const loopOf = (statement: Statement): Loop | undefined =>
  statement.kind === 'block' && statement.body.at(-1)!.kind === 'loop'
    ? (statement.body.at(-1) as Loop)
    : undefined;

/** Gives threads to the long serial loops whose rounds are independent. */
class Finder extends Rewriter {
  private readonly found = new Map<Statement, Independent>();
  private readonly onDevice = findDeviceWork(this.program.body);
  private depth = 0;

  /** One that can fault stays serial, as it must report its earliest fault. */
  private independent(loop: Loop, needsLength: boolean): Independent | undefined {
    const { host } = this.program;
    const found = !mayFault(loop.body) && asIndependent(host, loop);
    if (!found) return undefined;
    const shapes = shapesOf(found.parallel, 0);
    const indirect = indirectIn(loop.body);
    // Lanes move in step, and threads do not: `out[j + k]` in an inner loop is another round's element too.
    const isShared = ({ kind, args: [index] }: Statement): boolean =>
      kind === 'update' && (shapes.of(index) === 0 || isVarying(shapes.of(index)) || indirect.has(index));
    if (some(loop.body, isShared)) return undefined;
    const { from, to, step } = asCounted(loop)!;
    if (!isFixed(from) || !isFixed(to)) return needsLength ? undefined : found;
    const rounds = host.apply('sub', expressionOf(host, to), expressionOf(host, from));
    if (!needsLength && rounds.kind !== 'constant') return found;
    return host.decide(host.apply('le', MANY_ROUNDS * step, rounds)) ? found : undefined;
  }

  /** With a thread a row, neighbouring threads would read far apart. With a workgroup a row, they read side by side. */
  private prefersGroups(outer: Parallel): boolean {
    const inner = outer.body.filter((one) => some([one], ({ kind }) => kind === 'loop'));
    if (inner.length === 0 || some(outer.body, ({ kind }) => kind === 'allocate')) return false;
    const across = shapesOf(outer, outer.indices.length - 1);
    const apart = (loop: Loop | undefined): Statement[] =>
      [...accessesIn(loop?.body ?? []).values()].flat().filter((one) => isVarying(across.of(one.args[0])));
    const loops = inner.map(loopOf);
    if (loops.some((loop) => !loop) || loops.every((loop) => apart(loop).length === 0)) return false;
    const found = loops.map((loop) => this.independent(loop!, true));
    const isContiguous = (one: Independent | undefined, n: number): boolean =>
      !!one && apart(loops[n]).every(({ args }) => shapesOf(one.parallel, 0).of(args[0]) === 1);
    if (!found.every(isContiguous)) return false;
    found.forEach((one, n) => this.found.set(loops[n]!, one!));
    return true;
  }

  private needsData(value: Value): boolean {
    const sources = new Set([value]);
    for (const one of sources) {
      if (one.kind === 'operation') one.args.forEach((arg) => sources.add(arg));
      else if (this.onDevice.has(one) || !(isFixed(one) || one.kind === 'parameter')) return true;
    }
    return false;
  }

  /** A block that ends with a loop, if threads for that would not make the host wait for device data. */
  private independentOnSpine(block: Statement, loop: Loop): Independent | undefined {
    const tests = bodiesOf(block)[0].filter((one) => one !== loop && exitsOf([one]).length > 0);
    if (some(tests, ({ kind, args }) => kind === 'if' && this.needsData(args[0]))) return undefined;
    // The host can run a loop of scalars, and then steer by its results.
    const found = this.independent(loop, !this.onDevice.has(block));
    return found?.condition && this.needsData(found.condition) ? undefined : found;
  }

  /** Looks through a body outside every parallel loop. */
  search(body: readonly Statement[]): this {
    for (const statement of body) {
      const loop = loopOf(statement);
      const found = loop && this.independentOnSpine(statement, loop);
      if (found) this.found.set(loop, found);
      else if (statement.kind === 'if' && holdsParallel(statement))
        this.search(statement.whenTrue).search(statement.whenFalse);
      else if ((statement.kind === 'block' || statement.kind === 'loop') && holdsParallel(statement))
        this.search(statement.body);
    }
    return this;
  }

  protected override statement(old: Statement): Value | void {
    const found = this.found.get(old);
    if (!found) return super.statement(old);
    const { builder } = this;
    const { from, to, step, inclusive } = asCounted(old as Loop)!;
    this.body(found.before);
    const [start, end, ...initial] = this.args(found.parallel);
    const ends = step === 1 && !inclusive ? [from, to].map((one) => this.value(one)) : [start, end];
    const args = [...ends.map((one) => builder.convert(builder.convert(one, 'i32'), 'i64')), ...initial];
    const threaded = (): void => {
      super.parallel({ ...found.parallel, role: (old as Loop).reduces ? 'parallel' : 'found' }, args);
      this.body(found.after);
    };
    if (found.condition)
      builder.if(this.value(found.condition), threaded, () => void super.statement(old), true);
    else threaded();
  }

  protected override parallel(old: Parallel, args: Value[]): void {
    const isPromoted = this.depth++ === 0 && old.role === 'parallel' && this.prefersGroups(old);
    super.parallel(isPromoted ? { ...old, role: 'groups' } : old, args);
    this.depth--;
  }
}

export const flattenNests = (program: Program, gpu: Gpu): Program => new Flattener(program, gpu).run();

export const findThreads = (program: Program): Program => new Finder(program).search(program.body).run();
