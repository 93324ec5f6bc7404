/** GLSL 4.30 compute shaders. Buffer n is at `binding = n`, and the words are in `uniform uvec4 parameters[]`. */
import { numberOf } from '../../ir/constants.ts';
import type { Gpu, ThreadProgram } from '../../ir/gpu.ts';
import {
  type Barrier,
  type Load,
  type Memory,
  type Operation,
  rootOf,
  type Store,
  type Update,
} from '../../ir/nodes.ts';
import type { Op } from '../../ir/ops.ts';
import { ELEMENTS, isBig } from '../../ir/types.ts';
import { accessesIn, some } from '../../ir/walk.ts';
import { InternalError } from '../../diagnostics/errors.ts';
import type { Helpers } from '../c/scalars.ts';
import type { Dialect, Entry, Language, Named, Spelled } from './dialect.ts';
import type { Typed } from './flow.ts';
import { declared, literal, operation, reinterpret, typeName } from './glsl-values.ts';

const ATOMICS: Partial<Record<Update['op'], string>> = {
  add: 'atomicAdd', and: 'atomicAnd', or: 'atomicOr', xor: 'atomicXor', min: 'atomicMin', max: 'atomicMax',
  exchange: 'atomicExchange', compareExchange: 'atomicCompSwap',
}; // prettier-ignore

const elementName = ({ element }: Memory, lanes = 1): string => typeName(ELEMENTS[element].register, lanes);
const sized = ({ name, of }: Named<Memory>): string =>
  `${elementName(of)} ${name}[${Math.max(numberOf(of.length)!, 1)}]`;

/** A constant index outside its array does not compile, though it is in code that never runs. */
function indexOf({ node, index }: Spelled<Load | Store | Update>): string {
  const { space, length } = rootOf(node.memory);
  // A buffer is declared with no length.
  const limit = space === 'scratch' || space === 'status' ? undefined : numberOf(length);
  const fixed = numberOf(node.args[0]);
  return fixed !== undefined && (fixed < 0 || fixed >= (limit ?? 2 ** 31)) ? '0' : index;
}

class Glsl implements Dialect {
  readonly forever = 'for (;;) ';
  readonly once = ['do ', ' while (false);'] as const;
  readonly literal = literal;
  private readonly program: ThreadProgram;
  private readonly helpers: Helpers;
  /** Further blocks that show a buffer as vectors, by their arrays' names. Each counts against the limit of buffers. */
  private readonly wide = new Map<string, { readonly memory: Memory; readonly lanes: number }>();
  private readonly spareBlocks: number;

  constructor(program: ThreadProgram, helpers: Helpers, gpu: Gpu) {
    this.program = program;
    this.helpers = helpers;
    this.spareBlocks = gpu.buffers - program.buffers.length;
  }

  constant(name: string, like: Typed, value: string): string {
    return this.variable(name, like, value);
  }

  variable(name: string, like: Typed, value?: string): string {
    return `${declared(like)} ${name}${value ? ` = ${value}` : ''};`;
  }

  operation(node: Operation, args: readonly string[]): string {
    return operation(this.helpers, node, args);
  }

  /** The elements of an access as one vector, or else one by one. */
  private places(access: Spelled<Load | Store>, lanes: number): string[] {
    const { node, array } = access;
    const index = indexOf(access);
    if (lanes === 1) return [`${array}[${index}]`];
    const [memory, name] = [rootOf(node.memory), `${array}_by${lanes}`];
    if (this.program.buffers.includes(memory) && this.wide.size < this.spareBlocks)
      this.wide.set(name, { memory, lanes });
    if (this.wide.has(name)) return [`${name}[${index} >> ${Math.log2(lanes)}]`];
    return Array.from({ length: lanes }, (_, n) => `${array}[int(${index}) + ${n}]`);
  }

  load(access: Spelled<Load>): string {
    const { type, lanes } = access.node;
    const places = this.places(access, lanes);
    return places.length === 1 ? places[0] : `${typeName(type, lanes)}(${places.join(', ')})`;
  }

  store(access: Spelled<Store>): string {
    const { node, operands } = access;
    const places = this.places(access, operands.length);
    if (places.length === operands.length)
      return places.map((place, n) => `${place} = ${operands[n]};`).join(' ');
    return `${places[0]} = ${elementName(node.memory, operands.length)}(${operands.join(', ')});`;
  }

  update(access: Spelled<Update>): string {
    const { node, array, operands } = access;
    const element = `${array}[${indexOf(access)}]`;
    return node.op === 'read' ? element : `${ATOMICS[node.op]}(${[element, ...operands].join(', ')})`;
  }

  allocate(array: Named<Memory>): string {
    return `${sized(array)};`;
  }

  barrier(scope: Barrier['scope']): string {
    return scope === 'group' ? 'groupMemoryBarrier(); barrier();' : 'memoryBarrier();';
  }

  shuffle(): string {
    throw new InternalError('GLSL 4.30 has no shuffles.');
  }

  result(values: readonly string[], { type, lanes }: Typed): string {
    return lanes === 1 ? values[0] : `${typeName(type, lanes)}(${values.join(', ')})`;
  }

  routine(name: string, parameters: readonly Named<Typed>[], { type, lanes }: Typed, body: string): string {
    const list = parameters.map((one) => `${typeName(one.of.type)} ${one.name}`).join(', ');
    return `${typeName(type, lanes)} ${name}(${list}) {\n${body}\n}`;
  }

  private blocks({ buffers }: Entry): string[] {
    const accesses = accessesIn(this.program.body);
    const hasBarrier = some(this.program.body, ({ kind }) => kind === 'barrier');
    return buffers.flatMap(({ name, of, written }, binding) => {
      const own = accesses.get(of) ?? [];
      const views = [...this.wide].filter(([, { memory }]) => memory === of);
      const qualifiers = [
        !written && 'readonly',
        (!written || views.length === 0) && 'restrict',
        // Barriers order only coherent accesses, and a plain load stands in for an atomic one.
        written && hasBarrier && own.length > 1 && 'coherent',
        own.some((one) => one.kind === 'update' && one.op === 'read') && 'volatile',
      ].filter(Boolean);
      const block = (array: string, lanes: number): string =>
        `${[`layout(std430, binding = ${binding})`, ...qualifiers].join(' ')} buffer Block_${array} { ${elementName(of, lanes)} ${array}[]; };`;
      return [block(name, 1), ...views.map(([view, { lanes }]) => block(view, lanes))];
    });
  }

  entry(entry: Entry): string {
    const { program, thread, group, parameters, shared, body } = entry;
    const word = (n: number): string => `parameters[${n >> 2}].${'xyzw'[n & 3]}`;
    return [
      `layout(local_size_x = ${program.groupSize}) in;`,
      ...this.blocks(entry),
      ...(parameters.length > 0 ? [`uniform uvec4 parameters[${Math.ceil(parameters.length / 4)}];`] : []),
      ...shared.map((array) => `shared ${sized(array)};`),
      '',
      'void main() {',
      `  uint ${thread} = gl_LocalInvocationID.x, ${group} = gl_WorkGroupID.x;`,
      ...parameters.map(
        ({ name, of }, n) => `  ${this.constant(name, of, reinterpret(word(n), 'u32', of.type))}`,
      ),
      body,
      '}',
    ].join('\n');
  }
}

function prelude({ int64, atomicSums }: Gpu): string {
  const extensions = [
    int64 && 'ARB_gpu_shader_int64',
    atomicSums.includes('f32') && 'NV_shader_atomic_float',
    atomicSums.includes('f64') && 'NV_shader_atomic_float64',
    atomicSums.some(isBig) && 'NV_shader_atomic_int64',
  ].filter(Boolean);
  return [
    '#version 430',
    ...extensions.map((name) => `#extension GL_${name} : require`),
    '#define INLINE',
  ].join('\n');
}

export const glsl: Language = {
  // The language promises little or no accuracy for its other functions, and has none of them for doubles.
  native: new Set<Op>(['fma', 'rsqrt']),
  estimated: ['f32', 'f64'],
  goto: false,
  separate: true,
  prelude,
  dialect: (program, helpers, gpu) => new Glsl(program, helpers, gpu),
};
