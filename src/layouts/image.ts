/** A tree's buffer where the host can reach it, with the operations that a kernel has. Positions are in bytes. */
import { claimBlock, freeBlock, releaseBlock } from '../std/sparse.ts';
import { type Arrangement, FULL_POOL_HINT } from './arrangement.ts';
import { chunksOf, deactivatedIn, type Field, type Level, levelsIn, pathTo, stepsOf, WORD } from './plan.ts';

/** A cell: where it starts, and its number among the cells of its level, in the root or in the blocks of its pool. */
interface Cell {
  readonly at: number;
  readonly ordinal: number;
}

/** Active elements along the last axis: the first's position among all the field's, its byte, and their spacing. */
export type RunVisitor = (first: number, at: number, count: number, step: number, stride: number) => void;

/** What to do at each sparse level on the way to a cell. `at` is the start of the parent's cell. */
type Meeting = (level: Level, at: number, cell: number, id: number) => void;

/** Thrown by a write from the host. */
export class FullPool extends RangeError {
  readonly #pointer: Level;

  constructor(field: Field, pointer: Level, capacity: number) {
    super(
      `\`${field.name}\` needs more than the ${capacity} blocks that its \`capacity\` allows.\n  ${FULL_POOL_HINT}`,
    );
    this.#pointer = pointer;
  }

  get pointer(): Level {
    return this.#pointer;
  }
}

/** Hears which bytes are used of an image that may not have them all. */
export interface Watcher {
  touch(at: number, length: number): void;
  /** True once some were missing. What is being done will then be done again. */
  readonly isShort: boolean;
}

export class TreeImage {
  readonly arrangement: Arrangement;
  readonly bytes: Uint8Array;
  /** Every operation tells it of the words that it uses. Whoever moves elements or deactivates must tell it of the rest. */
  watcher: Watcher | undefined;
  readonly words: Int32Array;
  private readonly owners = new Map<Level, Int32Array>();
  private readonly routes = new Map<Field, { path: Level[]; steps: number[][] }>();

  constructor(arrangement: Arrangement, bytes: Uint8Array) {
    this.arrangement = arrangement;
    this.bytes = bytes;
    this.words = new Int32Array(bytes.buffer, bytes.byteOffset, bytes.length / WORD);
    arrangement.pools.forEach(({ owners, capacity }, n) =>
      this.owners.set(
        arrangement.plan.pointers[n],
        this.words.subarray(owners / WORD, owners / WORD + capacity + 1),
      ),
    );
  }

  /** How many blocks each pool has handed out. */
  get used(): number[] {
    return this.arrangement.pools.map(({ owners }) => this.words[this.wordAt(owners)]);
  }

  private wordAt(byte: number): number {
    this.watcher?.touch(byte, WORD);
    return byte / WORD;
  }

  private routeTo(field: Field): { path: Level[]; steps: number[][] } {
    if (!this.routes.has(field))
      this.routes.set(field, { path: pathTo(field.parent), steps: stepsOf(pathTo(field.parent)) });
    return this.routes.get(field)!;
  }

  /** The word that says whether a cell is active. */
  private wordOf({ kind, control }: Level, at: number, cell: number): number {
    return this.wordAt(at + control + WORD * (kind === 'bitmasked' ? cell >>> 5 : cell));
  }

  private blockAt(pointer: Level, block: number): number {
    return this.arrangement.poolFor(pointer).blocks + block * pointer.cellBytes;
  }

  /** Goes down to a field's element, or to the cell of `last`. An inactive `pointer` leads to block 0. */
  private descend(field: Field, indices: readonly number[], meet?: Meeting, last?: Level): Cell {
    const { path, steps } = this.routeTo(field);
    let [at, ordinal] = [0, 0];
    for (let depth = 0; depth < path.length; depth++) {
      const level = path[depth];
      const { kind, axis, extents } = level;
      let cell = 0;
      for (let n = 0; n < extents.length; n++)
        cell = cell * extents[n] + (Math.floor((indices[axis + n] ?? 0) / steps[depth][n]) % extents[n]);
      ordinal = ordinal * level.cells + cell;
      if (kind !== 'dense') meet?.(level, at, cell, ordinal + 1);
      if (kind !== 'pointer') at += level.offset + cell * level.stride;
      else at = this.blockAt(level, (ordinal = this.words[this.wordOf(level, at, cell)]));
      if (level === last) break;
    }
    return { at, ordinal };
  }

  private isOn(level: Level, at: number, cell: number, index: number): boolean {
    const word = this.words[this.wordOf(level, at, cell)];
    return level.kind === 'dynamic'
      ? index < word
      : (level.kind === 'pointer' ? word : word & (1 << cell)) !== 0;
  }

  /** Where an element can be read. */
  locate(field: Field, indices: readonly number[]): number {
    return this.descend(field, indices).at + field.offset;
  }

  isActive(field: Field, indices: readonly number[]): boolean {
    let all = true;
    this.descend(
      field,
      indices,
      (level, at, cell) => (all &&= this.isOn(level, at, cell, indices[level.axis])),
    );
    return all;
  }

  /** Gives where the element can be written. Throws `FullPool`. */
  activate(field: Field, indices: readonly number[]): number {
    const { words } = this;
    const meet: Meeting = (level, at, cell, id) => {
      const word = this.wordOf(level, at, cell);
      if (level.kind === 'bitmasked') words[word] |= 1 << cell;
      else if (level.kind === 'dynamic') {
        const [index, { pointer, size = Infinity } = {}] = [
          indices[level.axis],
          chunksOf(this.routeTo(field).path, level),
        ];
        for (let chunk = Math.floor(words[word] / size); chunk < Math.floor(index / size); chunk++)
          meet(pointer!, at + level.offset, chunk, (id - 1) * pointer!.cells + chunk + 1);
        words[word] = Math.max(words[word], index + 1);
      } else if (words[word] === 0 && !this.watcher?.isShort) {
        const { step, capacity, owners } = this.arrangement.poolFor(level);
        this.watcher?.touch(owners, (capacity + 1) * WORD);
        claimBlock(words, word, id, this.owners.get(level)!, step);
        if (words[word] === 0) throw new FullPool(field, level, capacity);
      }
    };
    return this.descend(field, indices, meet).at + field.offset;
  }

  /** The word that has the length of the list that some indices pick. */
  private lengthWord(field: Field, indices: readonly number[], list: Level): number {
    return this.wordOf(list, this.descend(field, indices, undefined, list).at - list.offset, 0);
  }

  lengthOf(field: Field, indices: readonly number[], list: Level): number {
    return this.words[this.lengthWord(field, indices, list)];
  }

  /** Drops the items of a list from `length` on. */
  shorten(field: Field, indices: readonly number[], list: Level, length: number): void {
    const word = this.lengthWord(field, indices, list);
    const [outer, items = outer] = this.routeTo(field).path.filter(
      ({ axis }, n, path) => axis === list.axis && n > path.indexOf(list),
    );
    for (let index = length; index < this.words[word]; index++)
      this.clearCell(
        items,
        this.descend(field, [...indices.slice(0, list.axis), index], undefined, items).at,
      );
    this.words[word] = length;
    if (outer === items) return;
    const slots = word + (list.offset - list.control + outer.control) / WORD;
    for (let chunk = Math.ceil(length / items.cells); chunk < outer.cells; chunk++)
      this.release(outer, slots + chunk);
  }

  deactivate(field: Field, indices: readonly number[], isBlock: boolean): void {
    const target = deactivatedIn(this.routeTo(field).path, isBlock);
    if (target?.kind === 'dynamic') return this.shorten(field, indices, target, 0);
    if (!target) {
      const at = this.locate(field, indices);
      return void this.bytes.fill(0, at, at + field.bytes);
    }
    const meet: Meeting = (level, at, cell) => {
      if (level !== target) return;
      if (level.kind === 'pointer') return this.release(level, this.wordOf(level, at, cell));
      this.words[this.wordOf(level, at, cell)] &= ~(1 << cell);
      this.clearCell(level, at + level.offset + cell * level.stride);
    };
    this.descend(field, indices, meet, target);
  }

  /** The host works alone, so a block can be freed at once. */
  private release(pointer: Level, slot: number): void {
    const block = this.words[slot];
    if (block === 0) return;
    releaseBlock(this.words, slot, this.owners.get(pointer)!);
    this.clearCell(pointer, this.blockAt(pointer, block));
    freeBlock(this.owners.get(pointer)!, block);
  }

  private clearCell(level: Level, at: number): void {
    for (const inner of levelsIn(this.arrangement.plan, level)) this.releaseAll(inner, at);
    this.bytes.fill(0, at, at + level.cellBytes);
  }

  private releaseAll(level: Level, at: number): void {
    const { plan } = this.arrangement;
    if (!plan.pointers.some((pointer) => pathTo(pointer).includes(level))) return;
    for (let cell = 0; cell < level.cells; cell++) {
      if (level.kind === 'pointer') this.release(level, this.wordOf(level, at, cell));
      else
        for (const inner of levelsIn(plan, level))
          this.releaseAll(inner, at + level.offset + cell * level.stride);
    }
  }

  /** Empties every container of a level that has only dense ones around it. */
  deactivateAll(level: Level): void {
    const visit = ([next, ...inner]: readonly Level[], at: number): void => {
      if (next !== level) {
        for (let cell = 0; cell < next.cells; cell++) visit(inner, at + next.offset + cell * next.stride);
        return;
      }
      this.releaseAll(level, at);
      this.bytes.fill(0, at + level.offset, at + level.offset + level.bytes);
    };
    visit(pathTo(level), 0);
  }

  /** Visits the active elements of a field whose positions are in `[from, to)`, in the order that they lie. */
  eachRun(field: Field, from: number, to: number, visitRun: RunVisitor): void {
    const { path, steps } = this.routeTo(field);
    const { shape } = field;
    const weights = shape.map((_, axis) => shape.slice(axis + 1).reduce((a, b) => a * b, 1));
    const [indices, ends] = [shape.map(() => 0), [...shape]];
    const emit = (first: number, at: number, count: number, step: number, stride: number): void => {
      const skipped = Math.max(0, Math.ceil((from - first) / step));
      const kept = Math.min(count, Math.ceil((to - first) / step)) - skipped;
      if (kept > 0)
        visitRun(first + skipped * step, at + field.offset + skipped * stride, kept, step, stride);
    };
    const enter = (depth: number, at: number, first: number): void => {
      const level = path[depth];
      if (!level) return emit(first, at, 1, 1, field.bytes);
      if (level.kind === 'dynamic') ends[level.axis] = this.words[this.wordOf(level, at, 0)];
      along(depth, 0, at, first, 0);
    };
    const along = (depth: number, n: number, at: number, first: number, outer: number): void => {
      const level = path[depth];
      const { kind, extents, stride } = level;
      const [axis, step] = [level.axis + n, steps[depth][n]];
      const [start, isLast] = [indices[axis], n === extents.length - 1];
      const count = Math.min(extents[n], Math.ceil((ends[axis] - start) / step));
      const row = at + level.offset + outer * extents[n] * stride;
      if (isLast && kind === 'dense' && depth === path.length - 1)
        return emit(first, row, count, weights[axis], stride);
      const least = axis === 0 ? Math.max(0, Math.floor((Math.floor(from / weights[0]) - start) / step)) : 0;
      for (let digit = least; digit < count; digit++) {
        const [cell, position] = [outer * extents[n] + digit, first + digit * step * weights[axis]];
        if (position >= to) break;
        indices[axis] = start + digit * step;
        if (!isLast) along(depth, n + 1, at, position, cell);
        else if (kind !== 'dense' && !this.isOn(level, at, cell, start)) continue;
        else if (kind !== 'pointer') enter(depth + 1, row + digit * stride, position);
        else enter(depth + 1, this.blockAt(level, this.words[this.wordOf(level, at, cell)]), position);
      }
      indices[axis] = start;
    };
    enter(0, 0, 0);
  }
}

/** The indices of the element at a position, the last index fastest. */
export function indicesAt(shape: readonly number[], position: number, into: number[] = []): number[] {
  for (let axis = shape.length - 1, rest = position; axis >= 0; axis--) {
    into[axis] = rest % shape[axis];
    rest = (rest - into[axis]) / shape[axis];
  }
  return into;
}
