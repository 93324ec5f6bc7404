/**
 * Writes the function that launches one variant: it checks the variant's signature and assumptions, fills the
 * inputs and calls the entry, with no loop or lookup in between. Users' names and values reach it only as data.
 */
import { ArrayHandle } from '../data/array.ts';
import type { Pace, Site } from '../device/artifact.ts';
import { activity } from '../device/task.ts';
import type { HostExpression } from '../ir/host.ts';
import { spell, spellScalar } from '../ir/ops.ts';
import { type Binding, isResident, type Path } from '../ir/signature.ts';
import { ELEMENTS, isBig, MAX_LENGTH } from '../ir/types.ts';
import { areEven, isShared, kindOfView, lengthOfView, overlap, sameView } from '../ir/views.ts';
import type { Callable } from '../reflect/locate.ts';
import { HostRunner } from './host-runner.ts';
import { writeBound, writeGraphs } from './launcher-records.ts';
import { type DeviceRunner, MISS, type Mode, type Runner } from './runner.ts';
import { Stager } from './stagers.ts';
import {
  overlapError,
  requireAttached,
  requireSeparateRows,
  requireWritable,
  stageSparse,
} from './staging.ts';

export type Launcher = (args: readonly unknown[], mode: Mode) => unknown;

export interface Reflection {
  capturesOf(first: Callable, spellings: readonly string[]): (fn: Callable) => readonly unknown[] | undefined;
  readPrivateField(object: object, name: string): unknown;
  textOf(fn: Callable): string;
}

export const functionAt = ({ expectation }: Path): Callable =>
  expectation.kind === 'code' ? expectation.fn : ((expectation as { value: unknown }).value as Callable);

function hasKeys(object: object, keys: readonly string[]): boolean {
  const own = Object.keys(object);
  return own.length === keys.length && own.every((key, n) => key === keys[n]);
}

export class Writer {
  readonly lines: string[] = [];
  private readonly held = new Map<unknown, string>();
  private readonly computed = new Set<HostExpression>();
  /** Needed only for a signature with functions or private fields. */
  readonly reflection: Reflection | undefined;

  constructor(reflection: Reflection | undefined) {
    this.reflection = reflection;
  }

  /** A name for a value that the launcher closes over. */
  hold(value: unknown): string {
    if (Object.is(value, -0)) return '-0';
    if (!this.held.has(value)) this.held.set(value, `held${this.held.size}`);
    return this.held.get(value)!;
  }

  expect(condition: string): void {
    this.lines.push(`if (!(${condition})) return ${this.hold(MISS)};`);
  }

  expression(value: HostExpression): string {
    if (value.kind === 'constant') return spellScalar(value.sample);
    if (value.kind === 'path') return `path${value.path}`;
    if (value.kind === 'length')
      return value.axis === undefined
        ? `length${value.binding}`
        : `array${value.binding}.shape[${value.axis}]`;
    if (value.kind === 'shared') return `${this.hold(isShared)}(array${value.binding})`;
    if (value.kind === 'known') return this.expression(value.args[0]);
    if (!this.computed.has(value)) {
      const code =
        value.kind === 'seed'
          ? '(Math.random() * 4294967296) | 0'
          : spell(
              value.op,
              value.args.map((one) => this.expression(one)),
            );
      this.computed.add(value);
      this.lines.push(`const value${value.id} = ${code};`);
    }
    return `value${value.id}`;
  }

  finish(): Launcher {
    const names = [...this.held.values()].join(', ');
    const make = new Function(
      'held',
      `'use strict';\nconst [${names}] = held;\nreturn function launch(args, mode) {\n${this.lines.join('\n')}\n};`,
    );
    return make([...this.held.keys()]);
  }
}

function writeRoute(writer: Writer, { id, route }: Path, paths: readonly Path[]): string {
  switch (route.kind) {
    case 'argument':
      return `args[${route.position}]`;
    case 'fixed':
      return writer.hold(route.value);
    case 'member':
      return `path${route.of.id}[${JSON.stringify(route.name)}]`;
    case 'private':
      return `${writer.hold(writer.reflection!.readPrivateField)}(path${route.of.id}, ${JSON.stringify(route.name)})`;
    case 'accessor':
      return `Object.getOwnPropertyDescriptor(path${route.of.id}, ${JSON.stringify(route.name)})?.${route.part}`;
    case 'derived':
      writer.lines.push(
        `const derived${id} = ${writer.hold(route.derive)}(path${route.of.id});`,
        `if (derived${id} === undefined) return launch(args, mode);`,
      );
      return `derived${id}`;
    case 'capture': {
      const { of } = route;
      const spellings = paths.flatMap((one) =>
        one.route.kind === 'capture' && one.route.of === of ? [one.route.spelling] : [],
      );
      if (spellings[0] === route.spelling) {
        writer.lines.push(
          `const captures${of.id} = ${writer.hold(writer.reflection!.capturesOf(functionAt(of), spellings))}(path${of.id});`,
        );
        writer.expect(`captures${of.id}`);
      }
      return `captures${of.id}[${spellings.indexOf(route.spelling)}]`;
    }
  }
}

function writeExpectation(writer: Writer, { id, name, expectation }: Path, runner: Runner): string {
  const value = `path${id}`;
  switch (expectation.kind) {
    case 'is':
      return `Object.is(${value}, ${writer.hold(expectation.value)})`;
    case 'typeof':
      return `typeof ${value} === '${expectation.type}'`;
    case 'code': {
      const { textOf } = writer.reflection!;
      return `${value} === ${writer.hold(expectation.fn)} || (typeof ${value} === 'function' && ${writer.hold(textOf)}(${value}) === ${writer.hold(textOf(expectation.fn))})`;
    }
    case 'object': {
      const keys = expectation.keys
        ? ` && ${writer.hold(hasKeys)}(${value}, ${writer.hold(expectation.keys)})`
        : '';
      return `typeof ${value} === 'object' && ${value} !== null && Object.getPrototypeOf(${value}) === ${writer.hold(expectation.prototype)}${keys}`;
    }
    case 'list':
      return `Array.isArray(${value}) && ${value}.length === ${expectation.length}`;
    case 'typed':
      return `${writer.hold(kindOfView)}.call(${value}) === '${ELEMENTS[expectation.element].array}'`;
    case 'resident': {
      const [contents, { engine }] = [`contents${id}`, runner as DeviceRunner];
      writer.lines.push(`const ${contents} = ${writer.hold(ArrayHandle.contentsOf)}(${value});`);
      return `${contents} !== undefined && ${contents}.engine === ${writer.hold(engine)} && ${contents}.codec === ${writer.hold(expectation.item)} && ${contents}.shape.length === ${expectation.rank}`;
    }
    case 'records':
    case 'field':
      return writeBound(writer, id, expectation, runner as DeviceRunner);
    case 'instances':
    case 'objects':
      return `Array.isArray(${value})`;
    case 'numbers':
      writer.lines.push(
        `const staged${id} = ${expectation.sparse ? writer.hold(stageSparse) : `${writer.hold(new Stager('plain'))}.numbers`}(${value});`,
      );
      return `staged${id}`;
    case 'rows':
      writer.lines.push(
        `const staged${id} = ${writer.hold(new Stager(expectation.element))}.rows(${value}, ${writer.hold(name)});`,
      );
      if (expectation.even === undefined) return `staged${id}`;
      return `staged${id} && ${writer.hold(areEven)}(${value}) === ${expectation.even}`;
  }
}

export type Use = Binding & { readonly written: boolean };

const isStaged = ({ expectation }: Path): boolean => /numbers|rows|instances|objects/.test(expectation.kind);

/** The typed array that a kernel on the host works on. */
function arrayOf(binding: Binding): string {
  const { path, part } = binding;
  if (isResident(path)) return `${operandOf(binding)}.view`;
  if (typeof part === 'number') return `${operandOf(binding)}.elements`;
  return isStaged(path) ? `staged${path.id}.${part}` : `path${path.id}`;
}

function operandOf(binding: Binding): string {
  const { path, part } = binding;
  const { id, expectation } = path;
  if ('block' in expectation) return part === 'extents' ? `bound${id}.extents` : `bound${id}.parts[${part}]`;
  if (expectation.kind === 'instances')
    return part === 'extents' ? `instances.extents[${expectation.order}]` : `instances.parts[${part}]`;
  if (expectation.kind === 'objects') return part === 'extents' ? `extents${id}` : `columns${id}[${part}]`;
  if (isResident(path)) return `contents${path.id}`;
  return isStaged(path) && part === 'elements' ? `staged${path.id}` : arrayOf(binding);
}

/** Arrays that the code takes to be separate must be so. If two have become one, that is another variant. */
function writeSeparation(writer: Writer, used: readonly { path: Path; written: boolean }[]): void {
  const buffers = new Set<Path>();
  const bufferOf = (path: Path): string => {
    if (!buffers.has(path)) writer.lines.push(`const buffer${path.id} = path${path.id}.buffer;`);
    buffers.add(path);
    return `buffer${path.id}`;
  };
  used.forEach(({ path: a, written }, n) => {
    for (const { path: b } of used.slice(0, n).filter((other) => written || other.written)) {
      if (a.expectation.kind !== b.expectation.kind) continue;
      const pair = `path${b.id}, path${a.id}`;
      const refusal = `throw ${writer.hold(overlapError)}(${writer.hold(b.name)}, ${writer.hold(a.name)});`;
      if (a.expectation.kind !== 'typed') writer.expect(`path${a.id} !== path${b.id}`);
      if (a.expectation.kind === 'resident')
        writer.lines.push(`if (contents${a.id}.allocation === contents${b.id}.allocation) ${refusal}`);
      if (a.expectation.kind === 'typed') {
        const [first, second] = [bufferOf(a), bufferOf(b)];
        writer.lines.push(`if (${first} === ${second} && ${writer.hold(overlap)}(${pair})) {`);
        writer.expect(`!${writer.hold(sameView)}(${pair})`);
        writer.lines.push(refusal, '}');
      }
    }
  });
  if (!used.some(({ path }) => path.expectation.kind === 'rows') || !used.some(({ written }) => written))
    return;
  const holders = used
    .filter(({ path }) => !isResident(path))
    .map(
      ({ path, written }) =>
        `{ name: ${writer.hold(path.name)}, value: path${path.id}, rows: ${path.expectation.kind === 'rows'}, written: ${written} }`,
    );
  writer.lines.push(`${writer.hold(requireSeparateRows)}([${holders.join(', ')}]);`);
}

/** Code for the result at a site, if that is nothing or one number. */
function plainResultAt(site: Site, exchange: string, { entry, compiled }: HostRunner): string | undefined {
  if (site.kind !== 'return') return undefined;
  const { shape, types } = site;
  if (shape.kind === 'fixed' && shape.value === undefined) return 'undefined';
  if (shape.kind !== 'scalar' || 'values' in entry || types[shape.at] === 'bool' || isBig(types[shape.at]))
    return undefined;
  return `${exchange}[${compiled.artifact.outputs + shape.at}]`;
}

/** With nothing else going on, a launch on the host is a plain call. */
function writeDirectCall(writer: Writer, runner: HostRunner, used: readonly Use[]): void {
  const { sites } = runner.compiled.artifact;
  const arrays = [writer.hold(runner.exchange), ...used.map(arrayOf)];
  const { start, pace } = runner.entry;
  const askPace = (method: keyof Pace): string => `${writer.hold(pace)}.${method}(${arrays[0]})`;
  const call = `${writer.hold(runner.entry)}(${arrays.join(', ')})`;
  const operands = `[${used.map(operandOf).join(', ')}]`;
  writer.lines.push(
    `if (${writer.hold(activity)}.tasks === 0 && ${writer.hold(runner.engine)}.plain && (mode === 'sync' || (mode === 'await' && ${pace ? askPace('admits') : true}))) {`,
    `${writer.hold(runner.engine)}.screen?.(${operands}, ${writer.hold(runner.uses)});`,
    start && !pace
      ? `const site = mode === 'sync' ? ${call} : ${writer.hold(runner)}.attempt([${arrays.slice(1)}]);
         if (site === undefined) return ${writer.hold(runner)}.launch(mode, ${operands});`
      : `const site = ${call};`,
    pace ? `if (mode === 'await') ${askPace('ended')};` : '',
    ...used.flatMap((use) => (use.written && isStaged(use.path) ? `${operandOf(use)}.restore();` : [])),
    ...used.flatMap((use) =>
      isStaged(use.path) && use.part !== 'starts' ? `${operandOf(use)}.release?.();` : [],
    ),
    ...sites.flatMap((site, n) => {
      const result = plainResultAt(site, arrays[0], runner);
      return result ? `if (site === ${n}) return ${result};` : [];
    }),
    `return ${writer.hold(runner)}.resultAt(site);`,
    '}',
  );
}

export function makeLauncher(runner: Runner, reflection?: Reflection): Launcher {
  const { artifact, signature, assumptions, inputs } = runner.compiled;
  const writer = new Writer(reflection);
  const { paths, bindings, relations } = signature;
  writer.expect(`args.length === ${paths.filter(({ route }) => route.kind === 'argument').length}`);
  for (const path of paths) {
    writer.lines.push(`const path${path.id} = ${writeRoute(writer, path, paths)};`);
    if (path.route.kind !== 'fixed' || isStaged(path) || isResident(path))
      writer.expect(writeExpectation(writer, path, runner));
  }
  for (const { left, right, same } of relations)
    writer.expect(`${writer.hold(sameView)}(path${left.id}, path${right.id}) === ${same}`);
  const used = artifact.arrays.map(({ binding, written }) => ({ ...bindings[binding], written }));
  writeGraphs(writer, runner, used);
  bindings.forEach((binding, n) => {
    if (binding.part === 'extents') return writer.lines.push(`const array${n} = ${operandOf(binding)};`);
    if (isResident(binding.path) || typeof binding.part === 'number') {
      const array = isResident(binding.path) ? operandOf(binding) : arrayOf(binding);
      return writer.lines.push(`const array${n} = ${array}, length${n} = array${n}.length;`);
    }
    writer.lines.push(
      `const array${n} = ${arrayOf(binding)}, length${n} = ${writer.hold(lengthOfView)}.call(array${n});`,
    );
    writer.lines.push(
      `if (length${n} === 0) ${writer.hold(requireAttached)}(array${n}, ${writer.hold(binding.path.name)});`,
    );
    writer.expect(`length${n} < ${MAX_LENGTH}`);
  });
  for (const assumption of assumptions) writer.expect(writer.expression(assumption));

  writeSeparation(
    writer,
    used.filter(({ part }) => part === 'elements'),
  );
  const [exchange, words] = [
    writer.hold(runner.exchange),
    writer.hold(new BigInt64Array(runner.exchange.buffer)),
  ];
  inputs.forEach(({ expression, big }, slot) => {
    const value = writer.expression(expression);
    writer.lines.push(
      big
        ? `${words}[${slot}] = BigInt(${value});`
        : `${exchange}[${slot}] = ${typeof expression.sample === 'boolean' ? `${value} ? 1 : 0` : value};`,
    );
  });
  for (const { path } of used.filter((one) => one.written && one.part === 'elements' && isStaged(one.path)))
    writer.lines.push(`${writer.hold(requireWritable)}(path${path.id}, ${writer.hold(path.name)});`);
  if (runner instanceof HostRunner) writeDirectCall(writer, runner, used);
  writer.lines.push(`return ${writer.hold(runner)}.launch(mode, [${used.map(operandOf).join(', ')}]);`);
  return writer.finish();
}
