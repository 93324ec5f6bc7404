/** The methods of arrays, in the kernel language. The frontend calls one with the array as `this`. */
import { library } from './library.ts';

type Items = unknown[];
type Visitor = (item: unknown, index: number, items: Items) => unknown;
type Reducer = (total: unknown, item: unknown, index: number, items: Items) => unknown;

/** `count` elements of a typed array, sharing its memory. All are within its length. */
export const view = (items: Items, from: number, count: number): Items =>
  (items as unknown as Uint8Array).subarray(from, from + count) as unknown as Items;

/** A new array of the same kind. */
export const like = (items: Items, length: number): Items =>
  new (items.constructor as ArrayConstructor)(length);

/** By how many elements one array starts after another in the same memory; undefined if they share none. */
export function lead(target: Items, source: Items): number | undefined {
  const [to, from] = [target, source] as unknown as Uint8Array[];
  return to.buffer === from.buffer ? (to.byteOffset - from.byteOffset) / to.BYTES_PER_ELEMENT : undefined;
}

/** The order of a typed array: by value, with -0 before 0 and NaN last. */
function follows(a: number, b: number): boolean {
  if (typeof a === 'bigint') return a > b;
  return a > b || (Number.isNaN(a) && !Number.isNaN(b)) || (a === 0 && b === 0 && 1 / a > 1 / b);
}

const wholeOf = (position: number): number => Math.trunc(position) || 0;

function relative(position: number, length: number): number {
  const whole = wholeOf(position);
  return whole < 0 ? Math.max(length + whole, 0) : Math.min(whole, length);
}

/** `items.slice(from, from + width)` where only the width is fixed, so that it faults in place of coming up short. */
export function stretch(items: Items, from: number, width: number): Items {
  const part = like(items, width);
  for (const index of part.keys()) part[index] = items[from + index];
  return part;
}

/** Not `slice`, which gives a view of a `Buffer`. */
const copy = (items: Items): Items => stretch(items, 0, items.length);

const methods = {
  at(this: Items, position: number): unknown {
    const whole = wholeOf(position);
    const index = whole < 0 ? whole + this.length : whole;
    return index >= 0 && index < this.length ? this[index] : undefined;
  },
  subarray(this: Items, from = 0, to = this.length): Items {
    const start = relative(from, this.length);
    return view(this, start, Math.max(relative(to, this.length) - start, 0));
  },
  slice(this: Items, from = 0, to = this.length): Items {
    const start = relative(from, this.length);
    return stretch(this, start, Math.max(relative(to, this.length) - start, 0));
  },
  fill(this: Items, value: unknown, from?: number, to = this.length): Items {
    if (from === undefined && to === this.length) for (const index of this.keys()) this[index] = value;
    else
      for (let index = relative(from ?? 0, this.length); index < relative(to, this.length); index++)
        this[index] = value;
    return this;
  },
  set(this: Items, source: Items, offset = 0): void {
    const ahead = lead(this, source);
    const backwards = ahead !== undefined && ahead + offset > 0;
    for (const step of source.keys()) {
      const index = backwards ? source.length - 1 - step : step;
      this[offset + index] = source[index];
    }
  },
  copyWithin(this: Items, target: number, from = 0, to = this.length): Items {
    const [start, at] = [relative(from, this.length), relative(target, this.length)];
    const count = Math.min(relative(to, this.length) - start, this.length - at);
    for (let step = 0; step < count; step++) {
      const index = at > start ? count - 1 - step : step;
      this[at + index] = this[start + index];
    }
    return this;
  },
  /**
   * An insertion sort, which is stable and suits the short arrays of one iteration. Like V8, it asks only whether the later
   * item compares below the earlier, so the two agree on a function that never gives 0, such as `a > b ? 1 : -1`.
   */
  sort(this: Items, compare?: (a: unknown, b: unknown) => number): Items {
    for (let next = 1; next < this.length; next++) {
      const item = this[next];
      let at = next;
      for (; at > 0; at--) {
        const before = this[at - 1];
        if (!(compare ? compare(item, before) < 0 : follows(before as number, item as number))) break;
        this[at] = before;
      }
      this[at] = item;
    }
    return this;
  },
  toSorted(this: Items, compare?: (a: unknown, b: unknown) => number): Items {
    return copy(this).sort(compare);
  },
  toReversed(this: Items): Items {
    return copy(this).reverse();
  },
  concat(this: Items, ...others: unknown[]): Items {
    let all = [...this];
    for (const other of others) all = Array.isArray(other) ? [...all, ...other] : [...all, other];
    return all;
  },
  reverse(this: Items): Items {
    for (const index of this.keys()) {
      const other = this.length - 1 - index;
      if (index < other) [this[index], this[other]] = [this[other], this[index]];
    }
    return this;
  },
  forEach(this: Items, visit: Visitor): void {
    for (const index of this.keys()) visit(this[index], index, this);
  },
  map(this: Items, change: Visitor): Items {
    const changed = like(this, this.length);
    for (const index of changed.keys()) changed[index] = change(this[index], index, this);
    return changed;
  },
  reduce(this: Items, combine: Reducer, ...first: unknown[]): unknown {
    let total = first.length > 0 ? first[0] : this[0];
    for (const index of this.keys())
      if (first.length > 0 || index > 0) total = combine(total, this[index], index, this);
    return total;
  },
  reduceRight(this: Items, combine: Reducer, ...first: unknown[]): unknown {
    const last = this.length - 1;
    let total = first.length > 0 ? first[0] : this[last];
    for (const step of this.keys())
      if (first.length > 0 || step > 0) total = combine(total, this[last - step], last - step, this);
    return total;
  },
  findLastIndex(this: Items, test: Visitor): number {
    const last = this.length - 1;
    for (const step of this.keys()) if (test(this[last - step], last - step, this)) return last - step;
    return -1;
  },
  findLast(this: Items, test: Visitor): unknown {
    let last: unknown;
    return this.findLastIndex((item, index) => test((last = item), index, this)) < 0 ? undefined : last;
  },
  lastIndexOf(this: Items, wanted: unknown, from = this.length): number {
    const last = wholeOf(from) < 0 ? wholeOf(from) + this.length : wholeOf(from);
    return this.findLastIndex((item, index) => index <= last && item === wanted);
  },
  findIndex(this: Items, test: Visitor): number {
    for (const index of this.keys()) if (test(this[index], index, this)) return index;
    return -1;
  },
  find(this: Items, test: Visitor): unknown {
    for (const index of this.keys()) {
      const item = this[index];
      if (test(item, index, this)) return item;
    }
    return undefined;
  },
  some(this: Items, test: Visitor): boolean {
    return this.findIndex(test) >= 0;
  },
  every(this: Items, test: Visitor): boolean {
    return this.findIndex((item, index) => !test(item, index, this)) < 0;
  },
  indexOf(this: Items, wanted: unknown, from = 0): number {
    return this.findIndex((item, index) => index >= relative(from, this.length) && item === wanted);
  },
  includes(this: Items, wanted: unknown, from = 0): boolean {
    const start = relative(from, this.length);
    return this.some(
      (item, index) => index >= start && (item === wanted || (Number.isNaN(item) && Number.isNaN(wanted))),
    );
  },
};

/** `Array.from` and its typed forms, filling an array that has the right length. */
export function copyInto(
  target: Items,
  source?: Items,
  change?: (item: unknown, index: number) => unknown,
): Items {
  for (const index of target.keys())
    target[index] = change ? change(source?.[index], index) : source?.[index];
  return target;
}

/** `Function.prototype.bind`. */
export const bind =
  (fn: (...args: unknown[]) => unknown, self: unknown, ...first: unknown[]) =>
  (...rest: unknown[]): unknown =>
    fn.call(self, ...first, ...rest);

/** A search of a `Buffer`, which looks for the low byte of a number. */
export const byByte =
  (search: Items['indexOf'], items: Items) =>
  (wanted: number, from?: number): number =>
    search.call(items, wanted & 255, from);

/** `Math.min(...items)` or `Math.max(...items)`, for any number of items. */
export const extreme = (pick: typeof Math.min, items: number[]): number => {
  let best = pick();
  for (const item of items) best = pick(best, item);
  return best;
};

/** JavaScript's methods skip an element that was never set. These fault instead, at the first that is `blank`. */
export function refuseHoles(items: Items, blank: unknown): void {
  for (const index of items.keys())
    if (items[index] === blank)
      throw new Error(`Element ${index} is NaN or was never set. Fill a new array before this call.`);
}

export const ARRAY_METHODS: ReadonlyMap<string, (this: Items, ...args: never[]) => unknown> = new Map(
  Object.entries(methods),
);

library(() => ({
  view,
  like,
  lead,
  follows,
  wholeOf,
  relative,
  stretch,
  copy,
  copyInto,
  bind,
  byByte,
  extreme,
  refuseHoles,
  ...methods,
}));
