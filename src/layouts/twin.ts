/** A field as nested lists over an image of its tree, for `k.check` to run JavaScript on and to compare. */
import { halfView } from '../device/half.ts';
import { type Element, ELEMENTS } from '../ir/types.ts';
import { constructorOf, type TypedArray } from '../ir/views.ts';
import { blankMakerOf, type Fields } from '../records/struct.ts';
import { type DataType, measure } from '../records/types.ts';
import { ACTIVITY, type Activity } from '../std/activity.ts';
import { activePositions } from './elements.ts';
import { indicesAt, type TreeImage } from './image.ts';
import { type Field, listAlong, pathTo } from './plan.ts';

/** Gives the byte of a place, having activated it if that is for a write. */
type Locator = (isWrite: boolean) => number;

interface Items {
  length(): number;
  get(index: number): unknown;
  set(index: number, value: unknown): void;
  readonly members?: object;
  shorten?(length: number): void;
}

const indexOf = (key: string | symbol, bound: number): number | undefined => {
  const index = typeof key === 'string' && /^\d+$/.test(key) ? Number(key) : Infinity;
  return index < bound ? index : undefined;
};

/** An array whose items are elsewhere. Indices up to `bound` can be used, whatever its length. */
const listOf = (bound: number, { length, get, set, members = {}, shorten }: Items): unknown[] =>
  new Proxy([], {
    has: (target, key) => indexOf(key, length()) !== undefined || key in target,
    get(target, key) {
      const index = indexOf(key, bound);
      if (index !== undefined) return get(index);
      return key === 'length' ? length() : Reflect.get(Object.hasOwn(members, key) ? members : target, key);
    },
    set(_, key, value) {
      const index = indexOf(key, bound);
      if (index !== undefined) set(index, value);
      else if (key === 'length' && value <= length() && shorten) shorten(value);
      else throw new RangeError(`\`${String(key)}\` cannot be set in a list of ${bound}.`);
      return true;
    },
  });

export class TreeTwin {
  readonly image: TreeImage;
  private readonly views = new Map<Element, TypedArray>();

  constructor(image: TreeImage) {
    this.image = image;
  }

  private viewOf(element: Element): TypedArray {
    if (!this.views.has(element)) {
      const { buffer, byteOffset, length } = this.image.bytes;
      const isMissing = element === 'f16' && !('Float16Array' in globalThis);
      const view = Reflect.construct(constructorOf(isMissing ? 'u16' : element), [
        buffer,
        byteOffset,
        length / ELEMENTS[element].bytes,
      ]);
      this.views.set(element, isMissing ? halfView(view) : view);
    }
    return this.views.get(element)!;
  }

  /** The types and places of what a struct or a fixed array holds. */
  private partsOf(type: DataType, locate: Locator): [key: string, type: DataType, locate: Locator][] {
    const moved =
      (by: number): Locator =>
      (isWrite) =>
        locate(isWrite) + by;
    if (type.kind === 'array')
      return Array.from({ length: type.length }, (_, n) => [
        `${n}`,
        type.item,
        moved(n * measure(type.item).stride),
      ]);
    const { offsets } = measure(type);
    return type.kind === 'struct'
      ? [...type.fields].map(([name, inner], n) => [name, inner, moved(offsets[n])])
      : [];
  }

  /** A struct or a fixed array is a view, as in a kernel. */
  private load(type: DataType, locate: Locator): unknown {
    if (type.kind === 'scalar')
      return this.viewOf(type.element)[locate(false) / ELEMENTS[type.element].bytes];
    if (type.kind === 'bool') return this.image.bytes[locate(false)] !== 0;
    if (type.kind === 'value')
      return type.make(...type.paths.map((_, n) => this.viewOf('f32')[locate(false) / 4 + n] as number));
    const parts = this.partsOf(type, locate);
    const get = (n: number): unknown => this.load(parts[n][1], parts[n][2]);
    const set = (n: number, value: unknown): void => this.store(parts[n][1], parts[n][2], value);
    if (type.kind !== 'struct') return listOf(parts.length, { length: () => parts.length, get, set });
    const view = blankMakerOf(type)();
    parts.forEach(([name], n) =>
      Object.defineProperty(view, name, {
        get: () => get(n),
        set: set.bind(undefined, n),
        enumerable: true,
      }),
    );
    return view;
  }

  private store(type: DataType, locate: Locator, value: unknown): void {
    if (type.kind === 'scalar')
      this.viewOf(type.element)[locate(true) / ELEMENTS[type.element].bytes] = value as number;
    else if (type.kind === 'bool') this.image.bytes[locate(true)] = value ? 1 : 0;
    else if (type.kind === 'value')
      type.paths.forEach((path, n) => {
        this.viewOf('f32')[locate(true) / 4 + n] = path.reduce(
          (part, key) => (part as Fields)[key],
          value,
        ) as number;
      });
    else for (const [key, ...part] of this.partsOf(type, locate)) this.store(...part, (value as Fields)[key]);
  }

  elementAt(field: Field, indices: readonly number[]): unknown {
    return this.load(field.type, this.locatorOf(field, indices));
  }

  private locatorOf(field: Field, indices: readonly number[]): Locator {
    return (isWrite) => (isWrite ? this.image.activate(field, indices) : this.image.locate(field, indices));
  }

  cellsOf(field: Field): number[][] {
    return Array.from(activePositions(this.image, field), (position) => indicesAt(field.shape, position));
  }

  private activityOf(field: Field, outer: readonly number[]): Activity {
    const { image } = this;
    const isInside = (indices: readonly number[]): boolean =>
      indices.every((index, axis) => Number.isInteger(index) && index >= 0 && index < field.shape[axis]);
    const whole = (inner: readonly number[]): number[] => {
      if (isInside([...outer, ...inner])) return [...outer, ...inner];
      throw new RangeError(`[${[...outer, ...inner].join(', ')}] is outside \`${field.name}\`.`);
    };
    return {
      cells: () =>
        this.cellsOf(field)
          .filter((cell) => outer.every((index, axis) => cell[axis] === index))
          .map((cell) => cell.slice(outer.length)),
      isActive: (inner) => isInside([...outer, ...inner]) && image.isActive(field, whole(inner)),
      activate: (inner) => void image.activate(field, whole(inner)),
      deactivate: (inner, isBlock) => image.deactivate(field, whole(inner), isBlock),
    };
  }

  /** What a function sees of a field, or of the part that its first indices pick. */
  listFor(field: Field, outer: readonly number[] = []): unknown[] {
    const { image } = this;
    const [bound, isLast] = [field.shape[outer.length], outer.length === field.shape.length - 1];
    const list = listAlong(pathTo(field.parent), outer.length);
    const length = (): number => (list ? image.lengthOf(field, outer, list) : bound);
    const members = {
      shape: field.shape.slice(outer.length),
      [ACTIVITY]: this.activityOf(field, outer),
      append: (item: unknown): number => own.push(item) - 1,
    };
    const own = listOf(bound, {
      length,
      members,
      get: (index) =>
        isLast ? this.elementAt(field, [...outer, index]) : this.listFor(field, [...outer, index]),
      set: (index, value) => this.store(field.type, this.locatorOf(field, [...outer, index]), value),
      shorten: list && ((to) => (to < length() ? image.shorten(field, outer, list, to) : undefined)),
    });
    return own;
  }
}
