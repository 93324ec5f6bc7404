/** A launch works on copies of objects. This keeps its writes from being missed by another way to the same objects. */
import { holders } from '../device/claims.ts';
import { DeviceError, KernelError } from '../diagnostics/errors.ts';
import { type Holder, requireSeparateRows, type Row } from './staging.ts';

/** Any two lists may reach one object, so every launch that copies objects claims this. */
export const EVERY_OBJECT: number[] = [];

/** The objects or the arrays that a launch has copied from one place of its lists. */
export interface Holding {
  readonly held: readonly unknown[];
  /** How the user would write one of them. */
  readonly nameOf: (n: number) => string;
  /** The fields that the kernel uses, and those that it assigns. `''` stands for the items of an array. */
  readonly fields: readonly string[];
  readonly written: readonly string[];
  readonly holdsNumbers: boolean;
}

/** Another value of a launch, which may be an object or an array that a list holds too. */
export interface Bystander {
  readonly name: string;
  /** Of an object: the fields that the kernel reads. */
  readonly fields?: readonly string[];
  /** Of an array of numbers, or of rows of them. */
  readonly use?: Pick<Holder, 'rows' | 'written'>;
}

function sharingError(first: string, second: string): KernelError {
  return new KernelError(`\`${first}\` and \`${second}\` are one object, and the kernel writes to it.`, {
    hint: 'Give each an object of its own. To share objects that change, use `struct` classes with `ref` fields.',
  });
}

/** By their `mark`. */
const surveys = new WeakMap<object, Survey>();

/** What depends only on which objects a launch has, and so is not done again for the same ones. */
export class Survey {
  /** A launch claims this for as long as it has still to write the objects. */
  private readonly mark: number[] = [];
  private holdings: readonly Holding[] = [];
  private readonly sets = new Map<Holding, Set<unknown>>();

  constructor() {
    surveys.set(this.mark, this);
  }

  /** What to claim. The arrays of numbers in the objects may be the arguments of other launches too. */
  arrays(stores: boolean): Row[] {
    const inner = this.holdings.flatMap(({ held, holdsNumbers }) => (holdsNumbers ? (held as Row[]) : []));
    return [EVERY_OBJECT, ...(stores ? [this.mark] : []), ...inner];
  }

  assigns(object: unknown, fields: readonly string[]): boolean {
    return this.holdings.some((holding) => {
      if (!holding.written.some((name) => fields.includes(name))) return false;
      if (!this.sets.has(holding)) this.sets.set(holding, new Set(holding.held));
      return this.sets.get(holding)!.has(object);
    });
  }

  /** Throws if a write would be lost. `values` are those of the bystanders. */
  take(holdings: readonly Holding[], bystanders: readonly Bystander[], values: readonly unknown[]): void {
    this.holdings = holdings;
    this.sets.clear();
    const readers = [
      ...holdings,
      ...bystanders.map(({ name, fields = [] }, n) => ({ held: [values[n]], nameOf: () => name, fields })),
    ];
    const arrays: Holder[] = bystanders.flatMap(({ name, use }, n) =>
      use ? { name, value: values[n], ...use } : [],
    );
    for (const holding of holdings) {
      const { held, nameOf, written } = holding;
      const frozen = written.length > 0 ? held.findIndex(Object.isFrozen) : -1;
      if (frozen >= 0 && !ArrayBuffer.isView(held[frozen]))
        throw new KernelError(`\`${nameOf(frozen)}\` is frozen, and the kernel writes to it.`, {
          hint: 'Pass a copy.',
        });
      if (holding.holdsNumbers)
        arrays.push({ name: nameOf, value: held, rows: true, written: written.length > 0 });
      else if (written.length > 0) {
        const own = new Set(held);
        if (own.size < held.length) {
          const second = held.findIndex((one) => !own.delete(one));
          throw sharingError(nameOf(held.indexOf(held[second])), nameOf(second));
        }
        for (const other of readers) {
          if (other === holding || !other.fields.some((name) => written.includes(name))) continue;
          const at = other.held.findIndex((one) => own.has(one));
          if (at >= 0) throw sharingError(nameOf(held.indexOf(other.held[at])), other.nameOf(at));
        }
      }
    }
    if (arrays.some(({ written }) => written)) requireSeparateRows(arrays);
  }
}

/** Gives what numbers objects as it meets them. */
export function numbering(): (object: unknown) => number {
  const numbers = new Map<unknown, number>();
  return (object) => numbers.get(object) ?? numbers.set(object, numbers.size).size - 1;
}

/**
 * For objects whose fields a launch reads at its call. Waits for an earlier launch that has still to assign one of those,
 * and gives true if there was one.
 */
export function outwait(readers: readonly Bystander[], values: readonly unknown[]): boolean {
  if (!holders.has(EVERY_OBJECT)) return false;
  for (const [memory, claims] of holders) {
    const survey = surveys.get(memory);
    const reader = survey && readers.find(({ fields = [] }, n) => survey.assigns(values[n], fields));
    if (!reader) continue;
    try {
      for (const task of claims.values()) task.waitSync();
    } catch (cause) {
      throw new DeviceError(
        `\`${reader.name}\` is read at the call, and an earlier launch has still to write it on a device that cannot block.\n` +
          '  Await that launch first.',
        { cause },
      );
    }
    return true;
  }
  return false;
}
