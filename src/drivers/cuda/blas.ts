/** cuBLAS or rocBLAS on one card. Both store by columns, so a matrix that is stored by rows is its transpose to them. */
import type { Blas, BlasArray, BlasCall, BlasMatrix } from '../../device/blas.ts';
import type { Queue } from '../../device/queue.ts';
import { DeviceError } from '../../diagnostics/errors.ts';
import type { LibraryHandle } from '../koffi.ts';
import { blasConstants, blasFunctions, GEMM, typedFunctions } from './blas-functions.ts';
import type { Card } from './card.ts';
import type { VendorName } from './functions.ts';
import { addressOf } from './memory.ts';
import { missing, usable } from './missing.ts';
import type { StreamQueue } from './queue.ts';
import { bind, type Bound, type Handle } from './signatures.ts';

type CallOf<Routine> = Extract<BlasCall<BlasArray>, { routine: Routine }>;
type Gemm = Bound<typeof GEMM.cuda>['gemm'];

function bindGemm(vendor: VendorName, library: LibraryHandle): Gemm {
  if (vendor === 'cuda') return bind(library, GEMM.cuda).gemm;
  const gemm = bind(library, GEMM.hip).gemm as (...values: unknown[]) => number;
  // The last seven are the addend's four, which serve again for the result, and three options.
  return (...values) => gemm(...values.slice(0, -3), ...values.slice(-7), 0, 0);
}

const bindAll = (vendor: VendorName, library: LibraryHandle) => ({
  ...bind(library, blasFunctions(vendor)),
  gemm: bindGemm(vendor, library),
  f32: bind(library, typedFunctions(vendor, 'f32')),
  f64: bind(library, typedFunctions(vendor, 'f64')),
});

const startOf = ({ block, bytes }: BlasArray, start = 0): Handle => addressOf(block, start * bytes);
const precisionOf = ({ type }: BlasArray): 'f32' | 'f64' => (type === 'f64' ? 'f64' : 'f32');
const scalarFor = ({ type }: BlasArray, value: number): ArrayBufferView =>
  (type === 'f64' ? Float64Array : Float32Array).of(value);

class CardBlas implements Blas {
  readonly name: string;
  readonly #card: Card;
  readonly #api: ReturnType<typeof bindAll>;
  readonly #constants: ReturnType<typeof blasConstants>;
  /** A handle has a workspace, so streams cannot share one. */
  readonly #handles = new WeakMap<Queue, Handle>();

  /** Throws if the library cannot serve the card or the driver. */
  constructor(card: Card, library: LibraryHandle) {
    this.name = card.vendor.blas.name;
    this.#card = card;
    this.#api = bindAll(card.vendor.name, library);
    this.#constants = blasConstants(card.vendor.name);
    this.#api.destroy(this.#create());
  }

  issue(queue: StreamQueue, call: BlasCall<BlasArray>): void {
    queue.later((stream) => {
      const handle = this.#handleOf(queue, stream);
      this.#card.enter();
      this.#check(this.#call(handle, call), `run ${call.routine}`);
    });
  }

  #check(status: number, action: string): void {
    if (status !== 0)
      throw new DeviceError(
        `${this.name} could not ${action} (${this.#api.describe(status)}).\n  With ISOKERNEL_BLAS=off, the portable kernels run in its place.`,
      );
  }

  #create(): Handle {
    const out = new BigUint64Array(1);
    this.#card.enter();
    this.#check(this.#api.create(out), 'start');
    return out[0];
  }

  #handleOf(queue: StreamQueue, stream: Handle): Handle {
    const api = this.#api;
    if (!this.#handles.has(queue)) {
      const handle = this.#create();
      queue.whenClosing(() => (this.#card.enter(), api.destroy(handle)));
      this.#check(api.setStream(handle, stream) || api.setMode(handle, this.#constants.carefulMode), 'start');
      this.#handles.set(queue, handle);
    }
    return this.#handles.get(queue)!;
  }

  #call(handle: Handle, call: BlasCall<BlasArray>): number {
    if (call.routine === 'gemm') return this.#gemm(handle, call);
    if (call.routine === 'trsm') return this.#trsm(handle, call);
    const { length, x } = call;
    const { axpy, scale, dot } = this.#api[precisionOf(x)];
    if (call.routine === 'axpy')
      return axpy(handle, length, scalarFor(x, call.alpha), startOf(x), 1, startOf(call.y), 1);
    if (call.routine === 'scale') return scale(handle, length, scalarFor(x, call.alpha), startOf(x), 1);
    // A result on the host would block until it is there.
    const { setPointerMode } = this.#api;
    const status =
      setPointerMode(handle, this.#constants.scalarsOnDevice) ||
      dot(handle, length, startOf(x), 1, startOf(call.y), 1, startOf(call.out));
    return setPointerMode(handle, this.#constants.scalarsOnHost) || status;
  }

  #matrix({ data, start, lead, step }: BlasMatrix<BlasArray>): [Handle, number, number, number] {
    return [startOf(data, start), this.#constants[data.type], lead, step];
  }

  /** Asks for the transpose of the result, which is that of `b` times that of `a`. */
  #gemm(handle: Handle, { count, m, n, k, alpha, beta, a, b, out }: CallOf<'gemm'>): number {
    const { plain, transposed, computeF32, computeF64, defaultAlgorithm } = this.#constants;
    const [first, second] = [b, a].map(({ order }) => (order === 'rows' ? plain : transposed));
    // prettier-ignore
    return this.#api.gemm(
      handle, first, second, n, m, k,
      scalarFor(out.data, alpha), ...this.#matrix(b), ...this.#matrix(a), scalarFor(out.data, beta), ...this.#matrix(out),
      count, out.data.type === 'f64' ? computeF64 : computeF32, defaultAlgorithm,
    );
  }

  /** If `x` is stored by rows, asks for the transposed system, which has the triangle on the right. */
  #trsm(handle: Handle, { size, columns, upper, unitDiagonal, triangle, x }: CallOf<'trsm'>): number {
    const constants = this.#constants;
    const [side, m, n] =
      x.order === 'rows' ? [constants.right, columns, size] : [constants.left, size, columns];
    // prettier-ignore
    return this.#api[precisionOf(x.data)].trsm(
      handle, side,
      upper === (triangle.order === 'columns') ? constants.upper : constants.lower,
      triangle.order === x.order ? constants.plain : constants.transposed,
      unitDiagonal ? constants.unitDiagonal : constants.storedDiagonal,
      m, n, scalarFor(x.data, 1), startOf(triangle.data, triangle.start), triangle.lead, startOf(x.data, x.start), x.lead,
    );
  }
}

/** The first library that works. `ISOKERNEL_BLAS` names the one to use, or is `off`. */
export function findBlas(card: Card): Blas | undefined {
  const { name, blas } = card.vendor;
  const asked = process.env.ISOKERNEL_BLAS;
  if (asked === 'off') return undefined;
  const problems: string[] = [];
  const [found] = usable(
    asked ? [asked] : blas.candidates(),
    problems,
    ({ handle }) => new CardBlas(card, handle),
  );
  if (asked && !found)
    throw missing(
      name,
      `the ${blas.name} at ${asked}`,
      problems,
      'Set ISOKERNEL_BLAS to its path or to `off`, or unset it.',
    );
  return found;
}
