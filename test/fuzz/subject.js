/** A subject is what the fuzzer tests: a function from the text of a kernel to a function that launches it. */
import { groups, kernel, openDevice, parallel } from 'isokernel';

export const functionOf = (text) => new Function('parallel', 'groups', `return ${text}`)(parallel, groups);

export async function deviceSubject(name) {
  const device = await openDevice(name);
  return (text) => kernel(functionOf(text), { uses: () => ({ parallel, groups }) }).on(device);
}
