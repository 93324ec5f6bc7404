/**
 * A mixture is text that says which kinds of image handle a field may hold. Kernels are compiled for it, so it must
 * cover every handle that has been put there, and it never narrows.
 */
import type { Layout } from './layout.ts';
import type { Place, Schema } from './schema.ts';
import type { HandleType } from './types.ts';

/** That of the empty handle. */
export const NO_MIXTURE = '0';

/** By the label of a place, which is the same in every block that has its struct. */
export type Mixtures = Record<string, string | undefined>;

/** Gives true if the mixture did not cover `added`. */
export function widen(mixtures: Mixtures, type: HandleType, label: string, added = NO_MIXTURE): boolean {
  const old = mixtures[label] ?? NO_MIXTURE;
  return old !== added && old !== (mixtures[label] = type.mix(old, added));
}

/** The number of rows, and then the length of each fixed array around a place. */
const extentsOf = ({ parent, table }: Place, layout: Layout): number[] =>
  !parent
    ? [layout.totals[table]]
    : [...extentsOf(parent, layout), ...(parent.type.kind === 'array' ? [parent.type.length] : [])];

/** The mixtures of one block of device memory. */
export class BlockMixtures {
  readonly byLabel: Mixtures = {};
  /**
   * A launch that stores handles reads the key `${label}=${mixture}` of this, which widens that label's. It is a
   * property so that a module, whose launches can only read properties, can do it too.
   */
  readonly admits: object;
  private readonly schema: Schema;

  constructor(schema: Schema) {
    this.schema = schema;
    const get = (_: object, key: string | symbol): null => {
      const at = String(key).lastIndexOf('=');
      if (at >= 0) this.widen(String(key).slice(0, at), String(key).slice(at + 1));
      return null;
    };
    this.admits = new Proxy({}, { get });
  }

  private widen(label: string, added: string | undefined): void {
    widen(this.byLabel, this.schema.handles[0].type as HandleType, label, added);
  }

  /** For rows that are copied from another block. */
  adopt({ byLabel }: BlockMixtures): void {
    for (const { label } of this.schema.handles) this.widen(label, byLabel[label]);
  }

  /** For rows that come from the host. */
  scan(layout: Layout, bytes: Uint8Array): void {
    for (const place of layout.schema.handles) {
      const { region, offset, strides } = place.columns[1];
      const [stamps, extents, found] = [
        layout.viewsOf(bytes)[region],
        extentsOf(place, layout),
        new Set<string>(),
      ];
      const visit = (at: number, axis: number): void => {
        if (axis === extents.length) found.add((place.type as HandleType).find(stamps[at] as number).mode);
        else for (let n = 0; n < extents[axis]; n++) visit(at + n * strides[axis], axis + 1);
      };
      visit(offset, 0);
      for (const mode of found) this.widen(place.label, mode);
    }
  }
}
