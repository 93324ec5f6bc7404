/** The functions that the compiler knows by value. */
import { constant, FALSE, numberOf } from '../ir/constants.ts';
import type { Update, Value } from '../ir/nodes.ts';
import { MEANINGS, type Op, PRIMITIVES, type SourceOp } from '../ir/ops.ts';
import { type Element, ELEMENTS, isBig } from '../ir/types.ts';
import { constructorOf, elementOfName } from '../ir/views.ts';
import { ARRAY_METHODS, copyInto, like, view } from '../std/arrays.ts';
import { groups, parallel } from '../std/loops.ts';
import { PRIMITIVE_FUNCTIONS } from '../std/math/primitives.ts';
import {
  allocate,
  fixedLength,
  lengthOf,
  makeEmptyList,
  makeList,
  toElement,
  updateElement,
} from './arrays.ts';
import { call, callClosure, callLibrary, open } from './calls.ts';
import type { Context } from './context.ts';
import { dispatch } from './control.ts';
import { LIMITS } from './limits.ts';
import { getMember, setMember } from './members.ts';
import { type AnyObject, publicNames } from './objects.ts';
import { concatenate, holds, toBigInt, toNumber, toNumeric, truthy } from './operators.ts';
import { spread } from './patterns.ts';
import { drawRandom } from './random.ts';
import { shapeOf } from './shapes.ts';
import {
  describe,
  type HostValue,
  type Known,
  listLength,
  literal,
  type Range,
  scalar,
  type Single,
  stringOf,
  text,
  typeName,
  UNDEFINED,
} from './values.ts';

export type Builtin = (context: Context, args: readonly Known[], self: Known) => Known;

/** An array of up to this many elements, if that number is fixed, is walked without a loop. */
const UNROLLED_KEYS = 16;

const numbers = (context: Context, args: readonly Known[], count: number): Value[] =>
  Array.from({ length: count }, (_, n) => toNumber(context, args[n] ?? UNDEFINED));

const operation =
  (op: Op, count: number): Builtin =>
  (context, args) =>
    scalar(context.builder.op(op, numbers(context, args, count)));

const folded =
  (op: SourceOp, none: number, single?: SourceOp): Builtin =>
  (context, args) => {
    const { builder } = context;
    const all = numbers(context, args, args.length);
    if (all.length === 1 && single) return scalar(builder.op(single, all));
    return scalar(all.length > 0 ? all.reduce((a, b) => builder.op(op, [a, b])) : constant(none));
  };

/** A test that is false of anything but a number. */
const numberTest =
  (test: (context: Context, value: Value) => Value): Builtin =>
  (context, [value = UNDEFINED]) =>
    scalar(
      holds(context, value, (one) =>
        one.kind === 'scalar' && one.value.type === 'number' ? test(context, one.value) : FALSE,
      ),
    );

const isNotNumber = ({ builder }: Context, value: Value): Value =>
  builder.op('not', [builder.op('eq', [value, value])]);
const isBelow = ({ builder }: Context, value: Value, limit: number): Value =>
  builder.math('lt', builder.op('abs', [value]), limit);
const isWhole = (context: Context, value: Value, limit = Infinity): Value =>
  context.builder.op('both', [
    isBelow(context, value, limit),
    context.builder.op('eq', [context.builder.op('floor', [value]), value]),
  ]);

const loopOver =
  (role: Range['role']): Builtin =>
  (context, args) => {
    const { builder } = context;
    if (args.length < 1 || args.length > 3) context.refuse(`\`${role}\` takes one, two or three extents.`);
    const pairs = args.map((extent) => {
      if (extent.kind === 'undefined' || extent.kind === 'scalar' || extent.kind === 'union')
        return [constant(0), toNumber(context, extent)];
      const ends = extent.kind === 'array' && !extent.plain ? [] : spread(context, extent);
      if (ends.length !== 2)
        context.refuse(
          `An extent is a number or \`[from, to]\`, but this is ${describe(extent)}.`,
          'For an array, write `parallel(array.length)`.',
        );
      return numbers(context, ends, 2);
    });
    const from = pairs.map(([start]) => builder.op('floor', [start]));
    from.forEach((start, n) => {
      if (start !== pairs[n][0])
        context.require(
          builder.op('eq', [start, pairs[n][0]]),
          ['A range starts at ', ', which is not a whole number.'],
          [pairs[n][0]],
        );
    });
    return { kind: 'range', role, from, to: pairs.map(([, end]) => builder.op('ceil', [end])) };
  };

function makeArray(context: Context, element: Element, length: Value): Known {
  const count = fixedLength(context, length, LIMITS.localLength, 'a local array');
  return element === 'number' ? makeEmptyList(context, count) : allocate(context, element, count);
}

/** `Array.from` and `Float32Array.from`. */
const copyOf =
  (element: Element): Builtin =>
  (context, [source = UNDEFINED, change = UNDEFINED]) =>
    dispatch(context, source, (items) => {
      const length =
        lengthOf(context, items) ??
        toNumber(context, getMember(context, items, text('length'), 'The source'));
      const target = makeArray(context, element, length);
      const filled = callLibrary(context, copyInto, [
        target,
        lengthOf(context, items) ? items : UNDEFINED,
        change,
      ]);
      return filled.kind === 'array' && change !== UNDEFINED ? { ...filled, holes: false } : filled;
    });

const typedArray =
  (element: Element): Builtin =>
  (context, args) =>
    dispatch(context, args[0] ?? literal(0), (first) =>
      first.kind === 'scalar'
        ? makeArray(context, element, toNumber(context, first))
        : copyOf(element)(context, [first], UNDEFINED),
    );

function elementOfClass(type: Known): Element | undefined {
  const element = type.kind === 'host' ? elementOfName((type.sample as { name: string }).name) : undefined;
  return type.kind === 'host' && (element === 'number' || (element && type.sample === constructorOf(element)))
    ? element
    : undefined;
}

const atomic =
  (op: Update['op'], count: number, prepare?: 'neg'): Builtin =>
  (context: Context, [target = UNDEFINED, index = UNDEFINED, ...rest]) =>
    dispatch(context, target, (array) => {
      if (
        array.kind !== 'array' ||
        array.memory.element === 'u8c' ||
        !(ELEMENTS[array.memory.element].range || isBig(array.memory.element))
      ) {
        context.mistake(
          '`Atomics` needs an array of integers.',
          'For floats, write `array[index] += value`, which also loses nothing.',
        );
      }
      const { builder } = context;
      const operands = Array.from({ length: count }, (_, n) =>
        toElement(context, array, rest[n] ?? UNDEFINED),
      )
        .map((one) => (one.type === 'number' ? builder.math('or', one, 0) : one))
        .map((one) => (prepare ? builder.op(prepare, [one]) : one));
      return scalar(updateElement(context, array, toNumber(context, index), op, operands));
    });

const truncating =
  (op: 'asIntN' | 'asUintN'): Builtin =>
  (context, [width = UNDEFINED, value = UNDEFINED]) => {
    const bits = fixedLength(context, toNumber(context, width), 64, 'a truncated bigint, in bits,');
    return scalar(context.builder.op(op, [constant(bits), toBigInt(context, value)]));
  };

function record(context: Context, value: Single): AnyObject {
  if (value.kind !== 'object' && value.kind !== 'host')
    context.mistake(`An object is needed here, but this is ${describe(value)}.`);
  return value;
}

export function entriesOf(context: Context, value: Single): [string, Known][] {
  return publicNames(record(context, value)).map((name) => [
    name,
    getMember(context, value, text(name), 'The object'),
  ]);
}

const overEntries =
  (pick: (context: Context, name: string, value: Known) => Known): Builtin =>
  (context, [object = UNDEFINED]) =>
    dispatch(context, object, (one) =>
      context.list(entriesOf(context, one).map(([name, value]) => pick(context, name, value))),
    );

function keysOf(context: Context, array: Single): Known {
  const length = lengthOf(context, array)!;
  const count = numberOf(length) ?? Infinity;
  if (listLength(array) === undefined && count > UNROLLED_KEYS)
    return { kind: 'range', role: 'serial', from: [constant(0)], to: [length] };
  return context.list(Array.from({ length: count }, (_, n) => literal(n)));
}

/** A method of `std/arrays.ts`, with something done around it. */
function around(
  name: string,
  run: (context: Context, array: Single, args: readonly Known[], go: () => Known) => Known,
): [unknown, Builtin] {
  const method = ARRAY_METHODS.get(name);
  return [
    method,
    (context, args, self) =>
      dispatch(context, self, (array) =>
        run(context, array, args, () =>
          callClosure(context, open(context, context.hostValues.fixed(method) as HostValue), array, args),
        ),
      ),
  ];
}

const plainArray: Builtin = (context, args) =>
  args.length === 1 && args[0].kind === 'scalar'
    ? makeArray(context, 'number', toNumber(context, args[0]))
    : makeList(context, args);

function makeTable(): Map<unknown, Builtin> {
  const TypedArray = Object.getPrototypeOf(Int8Array);
  return new Map<unknown, Builtin>([
    ...PRIMITIVES.map((op): [unknown, Builtin] => [
      PRIMITIVE_FUNCTIONS[op],
      (context, args) => operation(op, args.length)(context, args, UNDEFINED),
    ]),
    ...(Object.keys(MEANINGS) as (keyof Math & SourceOp)[])
      .filter((op) => op in Math)
      .map((op): [unknown, Builtin] => [Math[op], operation(op, Math[op].length)]),
    [Math.min, folded('min', Infinity)],
    [Math.max, folded('max', -Infinity)],
    [Math.hypot, folded('hypot', 0, 'abs')],
    [Math.random, (context) => scalar(drawRandom(context))],
    [parallel, loopOver('parallel')],
    [groups, loopOver('groups')],
    [Number.isNaN, numberTest(isNotNumber)],
    [Number.isFinite, numberTest((context, value) => isBelow(context, value, Infinity))],
    [Number.isInteger, numberTest(isWhole)],
    [Number.isSafeInteger, numberTest((context, value) => isWhole(context, value, 2 ** 53))],
    [isNaN, (context, args) => scalar(isNotNumber(context, numbers(context, args, 1)[0]))],
    [isFinite, (context, args) => scalar(isBelow(context, numbers(context, args, 1)[0], Infinity))],
    [Boolean, (context, [value = UNDEFINED]) => scalar(truthy(context, value))],
    [String, (_, args) => concatenate(...args.slice(0, 1))],
    [
      Number,
      (context, [value = literal(0)]) => {
        const number = toNumeric(context, value);
        return scalar(number.type === 'bigint' ? context.builder.op('toNumber', [number]) : number);
      },
    ],
    [
      BigInt,
      (context, [value = UNDEFINED]) => {
        const number = toNumeric(context, value);
        if (number.type === 'bigint') return scalar(number);
        context.require(
          isWhole(context, number),
          ['', ' is not a whole number, so it cannot become a bigint.'],
          [number],
        );
        return scalar(context.builder.op('toBigInt', [number]));
      },
    ],
    [BigInt.asIntN, truncating('asIntN')],
    [BigInt.asUintN, truncating('asUintN')],
    [Atomics.add, atomic('add', 1)],
    [Atomics.sub, atomic('add', 1, 'neg')],
    [Atomics.and, atomic('and', 1)],
    [Atomics.or, atomic('or', 1)],
    [Atomics.xor, atomic('xor', 1)],
    [Atomics.exchange, atomic('exchange', 1)],
    [Atomics.compareExchange, atomic('compareExchange', 2)],
    [Atomics.load, atomic('read', 0)],
    [
      Atomics.store,
      (context, args) => {
        atomic('exchange', 1)(context, args, UNDEFINED);
        const value = toNumeric(context, args[2]);
        const { builder } = context;
        return scalar(
          value.type === 'bigint'
            ? value
            : builder.op('select', [isNotNumber(context, value), constant(0), builder.op('trunc', [value])]),
        );
      },
    ],
    [Array, plainArray],
    [Array.of, makeList],
    [Array.from, copyOf('number')],
    [
      Array.isArray,
      (context, [value = UNDEFINED]) =>
        scalar(holds(context, value, (one) => (one.kind === 'array' ? one.plain : !!lengthOf(context, one)))),
    ],
    [TypedArray.from, (context, args, self) => copyOf(elementOfClass(self)!)(context, args, self)],
    [
      TypedArray.of,
      (context, args, self) => copyOf(elementOfClass(self)!)(context, [context.list(args)], self),
    ],
    [Array.prototype.keys, (context, _, self) => dispatch(context, self, (array) => keysOf(context, array))],
    [
      Array.prototype.entries,
      (context, _, self) =>
        context.list(spread(context, self).map((item, n) => context.list([literal(n), item]))),
    ],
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
      (context: Context, [items, ...ends]) =>
        dispatch(context, items, (array) => {
          if (array.kind !== 'array' || array.plain) context.mistake('Only a typed array has `subarray`.');
          const { builder } = context;
          const [from, to] = numbers(context, ends, 2);
          const index = (value: Value): Value => builder.math('and', value, 2 ** 31 - 1);
          return {
            ...array,
            offset: index(builder.op('add', [array.offset, from])),
            length: index(builder.op('sub', [to, from])),
          };
        }),
    ],
    around(
      'fill',
      (_, array, args, go) => (
        go(),
        array.kind === 'array' && args.length === 1 ? { ...array, holes: false } : array
      ),
    ),
    around('set', (context, array, [source], go) => {
      if (array.kind === 'array' && source?.kind === 'array' && source.memory === array.memory) {
        context.refuse(
          '`set` cannot copy within one array.',
          'Write the loop, in the direction that is safe.',
        );
      }
      return go();
    }),
    [Function.prototype.call, (context, [self = UNDEFINED, ...args], fn) => call(context, fn, self, args)],
    [Object.freeze, (_, [value = UNDEFINED]) => value],
    [Object.keys, overEntries((_, name) => text(name))],
    [Object.values, overEntries((_, __, value) => value)],
    [Object.entries, overEntries((context, name, value) => context.list([text(name), value]))],
    [
      Object.assign,
      (context, [target = UNDEFINED, ...sources]) => {
        for (const source of sources) {
          dispatch(context, source, (one) =>
            entriesOf(context, one).forEach(([name, value]) =>
              setMember(context, target, text(name), value, 'The target'),
            ),
          );
        }
        return target;
      },
    ],
    // Build tools name functions and define class fields with this.
    [
      Object.defineProperty,
      (context, [target = UNDEFINED, key = UNDEFINED, descriptor = UNDEFINED]) =>
        dispatch(context, target, (one) => {
          if (typeName(one) === 'function' && stringOf(key) === 'name') return one;
          if (descriptor.kind !== 'object' || !descriptor.fields.has('value'))
            context.refuse('`Object.defineProperty` can only set a value here.');
          setMember(
            context,
            one,
            key,
            getMember(context, descriptor, text('value'), 'The descriptor'),
            'The target',
          );
          return one;
        }),
    ],
  ]);
}

let table: Map<unknown, Builtin> | undefined;

const log: Builtin = (context, args) => {
  const values: Value[] = [];
  const shape = shapeOf(context, context.list(args), values, 'logged');
  context.builder.emit({ kind: 'log', shape, args: values, span: context.span });
  return UNDEFINED;
};

/** An error exists only to be thrown, so it is its message. */
const error: Builtin = (_, args) => concatenate(...args.slice(0, 1));

const isErrorClass = (fn: object): boolean => fn === Error || Object.prototype.isPrototypeOf.call(Error, fn);

export function builtinFor(fn: object): Builtin | undefined {
  // Test runners replace `console.log`, so it is looked up each time.
  if (fn === console.log) return log;
  return isErrorClass(fn) ? error : (table ??= makeTable()).get(fn);
}

export function builtinConstructorFor(fn: object): Builtin | undefined {
  if (fn === Array) return plainArray;
  const element = elementOfName((fn as { name: string }).name);
  return element && fn === constructorOf(element)
    ? typedArray(element)
    : isErrorClass(fn)
      ? error
      : undefined;
}

/** `value instanceof Float32Array` and the like; undefined if the class is not one of an array. */
export function isArrayInstance(context: Context, value: Single, type: Known): boolean | undefined {
  const element = elementOfClass(type);
  if (!element) return undefined;
  return value.kind === 'array' && !value.plain
    ? value.memory.element === element
    : element === 'number' && !!lengthOf(context, value);
}
