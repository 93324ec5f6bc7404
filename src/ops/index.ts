/** `isokernel/ops`: operators on whole arrays, for every device. */
export type { HostTensor, Input, Like, Operator, OutOptions, Output, ShapeOptions } from './core/types.ts';
export { transpose, type TransposeOptions } from './transpose.ts';
export * from './linear/index.ts';
export { gather, type GatherOptions } from './gather.ts';
export { histogram, type HistogramOptions } from './histogram.ts';
export { argmax, argmin, max, mean, min, sum, variance } from './reductions/statistics.ts';
export type { ReductionOptions, VarianceOptions } from './reductions/statistics.ts';
export type { Combiner } from './scans/combiners.ts';
export { reduce, type ReduceOptions } from './scans/reduce.ts';
export { scan, type ScanOptions } from './scans/scan.ts';
export { scatter, type ScatterOptions } from './scatter.ts';
export { searchSorted, type SearchSortedOptions } from './search-sorted.ts';
export { binarySearch, lowerBound, upperBound } from './searches.ts';
export { compact, type CompactOptions } from './selection/compact.ts';
export { reduceByKey, type ReduceByKeyOptions, unique, type UniqueOptions } from './selection/runs.ts';
export { argsort, sort, sortByKey, type SortByKeyOptions, type SortOptions } from './sorts/sort.ts';
export { topK, type TopKOptions } from './sorts/top-k.ts';
