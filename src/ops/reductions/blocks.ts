/** Folds for a long array on a CPU. They go through it block by block, with a cheaper loop than the whole would need. */
import { library } from 'isokernel';
import { type Fold, type IndexOfLeast, Line, type State, Sum } from './folds.ts';

/** A block repays the gathering of its lanes, and is soon read again. */
const BLOCK = 2048;

/** An array this long has enough blocks. */
export const BLOCKED = 8 * BLOCK;

/** The last block may start before its turn, so that each is whole. */
const blockOf = (line: Line, block: number): Line =>
  new Line(line.array, Math.min(block * BLOCK, line.length - BLOCK), BLOCK, 1);

/** What a fold gives for each block of a line. */
class Blocks extends Line {
  readonly line: Line;
  readonly each: Fold;

  constructor(line: Line, each: Fold) {
    super(line.array, 0, Math.ceil(line.length / BLOCK), 1);
    this.line = line;
    this.each = each;
  }

  override at(block: number): number {
    return this.each.fold(blockOf(this.line, block), 0, BLOCK).value;
  }
}

/** Sums the upper halves of a block's 32-bit integers, and the integers as they wrap. The two give the exact sum. */
class WordSum extends Sum {
  override fold(line: Line, from: number, to: number): State {
    let [upper, wrapped] = [0, 0];
    for (let k = from; k < to; k++) {
      upper = (upper + Math.floor(line.at(k) / 0x10000)) | 0;
      wrapped = (wrapped + line.at(k)) | 0;
    }
    return { value: upper * 0x10000 + ((wrapped - (upper << 16)) >>> 0), extra: 0 };
  }
}

/** For a whole array of 32-bit integers. */
export class SumOfWords extends Sum {
  override fold(line: Line): State {
    const [words, whole] = [new WordSum(), Math.floor(line.length / BLOCK)];
    const rest = words.fold(line, whole * BLOCK, line.length).value;
    return { value: new Sum().fold(new Blocks(line, words), 0, whole).value + rest, extra: 0 };
  }
}

/** For a whole array: finds the block with the best element, and only there keeps track of indices. */
export class IndexInBlocks extends Sum {
  readonly finder: IndexOfLeast;
  readonly chooser: Fold;

  constructor(finder: IndexOfLeast, chooser: Fold) {
    super();
    this.finder = finder;
    this.chooser = chooser;
  }

  override fold(line: Line): State {
    const blocks = new Blocks(line, this.chooser);
    const best = blockOf(line, this.finder.indexIn(blocks, 0, blocks.length, line.at(0)));
    return { value: best.first + this.finder.indexIn(best, 0, BLOCK, best.at(0)), extra: 0 };
  }
}

library(() => ({ BLOCK, blockOf, Line, Sum, Blocks, WordSum, SumOfWords, IndexInBlocks }));
