// CUDA C++ for g++. It includes no system header, so that a kernel compiles quickly.
#include "runtime.h"

static DoubleRuntime *double_runtime;

#define __global__
#define __device__
#define __forceinline__ inline
#define __noinline__
#define __launch_bounds__(...)
#define __align__(bytes) __attribute__((aligned(bytes)))
// Workgroups run one at a time, and the section is filled with garbage before each.
#define __shared__ static __attribute__((section("double_shared")))
__shared__ __attribute__((used)) unsigned double_sharedAnchor;
extern "C" __attribute__((visibility("hidden"))) char __start_double_shared[], __stop_double_shared[];

#define threadIdx (double_runtime->thread)
#define blockIdx (double_runtime->group)
#define blockDim (double_runtime->groupSize)
#define gridDim (double_runtime->groups)
#define __syncthreads() double_runtime->barrier(__LINE__)
#define __threadfence() (double_runtime->interleave(), TOUCH(nullptr, 0, FENCES))

#define UNWATCHED __attribute__((no_sanitize_thread))
#ifdef RACES
#define TOUCH double_runtime->touch
// What g++ calls before each access.
#define WATCH(bytes) \
  UNWATCHED void __tsan_read##bytes(void *at) { TOUCH(at, bytes, READS); } \
  UNWATCHED void __tsan_write##bytes(void *at) { TOUCH(at, bytes, WRITES); } \
  UNWATCHED void __tsan_volatile_read##bytes(void *) {}
extern "C" {
WATCH(1) WATCH(2) WATCH(4) WATCH(8) WATCH(16)
UNWATCHED void __tsan_read_range(void *at, unsigned long bytes) { TOUCH(at, bytes, READS); }
UNWATCHED void __tsan_write_range(void *at, unsigned long bytes) { TOUCH(at, bytes, WRITES); }
UNWATCHED void __tsan_init() {}
}
#undef WATCH
#else
#define TOUCH(...) (void)0
#endif

#define CAST(name, To, From) static inline To name(From value) { return __builtin_bit_cast(To, value); }
CAST(__float_as_int, int, float) CAST(__int_as_float, float, int)
CAST(__float_as_uint, unsigned, float) CAST(__uint_as_float, float, unsigned)
CAST(__double_as_longlong, long long, double) CAST(__longlong_as_double, double, long long)
#undef CAST

template <class T> static inline T double_shuffle(T value, int distance, int line) {
  return __builtin_bit_cast(T, double_runtime->shuffle(__builtin_bit_cast(unsigned, value), distance, line));
}
#ifdef __HIP__
#define __shfl_xor(value, distance) double_shuffle(value, distance, __LINE__)
#else
#define __shfl_xor_sync(mask, value, distance) \
  ({ static_assert((mask) == 0xffffffffu); double_shuffle(value, distance, __LINE__); })
#endif

// Only the overloads that a card has. A thread gives way just before an atomic, so that a compare-and-swap can fail.
#define ATOMIC(name, T, next) \
  UNWATCHED static inline T name(T *at, T b) { \
    double_runtime->interleave(); TOUCH(at, sizeof b, IS_ATOMIC); T a = *at; *at = next; return a; }
#define ATOMICS(T) \
  ATOMIC(atomicAdd, T, (T)((unsigned long long)a + b)) ATOMIC(atomicAnd, T, a & b) ATOMIC(atomicOr, T, a | b) \
  ATOMIC(atomicXor, T, a ^ b) ATOMIC(atomicMin, T, a < b ? a : b) ATOMIC(atomicMax, T, a > b ? a : b) \
  ATOMIC(atomicExch, T, b) \
  UNWATCHED static inline T atomicCAS(T *at, T expected, T b) { \
    double_runtime->interleave(); TOUCH(at, sizeof b, IS_ATOMIC); T a = *at; if (a == expected) *at = b; return a; }
ATOMICS(int) ATOMICS(unsigned) ATOMICS(unsigned long long)
ATOMIC(atomicAdd, float, a + b) ATOMIC(atomicAdd, double, a + b) ATOMIC(atomicExch, float, b)
#undef ATOMICS
#undef ATOMIC

#define ONE(name) float name##f(float); double name(double);
#define TWO(name) float name##f(float, float); double name(double, double);
extern "C" {
ONE(fabs) ONE(floor) ONE(ceil) ONE(trunc) ONE(rint) ONE(nearbyint) ONE(round) ONE(sqrt) ONE(cbrt) ONE(exp) ONE(exp2)
ONE(expm1) ONE(log) ONE(log2) ONE(log10) ONE(log1p) ONE(sin) ONE(cos) ONE(tan) ONE(asin) ONE(acos) ONE(atan) ONE(sinh)
ONE(cosh) ONE(tanh) ONE(asinh) ONE(acosh) ONE(atanh)
TWO(fmod) TWO(pow) TWO(atan2) TWO(hypot) TWO(fmin) TWO(fmax) TWO(copysign)
float fmaf(float, float, float), ldexpf(float, int);
double fma(double, double, double), ldexp(double, int);
}
#undef ONE
#undef TWO
static inline float rsqrtf(float x) { return 1 / sqrt(x); }
static inline double rsqrt(double x) { return 1 / sqrt(x); }
static inline int __clz(int x) { return x ? __builtin_clz(x) : 32; }
static inline int __clzll(long long x) { return x ? __builtin_clzll(x) : 64; }
static inline int __popc(unsigned x) { return __builtin_popcount(x); }
static inline int __mulhi(int a, int b) { return (long long)a * b >> 32; }
static inline unsigned __umulhi(unsigned a, unsigned b) { return (unsigned long long)a * b >> 32; }
static inline unsigned long long __umul64hi(unsigned long long a, unsigned long long b) {
  return (unsigned __int128)a * b >> 64;
}

struct float4 {
  float x, y, z, w;
};
#ifdef __HIP__
typedef struct __hip_texture *hipTextureObject_t;
#else
typedef unsigned long long cudaTextureObject_t;
#endif
static inline unsigned long long __ldg(const unsigned long long *at) { return double_runtime->load((unsigned long long)at); }
template <class T, class Object> static inline T tex2D(Object texture, float x, float y) {
  T out;
  return double_runtime->sample((unsigned long long)texture, x, y, &out.x), out;
}

// What g++ calls when it finds behaviour that C++ leaves undefined. Each record starts with a place in the source.
struct DoublePlace {
  const char *file;
  unsigned line;
};
#define FORBID(name, status, what) \
  extern "C" __attribute__((no_sanitize_undefined)) void __ubsan_handle_##name(void *place) { \
    double_runtime->fail(status, what, ((DoublePlace *)place)->line); }
FORBID(type_mismatch_v1, MISALIGNED_ADDRESS, "a misaligned access")
FORBID(out_of_bounds, ILLEGAL_ADDRESS, "an index outside a local or shared array")
FORBID(shift_out_of_bounds, LAUNCH_FAILED, "a shift by the width or more")
FORBID(divrem_overflow, LAUNCH_FAILED, "a whole division by zero, or one that overflows")
FORBID(add_overflow, LAUNCH_FAILED, "a signed overflow") FORBID(sub_overflow, LAUNCH_FAILED, "a signed overflow")
FORBID(mul_overflow, LAUNCH_FAILED, "a signed overflow") FORBID(negate_overflow, LAUNCH_FAILED, "a signed overflow")
#undef FORBID
