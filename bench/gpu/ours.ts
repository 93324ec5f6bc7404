/** isokernel on device arrays, timed as the peers are: by two events around a batch of launches. */
import { type Device, type DeviceArray, kernel } from 'isokernel';
import { OpenDevice } from '../../src/runtime/device.ts';
import type { Argument } from '../case.ts';
import { type Contender, OURS } from '../contenders/contender.ts';
import type { GpuCase } from './cases.ts';

/** The profiler would put events between the launches too, so this asks the driver's queue for its own. */
async function milliseconds(device: Device, launch: () => void, repeats: number): Promise<number> {
  const batch = (): void => {
    for (let repeat = 0; repeat < repeats; repeat++) launch();
  };
  if (!device.capabilities.clock) {
    const start = performance.now();
    batch();
    await device.sync();
    return performance.now() - start;
  }
  const { queue } = OpenDevice.engineOf(device)!.stream;
  // The device is then busy when the first event is queued, so the host's delay is not timed.
  launch();
  const start = queue.fence(true);
  batch();
  const end = queue.fence(true);
  try {
    await Promise.all([device.sync(), start.wait(), end.wait()]);
    const from = start.nanoseconds!();
    return (end.nanoseconds!() - from) / 1e6;
  } finally {
    start.release();
    end.release();
  }
}

export function oursOn(device: Device): Contender {
  let held: (number | DeviceArray)[] = [];
  const close = (): void => held.forEach((one) => typeof one === 'number' || one.free());
  const clock = device.capabilities.clock ? '' : ", by the host's clock";
  return {
    name: OURS,
    description: `enqueue on ${device.name}, bounds safety on${clock}`,
    has: () => true,
    close,
    async prepare({ body, precision, enqueue }: GpuCase, inputs) {
      close();
      const args = (held = inputs.map((input) => (typeof input === 'number' ? input : device.from(input))));
      const compiled = kernel(body as (...args: unknown[]) => unknown, { precision }).on(device);
      const launch = enqueue ?? compiled.enqueue;
      const result = enqueue ? enqueue(...args) : await compiled(...args);
      const after = await Promise.all(args.map((one) => (typeof one === 'number' ? one : one.read())));
      return {
        outcome: { args: after as Argument[], result: typeof result === 'number' ? result : undefined },
        async time(repeats, batches) {
          let best = Infinity;
          for (let count = 0; count < batches; count++)
            best = Math.min(best, await milliseconds(device, () => launch(...args), repeats));
          if (!(best > 0)) throw new Error("The device's clock did not move.");
          return best / repeats;
        },
      };
    },
  };
}
