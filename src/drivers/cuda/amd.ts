/** HIP and hiprtc. */
import { existsSync } from 'node:fs';
import { dirname, isAbsolute } from 'node:path';
import { koffi, type LibraryHandle } from '../koffi.ts';
import { DeviceError } from '../../diagnostics/errors.ts';
import { loadEach, type LoadedLibrary, pathsBelow, siblings } from '../libraries.ts';
import { compilerFunctions } from './functions.ts';
import { inInstallation, inPython, inVariables } from './search.ts';
import { bind, signature } from './signatures.ts';
import { COMMON, AMD_CARD } from './typical.ts';
import type { Toolchain, Vendor, VendorApi } from './vendor.ts';

export const HIP_FUNCTIONS = {
  errorName: { ...signature('hipGetErrorName', 'int'), result: 'str' as const },
  errorText: { ...signature('hipGetErrorString', 'int'), result: 'str' as const },
  properties: signature(['hipGetDevicePropertiesR0600', 'hipGetDeviceProperties'], 'void *', 'int'),
  takeLastError: signature('hipGetLastError'),
  setCurrent: signature('hipSetDevice', 'int'),
  copy: signature('hipMemcpyAsync', 'uint64_t', 'uint64_t', 'uint64_t', 'int', 'uint64_t'),
  updateInstance: signature('hipGraphExecUpdate', 'uint64_t', 'uint64_t', 'uint64_t *', 'int *'),
};

/** The code object manager, which does hiprtc's work. */
export const COMGR_FUNCTIONS = {
  countArchitectures: signature('amd_comgr_get_isa_count', 'uint64_t *'),
  nameArchitecture: signature('amd_comgr_get_isa_name', 'uint64_t', 'uint64_t *'),
};

/** The layout of the properties changes between releases, so they get ample room and are searched as text. */
export const HIP = { copyByAddress: 4, propertiesBytes: 8192, nameBytes: 256 } as const;

const ADVICE =
  'Install ROCm 6 or later (the package `rocm-hip-runtime`), or set ROCM_PATH to its folder. Check it with `rocminfo`.';

function* candidates(stem: string, majors = [7, 6]): Generator<string> {
  const file = new RegExp(`^${stem}\\.so(\\.\\d+)?$`);
  yield* inVariables(['ROCM_PATH', 'HIP_PATH', 'CONDA_PREFIX'], file);
  yield* [...majors.map((major) => `${stem}.so.${major}`), `${stem}.so`];
  for (const root of ['/opt/rocm', ...pathsBelow('/opt', /^rocm-/)]) yield* inInstallation(root, file);
  yield* inPython([/^(_rocm_sdk_core|torch)$/], file);
}

/**
 * The runtime is not loaded where it could find no card. Some builds bring a shared LLVM, which stays in the process and
 * then crashes Mesa's, so merely looking for `hip` would break `webgpu` and `opengl`.
 */
function* runtimes(): Generator<string> {
  const hasCard = ['/dev/kfd', '/dev/dxg'].some(existsSync);
  for (const path of candidates('libamdhip64')) {
    const needsCard = !isAbsolute(path) || pathsBelow(dirname(path), /^libhsa-runtime64/).length > 0;
    if (needsCard && !hasCard)
      throw new DeviceError(`The hip device found no AMD GPU, as there is no /dev/kfd.\n  ${ADVICE}`);
    yield path;
  }
}

function bindDriver(library: LibraryHandle): VendorApi {
  const api = bind(library, HIP_FUNCTIONS);
  return {
    describe: (status) => [...new Set([api.errorName(status), api.errorText(status)])].join(': '),
    architecture(device, check) {
      const properties = Buffer.alloc(HIP.propertiesBytes);
      check(api.properties(properties, device), 'describe the card');
      // Features such as `:xnack-` are left off. Code that names none loads in every mode of the card.
      const found = /gfx[0-9a-f]{3,}/.exec(properties.toString('latin1', HIP.nameBytes));
      if (!found) throw new DeviceError('The hip device could not tell the architecture of the card.');
      return found[0];
    },
    retain: (device) => ({ enter: () => api.setCurrent(device), release() {} }),
    takeLastError: api.takeLastError,
    copy: (to, from, bytes, stream) => api.copy(to, from, bytes, HIP.copyByAddress, stream),
    updateInstance: (instance, graph) =>
      api.updateInstance(instance, graph, new BigUint64Array(1), new Int32Array(1)) === 0,
  };
}

function knownArchitectures(hiprtc: LoadedLibrary): string[] {
  const problems: string[] = [];
  const beside = siblings(hiprtc, 'hiprtcCreateProgram', /^libamd_comgr\.so(\.\d+)?$/);
  const [comgr] = loadEach([...beside, 'libamd_comgr.so.3', 'libamd_comgr.so.2'], problems);
  if (!comgr) throw new Error(problems[0] ?? 'libamd_comgr is missing');
  const api = bind(comgr.handle, COMGR_FUNCTIONS);
  const out = new BigUint64Array(1);
  api.countArchitectures(out);
  return Array.from({ length: Number(out[0]) }, (_, index) =>
    api.nameArchitecture(index, out) === 0 ? koffi.decode.string(out[0]).split('--')[1] : '',
  );
}

function prepare(library: LoadedLibrary, architecture: string): Toolchain {
  const api = bind(library.handle, compilerFunctions('hiprtc', 'Code'));
  // hiprtc aborts the process when it is given any other.
  if (!knownArchitectures(library).includes(architecture))
    throw new Error(`this release does not know ${architecture}`);
  return {
    api,
    name: 'hiprtc',
    options: [
      `--offload-arch=${architecture}`,
      '-O3',
      '-std=c++17',
      '-ffp-contract=off',
      '-fno-gpu-flush-denormals-to-zero',
      '-fhip-fp32-correctly-rounded-divide-sqrt',
      // Unsafe only on fine-grained memory, and no block is that.
      '-munsafe-fp-atomics',
      '-w',
    ],
    intermediate: false,
  };
}

export const AMD: Vendor = {
  name: 'hip',
  maker: 'AMD',
  gpu: AMD_CARD,
  attributes: {
    wave: 87,
    groupSize: 56,
    groups: 29,
    groupBytes: 74,
    multiprocessors: 63,
    threadsPerMultiprocessor: 57,
    textureAlignment: 81,
    pitchAlignment: 82,
    textureWidth: 43,
    textureHeight: 44,
    texturePitch: 58,
  },
  features: { textures: [10_014] },
  threads: 2 ** 32 - 1,
  // Host blocks are coarse-grained, so that every atomic works on them. The host then sees what a kernel wrote there
  // only after an event that releases to the whole system.
  hostFlags: 0x8000_0000,
  eventFlags: 0x8000_0000,
  queuedGraphsAreSafe: false,
  driver: {
    title: "AMD's HIP runtime (libamdhip64)",
    advice: ADVICE,
    candidates: runtimes,
    bind: bindDriver,
    versionName: (version) => `HIP ${Math.floor(version / 1e7)}.${Math.floor(version / 1e5) % 100}`,
  },
  compiler: {
    title: "AMD's run-time compiler (libhiprtc)",
    candidates: () => candidates('libhiprtc'),
    advice: () => ADVICE,
    prepare,
  },
  blas: { name: 'rocBLAS', candidates: () => candidates('librocblas', [5, 4]) },
  runs: (architecture) => [architecture],
  // The MI300 and its successors have no image instructions.
  hasTextures: (architecture) => !/^gfx(9[45]|125)/.test(architecture),
  // The runtime refuses a texture that is as large as the extents that it reports.
  textureLimits: (ask) => ({
    width: ask('textureWidth') - 1,
    height: ask('textureHeight') - 1,
    pitch: ask('texturePitch') >>> 0,
  }),
  atomicSums: () => COMMON.atomicSums,
};
