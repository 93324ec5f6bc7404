/** The methods of arrays, in the kernel language. The frontend calls one with the array as `this`. */
import { library } from './library.ts';

type Items = unknown[];
type Visitor = (item: unknown, index: number, items: Items) => unknown;
type Reducer = (total: unknown, item: unknown, index: number, items: Items) => unknown;

/** The elements `[from, to)` of a typed array, sharing its memory. Both are within its length. */
export const view = (items: Items, from: number, to: number): Items =>
  (items as unknown as Uint8Array).subarray(from, to) as unknown as Items;

/** A new array of the same kind. */
export const like = (items: Items, length: number): Items =>
  new (items.constructor as ArrayConstructor)(length);

function relative(position: number, length: number): number {
  const whole = Math.trunc(position) || 0;
  return whole < 0 ? Math.max(length + whole, 0) : Math.min(whole, length);
}

const methods = {
  at(this: Items, position: number): unknown {
    const index = position < 0 ? position + this.length : position;
    return index >= 0 && index < this.length ? this[index] : undefined;
  },
  subarray(this: Items, from = 0, to = this.length): Items {
    const start = relative(from, this.length);
    return view(this, start, Math.max(relative(to, this.length), start));
  },
  slice(this: Items, from = 0, to = this.length): Items {
    const start = relative(from, this.length);
    const copy = like(this, Math.max(relative(to, this.length) - start, 0));
    for (const index of copy.keys()) copy[index] = this[start + index];
    return copy;
  },
  fill(this: Items, value: unknown, from?: number, to = this.length): Items {
    if (from === undefined && to === this.length) for (const index of this.keys()) this[index] = value;
    else
      for (let index = relative(from ?? 0, this.length); index < relative(to, this.length); index++)
        this[index] = value;
    return this;
  },
  set(this: Items, source: Items, offset = 0): void {
    for (const index of source.keys()) this[offset + index] = source[index];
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
  findIndex(this: Items, test: Visitor): number {
    for (const index of this.keys()) if (test(this[index], index, this)) return index;
    return -1;
  },
  find(this: Items, test: Visitor): unknown {
    for (const index of this.keys()) if (test(this[index], index, this)) return this[index];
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
    const matches = (item: unknown): boolean =>
      item === wanted || (Number.isNaN(item) && Number.isNaN(wanted));
    return this.some((item, index) => index >= relative(from, this.length) && matches(item));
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

export const ARRAY_METHODS: ReadonlyMap<string, (this: Items, ...args: never[]) => unknown> = new Map(
  Object.entries(methods),
);

library(() => ({ view, like, relative, copyInto, ...methods }));
