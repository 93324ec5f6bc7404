/** The `ArrayBuffer`s that a kernel makes, and `DataView`s. Each is an object with a hidden array of its bytes. */
import { constant } from '../../ir/constants.ts';
import type { Value } from '../../ir/nodes.ts';
import { type Element, ELEMENTS } from '../../ir/types.ts';
import { countInView, transfer } from '../../std/buffers.ts';
import { allocate, fixedLength, windowOf } from '../arrays.ts';
import { callLibrary } from '../calls.ts';
import type { Context } from '../context.ts';
import { dispatch } from '../control.ts';
import { START_AGAIN } from '../lessons.ts';
import { LIMITS } from '../limits.ts';
import { toNumber } from '../operators.ts';
import {
  type ArrayValue,
  describe,
  type Known,
  literal,
  type LocalObject,
  scalar,
  type Single,
  UNDEFINED,
} from '../values.ts';
import type { Entry } from './builtin.ts';

function wrap(context: Context, type: typeof ArrayBuffer | typeof DataView, bytes: ArrayValue): LocalObject {
  const object = context.object(context.hostValues.fixedObject(type.prototype, type.name));
  context.writeField(object, `#${type.name}`, bytes);
  context.writeField(object, 'byteLength', scalar(bytes.length));
  return object;
}

const bytesIn = (context: Context, object: Single, type: { name: string }): Known | undefined =>
  object.kind === 'object' ? context.readField(object, `#${type.name}`) : undefined;

const refuseForeign = (context: Context): never =>
  context.refuse(
    'A kernel can view only one fixed buffer of its own.',
    'Make the view before the launch, and pass it.',
  );

export function makeBuffer(context: Context, length: Value): Single {
  const count = fixedLength(context, length, 4 * LIMITS.localLength, 'a buffer');
  const words = allocate(context, 'i32', Math.ceil(count / 4), false);
  const buffer = wrap(context, ArrayBuffer, { ...words, length: constant(count), cast: 'u8' });
  context.buffers.set(words.memory, buffer);
  return buffer;
}

/** `array.buffer`. */
export function bufferOf(context: Context, { memory, site }: ArrayValue): Single {
  if (context.buffers.has(memory)) return context.buffers.get(memory)!;
  if (site && context.lessons.learn(site, 'isViewed', true)) throw START_AGAIN;
  return refuseForeign(context);
}

/** `new Float32Array(buffer, from, count)` and its like. Undefined if that is not a buffer. */
export function viewOf(
  context: Context,
  cast: Element,
  buffer: Single,
  extent: readonly Known[] = [],
): ArrayValue | undefined {
  const bytes = bytesIn(context, buffer, ArrayBuffer);
  if (!bytes) return describe(buffer).endsWith('Buffer') ? refuseForeign(context) : undefined;
  if (bytes.kind !== 'array') return refuseForeign(context);
  if (cast === 'f16') context.refuse('A view cannot be of f16.');
  // This is never used, but makes the view count towards the precision.
  allocate(context, cast, 1, false);
  const size = ELEMENTS[cast].bytes;
  const count = callLibrary(context, countInView, [scalar(bytes.length), literal(size), ...extent]);
  const from = context.builder.math('div', toNumber(context, extent[0] ?? literal(0)), size);
  return { ...windowOf(context, bytes, from, toNumber(context, count)), cast };
}

export const makeDataView = (context: Context, [buffer = UNDEFINED, ...extent]: readonly Known[]): Known =>
  dispatch(context, buffer, (one) => {
    const bytes = viewOf(context, 'u8', one, extent) ?? refuseForeign(context);
    const view = wrap(context, DataView, bytes);
    context.writeField(view, 'byteOffset', scalar(bytes.offset));
    context.writeField(view, 'buffer', one);
    return view;
  });

const bytesOfView = (view: unknown): Uint8Array => {
  const { buffer, byteOffset, byteLength } = view as DataView;
  return new Uint8Array(buffer, byteOffset, byteLength);
};

export const bufferBuiltins = (): Entry[] =>
  (Object.keys(ELEMENTS) as Element[]).flatMap((element) =>
    ['get', 'set'].map((verb): Entry => [
      Reflect.get(DataView.prototype, verb + ELEMENTS[element].array.replace('Array', '')),
      (context, args, self) =>
        dispatch(context, self, (view) => {
          const bytes =
            view.kind === 'host'
              ? context.hostValues.derived(view, 'buffer', bytesOfView)
              : bytesIn(context, view, DataView);
          const buffer = makeBuffer(context, constant(ELEMENTS[element].bytes));
          const views = [element, 'u8' as const].map((cast) => viewOf(context, cast, buffer)!);
          return callLibrary(context, transfer, [
            bytes ?? UNDEFINED,
            ...views,
            literal(verb === 'set'),
            ...args,
          ]);
        }),
    ]),
  );
