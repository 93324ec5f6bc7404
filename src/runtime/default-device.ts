/** The device of launches that are not pinned and have no device array. */
import { Engine } from '../device/engine.ts';
import { type Device, OpenDevice } from './device.ts';
import { defaultEngine, replaceIfBroken } from './kinds.ts';

let known: Device | undefined;

function deviceOn(engine: Engine): Device {
  // Every kernel of the process may be using it.
  const lasting = { close: (): Promise<void> => Promise.resolve() };
  return (known ??= Object.assign(new OpenDevice(engine.name, engine.driver, engine), lasting) as never);
}

/**
 * The device that a launch runs on when it is not pinned and has no device array. It is never closed: `close` does
 * nothing. It comes as a promise only while it is still being opened, which on `webgpu` takes a wait.
 *
 * @example
 * const device = await defaultDevice();
 * console.log(device.name, device.threads);
 */
export function defaultDevice(): Device | Promise<Device> {
  if (known) return known;
  replaceIfBroken(defaultEngine());
  const place = defaultEngine();
  return place instanceof Engine ? deviceOn(place) : place.task.promise().then(deviceOn);
}
