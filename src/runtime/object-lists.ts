/** The lists of ordinary objects of one launch, as an array for each field that the kernel uses. */
import { KernelError } from '../diagnostics/errors.ts';
import { type Copier, Copy } from '../records/columns.ts';
import { holdsNumbers, partsOf } from '../records/outline.ts';
import type { TypedArray } from '../ir/views.ts';
import { Leftover } from './leftover.ts';
import { type Bystander, EVERY_OBJECT, type Holding, numbering, Survey } from './sharing.ts';
import { type Row, Staged } from './staging.ts';

/** The columns that act for them all: the first that a variant uses, and the first that it writes. */
export interface Leaders {
  readonly used: readonly [list: number, column: number] | undefined;
  readonly written: readonly [list: number, column: number] | undefined;
}

export class StagedColumn extends Staged {
  readonly lists: StagedLists;
  private readonly loads: boolean;
  private readonly stores: boolean;

  constructor(lists: StagedLists, elements: TypedArray, loads: boolean, stores: boolean) {
    super(EVERY_OBJECT, elements);
    this.lists = lists;
    this.loads = loads;
    this.stores = stores;
  }

  override get arrays(): readonly Row[] {
    return this.loads || this.stores ? this.lists.survey.arrays(this.stores) : [];
  }

  refresh(): void {
    if (this.loads) this.lists.refresh();
  }

  restore(): void {
    if (this.stores) this.lists.restore();
  }

  override release(): void {
    this.lists.isIdle = true;
  }
}

/** The first object tells the compiler which fields are plain. An accessor of another would miss the kernel's writes. */
function requirePlain({ held, nameOf, fields, written }: Holding): void {
  for (const name of fields) {
    const isWritten = written.includes(name);
    const odd = held.findIndex((one) => {
      const own = Object.getOwnPropertyDescriptor(one, name);
      return isWritten ? !own?.writable : !own || !('value' in own);
    });
    if (odd >= 0)
      throw new KernelError(
        `\`${nameOf(odd)}.${name}\` is inherited, read-only or an accessor, and the kernel writes to the objects.`,
        {
          hint: 'Make it a plain field of every object, or an accessor of the one class that they all have.',
        },
      );
  }
}

export class StagedLists {
  readonly copies: readonly Copy[];
  readonly parts: StagedColumn[][];
  readonly extents: readonly { readonly shape: number[] }[];
  readonly survey = new Survey();
  /** True once its launch has ended. */
  isIdle = false;
  private readonly bystanders: readonly Bystander[];
  private readonly leaders: Leaders;
  /** The lists, and then the bystanders. */
  private values: readonly unknown[] = [];

  constructor(copiers: readonly Copier[], bystanders: readonly Bystander[], leaders: Leaders) {
    this.copies = copiers.map((copier) => new Copy(copier));
    this.parts = copiers.map(() => []);
    this.extents = copiers.map(() => ({ shape: [0] }));
    this.bystanders = bystanders;
    this.leaders = leaders;
  }

  /** False if they are not as their outlines say. */
  load(values: readonly unknown[]): boolean {
    const { copies, parts } = this;
    let hasOthers = false;
    for (let n = 0; n < values.length; n++) {
      if (n < copies.length && copies[n].load(values[n] as unknown[])) return false;
      hasOthers ||= n < copies.length ? copies[n].hasOthers : values[n] !== this.values[n];
    }
    if (hasOthers) this.takeSurvey(values);
    this.values = values;
    for (let n = 0; n < copies.length; n++) {
      const { columns, length } = copies[n];
      copies[n].hasOthers = false;
      this.extents[n].shape[0] = length;
      for (let at = 0; at < columns.length; at++)
        if (parts[n][at]?.elements !== columns[at]) parts[n][at] = this.partOf(n, at);
    }
    return true;
  }

  private partOf(list: number, column: number): StagedColumn {
    const leads = (leader: Leaders['used']): boolean => leader?.[0] === list && leader[1] === column;
    const { used, written } = this.leaders;
    return new StagedColumn(this, this.copies[list].columns[column], leads(used), leads(written));
  }

  private takeSurvey(values: readonly unknown[]): void {
    const { copies } = this;
    const numberOf = numbering();
    const holdings = copies.flatMap((copy) =>
      copy.copier.holders.map((holder, at) => {
        const held = copy.held[at];
        if (holder.kind === 'object' && holder.identity !== undefined) {
          const column = copy.column(holder.identity, held.length);
          held.forEach((one, n) => (column[n] = numberOf(one)));
        }
        return {
          isObject: holder.kind === 'object',
          held,
          nameOf: (n: number) => copy.nameOf(at, n),
          fields: partsOf(holder).map(([name]) => name),
          written: partsOf(holder).flatMap(([name, { assigned }]) => (assigned ? name : [])),
          holdsNumbers: holdsNumbers(holder),
        };
      }),
    );
    this.survey.take(holdings, this.bystanders, values.slice(copies.length));
    if (this.leaders.written) for (const holding of holdings) if (holding.isObject) requirePlain(holding);
  }

  /** The launch has been fitted to the columns as they are, so they must stay the same arrays. */
  refresh(): void {
    const before = this.parts.flat();
    const lengths = `${this.copies.map(({ length }) => length)}`;
    if (
      !this.load(this.values) ||
      this.parts.flat().some((part, n) => part !== before[n]) ||
      lengths !== `${this.copies.map(({ length }) => length)}`
    )
      throw new KernelError('A list of objects changed its shape while a launch was waiting to use it.');
  }

  restore(): void {
    try {
      for (const copy of this.copies) copy.store();
    } catch (error) {
      // An object may have been frozen since the survey.
      this.takeSurvey(this.values);
      throw error;
    }
    this.isIdle = true;
  }
}

/**
 * Gives what stages the lists of one launcher, or undefined if they are not what its variant was compiled for. It takes
 * them, and then the bystanders. A launch takes over the memory of the last, and its survey if the objects are the same.
 */
export function objectStager(
  copiers: readonly Copier[],
  bystanders: readonly Bystander[],
  leaders: Leaders,
): (values: readonly unknown[]) => StagedLists | undefined {
  const last = new Leftover<StagedLists>();
  return (values) => {
    for (let n = 0; n < copiers.length; n++) if (values.includes(values[n], n + 1)) return undefined;
    const spare = last.take();
    const lists = spare?.isIdle ? spare : new StagedLists(copiers, bystanders, leaders);
    lists.isIdle = false;
    if (!lists.load(values)) return undefined;
    last.leave(lists);
    return lists;
  };
}
