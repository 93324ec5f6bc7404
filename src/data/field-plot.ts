/** The state of a field's handle, and copies between a field and any other device array. */
import type { Engine } from '../device/engine.ts';
import { DeviceError } from '../diagnostics/errors.ts';
import type { Field } from '../layouts/plan.ts';
import { type Placement, type Plot, plots } from '../layouts/plots.ts';
import { findType } from '../records/types.ts';
import type { CopyOptions } from './api.ts';
import { ArrayHandle } from './array.ts';
import { Contents } from './contents.ts';
import { copyBetween, type End, engineOf } from './field-transfers.ts';
import { checkOptions, checkRange } from './options.ts';
import { tenancyOf } from './record-handle.ts';
import type { TreeBlock, TreeStore } from './tree-store.ts';
import { codecOfElement } from './types.ts';

/** What a launcher reads. */
export interface BoundField extends Placement {
  readonly engine: Engine;
  readonly block: TreeBlock;
  readonly parts: readonly Contents[];
}

export class FieldPlot implements Plot {
  readonly store: TreeStore;
  readonly field: Field;
  state: 'live' | 'mapped' | 'freed' = 'live';
  private readonly key: string;
  private known: BoundField | undefined;

  constructor(store: TreeStore, field: Field, key: string) {
    this.store = store;
    this.field = field;
    this.key = key;
  }

  get isUsable(): boolean {
    return this.state === 'live';
  }

  get placement(): BoundField {
    const { block, engine } = this.store;
    if (this.known?.block !== block) {
      const { arrangement, parts } = block;
      const extents = { shape: arrangement.pools.map(({ step }) => step) };
      this.known = { engine, block, arrangement, parts, extents, field: this.field, key: this.key };
    }
    return this.known;
  }

  /** Says why it cannot be used, calling the field `name`. */
  require(name = `The field \`${this.field.name}\``): BoundField {
    this.store.engine.requireOpen();
    if (this.isUsable) return this.placement;
    throw new DeviceError(
      this.state === 'mapped' ? `${name} is mapped. Call \`unmap()\` first.` : `${name} has been freed.`,
    );
  }

  /** For a call that a graph cannot record. */
  requireFor(call: string): void {
    this.store.engine.refuseRecording(call);
    this.require();
  }

  copy(target: unknown, source: unknown, options: CopyOptions): Promise<void> | void {
    const given = { ...checkOptions('copyTo', options, ['offset', 'length', 'targetOffset']) };
    const [to, from] = [target, source].map(describeEnd);
    if (from.type !== to.type && (from.type.kind === 'struct' || from.type.name !== to.type.name))
      throw new TypeError(`An array of ${from.type.name} cannot be copied to one of ${to.type.name}.`);
    const make = (): ReturnType<typeof copyBetween> => {
      const [into, outOf] = [target, source].map(describeEnd);
      const stretch = checkRange(given, outOf.size);
      const place = checkRange(
        { offset: given.targetOffset, length: stretch.length },
        into.size,
        'the target',
      );
      return copyBetween(into.end, place.offset, outOf.end, stretch, this.field.bytes);
    };
    const [here, there] = [to, from].map(({ end }) => engineOf(end));
    if (here === there && here.isRecording) return here.perform(make);
    for (const engine of [here, there]) engine.refuseRecording('A copy to another device');
    return make().run();
  }
}

function describeEnd(array: unknown): { end: End; size: number; type: Field['type'] } {
  const { size, type } = (array ?? {}) as { size: number; type: unknown };
  const described = (end: End): ReturnType<typeof describeEnd> => ({ end, size, type: findType(type)! });
  const [plot, tenancy] = [plots.get(array as object) as FieldPlot | undefined, tenancyOf(array)];
  if (plot) {
    plot.require();
    return described(plot);
  }
  if (array instanceof ArrayHandle) {
    const whole = ArrayHandle.require(array);
    const bytes = new Contents(whole.engine, codecOfElement('u8'), [array.byteLength], { whole, start: 0 });
    return described({ whole: bytes, start: 0 });
  }
  const { block, layout, range } = tenancy?.require() ?? {};
  const spans = range && range.counter === undefined ? layout!.spansOf(range.table, range.position) : [];
  if (spans.length === 1) return described({ whole: block!.whole, start: spans[0].start });
  throw new TypeError(
    "A field is copied to or from a field, or a device array with the layout 'aos'. For a host array, use `read` and `write`.",
  );
}
