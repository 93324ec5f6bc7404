/** What one reading of a kernel finds out for the next. A kernel is read again until nothing new is learnt. */
import type { Node } from 'acorn';
import type { Path } from '../ir/signature.ts';

/** Thrown when something has been learnt that makes the rest of this reading pointless. */
export const START_AGAIN = Symbol('start again');

/** Local arrays that lie end to end in one memory, so that choosing among them is arithmetic on an offset. */
export interface Pool {
  readonly length: number;
  isMarked?: boolean;
}

/** A piece of syntax, as reached through one chain of calls. */
export class Site {
  /** How the lists made here are held. `fields` is also the default for a short list, but it is final. */
  storage: 'numbers' | 'booleans' | 'links' | 'fields' | undefined;
  /** Where the arrays made here lie. */
  pool: Pool | undefined;
  /** The typed arrays made here are asked for their `buffer`. */
  isViewed = false;
  /** The plain arrays made here, or in its pool, need `Context.marks`. */
  isMarked = false;
  /** Objects made here are never copied where paths meet: a variable records which one it holds. */
  byReference = false;
  /** The loop here should be unrolled, because its counter picks from a list of objects. */
  unrolled = false;
  /** What the body of the loop over `active` here does to the cells that are active. */
  changes: 'grows' | 'shrinks' | undefined;
  /** That loop goes through each tile a row at a time. */
  keepsRows = false;
  private inner: Map<Node, Site> | undefined;

  /** The site of a node in the function that is called here. */
  at(node: Node): Site {
    let site = (this.inner ??= new Map()).get(node);
    if (!site) this.inner.set(node, (site = new Site()));
    return site;
  }
}

export class Lessons {
  readonly root = new Site();
  usesRandom = false;
  /** By the keys of their paths: the plain arrays of instances, and the device lists that a parallel loop pushes to. */
  readonly instanceLists = new Map<string, readonly unknown[]>();
  readonly growingLists = new Set<string>();
  /** By the keys of their paths: whether lists of objects are copied into columns, where their lengths do not decide. */
  readonly inColumns = new Map<string, boolean>();
  /** Those that are in columns, and are short enough to be read object by object instead. */
  readonly maySpellOut = new Set<string>();
  /** The strings that are assigned to fields of such lists. */
  readonly storedStrings = new Set<string>();
  /** By the key of a graph's path, and then by label: the kinds of image handle that its fields may hold. */
  readonly mixtures = new Map<string, Record<string, string | undefined>>();
  /** The table or the handle that gives the listing, if a handle is loaded before that is reached. */
  listingSource: Path | undefined;
  /** How many things have been learnt. A reading during which this grows is thrown away, errors and all. */
  count = 0;

  /** Gives true if that is news. */
  learn<Place extends Site | Pool, Key extends keyof Place>(
    site: Place,
    key: Key,
    value: Place[Key],
  ): boolean {
    if (site[key] === value) return false;
    site[key] = value;
    this.count++;
    return true;
  }
}
