/** Prints source-level IR as a script whose value is a `GeneratedKernel`, with exactly JavaScript's arithmetic. */
import type { Watcher } from '../device/js-abi.ts';
import { InternalError, type Span } from '../diagnostics/errors.ts';
import type {
  Label,
  Memory,
  Operation,
  Parallel,
  Parameter,
  Program,
  Statement,
  Update,
  Value,
} from '../ir/nodes.ts';
import { isSourceOp, spell, spellScalar } from '../ir/ops.ts';
import { ELEMENTS, isBig } from '../ir/types.ts';
import { allocatedIn, partsOf } from '../ir/walk.ts';
import { Names } from './js/names.ts';
import { findSharing, type Sharing } from './js/sharing.ts';
import { inlineSourceMap, isDebugging, type Line } from './js/source-map.ts';
import type { Access, Layout, SiteStatement } from './layout.ts';

/** Deeper lines are not indented further, so that the text grows in step with the program. */
const MAX_INDENT = 40;

/** JavaScript that is safe on one line of a script. */
const quote = (text: string): string =>
  JSON.stringify(text).replace(/[\u2028\u2029]/g, (mark) => `\\u${mark.charCodeAt(0).toString(16)}`);

const hasAtomics = ({ element }: Memory): boolean =>
  isBig(element) || (ELEMENTS[element].range !== undefined && element !== 'u8c');

class Printer {
  readonly lines: Line[] = [];
  private readonly names = new Names();
  private readonly spellings = new Map<Value | Memory | Label, string>();
  private readonly watchers = new Map<Memory, string>();
  private readonly layout: Layout;
  private readonly sharing: Sharing;
  private depth = 0;
  private span: Span | undefined;

  constructor(program: Program, layout: Layout, title: string) {
    this.layout = layout;
    this.sharing = findSharing(program.body);
    const arrays = layout.memories.map((memory) => this.declare(memory, memory.name));
    this.line(`(function ${title}(${['launch', 'exchange', ...arrays].join(', ')}) {`);
    this.indented(() => {
      this.line("'use strict';");
      this.prologue(program);
      this.body(program.body, []);
    });
    this.line('})');
  }

  private line(text: string): void {
    this.lines.push({ text: '  '.repeat(Math.min(this.depth, MAX_INDENT)) + text, span: this.span });
  }

  private indented(print: () => void): void {
    const span = this.span;
    this.depth++;
    print();
    this.depth--;
    this.span = span;
  }

  private braced(head: string, print: () => void): void {
    this.line(`${head} {`);
    this.indented(print);
    this.line('}');
  }

  private declare(thing: Value | Memory | Label, wish?: string): string {
    const name = this.names.fresh(wish);
    this.spellings.set(thing, name);
    return name;
  }

  private nameOf(thing: Value | Memory | Label): string {
    if ('kind' in thing && thing.kind === 'constant') return spellScalar(thing.value);
    const name = this.spellings.get(thing);
    if (name === undefined) throw new InternalError(`Value ${thing.id} is used before it is defined.`);
    return name;
  }

  private list(values: readonly Value[]): string {
    return `[${values.map((value) => this.nameOf(value)).join(', ')}]`;
  }

  private define(value: Value, expression: string, wish?: string): string {
    const name = this.declare(value, wish);
    this.line(`const ${name} = ${expression};`);
    return name;
  }

  private variables(parameters: readonly Parameter[], initial?: readonly Value[]): void {
    parameters.forEach((one, n) =>
      this.line(`let ${this.declare(one, one.name)}${initial ? ` = ${this.nameOf(initial[n])}` : ''};`),
    );
  }

  /** Gives the parameters their values all at once. */
  private assign(parameters: readonly Value[], values: readonly Value[]): void {
    const targets = parameters.filter((one, n) => one !== values[n]);
    const sources = values.filter((value, n) => value !== parameters[n]);
    const changing = new Set(targets);
    if (sources.some((value) => changing.has(value)))
      this.line(`${this.list(targets)} = ${this.list(sources)};`);
    else targets.forEach((one, n) => this.line(`${this.nameOf(one)} = ${this.nameOf(sources[n])};`));
  }

  private prologue(program: Program): void {
    const { inputs, memories } = this.layout;
    const wishes = new Map<Value, string>(memories.map(({ length, name }) => [length, `${name}Length`]));
    inputs.forEach((input, slot) => {
      const wide = `new ${input.type === 'u64' ? 'BigUint64Array' : 'BigInt64Array'}`;
      const expression = isBig(input.type)
        ? `${wide}(exchange.buffer, exchange.byteOffset + ${8 * slot}, 1)[0]`
        : `exchange[${slot}]${input.type === 'bool' ? ' !== 0' : ''}`;
      this.define(input, expression, wishes.get(input) ?? 'input');
    });
    for (const memory of allocatedIn(program.body)) {
      const type = ELEMENTS[memory.element === 'number' ? 'f64' : memory.element].array;
      this.line(`const ${this.declare(memory, memory.name)} = new ${type}(${this.nameOf(memory.length)});`);
    }
    for (const memory of this.sharing.memories) {
      const watcher = this.names.fresh(`${memory.name}Watcher`);
      this.watchers.set(memory, watcher);
      const { name, region } = memory;
      const labels = region?.labels.map(([offset, label]) => `[${offset}, ${quote(label)}]`);
      const names = region
        ? `${quote(region.name)}, { stride: ${region.stride}, labels: [${labels}] }`
        : quote(name);
      this.line(`const ${watcher} = launch.watch(${this.nameOf(memory)}, ${names});`);
    }
  }

  /** `carried` are the parameters of the innermost loop. */
  private body(statements: readonly Statement[], carried: readonly Parameter[]): void {
    for (const statement of statements) {
      this.span = statement.span;
      this.statement(statement, carried);
    }
  }

  private report(statement: SiteStatement): string {
    const call = `(${this.layout.siteOf(statement)}, ${this.list(statement.args)});`;
    return statement.kind === 'log' ? `launch.log${call}` : `return launch.end${call}`;
  }

  private statement(statement: Statement, carried: readonly Parameter[]): void {
    const args = statement.args.map((value) => this.nameOf(value));
    switch (statement.kind) {
      case 'operation':
        return void this.define(statement, operation(statement, args));
      case 'index': {
        const index = this.define(statement, `${args[0]} >>> 0`, 'at');
        return this.line(`if (${index} !== ${args[0]} || ${index} >= ${args[1]}) ${this.report(statement)}`);
      }
      case 'load':
        this.watch(statement, 'load', args);
        return void this.define(statement, `${this.nameOf(statement.memory)}[${args[0]}]`);
      case 'store':
        if (this.sharing.accesses.has(statement)) return this.watch(statement, 'store', args);
        return this.line(`${this.nameOf(statement.memory)}[${args[0]}] = ${args[1]};`);
      case 'update':
        return this.update(statement, args);
      case 'allocate': {
        const { memory } = statement;
        this.line(`${this.nameOf(memory)}.fill(${isBig(memory.element) ? '0n' : '0'});`);
        if (this.watchers.has(memory)) this.line(`${this.watchers.get(memory)}.renew();`);
        return;
      }
      case 'fail':
      case 'log':
      case 'return':
        return this.line(this.report(statement));
      case 'if': {
        const { whenTrue, whenFalse } = statement;
        if (whenTrue.length === 0)
          return this.braced(`if (!${args[0]})`, () => this.body(whenFalse, carried));
        this.braced(`if (${args[0]})`, () => this.body(whenTrue, carried));
        if (whenFalse.length === 0) return;
        this.lines.pop();
        return this.braced('} else', () => this.body(whenFalse, carried));
      }
      case 'block':
        this.variables(statement.label.parameters);
        return this.braced(`${this.declare(statement.label, 'block')}:`, () =>
          this.body(statement.body, carried),
        );
      case 'jump':
        this.assign(statement.label.parameters, statement.args);
        return this.line(`break ${this.nameOf(statement.label)};`);
      case 'loop':
        this.variables(statement.parameters, statement.args);
        return this.braced('for (;;)', () => this.body(statement.body, statement.parameters));
      case 'next':
        return this.assign(carried, statement.args);
      case 'parallel':
        return this.parallel(statement);
      case 'call':
      case 'variable':
      case 'read':
      case 'assign':
      case 'lanes':
      case 'tasks':
      case 'barrier':
      case 'address':
      case 'shuffle':
      case 'dispatch':
        throw new InternalError(`\`${statement.kind}\` is not a statement of the source level.`);
      default:
        return statement satisfies never;
    }
  }

  private watch(access: Access, method: keyof Watcher, args: readonly string[]): void {
    if (!this.sharing.accesses.has(access)) return;
    this.line(
      `${this.watchers.get(access.memory)}.${method}(${args.join(', ')}, ${this.layout.accessOf(access)});`,
    );
  }

  private update(update: Update, [index, ...operands]: readonly string[]): void {
    const { memory, op, atomic } = update;
    this.watch(update, 'update', [index, `'${atomic && op !== 'read' ? 'atomic' : op}'`]);
    const array = this.nameOf(memory);
    if (atomic && hasAtomics(memory)) {
      const call = (name: string, ...rest: string[]): string =>
        `Atomics.${name}(${[array, index, ...rest].join(', ')})`;
      if (op === 'read') return void this.define(update, call('load'));
      if (op === 'exchange' || op === 'compareExchange')
        return void this.define(update, call(op, ...operands));
      const old = this.declare(update, 'old');
      this.line(`let ${old};`);
      this.line(`do ${old} = ${call('load')};`);
      return this.line(`while (${call('compareExchange', old, spell(op, [old, operands[0]]))} !== ${old});`);
    }
    const element = `${array}[${index}]`;
    const old = this.define(update, element, 'old');
    if (op === 'compareExchange') this.line(`if (${old} === ${operands[0]}) ${element} = ${operands[1]};`);
    else if (op !== 'read')
      this.line(`${element} = ${op === 'exchange' ? operands[0] : spell(op, [old, operands[0]])};`);
  }

  private parallel(loop: Parallel): void {
    const { from, to, initial } = partsOf(loop);
    const watched = this.sharing.loops.has(loop) && this.watchers.size > 0;
    this.variables(loop.parameters, initial);
    if (watched) this.line(`launch.enter(${this.list(from)}, ${this.list(to)});`);
    const heads = loop.indices.map((one, n) => {
      const index = this.declare(one, one.name ?? 'i');
      return `for (let ${index} = ${this.nameOf(from[n])}; ${index} < ${this.nameOf(to[n])}; ${index}++)`;
    });
    this.braced(heads.join(' '), () => {
      if (watched) this.line('launch.iterate();');
      this.body(loop.body, loop.parameters);
    });
    if (watched) this.line('launch.leave();');
    loop.results.forEach((one, n) => this.define(one, this.nameOf(loop.parameters[n]), one.name));
  }
}

/** The primitives that library code outside the maths routines uses. */
const PRIMITIVES: Partial<Record<Operation['op'], (...args: string[]) => string>> = {
  floatBits: (x) => `new Int32Array(new Float32Array([${x}]).buffer)[0]`,
  fromFloatBits: (x) => `new Float32Array(new Int32Array([${x}]).buffer)[0]`,
  lowWord: (x) => `new Int32Array(new Float64Array([${x}]).buffer)[0]`,
  highWord: (x) => `new Int32Array(new Float64Array([${x}]).buffer)[1]`,
  fromWords: (high, low) => `new Float64Array(new Int32Array([${low}, ${high}]).buffer)[0]`,
  roundEven: (x) => `Math.abs(${x} % 1) === 0.5 ? 2 * Math.round(${x} / 2) : Math.round(${x})`,
  toInt: (x) => `${x} | 0`,
  mixed: (isWhole, whole, float) => `${isWhole} ? ${whole} : ${float}`,
};

function operation({ op, type }: Operation, args: readonly string[]): string {
  if (PRIMITIVES[op]) return PRIMITIVES[op](...args);
  if (!isSourceOp(op)) throw new InternalError(`\`${op}\` is not an operation of the source level.`);
  // An operation must be safe for any arguments, and these throw on bigints.
  if (type === 'bigint' && (op === 'div' || op === 'rem'))
    return `${args[1]} === 0n ? 0n : ${spell(op, args)}`;
  return spell(op, args);
}

export function emitJs(program: Program, layout: Layout): string {
  // The last statement is the kernel's own, while an earlier one may come from a helper.
  const name: unknown = program.body.findLast(({ span }) => span)?.span?.fn.name;
  const title = new Names().fresh(typeof name === 'string' && name ? name : 'kernel');
  const { lines } = new Printer(program, layout, title);
  const comments = [
    `//# sourceURL=isokernel:///${title}.js`,
    ...(isDebugging() ? [inlineSourceMap(lines)] : []),
  ];
  return [...lines.map(({ text }) => text), ...comments, ''].join('\n');
}
