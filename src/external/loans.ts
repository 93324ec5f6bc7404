/** External memory on its device: the order of the work on it, and which of its mappings are the same bytes. */
import { Contents } from '../data/contents.ts';
import type { Engine, Releasable, Screen } from '../device/engine.ts';
import { Allocation } from '../device/pool.ts';
import { type Foreign, type Position, positionOf } from '../device/sharing.ts';
import { type Epoch, Usage } from '../device/stream.ts';
import { DeviceError, KernelError } from '../diagnostics/errors.ts';

/** Of an image's every `pitch` bytes, only the first `bytes` are its own. */
export interface Rows {
  readonly bytes: number;
  readonly pitch: number;
}

type Span = Position & { readonly bytes: number; readonly rows?: Rows | undefined };

const overlap = (a: Span, b: Span): boolean =>
  a.space === b.space &&
  a.bytes * b.bytes > 0 &&
  a.origin < b.origin + BigInt(b.bytes) &&
  b.origin < a.origin + BigInt(a.bytes);

/** Whether each lies in the gaps between the other's rows, as two tiles of one frame do. */
function interleave({ origin, rows }: Span, other: Span): boolean {
  if (!rows || rows.pitch !== other.rows?.pitch) return false;
  const ahead = ((Number(other.origin - origin) % rows.pitch) + rows.pitch) % rows.pitch;
  return ahead >= rows.bytes && ahead + other.rows.bytes <= rows.pitch;
}

/** Whether kernels get a stretch of a buffer, and not an address. */
export const bindsSpans = ({ driver }: Engine): boolean => ['wgsl', 'glsl'].includes(driver.target.language);

const spanOf = (allocation: Allocation): Span =>
  allocation instanceof Loan
    ? allocation.span
    : { ...positionOf(allocation.block.native), bytes: allocation.block.bytes };

/** Where the buffers of mapped views are. */
const views = new WeakMap<object, Position>();

function spanOfView({ buffer, byteOffset, byteLength }: ArrayBufferView): Span {
  const { space, origin } = views.get(buffer) ?? positionOf(buffer);
  return { space, origin: origin + BigInt(byteOffset), bytes: byteLength };
}

/** A launch knows an image's memory by the whole path to it. */
const showName = (path: string): string =>
  path.includes('.device.images.') ? 'An image in a table' : `\`${path.replace(/\.place\.memory$/, '')}\``;

function clashes(loan: Loan, operand: unknown): boolean {
  if (ArrayBuffer.isView(operand)) return overlap(loan.span, spanOfView(operand));
  if (!(operand instanceof Contents) || operand.allocation === loan) return false;
  const span = spanOf(operand.allocation);
  // WebGPU refuses bindings that overlap, and a bundle is copied back whole.
  return overlap(loan.span, span) && (bindsSpans(operand.engine) || !interleave(loan.span, span));
}

/** Generated code takes its arrays to be separate, and a launch on the host tells no stream what it uses. */
const screen: Screen = (operands, uses) => {
  operands.forEach((operand, n) => {
    if (!(operand instanceof Contents && operand.allocation instanceof Loan)) return;
    const [loan, { name, written }] = [operand.allocation, uses[n]];
    loan.check(written, name);
    const rival = operands.findIndex((other, m) => (written || uses[m].written) && clashes(loan, other));
    if (rival < 0) return;
    throw new KernelError(
      `${showName(name)} and ${showName(uses[rival].name).replace(/^An/, 'an')} overlap in external memory, and the kernel writes to one of them.`,
      { hint: 'Pass the very same mapping for both, mappings that do not overlap, or a copy.' },
    );
  });
};

const regions = new WeakMap<Engine, Set<Region>>();

/** One import, until the device has let go of it. It does not refer to the user's handles. */
export class Region implements Releasable {
  readonly engine: Engine;
  readonly foreign: Foreign;
  /** The first is its own. The others are of what it overlaps, so that work on any of them keeps its order. */
  readonly usages: readonly Usage[];
  readonly blocks = new Set<Loan['block']>();
  /** The device's own blocks that it lies in, which must outlast it. */
  private readonly hosts: readonly Allocation[];

  constructor(engine: Engine, foreign: Foreign) {
    const others = regions.get(engine) ?? new Set();
    this.engine = engine;
    this.foreign = foreign;
    this.hosts = engine.pool.retain((allocation) => overlap(foreign, spanOf(allocation)));
    const twins = [...others].filter((other) => overlap(foreign, other.foreign));
    this.usages = [new Usage(), ...this.hosts, ...twins.map(({ usages }) => usages[0])];
    regions.set(engine, others.add(this));
    engine.screen = screen;
  }

  unmap(block: Loan['block']): void {
    if (this.blocks.delete(block)) this.foreign.unmap?.(block);
  }

  release(): void {
    const { engine } = this;
    for (const block of this.blocks) this.unmap(block);
    this.foreign.release();
    for (const host of this.hosts) engine.pool.free(host);
    const others = regions.get(engine)!;
    others.delete(this);
    if (others.size === 0) engine.screen = undefined;
  }
}

/** The bytes of one mapping, which stand where a block of the pool would. */
export class Loan extends Allocation {
  readonly span: Span;
  /** What is mapped on it, which is freed when the memory is released. */
  readonly tenants: WeakRef<{ free(): void }>[] = [];
  private readonly region: Region;
  private readonly end: number;
  private readonly onReturn: () => void;

  constructor(
    region: Region,
    { offset, bytes, rows }: { offset: number; bytes: number; rows: Rows | undefined },
    onReturn: () => void,
  ) {
    const { foreign } = region;
    super(foreign.map(offset, bytes), 'device', 0);
    const { block } = this;
    this.fresh = false;
    this.span = { space: foreign.space, origin: foreign.origin + BigInt(offset), bytes, rows };
    this.region = region;
    this.end = offset + bytes;
    this.onReturn = onReturn;
    region.blocks.add(block);
    if (block.view && block.view.buffer !== foreign.space) views.set(block.view.buffer, this.span);
  }

  check(written: boolean, name?: string): void {
    const { foreign } = this.region;
    if (written && foreign.readOnly) {
      throw new DeviceError(
        `${name ? showName(name) : 'This mapping'} is read-only, as its descriptor is, and this call could write to it.\n` +
          "  Only read it, with a kernel, `read` or `copyTo`, or open the file with 'r+'.",
      );
    }
    foreign.check?.(this.block, this.end);
  }

  override recordsFor(written: boolean): readonly Usage[] {
    this.check(written);
    return this.region.usages;
  }

  override pending(): Epoch[] {
    return this.region.usages[0].pending();
  }

  override shares(other: Allocation): boolean {
    return other.block.native === this.block.native || overlap(this.span, spanOf(other));
  }

  override giveBack(): void {
    const { region, block } = this;
    this.onReturn();
    region.engine.retirements.add(this, () => region.unmap(block));
  }
}
