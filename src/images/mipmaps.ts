/** The kernel that makes one level of an image from the one above. */
import type { Handle } from '../std/images/handles.ts';
import { library } from '../std/library.ts';
import { parallel } from '../std/loops.ts';
import { Vec4 } from '../std/vectors.ts';

/**
 * Visits the texels of an axis of `above` that texel `index` of the level below covers, with the share that each has.
 * That is two halves, or for an odd length three parts.
 */
function cover(index: number, above: number, visit: (texel: number, share: number) => void): void {
  const [below, isOdd] = [above >> 1, (above & 1) === 1];
  const count = above === 1 ? 1 : isOdd ? 3 : 2;
  for (let n = 0; n < count; n++) {
    const part = above === 1 ? 1 : n === 0 ? below - index : n === 1 ? below : index + 1;
    visit(2 * index + n, isOdd ? part / above : 0.5);
  }
}

/** `extents` are the width, height and slices of `level`, and `above` those of the level before it. */
export function halve(image: Handle, level: number, extents: Extents, above: Extents): void {
  const [source, target] = [image.level(level - 1), image.level(level)];
  const keepsSlices = extents.slices === above.slices;
  for (const [z, y, x] of parallel(extents.slices, extents.height, extents.width)) {
    let sum = new Vec4(0, 0, 0, 0);
    cover(z, keepsSlices ? 1 : above.slices, (slice, deep) =>
      cover(y, above.height, (row, down) =>
        cover(x, above.width, (column, across) => {
          sum = sum.add(source.fetch(column, row, keepsSlices ? z : slice).mul(deep * down * across));
        }),
      ),
    );
    target.store(x, y, z, sum);
  }
}

interface Extents {
  readonly width: number;
  readonly height: number;
  readonly slices: number;
}

library(() => ({ cover, halve, parallel, Vec4 }));
