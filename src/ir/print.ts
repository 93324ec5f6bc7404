/**
 * The IR as text for people, at every level. Values are `%name`, arrays `@name` and the ends of blocks `^n`. They are
 * numbered in the order that they appear, so one program always gives one text.
 */
import type { ThreadProgram } from './gpu.ts';
import type { HostExpression } from './host.ts';
import type {
  Input,
  Label,
  Memory,
  Parallel,
  Program,
  Reduction,
  Routine,
  Shape,
  Statement,
  Template,
  Value,
  Variable,
} from './nodes.ts';
import { typeName } from './operands.ts';
import { spell, spellScalar } from './ops.ts';
import type { Signature } from './signature.ts';
import { bodiesOf, partsOf } from './walk.ts';

/** Host expressions share their parts, so their text can grow exponentially with depth. */
const HOST_DEPTH = 6;

/** How many lines `printAround` shows on each side. */
const CONTEXT = 12;

/** The words that are set, in brackets. */
function notes(...words: (string | false | undefined)[]): string {
  const set = words.filter(Boolean);
  return set.length === 0 ? '' : ` [${set.join(', ')}]`;
}

const fill = (parts: Template, holes: readonly string[]): string =>
  JSON.stringify(parts.map((part, n) => (n === 0 ? part : `{${holes[n - 1]}}${part}`)).join(''));

function shapeText(shape: Shape, args: readonly string[]): string {
  const inner = (one: Shape): string => shapeText(one, args);
  switch (shape.kind) {
    case 'scalar':
      // The host's part of a GPU kernel leaves a result in device memory.
      return args[shape.at] ?? `state[${shape.at}]`;
    case 'fixed':
      return String(JSON.stringify(shape.value));
    case 'text':
      return fill(shape.parts, shape.holes.map(inner));
    case 'list':
      return `[${shape.items.map(inner).join(', ')}]`;
    case 'object':
      return `{ ${shape.fields.map(([name, field]) => `${name}: ${inner(field)}`).join(', ')} }`;
    case 'choice':
      return `(${shape.options.map((one) => `${args[one.when]} ? ${inner(one.shape)}`).join(' | ')})`;
  }
}

export function hostText(expression: HostExpression, signature: Signature | undefined, depth = 0): string {
  const array = (binding: number): string => signature?.bindings[binding].path.name ?? `array${binding}`;
  switch (expression.kind) {
    case 'constant':
      return spellScalar(expression.sample);
    case 'path':
      return signature?.paths[expression.path].name ?? `path${expression.path}`;
    case 'length':
      return `${array(expression.binding)}.${expression.axis === undefined ? 'length' : `shape[${expression.axis}]`}`;
    case 'shared':
      return `isShared(${array(expression.binding)})`;
    case 'seed':
      return `seed${expression.word}`;
    case 'known':
      return hostText(expression.args[0], signature, depth);
    case 'operation': {
      if (depth === HOST_DEPTH) return '...';
      const args = expression.args.map((one) => hostText(one, signature, depth + 1));
      const text = spell(expression.op, args);
      return depth === 0 || /^[\w.]+\(/.test(spell(expression.op, ['', '', ''])) ? text : `(${text})`;
    }
  }
}

class Printer {
  readonly lines: string[] = [];
  /** The line of each statement. */
  readonly places = new Map<Statement, number>();
  private readonly signature: Signature | undefined;
  private readonly names = new Map<object, string>();
  private readonly taken = new Map<string, number>();
  private readonly inputs: Input[] = [];
  private readonly memories: Memory[] = [];

  constructor(signature?: Signature) {
    this.signature = signature;
  }

  private name(thing: object, sigil: string, wish?: string): string {
    if (!this.names.has(thing)) {
      const stem = sigil + (wish?.replace(/[^\p{ID_Continue}$.]+/gu, '_') ?? '');
      const count = this.taken.get(stem) ?? 0;
      this.taken.set(stem, count + 1);
      this.names.set(thing, !wish ? stem + count : count > 0 ? `${stem}'${count}` : stem);
    }
    return this.names.get(thing)!;
  }

  private value(value: Value | Variable | undefined): string {
    if (!value) return 'MISSING';
    if (value.kind === 'constant') return spellScalar(value.value).replace(/^\(|\)$/g, '');
    if (value.kind !== 'input')
      return this.name(
        value,
        '%',
        value.kind === 'parameter' || value.kind === 'variable' ? value.name : undefined,
      );
    if (!this.names.has(value)) this.inputs.push(value);
    const text = hostText(value.expression, this.signature);
    return this.name(value, '%', /^[\w$.]+$/.test(text) ? text : undefined);
  }

  private list(values: readonly Value[]): string {
    return values.map((one) => this.value(one)).join(', ');
  }

  typed(value: Value | Variable, wish?: string): string {
    if (wish) this.name(value, '%', wish);
    return `${this.value(value)}: ${typeName(value)}`;
  }

  memory(memory: Memory): string {
    if (!this.names.has(memory)) this.memories.push(memory);
    return this.name(memory, '@', memory.name || 'array');
  }

  private label(label: Label): string {
    return this.name(label, '^');
  }

  private carried(
    parameters: readonly Value[],
    initial: readonly Value[],
    after?: (n: number) => string,
  ): string {
    const each = parameters.map(
      (one, n) => `${this.typed(one)} = ${this.value(initial[n])}${after?.(n) ?? ''}`,
    );
    return each.length === 0 ? '' : ` (${each.join(', ')})`;
  }

  private reduction(reduction: Reduction | undefined, { parameters }: Parallel): string {
    switch (reduction?.kind) {
      case 'combine':
        return notes(reduction.op);
      case 'best':
        return notes(reduction.least ? 'least' : 'greatest', reduction.lastWins && 'last wins');
      case 'witness':
      case 'order':
        return notes(`${reduction.kind} of ${this.value(parameters[reduction.of])}`);
      default:
        return notes(reduction?.kind);
    }
  }

  private parallel(loop: Parallel): string {
    const { role, indices, parameters, results, reductions, schedule } = loop;
    const { from, to, initial } = partsOf(loop);
    const ranges = indices.map(
      (one, n) => `${this.typed(one)} in ${this.value(from[n])}..${this.value(to[n])}`,
    );
    const carried = this.carried(parameters, initial, (n) => this.reduction(reductions?.[n], loop));
    const lanes = schedule && `${schedule.lanes} lanes along ${this.value(indices[schedule.along])}`;
    const head = `${role === 'groups' ? role : 'parallel'} ${ranges.join(', ')}${carried}`;
    return this.giving(results) + head + notes(role === 'found' && role, lanes);
  }

  private giving(values: readonly (Value | Variable)[]): string {
    return values.length === 0 ? '' : `${values.map((one) => this.typed(one)).join(', ')} = `;
  }

  /** A statement's first line. */
  private head(one: Statement): string {
    const args = one.args.map((value) => this.value(value));
    const plain = (word: string, values = args): string => `${word} ${values.join(', ')}`.trimEnd();
    const place = (memory: Memory): string[] => [`${this.memory(memory)}[${args[0]}]`, ...args.slice(1)];
    const iteration = (from: number): string | false =>
      args.length > from && `iteration ${args.slice(from).join(' ')}`;
    switch (one.kind) {
      case 'operation':
        return this.giving([one]) + plain(one.op) + notes(one.note);
      case 'index':
        return `${this.giving([one])}index ${args[0]} < ${args[1]}${notes(`of ${one.name}`, one.whole && 'whole', iteration(2))}`;
      case 'load':
      case 'store': {
        const text =
          plain(one.kind, place(one.memory)) + notes(one.stride !== undefined && `stride ${one.stride}`);
        return this.giving(one.kind === 'load' ? [one] : []) + text;
      }
      case 'update':
        return `${this.giving([one])}${plain(`update ${one.op}`, place(one.memory))}${notes(one.atomic && 'atomic', one.owned && 'owned')}`;
      case 'allocate':
        return plain('allocate', [this.memory(one.memory), ...args]) + notes(one.bare && 'bare');
      case 'fail':
        return `fail ${fill(one.parts, args)}${notes(iteration(one.parts.length - 1))}`;
      case 'log':
      case 'return':
        return `${one.kind} ${shapeText(one.shape, args)}`;
      case 'if':
        return (
          plain(one.whenTrue.length > 0 ? 'if' : 'unless') +
          notes(one.usually !== undefined && `usually ${one.usually}`)
        );
      case 'block':
        return `${this.giving(one.label.parameters)}block ${this.label(one.label)}`;
      case 'jump':
        return plain(`jump ${this.label(one.label)}`);
      case 'loop':
        return `loop${this.carried(one.parameters, one.args)}${notes(one.sweeps && 'sweeps', one.reduces && 'reduces')}`;
      case 'next':
        return plain('next');
      case 'parallel':
        return this.parallel(one);
      case 'call':
        return `${this.giving([one])}call ${one.routine}(${this.list(one.args)})`;
      case 'address':
        return `${this.giving([one])}address of ${this.memory(one.array)}`;
      case 'variable':
        return this.giving([one]) + plain('variable');
      case 'read':
        return `${this.giving([one])}read ${this.value(one.variable)}`;
      case 'assign':
        return `assign ${this.value(one.variable)}, ${args[0]}${notes(args[1] && `lane ${args[1]}`)}`;
      case 'lanes':
        return `lanes ${this.typed(one.lane)} of ${args[0]}`;
      case 'tasks': {
        const copies = one.copies.map(({ memory, op }) => `copies ${this.memory(memory)} to ${op}`);
        const cost = `${one.bounded ? '' : 'at least '}${args[1]} ns`;
        const head = `tasks ${this.typed(one.task)}${one.until ? ` until ${this.typed(one.until)}` : ''} in 0..${args[0]} (${this.typed(one.exclusive, 'exclusive')})`;
        return head + notes(cost, `${args[2]} updates`, ...copies, one.contended && 'contended');
      }
      case 'barrier':
        return `barrier ${one.scope}`;
      case 'shuffle':
        return `${this.giving([one])}shuffle ${args[0]} ^ ${one.distance}`;
      case 'dispatch':
        return `queue dispatch${one.program}(${args.slice(1).join(', ')})${notes(`${args[0]} groups`)}`;
    }
  }

  body(statements: readonly Statement[], indent: string): void {
    for (const statement of statements) {
      const [inner, otherwise] = bodiesOf(statement).filter(
        (one) => statement.kind !== 'if' || one.length > 0,
      );
      this.places.set(statement, this.lines.length);
      this.lines.push(indent + this.head(statement) + (inner ? ' {' : ''));
      if (!inner) continue;
      this.body(inner, `${indent}  `);
      if (otherwise) {
        this.lines.push(`${indent}} else {`);
        this.body(otherwise, `${indent}  `);
      }
      this.lines.push(`${indent}}`);
    }
  }

  /** A whole body under a heading, after the arrays and inputs that it uses and the `facts` about it. */
  definition(heading: string, body: readonly Statement[], facts: readonly string[] = []): string {
    this.body(body, '  ');
    const declared: string[] = [];
    // Naming a view's array adds it to the list.
    for (const memory of this.memories) {
      const { element, length, binding, viewOf, space } = memory;
      const where = notes(
        binding !== undefined && `binding ${binding}`,
        space,
        viewOf && `view of ${this.memory(viewOf)}`,
      );
      declared.push(
        `array ${this.memory(memory)}: ${element}[${length.kind === 'constant' ? length.value : ''}]${where}`,
      );
    }
    for (const input of this.inputs)
      declared.push(`input ${this.typed(input)} = ${hostText(input.expression, this.signature)}`);
    const preamble = [...declared, ...facts].map((line) => `  ${line}`);
    return [`${heading} {`, ...preamble, ...(preamble.length > 0 ? [''] : []), ...this.lines, '}\n'].join(
      '\n',
    );
  }
}

function printRoutines(routines: ReadonlyMap<string, Routine>): string[] {
  return [...routines].map(([name, { parameters, body }]) => {
    const printer = new Printer();
    return printer.definition(
      `routine ${name}(${parameters.map((one) => printer.typed(one)).join(', ')})`,
      body,
    );
  });
}

/** With the signature, inputs are shown under the user's names. */
export function printProgram({ body, host, routines }: Program, signature?: Signature): string {
  const assumed = [...host.assumptions].map((condition) => `assume ${hostText(condition, signature)}`);
  return [new Printer(signature).definition('kernel', body, assumed), ...printRoutines(routines)].join('\n');
}

export function printThreads(program: ThreadProgram): string {
  const { name, groupSize, thread, group, parameters, buffers, body, routines } = program;
  const printer = new Printer();
  const given = [
    printer.typed(thread, 'thread'),
    printer.typed(group, 'group'),
    ...parameters.map((one) => printer.typed(one)),
    ...buffers.map((one) => printer.memory(one)),
  ];
  const heading = `threads ${name}(${given.join(', ')})${notes(`${groupSize} threads a group`)}`;
  return [printer.definition(heading, body), ...printRoutines(routines)].join('\n');
}

/** The lines of a body around one statement, which is marked. */
export function printAround(body: readonly Statement[], statement: Statement): string {
  const printer = new Printer();
  printer.body(body, '');
  const at = printer.places.get(statement)!;
  return printer.lines
    .map((line, n) => `  ${n === at ? '>' : ' '} ${line}`)
    .slice(Math.max(0, at - CONTEXT), at + CONTEXT)
    .join('\n');
}
