/** Subjects that test what is compiled ahead of time. */
import { openDevice } from 'isokernel';
import { buildModule } from 'isokernel/aot';
import { loadModule } from 'isokernel/runtime';
import { variantsOf } from '../../src/runtime/kernel.ts';
import { kernelOf } from './subject.js';

/** Compiles every launch as a module's variant that `relies` on so little of its sample: see `src/ir/breadth.ts`. */
export async function broadSubject(name, relies) {
  const device = await openDevice(name);
  const subject = (text, options) => {
    const k = kernelOf(text, options).on(device);
    variantsOf.get(k).options.breadth = { relies, aliases: new Map() };
    return k;
  };
  return Object.assign(subject, { device });
}

/** Builds a module with the types of the first launch, and lengths and values of 1. */
export async function moduleSubject(name) {
  const device = await openDevice(name);
  const least = (value) =>
    ArrayBuffer.isView(value) ? new value.constructor(1) : typeof value === 'number' ? 1 : value;
  const subject = (text, options) => {
    const k = kernelOf(text, options);
    const targets = [name === 'cpu' ? `cpu:${device.driver.target.level}` : name];
    let loaded;
    return async (...args) => {
      loaded ??= await loadModule(
        await buildModule({ targets, kernels: { k: [k, ...args.map(least)] }, aliasings: 0 }),
        device,
      );
      return loaded.kernels.k(...args);
    };
  };
  return Object.assign(subject, { device });
}
