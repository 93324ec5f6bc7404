/** SYCL, as free-function kernels over unified shared memory. */
import { isOp } from '../../ir/constants.ts';
import type { Gpu, ThreadProgram } from '../../ir/gpu.ts';
import type { Barrier, Load, Memory, Store, Update, Value } from '../../ir/nodes.ts';
import type { Op } from '../../ir/ops.ts';
import { isFloat, type Type } from '../../ir/types.ts';
import { some, walk } from '../../ir/walk.ts';
import { type Helpers, storageType } from '../c/scalars.ts';
import { Cpp, CPP_NATIVE, CPP_TYPES } from './cpp.ts';
import type { Entry, Language, Named, Spelled } from './dialect.ts';
import type { Typed } from './flow.ts';

/** Together these take a third of the time to compile that `sycl.hpp` does. */
const HEADERS = [
  'atomic_fence', 'atomic_ref', 'bit_cast', 'builtins', 'group_algorithm', 'group_barrier',
  'ext/oneapi/free_function_queries', 'ext/oneapi/group_local_memory', 'ext/oneapi/kernel_properties/properties',
]; // prettier-ignore

const PRELUDE = `${HEADERS.map((name) => `#include <sycl/${name}.hpp>`).join('\n')}
#define INLINE static inline
#define RARE static __attribute__((noinline))
#define PROPERTY(property) SYCL_EXT_ONEAPI_FUNCTION_PROPERTY((sycl::ext::oneapi::experimental::property))
#define IN_ORDER(index) ((i64)(i32)((u32)index - (u32)item.get_local_id(0)) + item.get_local_id(0))
${CPP_TYPES}
template <typename T> using Shared = sycl::atomic_ref<T, sycl::memory_order::relaxed, sycl::memory_scope::work_group, sycl::access::address_space::local_space>;
template <typename T> using Global = sycl::atomic_ref<T, sycl::memory_order::relaxed, sycl::memory_scope::device, sycl::access::address_space::global_space>;`;

/** SYCL lets these be off by more than 4 ulp, so they come from `std`. */
const LOOSE = new Set<Op>(['atan', 'atan2', 'atanh', 'pow', 'tan', 'tanh']);

const LINEAR_DEPTH = 8;

class Sycl extends Cpp {
  private readonly thread: Value;
  private readonly gpu: Gpu;
  /** The first value of each loop's parameters. */
  private readonly starts = new Map<Value, Value>();
  private readonly own: Named<Memory>[] = [];

  constructor(program: ThreadProgram, helpers: Helpers, gpu: Gpu) {
    super(helpers);
    this.thread = program.thread;
    this.gpu = gpu;
    walk(
      program.body,
      (one) => one.kind === 'loop' && one.parameters.forEach((each, n) => this.starts.set(each, one.args[n])),
    );
  }

  /** Whether an index seems to be the thread's number plus something. A wrong guess costs only speed. */
  private followsThread(value: Value, depth = LINEAR_DEPTH): boolean {
    if (this.starts.has(value)) return this.followsThread(this.starts.get(value)!, depth);
    if (depth === 0 || !isOp(value, 'add', 'sub', 'convert') || isFloat(value.type))
      return value === this.thread;
    const [first, second = false] = value.args.map((one) => this.followsThread(one, depth - 1));
    return first ? !second : second && value.op === 'add';
  }

  /**
   * A 32-bit index might wrap between one thread and the next, so a vectoriser would gather. The same number as a 64-bit
   * sum shows it that neighbouring threads take neighbouring elements.
   */
  private inOrder<Node extends Load | Store>(access: Spelled<Node>): Spelled<Node> {
    if (!this.gpu.vectorised || !this.followsThread(access.node.args[0])) return access;
    return { ...access, index: `IN_ORDER(${access.index})` };
  }

  override load(access: Spelled<Load>): string {
    return super.load(this.inOrder(access));
  }

  override store(access: Spelled<Store>): string {
    return super.store(this.inOrder(access));
  }

  protected library(name: string, _type: Type, args: readonly string[]): string {
    return `sycl::${name}(${args.join(', ')})`;
  }

  protected reinterpret(value: string, _from: Type, to: Type): string {
    return `sycl::bit_cast<${to}>(${value})`;
  }

  override allocate(array: Named<Memory>): string {
    this.own.push(array);
    return `${storageType(array.of.element)} *const ${array.name} = own.${array.name};`;
  }

  /** One object holds them all, as Intel's CPU vectoriser (2025.3) miscompiles a choice between two separate ones. */
  private declareOwn(): string[] {
    const members = this.own.splice(0).map((array) => super.allocate(array));
    return members.length > 0 ? [`  struct { ${members.join(' ')} } own;`] : [];
  }

  override routine(name: string, parameters: readonly Named<Typed>[], result: Typed, body: string): string {
    return super.routine(name, parameters, result, [...this.declareOwn(), body].join('\n'));
  }

  update(access: Spelled<Update>): string {
    const { node, operands } = access;
    const { op, type, memory } = node;
    const kind = memory.space === 'group' || memory.space === 'uniform' ? 'Shared' : 'Global';
    if (op === 'compareExchange') {
      const body = `${kind}<${type}>(*a).compare_exchange_strong(b, c); return b;`;
      return this.helpers.call(`swap${kind}_${type}`, type, [`${type} *`, type, type], body, [
        this.pointer(access),
        ...operands,
      ]);
    }
    const method = op === 'read' ? 'load' : op === 'exchange' ? op : `fetch_${op}`;
    return `${kind}<${type}>(*(${this.pointer(access)})).${method}(${operands.join(', ')})`;
  }

  barrier(scope: Barrier['scope']): string {
    return scope === 'group'
      ? 'sycl::group_barrier(item.get_group());'
      : 'sycl::atomic_fence(sycl::memory_order::acq_rel, sycl::memory_scope::device);';
  }

  shuffle(value: string, distance: number): string {
    return `sycl::permute_group_by_xor(item.get_sub_group(), ${value}, ${distance})`;
  }

  entry(entry: Entry): string {
    const { program, thread, group, shared, body } = entry;
    const properties = ['nd_range_kernel<1>', `work_group_size<${program.groupSize}>`];
    if (some(program.body, ({ kind }) => kind === 'shuffle'))
      properties.push(`sub_group_size<${this.gpu.wave}>`);
    const members = shared.map(({ name, of }) => `alignas(16) ${this.array(name, of)};`);
    const groupMemory = [
      `  struct Arrays { ${members.join(' ')} };`,
      '  Arrays &arrays = *sycl::ext::oneapi::group_local_memory_for_overwrite<Arrays>(item.get_group());',
      ...shared.map(({ name, of }) => `  ${storageType(of.element)} *const ${name} = arrays.${name};`),
    ];
    return [
      `extern "C" ${properties.map((one) => `PROPERTY(${one})`).join(' ')}`,
      `void ${program.name}(${this.parameterList(entry)}) {`,
      '  const sycl::nd_item<1> item = sycl::ext::oneapi::this_work_item::get_nd_item<1>();',
      `  const u32 ${thread} = item.get_local_id(0), ${group} = item.get_group(0);`,
      ...(shared.length > 0 ? groupMemory : []),
      ...this.declareOwn(),
      body,
      '}',
    ].join('\n');
  }
}

export const sycl: Language = {
  native: new Set([...CPP_NATIVE].filter((op) => !LOOSE.has(op))),
  // `-fp-model=precise` has f32 rounded correctly through an option of the device's build, which SPIR-V does not carry.
  estimated: ['f32'],
  goto: true,
  separate: false,
  prelude: () => PRELUDE,
  dialect: (program, helpers, gpu) => new Sycl(program, helpers, gpu),
};
