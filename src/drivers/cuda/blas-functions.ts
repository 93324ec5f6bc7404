/** The functions and constants of cuBLAS and rocBLAS. Only `gemm` differs in its shape. */
import type { VendorName } from './functions.ts';
import { signature } from './signatures.ts';

const HANDLE = 'uint64_t';
const ADDRESS = 'uint64_t';
const SCALAR = 'void *';
/** A matrix of `gemm`: its address, type, lead and step. */
const MATRIX = [ADDRESS, 'int', 'int', 'int64_t'] as const;
const PRODUCT = [
  HANDLE,
  'int',
  'int',
  'int',
  'int',
  'int',
  SCALAR,
  ...MATRIX,
  ...MATRIX,
  SCALAR,
  ...MATRIX,
] as const;

export function blasFunctions(vendor: VendorName) {
  const named = (cuda: string, hip: string): string =>
    vendor === 'cuda' ? `cublas${cuda}` : `rocblas_${hip}`;
  return {
    create: signature(named('Create_v2', 'create_handle'), 'uint64_t *'),
    destroy: signature(named('Destroy_v2', 'destroy_handle'), HANDLE),
    setStream: signature(named('SetStream_v2', 'set_stream'), HANDLE, HANDLE),
    setPointerMode: signature(named('SetPointerMode_v2', 'set_pointer_mode'), HANDLE, 'int'),
    setMode: signature(named('SetMathMode', 'set_atomics_mode'), HANDLE, 'int'),
    describe: { ...signature(named('GetStatusName', 'status_to_string'), 'int'), result: 'str' as const },
  };
}

/** The routines that have a name for each precision. */
export function typedFunctions(vendor: VendorName, precision: 'f32' | 'f64') {
  const letter = precision === 'f32' ? 's' : 'd';
  const named = (name: string): string =>
    vendor === 'cuda' ? `cublas${letter.toUpperCase()}${name}_v2` : `rocblas_${letter}${name}`;
  return {
    axpy: signature(named('axpy'), HANDLE, 'int', SCALAR, ADDRESS, 'int', ADDRESS, 'int'),
    scale: signature(named('scal'), HANDLE, 'int', SCALAR, ADDRESS, 'int'),
    dot: signature(named('dot'), HANDLE, 'int', ADDRESS, 'int', ADDRESS, 'int', ADDRESS),
    // prettier-ignore
    trsm: signature(named('trsm'), HANDLE, 'int', 'int', 'int', 'int', 'int', 'int', SCALAR, ADDRESS, 'int', ADDRESS, 'int'),
  };
}

/** rocBLAS takes the result apart from the addend, and two more options. */
export const GEMM = {
  cuda: { gemm: signature('cublasGemmStridedBatchedEx', ...PRODUCT, 'int', 'int', 'int') },
  hip: {
    gemm: signature(
      'rocblas_gemm_strided_batched_ex',
      ...PRODUCT,
      ...MATRIX,
      'int',
      'int',
      'int',
      'int',
      'uint',
    ),
  },
};

/** The values for cuBLAS, and for rocBLAS. */
const CONSTANTS = {
  plain: [0, 111],
  transposed: [1, 112],
  upper: [1, 121],
  lower: [0, 122],
  storedDiagonal: [0, 131],
  unitDiagonal: [1, 132],
  left: [0, 141],
  right: [1, 142],
  f16: [2, 150],
  f32: [0, 151],
  f64: [1, 152],
  computeF32: [68, 151],
  computeF64: [70, 152],
  defaultAlgorithm: [-1, 0],
  scalarsOnHost: [0, 0],
  scalarsOnDevice: [1, 1],
  /** For `setMode`: cuBLAS keeps partial sums of f16 in f32, and rocBLAS adds in a fixed order. */
  carefulMode: [16, 0],
} as const;

export type BlasConstants = Readonly<Record<keyof typeof CONSTANTS, number>>;

export const blasConstants = (vendor: VendorName): BlasConstants =>
  Object.fromEntries(
    Object.entries(CONSTANTS).map(([name, [cuda, hip]]) => [name, vendor === 'cuda' ? cuda : hip]),
  ) as BlasConstants;
