/** Where the bytes of a read go, and how they become its result. */
import { bytesOf } from '../device/bytes.ts';
import { watchLengths } from '../device/claims.ts';
import { isBig } from '../ir/types.ts';
import { elementOf, isTypedAs } from '../ir/views.ts';
import type { Contents } from './contents.ts';
import { type ArrayRange, checkOptions, checkRange } from './options.ts';

export interface ReadOptions extends ArrayRange {
  readonly into?: unknown;
}

export interface ReadPlan {
  readonly offset: number;
  readonly bytes: Uint8Array;
  /** Called once the bytes are there. */
  finish(): unknown;
}

export function planRead({ codec, size }: Pick<Contents, 'codec' | 'size'>, options: ReadOptions): ReadPlan {
  const { into } = checkOptions('read', options, ['offset', 'length', 'into']);
  const { offset, length } = checkRange(options, size);
  const fresh = (): Uint8Array => new Uint8Array(length * codec.bytes);
  if (into === undefined) {
    const bytes = fresh();
    return { offset, bytes, finish: () => codec.decode(bytes) };
  }
  const element = elementOf(into);
  if (element ? isBig(element) !== isBig(codec.element) : !Array.isArray(into) || Object.isFrozen(into))
    throw new TypeError(`\`into\` must be a typed array or a list that can hold ${codec.name}.`);
  const target = into as unknown[];
  // A typed array takes vectors as their components.
  const count = element ? length * codec.components : length;
  if (target.length < count)
    throw new RangeError(
      `\`into\` has room for ${target.length}, and the read gives ${count}. Pass a \`length\` to read fewer.`,
    );
  const isDirect = isTypedAs(into, codec.element);
  const bytes = isDirect ? bytesOf(into).subarray(0, length * codec.bytes) : fresh();
  const requireSame = watchLengths(element ? [target] : []);
  const finish = (): unknown => {
    requireSame();
    if (isDirect) return into;
    const items = element && codec.components > 1 ? codec.scalarsOf(bytes) : codec.decode(bytes);
    for (let at = 0; at < count; at++) target[at] = items[at];
    return into;
  };
  return { offset, bytes, finish };
}
