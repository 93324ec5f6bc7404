/** Supplies what a GPU or its language lacks, so that a dialect is only a table of spellings. */
import type { Gpu, ThreadProgram } from '../../ir/gpu.ts';
import type { Memory } from '../../ir/nodes.ts';
import type { Precision } from '../../ir/types.ts';
import { bundle, bundledIn } from './bundle.ts';
import { emulateDoubles } from './doubles.ts';
import { correctEstimates } from './estimates.ts';
import { legaliseExits } from './exits.ts';
import { emulateLongs } from './longs.ts';
import { limitNesting } from './nesting.ts';
import { legaliseStorage } from './storage.ts';

export interface Language {
  readonly goto: boolean;
  readonly estimated?: readonly Precision[];
}

/** Its `buffers` keep their order, but may hold other elements. */
export interface Legal extends ThreadProgram {
  /** The buffers that have been taken out of the list, and share its last one. */
  readonly bundled: readonly Memory[];
}

export function legalise(source: ThreadProgram, gpu: Gpu, language: Language): Legal {
  const bundled = bundledIn(source, gpu);
  let program = bundle(source, bundled);
  program = legaliseStorage(program, gpu);
  program = correctEstimates(program, language.estimated ?? []);
  if (!gpu.f64) program = emulateDoubles(program);
  if (!gpu.int64) program = emulateLongs(program);
  if (!language.goto) program = legaliseExits(limitNesting(program));
  return { ...program, bundled };
}
