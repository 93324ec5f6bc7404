/** The seven named reductions, of a whole array or along an axis. */
import { f32, f64, i32, type ScalarType } from 'isokernel';
import { linesOf } from '../core/axes.ts';
import type { Call } from '../core/call.ts';
import { FLOAT_TYPES, INDEX_TYPES, isBig, isFloat } from '../core/elements.ts';
import { fill, heldAs } from '../core/moves.ts';
import { operator } from '../core/operator.ts';
import { floatFor, isRounded } from '../core/precision.ts';
import type {
  DataOf,
  Gives,
  GivesOne,
  Input,
  ItemOf,
  Like,
  Mode,
  Operator,
  OutOptions,
  Output,
  ShapeOptions,
} from '../core/types.ts';
import { IndexInBlocks, SumOfWords } from './blocks.ts';
import {
  Greatest,
  IndexOfGreatest,
  IndexOfLeast,
  Least,
  Mean,
  Sum,
  Variance,
  WholeVariance,
} from './folds.ts';
import { type Reduction, reduceLines, reduceToValue } from './lines.ts';

export interface ReductionOptions extends OutOptions, ShapeOptions {
  /** The axis to reduce, counted from the end if it is negative. By default all the elements give one value. */
  readonly axis?: number | undefined;
  /** Leaves the axis in the result's shape, with an extent of 1. */
  readonly keepDims?: boolean | undefined;
}

export interface VarianceOptions extends ReductionOptions {
  /** What is taken from the count before dividing: 0, the default, for a population, and 1 for a sample. */
  readonly correction?: number | undefined;
  /** The same, as NumPy names it. */
  readonly ddof?: number | undefined;
}

type Floats = Float32Array | Float64Array;

/** For each kind of reduction: the value that it gives for an array, and the elements that it gives along an axis. */
interface Results<X> {
  sum: [ItemOf<X>, DataOf<X> extends Floats | ArrayLike<bigint> ? DataOf<X> : Floats];
  item: [ItemOf<X>, DataOf<X>];
  index: [number, Int32Array];
  float: [number, DataOf<X> extends Floats ? DataOf<X> : Floats];
}

export interface Reduces<How extends Mode, Kind extends keyof Results<never>, Options = ReductionOptions> {
  <Out extends Output>(x: Input, options: Options & { readonly out: Out }): Gives<How, Out>;
  <X extends Input>(
    x: X,
    options: Options & { readonly axis: number },
  ): Gives<How, Like<X, Results<X>[Kind][1]>>;
  <X extends Input>(x: X, options?: Options): GivesOne<How, Results<X>[Kind][0]>;
}

type Reducer<Kind extends keyof Results<never>, Options = ReductionOptions> = Operator<
  Reduces<'await', Kind, Options>,
  Reduces<'sync', Kind, Options>,
  Reduces<'enqueue', Kind, Options>
>;

interface Recipe extends Reduction {
  /** What the result is held as, first, and what else `out` may hold. */
  readonly results: readonly ScalarType[];
  /** The result for no elements. */
  readonly empty: number;
}

type Chef = (call: Call, type: ScalarType, options: VarianceOptions) => Recipe;

const OPTIONS = ['axis', 'keepDims', 'shape', 'out'] as const;

function reducer<Signatures>(
  name: string,
  recipeFor: Chef,
  known: readonly (keyof VarianceOptions)[] = OPTIONS,
): Signatures {
  return operator(name, (call: Call, given: Input, settings?: VarianceOptions) => {
    const options = call.options(settings, known);
    const { axis, keepDims, out: target } = options;
    const x = call.input('x', given, options.shape);
    const recipe = recipeFor(call, x.type, options);
    const result = recipe.results[0];
    if (axis === undefined && target === undefined && call.mode !== 'enqueue')
      return x.size > 0 ? reduceToValue(call, recipe, x) : heldAs(isBig(result) ? result : f64, recipe.empty);
    const lines =
      axis === undefined ? { axis: 0, outer: 1, length: x.size, inner: 1 } : linesOf(call, x, axis);
    const shape: number[] = [];
    for (let n = 0; n < x.shape.length; n++)
      if (axis !== undefined && n !== lines.axis) shape.push(x.shape[n]);
      else if (keepDims) shape.push(1);
    const out = call.output(target, recipe.results, shape);
    call.requireApart(out, x);
    if (x.size > 0) reduceLines(call, recipe, x, lines, out);
    else fill(call, out, heldAs(out.type, recipe.empty));
    return out;
  });
}

/** For a recipe that follows from the type, and from whether the device has f64. */
function remembered(chef: (call: Call, type: ScalarType) => Recipe): Chef {
  const known = [new Map<ScalarType, Recipe>(), new Map<ScalarType, Recipe>()];
  return (call, type) => {
    const recipes = known[call.device.capabilities.f64 ? 1 : 0];
    return recipes.get(type) ?? recipes.set(type, chef(call, type)).get(type)!;
  };
}

const summing = remembered((call, type) => {
  const precision = floatFor(call, type);
  const total = isBig(type) ? type : isFloat(type) ? precision : f64;
  return {
    fold: new Sum(),
    blocked: !isFloat(type) && type.bytes === 4 ? new SumOfWords() : undefined,
    precision,
    state: total === precision || isBig(type) ? [total] : undefined,
    results: isBig(type) ? [type] : isFloat(type) ? [total, ...FLOAT_TYPES] : [total, f32, ...INDEX_TYPES],
    empty: 0,
  };
});

const choosing =
  (fold: Least | Greatest, empty: number): Chef =>
  (call, type) => ({
    fold,
    precision: floatFor(call, type),
    state: [type],
    results: [type],
    empty,
  });

const finding = (fold: IndexOfLeast, chooser: Least | Greatest): Chef =>
  remembered((call, type) => ({
    fold,
    blocked: new IndexInBlocks(fold, chooser),
    precision: floatFor(call, type),
    state: [type, i32],
    results: INDEX_TYPES,
    empty: -1,
  }));

const AVERAGES = { f32: [f32, ...FLOAT_TYPES], f64: [f64, ...FLOAT_TYPES] };

function averaging(call: Call, type: ScalarType, fold: Mean | Variance): Recipe {
  const precision = floatFor(call, type);
  const state = isBig(type)
    ? undefined
    : fold instanceof Mean
      ? ([precision] as const)
      : ([precision, precision] as const);
  return { fold, precision, state, results: precision === f64 ? AVERAGES.f64 : AVERAGES.f32, empty: NaN };
}

const spreading: Chef = (call, type, { ddof = 0, correction = ddof }) => {
  if (!Number.isFinite(correction))
    throw new TypeError('`variance` needs `correction` to be a finite number.');
  return averaging(call, type, new (isRounded(call, type) ? WholeVariance : Variance)(correction));
};

/**
 * The sum. That of integers is exact, and along an axis it is held as f64.
 *
 * @example
 * const total = await sum(x);
 * const columns = await sum(x, { shape: [3, 4], axis: 0 });
 */
export const sum: Reducer<'sum'> = reducer('sum', summing);

/**
 * The least element, as `Math.min` gives it: NaN if there is one.
 *
 * @example
 * const least = await min(x);
 */
export const min: Reducer<'item'> = reducer('min', choosing(new Least(), Infinity));

/**
 * The greatest element, as `Math.max` gives it: NaN if there is one.
 *
 * @example
 * const peaks = await max(image, { axis: -1 });
 */
export const max: Reducer<'item'> = reducer('max', choosing(new Greatest(), -Infinity));

/**
 * The index of the first NaN, else of the first least element, or -1 if there are no elements.
 *
 * @example
 * const nearest = await argmin(distances);
 */
export const argmin: Reducer<'index'> = reducer('argmin', finding(new IndexOfLeast(), new Least()));

/**
 * The index of the first NaN, else of the first greatest element, or -1 if there are no elements.
 *
 * @example
 * const labels = await argmax(scores, { axis: 1 });
 */
export const argmax: Reducer<'index'> = reducer('argmax', finding(new IndexOfGreatest(), new Greatest()));

/**
 * The mean.
 *
 * @example
 * const centre = await mean(points, { axis: 0 });
 */
export const mean: Reducer<'float'> = reducer('mean', (call, type) => averaging(call, type, new Mean()));

/**
 * The mean square distance from the mean. It stays accurate far from zero.
 *
 * @example
 * const deviation = Math.sqrt(await variance(samples, { correction: 1 }));
 */
export const variance: Reducer<'float', VarianceOptions> = reducer('variance', spreading, [
  ...OPTIONS,
  'correction',
  'ddof',
]);
