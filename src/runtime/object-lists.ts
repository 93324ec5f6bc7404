/** The lists of ordinary objects of one launch, as an array for each field that the kernel uses. */
import { KernelError } from '../diagnostics/errors.ts';
import { type Copier, Copy } from '../records/columns.ts';
import { holdsNumbers, partsOf } from '../records/outline.ts';
import type { TypedArray } from '../ir/views.ts';
import { EVERY_INSTANCE } from './instances.ts';
import { Leftover } from './leftover.ts';
import { type Holder, requireSeparateRows, type Row, Staged } from './staging.ts';

/** Another value of the launch, which may be an object or an array that a list holds too. */
export interface Bystander {
  readonly name: string;
  /** Of an object: the fields that the kernel reads. `''` stands for the items of a list. */
  readonly fields?: readonly string[];
  /** Of an array of numbers, or of rows of them. */
  readonly use?: Pick<Holder, 'rows' | 'written'>;
}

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
    super(EVERY_INSTANCE, elements);
    this.lists = lists;
    this.loads = loads;
    this.stores = stores;
  }

  /** The arrays of numbers in the objects may be the arguments of other launches too. */
  override get arrays(): readonly Row[] {
    if (!this.loads && !this.stores) return [EVERY_INSTANCE];
    const inner = this.lists.copies.flatMap(({ copier, held }) =>
      copier.holders.flatMap((holder, at) => (holdsNumbers(holder) ? (held[at] as Row[]) : [])),
    );
    return [EVERY_INSTANCE, ...inner];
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

function sharingError(first: string, second: string): KernelError {
  return new KernelError(`\`${first}\` and \`${second}\` are one object, and the kernel writes to it.`, {
    hint: 'Give each an object of its own. To share objects that change, use `struct` classes with `ref` fields.',
  });
}

export class StagedLists {
  readonly copies: readonly Copy[];
  readonly parts: StagedColumn[][];
  readonly extents: readonly { readonly shape: number[] }[];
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
    if (hasOthers) this.survey(values);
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

  /** What depends only on which objects there are, and so is not done again for the same ones. */
  private survey(values: readonly unknown[]): void {
    const { copies } = this;
    const places = copies.flatMap((copy) =>
      copy.copier.holders.map((holder, at) => ({
        holder,
        copy,
        held: copy.held[at],
        nameOf: (n: number) => copy.nameOf(at, n),
        fields: partsOf(holder).map(([name]) => name),
        written: partsOf(holder).flatMap(([name, { assigned }]) => (assigned ? name : [])),
      })),
    );
    const identities = new Map<unknown, number>();
    for (const { holder, copy, held } of places) {
      if (holder.kind !== 'object' || holder.identity === undefined) continue;
      const column = copy.column(holder.identity, held.length);
      held.forEach((one, n) => {
        if (!identities.has(one)) identities.set(one, identities.size);
        column[n] = identities.get(one)!;
      });
    }
    const others = this.bystanders.map((one, n) => ({ ...one, value: values[copies.length + n] }));
    const readers = [
      ...places,
      ...others.map(({ name, fields = [], value }) => ({ held: [value], nameOf: () => name, fields })),
    ];
    const arrays: Holder[] = others.flatMap(({ name, value, use }) => (use ? { name, value, ...use } : []));
    for (const place of places) {
      const { holder, held, nameOf, written } = place;
      const frozen = written.length > 0 ? held.findIndex(Object.isFrozen) : -1;
      if (frozen >= 0 && !ArrayBuffer.isView(held[frozen]))
        throw new KernelError(`\`${nameOf(frozen)}\` is frozen, and the kernel writes to it.`, {
          hint: 'Pass a copy.',
        });
      if (holdsNumbers(holder))
        arrays.push({ name: nameOf, value: held, rows: true, written: written.length > 0 });
      else if (written.length > 0) {
        const own = new Set(held);
        if (own.size < held.length) {
          const second = held.findIndex((one) => !own.delete(one));
          throw sharingError(nameOf(held.indexOf(held[second])), nameOf(second));
        }
        for (const other of readers) {
          if (other === place || !other.fields.some((name) => written.includes(name))) continue;
          const at = other.held.findIndex((one) => own.has(one));
          if (at >= 0) throw sharingError(nameOf(held.indexOf(other.held[at])), other.nameOf(at));
        }
      }
    }
    if (arrays.some(({ written }) => written)) requireSeparateRows(arrays);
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
      this.survey(this.values);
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
