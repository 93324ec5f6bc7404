/** The functions that CUDA's driver and HIP have in common, and those of NVRTC and hiprtc. */
import { type Bound, signature } from './signatures.ts';

export type VendorName = 'cuda' | 'hip';

const HANDLE = 'uint64_t';
const ADDRESS = 'uint64_t';
const SIZE = 'uint64_t';
const OUT = 'uint64_t *';

export function driverFunctions(vendor: VendorName) {
  const named = (cuda: string | string[], hip: string): string | string[] => (vendor === 'cuda' ? cuda : hip);
  const alike = (name: string): string => (vendor === 'cuda' ? 'cu' : 'hip') + name;
  return {
    initialise: signature(alike('Init'), 'uint'),
    version: signature(named('cuDriverGetVersion', 'hipRuntimeGetVersion'), 'int *'),
    countDevices: signature(named('cuDeviceGetCount', 'hipGetDeviceCount'), 'int *'),
    getDevice: signature(alike('DeviceGet'), 'int *', 'int'),
    getName: signature(alike('DeviceGetName'), 'void *', 'int', 'int'),
    getAttribute: signature(alike('DeviceGetAttribute'), 'int *', 'int', 'int'),
    getMemory: signature(named('cuDeviceTotalMem_v2', 'hipDeviceTotalMem'), OUT, 'int'),

    allocate: signature(named('cuMemAlloc_v2', 'hipMalloc'), OUT, SIZE),
    free: signature(named('cuMemFree_v2', 'hipFree'), ADDRESS),
    allocateHost: signature(named('cuMemHostAlloc', 'hipHostMalloc'), OUT, SIZE, 'uint'),
    freeHost: signature(named('cuMemFreeHost', 'hipHostFree'), ADDRESS),
    fill8: signature(alike('MemsetD8Async'), ADDRESS, 'uint8_t', SIZE, HANDLE),
    fill16: signature(alike('MemsetD16Async'), ADDRESS, 'uint16_t', SIZE, HANDLE),
    fill32: signature(alike('MemsetD32Async'), ADDRESS, 'int', SIZE, HANDLE),

    addressRange: signature(named('cuMemGetAddressRange_v2', 'hipMemGetAddressRange'), OUT, OUT, ADDRESS),
    pointerAttribute: signature(alike('PointerGetAttribute'), 'void *', 'int', ADDRESS),
    importMemory: signature(alike('ImportExternalMemory'), OUT, 'void *'),
    mapMemory: signature(alike('ExternalMemoryGetMappedBuffer'), OUT, HANDLE, 'void *'),
    destroyMemory: signature(alike('DestroyExternalMemory'), HANDLE),

    createTexture: signature(alike('TexObjectCreate'), OUT, 'void *', 'void *', 'void *'),
    destroyTexture: signature(alike('TexObjectDestroy'), HANDLE),

    loadModule: signature(alike('ModuleLoadData'), OUT, 'void *'),
    unloadModule: signature(alike('ModuleUnload'), HANDLE),
    getFunction: signature(alike('ModuleGetFunction'), OUT, HANDLE, 'str'),
    // prettier-ignore
    launch: signature(
      named('cuLaunchKernel', 'hipModuleLaunchKernel'),
      HANDLE, 'uint', 'uint', 'uint', 'uint', 'uint', 'uint', 'uint', HANDLE, ADDRESS, ADDRESS,
    ),

    createStream: signature(named('cuStreamCreate', 'hipStreamCreateWithFlags'), OUT, 'uint'),
    destroyStream: signature(named('cuStreamDestroy_v2', 'hipStreamDestroy'), HANDLE),
    waitForStream: signature(alike('StreamSynchronize'), HANDLE),
    holdStream: signature(alike('StreamWaitEvent'), HANDLE, HANDLE, 'uint'),
    callHost: signature(alike('LaunchHostFunc'), HANDLE, ADDRESS, ADDRESS),

    createEvent: signature(named('cuEventCreate', 'hipEventCreateWithFlags'), OUT, 'uint'),
    destroyEvent: signature(named('cuEventDestroy_v2', 'hipEventDestroy'), HANDLE),
    recordEvent: signature(alike('EventRecord'), HANDLE, HANDLE),
    queryEvent: signature(alike('EventQuery'), HANDLE),
    waitForEvent: signature(alike('EventSynchronize'), HANDLE),
    // prettier-ignore
    elapsedTime: signature(
      named(['cuEventElapsedTime_v2', 'cuEventElapsedTime'], 'hipEventElapsedTime'),
      'float *', HANDLE, HANDLE,
    ),

    beginCapture: signature(named('cuStreamBeginCapture_v2', 'hipStreamBeginCapture'), HANDLE, 'int'),
    endCapture: signature(alike('StreamEndCapture'), HANDLE, OUT),
    destroyGraph: signature(alike('GraphDestroy'), HANDLE),
    instantiate: signature(alike('GraphInstantiateWithFlags'), OUT, HANDLE, 'uint64_t'),
    launchGraph: signature(alike('GraphLaunch'), HANDLE, HANDLE),
    destroyInstance: signature(alike('GraphExecDestroy'), HANDLE),
  };
}

export type DriverApi = Bound<ReturnType<typeof driverFunctions>>;

/** `product` is the suffix of the two functions that hand over the compiled code. */
export const compilerFunctions = (prefix: 'nvrtc' | 'hiprtc', product: 'CUBIN' | 'PTX' | 'Code') => ({
  create: signature(`${prefix}CreateProgram`, OUT, 'str', 'str', 'int', 'void *', 'void *'),
  compile: signature(`${prefix}CompileProgram`, HANDLE, 'int', 'const char **'),
  destroy: signature(`${prefix}DestroyProgram`, OUT),
  logSize: signature(`${prefix}GetProgramLogSize`, HANDLE, OUT),
  log: signature(`${prefix}GetProgramLog`, HANDLE, 'void *'),
  codeSize: signature(`${prefix}Get${product}Size`, HANDLE, OUT),
  code: signature(`${prefix}Get${product}`, HANDLE, 'void *'),
  describe: { ...signature(`${prefix}GetErrorString`, 'int'), result: 'str' as const },
});

export type CompilerApi = Bound<ReturnType<typeof compilerFunctions>>;

/** The constants that have one value for both vendors. */
export const SHARED = {
  invalidValue: 1,
  outOfMemory: 2,
  noDevice: 100,
  operatingSystem: 304,
  notReady: 600,
  nonBlockingStream: 1,
  untimedEvent: 2,
  portableHostMemory: 1,
  mappedHostMemory: 2,
  relaxedCapture: 2,
  compilationFailed: 6,
  deviceOrdinal: 9,
  opaqueMemory: 1,
  dedicatedMemory: 1,
} as const;
