/** The functions of EGL and OpenGL. EGL's addresses hold for every context. */
import { koffi, type LibraryHandle } from '../koffi.ts';
import { DeviceError } from '../../diagnostics/errors.ts';
import { loadEach } from '../libraries.ts';

const POINTER = 'void *';

/** The result's type, then the parameters'. */
const SIGNATURES = {
  eglGetError: ['int'],
  eglQueryString: ['str', POINTER, 'int'],
  eglQueryDevicesEXT: ['uint', 'int', POINTER, POINTER],
  eglQueryDeviceStringEXT: ['str', POINTER, 'int'],
  eglGetPlatformDisplayEXT: [POINTER, 'uint', POINTER, POINTER],
  eglInitialize: ['uint', POINTER, POINTER, POINTER],
  eglBindAPI: ['uint', 'uint'],
  eglCreateContext: [POINTER, POINTER, POINTER, POINTER, POINTER],
  eglDestroyContext: ['uint', POINTER, POINTER],
  eglMakeCurrent: ['uint', POINTER, POINTER, POINTER, POINTER],
  eglGetCurrentContext: [POINTER],
  eglCreateSyncKHR: [POINTER, POINTER, 'uint', POINTER],
  eglClientWaitSyncKHR: ['int', POINTER, POINTER, 'int', 'uint64'],
  eglDestroySyncKHR: ['uint', POINTER, POINTER],

  glGetError: ['uint'],
  glGetGraphicsResetStatusARB: ['uint'],
  glGetString: ['str', 'uint'],
  glGetStringi: ['str', 'uint', 'uint'],
  glGetInteger64v: ['void', 'uint', POINTER],
  glGetInteger64i_v: ['void', 'uint', 'uint', POINTER],
  glFlush: ['void'],
  glMemoryBarrier: ['void', 'uint'],

  glGenBuffers: ['void', 'int', POINTER],
  glDeleteBuffers: ['void', 'int', POINTER],
  glBindBuffer: ['void', 'uint', 'uint'],
  glBindBufferRange: ['void', 'uint', 'uint', 'uint', 'intptr', 'intptr'],
  glBufferStorage: ['void', 'uint', 'intptr', POINTER, 'uint'],
  glMapBufferRange: [POINTER, 'uint', 'intptr', 'intptr', 'uint'],
  glBufferSubData: ['void', 'uint', 'intptr', 'intptr', POINTER],
  glGetBufferSubData: ['void', 'uint', 'intptr', 'intptr', POINTER],
  glCopyBufferSubData: ['void', 'uint', 'uint', 'intptr', 'intptr', 'intptr'],
  glClearBufferSubData: ['void', 'uint', 'uint', 'intptr', 'intptr', 'uint', 'uint', POINTER],

  glCreateShaderProgramv: ['uint', 'uint', 'int', 'const char **'],
  glGetProgramiv: ['void', 'uint', 'uint', POINTER],
  glGetProgramInfoLog: ['void', 'uint', 'int', POINTER, POINTER],
  glGetUniformLocation: ['int', 'uint', 'str'],
  glDeleteProgram: ['void', 'uint'],
  glUseProgram: ['void', 'uint'],
  glUniform4uiv: ['void', 'int', 'int', POINTER],
  glDispatchCompute: ['void', 'uint', 'uint', 'uint'],

  glGenQueries: ['void', 'int', POINTER],
  glDeleteQueries: ['void', 'int', POINTER],
  glQueryCounter: ['void', 'uint', 'uint'],
  glGetQueryiv: ['void', 'uint', 'uint', POINTER],
  glGetQueryObjectui64v: ['void', 'uint', 'uint', POINTER],

  glCreateMemoryObjectsEXT: ['void', 'int', POINTER],
  glDeleteMemoryObjectsEXT: ['void', 'int', POINTER],
  glMemoryObjectParameterivEXT: ['void', 'uint', 'uint', POINTER],
  glImportMemoryFdEXT: ['void', 'uint', 'uint64', 'uint', 'int'],
  glBufferStorageMemEXT: ['void', 'uint', 'intptr', 'uint', 'uint64'],
  glGenSemaphoresEXT: ['void', 'int', POINTER],
  glDeleteSemaphoresEXT: ['void', 'int', POINTER],
  glImportSemaphoreFdEXT: ['void', 'uint', 'uint', 'int'],
  glWaitSemaphoreEXT: ['void', 'uint', 'uint', POINTER, 'uint', POINTER, POINTER],
  glSignalSemaphoreEXT: ['void', 'uint', 'uint', POINTER, 'uint', POINTER, POINTER],
} as const;

export type Api = Readonly<Record<keyof typeof SIGNATURES, ReturnType<LibraryHandle['func']>>>;

export const INSTALL =
  "Install your card's driver with EGL (`apt install libegl1`, and `libegl-mesa0` for AMD and Intel). With no card, conda-forge's `mesa-llvmpipe` runs on the CPU; see docs/opengl.md.";

function bind(): Api {
  if (process.platform !== 'linux') {
    throw new DeviceError(
      'The opengl device needs EGL and compute shaders, which only Linux offers together.',
    );
  }
  const problems: string[] = [];
  const [library] = loadEach(['libEGL.so.1'], problems);
  if (!library)
    throw new DeviceError(['The opengl device needs libEGL.so.1.', ...problems, INSTALL].join('\n  '));
  const addressOf = library.handle.func('void *eglGetProcAddress(const char *)');
  const functions = Object.entries(SIGNATURES).map(([name, [result, ...parameters]]) => {
    const address = addressOf(name);
    // These are called only where the context lists their extension.
    if (!address && /^gl.*EXT$/.test(name)) return [name, undefined];
    if (!address) throw new DeviceError(`EGL has no driver that offers ${name}.\n  ${INSTALL}`);
    return [name, koffi.decode(address, koffi.proto(result, parameters))];
  });
  return Object.fromEntries(functions) as Api;
}

let bound: Api | undefined;
export const loadApi = (): Api => (bound ??= bind());
