/** Writes, reads and copies of boxes of texels. */
import type { ArrayHandle } from '../data/array.ts';
import { Contents } from '../data/contents.ts';
import { hostData } from '../data/host-data.ts';
import { isBytes } from '../data/record-data.ts';
import { copy, copyAcross, needsStop, write } from '../data/transfers.ts';
import { codecOfElement } from '../data/types.ts';
import { bytesOf } from '../device/bytes.ts';
import type { Command } from '../device/command.ts';
import type { Task } from '../device/task.ts';
import { ELEMENTS } from '../ir/types.ts';
import { elementOf } from '../ir/views.ts';
import type { Format } from './formats.ts';
import { type Box, packed, type Run, runsOf, spanOf } from './regions.ts';

/** A box in some contents, whose elements are the units of its format. */
export interface End {
  readonly contents: Contents;
  readonly box: Box;
}

/** The bytes of host data. Floats convert to a float format; for any other, numbers must be its codes already. */
export function bytesFor({ name, channel }: Format, data: unknown): Uint8Array {
  const element = elementOf(data);
  const isRaw = !element || element === 'u8' || element === 'u8c' || (element === 'u16' && channel === 'f16');
  if (isBytes(data) && isRaw) return ArrayBuffer.isView(data) ? bytesOf(data) : new Uint8Array(data);
  const { range } = ELEMENTS[channel];
  if (range && element !== channel) {
    for (const value of (element ? data : [data].flat(4)) as Iterable<number>) {
      if (typeof value !== 'number' || (Number.isInteger(value) && value >= range[0] && value <= range[1]))
        continue;
      throw new RangeError(
        `An image of ${name} is written as it is stored, in whole numbers from ${range[0]} to ${range[1]}, and the data has ${value}.`,
      );
    }
  }
  return hostData(data, codecOfElement(channel)).encode();
}

/** The data may stop at the end of its last row. */
export function requireSize(box: Box, bytes: number, { name, bytes: texelBytes }: Format): void {
  const least = spanOf(box);
  if (bytes >= least && bytes <= box.slicePitch * box.depth) return;
  const extents = [box.rowBytes / texelBytes, box.height, ...(box.depth === 1 ? [] : [box.depth])];
  throw new RangeError(
    `${extents.join(' x ')} texels of ${name} take ${least} bytes, but the data has ${bytes}.`,
  );
}

/** The bytes of a device array as a format's units. It must hold the channels, or be bytes or packed words. */
export function unitsIn(array: ArrayHandle, whole: Contents, format: Format): Contents {
  const { element, name } = array.itemType;
  const isPacked = element === 'u32' && ELEMENTS[format.channel].bytes < 4;
  if (!isPacked && ![format.channel, 'u8', 'u8c'].includes(element))
    throw new TypeError(
      `An array of ${name} cannot hold the texels of ${format.name}, whose channels are ${format.channel}.`,
    );
  const length = Math.floor(array.byteLength / format.unitBytes);
  return new Contents(whole.engine, codecOfElement(format.unit), [length], { whole, start: 0 });
}

export function writeBox({ contents, box }: End, bytes: Uint8Array, source: Box): void {
  for (const run of runsOf(box, source))
    write(contents, run.to / contents.codec.bytes, bytes.subarray(run.from, run.from + run.bytes));
}

/** The rows of a box with no gaps, from the bytes of its span. */
export function crop(span: Uint8Array, box: Box): Uint8Array {
  const target = packed(box);
  if (spanOf(target) === span.length) return span;
  const bytes = new Uint8Array(spanOf(target));
  for (const run of runsOf(target, { ...box, start: 0 }))
    bytes.set(span.subarray(run.from, run.from + run.bytes), run.to);
  return bytes;
}

function argumentsOf(to: Contents, from: Contents, run: Run): Parameters<typeof copy> {
  const { bytes } = to.codec;
  return [to, run.to / bytes, from, { offset: run.from / bytes, length: run.bytes / bytes }];
}

/** On one device. The boxes may overlap. */
export function copyBox(to: End, from: End): Command {
  const { engine, codec, allocation } = from.contents;
  if (!needsStop(to.contents.allocation, allocation)) {
    const copies = runsOf(to.box, from.box).map((run) =>
      copy(...argumentsOf(to.contents, from.contents, run)),
    );
    return copies.length === 1 ? copies[0] : { run: () => copies.forEach((one) => one.run()) };
  }
  const run = (): void => {
    const box = packed(from.box);
    const spare = { contents: new Contents(engine, codec, [spanOf(box) / codec.bytes], 'device'), box };
    try {
      copyBox(spare, from).run();
      copyBox(to, spare).run();
    } finally {
      spare.contents.free();
    }
  };
  return { run };
}

/** Between two devices, through the host. */
export const copyBoxAcross = (to: End, from: End): Task<void>[] =>
  runsOf(to.box, from.box).flatMap(
    (run) => copyAcross(...argumentsOf(to.contents, from.contents, run)) ?? [],
  );
