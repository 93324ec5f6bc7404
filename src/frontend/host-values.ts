/** Brings arguments and captured values into a kernel, and records what a later launch must find in their place. */
import { LARGE } from '../ir/breadth.ts';
import { constant, typeOfScalar } from '../ir/constants.ts';
import type { HostExpression } from '../ir/host.ts';
import { type Input, type Memory, newId, type Scalar, type Value } from '../ir/nodes.ts';
import {
  type Binding,
  type Expectation,
  isCaptured,
  type Path,
  type Route,
  type Signature,
} from '../ir/signature.ts';
import { type Element, MAX_LENGTH } from '../ir/types.ts';
import {
  elementOf,
  areEven,
  elementOfRows,
  isNumbers,
  isShared,
  isSparse,
  Resident,
  sameView,
  type TypedArray,
} from '../ir/views.ts';
import { plots } from '../layouts/plots.ts';
import { Seated, structIn } from '../records/seat.ts';
import { MissingCapture, readCapture } from '../reflect/captures.ts';
import { readPrivateField } from '../reflect/fields.ts';
import type { Callable } from '../reflect/locate.ts';
import { UNREADABLE } from '../reflect/missing.ts';
import { parseFunction } from '../reflect/parse.ts';
import { nameIn } from '../reflect/privates.ts';
import { isLibrary } from '../std/library.ts';
import type { Context } from './context.ts';
import { adoptField } from './fields/cells.ts';
import { bindResident } from './grids.ts';
import { START_AGAIN } from './lessons.ts';
import { LIMITS } from './limits.ts';
import { aboutColumns, adoptColumns, takesColumns } from './object-lists.ts';
import {
  type ArrayValue,
  type HostValue,
  literal,
  type LocalObject,
  scalar,
  type Single,
  text,
} from './values.ts';

/** A kernel's captured scalars by path: the first value seen, or null once it has changed. */
export type Memo = Map<string, Scalar | null>;

/** A list of this many typed arrays or fewer is used in place; a longer one is copied into one array. */
const FEW_ROWS = 8;

const NAMESPACES = new Set<unknown>([Math, Atomics, globalThis]);

const identities = new WeakMap<object, number>();
let lastIdentity = 0;

/** A number that stands for an object in every compile. */
function identityOf(object: object): number {
  if (!identities.has(object)) identities.set(object, ++lastIdentity);
  return identities.get(object)!;
}

const areWhole = (values: readonly number[]): boolean => values.every(Number.isInteger);

export class HostValues {
  readonly signature: Signature = { paths: [], bindings: [], relations: [] };
  private readonly context: Context;
  private readonly memo: Memo;
  private readonly byKey = new Map<string, Single>();
  private readonly arrays: { path: Path; sample: object; value: Single }[] = [];

  constructor(context: Context, memo: Memo) {
    this.context = context;
    this.memo = memo;
  }

  /** A number that stands for an object's identity. */
  idOf(value: LocalObject | HostValue | undefined): number {
    return value ? identityOf(value.kind === 'host' ? value.sample : value) : 0;
  }

  argument(position: number, name: string, value: unknown): Single {
    return this.reach(`${position}`, name, { kind: 'argument', position }, () => value);
  }

  /** A value that is the same for every launch. */
  fixed(value: unknown, name = typeof value === 'function' ? value.name : 'a constant'): Single {
    if (typeof value === 'number' || typeof value === 'boolean' || typeof value === 'bigint')
      return literal(value);
    const key =
      Object(value) === value ? `#${identityOf(value as object)}` : `${typeof value} ${String(value)}`;
    return this.reach(key, name, { kind: 'fixed', value }, () => value);
  }

  /** As `fixed`, for a function or a prototype. */
  fixedObject(value: object, name?: string): HostValue {
    const known = this.fixed(value, name);
    return known.kind === 'host' ? known : this.context.refuse('An array cannot be a prototype in a kernel.');
  }

  /** The getter or setter that an object has of its own, which the next launch's object may not share. */
  accessor(of: HostValue, name: string, part: 'get' | 'set'): Single {
    return this.reach(
      `${of.path.key}.${part} ${JSON.stringify(name)}`,
      `${of.path.name}.${name}`,
      { kind: 'accessor', of: of.path, name, part },
      () => Object.getOwnPropertyDescriptor(of.sample, name)?.[part],
    );
  }

  private read(of: HostValue, name: string): unknown {
    try {
      return Reflect.get(of.sample, name);
    } catch (error) {
      return this.context.refuse(`Reading \`${of.path.name}.${name}\` threw ${String(error)}`);
    }
  }

  member(of: HostValue, name: string): Single {
    const value = this.read(of, name);
    const own = Object.getOwnPropertyDescriptor(of.sample, name);
    const frozen = own && 'value' in own && !own.writable && !own.configurable;
    const label = /^\d/.test(name) ? `${of.path.name}[${name}]` : `${of.path.name}.${name}`;
    if (of.path.route.kind === 'fixed' && (frozen || (typeof value === 'function' && isLibrary(value)))) {
      return this.fixed(value, label);
    }
    return this.reach(
      `${of.path.key}.${JSON.stringify(name)}`,
      label,
      { kind: 'member', of: of.path, name },
      () => value,
    );
  }

  derived(of: HostValue, name: string, derive: (value: unknown) => unknown): Single {
    return this.reach(
      `${of.path.key}>${name}`,
      `${of.path.name}.${name}`,
      { kind: 'derived', of: of.path, derive },
      () => {
        const value = derive(of.sample);
        if (value === undefined) throw START_AGAIN;
        return value;
      },
    );
  }

  /** Undefined if the field cannot be read. */
  privateField(of: HostValue, name: string): Single | undefined {
    const value = readPrivateField(of.sample, name);
    if (value === UNREADABLE) return undefined;
    return this.reach(
      `${of.path.key}.${name}`,
      `${of.path.name}.${nameIn(name)}`,
      { kind: 'private', of: of.path, name },
      () => value,
    );
  }

  capture(of: HostValue, spelling: string): Single {
    const read = (): unknown => {
      try {
        return readCapture(of.sample as Callable, spelling);
      } catch (error) {
        if (error instanceof MissingCapture) this.context.refuse(error.message, error.hint);
        throw error;
      }
    };
    // Functions with one text share a syntax tree, and others must not share what the memo knows.
    const key = `${of.path.key}/${identityOf(parseFunction(of.sample as Callable)!.node)} ${spelling}`;
    if (!isLibrary(of.sample))
      return this.reach(key, spelling, { kind: 'capture', of: of.path, spelling }, read);
    if (!this.byKey.has(key)) this.byKey.set(key, this.fixed(read(), spelling));
    return this.byKey.get(key)!;
  }

  /** Whether two host values are one object, which later launches must agree on. */
  same(left: HostValue, right: HostValue): boolean {
    const same = left.sample === right.sample;
    if (left.path !== right.path) this.signature.relations.push({ left: left.path, right: right.path, same });
    return same;
  }

  /** As `same`, for values in different memories. Arrays that are only read may otherwise be one in a later launch. */
  sameArray(...sides: [Single, Single]): boolean {
    const [left, right] = sides.map((side) =>
      this.arrays.find(
        ({ value }) =>
          value === side || ('memory' in value && 'memory' in side && value.memory === side.memory),
      ),
    );
    if (!left || !right || left === right) return false;
    // Only empty arrays get here as one, but for the samples of a variant that takes them to be apart.
    const same = !this.context.builder.host.breadth && sameView(left.sample, right.sample);
    this.signature.relations.push({ left: left.path, right: right.path, same });
    return same;
  }

  /** A member of the host's array that holds a memory. A module does not check it at a launch. */
  memberOfArray(memory: Memory, name: string): Single | undefined {
    const found = this.arrays.find(
      ({ value }) => value.kind === 'array' && value.memory === memory && !value.shaped,
    );
    if (found && this.context.builder.host.breadth) return this.fixed(Reflect.get(found.sample, name));
    return found && this.member({ ...found, kind: 'host' }, name);
  }

  /** Requires this very object of every launch. */
  pin(value: HostValue): HostValue {
    value.path.expectation = { kind: 'is', value: value.sample };
    return this.fixedObject(value.sample, value.path.name);
  }

  /** A read-only array of numbers that the compiler worked out. It does not count towards the precision. */
  table(numbers: readonly number[], name: string): ArrayValue {
    const key = `table ${numbers.map((one) => (Object.is(one, -0) ? '-0' : one))}`;
    if (!this.byKey.has(key)) {
      const exact = [Int32Array, Uint32Array].map((Kind) => Kind.from(numbers));
      const data =
        exact.find((one) => numbers.every((number, n) => Object.is(one[n], number))) ??
        Float64Array.from(numbers);
      const path = this.path(
        key,
        name,
        { kind: 'fixed', value: data },
        { kind: 'typed', element: elementOf(data)! },
      );
      const memory = this.bind(
        { path, part: 'elements' },
        data instanceof Float64Array ? 'number' : elementOf(data)!,
        data.length,
      );
      // Whole numbers that no 32-bit type holds must not be rounded to the kernel's precision.
      const isWide =
        !numbers.some((one) => one % 1) && numbers.some((one) => Math.abs(Math.fround(one) - one) > 0);
      this.byKey.set(key, {
        kind: 'array',
        memory: isWide ? { ...memory, isExact: true, looksWhole: () => true } : memory,
        offset: constant(0),
        length: constant(data.length),
        plain: true,
      });
    }
    return this.byKey.get(key) as ArrayValue;
  }

  private path(key: string, name: string, route: Route, expectation: Expectation): Path {
    const path = { id: this.signature.paths.length, key, name, route, expectation };
    this.signature.paths.push(path);
    return path;
  }

  private reach(key: string, name: string, route: Route, read: () => unknown): Single {
    let found = this.byKey.get(key);
    if (!found) {
      const value = read();
      this.byKey.set(key, (found = this.adopt(this.path(key, name, route, { kind: 'is', value }), value)));
    }
    return found;
  }

  private adopt(path: Path, value: unknown): Single {
    switch (typeof value) {
      case 'number':
      case 'boolean':
      case 'bigint':
        return this.adoptScalar(path, value);
      case 'undefined':
        return { kind: 'undefined', why: `\`${path.name}\` is undefined in this launch.` };
      case 'string':
        return text(value);
      case 'symbol':
        return { kind: 'invalid', reason: `\`${path.name}\` is a symbol, which a kernel cannot use.` };
    }
    if (value === null) return { kind: 'null', why: `\`${path.name}\` is null in this launch.` };
    const sample = value as object;
    const builtIn =
      typeof value === 'function'
        ? isLibrary(value) || !parseFunction(value as Callable)
        : NAMESPACES.has(value);
    if (builtIn)
      return path.route.kind === 'fixed' ? { kind: 'host', sample, path } : this.fixed(value, path.name);
    if (typeof value === 'function') path.expectation = { kind: 'code', fn: value as Callable };
    else if (value instanceof Resident) return this.adoptResident(path, value);
    else if (value instanceof Seated) return this.context.graphs.adoptResident(path, value);
    else if (plots.has(sample)) return adoptField(this.context, path, plots.get(sample)!.placement);
    else if (structIn(value)) return this.adoptInstances(path, value as unknown[]);
    else if (elementOf(value) || isNumbers(value) || isSparse(value))
      return this.adoptArray(path, value as TypedArray | number[]);
    else if (Array.isArray(value)) return this.adoptList(path, value);
    else path.expectation = { kind: 'object', prototype: Object.getPrototypeOf(value) };
    return { kind: 'host', sample, path };
  }

  private adoptScalar(path: Path, value: Scalar): Single {
    if (isCaptured(path)) {
      const { key } = path;
      this.memo.set(key, !this.memo.has(key) || Object.is(this.memo.get(key), value) ? value : null);
      if (this.memo.get(key) !== null) return literal(value);
    }
    const { builder } = this.context;
    const { host } = builder;
    const sampled = (sample: Scalar): HostExpression => host.path(path.id, sample);
    const expression =
      Number.isInteger(value) && Number(value) >= 0
        ? host.enlarge(Number(value), LARGE.extent, sampled)
        : sampled(value);
    if (typeof value !== 'bigint') {
      path.expectation = { kind: 'typeof', type: typeof value === 'number' ? 'number' : 'boolean' };
      return scalar(host.input(expression, typeOfScalar(value)));
    }
    // An input holds 64 bits with a sign, so a larger bigint arrives in two parts; past that, as a constant.
    if (BigInt.asIntN(64, value) !== value && BigInt.asUintN(64, value) !== value) return literal(value);
    path.expectation = { kind: 'typeof', type: 'bigint' };
    const signed = host.apply('asIntN', 64, expression);
    const isSigned = host.apply('eq', signed, expression);
    if (host.breadth?.relies === 'types' ? !host.breadth.unsigned : isSigned.sample) {
      host.require(isSigned);
      return scalar(host.input(expression, 'bigint'));
    }
    host.require(host.apply('eq', host.apply('asUintN', 64, expression), expression));
    return scalar(
      this.context.atEntry(() => builder.op('asUintN', [constant(64), host.input(signed, 'bigint')])),
    );
  }

  bind(binding: Binding, element: Element, length: number): Memory {
    const { name } = binding.path;
    if (length >= MAX_LENGTH)
      this.context.refuse(`\`${name}\` has ${length} elements; an array holds fewer than 2^31.`);
    const { host } = this.context.builder;
    const position = this.signature.bindings.push(binding) - 1;
    const large = isCaptured(binding.path) || binding.path.expectation.kind === 'numbers' ? 0 : LARGE.length;
    return {
      id: newId(),
      name,
      element,
      binding: position,
      length: host.input(
        host.enlarge(length, large, (sample) => host.length(position, sample)),
        'number',
      ),
    };
  }

  /** The earlier value for an array that the kernel has already reached another way. */
  private alias(path: Path, sample: object, make: () => Single): Single {
    const aliases = this.context.builder.host.breadth?.aliases;
    // Empty views are all alike, and say nothing of the next launch.
    const isTelling = sample instanceof Resident || (sample as unknown[]).length > 0;
    const earlier = this.arrays.find((one) =>
      aliases && !(isCaptured(path) && isCaptured(one.path))
        ? aliases.has(path.key) && aliases.get(path.key) === aliases.get(one.path.key)
        : isTelling && sameView(one.sample, sample),
    );
    if (earlier) {
      this.signature.relations.push({ left: earlier.path, right: path, same: true });
      return earlier.value;
    }
    this.arrays.push({ path, sample, value: make() });
    return this.arrays.at(-1)!.value;
  }

  private adoptArray(path: Path, sample: TypedArray | number[]): Single {
    const element = elementOf(sample);
    const sparse = isSparse(sample);
    path.expectation = element ? { kind: 'typed', element } : { kind: 'numbers', sparse };
    return this.alias(path, sample, () => {
      const bound = this.bind({ path, part: 'elements' }, element ?? 'f64', sample.length);
      const memory = {
        ...bound,
        shared: element && this.context.builder.host.shared(bound.binding!, isShared(sample as TypedArray)),
        looksWhole: element ? undefined : () => areWhole(sample as number[]),
      };
      return {
        kind: 'array',
        memory,
        offset: constant(0),
        length: memory.length,
        plain: !element,
        holes: sparse && 'unset',
      };
    });
  }

  private adoptResident(path: Path, sample: Resident): Single {
    path.expectation = { kind: 'resident', item: sample.itemType, rank: sample.shape.length };
    return this.alias(path, sample, () => bindResident(this.context, path, sample));
  }

  private adoptInstances(path: Path, sample: unknown[]): Single {
    path.expectation = { kind: 'typeof', type: 'object' };
    return this.alias(path, sample, () => this.context.graphs.adoptInstances(path, sample));
  }

  private adoptList(path: Path, sample: unknown[]): Single {
    const element = elementOfRows(sample);
    if (element === 'plain' || (element && sample.length > FEW_ROWS)) {
      const { builder } = this.context;
      path.expectation = { kind: 'rows', element };
      // A module has one variant for rows of any lengths.
      const even = builder.host.breadth ? undefined : areEven(sample as unknown[][]);
      if (even !== undefined) path.expectation = { ...path.expectation, even };
      return this.alias(path, sample, () => {
        const total = (sample as unknown[][]).reduce((sum, row) => sum + row.length, 0);
        const elements = {
          ...this.bind({ path, part: 'elements' }, element === 'plain' ? 'f64' : element, total),
          looksWhole: () => element === 'plain' && (sample as number[][]).every(areWhole),
        };
        const starts = this.bind({ path, part: 'starts' }, 'i32', sample.length + 1);
        const length: Value = builder.math('sub', starts.length, 1);
        const mean = (builder.op('div', [elements.length, length]) as Input).expression;
        const width = even
          ? builder.host.input(builder.host.known(mean, 0, MAX_LENGTH - 1), 'number')
          : undefined;
        return { kind: 'rows', elements, starts, length, width, plain: element === 'plain' };
      });
    }
    if (takesColumns(this.context, path, sample)) {
      path.expectation = { kind: 'typeof', type: 'object' };
      return this.alias(path, sample, () => adoptColumns(this.context, path, sample));
    }
    if (sample.length > LIMITS.listLength) {
      const odd = sample.findIndex((item) => typeof item !== 'number');
      const reason = `\`${path.name}\` is not an array of numbers: element ${odd} is of type ${typeof sample[odd]}.`;
      const hint = `A list of more than ${LIMITS.listLength} holds only numbers, only booleans, only arrays or only objects.${aboutColumns()}`;
      return { kind: 'invalid', reason, hint };
    }
    path.expectation = { kind: 'list', length: sample.length };
    return { kind: 'host', sample, path };
  }
}
