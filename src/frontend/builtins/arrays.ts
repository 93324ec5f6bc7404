/** What makes arrays, and the parts of their methods that the kernel language cannot express. */
import { InternalError } from '../../diagnostics/errors.ts';
import { constant, expressionOf, isFixed, isOp, numberOf } from '../../ir/constants.ts';
import type { Value } from '../../ir/nodes.ts';
import { type Element, ELEMENTS } from '../../ir/types.ts';
import { constructorOf, elementOfName } from '../../ir/views.ts';
import { ARRAY_METHODS, bind, copyInto, lead, like, refuseHoles, view, stretch } from '../../std/arrays.ts';
import { distance } from '../accumulations.ts';
import { allocate, fixedLength, lengthOf, mark, windowOf } from '../arrays.ts';
import { callClosure, callLibrary, open } from '../calls.ts';
import type { Context } from '../context.ts';
import { dispatch } from '../control.ts';
import { LIMITS } from '../limits.ts';
import { itemsOf, makeEmptyList, skipMarking, makeList } from '../lists.ts';
import { getMember } from '../members.ts';
import { exposed, fieldNames } from '../objects.ts';
import { holds, toNumber } from '../operators.ts';
import { drain, spread } from '../patterns.ts';
import {
  ABSENT,
  elementIn,
  type Known,
  listLength,
  literal,
  type LocalObject,
  optionsOf,
  scalar,
  type Single,
  text,
  typeName,
  UNDEFINED,
} from '../values.ts';
import { makeBuffer, viewOf } from './buffers.ts';
import { type Builtin, type Entry, numbers } from './builtin.ts';

/** An array of up to this many elements, if that number is fixed, is walked without a loop. */
const UNROLLED_KEYS = 16;

function makeArray(context: Context, element: Element, length: Value, blank: Known = UNDEFINED): Known {
  const { host } = context.builder;
  if (context.site.isViewed && element !== 'number') {
    const count = fixedLength(context, length, LIMITS.localLength, 'a local array');
    return viewOf(context, element, makeBuffer(context, constant(count * ELEMENTS[element].bytes)))!;
  }
  const room = Math.min(host.breadth?.room ?? 0, LIMITS.localLength);
  const make = (count: number): Known =>
    element === 'number' ? makeEmptyList(context, count, blank) : allocate(context, element, count);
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

const isPlain = (context: Context, value: Single): boolean =>
  value.kind === 'array' ? value.plain : !!lengthOf(context, value) && !(value as LocalObject).isArguments;

const isDense = (context: Context, items: Single): boolean =>
  items.kind === 'array'
    ? !items.holes
    : !!lengthOf(context, items) && spread(context, items).every((item) => item.kind === 'scalar');

/** `Array.from` and `Float32Array.from`. */
const copyOf =
  (element: Element): Builtin =>
  (context, [source = UNDEFINED, ...rest]) =>
    dispatch(context, source, (items) => {
      const change = bound(context, rest);
      if (items.kind === 'range') return copyOf(element)(context, [drain(context, items), change], UNDEFINED);
      const length =
        lengthOf(context, items) ??
        toNumber(context, getMember(context, items, text('length'), 'The source'));
      const target = makeArray(context, element, length);
      if (change.kind !== 'undefined') skipMarking(context, target);
      const hasItems =
        lengthOf(context, items) ||
        (items.kind !== 'object' && items.kind !== 'host') ||
        fieldNames(items).length > 1;
      const filled = callLibrary(context, copyInto, [target, hasItems ? items : UNDEFINED, change]);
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
        : (viewOf(context, element, first, args.slice(1)) ?? copyOf(element)(context, [first], UNDEFINED)),
    );

function elementOfClass(type: Known): Element | undefined {
  const element = type.kind === 'host' ? elementOfName(Reflect.get(type.sample, 'name')) : undefined;
  return type.kind === 'host' && (element === 'number' || (element && type.sample === constructorOf(element)))
    ? element
    : undefined;
}

export const plainArray: Builtin = (context, args) =>
  args.length === 1 && optionsOf(args[0]).some((one) => typeName(one.value) === 'number')
    ? makeArray(context, 'number', toNumber(context, args[0]), ABSENT)
    : makeList(context, args);

/** `array.keys()`, `values()` and `entries()`. */
const walk = (name: 'keys' | 'values' | 'entries'): Entry => [
  Array.prototype[name],
  (context, _, self) =>
    dispatch(context, self, (array) => {
      const length = lengthOf(context, array) ?? context.mistake(`\`${name}\` needs an array.`);
      const step = (index: Known): Known => {
        if (name === 'keys') return index;
        const item = getMember(context, array, index, 'The array');
        return name === 'values' ? item : context.list([index, item]);
      };
      const unrolls =
        listLength(array) !== undefined || (name === 'keys' && numberOf(length)! <= UNROLLED_KEYS);
      return {
        kind: 'range',
        role: 'serial',
        from: [constant(0)],
        to: [length],
        birth: context.state.now(),
        step,
        unrolls,
        source: name === 'values' ? array : undefined,
      };
    }),
];

/** A method of `std/arrays.ts`, with something done around it. */
function around(
  name: string,
  run: (
    context: Context,
    array: Single,
    args: readonly Known[],
    call: (given?: readonly Known[]) => Known,
  ) => Known,
): Entry {
  const method = ARRAY_METHODS.get(name)!;
  return [
    method,
    (context, args, self) =>
      dispatch(context, self, (array) =>
        run(context, array, args, (given = args) =>
          callClosure(context, open(context, context.hostValues.fixedObject(method)), array, given),
        ),
      ),
  ];
}

/** A callback, bound to the `this` that came after it. */
const bound = (context: Context, [fn = UNDEFINED, self]: readonly Known[]): Known =>
  self && fn.kind !== 'undefined' ? callLibrary(context, bind, [fn, self]) : fn;

/** Faults if an element was never set. */
function requireSet(context: Context, array: Single): void {
  const marks = array.kind === 'array' && context.marks.get(array.memory);
  if (
    array.kind === 'array'
      ? array.holes === 'unset'
      : array.kind === 'object' && itemsOf(context, array).some((item) => exposed(item) !== item)
  )
    callLibrary(
      context,
      refuseHoles,
      marks ? [{ ...array, memory: marks, holes: false, booleans: false }, literal(0)] : [array, UNDEFINED],
    );
}

/** A method that looks at every element. */
const visiting = (name: string): Entry =>
  around(name, (context, array, args, call) => {
    if (array.kind === 'array' && array.holes) mark(context, array);
    const isSearch = name.endsWith('Of');
    if (isSearch ? args[0]?.kind !== 'scalar' : !name.startsWith('find')) requireSet(context, array);
    return call(isSearch || name.startsWith('reduce') ? args : [bound(context, args)]);
  });

/** `to - from`, if `from` varies but that is fixed, as for `r * n` and `(r + 1) * n`. Unless `isBinding`, it is only a guess. */
function widthOf(context: Context, [from, to]: readonly Known[], isBinding: boolean): Value | undefined {
  if (from?.kind !== 'scalar' || to?.kind !== 'scalar' || isFixed(from.value)) return undefined;
  const { builder } = context;
  /** The difference with an arbitrary number in place of each value that varies. Two trials show whether those cancel. */
  const trial = (scale: number): Value => {
    const at = (value: Value, depth: number): Value =>
      isFixed(value)
        ? value
        : depth < 8 && isOp(value, 'add', 'sub', 'mul')
          ? builder.op(
              value.op,
              value.args.map((one) => at(one, depth + 1)),
            )
          : constant(scale * (value.id % 1021));
    return builder.op('sub', [at(to.value, 0), at(from.value, 0)]);
  };
  const apart = distance(context, to.value, from.value);
  if (apart) return apart > 0 ? constant(apart) : undefined;
  const width = trial(0);
  const [first, second] = [width, trial(1)].map((one) => Number(expressionOf(builder.host, one).sample));
  if (first !== second || first <= 0) return undefined;
  if (isBinding)
    context.require(builder.op('eq', [builder.op('sub', [to.value, from.value]), width]), [
      'The width of this slice varies.',
    ]);
  return width;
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
    (context, [value = UNDEFINED]) => scalar(holds(context, value, (one) => isPlain(context, one))),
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
  ...(['keys', 'values', 'entries'] as const).map(walk),
  ...[
    'forEach',
    'map',
    'some',
    'every',
    'reduce',
    'reduceRight',
    'find',
    'findIndex',
    'findLast',
    'findLastIndex',
    'indexOf',
    'lastIndexOf',
  ].map(visiting),
  [
    like,
    (context, [items, length]) =>
      dispatch(context, items, (one) =>
        makeArray(
          context,
          one.kind === 'array' && !one.plain ? elementIn(one) : 'number',
          toNumber(context, length),
        ),
      ),
  ],
  [
    view,
    (context: Context, [items, ...extent]) =>
      dispatch(context, items, (array) => {
        if (array.kind !== 'array' || array.plain) context.mistake('Only a typed array has `subarray`.');
        const [from, count] = numbers(context, extent, 2);
        const part = windowOf(context, array, from, count);
        context.windows.add(part);
        return part;
      }),
  ],
  [
    lead,
    (context, [target, source]) =>
      dispatch(context, target, (to) =>
        dispatch(context, source, (from) =>
          to.kind === 'array' && from.kind === 'array' && to.memory === from.memory
            ? to.cast === from.cast
              ? scalar(context.builder.op('sub', [to.offset, from.offset]))
              : context.refuse('These are views of one buffer.', 'Copy the source with `slice`.')
            : UNDEFINED,
        ),
      ),
  ],
  around('slice', (context, array, args, call) => {
    const width = args.length > 0 ? widthOf(context, args, true) : lengthOf(context, array);
    return width ? callLibrary(context, stretch, [array, args[0] ?? literal(0), scalar(width)]) : call();
  }),
  around('subarray', (context, _, args, call) => {
    const [part, width] = [call(), widthOf(context, args, false)];
    if (width && part.kind === 'array') context.widths.set(part.length, width);
    return part;
  }),
  around('fill', (context, array, args, call) => {
    const setsAll = array.kind === 'array' && args.length === 1 && args[0].kind === 'scalar';
    if (setsAll) skipMarking(context, array);
    call();
    return array.kind === 'array' && array.holes && args.length < 2 ? { ...array, holes: !setsAll } : array;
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
    ? elementIn(value) === element
    : element === 'number' && isPlain(context, value);
}
