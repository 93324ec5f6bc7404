/**
 * Sorts one short stretch of codes with all the lanes of a core. The codes fill the rows of a sheet, which has a column
 * for each lane. Each lane sorts its column, and then neighbouring columns are merged, twice as many each time.
 */
import { groups, kernel, library, parallel } from 'isokernel';
import type { Flat, FlatConstructor } from '../core/tensor.ts';
import { greater, lesser } from '../scans/combiners.ts';
import type { Coding } from './codes.ts';
import { Column } from './network.ts';

/** The most codes that a sheet takes. */
export const SHEET = 1024;

/** Eight rows at a time fit the registers, even if codes have 64 bits. */
const HELD = 8;

export class Sheet {
  readonly lanes: number;
  /** Two sides, as lanes that read each other's codes cannot work in place. */
  readonly cells: Flat;
  readonly sorted: Flat;

  /** `lanes` is 4, 8 or 16. */
  constructor(Codes: FlatConstructor, lanes: number) {
    this.lanes = new Uint8Array(lanes).length;
    this.cells = new Codes(2 * SHEET);
    this.sorted = new Codes(SHEET);
  }

  /**
   * One stage of a merge across lanes, from one side to the other. Each lane meets the one `distance` away, or in the
   * first stage the one opposite it, whose column it reads backwards.
   */
  exchange(side: number, rows: number, distance: number, isFirst: boolean): number {
    const { cells, lanes } = this;
    for (const lane of parallel(lanes)) {
      const partner = lane ^ (isFirst ? 2 * distance - 1 : distance);
      for (let row = 0; row < rows; row += 4) {
        const [at, from] = [row, isFirst ? rows - 1 - row : row].map((one) => Math.imul(one, lanes));
        for (const next of [0, lanes, 2 * lanes, 3 * lanes]) {
          const own = cells[(side + at + lane + next) | 0];
          const other = cells[(side + partner + (isFirst ? from - next : from + next)) | 0];
          cells[((side ^ SHEET) + at + lane + next) | 0] =
            lane & distance ? greater(own, other) : lesser(own, other);
        }
      }
    }
    return side ^ SHEET;
  }

  /** Sorts the first `count` cells into `sorted`. `most` is the greatest code that there can be. */
  sort(count: number, most: number): void {
    const { cells, sorted, lanes } = this;
    const build = { pitch: lanes, held: HELD, longest: SHEET / lanes };
    let needed = HELD;
    while (Math.imul(needed, lanes) < count) needed <<= 1;
    // The bound lets the compiler count in 32 bits.
    const rows = Math.min(needed, build.longest);
    for (let i = count; i < Math.imul(rows, lanes); i++) cells[i] = most;
    for (const lane of parallel(lanes)) new Column(cells, lane, rows, build).sortRuns();
    let side = 0;
    for (let size = 2 * HELD; size <= Math.imul(rows, lanes); size <<= 1) {
      for (const distance of [8, 4, 2, 1]) {
        if (distance >= lanes) continue;
        const span = Math.imul(2 * distance, rows);
        if (span === size) side = this.exchange(side, rows, distance, true);
        else if (4 * distance <= lanes && span < size) side = this.exchange(side, rows, distance, false);
      }
      for (const lane of parallel(lanes))
        new Column(cells, (side + lane) | 0, rows, build).merge(Math.min(size, rows), size <= rows);
    }
    for (const lane of parallel(lanes))
      for (let row = 0; row < rows; row++)
        sorted[(Math.imul(lane, rows) + row) | 0] = cells[(side + Math.imul(row, lanes) + lane) | 0];
  }
}

function sortShortBody(
  Codes: FlatConstructor,
  lanes: number,
  coding: Coding,
  bits: Flat,
  most: number,
): void {
  for (const _ of groups(1)) {
    const sheet = new Sheet(Codes, lanes);
    for (const i of parallel(bits.length)) sheet.cells[i] = coding.encode(bits[i]);
    sheet.sort(bits.length, most);
    for (const i of parallel(bits.length)) bits[i] = coding.decode(sheet.sorted[i]);
  }
}

/** No index depends on the data. `bits` has `SHEET` elements at most. */
export const sortShort = kernel(sortShortBody, { name: 'sortShort', unchecked: true });

library(() => ({ groups, parallel, greater, lesser, Column, SHEET, HELD, Sheet, sortShortBody }));
