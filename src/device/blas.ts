/** A vendor's BLAS, as a driver offers it. `Array` is what holds the elements. */
import type { Block, Queue } from './queue.ts';

/** A batch of matrices. Its numbers count elements. */
export interface BlasMatrix<Array> {
  readonly data: Array;
  /** Whether the elements of a row are side by side, or those of a column. */
  readonly order: 'rows' | 'columns';
  readonly start: number;
  /** From one row to the next, or one column; and from one matrix to the next. */
  readonly lead: number;
  readonly step: number;
}

/** The last array of each is the one that it writes, which shares no element with the others. */
export type BlasCall<Array> =
  /** `out = alpha a b + beta out`, `count` times. `a` is `m` by `k`, and `out` is in the order of its rows. */
  | {
      readonly routine: 'gemm';
      readonly count: number;
      readonly m: number;
      readonly n: number;
      readonly k: number;
      readonly alpha: number;
      readonly beta: number;
      readonly a: BlasMatrix<Array>;
      readonly b: BlasMatrix<Array>;
      readonly out: BlasMatrix<Array>;
    }
  /** Solves `triangle x = x`, where `x` is `size` by `columns`. */
  | {
      readonly routine: 'trsm';
      readonly size: number;
      readonly columns: number;
      readonly upper: boolean;
      readonly unitDiagonal: boolean;
      readonly triangle: BlasMatrix<Array>;
      readonly x: BlasMatrix<Array>;
    }
  | {
      readonly routine: 'axpy';
      readonly length: number;
      readonly alpha: number;
      readonly x: Array;
      readonly y: Array;
    }
  | { readonly routine: 'scale'; readonly length: number; readonly alpha: number; readonly x: Array }
  | {
      readonly routine: 'dot';
      readonly length: number;
      readonly x: Array;
      readonly y: Array;
      readonly out: Array;
    };

export interface BlasArray {
  readonly block: Block;
  readonly type: 'f16' | 'f32' | 'f64';
  /** Of one element. */
  readonly bytes: number;
}

export interface Blas {
  readonly name: string;
  /** Every array holds f32, or every one f64. For `gemm`, the factors may instead be f16, and the result f16 or f32. */
  issue(queue: Queue, call: BlasCall<BlasArray>): void;
}
