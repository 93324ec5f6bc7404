/** Every symbol, signature and constant of the `cuda` and `hip` drivers, against the vendors' headers and libraries. */
import { execFileSync, spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { AMD, COMGR_FUNCTIONS, HIP, HIP_FUNCTIONS } from '../../src/drivers/cuda/amd.ts';
import {
  blasConstants,
  type BlasConstants,
  blasFunctions,
  GEMM,
  typedFunctions,
} from '../../src/drivers/cuda/blas-functions.ts';
import { FATAL } from '../../src/drivers/cuda/card.ts';
import { MEMORY_BUFFER, MEMORY_HANDLE } from '../../src/drivers/cuda/external.ts';
import { compilerFunctions, driverFunctions, SHARED } from '../../src/drivers/cuda/functions.ts';
import { CUDA, CUDA_FUNCTIONS, NVIDIA, NVRTC_FUNCTIONS } from '../../src/drivers/cuda/nvidia.ts';
import {
  ACCESS,
  ALLOCATION,
  SEMAPHORE_HANDLE,
  SEMAPHORE_VALUE,
  SHARING,
  SHARING_FUNCTIONS,
} from '../../src/drivers/cuda/nvidia-sharing.ts';
import { type Signature, type Signatures, signature } from '../../src/drivers/cuda/signatures.ts';
import type { Struct } from '../../src/drivers/cuda/structs.ts';
import { RESOURCE, SAMPLER, TEXTURE } from '../../src/drivers/cuda/textures.ts';
import { folderOf, withTools } from '../devices.js';
import { DOUBLES } from '../doubles/index.ts';

/** Whether two functions are called alike: the same widths, floats where there are floats, the same things pointed at. */
const PASSED_ALIKE = `
#include <cstdint>
#include <type_traits>
using namespace std;
using uint = unsigned;
using str = const char *;
template <class Ours, class Theirs> constexpr bool alike() {
  if constexpr (is_pointer_v<Ours> && !is_pointer_v<Theirs>) return false;
  else if constexpr (is_same_v<Ours, void *>) return true;
  else if constexpr (is_pointer_v<Ours>) return alike<remove_pointer_t<Ours>, remove_pointer_t<Theirs>>();
  else return sizeof(Ours) == sizeof(Theirs) && is_floating_point_v<Ours> == is_floating_point_v<Theirs>;
}
template <class A, class... As, class B, class... Bs> constexpr bool calledAlike(A (*)(As...), B (*)(Bs...)) {
  if constexpr (sizeof...(As) != sizeof...(Bs)) return false;
  else return alike<A, B>() && (alike<As, Bs>() && ...);
}
#define TEXT(name) #name
#define EXPANDED(name) TEXT(name)
`;

/** A header that renames a function, to a later version of it, makes the second assertion fail. */
const signatureChecks = ({ parameters, result = 'int' }: Signature, symbol: string): string[] => [
  `calledAlike((${result} (*)(${parameters.join(', ')}))nullptr, ${symbol})`,
  `sizeof(EXPANDED(${symbol})) == sizeof("${symbol}")`,
];

/** The assertions that do not hold, and any other errors. */
function failures(
  vendor: 'cuda' | 'hip',
  assertions: readonly string[],
  more: readonly string[] = [],
): string[] {
  const headers = vendor === 'cuda' ? ['cuda.h', 'nvrtc.h'] : ['hip/hip_runtime_api.h', 'hip/hiprtc.h'];
  const input = [
    '#define __HIP_DISABLE_CPP_FUNCTIONS__',
    ...headers.map((header) => `#include <${header}>`),
    ...more,
    PASSED_ALIKE,
    ...assertions.map((assertion) => `static_assert(${assertion}, ${JSON.stringify(assertion)});`),
  ].join('\n');
  const args = [
    '-std=c++17',
    '-fsyntax-only',
    '-w',
    ...DOUBLES[vendor].flags,
    '-isystem',
    DOUBLES[vendor].blas.headers,
    '-x',
    'c++',
    '-',
  ];
  const { status, stderr } = spawnSync('g++', args, { input, encoding: 'utf8' });
  return status === 0 ? [] : (stderr.match(/(?<=error: ).*/g) ?? [stderr]);
}

const checksOf = (
  tables: readonly Signatures[],
  symbolOf: (symbols: readonly string[]) => string,
): string[] =>
  tables
    .flatMap(Object.values)
    .flatMap((entry: Signature) => signatureChecks(entry, symbolOf(entry.symbols)));

const equalities = (values: Record<string, number>): string[] =>
  Object.entries(values).map(([name, value]) => `${name} == ${value}`);

const layouts = (structs: Record<string, Struct>): string[] =>
  Object.entries(structs).flatMap(([name, { bytes, fields }]) => [
    `sizeof(${name}) <= ${bytes}`,
    ...Object.entries(fields).map(
      ([field, [offset, size]]) =>
        `__builtin_offsetof(${name}, ${field}) == ${offset} && sizeof(((${name} *)0)->${field}) == ${size}`,
    ),
  ]);

/** Both vendors name these alike, but for a prefix. */
function textureConstants(prefix: 'CU' | 'HIP'): string[] {
  const { channel } = TEXTURE;
  const values = {
    RESOURCE_TYPE_PITCH2D: TEXTURE.pitched,
    TR_FILTER_MODE_LINEAR: TEXTURE.linear,
    TRSF_SRGB: TEXTURE.srgb,
    TR_ADDRESS_MODE_CLAMP: TEXTURE.clamp,
    AD_FORMAT_UNSIGNED_INT8: channel.u8,
    AD_FORMAT_UNSIGNED_INT16: channel.u16,
    AD_FORMAT_SIGNED_INT8: channel.i8,
    AD_FORMAT_SIGNED_INT16: channel.i16,
    AD_FORMAT_HALF: channel.f16,
    AD_FORMAT_FLOAT: channel.f32,
  };
  return equalities(values).map((equality) => `${prefix}_${equality}`);
}

function absentFrom(library: string, ...tables: Signatures[]): string[] {
  const exported = new Set(
    execFileSync('nm', ['-D', '--defined-only', library], { encoding: 'utf8' }).match(/(?<= T )\w+/g),
  );
  return tables
    .flatMap(Object.values)
    .flatMap((entry: Signature) => entry.symbols.filter((one) => !exported.has(one)));
}

withTools(['cuda'], () => {
  const driver = [driverFunctions('cuda'), CUDA_FUNCTIONS, SHARING_FUNCTIONS];
  const compiler = [compilerFunctions('nvrtc', 'CUBIN'), compilerFunctions('nvrtc', 'PTX'), NVRTC_FUNCTIONS];

  test('the signatures and constants are those of cuda.h and nvrtc.h', () => {
    const { attributes, features } = NVIDIA;
    const constants = equalities({
      CUDA_ERROR_INVALID_VALUE: SHARED.invalidValue,
      CUDA_ERROR_OUT_OF_MEMORY: SHARED.outOfMemory,
      CUDA_ERROR_NO_DEVICE: SHARED.noDevice,
      CUDA_ERROR_OPERATING_SYSTEM: SHARED.operatingSystem,
      CUDA_ERROR_NOT_READY: SHARED.notReady,
      CU_STREAM_NON_BLOCKING: SHARED.nonBlockingStream,
      CU_EVENT_DISABLE_TIMING: SHARED.untimedEvent,
      CU_MEMHOSTALLOC_PORTABLE: SHARED.portableHostMemory,
      CU_MEMHOSTALLOC_DEVICEMAP: SHARED.mappedHostMemory,
      CU_STREAM_CAPTURE_MODE_RELAXED: SHARED.relaxedCapture,
      NVRTC_ERROR_COMPILATION: SHARED.compilationFailed,
      CU_DEVICE_ATTRIBUTE_TEXTURE_ALIGNMENT: attributes.textureAlignment,
      CU_DEVICE_ATTRIBUTE_TEXTURE_PITCH_ALIGNMENT: attributes.pitchAlignment,
      CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_LINEAR_WIDTH: attributes.textureWidth,
      CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_LINEAR_HEIGHT: attributes.textureHeight,
      CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_LINEAR_PITCH: attributes.texturePitch,
      CU_DEVICE_ATTRIBUTE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED: features.exportedDescriptors![0],
      CU_DEVICE_ATTRIBUTE_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR_SUPPORTED: features.exportedDescriptors![1],
      CU_DEVICE_ATTRIBUTE_TIMELINE_SEMAPHORE_INTEROP_SUPPORTED: features.timelines![0],
      CU_DEVICE_ATTRIBUTE_WARP_SIZE: attributes.wave,
      CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK: attributes.groupSize,
      CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X: attributes.groups,
      CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK: attributes.groupBytes,
      CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT: attributes.multiprocessors,
      CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR: attributes.threadsPerMultiprocessor,
      CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR: CUDA.capabilityMajor,
      CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR: CUDA.capabilityMinor,
      'sizeof(CUgraphExecUpdateResultInfo)': CUDA.updateResultBytes,
      CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL: SHARED.deviceOrdinal,
      CU_EXTERNAL_MEMORY_HANDLE_TYPE_OPAQUE_FD: SHARED.opaqueMemory,
      CUDA_EXTERNAL_MEMORY_DEDICATED: SHARED.dedicatedMemory,
      CU_EXTERNAL_SEMAPHORE_HANDLE_TYPE_OPAQUE_FD: SHARING['opaque-fd'],
      CU_EXTERNAL_SEMAPHORE_HANDLE_TYPE_TIMELINE_SEMAPHORE_FD: SHARING['timeline-fd'],
      CU_MEM_ALLOCATION_TYPE_PINNED: SHARING.pinned,
      CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR: SHARING.descriptor,
      CU_MEM_LOCATION_TYPE_DEVICE: SHARING.onDevice,
      CU_MEM_ACCESS_FLAGS_PROT_READWRITE: SHARING.readWrite,
      CU_MEM_ALLOC_GRANULARITY_MINIMUM: SHARING.leastGranularity,
      ...Object.fromEntries(Object.entries(FATAL).map(([name, value]) => [`CUDA_ERROR_${name}`, value])),
    });
    const structs = layouts({
      CUDA_EXTERNAL_MEMORY_HANDLE_DESC: MEMORY_HANDLE,
      CUDA_EXTERNAL_MEMORY_BUFFER_DESC: MEMORY_BUFFER,
      CUDA_EXTERNAL_SEMAPHORE_HANDLE_DESC: SEMAPHORE_HANDLE,
      CUDA_EXTERNAL_SEMAPHORE_WAIT_PARAMS: SEMAPHORE_VALUE,
      CUDA_EXTERNAL_SEMAPHORE_SIGNAL_PARAMS: SEMAPHORE_VALUE,
      CUmemAllocationProp: ALLOCATION,
      CUmemAccessDesc: ACCESS,
      CUDA_RESOURCE_DESC: RESOURCE,
      CUDA_TEXTURE_DESC: SAMPLER,
    });
    expect(
      failures('cuda', [
        ...checksOf([...driver, ...compiler], (symbols) => symbols[0]),
        ...constants,
        ...structs,
        ...textureConstants('CU'),
      ]),
    ).toEqual([]);
  });

  test('that check finds an old symbol, a wrong width and a wrong count', () => {
    const wrong = {
      old: signature('cuMemAlloc', 'uint64_t *', 'uint64_t'),
      narrow: signature('cuMemAlloc_v2', 'uint64_t *', 'uint'),
      narrowResult: signature('cuMemAlloc_v2', 'int *', 'uint64_t'),
      short: signature('cuMemAlloc_v2', 'uint64_t *'),
    };
    expect(
      failures(
        'cuda',
        checksOf([wrong], (symbols) => symbols[0]),
      ),
    ).toHaveLength(4);
  });

  test("NVIDIA's libraries have every symbol", () => {
    const folder = join(folderOf('cuda'), 'targets/x86_64-linux/lib');
    expect(absentFrom(join(folder, 'stubs/libcuda.so'), ...driver)).toEqual([]);
    expect(absentFrom(join(folder, 'libnvrtc.so.13'), ...compiler)).toEqual([]);
  });
});

withTools(['rocm', 'hip-headers'], () => {
  const driver = [driverFunctions('hip'), HIP_FUNCTIONS];
  const compiler = compilerFunctions('hiprtc', 'Code');

  test('the signatures and constants are those of the HIP headers', () => {
    const { attributes, features } = AMD;
    const constants = equalities({
      hipErrorInvalidValue: SHARED.invalidValue,
      hipErrorOutOfMemory: SHARED.outOfMemory,
      hipErrorNoDevice: SHARED.noDevice,
      hipErrorOperatingSystem: SHARED.operatingSystem,
      hipErrorNotReady: SHARED.notReady,
      hipErrorIllegalAddress: FATAL.ILLEGAL_ADDRESS,
      hipErrorLaunchFailure: FATAL.LAUNCH_FAILED,
      hipStreamNonBlocking: SHARED.nonBlockingStream,
      hipEventDisableTiming: SHARED.untimedEvent,
      hipEventReleaseToSystem: AMD.eventFlags,
      hipHostMallocPortable: SHARED.portableHostMemory,
      hipHostMallocMapped: SHARED.mappedHostMemory,
      hipHostMallocNonCoherent: AMD.hostFlags,
      hipStreamCaptureModeRelaxed: SHARED.relaxedCapture,
      hipMemcpyDefault: HIP.copyByAddress,
      HIPRTC_ERROR_COMPILATION: SHARED.compilationFailed,
      HIP_POINTER_ATTRIBUTE_DEVICE_ORDINAL: SHARED.deviceOrdinal,
      hipExternalMemoryHandleTypeOpaqueFd: SHARED.opaqueMemory,
      hipDeviceAttributeTextureAlignment: attributes.textureAlignment,
      hipDeviceAttributeTexturePitchAlignment: attributes.pitchAlignment,
      hipDeviceAttributeMaxTexture2DWidth: attributes.textureWidth,
      hipDeviceAttributeMaxTexture2DHeight: attributes.textureHeight,
      hipDeviceAttributeMaxPitch: attributes.texturePitch,
      hipDeviceAttributeImageSupport: features.textures![0],
      hipDeviceAttributeWarpSize: attributes.wave,
      hipDeviceAttributeMaxThreadsPerBlock: attributes.groupSize,
      hipDeviceAttributeMaxGridDimX: attributes.groups,
      hipDeviceAttributeMaxSharedMemoryPerBlock: attributes.groupBytes,
      hipDeviceAttributeMultiprocessorCount: attributes.multiprocessors,
      hipDeviceAttributeMaxThreadsPerMultiProcessor: attributes.threadsPerMultiprocessor,
      '__builtin_offsetof(hipDeviceProp_t, name) + sizeof(hipDeviceProp_t::name)': HIP.nameBytes,
    });
    const room = `sizeof(hipDeviceProp_t) <= ${HIP.propertiesBytes}`;
    // The headers are of HIP 5.2, so they have the oldest name of each function.
    const signatures = checksOf([...driver, compiler], (symbols) => symbols.at(-1)!);
    const structs = layouts({
      hipExternalMemoryHandleDesc: MEMORY_HANDLE,
      hipExternalMemoryBufferDesc: MEMORY_BUFFER,
      HIP_RESOURCE_DESC: RESOURCE,
      HIP_TEXTURE_DESC: SAMPLER,
    });
    expect(
      failures('hip', [...signatures, ...constants, ...structs, ...textureConstants('HIP'), room]),
    ).toEqual([]);
  });

  test("AMD's libraries have every symbol", () => {
    const folder = join(folderOf('rocm'), 'lib');
    expect(absentFrom(join(folder, 'libamdhip64.so.6'), ...driver)).toEqual([]);
    expect(absentFrom(join(folder, 'libhiprtc.so.6'), compiler)).toEqual([]);
    expect(absentFrom(join(folder, 'libamd_comgr.so.2'), COMGR_FUNCTIONS)).toEqual([]);
  });
});

const BLAS_NAMES: Record<keyof BlasConstants, [cuda: string, hip: string]> = {
  plain: ['CUBLAS_OP_N', 'operation_none'],
  transposed: ['CUBLAS_OP_T', 'operation_transpose'],
  upper: ['CUBLAS_FILL_MODE_UPPER', 'fill_upper'],
  lower: ['CUBLAS_FILL_MODE_LOWER', 'fill_lower'],
  storedDiagonal: ['CUBLAS_DIAG_NON_UNIT', 'diagonal_non_unit'],
  unitDiagonal: ['CUBLAS_DIAG_UNIT', 'diagonal_unit'],
  left: ['CUBLAS_SIDE_LEFT', 'side_left'],
  right: ['CUBLAS_SIDE_RIGHT', 'side_right'],
  f16: ['CUDA_R_16F', 'datatype_f16_r'],
  f32: ['CUDA_R_32F', 'datatype_f32_r'],
  f64: ['CUDA_R_64F', 'datatype_f64_r'],
  computeF32: ['CUBLAS_COMPUTE_32F', 'datatype_f32_r'],
  computeF64: ['CUBLAS_COMPUTE_64F', 'datatype_f64_r'],
  defaultAlgorithm: ['CUBLAS_GEMM_DEFAULT', 'gemm_algo_standard'],
  scalarsOnHost: ['CUBLAS_POINTER_MODE_HOST', 'pointer_mode_host'],
  scalarsOnDevice: ['CUBLAS_POINTER_MODE_DEVICE', 'pointer_mode_device'],
  carefulMode: ['CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION', 'atomics_not_allowed'],
};

const BLAS_HEADERS = {
  // Read as C, which lacks the overloads.
  cuda: [
    ...['cuComplex.h', 'cuda_fp16.h', 'cuda_bf16.h'].map((header) => `#include <${header}>`),
    '#pragma push_macro("__cplusplus")\n#undef __cplusplus\n#include <cublas_v2.h>\n#pragma pop_macro("__cplusplus")',
  ],
  hip: ['#include <rocblas/rocblas.h>'],
};

for (const vendor of ['cuda', 'hip'] as const)
  withTools([...DOUBLES[vendor].tools, DOUBLES[vendor].blas.tool], () => {
    const tables = [
      blasFunctions(vendor),
      GEMM[vendor],
      typedFunctions(vendor, 'f32'),
      typedFunctions(vendor, 'f64'),
    ];

    test(`the signatures and constants of BLAS on ${vendor} are those of its header`, () => {
      const constants = Object.entries(blasConstants(vendor)).map(([key, value]) => {
        const [cuda, hip] = BLAS_NAMES[key as keyof BlasConstants];
        return `${vendor === 'cuda' ? cuda : `rocblas_${hip}`} == ${value}`;
      });
      const signatures = checksOf(tables, (symbols) => symbols[0]);
      expect(failures(vendor, [...signatures, ...constants], BLAS_HEADERS[vendor])).toEqual([]);
      const stub = join(DOUBLES.cuda.blas.headers, '../lib/stubs/libcublas.so');
      if (vendor === 'cuda') expect(absentFrom(stub, ...tables)).toEqual([]);
    });
  });
