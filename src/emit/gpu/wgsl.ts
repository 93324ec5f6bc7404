/**
 * WGSL, with the bindings that `drivers/webgpu/programs.ts` describes.
 *
 * `p.zero` is 0, which the shader's compiler cannot know. What is mixed with it is no constant expression, so it may be
 * infinite or overflow without being a compile error, and it cannot be regrouped with the arithmetic around it.
 */
import { texelSection } from '../../device/wgsl-abi.ts';
import { InternalError } from '../../diagnostics/errors.ts';
import { numberOf } from '../../ir/constants.ts';
import type { ThreadProgram } from '../../ir/gpu.ts';
import type { Constant, Load, Memory, Operation, Store, Update, Value } from '../../ir/nodes.ts';
import { rootOf } from '../../ir/nodes.ts';
import type { Op } from '../../ir/ops.ts';
import type { Element, Type } from '../../ir/types.ts';
import { walk } from '../../ir/walk.ts';
import { COMPARISONS, type Helpers, INFIX } from '../c/scalars.ts';
import { mustBeRounded } from './cancellation.ts';
import type { Dialect, Entry, Language, Named, Spelled } from './dialect.ts';
import type { Typed } from './flow.ts';

const BUILTINS: Partial<Record<Op, string>> = {
  abs: 'abs', min: 'min', max: 'max', floor: 'floor', ceil: 'ceil', trunc: 'trunc', roundEven: 'round', fma: 'fma',
  sqrt: 'sqrt', rsqrt: 'inverseSqrt',
}; // prettier-ignore

/**
 * The maths functions come from `std`. WGSL lets `sin` keep only 11 bits, `log` lose all its digits near 1, and `exp` err
 * by 2 ulp for each unit of its argument, and it leaves `pow` of a negative base undefined.
 */
const NATIVE = new Set<Op>(['rsqrt']);

const ATOMICS: Partial<Record<Update['op'], string>> = {
  add: 'atomicAdd', and: 'atomicAnd', or: 'atomicOr', xor: 'atomicXor', min: 'atomicMin', max: 'atomicMax',
  exchange: 'atomicExchange', read: 'atomicLoad',
}; // prettier-ignore

const typeOf = ({ type, lanes }: Typed): string => (lanes === 1 ? type : `vec${lanes}<${type}>`);

const cast = (value: string, from: Type | Element, to: Type | Element): string =>
  from === to ? value : `bitcast<${to}>(${value})`;

/** The same value, made at run time. */
const opaque = (value: string, type: Type): string =>
  type === 'bool' ? value : cast(`(${cast(value, type, 'u32')} | p.zero)`, 'u32', type);

function floatLiteral(value: number): string {
  // A constant cannot be NaN or infinite, and may lose the sign of zero.
  if (!Number.isFinite(value) || Object.is(value, -0))
    return `bitcast<f32>(0x${new Uint32Array(Float32Array.of(value).buffer)[0].toString(16)}u | p.zero)`;
  if (value < 0) return `(-${floatLiteral(-value)})`;
  // Nine digits of the largest float lie past it.
  const short = [7, 8, 9].map((digits) => Number(value.toPrecision(digits)));
  return `${(value < 2 ** 127 && short.find((one) => Math.fround(one) === value)) || value}f`;
}

class Wgsl implements Dialect {
  readonly forever = 'loop ';
  readonly once = ['switch 0 { default ', ' }'] as const;
  private readonly helpers: Helpers;
  /** WGSL makes every access of these atomic. */
  private readonly updated = new Set<Memory>();
  private readonly loaded = new Set<Memory>();
  private readonly buffers: readonly Memory[];

  constructor({ body, buffers }: ThreadProgram, helpers: Helpers) {
    this.helpers = helpers;
    this.buffers = buffers;
    walk(body, (one) => one.kind === 'update' && this.updated.add(rootOf(one.memory)));
    walk(body, (one) => one.kind === 'load' && this.loaded.add(rootOf(one.memory)));
  }

  private sectionOf(memory: Memory): ReturnType<typeof texelSection> | undefined {
    return memory.holdsTexels ? texelSection(this.buffers.indexOf(memory) + 1) : undefined;
  }

  private read(memory: Memory, place: string): string {
    const how =
      memory.space === 'uniform' ? 'workgroupUniformLoad' : this.updated.has(memory) && 'atomicLoad';
    return how ? `${how}(&${place})` : place;
  }

  private write(memory: Memory, place: string, value: string): string {
    return this.updated.has(memory) ? `atomicStore(&${place}, ${value});` : `${place} = ${value};`;
  }

  /** Calls a function of `a` and `b`, which have the type `from`. */
  private helper(name: string, result: Type, from: Type, body: string, args: readonly string[]): string {
    const list = args.map((_, n) => `${'ab'[n]}: ${from}`).join(', ');
    return `${this.helpers.define(name, `fn ${name}(${list}) -> ${result} { ${body} }`)}(${args.join(', ')})`;
  }

  literal({ value, type }: Constant): string {
    if (type === 'f32') return floatLiteral(Math.fround(Number(value)));
    if (type === 'i32') return Number(value) < 0 ? `i32(${value})` : `${value}i`;
    if (type === 'u32' || type === 'bool') return type === 'u32' ? `${value}u` : String(value);
    throw new InternalError(`WGSL has no ${type}.`);
  }

  constant(name: string, _: Typed, value: string): string {
    return `let ${name} = ${value};`;
  }

  variable(name: string, like: Typed, value?: string): string {
    return `var ${name}: ${typeOf(like)}${value ? ` = ${value}` : ''};`;
  }

  /** The operands, hidden wherever WGSL would refuse a constant, or might undo a rounding. */
  private operands(node: Operation, spelled: readonly string[]): string[] {
    const { op, args } = node;
    const right = args[1] && numberOf(args[1]);
    const isConstant = args.every(({ kind }) => kind === 'constant');
    const isRefused =
      op === 'shl' || op === 'shr'
        ? right! < 0 || right! > 31
        : (op === 'div' || op === 'rem') && right === 0;
    return spelled.map((one, n) => {
      const isLast = n === args.length - 1;
      if (mustBeRounded(node, n))
        return this.helper('rounded', 'f32', 'f32', `return ${opaque('a', 'f32')};`, [one]);
      return isLast && (isConstant || isRefused) ? opaque(one, args[n].type) : one;
    });
  }

  private float({ op, type, args }: Operation, [a, b]: readonly string[]): string | undefined {
    // A compiler that assumes no NaN drops the comparison of a value with itself.
    if (op === 'eq' && args[0] === args[1]) return `(bitcast<u32>(${a}) & 0x7fffffff) <= 0x7f800000`;
    if (op === 'convert' && type === 'i32')
      return this.helper('to_i32', type, 'f32', 'return select(-0x80000000, i32(a), abs(a) < 0x1p31f);', [a]);
    if (op === 'convert' && type === 'u32')
      return this.helper('to_u32', type, 'f32', 'return select(u32(a), u32(i32(a)), a < 0);', [a]);
    if (op !== 'min' && op !== 'max') return undefined;
    const [sign, negative] = op === 'min' ? ['<', ''] : ['>', '-'];
    if (numberOf(args[1])) return `select(${a}, ${b}, ${b} ${sign} ${a})`;
    // The union of the bits is NaN if either is, and of two zeros the lesser.
    const tie = `${negative}bitcast<f32>(bitcast<u32>(${negative}a) | bitcast<u32>(${negative}b))`;
    const body = `return select(select(${tie}, b, b ${sign} a), a, a ${sign} b);`;
    return this.helper(`${op}_f32`, type, type, body, [a, b]);
  }

  operation(node: Operation, spelled: readonly string[]): string {
    const { op, type } = node;
    const [args, from] = [this.operands(node, spelled), node.args[0].type];
    const [a, b, c] = args;
    const special = from === 'f32' && this.float(node, args);
    if (special) return special;
    switch (op) {
      case 'eq':
      case 'lt':
      case 'le':
        return `${a} ${COMPARISONS[op]} ${b}`;
      case 'not':
        return `!${a}`;
      case 'neg':
        return type === 'u32' ? `0 - ${a}` : `-${a}`;
      case 'select':
        return `select(${c}, ${b}, ${a})`;
      case 'extract':
        return `${a}[${b}]`;
      case 'convert':
        return `${type}(${a})`;
      case 'reinterpret':
        return cast(a, from, type);
      case 'shl':
      case 'shr':
        return `${a} ${INFIX[op]} ${node.args[1].type === 'u32' ? b : `u32(${b})`.replace(/^u32\((\d+)i\)$/, '$1u')}`;
    }
    if (op === 'xor' && type === 'bool') return `${a} != ${b}`;
    if (INFIX[op]) return `${a} ${INFIX[op]} ${b}`;
    if (BUILTINS[op]) return `${BUILTINS[op]}(${args.join(', ')})`;
    throw new InternalError(`WGSL has no \`${op}\` for ${type}.`);
  }

  /** A constant index outside its array is a compile error, even where it is never reached. */
  private index({ node: { memory, args }, index }: Spelled<Load | Store | Update>, lane = 0): string {
    const at = numberOf(args[0]) ?? 0;
    const isBuffer = memory.space === 'status' || memory.space === 'scratch' || memory.binding !== undefined;
    const safe =
      at < 0 || (!isBuffer && at + lane >= numberOf(memory.length)!) ? opaque(index, args[0].type) : index;
    return lane === 0 ? safe : `${safe} + ${lane}`;
  }

  load(access: Spelled<Load>): string {
    const { node, array } = access;
    const root = rootOf(node.memory);
    const section = this.sectionOf(root);
    const values = Array.from({ length: node.lanes }, (_, lane) => {
      const index = this.index(access, lane);
      return section
        ? cast(`${section.load}(u32(${index}))`, 'u32', node.type)
        : cast(this.read(root, `${array}[${index}]`), root.element, node.type);
    });
    return this.result(values, node);
  }

  store(access: Spelled<Store>): string {
    const { node, array, operands } = access;
    const root = rootOf(node.memory);
    const section = this.sectionOf(root);
    const statements = operands.map((operand, lane) => {
      const [index, { type }] = [this.index(access, lane), node.args[lane + 1]];
      return section
        ? `${section.store}(u32(${index}), ${cast(operand, type, 'u32')});`
        : this.write(root, `${array}[${index}]`, cast(operand, type, root.element));
    });
    return statements.join(' ');
  }

  /** WGSL's compare-and-swap may fail though it found what was expected. This one tries again. */
  private swapper(array: string, element: Element): string {
    const name = `swap_${array}`;
    const attempt = `atomicCompareExchangeWeak(&${array}[at], expected, value)`;
    // With one attempt in a `loop`, SwiftShader gave wrong results after a caller's divergent loop.
    const text = `fn ${name}(at: i32, expected: ${element}, value: ${element}) -> ${element} {
  var seen = ${attempt};
  while (!seen.exchanged & (seen.old_value == expected)) { seen = ${attempt}; }
  return seen.old_value;
}`;
    return this.helpers.define(name, text);
  }

  update(access: Spelled<Update>): string {
    const { node, array } = access;
    const [{ element }, index] = [rootOf(node.memory), this.index(access)];
    const operands = access.operands.map((one, n) => cast(one, node.args[n + 1].type, element));
    const [callee, place] =
      node.op === 'compareExchange'
        ? [this.swapper(array, element), `i32(${index})`]
        : [ATOMICS[node.op], `&${array}[${index}]`];
    return cast(`${callee}(${[place, ...operands].join(', ')})`, element, node.type);
  }

  private elementOf(memory: Memory): string {
    return this.updated.has(memory) ? `atomic<${memory.element}>` : memory.element;
  }

  private array({ name, of }: Named<Memory>): string {
    return `${name}: array<${this.elementOf(of)}, ${Math.max(numberOf(of.length)!, 1)}>;`;
  }

  allocate(array: Named<Memory>): string {
    return `var ${this.array(array)}`;
  }

  barrier(): string {
    return 'storageBarrier(); workgroupBarrier();';
  }

  shuffle(value: string, distance: number): string {
    return `subgroupShuffleXor(${value}, ${distance}u)`;
  }

  /**
   * Mesa asks whether a loop's first test is constant by following every path through its operands (`can_constant_fold`
   * in `nir_opt_loop`). Through software doubles that never ends, unless it soon meets a value that is not.
   */
  argument(spelled: string, { kind, type }: Value): string {
    return kind === 'constant' ? spelled : opaque(spelled, type);
  }

  result(values: readonly string[], like: Typed): string {
    return values.length === 1 ? values[0] : `${typeOf(like)}(${values.join(', ')})`;
  }

  routine(name: string, parameters: readonly Named<Typed>[], result: Typed, body: string): string {
    const list = parameters.map((one) => `${one.name}: ${typeOf(one.of)}`).join(', ');
    return `fn ${name}(${list}) -> ${typeOf(result)} {\n${body}\n}`;
  }

  private binding({ name, of, written }: Entry['buffers'][number], binding: number): string[] {
    const declaration = `@group(0) @binding(${binding}) var<storage, ${written ? 'read_write' : 'read'}> ${name}: array<${this.elementOf(of)}>;`;
    const section = this.sectionOf(of);
    if (!section) return [declaration];
    const [word, place] = [cast('word', 'u32', of.element), `${name}[at]`];
    const load = `fn ${section.load}(at: u32) -> u32 { return ${cast(this.read(of, place), of.element, 'u32')}; }`;
    const store = `fn ${section.store}(at: u32, word: u32) { ${this.write(of, place, word)} }`;
    return [
      section.start,
      declaration,
      ...(this.loaded.has(of) ? [load] : []),
      ...(written ? [store] : []),
      section.end,
    ];
  }

  entry({ program, thread, group, buffers, parameters, shared, body }: Entry): string {
    const members = [...parameters.map(({ name, of }) => `${name}: ${of.type}`), 'zero: u32'];
    return [
      `struct Parameters { ${members.join(', ')} }`,
      '@group(0) @binding(0) var<uniform> p: Parameters;',
      ...buffers.flatMap((one, at) => this.binding(one, at + 1)),
      ...shared.map((one) => `var<workgroup> ${this.array(one)}`),
      '',
      `@compute @workgroup_size(${program.groupSize})`,
      `fn ${program.name}(@builtin(local_invocation_index) ${thread}: u32, @builtin(workgroup_id) id: vec3u) {`,
      `  let ${group} = id.x;`,
      ...parameters.map(({ name }) => `  let ${name} = p.${name};`),
      body,
      '}',
    ].join('\n');
  }
}

export const wgsl: Language = {
  native: NATIVE,
  estimated: ['f32'],
  goto: false,
  bindsOnce: true,
  separate: true,
  // The whole wave reaches a shuffle, though WGSL can prove that only of whole workgroups.
  prelude: ({ wave }) => (wave > 1 ? 'enable subgroups;\ndiagnostic(off, subgroup_uniformity);' : ''),
  dialect: (program, helpers) => new Wgsl(program, helpers),
};
