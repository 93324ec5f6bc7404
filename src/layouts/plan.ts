/**
 * Where everything in a layout tree lies. This is the one place that computes offsets: the code generator, the host's
 * transfers and the module writer all read them from a `Plan`.
 *
 * The root is one cell. A cell holds its children in order, and a child is a container of cells or a `place`. The cells
 * of a `pointer` lie in a pool of their own, as blocks, so every offset is counted within the root or within one block.
 */
import { MAX_LENGTH } from '../ir/types.ts';
import type { FieldType } from '../records/api.ts';
import { type DataType, findType, measure, roundUp } from '../records/types.ts';
import type { ContainerKind, Declaration } from './nodes.ts';

/** The size of a pointer's slot, of a word of a mask and of a list's length. */
export const WORD = 4;

const MOST_AXES = 8;

/** A list lies in place if it is this small, or if all those of its node together are. Else it is in chunks. */
const INLINE_BYTES = { each: 256, all: 2 ** 24 };

/**
 * A container. A `dynamic` one has a single cell, and the levels below it have the items: a `dense`, or a `pointer` to
 * `dense` chunks.
 */
export interface Level {
  readonly kind: ContainerKind;
  readonly parent: Level | undefined;
  /** The axis of its first extent. */
  readonly axis: number;
  readonly extents: readonly number[];
  readonly cells: number;
  /** For `dynamic`, the most items. */
  readonly most: number;
  /** From the start of its parent's cell to its first cell or slot. */
  readonly offset: number;
  /** From one of those to the next. */
  readonly stride: number;
  /** The size of a cell, which for a `pointer` is a block. */
  readonly cellBytes: number;
  /**
   * From the start of its parent's cell to the words that say what is active: the slots, the mask or the length. After a
   * mask or a length come as many words again, where a loop over active cells keeps how they were when it began.
   */
  readonly control: number;
  readonly words: number;
  /** The size of the whole container. */
  readonly bytes: number;
}

export interface Field {
  readonly name: string;
  /** Its position in `Plan.fields`. */
  readonly number: number;
  /** What the user knows its type as. */
  readonly key: FieldType;
  readonly type: DataType;
  /** The innermost container around it. */
  readonly parent: Level | undefined;
  /** From the start of that one's cell. */
  readonly offset: number;
  readonly bytes: number;
  /** A field with no container has the shape `[1]`. */
  readonly shape: readonly number[];
}

export interface Plan {
  /** The size of the root, which is all of a tree that has no `pointer`. */
  readonly bytes: number;
  readonly fields: readonly Field[];
  /** Each comes after those around it. */
  readonly levels: readonly Level[];
  readonly pointers: readonly Level[];
}

type Draft<Part> = { -readonly [Key in keyof Part]: Part[Key] };

/** Something to put in a cell. Its offset is rounded up to a multiple of `unit` and of `alignment`. */
interface Child {
  readonly bytes: number;
  readonly unit: number;
  readonly alignment: number;
  moveTo(offset: number): void;
}

export const productOf = (numbers: readonly number[]): number => numbers.reduce((a, b) => a * b, 1);

/** The containers around something, outermost first. */
export const pathTo = (level: Level | undefined): Level[] => (level ? [...pathTo(level.parent), level] : []);

/** The `pointer` in whose blocks a level's cells lie. Undefined for the root. */
export const poolOf = (level: Level | undefined): Level | undefined =>
  pathTo(level).findLast(({ kind }) => kind === 'pointer');

export const isSparse = ({ kind }: Level): boolean => kind !== 'dense';

/** How many cells a level has in all, were every one active. */
export const countOf = (level: Level | undefined): number =>
  productOf(pathTo(level).map(({ cells }) => cells));

/** The extent of a level along an axis. */
export const extentOf = ({ axis: first, extents }: Level, axis: number): number => extents[axis - first] ?? 1;

/** Where the first element of a field is, within the root or, under a `pointer`, within a block. */
export function offsetOf({ parent, offset }: Field): number {
  const path = pathTo(parent);
  return path.slice(path.indexOf(poolOf(parent)!) + 1).reduce((sum, level) => sum + level.offset, offset);
}

function fillCell(children: readonly Child[]): { bytes: number; alignment: number } {
  let [end, widest] = [0, 1];
  for (const { bytes, unit, alignment, moveTo } of children) {
    let offset = roundUp(end, unit);
    while (offset % alignment !== 0) offset += unit;
    moveTo(offset);
    [end, widest] = [offset + bytes, Math.max(widest, alignment)];
  }
  return { bytes: roundUp(end, widest), alignment: widest };
}

function shapeOf(level: Level | undefined): number[] {
  const path = pathTo(level);
  const rank = Math.max(1, ...path.map(({ axis, extents }) => axis + extents.length));
  return Array.from(
    { length: rank },
    (_, axis) => listAlong(path, axis)?.most ?? productOf(path.map((one) => extentOf(one, axis))),
  );
}

class Planner {
  readonly fields: Field[] = [];
  readonly levels: Level[] = [];

  /** `axis` is the one that the shapes of the children start from. */
  children(declarations: readonly Declaration[], parent: Level | undefined, axis: number): Child[] {
    return declarations.map((one) => {
      if (one.kind === 'place') return this.place(one.fields, parent);
      if (one.kind === 'dynamic') return this.list(one.shape[0], one.children, parent, axis);
      return this.level(one.kind, parent, axis, one.shape, (level) =>
        this.children(one.children, level, axis),
      );
    });
  }

  private place(types: readonly (readonly [string, FieldType])[], parent: Level | undefined): Child {
    const shape = Object.freeze(shapeOf(parent));
    const fields = types.map(([name, key]): Draft<Field> => {
      const type = findType(key)!;
      const field = { name, number: this.fields.length, key, type, parent, shape, offset: 0 };
      this.fields.push(Object.assign(field, { bytes: measure(type).stride }));
      return this.fields.at(-1)!;
    });
    const { bytes, alignment } = fillCell(
      fields.map((field) => ({
        bytes: field.bytes,
        unit: 1,
        alignment: measure(field.type).alignment,
        moveTo: (offset) => (field.offset = offset),
      })),
    );
    return { bytes, unit: bytes, alignment, moveTo: (by) => fields.forEach((field) => (field.offset += by)) };
  }

  private level(
    kind: ContainerKind,
    parent: Level | undefined,
    axis: number,
    extents: readonly number[],
    fill: (level: Level) => Child[],
    most = 0,
  ): Child {
    const cells = productOf(extents);
    const words = { dense: 0, bitmasked: Math.ceil(cells / 32), pointer: cells, dynamic: 1 }[kind];
    const unknown = { offset: 0, stride: 0, cellBytes: 0, control: 0, bytes: 0 };
    const level: Draft<Level> = { kind, parent, axis, extents, cells, most, words, ...unknown };
    this.levels.push(level);
    const children = fill(level);
    const cell = fillCell(children);
    level.cellBytes = cell.bytes;
    level.stride = kind === 'pointer' ? WORD : cell.bytes;
    level.bytes = cells * level.stride;
    if (kind === 'bitmasked' || kind === 'dynamic') {
      level.control = roundUp(level.bytes, WORD);
      level.bytes = level.control + 2 * words * WORD;
    }
    return {
      bytes: level.bytes,
      unit: kind === 'dynamic' ? children[0].unit : level.stride,
      alignment: kind === 'pointer' ? WORD : Math.max(cell.alignment, words > 0 ? WORD : 1),
      moveTo(offset) {
        level.offset = offset;
        level.control += offset;
      },
    };
  }

  private list(most: number, items: readonly Declaration[], parent: Level | undefined, first: number): Child {
    const axis = Math.max(first, ...pathTo(parent).map((one) => one.axis + one.extents.length));
    const { bytes } = fillCell(new Planner().children(items, undefined, 0));
    const isInline = most * bytes <= INLINE_BYTES.each || countOf(parent) * most * bytes <= INLINE_BYTES.all;
    // The slots of a list then take about as much room as one of its chunks.
    const chunk = 2 ** Math.max(3, Math.ceil(Math.log2((most * WORD) / bytes) / 2));
    const cellsIn = (around: Level, count: number): Child[] => [
      this.level('dense', around, axis, [count], (level) => this.children(items, level, axis + 1)),
    ];
    const fill = (list: Level): Child[] =>
      isInline
        ? cellsIn(list, most)
        : [this.level('pointer', list, axis, [Math.ceil(most / chunk)], (slots) => cellsIn(slots, chunk))];
    return this.level('dynamic', parent, axis, [1], fill, most);
  }
}

function checkFields(fields: readonly Field[]): void {
  const names = new Set<string>();
  for (const { name, shape } of fields) {
    if (names.has(name)) throw new TypeError(`A layout tree has two fields named \`${name}\`.`);
    names.add(name);
    if (shape.length > MOST_AXES || shape.some((extent) => extent >= MAX_LENGTH))
      throw new RangeError(
        `\`${name}\` has the shape [${shape.join(', ')}]. A field has up to ${MOST_AXES} extents, each below 2^31.`,
      );
  }
}

export function planOf(declarations: readonly Declaration[]): Plan {
  const planner = new Planner();
  const { bytes } = fillCell(planner.children(declarations, undefined, 0));
  const { fields, levels } = planner;
  checkFields(fields);
  return { bytes, fields, levels, pointers: levels.filter(({ kind }) => kind === 'pointer') };
}

/** The levels in each cell of one, or in the root. */
export const levelsIn = ({ levels }: Plan, parent: Level | undefined): Level[] =>
  levels.filter((level) => level.parent === parent);

/** For each level around a field and each of its extents: how far the field's index moves from one cell to the next. */
export const stepsOf = (path: readonly Level[]): number[][] =>
  path.map(({ axis, extents }, depth) =>
    extents.map((_, n) => productOf(path.slice(depth + 1).map((inner) => extentOf(inner, axis + n)))),
  );

/** True for the `pointer` that has the chunks of a long list. */
export const holdsChunks = ({ kind, parent }: Level): boolean =>
  kind === 'pointer' && parent?.kind === 'dynamic';

/** For a `dynamic` level on a path whose lists lie in chunks: their `pointer`, and the items in each. */
export function chunksOf(path: readonly Level[], list: Level): { pointer: Level; size: number } | undefined {
  const [pointer, items] = path.slice(path.indexOf(list) + 1);
  return holdsChunks(pointer) ? { pointer, size: items.cells } : undefined;
}

/** The level that `deactivate` acts on, or with `isBlock`, `deactivateBlock`. Undefined if the field is dense. */
export function deactivatedIn(path: readonly Level[], isBlock: boolean): Level | undefined {
  const declared = path.filter((level) => isSparse(level) && !holdsChunks(level));
  return (isBlock ? declared.findLast(({ kind }) => kind === 'pointer') : undefined) ?? declared.at(-1);
}

/** The `dynamic` level that an axis belongs to. */
export const listAlong = (path: readonly Level[], axis: number): Level | undefined =>
  path.find((level) => level.kind === 'dynamic' && level.axis === axis);
