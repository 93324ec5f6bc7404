/** For `k.check`: the images of a segment as channels, so that rounding may differ as it may in arrays of floats. */
import { codecOfElement } from '../data/types.ts';
import type { Observation } from '../data/observers.ts';
import { ELEMENTS } from '../ir/types.ts';
import { MODE } from '../std/images/modes.ts';
import type { Home } from './heap.ts';

export function observe(homes: Iterable<Home>, bytes: Uint8Array): Observation[] {
  return Array.from(homes, ({ layout: { format, levels, byteLength }, place }) => {
    const start = place.offset * format.unitBytes;
    const channels = codecOfElement(format.channel).decode(bytes.slice(start, start + byteLength));
    const name = `(the ${levels[0].width} x ${levels[0].height} image of ${format.name})`;
    if (!(format.mode & MODE.norm))
      return { name, value: channels, tolerance: format.channel === 'f16' ? 2 ** -10 : 0 };
    const top = ELEMENTS[format.channel].range![1];
    return {
      name,
      value: Float64Array.from(channels as number[], (code) => code / top),
      tolerance: 1.001 / top,
    };
  });
}
