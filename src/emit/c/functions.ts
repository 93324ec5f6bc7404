/** Prints the control flow of one C function: the entry, a task or a routine. */
import { INTERRUPTED } from '../../device/artifact.ts';
import { InternalError } from '../../diagnostics/errors.ts';
import { neutralElement } from '../../ir/arithmetic.ts';
import { isFixed, numberOf } from '../../ir/constants.ts';
import { asCounted, surelyEnds } from '../../ir/counted.ts';
import type {
  CheckIndex,
  Load,
  Loop,
  Combiner,
  EachLane,
  Label,
  Memory,
  Parameter,
  Statement,
  Tasks,
  Value,
  Variable,
} from '../../ir/nodes.ts';
import { ELEMENTS, isBig, isFloat } from '../../ir/types.ts';
import { allocatedOutsideTasks, sharedWith, size, some, usualOf, walk } from '../../ir/walk.ts';
import type { Layout, SiteStatement } from '../layout.ts';
import { AccessPrinter } from './accesses.ts';
import { fieldsAt } from './fields.ts';
import { guardsIn, RECENT } from './guards.ts';
import { chasedIn, inRow } from './indices.ts';
import { sparingRegisters } from './order.ts';
import type { Portable } from './portable.ts';
import { pairAt } from './pairs.ts';
import { quadAt } from './quads.ts';
import { groupAt } from './records.ts';
import { type Helpers, literal, scalarOperation, scalarType, storageType } from './scalars.ts';
import { columnOf, streamsOf } from './streams.ts';
import { bitsType } from './values.ts';

/** What the functions of one file share. */
export interface Unit {
  readonly set: Portable;
  readonly helpers: Helpers;
  readonly layout: Layout;
  /** Finished functions, each after those that it calls. */
  readonly functions: string[];
}

/** A function's own arrays are on its stack up to this many bytes in all, and the rest in scratch memory. */
const STACK_BYTES = 64 * 1024;

/** A job that is known to take less runs on the caller without a look at the pool. */
const DIRECT_NANOSECONDS = 2000;

/** An innermost scalar loop of up to this many statements is unrolled. */
const TIGHT_LOOP = 16;

export const routineName = (name: string): string => `rarely_${name.replace(/\W/g, '_')}`;

const bytesOf = (memory: Memory): number => numberOf(memory.length)! * ELEMENTS[memory.element].bytes;

function hasFixedCount(loop: Loop): boolean {
  const counted = asCounted(loop);
  return !!counted && isFixed(counted.from) && isFixed(counted.to) && surelyEnds(loop);
}

export class FunctionPrinter extends AccessPrinter {
  private readonly unit: Unit;
  private readonly isRoutine: boolean;
  private readonly labels = new Map<Label, string>();
  /** For each guard, the variable with a bit for each time lately that some lane passed it. */
  private readonly guards = new Map<Statement, string>();
  private readonly loops: (readonly Parameter[])[] = [];

  constructor(unit: Unit, isRoutine = false) {
    super(unit.set, unit.helpers);
    this.unit = unit;
    this.isRoutine = isRoutine;
  }

  /** Declares the body's own arrays. Gives how many bytes they need at `scratch`. */
  reserve(body: readonly Statement[]): number {
    let [stack, scratch] = [0, 0];
    for (const memory of allocatedOutsideTasks(body)) {
      const [name, type, bytes] = [
        this.fresh(memory.name),
        storageType(memory.element),
        Math.ceil(bytesOf(memory) / 64) * 64,
      ];
      if (stack + bytes <= STACK_BYTES) {
        this.line(`${type} ${name}[${Math.max(numberOf(memory.length)!, 1)}] __attribute__((aligned(64)));`);
        stack += bytes;
      } else {
        this.line(`${type} *const ${name} = (${type} *)(scratch + ${scratch});`);
        scratch += bytes;
      }
      this.bind(memory, [name]);
    }
    return scratch;
  }

  body(given: readonly Statement[]): void {
    const statements = sparingRegisters(given, this.set.registers, (one) =>
      one.lanes === 1 || one.type === 'bool' ? 0 : this.registersOf(one),
    );
    const done = new Set<Statement>();
    for (let at = 0; at < statements.length;) {
      const printed = this.storeRecords(statements, at);
      if (printed === 0 && !done.has(statements[at]) && !this.loadTogether(statements, at, done))
        this.statement(statements[at]);
      at += printed || 1;
    }
  }

  /** Prints a load with later ones that it can share loads with, if there are any, and adds what it prints to `done`. */
  private loadTogether(statements: readonly Statement[], at: number, done: Set<Statement>): boolean {
    const fields = fieldsAt(statements, at, done);
    if (fields) {
      this.loadFields(statements[at] as Load, fields);
      for (const one of fields) done.add(one);
      return true;
    }
    const quad = quadAt(statements, at);
    const words = groupAt(this.set, statements, at);
    if (words && (!quad || words.width > 4) && ![...words.loads.values()].some((one) => done.has(one))) {
      this.gatherWords(words, done);
      return true;
    }
    const group = quad ? { loads: quad, sooner: [] } : pairAt(statements, at);
    if (!group || group.loads.some((one) => done.has(one))) return false;
    // Places in one row are found sooner in a window, whose search the rows share.
    const [index] = group.loads[0].args;
    if (!quad && this.set.lanes === 16 && inRow(index) && !this.chased.has(index)) return false;
    for (const one of group.sooner) {
      if (!done.has(one)) this.statement(one);
      done.add(one);
    }
    this.gatherRecords(group.loads, done);
    return true;
  }

  private report(node: SiteStatement): void {
    const stores = node.args.map(
      (one, n) => `${isBig(one.type) ? '((i64 *)out)' : 'out'}[${n}] = ${this.scalar(one)};`,
    );
    const site = this.unit.layout.siteOf(node);
    this.line([...stores, node.kind === 'log' ? `iso_log(${site});` : `return ${site};`].join(' '));
  }

  private checkIndex(node: CheckIndex): void {
    const [value, length] = node.args;
    const given = this.scalar(value);
    this.define(node, [
      this.set.scalar('convert', 'i32', value.type, [given]) ??
        scalarOperation(this.helpers, 'convert', 'i32', value.type, [given]),
    ]);
    const wrong = `(u32)${this.scalar(node)} >= (u32)${this.scalar(length)}${isFloat(value.type) ? ` || ${this.scalar(node)} != ${given}` : ''}`;
    this.braces(`if (UNLIKELY(${wrong})) `, () => this.report(node));
  }

  private eachLane(node: EachLane): void {
    const [picked, filled] = [new Set<Value | Variable>(), new Set<Variable>()];
    walk(node.body, (one) => {
      if (one.kind === 'operation' && one.op === 'extract') picked.add(one.args[0]);
      if (one.kind === 'assign' && one.args.length === 2) filled.add(one.variable);
    });
    for (const value of [...picked, ...filled]) this.spilled.set(value, this.spill(value));
    const [[mask], lane] = [node.args, this.fresh('lane')];
    const outer = this.streams;
    this.streams = streamsOf(node);
    this.bind(node.lane, [lane]);
    if (mask.kind === 'constant' && mask.value) {
      if (
        size(node.body) <= TIGHT_LOOP &&
        !some(node.body, ({ kind }) => kind === 'index' || kind === 'call' || kind === 'update')
      )
        this.line('UNROLL');
      this.braces(`for (i32 ${lane} = 0; ${lane} < ${mask.lanes}; ${lane}++) `, () => this.body(node.body));
    } else {
      this.braces(`for (${bitsType(mask)} rest = ${this.bits(mask)}; rest; rest &= rest - 1) `, () => {
        this.line(`const i32 ${lane} = ${this.lowestBit(mask, 'rest')};`);
        this.body(node.body);
      });
    }
    this.streams = outer;
    for (const variable of filled)
      this.assign(
        variable,
        this.of(variable).map((_, n) => `${this.spilled.get(variable)}.whole[${n}]`),
      );
    for (const value of [...picked, ...filled]) this.spilled.delete(value);
  }

  /** Defines how a thread's copy of an array is cleared and merged. Gives its `iso_copy`. */
  private copyOf(name: string, memory: Memory, op: Combiner): string {
    const { register, bytes } = ELEMENTS[memory.element];
    const type = storageType(memory.element);
    const neutral = literal(neutralElement(op, memory.element), register);
    const merged = scalarOperation(this.helpers, op, register, register, ['a[n]', 'b[n]']);
    // Arithmetic on another field's bytes could change them, as they may look like a signalling NaN.
    const guard = memory.region?.isMixed ? `if (b[n] != ${neutral}) ` : '';
    this.unit.functions.push(
      `static void ${name}_fill(void *copy, i64 length) { for (i64 n = 0; n < length; n++) ((${type} *)copy)[n] = ${neutral}; }`,
      `static void ${name}_merge(void *array, const void *copy, i64 from, i64 to) {
  ${type} *a = array; const ${type} *b = copy;
  for (i64 n = from; n < to; n++) ${guard}a[n] = ${merged};
}`,
    );
    return `{${this.scalar(memory)}, ${this.scalar(memory.length)}, (i64)${this.scalar(memory.length)} * ${bytes}, ${name}_fill, ${name}_merge}`;
  }

  private tasks(node: Tasks): void {
    const name = this.fresh('loop');
    const shared = sharedWith(node);
    const task = new FunctionPrinter(this.unit);
    const fields = [...shared].map((one) => {
      const [field, type] = [
        task.fresh('name' in one ? one.name : undefined),
        'element' in one ? `${storageType(one.element)} *` : `${scalarType(one.type)} `,
      ];
      const copy = node.copies.findIndex(({ memory }) => memory === one);
      task.line(`${type}const ${field} = ${copy < 0 ? `shared->${field}` : `thread->arrays[${copy}]`};`);
      task.bind(one, [field]);
      return `${type}${field};`;
    });
    const values = [...shared].map((one) => this.scalar(one));
    if (this.unit.layout.endless) {
      fields.push('unsigned born;');
      values.push('born');
      task.line('const unsigned born = shared->born;');
    }
    const scratch = task.reserve(node.body);
    task.chased = chasedIn(node.body);
    for (const guard of guardsIn(node.body, this.set.lanes)) {
      task.guards.set(guard, task.fresh('recent'));
      task.line(`u32 ${task.guards.get(guard)} = 0;`);
    }
    task.bind(node.exclusive, ['exclusive']);
    task.bind(node.task, [node.until ? 'from' : 'task']);
    if (node.until) task.bind(node.until, ['to']);
    task.braces(node.until ? 'if (from < to) ' : 'for (i64 task = from; task < to; task++) ', () =>
      task.body(node.body),
    );
    this.unit.functions.push(`typedef struct { ${fields.join(' ')} } ${name}_shared;

static __attribute__((noinline)) int ${name}(const void *context, i64 from, i64 to, const iso_thread *thread) {
  const ${name}_shared *const shared = context;
  double *const out = thread->fault;
  char *const scratch = thread->scratch;
  const int exclusive = thread->exclusive;
${task.lines.join('\n')}
  return ISO_DONE;
}`);
    const [count, nanoseconds, updates] = node.args.map((one) => this.scalar(one));
    const copies = node.copies.map(({ memory, op }, n) => this.copyOf(`${name}_${n}`, memory, op));
    const isDirect =
      scratch > 0 ? '0' : `${count} <= 1${node.bounded ? ` || ${nanoseconds} < ${DIRECT_NANOSECONDS}` : ''}`;
    this.braces('', () => {
      this.line(`const ${name}_shared shared = {${values.join(', ')}};`);
      this.line('int status;');
      this.braces(`if (${isDirect}) `, () => {
        this.line(
          `void *const arrays[] = {${node.copies.map(({ memory }) => this.scalar(memory)).join(', ') || '0'}};`,
        );
        this.line(
          `status = ${name}(&shared, 0, ${count}, &(iso_thread){.arrays = arrays, .fault = out, .exclusive = 1});`,
        );
      });
      this.braces('else ', () => {
        if (copies.length > 0) this.line(`const iso_copy copies[] = {${copies.join(', ')}};`);
        this.line(
          `status = iso_run(&(iso_job){.run = ${name}, .context = &shared, .tasks = ${count}, .scratch_bytes = ${scratch}, .fault = out,`,
        );
        this.line(
          `  .nanoseconds = ${node.bounded ? nanoseconds : `${nanoseconds} / 16`}, .updates = ${updates}, .bounded = ${+node.bounded}, .contended = ${+node.contended},`,
        );
        this.line(`  .copy_count = ${copies.length}, .copies = ${copies.length > 0 ? 'copies' : '0'}});`);
      });
      this.line('if (status != ISO_DONE) return status;');
    });
  }

  /** Sets several parameters as if at once. */
  private pass(parameters: readonly Parameter[], args: readonly Value[], mayOverlap: boolean): void {
    const sources = args.map((one) =>
      mayOverlap && one.kind === 'parameter' ? this.name(this.typeOf(one), this.of(one)) : this.of(one),
    );
    parameters.forEach((one, n) => this.assign(one, sources[n]));
  }

  private loop(node: Loop): void {
    const outer = this.streams;
    node.parameters.forEach((one, n) => this.declare(one, this.of(node.args[n])));
    this.loops.push(node.parameters);
    if (node.sweeps && node.parameters[0]?.type === 'i64') this.positions.add(node.parameters[0]);
    this.streams = node.sweeps ? streamsOf(node) : outer && columnOf(node);
    const isTight =
      size(node.body) <= TIGHT_LOOP &&
      (node.sweeps || (outer && hasFixedCount(node))) &&
      !some(node.body, (one) => one.kind === 'update' || one.args.some(({ lanes }) => lanes > 1));
    const [test, exit, ...rest] = node.body;
    if (
      isTight &&
      test.kind === 'operation' &&
      test.op === 'lt' &&
      exit.kind === 'if' &&
      exit.args[0] === test &&
      exit.whenTrue.length === 0
    ) {
      // Compilers unroll only a loop that has its test in its head.
      this.bind(test, ['1']);
      this.braces(`UNROLL while (${test.args.map((one) => this.scalar(one)).join(' < ')}) `, () =>
        this.body(rest),
      );
      this.body(exit.whenFalse);
    } else {
      this.braces('for (;;) ', () => {
        if (this.unit.layout.endless && !this.isRoutine && !surelyEnds(node))
          // The first test spares the loop a register for `born`.
          this.line(
            `if (UNLIKELY(iso_heard->presses) && iso_heard->presses - born > 1) return ${INTERRUPTED};`,
          );
        this.body(node.body);
      });
    }
    this.streams = outer;
    this.loops.pop();
  }

  private statement(node: Statement): void {
    switch (node.kind) {
      case 'operation':
        return this.operation(node);
      case 'load':
      case 'store':
        return this.access(node);
      case 'update':
        return this.atomic(node);
      case 'index':
        return this.checkIndex(node);
      case 'call':
        return this.define(node, [
          `${routineName(node.routine)}(${node.args.map((one) => this.scalar(one)).join(', ')})`,
        ]);
      case 'address':
        return this.define(node, [`(i32)(u64)${this.scalar(node.array)}`]);
      case 'allocate':
        return node.bare
          ? undefined
          : this.line(`__builtin_memset(${this.scalar(node.memory)}, 0, ${bytesOf(node.memory)});`);
      case 'return':
        return this.isRoutine ? this.line(`return ${this.scalar(node.args[0])};`) : this.report(node);
      case 'fail':
      case 'log':
        return this.isRoutine ? this.line('__builtin_trap();') : this.report(node);
      case 'if': {
        const [first, second] = [node.whenTrue, node.whenFalse].filter((arm) => arm.length > 0);
        const isNegated = first === node.whenFalse;
        const usually = usualOf(node);
        const [given, recent] = [this.scalar(node.args[0]), this.guards.get(node)];
        if (recent) this.line(`${recent} = 2 * ${recent} + ${given};`);
        const condition = `${isNegated ? '!' : ''}${recent ? `(${recent} & ${RECENT})` : given}`;
        const test =
          usually === undefined
            ? condition
            : `${usually === isNegated ? 'UNLIKELY' : 'LIKELY'}(${condition})`;
        this.braces(`if (${test}) `, () => this.body(first));
        return second && this.braces('else ', () => this.body(second));
      }
      case 'block':
        for (const one of node.label.parameters) this.declare(one);
        this.labels.set(node.label, this.fresh('end'));
        this.braces('', () => this.body(node.body));
        return this.line(`${this.labels.get(node.label)}:;`);
      case 'jump':
        this.pass(node.label.parameters, node.args, false);
        return this.line(`goto ${this.labels.get(node.label)};`);
      case 'loop':
        return this.loop(node);
      case 'next':
        return this.pass(this.loops.at(-1)!, node.args, true);
      case 'variable':
        return this.declare(node, this.of(node.args[0]));
      case 'read':
        return this.define(node, this.of(node.variable));
      case 'assign':
        if (node.args.length === 1) return this.assign(node.variable, this.of(node.args[0]));
        return this.line(
          `${this.spilled.get(node.variable)}.lane[${this.scalar(node.args[1])}] = ${this.scalar(node.args[0])};`,
        );
      case 'lanes':
        return this.eachLane(node);
      case 'tasks':
        return this.tasks(node);
      case 'parallel':
        throw new InternalError('A parallel loop reached the C printer.');
    }
  }
}
