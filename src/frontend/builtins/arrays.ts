/** What makes arrays, and the parts of their methods that the kernel language cannot express. */
import { InternalError } from '../../diagnostics/errors.ts';
import { constant, isFixed, numberOf } from '../../ir/constants.ts';
import type { Value } from '../../ir/nodes.ts';
import type { Element } from '../../ir/types.ts';
import { constructorOf, elementOfName } from '../../ir/views.ts';
import { ARRAY_METHODS, copyInto, lead, like, view, stretch } from '../../std/arrays.ts';
import { distance } from '../accumulations.ts';
import { allocate, fixedLength, lengthOf } from '../arrays.ts';
import { callClosure, callLibrary, open } from '../calls.ts';
import type { Context } from '../context.ts';
import { dispatch } from '../control.ts';
import { LIMITS } from '../limits.ts';
import { makeEmptyList, skipMarking, makeList } from '../lists.ts';
import { getMember } from '../members.ts';
import { holds, toNumber } from '../operators.ts';
import { spread } from '../patterns.ts';
import {
  type Known,
  listLength,
  literal,
  optionsOf,
  scalar,
  type Single,
  text,
  UNDEFINED,
} from '../values.ts';
import { type Builtin, type Entry, numbers } from './builtin.ts';

/** An array of up to this many elements, if that number is fixed, is walked without a loop. */
const UNROLLED_KEYS = 16;

function makeArray(context: Context, element: Element, length: Value): Known {
  const { host } = context.builder;
  const room = Math.min(host.breadth?.room ?? 0, LIMITS.localLength);
  const make = (count: number): Known =>
    element === 'number' ? makeEmptyList(context, count) : allocate(context, element, count);
  if (!room || length.kind !== 'input' || context.pinned.has(length))
    return make(fixedLength(context, length, LIMITS.localLength, 'a local array'));
  // A shorter plain list is held as fields, which fixes their number.
  const array = make(element === 'number' ? Math.max(room, LIMITS.listLength + 1) : room);
  if (array.kind !== 'array') throw new InternalError('A long local array is not in memory.');
  const { expression } = length;
  host.require(
    host.apply('le', 0, expression),
    host.apply('le', expression, room),
    ...(expression.whole ? [] : [host.apply('eq', host.apply('floor', expression), expression)]),
  );
  return { ...array, length: host.input(host.known(expression, 0, room), 'number') };
}

const isDense = (context: Context, items: Single): boolean =>
  items.kind === 'array'
    ? !items.holes
    : !!lengthOf(context, items) && spread(context, items).every((item) => item.kind === 'scalar');

/** `Array.from` and `Float32Array.from`. */
const copyOf =
  (element: Element): Builtin =>
  (context, [source = UNDEFINED, change = UNDEFINED]) =>
    dispatch(context, source, (items) => {
      if (items.kind === 'range')
        return copyOf(element)(context, [context.list(spread(context, items)), change], UNDEFINED);
      const length =
        lengthOf(context, items) ??
        toNumber(context, getMember(context, items, text('length'), 'The source'));
      const target = makeArray(context, element, length);
      if (change.kind !== 'undefined') skipMarking(context, target);
      const filled = callLibrary(context, copyInto, [
        target,
        lengthOf(context, items) ? items : UNDEFINED,
        change,
      ]);
      return filled.kind === 'array' && (change.kind !== 'undefined' || isDense(context, items))
        ? { ...filled, holes: false }
        : filled;
    });

export const typedArray =
  (element: Element): Builtin =>
  (context, args) =>
    dispatch(context, args[0] ?? literal(0), (first) =>
      first.kind === 'scalar'
        ? makeArray(context, element, toNumber(context, first))
        : copyOf(element)(context, [first], UNDEFINED),
    );

function elementOfClass(type: Known): Element | undefined {
  const element = type.kind === 'host' ? elementOfName(Reflect.get(type.sample, 'name')) : undefined;
  return type.kind === 'host' && (element === 'number' || (element && type.sample === constructorOf(element)))
    ? element
    : undefined;
}

export const plainArray: Builtin = (context, args) =>
  args.length === 1 && optionsOf(args[0]).some((one) => one.value.kind === 'scalar')
    ? makeArray(context, 'number', toNumber(context, args[0]))
    : makeList(context, args);

/** `array.keys()` and `array.entries()`. */
const walk =
  (withItems: boolean): Builtin =>
  (context, _, self) =>
    dispatch(context, self, (array) => {
      const length = lengthOf(context, array) ?? context.mistake('`keys` and `entries` need an array.');
      const count = numberOf(length) ?? Infinity;
      const range = {
        kind: 'range',
        role: 'serial',
        from: [constant(0)],
        to: [length],
        birth: context.state.now(),
      } as const;
      if (withItems) return { ...range, entriesOf: array };
      if (listLength(array) === undefined && count > UNROLLED_KEYS) return range;
      return context.list(Array.from({ length: count }, (_, n) => literal(n)));
    });

/** A method of `std/arrays.ts`, with something done around it. */
function around(
  name: string,
  run: (context: Context, array: Single, args: readonly Known[], call: () => Known) => Known,
): Entry {
  const method = ARRAY_METHODS.get(name)!;
  return [
    method,
    (context, args, self) =>
      dispatch(context, self, (array) =>
        run(context, array, args, () =>
          callClosure(context, open(context, context.hostValues.fixedObject(method)), array, args),
        ),
      ),
  ];
}

const TypedArray: Pick<Int8ArrayConstructor, 'from' | 'of'> = Object.getPrototypeOf(Int8Array);

const unbound = (context: Context): never =>
  context.refuse(
    '`from` and `of` must be called on a built-in typed array.',
    'Write `Float32Array.from(...)`.',
  );

export const arrayBuiltins = (): Entry[] => [
  [Array, plainArray],
  [Array.of, makeList],
  [Array.from, copyOf('number')],
  [
    Array.isArray,
    (context, [value = UNDEFINED]) =>
      scalar(holds(context, value, (one) => (one.kind === 'array' ? one.plain : !!lengthOf(context, one)))),
  ],
  [
    TypedArray.from,
    (context, args, self) => copyOf(elementOfClass(self) ?? unbound(context))(context, args, self),
  ],
  [
    TypedArray.of,
    (context, args, self) =>
      copyOf(elementOfClass(self) ?? unbound(context))(context, [context.list(args)], self),
  ],
  [Array.prototype.keys, walk(false)],
  [Array.prototype.entries, walk(true)],
  [
    like,
    (context, [items, length]) =>
      dispatch(context, items, (one) =>
        makeArray(
          context,
          one.kind === 'array' && !one.plain ? one.memory.element : 'number',
          toNumber(context, length),
        ),
      ),
  ],
  [
    view,
    (context: Context, [items, ...extent]) =>
      dispatch(context, items, (array) => {
        if (array.kind !== 'array' || array.plain) context.mistake('Only a typed array has `subarray`.');
        const { builder } = context;
        const [from, count] = numbers(context, extent, 2);
        const index = (value: Value): Value => builder.math('and', value, 2 ** 31 - 1);
        return {
          ...array,
          offset: index(builder.op('add', [array.offset, from])),
          length: index(count),
        };
      }),
  ],
  [
    lead,
    (context, [target, source]) =>
      dispatch(context, target, (to) =>
        dispatch(context, source, (from) =>
          to.kind === 'array' && from.kind === 'array' && to.memory === from.memory
            ? scalar(context.builder.op('sub', [to.offset, from.offset]))
            : UNDEFINED,
        ),
      ),
  ],
  around('slice', (context, array, [from, to], call) => {
    if (from?.kind !== 'scalar' || to?.kind !== 'scalar' || isFixed(from.value)) return call();
    const width = distance(context, to.value, from.value) ?? 0;
    return width > 0 ? callLibrary(context, stretch, [array, from, literal(width)]) : call();
  }),
  around('fill', (context, array, args, call) => {
    const setsAll = array.kind === 'array' && args.length === 1 && args[0].kind === 'scalar';
    if (setsAll) skipMarking(context, array);
    call();
    return setsAll ? { ...array, holes: false } : array;
  }),
  around('sort', (context, array, [compare = UNDEFINED], call) => {
    if (compare.kind === 'undefined' && (array.kind !== 'array' || array.plain))
      context.refuse(
        'Without a function, `sort` orders a plain array as strings.',
        'Write `sort((a, b) => a - b)`.',
      );
    return call();
  }),
];

/** `value instanceof Float32Array` and the like; undefined if the class is not one of an array. */
export function isArrayInstance(context: Context, value: Single, type: Known): boolean | undefined {
  const element = elementOfClass(type);
  if (!element) return undefined;
  return value.kind === 'array' && !value.plain
    ? value.memory.element === element
    : element === 'number' && !!lengthOf(context, value);
}
