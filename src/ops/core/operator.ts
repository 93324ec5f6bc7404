/** Gives an operator's plan the four ways in which a kernel is called. */
import { defaultDevice, type Device, DeviceError } from 'isokernel';
import { Call, Later } from './call.ts';
import { isDeviceArray, Tensor } from './tensor.ts';
import type { Mode } from './types.ts';

/** Checks the arguments and launches the kernels. It gives a `Tensor`, a `Later`, or an object of those. */
export type Plan = (call: Call, ...args: never[]) => unknown;

/** The device of the first device array among some arguments and their fields. */
function deviceIn(values: readonly unknown[], depth: number): Device | undefined {
  for (const value of values) {
    if (typeof value !== 'object' || value === null || ArrayBuffer.isView(value)) continue;
    if (Array.isArray(value) && typeof value[0] !== 'object') continue;
    const device = isDeviceArray(value)
      ? value.device
      : depth > 0 && deviceIn(Object.values(value), depth - 1);
    if (device) return device;
  }
  return undefined;
}

function resolve(result: unknown): unknown {
  if (result instanceof Tensor) return result.own;
  if (result instanceof Later) return result.get();
  if (typeof result !== 'object' || result === null) return result;
  return Object.fromEntries(Object.entries(result).map(([key, value]) => [key, resolve(value)]));
}

async function resolveAfter(wait: Promise<unknown>, call: Call, result: unknown): Promise<unknown> {
  try {
    await wait;
    return resolve(result);
  } catch (error) {
    throw call.abandon(error);
  }
}

function run(call: Call, plan: Plan, args: readonly unknown[]): unknown {
  try {
    const result = plan(call, ...(args as never[]));
    const wait = call.finish();
    return wait ? resolveAfter(wait, call, result) : resolve(result);
  } catch (error) {
    throw call.abandon(error);
  } finally {
    call.freeScratch();
  }
}

function pin(name: string, plan: Plan, pins: WeakMap<Device, object>, pinned?: Device): object {
  function start(mode: Mode, args: readonly unknown[]): unknown {
    const found = deviceIn(args, 2);
    const device = pinned ?? found ?? defaultDevice();
    if (!(device instanceof Promise)) return run(new Call(name, device, mode, !!found), plan, args);
    if (mode === 'await') return device.then(() => start(mode, args));
    device.catch(() => {});
    throw new DeviceError(`The default device cannot block. Write \`await ${name}(...)\`.`);
  }
  return Object.assign(async (...args: unknown[]) => start('await', args), {
    sync: (...args: unknown[]) => start('sync', args),
    enqueue: (...args: unknown[]) => start('enqueue', args),
    on(device: Device) {
      if (!device?.capabilities)
        throw new TypeError(`\`on\` needs a device: \`${name}.on(await openDevice(name))\`.`);
      if (!pins.has(device)) pins.set(device, pin(name, plan, pins, device));
      return pins.get(device);
    },
  });
}

/** The type of the constant that it is assigned to says how it is called. */
export const operator = <Signatures>(name: string, plan: Plan): Signatures =>
  pin(name, plan, new WeakMap()) as Signatures;
