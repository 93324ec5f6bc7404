/** CUDA's driver API and NVRTC. */
import { koffi, type LibraryHandle } from '../koffi.ts';
import { attempt } from '../cache/cache.ts';
import { type LoadedLibrary, loadPinned, pathsBelow, siblings } from '../libraries.ts';
import { compilerFunctions, driverFunctions } from './functions.ts';
import { bindSharing } from './nvidia-sharing.ts';
import { inInstallation, inPython, inVariables } from './search.ts';
import { bind, signature } from './signatures.ts';
import { COMMON, NVIDIA_CARD } from './typical.ts';
import type { Toolchain, Vendor, VendorApi } from './vendor.ts';

export const CUDA_FUNCTIONS = {
  errorName: signature('cuGetErrorName', 'int', 'uint64_t *'),
  errorText: signature('cuGetErrorString', 'int', 'uint64_t *'),
  retain: signature('cuDevicePrimaryCtxRetain', 'uint64_t *', 'int'),
  release: signature('cuDevicePrimaryCtxRelease_v2', 'int'),
  setCurrent: signature('cuCtxSetCurrent', 'uint64_t'),
  getAttribute: driverFunctions('cuda').getAttribute,
  copy: signature('cuMemcpyAsync', 'uint64_t', 'uint64_t', 'uint64_t', 'uint64_t'),
  updateInstance: signature('cuGraphExecUpdate_v2', 'uint64_t', 'uint64_t', 'void *'),
};

export const NVRTC_FUNCTIONS = {
  version: signature('nvrtcVersion', 'int *', 'int *'),
  countArchitectures: signature('nvrtcGetNumSupportedArchs', 'int *'),
  listArchitectures: signature('nvrtcGetSupportedArchs', 'int *'),
};

export const CUDA = { capabilityMajor: 75, capabilityMinor: 76, updateResultBytes: 24 } as const;

const VARIABLES = ['CUDA_PATH', 'CUDA_HOME'];

/** Where a library of the toolkit may be. `wheel` is its folder among pip's. */
function* inToolkits(stem: string, versions: readonly string[], wheel: string): Generator<string> {
  const file = new RegExp(`^${stem}\\.so\\.\\d+(\\.\\d)?$`);
  yield* inVariables([...VARIABLES, 'CONDA_PREFIX'], file);
  yield* [...versions.map((version) => `${stem}.so.${version}`), `${stem}.so`];
  for (const root of [...pathsBelow('/usr/local', /^cuda/), '/opt/cuda']) yield* inInstallation(root, file);
  yield* inPython(['nvidia', new RegExp(`^(${wheel}|cu\\d+)$`)], file);
}

const majorOf = (driverVersion: number): number => Math.floor(driverVersion / 1000);
const capabilityOf = (architecture: string): number => Number(architecture.split('_')[1]);

function bindDriver(library: LibraryHandle): VendorApi {
  const api = bind(library, CUDA_FUNCTIONS);
  const out = new BigUint64Array(1);
  return {
    describe(status) {
      const parts = [api.errorName, api.errorText].map(
        (ask) => ask(status, out) === 0 && koffi.decode.string(out[0]),
      );
      return parts.filter(Boolean).join(': ') || `error ${status}`;
    },
    architecture(device, check) {
      const [major, minor] = [CUDA.capabilityMajor, CUDA.capabilityMinor].map((attribute) => {
        const value = new Int32Array(1);
        check(api.getAttribute(value, attribute, device), 'describe the card');
        return value[0];
      });
      return `sm_${major}${minor}`;
    },
    retain(device, check) {
      check(api.retain(out, device), 'start');
      const [context] = out;
      return { enter: () => api.setCurrent(context), release: () => api.release(device) };
    },
    copy: api.copy,
    sharing: bindSharing(library),
    updateInstance: (instance, graph) =>
      api.updateInstance(instance, graph, new BigUint64Array(CUDA.updateResultBytes / 8)) === 0,
  };
}

function prepare(library: LoadedLibrary, architecture: string, driverVersion: number): Toolchain {
  const api = bind(library.handle, NVRTC_FUNCTIONS);
  const [major, minor, count] = [0, 0, 0].map(() => new Int32Array(1));
  api.version(major, minor);
  const name = `NVRTC ${major[0]}.${minor[0]}`;
  // A cubin loads on any driver of its major version, or a later one.
  if (major[0] > majorOf(driverVersion)) throw new Error(`${name} is newer than the driver`);

  api.countArchitectures(count);
  const known = new Int32Array(count[0]);
  api.listArchitectures(known);
  const capability = capabilityOf(architecture);
  const nearest = Math.max(0, ...known.filter((one) => one <= capability));
  if (nearest === 0) throw new Error(`${name} no longer compiles for ${architecture}`);
  const intermediate = nearest < capability || architecture.startsWith('compute_');

  // NVRTC opens this by its bare name, which the loader does not find in some of pip's packages.
  for (const path of siblings(library, 'nvrtcVersion', /^libnvrtc-builtins\.so\.\d+\.\d+$/)) {
    if (path.endsWith(`.${major[0]}.${minor[0]}`)) attempt(() => loadPinned(path));
  }
  return {
    api: bind(library.handle, compilerFunctions('nvrtc', intermediate ? 'PTX' : 'CUBIN')),
    name: intermediate ? `${name} through PTX` : name,
    options: [
      `--gpu-architecture=${intermediate ? `compute_${nearest}` : architecture}`,
      '--std=c++17',
      '--fmad=false',
      '--ftz=false',
      '--prec-div=true',
      '--prec-sqrt=true',
      '--disable-warnings',
    ],
    intermediate,
  };
}

export const NVIDIA: Vendor = {
  name: 'cuda',
  maker: 'NVIDIA',
  gpu: NVIDIA_CARD,
  attributes: {
    wave: 10,
    groupSize: 1,
    groups: 5,
    groupBytes: 8,
    multiprocessors: 16,
    threadsPerMultiprocessor: 39,
    textureAlignment: 14,
    pitchAlignment: 51,
    textureWidth: 70,
    textureHeight: 71,
    texturePitch: 72,
  },
  features: { textures: [], exportedDescriptors: [102, 103], timelines: [114] },
  threads: Infinity,
  eventFlags: 0,
  hostFlags: 0,
  queuedGraphsAreSafe: true,
  driver: {
    title: "NVIDIA's driver (libcuda.so.1)",
    advice:
      "Install NVIDIA's driver, version 525 or later, and check it with `nvidia-smi`. A container needs `--gpus all`.",
    *candidates() {
      yield* inVariables(VARIABLES, /^libcuda\.so\.1$/);
      yield 'libcuda.so.1';
      for (const folder of ['/usr/lib/wsl/lib', '/usr/local/nvidia/lib64', '/run/opengl-driver/lib'])
        yield* pathsBelow(folder, 'libcuda.so.1');
    },
    bind: bindDriver,
    versionName: (version) => `CUDA ${majorOf(version)}.${(version % 1000) / 10}`,
  },
  compiler: {
    title: "NVIDIA's run-time compiler (libnvrtc)",
    candidates: () => inToolkits('libnvrtc', ['13', '12', '11.2'], 'cuda_nvrtc'),
    advice(architecture, driverVersion) {
      // NVRTC 13 dropped the cards before Turing.
      const major =
        capabilityOf(architecture) < 75 || driverVersion === Infinity ? 12 : majorOf(driverVersion);
      const wheel = major > 12 ? `"nvidia-cuda-nvrtc==${major}.*"` : `nvidia-cuda-nvrtc-cu${major}`;
      return `Install it with \`pip install ${wheel}\` or \`conda install -c conda-forge cuda-nvrtc=${major}\`, or set CUDA_PATH to a CUDA toolkit.`;
    },
    prepare,
  },
  blas: { name: 'cuBLAS', candidates: () => inToolkits('libcublas', ['13', '12', '11'], 'cublas') },
  runs(architecture) {
    const own = capabilityOf(architecture);
    const earlier = Array.from({ length: own }, (_, n) => own - n);
    // A cubin loads on the later cards of its major version, and PTX on every later card.
    return [
      ...earlier.slice(0, (own % 10) + 1).map((one) => `sm_${one}`),
      ...earlier.map((one) => `compute_${one}`),
    ];
  },
  hasTextures: () => true,
  textureLimits: (ask) => ({
    width: ask('textureWidth'),
    height: ask('textureHeight'),
    pitch: ask('texturePitch'),
  }),
  atomicSums: (architecture) =>
    COMMON.atomicSums.filter((element) => element !== 'f64' || capabilityOf(architecture) >= 60),
};
