/** CUDA C++, which is also HIP. It includes no header. */
import { numberOf } from '../../ir/constants.ts';
import type { Barrier, Operation, Update } from '../../ir/nodes.ts';
import { isFloat, type Type } from '../../ir/types.ts';
import { Cpp, CPP_NATIVE, CPP_TYPES } from './cpp.ts';
import type { Entry, Language, Spelled } from './dialect.ts';
import type { Typed } from './flow.ts';

const PRELUDE = `#define INLINE static __device__ __forceinline__
#define RARE static __device__ __noinline__
#ifdef __HIP__
#define SHUFFLE(value, distance) __shfl_xor(value, distance)
#else
#define SHUFFLE(value, distance) __shfl_xor_sync(0xffffffffu, value, distance)
#endif
${CPP_TYPES}`;

const TEXTURE = `#ifdef __HIP__
#define TEXTURE hipTextureObject_t
#else
#define TEXTURE cudaTextureObject_t
#endif
INLINE TEXTURE band_of(u64 sampler, i32 band) {
  const u64 *at = (const u64 *)sampler + band;
#ifdef __CUDA_ARCH__
  // NVRTC's own __ldg is volatile, which would keep the fetches of four channels apart.
  asm("ld.global.nc.u64 %0, [%1];" : "=l"(sampler) : "l"(at));
  return sampler;
#else
  return (TEXTURE)__ldg(at);
#endif
}`;

const ATOMICS: Partial<Record<Update['op'], string>> = {
  add: 'atomicAdd', and: 'atomicAnd', or: 'atomicOr', xor: 'atomicXor', min: 'atomicMin', max: 'atomicMax',
  exchange: 'atomicExch', compareExchange: 'atomicCAS',
}; // prettier-ignore

const FROM_FLOAT: Partial<Record<Type, string>> = { f32: '__float_as_int', f64: '__double_as_longlong' };
const TO_FLOAT: Partial<Record<Type, string>> = { f32: '__int_as_float', f64: '__longlong_as_double' };

class Cuda extends Cpp {
  protected library(name: string, type: Type, args: readonly string[]): string {
    return `${name}${type === 'f32' ? 'f' : ''}(${args.join(', ')})`;
  }

  protected reinterpret(value: string, from: Type, to: Type): string {
    return isFloat(to)
      ? `${TO_FLOAT[to]}((i${to.slice(1)})${value})`
      : `(${to})${FROM_FLOAT[from] ?? ''}(${value})`;
  }

  /** NVRTC follows each `const` back through those that it is made of: in quadratic time, until its stack overflows. */
  override constant(name: string, like: Typed, value: string): string {
    return super.constant(name, like, value).slice('const '.length);
  }

  protected override extreme(op: 'min' | 'max', type: Type): string {
    const general = super.extreme(op, type);
    if (type !== 'f32') return general;
    const instruction = `f32 r; asm("${op}.NaN.f32 %0, %1, %2;" : "=f"(r) : "f"(a), "f"(b)); return r;`;
    return `\n#if __CUDA_ARCH__ >= 800\n  ${instruction}\n#else\n  ${general}\n#endif\n`;
  }

  /** The card's compiler makes one fetch of the calls that differ only in their channel. */
  override operation(node: Operation, args: readonly string[]): string {
    if (node.op !== 'texel') return super.operation(node, args);
    const sampler = `(u64)(u32)${args[1]} << 32 | (u32)${args[0]}`;
    const object =
      numberOf(node.args[5]) === -1 ? `(TEXTURE)(${sampler})` : `band_of(${sampler}, ${args[5]})`;
    const fetched = `tex2D<float4>(${object}, ${args[2]}, ${args[3]})`;
    this.helpers.define('TEXTURE', TEXTURE);
    return `${fetched}.${'xyzw'[numberOf(node.args[4])!]}`;
  }

  update(access: Spelled<Update>): string {
    const { node, operands } = access;
    const { op, type } = node;
    if (op === 'read') return `*(volatile ${type} *)(${this.pointer(access)})`;
    // Of the 64-bit integers only the unsigned have atomics, and floats have only sums.
    const carrier =
      type === 'i64' ? 'u64' : isFloat(type) && op !== 'add' ? (`u${type.slice(1)}` as Type) : type;
    const cast = (value: string, from: Type, to: Type): string =>
      from === to ? value : this.reinterpret(value, from, to);
    const pointer = carrier === type ? this.pointer(access) : `(${carrier} *)(${this.pointer(access)})`;
    const args = [pointer, ...operands.map((one) => cast(one, type, carrier))];
    return cast(`${ATOMICS[op]}(${args.join(', ')})`, carrier, type);
  }

  barrier(scope: Barrier['scope']): string {
    return scope === 'group' ? '__syncthreads();' : '__threadfence();';
  }

  shuffle(value: string, distance: number): string {
    return `SHUFFLE(${value}, ${distance})`;
  }

  entry(entry: Entry): string {
    const { program, thread, group, shared, body } = entry;
    return [
      `extern "C" __global__ void __launch_bounds__(${program.groupSize}) ${program.name}(${this.parameterList(entry)}) {`,
      ...shared.map(({ name, of }) => `  __shared__ __align__(16) ${this.array(name, of)};`),
      `  const u32 ${thread} = threadIdx.x, ${group} = blockIdx.x;`,
      body,
      '}',
    ].join('\n');
  }
}

export const cuda: Language = {
  native: CPP_NATIVE,
  goto: true,
  separate: false,
  prelude: () => PRELUDE,
  dialect: (_, helpers) => new Cuda(helpers),
};
