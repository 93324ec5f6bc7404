/**
 * Finds races on one array.
 *
 * One witness for each element and kind of access is enough, because loops nest and run in order: a witness that is
 * concurrent with the present is concurrent with all that the present will be, and one that is not can be replaced.
 */
import type { Elements, RowNames, Watcher } from '../../device/js-abi.ts';
import { KernelError, type Whereabouts } from '../../diagnostics/errors.ts';
import type { Timeline } from './timeline.ts';

const NOTHING = new Float64Array(0);

/** For each element, when and where it was accessed in one way. Takes no memory until that first happens. */
class Witnesses {
  readonly verb: string;
  moments: Float64Array = NOTHING;
  accesses = new Int32Array(0);
  private readonly length: number;

  constructor(verb: string, length: number) {
    this.verb = verb;
    this.length = length;
  }

  momentOf(index: number): number {
    return this.moments === NOTHING ? 0 : this.moments[index];
  }

  set(index: number, moment: number, access: number): void {
    if (this.moments === NOTHING) {
      this.moments = new Float64Array(this.length);
      this.accesses = new Int32Array(this.length);
    }
    this.moments[index] = moment;
    this.accesses[index] = access;
  }
}

const HINT =
  'Iterations of a parallel loop run in any order. Give each element one writer, write to a second array,\n' +
  'or accumulate with a single operator, as in `bins[k] += w`.';

export class RaceFinder implements Watcher {
  private readonly array: Elements;
  private readonly name: string;
  private readonly timeline: Timeline;
  private readonly spans: readonly (Whereabouts | undefined)[];
  private readonly rows: RowNames;
  /** Earlier moments belong to an earlier life of the array. */
  private born = 0;

  private readonly loads: Witnesses;
  /** Of the element's present value; of the store that brought that value; and of the value before it. */
  private readonly stores: Witnesses;
  private readonly changes: Witnesses;
  private readonly formerStores: Witnesses;
  private readonly atomicLoads: Witnesses;
  /** For each operator, with every atomic one as `atomic`. */
  private readonly updates: (readonly [op: string, witnesses: Witnesses])[] = [];

  constructor(
    array: Elements,
    name: string,
    timeline: Timeline,
    spans: readonly (Whereabouts | undefined)[],
    rows: RowNames = { stride: 1, labels: [] },
  ) {
    this.rows = rows;
    this.array = array;
    this.name = name;
    this.timeline = timeline;
    this.spans = spans;
    this.loads = new Witnesses('reads', array.length);
    this.atomicLoads = new Witnesses('reads', array.length);
    this.stores = new Witnesses('stores', array.length);
    this.changes = new Witnesses('stores', array.length);
    this.formerStores = new Witnesses('stores', array.length);
  }

  renew(): void {
    this.born = this.timeline.now;
  }

  load(index: number, access: number): void {
    this.forbid(this.changes, index, 'reads', access);
    for (const [, updates] of this.updates) this.forbid(updates, index, 'reads', access);
    this.note(this.loads, index, access);
  }

  store(index: number, value: number | bigint, access: number): void {
    const { array, stores } = this;
    const before = array[index];
    array[index] = value;
    const changed = !Object.is(before, array[index]);
    this.forbid(changed ? stores : this.formerStores, index, 'stores', access);
    for (const [, updates] of this.updates) this.forbid(updates, index, 'stores', access);
    if (changed || this.isConcurrent(this.changes, index)) {
      this.forbid(this.loads, index, 'stores', access);
      this.forbid(this.atomicLoads, index, 'stores', access);
    }
    if (changed) {
      const former = stores.momentOf(index);
      if (former) this.formerStores.set(index, former, stores.accesses[index]);
      this.changes.set(index, this.timeline.now, access);
    }
    this.note(stores, index, access);
  }

  update(index: number, op: string, access: number): void {
    if (op === 'read') {
      this.forbid(this.changes, index, 'reads', access);
      return this.note(this.atomicLoads, index, access);
    }
    this.forbid(this.stores, index, 'updates', access);
    this.forbid(this.loads, index, 'updates', access);
    let own: Witnesses | undefined;
    for (const [other, updates] of this.updates) {
      if (other === op) own = updates;
      else if (other !== 'atomic' && op !== 'atomic') this.forbid(updates, index, 'updates', access);
    }
    if (!own) this.updates.push([op, (own = new Witnesses('updates', this.array.length))]);
    this.note(own, index, access);
  }

  private isConcurrent(witnesses: Witnesses, index: number): boolean {
    const moment = witnesses.momentOf(index);
    return moment >= this.born && this.timeline.isConcurrent(moment);
  }

  private note(witnesses: Witnesses, index: number, access: number): void {
    if (!this.isConcurrent(witnesses, index)) witnesses.set(index, this.timeline.now, access);
  }

  private forbid(witnesses: Witnesses, index: number, verb: string, access: number): void {
    if (this.isConcurrent(witnesses, index)) throw this.race(witnesses, index, verb, access);
  }

  private race(witnesses: Witnesses, index: number, verb: string, access: number): KernelError {
    const { present, earlier } = this.timeline.iterationsOf(witnesses.momentOf(index));
    const [one, other] = [present, earlier].map((indices) =>
      indices.length === 1 ? `iteration ${indices[0]}` : `iteration (${indices.join(', ')})`,
    );
    const differently =
      verb === 'stores' ? 'stores a different value' : 'updates it with a different operator';
    const deed = verb === witnesses.verb ? differently : `${witnesses.verb} it`;
    const { stride, labels } = this.rows;
    const row = Math.floor(index / stride);
    const field = labels.findLast(([offset]) => offset <= index % stride)?.[1] ?? '';
    return new KernelError(
      `Race on \`${this.name}[${row}]${field}\`: ${one} ${verb} it, and ${other} ${deed}.`,
      {
        span: this.spans[access],
        related: this.spans[witnesses.accesses[index]],
        hint: HINT,
        array: this.name,
        index: row,
        iteration: present,
      },
    );
  }
}
