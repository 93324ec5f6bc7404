/** A list of ordinary objects as the columns of its outline. */
import { ELEMENTS } from '../ir/types.ts';
import { constructorOf, type TypedArray } from '../ir/views.ts';
import { Loops } from './column-loops.ts';
import { describe } from './encode.ts';
import { type Holder, holdersIn, type Outline, type Outlined, partsOf } from './outline.ts';

/** Whether a prototype is that of an outline's `class`. */
export type Admits = (prototype: object | null, wanted: never) => boolean;

/** A value that is not as an outline says. */
export class Misfit {
  /** The outline that it was held against. */
  readonly outline: Outline;
  readonly message: string;

  constructor(outline: Outline, name: string, wanted: string, found: string) {
    this.outline = outline;
    this.message = `\`${name}\` must be ${wanted}, but ${found}.`;
  }
}

function wantedBy(outline: Outline): string {
  switch (outline.kind) {
    case 'string':
      return outline.options.map((option) => JSON.stringify(option)).join(' or ');
    case 'value':
      return `a ${outline.name}`;
    case 'bigint':
      return 'a bigint from -(2^63) to 2^63 - 1';
    case 'object':
      return 'an object';
    case 'list': {
      const { element, length } = outline;
      return `a ${element ? ELEMENTS[element].array : 'list'}${length === undefined ? '' : ` of ${length}`}`;
    }
    default:
      return `a ${outline.kind}`;
  }
}

/** What the copies of one list of one variant share. */
export class Copier {
  readonly outlined: Outlined;
  readonly name: string;
  readonly admits: Admits;
  readonly holders: readonly Holder[];
  readonly loops: readonly { load(copy: Copy): Misfit | undefined; store(copy: Copy): void }[];

  constructor(outlined: Outlined, name: string, admits: Admits = Object.is) {
    this.outlined = outlined;
    this.name = name;
    this.admits = admits;
    this.holders = holdersIn(outlined.root);
    this.loops = new Loops(outlined).evaluate();
  }
}

/** The columns of one list. Loading it again reuses their memory. */
export class Copy {
  readonly copier: Copier;
  readonly admits: Admits;
  readonly columns: TypedArray[];
  /** For each holder of the outline, the objects or arrays at its place. */
  readonly held: unknown[][];
  /** Set by a load that finds other objects than the last did. */
  hasOthers = true;
  length = 0;

  constructor(copier: Copier) {
    this.copier = copier;
    this.admits = copier.admits;
    this.columns = copier.outlined.columns.map((element) => new (constructorOf(element))(0));
    this.held = copier.holders.map(() => []);
  }

  load(list: readonly unknown[]): Misfit | undefined {
    this.hasOthers ||= this.held[0][0] !== list;
    this.held[0][0] = list;
    this.length = list.length;
    for (const { load } of this.copier.loops) {
      const misfit = load(this);
      if (misfit) return misfit;
    }
    return undefined;
  }

  store(): void {
    for (const { store } of this.copier.loops) store(this);
  }

  column(number: number, rows: number): TypedArray {
    const { columns } = this;
    if (columns[number]?.length !== rows)
      columns[number] = new (constructorOf(this.copier.outlined.columns[number]))(rows);
    return columns[number];
  }

  hold(at: number, rows: number): unknown[] {
    if (this.held[at].length !== rows) {
      this.held[at] = Array<unknown>(rows).fill(null);
      this.hasOthers = true;
    }
    return this.held[at];
  }

  /** How the user would write one of a holder's objects. */
  nameOf(at: number, n: number): string {
    const { holders, name } = this.copier;
    for (const [above, holder] of holders.entries()) {
      const part = partsOf(holder).find(([, one]) => one === holders[at]);
      if (part) return this.nameIn(above, n, part[0]);
    }
    return name;
  }

  private nameIn(at: number, row: number, field: string): string {
    if (this.copier.holders[at].kind === 'object') return `${this.nameOf(at, row)}.${field}`;
    const lists = this.held[at] as readonly unknown[][];
    let [n, index] = [0, row];
    while (index >= lists[n].length) index -= lists[n++].length;
    return `${this.nameOf(at, n)}[${index}]`;
  }

  misfit(outline: Outline, at: number, row: number, field: string, value: unknown): Misfit {
    const found =
      typeof value === 'string'
        ? JSON.stringify(value)
        : typeof value === 'bigint'
          ? `${value}n`
          : describe(value);
    return new Misfit(outline, this.nameIn(at, row, field), wantedBy(outline), `is ${found}`);
  }

  unlike(at: number, n: number, wanted: string, found: string): Misfit {
    return new Misfit(this.copier.holders[at], this.nameOf(at, n), wanted, found);
  }
}
