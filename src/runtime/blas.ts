/** Calls of a vendor's BLAS on device arrays, in order with the launches. */
import type { DeviceArray } from '../data/api.ts';
import { ArrayHandle } from '../data/array.ts';
import type { Blas, BlasArray, BlasCall, BlasMatrix } from '../device/blas.ts';
import { type Command, note, noting } from '../device/command.ts';
import type { Engine } from '../device/engine.ts';
import { DeviceError } from '../diagnostics/errors.ts';
import { type Device, OpenDevice } from './device.ts';

/** cuBLAS or rocBLAS, for one device. */
export interface VendorBlas {
  readonly name: string;
  /** Queues a call, or records it in a graph. Gives false, having done nothing, if the library does not take such a call. */
  enqueue(call: BlasCall<DeviceArray>): boolean;
}

/** An array of a call, and one more than the last element that the call reaches. That is NaN if BLAS cannot say it. */
type Reach = readonly [array: DeviceArray, end: number];

const isCount = (value: number, least = 0): boolean =>
  Number.isInteger(value) && value >= least && value < 2 ** 31;

function reachOf(
  { data, order, start, lead, step }: BlasMatrix<DeviceArray>,
  rows: number,
  columns: number,
  count = 1,
): Reach {
  const [lines, length] = order === 'rows' ? [rows, columns] : [columns, rows];
  const isRegular =
    [lines, length, count].every((one) => isCount(one, 1)) &&
    isCount(start) &&
    isCount(step) &&
    isCount(lead, length);
  return [data, isRegular ? start + (count - 1) * step + (lines - 1) * lead + length : NaN];
}

function reachesOf(call: BlasCall<DeviceArray>): Reach[] {
  if (call.routine === 'gemm') {
    const { a, b, out, m, n, k, count } = call;
    return [
      reachOf(a, m, k, count),
      reachOf(b, k, n, count),
      reachOf(out, out.order === 'rows' ? m : NaN, n, count),
    ];
  }
  if (call.routine === 'trsm')
    return [reachOf(call.triangle, call.size, call.size), reachOf(call.x, call.size, call.columns)];
  const end = isCount(call.length, 1) ? call.length : NaN;
  if (call.routine === 'scale') return [[call.x, end]];
  const pair: Reach[] = [[call.x, end], [call.y, end]]; // prettier-ignore
  return call.routine === 'dot' ? [...pair, [call.out, 1]] : pair;
}

function hasTypes({ routine }: BlasCall<unknown>, arrays: readonly DeviceArray[]): boolean {
  const names = arrays.map(({ type }) => 'name' in type && type.name).join();
  return /^(f32|f64)(,\1)*$/.test(names) || (routine === 'gemm' && /^f16,f16,f(16|32)$/.test(names));
}

function blockOf(array: ArrayHandle): BlasArray {
  const { allocation, codec } = ArrayHandle.require(array);
  return { block: allocation.block, type: codec.name as BlasArray['type'], bytes: codec.bytes };
}

/** The same call, on the blocks of its arrays. */
function onBlocks(call: BlasCall<DeviceArray>): BlasCall<BlasArray> {
  const entries = Object.entries(call).map(([key, value]: [string, unknown]) => {
    if (value instanceof ArrayHandle) return [key, blockOf(value)];
    const { data } = (value ?? {}) as { data?: unknown };
    return [key, data instanceof ArrayHandle ? { ...(value as object), data: blockOf(data) } : value];
  });
  return Object.fromEntries(entries);
}

/** It has no `parts`, so a graph that holds it is queued call by call: the libraries may allocate as they are called. */
function commandOf(
  engine: Engine,
  blas: Blas,
  call: BlasCall<DeviceArray>,
  reaches: readonly Reach[],
): Command {
  const operands = reaches.map(([array, end]) => {
    const contents = ArrayHandle.require(array as unknown as ArrayHandle);
    if (contents.engine !== engine)
      throw new DeviceError(`This ${blas.name} takes only the arrays of its own device.`);
    if (end > contents.size)
      throw new RangeError(
        `\`${call.routine}\` needs ${end} elements in an array that has ${contents.size}.`,
      );
    return contents;
  });
  const uses = operands.map((_, n) =>
    n === operands.length - 1 ? { name: 'out', written: true } : { name: 'input', written: false },
  );
  engine.screen?.(operands, uses);
  const settled = onBlocks(call);
  return {
    run: () =>
      engine.command((stream) => {
        operands.forEach(({ allocation }, n) => stream.use(allocation, uses[n].written));
        const end = engine.timer?.begin(stream, { name: `${blas.name} ${call.routine}`, kind: 'kernel' });
        blas.issue(stream.queue, settled);
        end?.();
      }),
  };
}

/**
 * cuBLAS on `cuda` and rocBLAS on `hip`, if it is installed. `isokernel/ops` calls it, and is the easier way to.
 *
 * @example
 * console.log(vendorBlas(device)?.name ?? 'portable kernels');
 */
export function vendorBlas(device: Device): VendorBlas | undefined {
  const engine = OpenDevice.engineOf(device);
  if (!engine) throw new TypeError('`vendorBlas` needs a device.');
  engine.requireOpen();
  const blas = engine.driver.blas?.();
  return (
    blas && {
      name: blas.name,
      enqueue(call) {
        const reaches = reachesOf(call);
        if (
          reaches.some(([, end]) => Number.isNaN(end)) ||
          !hasTypes(
            call,
            reaches.map(([array]) => array),
          )
        )
          return false;
        // A module that is being made holds only kernels.
        if (noting.isDry) return false;
        note(blas, 'blas');
        engine.perform(() => commandOf(engine, blas, call, reaches));
        return true;
      },
    }
  );
}
