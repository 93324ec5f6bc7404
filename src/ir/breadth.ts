/** How many launches a variant must serve, when it is compiled before any of them. */

export interface Breadth {
  /**
   * What the variant may take from its sample. Each level leaves out more:
   * - `sizes`: anything, as for a launch;
   * - `proofs`: what spares it checks and wide numbers, but no choice by size;
   * - `classes`: only that the scalars which are used as whole numbers fit 32 bits, whether or not the sample's do;
   * - `types`: nothing. Such scalars are doubles, as in JavaScript.
   */
  readonly relies: 'sizes' | 'proofs' | 'classes' | 'types';
  /** Compiles as if the arguments were large. A fact is then assumed only if it also holds of them as they are. */
  readonly enlarged?: boolean;
  /** Takes bigints to have no sign, so that they can pass 2^63. */
  readonly unsigned?: boolean;
  /** A local array whose length comes from the launch may have any up to this, or the limit. It otherwise has the sample's. */
  readonly room?: number;
  /** Takes lists of objects of any length, however short the sample's are. With `ragged`, the arrays in them too. */
  readonly lists?: 'long' | 'ragged' | undefined;
  /** By the keys of their paths: arrays with one number are one array. Any other argument is an array of its own. */
  readonly aliases: ReadonlyMap<string, number>;
}

/** The sample of an `enlarged` variant. Three extents fill an array. */
export const LARGE = { extent: 2 ** 8, length: 2 ** 24 } as const;
