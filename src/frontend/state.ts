/**
 * The values of variables and fields at each moment of a kernel.
 *
 * A clock ticks as the kernel is read. A cell keeps all its writes, each with its time and region, so any earlier
 * moment can still be asked about. Values are merged at the end of a block only when someone reads them.
 */
import type { Span } from '../diagnostics/errors.ts';
import { type Known, UNDEFINED } from './values.ts';

/** A stretch of the kernel that control can skip or repeat: an arm of a branch, a block, or a loop's body. */
export interface Region {
  readonly parent: Region | undefined;
  readonly start: number;
  readonly repeats: boolean;
  /** Infinity while it is open. */
  end: number;
  /** From `end` until this time, its writes cannot be read directly. */
  hiddenUntil: number;
  /** For a block: the value of a cell after it. Without this, its hidden writes did not happen. */
  merge?: (cell: Cell) => Known;
  discarded?: boolean;
}

export interface Birth {
  readonly time: number;
  readonly region: Region;
}

interface Write extends Birth {
  readonly value: Known;
}

export interface Cell {
  readonly name: string;
  readonly birth: Birth;
  readonly writes: Write[];
  /** Where the user last assigned it. */
  span?: Span | undefined;
}

export const isLive = ({ region }: Birth): boolean => {
  for (let at: Region | undefined = region; at; at = at.parent) if (at.discarded) return false;
  return true;
};

export class State {
  time = 0;
  region: Region = { parent: undefined, start: 0, repeats: false, end: Infinity, hiddenUntil: Infinity };
  /** Every cell that was written, in order. */
  private readonly written: Cell[] = [];

  now(): Birth {
    return { time: ++this.time, region: this.region };
  }

  /** Runs `inside` in a new region, which is closed however it ends. */
  within(repeats: boolean, inside: (region: Region) => void): Region {
    const parent = this.region;
    const region = (this.region = {
      parent,
      start: ++this.time,
      repeats,
      end: Infinity,
      hiddenUntil: Infinity,
    });
    try {
      inside(region);
    } finally {
      region.end = ++this.time;
      this.region = parent;
    }
    return region;
  }

  cell(name: string, value?: Known, birth = this.now()): Cell {
    return { name, birth, writes: value ? [{ ...birth, value }] : [] };
  }

  write(cell: Cell, value: Known): void {
    cell.writes.push({ ...this.now(), value });
    this.written.push(cell);
  }

  read(cell: Cell, time = this.time): Known {
    const { writes } = cell;
    for (let before = time, at = writes.length - 1; at >= 0; at--) {
      if (writes[at].time > before) continue;
      let hidden: Region | undefined;
      for (let region = writes[at].region; time >= region.end; region = region.parent!) {
        if (time < region.hiddenUntil) hidden = region;
      }
      if (!hidden) return writes[at].value;
      if (hidden.merge) return hidden.merge(cell);
      before = hidden.start;
    }
    return UNDEFINED;
  }

  mark(): number {
    return this.written.length;
  }

  /** The cells written since a mark that are older than the region. */
  outerWrites(mark: number, region: Region): Set<Cell> {
    return new Set(this.written.slice(mark).filter((cell) => cell.birth.time < region.start));
  }

  /** Forgets a region that has just closed, with all its writes. */
  discard(mark: number, region: Region): void {
    region.discarded = true;
    while (this.written.length > mark) this.written.pop()!.writes.pop();
  }
}
