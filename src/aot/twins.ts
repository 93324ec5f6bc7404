/** Further samples, for arguments that users take to be of the given ones' types, but that need other code. */
import { elementOf, elementOfRows, isNumbers } from '../ir/views.ts';
import { plots } from '../layouts/plots.ts';
import { typeOfValue } from '../records/types.ts';
import type { Device } from '../runtime/device.ts';
import { Vector } from '../std/vectors.ts';

/** More than the few that a launch binds one by one, which fixes their number. */
const MANY_ROWS = 16;

const MOST_OF_A_KIND = 3;

export const isPlainObject = (value: unknown): value is Record<string, unknown> =>
  typeof value === 'object' && value !== null && Object.getPrototypeOf(value) === Object.prototype;

/** Gives `samples` itself if `change` gives back every list. */
function mapLists(samples: readonly unknown[], change: (list: unknown[]) => unknown): readonly unknown[] {
  const changed = new Map<unknown, unknown>();
  const visit = (value: unknown): unknown => {
    if (changed.has(value)) return changed.get(value);
    changed.set(value, value);
    if (Array.isArray(value) && value.length > 0) changed.set(value, change(value));
    else if (isPlainObject(value)) {
      const entries = Object.entries(Object.getOwnPropertyDescriptors(value));
      const differs = ([, one]: (typeof entries)[number]): boolean => !Object.is(visit(one.value), one.value);
      const fields = entries.filter(differs).map(([name, one]) => [name, visit(one.value)]);
      if (fields.length > 0) changed.set(value, { ...value, ...Object.fromEntries(fields) });
    }
    return changed.get(value);
  };
  const twin = samples.map((sample) => (Object(sample) === sample ? visit(sample) : sample));
  return twin.some((one, n) => !Object.is(one, samples[n])) ? twin : samples;
}

/** The positions of two fields that have one type and shape, in trees with one layout. */
function alikeFields(samples: readonly unknown[]): [first: number, second: number][] {
  const placements = samples.map((sample) => plots.get(sample as object)?.placement);
  const pairs = placements.flatMap((a, second) =>
    placements.slice(0, second).flatMap((b, first): [number, number][] => {
      if (!a || !b || samples[first] === samples[second] || a.key !== b.key) return [];
      const areAlike = a.field.type === b.field.type && `${a.field.shape}` === `${b.field.shape}`;
      return areAlike ? [[first, second]] : [];
    }),
  );
  return pairs.slice(0, MOST_OF_A_KIND);
}

/** A step often reads one field and writes another, and the next step is the other way round. */
function swapped(samples: readonly unknown[]): unknown[][] {
  const numberAt = (at: number): number => plots.get(samples[at] as object)!.placement.field.number;
  return alikeFields(samples)
    .filter(([first, second]) => numberAt(first) !== numberAt(second))
    .map(([first, second]) => samples.with(first, samples[second]).with(second, samples[first]));
}

/** The lists that stand for empty ones of rows, vectors or objects. */
export const emptied = new WeakSet<object>();

/** An empty list has no item to tell its type, and is compiled as one of numbers. Gives each alone, then all at once. */
function withEmptyLists(samples: readonly unknown[]): (readonly unknown[])[] {
  const lists: unknown[] = [];
  const without = (isChosen: (list: unknown) => boolean): readonly unknown[] =>
    mapLists(samples, (list) => {
      if (typeof list[0] !== 'object' || !isChosen(list)) return list;
      const empty: never[] = [];
      emptied.add(empty);
      return empty;
    });
  const all = without((list) => lists.push(list) > 0);
  if (lists.length < 2) return lists.map(() => all);
  return [...lists.slice(0, MOST_OF_A_KIND).map((one) => without((list) => list === one)), all];
}

/** The lists of samples for launches that are too few to need fast code: empty lists, and one field passed twice. */
export const rareTwinsOf = (samples: readonly unknown[]): (readonly unknown[])[] => [
  ...withEmptyLists(samples),
  ...alikeFields(samples).flatMap(([first, second]) => [
    samples.with(second, samples[first]),
    samples.with(first, samples[second]),
  ]),
];

const holdsNumbers = (list: unknown[]): boolean => isNumbers(list) || !!elementOfRows(list);

function upload(list: unknown[], device: Device): unknown {
  try {
    return device.from(list as number[]);
  } catch (error) {
    // Ragged rows, and lists of several types, have no device array.
    if (error instanceof TypeError || error instanceof RangeError) return list;
    throw error;
  }
}

/** The other lists of samples that go with this one. Those past `needed` may be left out. `device` holds their arrays. */
export function twinsOf(samples: readonly unknown[], needed: number, device: Device): (readonly unknown[])[] {
  const lengthened = mapLists(samples, (list) =>
    elementOf(list[0]) && elementOfRows(list) && list.length < MANY_ROWS
      ? Array.from({ length: MANY_ROWS }, (_, n) => (list[n % list.length] as Int8Array).slice())
      : list,
  );
  const uploaded = mapLists(samples, (list) =>
    holdsNumbers(list) || typeOfValue(list.flat(8)[0]) ? upload(list, device) : list,
  );
  const vectors = mapLists(samples, (list) => (list[0] instanceof Vector ? upload(list, device) : list));
  const isMixed = mapLists(samples, (list) => (holdsNumbers(list) ? [] : list)) !== samples;
  const shortened = samples
    .map((_, count) => samples.slice(0, count))
    .slice(needed)
    .slice(-MOST_OF_A_KIND);
  return [lengthened, uploaded, ...(isMixed ? [vectors] : []), ...swapped(samples), ...shortened].filter(
    (twin) => twin !== samples,
  );
}
