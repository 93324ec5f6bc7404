/** Fixed bounds for the 32-bit integers that are made from small ones, in every lane, active or not. */
import { numberOf } from '../../ir/constants.ts';
import type { HostScope } from '../../ir/host.ts';
import type { Input, Operation, Value } from '../../ir/nodes.ts';
import { ELEMENTS, type NarrowType } from '../../ir/types.ts';
import { I32, type Limits } from '../ranges/intervals.ts';

/** A scalar argument that is this small is expected to stay so. */
const SMALL: Limits = [-4096, 4096];

const span = (...ends: number[]): Limits => [Math.min(...ends), Math.max(...ends)];
const within = ([low, high]: Limits, [least, most]: Limits): boolean => low >= least && high <= most;

export class Bounds {
  private readonly host: HostScope;
  private readonly sources: ReadonlyMap<Value, readonly Value[]>;
  private readonly known = new Map<Value, Limits | undefined>();
  private readonly relied = new Set<Value>();

  /** `sources` has what each parameter of a block can be. */
  constructor(host: HostScope, sources: ReadonlyMap<Value, readonly Value[]>) {
    this.host = host;
    this.sources = sources;
  }

  /** The bounds hold for other launches only once `rely` has been called. */
  of(value: Value): Limits | undefined {
    if (!this.known.has(value)) {
      const limits = value.type === 'i32' || value.type === 'u32' ? this.compute(value) : undefined;
      const holds = limits && within(limits, value.type === 'u32' ? [0, I32[1]] : I32);
      this.known.set(value, holds ? limits : undefined);
    }
    return this.known.get(value);
  }

  fits(value: Value, type: NarrowType): boolean {
    const limits = this.of(value);
    return !!limits && within(limits, ELEMENTS[type].range!);
  }

  /** Requires of every launch what a value's bounds take from this one. */
  rely(root: Value): void {
    const { host } = this;
    const pending = [root];
    for (let value = pending.pop(); value; value = pending.pop()) {
      const limits = this.of(value);
      if (!limits || this.relied.has(value)) continue;
      this.relied.add(value);
      if (value.kind === 'input')
        host.require(
          host.apply('le', limits[0], value.expression),
          host.apply('le', value.expression, limits[1]),
        );
      pending.push(...(value.kind === 'operation' ? value.args : (this.sources.get(value) ?? [])));
    }
  }

  private ofInput({ expression: { least, most, sample }, type }: Input): Limits | undefined {
    if (within([least, most], SMALL)) return [least, most];
    return this.host.trustsSample && within(span(Number(sample)), SMALL)
      ? [type === 'u32' ? 0 : SMALL[0], SMALL[1]]
      : undefined;
  }

  private join(values: readonly Value[]): Limits | undefined {
    const all = values.map((one) => this.of(one));
    return all.length > 0 && all.every((one) => one !== undefined) ? span(...all.flat()) : undefined;
  }

  private compute(value: Value): Limits | undefined {
    if (value.kind === 'constant') return span(Number(value.value));
    if (value.kind === 'input') return value.expression.late ? undefined : this.ofInput(value);
    if (value.kind === 'load')
      return ELEMENTS[value.memory.element].bytes < 4 ? ELEMENTS[value.memory.element].range : undefined;
    return value.kind === 'operation' ? this.operation(value) : this.join(this.sources.get(value) ?? []);
  }

  private operation({ op, args }: Operation): Limits | undefined {
    if (op === 'select') return this.join(args.slice(1));
    const [a, b] = args.map((one) => this.of(one));
    if (op === 'and') {
      const naturals = [a, b].flatMap((one) => (one && one[0] >= 0 ? [one[1]] : []));
      return naturals.length > 0 ? [0, Math.min(...naturals)] : undefined;
    }
    if (!a) return undefined;
    if (op === 'splat' || op === 'convert' || op === 'butterfly') return a;
    if (op === 'neg') return [-a[1], -a[0]];
    if (op === 'abs') return [0, Math.max(-a[0], a[1])];
    if (!b) return undefined;
    const factor = 2 ** (numberOf(args[1]) ?? NaN);
    switch (op) {
      case 'add':
        return [a[0] + b[0], a[1] + b[1]];
      case 'sub':
        return [a[0] - b[1], a[1] - b[0]];
      case 'mul':
        return span(...a.flatMap((x) => b.map((y) => x * y)));
      case 'min':
      case 'max':
        return [Math[op](a[0], b[0]), Math[op](a[1], b[1])];
      case 'shl':
        return [a[0] * factor, a[1] * factor];
      case 'shr':
        return [Math.floor(a[0] / factor), Math.floor(a[1] / factor)];
      case 'or':
      case 'xor':
        return a[0] >= 0 && b[0] >= 0 ? [0, 2 ** (32 - Math.clz32(a[1] | b[1])) - 1] : undefined;
      default:
        return undefined;
    }
  }
}
