// The double of cuBLAS and rocBLAS: the reference algorithms, by columns, queued on the handle's stream.
#pragma once
#include "calls.h"

#ifdef HIP
#include <rocblas/rocblas.h>
#define PICK(nvidia, amd) rocblas_##amd
#define CONSTANT(nvidia, amd) rocblas_##amd
using BlasType = rocblas_datatype;
using BlasStream = hipStream_t;
#else
#include <cublas_v2.h>
#define PICK(nvidia, amd) cublas##nvidia
#define CONSTANT(nvidia, amd) nvidia
using BlasType = cudaDataType;
using BlasStream = cudaStream_t;
#endif

using BlasStatus = PICK(Status_t, status);
using BlasHandle = PICK(Handle_t, handle);
using Operation = PICK(Operation_t, operation);
using Side = PICK(SideMode_t, side);
using Fill = PICK(FillMode_t, fill);
using Diagonal = PICK(DiagType_t, diagonal);
constexpr BlasType F16 = CONSTANT(CUDA_R_16F, datatype_f16_r), F32 = CONSTANT(CUDA_R_32F, datatype_f32_r),
                   F64 = CONSTANT(CUDA_R_64F, datatype_f64_r);
template <class T> constexpr BlasType TYPE = sizeof(T) == 4 ? F32 : F64;

struct Blas : Object {
  void *stream = nullptr;
  bool scalarsOnDevice = false;
};

template <class Value> bool isFirstOf(Value value, Value first, Value second) {
  require(value == first || value == second, INVALID_VALUE, "a BLAS option out of range");
  return value == first;
}

// Each element is looked up by itself, so one that is out of range is noticed.
struct Matrix {
  const void *start;
  BlasType type;
  long long lead, step;
  bool isTransposed;
  Card *card = current;

  Matrix(const void *start, BlasType type, int rows, int columns, long long lead, long long step = 0,
         Operation operation = CONSTANT(CUBLAS_OP_N, operation_none))
      : start(start), type(type), lead(lead), step(step),
        isTransposed(isFirstOf(operation, CONSTANT(CUBLAS_OP_T, operation_transpose), CONSTANT(CUBLAS_OP_N, operation_none))) {
    require(type == F16 || type == F32 || type == F64, INVALID_VALUE, "a type that it does not model");
    require(rows >= 0 && columns >= 0 && lead >= std::max(1, isTransposed ? columns : rows), INVALID_VALUE, "a lead that is too short");
  }

  template <class T> T &at(int i, int j, int z) const {
    long long index = z * step + (isTransposed ? j + i * lead : i + j * lead);
    require((Address)start % sizeof(T) == 0, INVALID_VALUE, "a misaligned matrix");
    return *(T *)resolve((Address)start + index * sizeof(T), sizeof(T), card);
  }

  double get(int i, int j = 0, int z = 0) const {
    return type == F16 ? (double)at<_Float16>(i, j, z) : type == F32 ? at<float>(i, j, z) : at<double>(i, j, z);
  }

  void set(double value, int i, int j = 0, int z = 0) const {
    if (type == F16) at<_Float16>(i, j, z) = value;
    else if (type == F32) at<float>(i, j, z) = value;
    else at<double>(i, j, z) = value;
  }
};

template <class T> Matrix vectorOf(const T *start, int length, int stride) {
  require(stride == 1, INVALID_VALUE, "a stride that it does not model");
  return Matrix(start, TYPE<T>, length, 1, std::max(length, 1));
}

inline double scalarOf(BlasHandle handle, const void *scalar, BlasType type) {
  require(!find<Blas>(handle)->scalarsOnDevice, INVALID_VALUE, "a scalar on the host, in the mode for the device");
  return type == F64 ? *(const double *)scalar : *(const float *)scalar;
}

inline int queueBlas(Lock &lock, BlasHandle handle, std::function<void()> run) {
  return submit(lock, find<Stream>(find<Blas>(handle)->stream), {"blas", [=](Lock &) { run(); }}), 0;
}

inline int gemm(Lock &lock, BlasHandle handle, int m, int n, int k, const void *alpha, Matrix a, Matrix b, const void *beta,
                Matrix c, int count, BlasType compute) {
  bool isMixed = a.type == F16 && c.type != F64 && compute == F32;
  require(a.type == b.type && (isMixed || (a.type == c.type && a.type == compute)), INVALID_VALUE, "types that do not go together");
  return queueBlas(lock, handle, [=, alpha = scalarOf(handle, alpha, compute), beta = scalarOf(handle, beta, compute)] {
    for (int z = 0; z < count; z++)
      for (int i = 0; i < m; i++)
        for (int j = 0; j < n; j++) {
          double sum = 0;
          for (int p = 0; p < k; p++) sum += a.get(i, p, z) * b.get(p, j, z);
          c.set(alpha * sum + (beta == 0 ? 0 : beta * c.get(i, j, z)), i, j, z);
        }
  });
}

inline int trsm(Lock &lock, BlasHandle handle, bool isLeft, Fill fill, Diagonal diagonal, int m, int n, double alpha, Matrix a, Matrix x) {
  // x a = b is the transpose of a system on the left.
  if (!isLeft) a.isTransposed ^= true, x.isTransposed ^= true, std::swap(m, n);
  bool isUpper = isFirstOf(fill, CONSTANT(CUBLAS_FILL_MODE_UPPER, fill_upper), CONSTANT(CUBLAS_FILL_MODE_LOWER, fill_lower)) != a.isTransposed;
  bool isUnit = isFirstOf(diagonal, CONSTANT(CUBLAS_DIAG_UNIT, diagonal_unit), CONSTANT(CUBLAS_DIAG_NON_UNIT, diagonal_non_unit));
  return queueBlas(lock, handle, [=] {
    for (int j = 0; j < n; j++)
      for (int step = 0; step < m; step++) {
        int i = isUpper ? m - 1 - step : step;
        double value = alpha * x.get(i, j);
        for (int p = isUpper ? i + 1 : 0; p < (isUpper ? m : i); p++) value -= a.get(i, p) * x.get(p, j);
        x.set(isUnit ? value : value / a.get(i, i), i, j);
      }
  });
}

inline int axpy(Lock &lock, BlasHandle handle, int n, double alpha, Matrix x, Matrix y, double keep) {
  return queueBlas(lock, handle, [=] {
    for (int i = 0; i < n; i++) y.set(alpha * x.get(i) + (keep ? y.get(i) : 0), i);
  });
}

inline int dot(Lock &lock, BlasHandle handle, int n, Matrix x, Matrix y, Matrix out) {
  require(find<Blas>(handle)->scalarsOnDevice, INVALID_VALUE, "a result on the device, in the mode for the host");
  return queueBlas(lock, handle, [=] {
    double sum = 0;
    for (int i = 0; i < n; i++) sum += x.get(i) * y.get(i);
    out.set(sum, 0);
  });
}

#define BLAS(manner, name, parameters, ...) \
  BlasStatus(name) parameters { \
    return (BlasStatus)call(manner, [&](Lock &lock) -> int { return __VA_ARGS__; }); \
  }

const char *PICK(GetStatusName, status_to_string)(BlasStatus status) { return nameOf(status); }
BLAS(ordinary, PICK(Create_v2, create_handle), (BlasHandle *out), add(out, std::make_shared<Blas>()), 0)
BLAS(releases, PICK(Destroy_v2, destroy_handle), (BlasHandle handle), remove<Blas>(handle), 0)
BLAS(ordinary, PICK(SetStream_v2, set_stream), (BlasHandle handle, BlasStream stream), find<Blas>(handle)->stream = stream, 0)
BLAS(ordinary, PICK(SetMathMode, set_atomics_mode), (BlasHandle handle, PICK(Math_t, atomics_mode)), find<Blas>(handle), 0)
BLAS(ordinary, PICK(SetPointerMode_v2, set_pointer_mode), (BlasHandle handle, PICK(PointerMode_t, pointer_mode) mode),
     find<Blas>(handle)->scalarsOnDevice = mode == CONSTANT(CUBLAS_POINTER_MODE_DEVICE, pointer_mode_device), 0)

#define TYPED(T, Letter, letter) \
  BLAS(ordinary, PICK(Letter##axpy_v2, letter##axpy), (BlasHandle handle, int n, const T *alpha, const T *x, int dx, T *y, int dy), \
       axpy(lock, handle, n, scalarOf(handle, alpha, TYPE<T>), vectorOf(x, n, dx), vectorOf(y, n, dy), true)) \
  BLAS(ordinary, PICK(Letter##scal_v2, letter##scal), (BlasHandle handle, int n, const T *alpha, T *x, int dx), \
       axpy(lock, handle, n, scalarOf(handle, alpha, TYPE<T>), vectorOf(x, n, dx), vectorOf(x, n, dx), false)) \
  BLAS(ordinary, PICK(Letter##dot_v2, letter##dot), (BlasHandle handle, int n, const T *x, int dx, const T *y, int dy, T *out), \
       dot(lock, handle, n, vectorOf(x, n, dx), vectorOf(y, n, dy), vectorOf(out, 1, 1))) \
  BLAS(ordinary, PICK(Letter##trsm_v2, letter##trsm), \
       (BlasHandle handle, Side side, Fill fill, Operation operation, Diagonal diagonal, int m, int n, const T *alpha, const T *a, \
        int lda, T *b, int ldb), \
       trsm(lock, handle, isLeft(side), fill, diagonal, m, n, scalarOf(handle, alpha, TYPE<T>), \
            Matrix(a, TYPE<T>, isLeft(side) ? m : n, isLeft(side) ? m : n, lda, 0, operation), Matrix(b, TYPE<T>, m, n, ldb)))

inline bool isLeft(Side side) { return isFirstOf(side, CONSTANT(CUBLAS_SIDE_LEFT, side_left), CONSTANT(CUBLAS_SIDE_RIGHT, side_right)); }

TYPED(float, S, s)
TYPED(double, D, d)

#define FACTORS(Step) \
  BlasHandle handle, Operation ofA, Operation ofB, int m, int n, int k, const void *alpha, const void *a, BlasType aType, int lda, \
      Step aStep, const void *b, BlasType bType, int ldb, Step bStep, const void *beta
#define GEMM(compute) \
  gemm(lock, handle, m, n, k, alpha, Matrix(a, aType, m, k, lda, aStep, ofA), Matrix(b, bType, k, n, ldb, bStep, ofB), beta, \
       Matrix(c, cType, m, n, ldc, cStep), count, compute)

#ifdef HIP
BLAS(ordinary, rocblas_gemm_strided_batched_ex,
     (FACTORS(rocblas_stride), const void *c, BlasType cType, int ldc, rocblas_stride cStep, void *d, BlasType dType, int ldd,
      rocblas_stride dStep, int count, BlasType compute, rocblas_gemm_algo algorithm, int32_t solution, uint32_t flags),
     require(d == c && dType == cType && ldd == ldc && dStep == cStep && !algorithm && !solution && !flags, INVALID_VALUE,
             "a product that it does not model"),
     GEMM(compute))
#else
BLAS(ordinary, cublasGemmStridedBatchedEx,
     (FACTORS(long long), void *c, BlasType cType, int ldc, long long cStep, int count, cublasComputeType_t compute, cublasGemmAlgo_t algorithm),
     require(algorithm == CUBLAS_GEMM_DEFAULT, INVALID_VALUE, "a product that it does not model"),
     GEMM(isFirstOf(compute, CUBLAS_COMPUTE_32F, CUBLAS_COMPUTE_64F) ? F32 : F64))
#endif
