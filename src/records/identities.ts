/**
 * A plain array of instances may have one object in several rows, so `===` cannot go by rows. Each place has a column for
 * it, which is equal only for one object. These are numbered after the regions of the schema.
 */
import type { Place, Schema } from './schema.ts';

const within = (place: Place): Place[] => [place, ...[...place.children.values()].flatMap(within)];

/** Each comes before those within it. */
export const placesOf = ({ tables }: Schema): Place[] => tables.flatMap(({ place }) => within(place));

export const identityPartOf = (schema: Schema, place: Place): number =>
  schema.regions.length + placesOf(schema).indexOf(place);

/** Of that column: one for the row, which is how many values a row has there, and one for each fixed array around. */
export function stridesOf({ parent }: Place): number[] {
  if (!parent) return [1];
  const { type } = parent;
  return type.kind === 'array'
    ? [...stridesOf(parent).map((one) => one * type.length), 1]
    : stridesOf(parent);
}
