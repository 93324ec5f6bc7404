/** Gives an operator's plan the four ways in which a kernel is called. */
import { defaultDevice, type Device, DeviceError } from 'isokernel';
import { Call, Later } from './call.ts';
import { isDeviceArray, Tensor } from './tensor.ts';
import type { Mode } from './types.ts';

/** Checks the arguments and launches the kernels. It gives a `Tensor`, a `Later`, or an object of those. */
export type Plan = (call: Call, ...args: never[]) => unknown;

/** The device of a device array, or of the first among the items or fields of a value, down to some depth. */
function deviceIn(value: unknown, depth: number): Device | undefined {
  if (typeof value !== 'object' || value === null || ArrayBuffer.isView(value)) return undefined;
  let device: Device | undefined;
  if (Array.isArray(value)) {
    if (depth > 0 && typeof value[0] === 'object') device = deviceAmong(value, depth - 1);
  } else if (isDeviceArray(value)) device = value.device;
  else if (depth > 0) for (const key in value) device ??= deviceIn(value[key as never], depth - 1);
  return device;
}

function deviceAmong(values: readonly unknown[], depth: number): Device | undefined {
  let device: Device | undefined;
  for (let n = 0; n < values.length; n++) device ??= deviceIn(values[n], depth);
  return device;
}

function resolve(result: unknown): unknown {
  if (typeof result !== 'object' || result === null) return result;
  if (result instanceof Tensor) return result.own;
  if (result instanceof Later) return result.get();
  const fields: Record<string, unknown> = { ...result };
  for (const key in fields) fields[key] = resolve(fields[key]);
  return fields;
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
    const found = deviceAmong(args, 2);
    const device = pinned ?? found ?? defaultDevice();
    if (!(device instanceof Promise)) return run(new Call(name, device, mode, !!found, args), plan, args);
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
