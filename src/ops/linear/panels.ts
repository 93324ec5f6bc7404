/**
 * The matrix product for a CPU. A task owns a band of rows of a panel of columns. It packs the panel of `b` a stretch at
 * a time, and runs over it with six rows of `a`, whose sums fill 24 vector registers where there are 32.
 */
import { groups, library, parallel } from 'isokernel';
import { conclude, elementOf, placeIn, type Product } from './matrix.ts';
import { dots, fixed, floats, type Precision } from './parts.ts';

const ROWS = 6;

export interface Blocking {
  /** The columns of a panel, and how many rows of it are packed at once. */
  readonly width: number;
  readonly depth: number;
  /** The rows of a band, and the most that there is room for. */
  readonly band: number;
  readonly room: number;
}

const SMALL = { depth: 64, room: 66 };
const LARGE = { depth: 384, room: 258 };

/** Transposing a panel as it is packed takes as long as this many rows more. */
const TRANSPOSING = 12;

const widthFor = (precision: Precision, n: number): number =>
  n <= 16 ? 16 : n <= 32 || precision === 'f64' ? 32 : 64;

/** Whether the transposed product is faster: a linear layer with few rows then reads its weights where they are. */
export function prefersFlip({ precision, m, n, b }: Product): boolean {
  const width = widthFor(precision, m);
  return b.order === 'columns' && m < n && m <= 128 && width * Math.ceil(m / width) <= m + TRANSPOSING;
}

/** Few sizes are used, as each is compiled separately. Local arrays are zeroed, so a small product gets small ones. */
export function blockingFor({ precision, count, m, n, k }: Product, threads: number): Blocking {
  const width = widthFor(precision, n);
  const { depth, room } = k <= 2 * SMALL.depth && m <= 2 * SMALL.room ? SMALL : LARGE;
  const forThreads = Math.min(Math.ceil((2 * threads) / (count * Math.ceil(n / width))), Math.ceil(m / 32));
  const bands = Math.max(Math.ceil(m / room), forThreads);
  return { width, depth, room, band: ROWS * Math.ceil(m / bands / ROWS) };
}

/** The rows of `a` should be side by side. */
export function multiplyPanels(product: Product, blocking: Blocking): void {
  const { precision, a, b, m, n, k } = product;
  const [width, depth, band] = [fixed(blocking.width), fixed(blocking.depth), blocking.band];
  for (const [z, down, across] of groups(product.count, Math.ceil(m / band), Math.ceil(n / width))) {
    const [top, left] = [down * band, across * width];
    const [rows, columns] = [Math.min(band, m - top), Math.min(width, n - left)];
    const panel = floats(precision, depth * width);
    const totals = floats(precision, blocking.room * width);
    for (let first = 0; first < k; first += depth) {
      const steps = Math.min(depth, k - first);
      for (const j of parallel(columns))
        for (let p = 0; p < steps; p++) panel[p * width + j] = elementOf(b, z, first + p, left + j);
      for (let part = 0; part < Math.ceil(rows / ROWS); part++) {
        const i = part * ROWS;
        // Past the last row, that row is done again.
        const starts = Array.from({ length: ROWS }, (_, r) => placeIn(a, z, Math.min(top + i + r, m - 1), 0));
        for (const j of parallel(width)) {
          const sums = dots(
            ROWS,
            steps,
            (r, p) => a.data[starts[r] + (first + p)],
            (p) => panel[p * width + j],
          );
          for (let r = 0; r < ROWS; r++) totals[(i + r) * width + j] += sums[r];
        }
      }
    }
    for (const j of parallel(columns))
      for (let i = 0; i < rows; i++) conclude(product, z, top + i, left + j, totals[i * width + j]);
  }
}

library(() => ({
  groups,
  parallel,
  conclude,
  elementOf,
  placeIn,
  dots,
  fixed,
  floats,
  ROWS,
  multiplyPanels,
}));
