/** Finds the device of a launch from the device arrays that it reaches. */
import { ArrayHandle } from '../data/array.ts';
import type { FieldPlot } from '../data/field-plot.ts';
import { tenancyOf } from '../data/record-handle.ts';
import type { Engine } from '../device/engine.ts';
import { DeviceError } from '../diagnostics/errors.ts';
import { plots } from '../layouts/plots.ts';

/** A device array that a launch reaches, and what the user calls it. */
export interface Reached {
  readonly name: string;
  readonly array: object;
}

/** Undefined if the launch is not pinned and has no device array. Throws if one of them cannot be used there. */
export function engineFor(residents: readonly Reached[], pinned: Engine | undefined): Engine | undefined {
  let first = pinned && { engine: pinned, what: 'the kernel is pinned to' };
  for (const { name, array } of residents) {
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
