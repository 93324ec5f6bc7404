/**
 * A subject is what the fuzzer tests: a function from the text of a kernel, and any options, to a function that launches it. The
 * capabilities of its `device`, if it has one, limit what it is given.
 */
import { groups, kernel, openDevice, parallel } from 'isokernel';

export const OPTIONS = { uses: () => ({ parallel, groups }) };

export function functionOf(text, { uses = OPTIONS.uses } = {}) {
  return new Function(...Object.keys(uses()), `return ${text}`)(...Object.values(uses()));
}

export const kernelOf = (text, options) => kernel(functionOf(text, options), { ...OPTIONS, ...options });

export async function deviceSubject(name) {
  const device = await openDevice(name);
  const subject = (text, options) => kernelOf(text, options).on(device);
  return Object.assign(subject, { device });
}
