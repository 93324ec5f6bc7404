/** isokernel on the `wasm` device: on its own arrays, and on host arrays, which each launch copies. */
import { type DeviceArray, kernel, openDevice } from 'isokernel';
import type { Argument, Case } from '../case.ts';
import { type Contender, WASM } from './contender.ts';
import { blocking, local, timing } from './node.ts';

export async function startWasm(): Promise<Contender[]> {
  const device = await openDevice('wasm');
  const compile = ({ body, precision }: Case) => kernel(body, { precision }).on(device).sync;
  let held: (number | DeviceArray)[] = [];
  const resident: Contender = {
    name: WASM,
    description: `k.sync on device arrays, ${device.description}, bounds safety on`,
    has: ({ arrange }) => !arrange,
    async prepare(benchmark, inputs) {
      for (const one of held) if (typeof one !== 'number') one.free();
      const args = (held = inputs.map((input) => (typeof input === 'number' ? input : device.from(input))));
      const call = compile(benchmark);
      const result = call(...args);
      const after = await Promise.all(args.map((one) => (typeof one === 'number' ? one : one.read())));
      return {
        outcome: { args: after as Argument[], result: typeof result === 'number' ? result : undefined },
        time: timing((repeats) => blocking(call, args, repeats)),
      };
    },
    close: () => void device.close(),
  };
  return [resident, local(`${WASM}, host`, 'the same on typed arrays, copied in and out', blocking, compile)];
}
