/**
 * Lets the host work on a tree that is on a GPU, and moves only the pages that the work uses. Which those are depends on
 * what is active, so the work is tried on an image that may lack some, and tried again once they have been fetched.
 */
import type { Stream } from '../device/stream.ts';
import type { Steps } from '../device/task.ts';
import { TreeImage, type Watcher } from '../layouts/image.ts';
import type { Stretch } from './options.ts';
import { readNow, writeNow } from './transfers.ts';
import type { TreeBlock } from './tree-store.ts';

const PAGE = 1024;

/** A transfer costs about as much as so many more pages in another. */
const GAP = 16;

/** What an image still holds from earlier work is a good guess, which often spares a round. */
const images = new WeakMap<TreeBlock, WeakRef<TreeImage>>();

function imageFor(block: TreeBlock): TreeImage {
  const { arrangement } = block;
  const image = images.get(block)?.deref() ?? new TreeImage(arrangement, new Uint8Array(arrangement.bytes));
  images.set(block, new WeakRef(image));
  return image;
}

class Pages implements Watcher {
  /** As the device has them. */
  readonly fetched: { readonly offset: number; readonly bytes: Uint8Array }[] = [];
  private readonly block: TreeBlock;
  /** 1 for a page that has been asked for. */
  private readonly asked: Uint8Array;
  private missing: number[] = [];

  constructor(block: TreeBlock) {
    this.block = block;
    this.asked = new Uint8Array(Math.ceil(block.arrangement.bytes / PAGE));
  }

  get isShort(): boolean {
    return this.missing.length > 0;
  }

  touch(at: number, length: number): void {
    for (let page = Math.floor(at / PAGE); page * PAGE < at + length; page++) {
      if (this.asked[page]) continue;
      this.asked[page] = 1;
      this.missing.push(page);
    }
  }

  /** Queues the reads of the missing pages. */
  fetch(stream: Stream): void {
    const { whole, arrangement } = this.block;
    const pages = Int32Array.from(this.missing).sort();
    const isNear = (n: number): boolean =>
      pages[n] - pages[n - 1] <= GAP && !this.asked.subarray(pages[n - 1] + 1, pages[n]).includes(1);
    for (let first = 0, end = 1; first < pages.length; first = end++) {
      while (end < pages.length && isNear(end)) end++;
      this.asked.fill(1, pages[first], pages[end - 1]);
      const offset = pages[first] * PAGE;
      const bytes = new Uint8Array(Math.min((pages[end - 1] + 1) * PAGE, arrangement.bytes) - offset);
      readNow(stream, whole, offset, bytes);
      this.fetched.push({ offset, bytes });
    }
    this.missing = [];
  }
}

export interface Work<Result> {
  /** May be called several times, and only the last counts. */
  run(image: TreeImage): Result;
  readonly writes?: boolean;
  /** What it is known to use. */
  readonly uses?: readonly Stretch[];
}

/** In the device's turn. It waits for the earlier work, and leaves the faults of that to the next wait. */
export function* visit<Result>(stream: Stream, block: TreeBlock, work: Work<Result>): Steps<Result> {
  stream.use(block.whole.allocation, !!work.writes);
  if (block.inPlace) return work.run(block.inPlace);
  const [image, pages] = [imageFor(block), new Pages(block)];
  const attempt = (): Result | undefined => {
    for (const { offset, bytes } of pages.fetched) image.bytes.set(bytes, offset);
    image.watcher = pages;
    try {
      return work.run(image);
    } catch (error) {
      if (!pages.isShort) throw error;
      return undefined;
    } finally {
      image.watcher = undefined;
    }
  };
  for (const { offset, length } of work.uses ?? []) pages.touch(offset, length);
  if (!pages.isShort) attempt();
  let result: Result | undefined;
  do {
    pages.fetch(stream);
    yield stream.seal();
    result = attempt();
  } while (pages.isShort);
  if (work.writes)
    for (const { offset, bytes } of pages.fetched)
      writeNow(stream, block.whole, offset, image.bytes.subarray(offset, offset + bytes.length));
  return result!;
}
