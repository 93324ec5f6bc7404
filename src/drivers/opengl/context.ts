/** One OpenGL context: making it current, its errors, and the barriers that it owes. */
import { DeviceError } from '../../diagnostics/errors.ts';
import { type Api, INSTALL } from './api.ts';
import { EGL, GL } from './constants.ts';

const DISPLAY_EXTENSIONS = ['EGL_KHR_no_config_context', 'EGL_KHR_surfaceless_context', 'EGL_KHR_fence_sync'];
const CORE_4_3 = [
  EGL.CONTEXT_MAJOR_VERSION, 4,
  EGL.CONTEXT_MINOR_VERSION, 3,
  EGL.CONTEXT_OPENGL_PROFILE_MASK, EGL.CONTEXT_OPENGL_CORE_PROFILE_BIT,
]; // prettier-ignore
const TELL_OF_RESETS = [EGL.CONTEXT_OPENGL_RESET_NOTIFICATION_STRATEGY, EGL.LOSE_CONTEXT_ON_RESET];

const ERRORS = ['INVALID_ENUM', 'INVALID_VALUE', 'INVALID_OPERATION', 'OUT_OF_MEMORY'] as const;
const NO_ERRORS: readonly number[] = [];
const EVERY_BARRIER =
  GL.SHADER_STORAGE_BARRIER_BIT | GL.BUFFER_UPDATE_BARRIER_BIT | GL.CLIENT_MAPPED_BUFFER_BARRIER_BIT;

function createContext(api: Api, display: bigint): bigint {
  const offered = (api.eglQueryString(display, EGL.EXTENSIONS) ?? '').split(' ');
  const missing = DISPLAY_EXTENSIONS.filter((name) => !offered.includes(name));
  if (missing.length > 0)
    throw new DeviceError(`This EGL driver lacks ${missing.join(' and ')}.\n  ${INSTALL}`);
  api.eglBindAPI(EGL.OPENGL_API);
  const create = (attributes: readonly number[]): bigint | null =>
    api.eglCreateContext(display, null, null, Int32Array.of(...attributes, EGL.NONE));
  const handle = create([...CORE_4_3, ...TELL_OF_RESETS]) ?? create(CORE_4_3);
  if (!handle)
    throw new DeviceError(`This driver has no OpenGL 4.3, which compute shaders need.\n  ${INSTALL}`);
  return handle;
}

export class Context {
  readonly api: Api;
  readonly display: bigint;
  readonly extensions: ReadonlySet<string>;
  readonly #handle: bigint;
  /** Why nothing more can be done with it. */
  #ended: string | undefined;
  #destroyed = false;
  /** The kinds of access that do not yet see what the latest dispatch wrote. */
  #owed = 0;
  #flush: 'done' | 'scheduled' | 'needed' = 'done';

  constructor(api: Api, display: bigint) {
    this.api = api;
    this.display = display;
    this.#handle = createContext(api, display);
    const count = this.integer(GL.NUM_EXTENSIONS);
    this.extensions = new Set(Array.from({ length: count }, (_, n) => api.glGetStringi(GL.EXTENSIONS, n)));
  }

  get usable(): boolean {
    return this.#ended === undefined;
  }

  /** Makes it current. EGL is asked each time, as another device or library may have run on this thread since. */
  enter(): Api {
    const { api } = this;
    if (this.#ended) throw new DeviceError(this.#ended);
    if (api.eglGetCurrentContext() === this.#handle) return api;
    api.eglBindAPI(EGL.OPENGL_API);
    if (!api.eglMakeCurrent(this.display, null, null, this.#handle)) throw this.eglFailure('use its context');
    return api;
  }

  /** Enters, and lets one kind of access see what the dispatches so far wrote. */
  enterFor(barrier: number): Api {
    const api = this.enter();
    if (this.#owed & barrier) api.glMemoryBarrier(barrier);
    this.#owed &= ~barrier;
    return api;
  }

  dispatched(): void {
    this.#owed = EVERY_BARRIER;
    this.flushSoon();
  }

  /** Submitting costs a system call, so the first command of a run goes at once and the rest go together. */
  flushSoon(): void {
    if (this.#flush !== 'done') {
      this.#flush = 'needed';
      return;
    }
    this.api.glFlush();
    this.#flush = 'scheduled';
    queueMicrotask(() => {
      if (this.#flush === 'needed' && this.usable) this.enter().glFlush();
      this.#flush = 'done';
    });
  }

  integer(name: number, index?: number): number {
    const value = new BigInt64Array(1);
    if (index === undefined) this.enter().glGetInteger64v(name, value);
    else this.enter().glGetInteger64i_v(name, index, value);
    return Number(value[0]);
  }

  /**
   * The errors of the calls since the last look, in any order. A driver may have a flag for each kind, and one that stayed
   * set would be blamed on a later call. Throws after a reset.
   */
  takeErrors(): readonly number[] {
    const first: number = this.api.glGetError();
    if (first === GL.NO_ERROR) return NO_ERRORS;
    const codes = [first, ...ERRORS.map((): number => this.api.glGetError())];
    this.checkForReset(codes.includes(GL.CONTEXT_LOST));
    return codes.filter((code) => code !== GL.NO_ERROR);
  }

  /** Throws if the calls since the last check failed. Gives false if it was only with the error that is `expected`. */
  check(action: string, expected?: number): boolean {
    const codes = this.takeErrors();
    if (codes.length === 0) return true;
    const code = codes.find((one) => one !== expected);
    if (code === undefined) return false;
    const name = ERRORS.find((error) => GL[error] === code);
    throw new DeviceError(`The opengl device could not ${action}: ${name ? `GL_${name}` : `error ${code}`}.`);
  }

  /** A reset signals every fence, whatever became of the work before it. */
  checkForReset(known = false): void {
    const status = this.extensions.has('GL_ARB_robustness')
      ? this.enter().glGetGraphicsResetStatusARB()
      : GL.NO_ERROR;
    if (status === GL.NO_ERROR && !known) return;
    const cause = status === GL.GUILTY_CONTEXT_RESET ? ', perhaps because a kernel ran for too long' : '';
    this.#ended = `The opengl device was reset${cause}. Its arrays are lost: close it and open it again.`;
    throw new DeviceError(this.#ended);
  }

  eglFailure(action: string): DeviceError {
    return new DeviceError(
      `The opengl device could not ${action}: EGL error 0x${this.api.eglGetError().toString(16)}.`,
    );
  }

  /** Takes its buffers and programs with it. */
  destroy(): void {
    const { api, display } = this;
    if (this.#destroyed) return;
    this.#destroyed = true;
    this.#ended = 'The opengl device is closed.';
    if (api.eglGetCurrentContext() === this.#handle) api.eglMakeCurrent(display, null, null, null);
    api.eglDestroyContext(display, this.#handle);
  }
}
