/** Finds the device of a launch from the device arrays that it reaches. */
import { ArrayHandle } from '../data/array.ts';
import type { FieldPlot } from '../data/field.ts';
import { tenancyOf } from '../data/record-handle.ts';
import type { Engine } from '../device/engine.ts';
import { DeviceError } from '../diagnostics/errors.ts';
import { isResident, type Signature } from '../ir/signature.ts';
import { plots } from '../layouts/plots.ts';
import { follow } from './paths.ts';

export const residentsOf = (
  { paths }: Signature,
  args: readonly unknown[],
): { name: string; array: object }[] =>
  paths.flatMap((path) => (isResident(path) ? { name: path.name, array: follow(path, args) as object } : []));

/** Undefined if the launch is not pinned and has no device array. Throws if one of them cannot be used there. */
export function engineFor(
  signature: Signature,
  args: readonly unknown[],
  pinned: Engine | undefined,
): Engine | undefined {
  let first = pinned && { engine: pinned, what: 'the kernel is pinned to' };
  for (const { name, array } of residentsOf(signature, args)) {
    const holder = (plots.get(array) as FieldPlot | undefined) ?? tenancyOf(array);
    const { engine } =
      holder?.require(`\`${name}\``) ?? ArrayHandle.require(array as ArrayHandle, `\`${name}\``);
    first ??= { engine, what: `\`${name}\` is on` };
    if (engine === first.engine) continue;
    const other = engine.name === first.engine.name ? 'another device that was opened as ' : '';
    throw new DeviceError(
      `A launch runs on one device, but ${first.what} \`${first.engine.name}\` and \`${name}\` is on ${other}\`${engine.name}\`.\n` +
        '  Move the data with `copyTo`.',
    );
  }
  return first?.engine;
}
