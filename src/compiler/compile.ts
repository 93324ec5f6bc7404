/** The whole compiler, from a function and the arguments of one launch to an artifact. */
import type { Artifact } from '../device/artifact.ts';
import type { Target } from '../device/driver.ts';
import { emitC, machineOf } from '../emit/c/program.ts';
import { emitJs } from '../emit/js.ts';
import { layOut } from '../emit/layout.ts';
import { emitWasm, wasmMachineOf } from '../emit/wasm/program.ts';
import type { Memo } from '../frontend/host-values.ts';
import { lowerKernel } from '../frontend/lower.ts';
import type { Breadth } from '../ir/breadth.ts';
import { forgetConstants, saveConstants } from '../ir/constants.ts';
import { mayNeverEnd } from '../ir/counted.ts';
import type { HostExpression } from '../ir/host.ts';
import type { Machine } from '../ir/machine.ts';
import type { Program } from '../ir/nodes.ts';
import { printProgram, printThreads } from '../ir/print.ts';
import type { Signature } from '../ir/signature.ts';
import { type Precision } from '../ir/types.ts';
import { walk } from '../ir/walk.ts';
import { lowerBigints } from '../passes/bigints.ts';
import { hasBigints } from '../passes/bigints/presence.ts';
import { trimBorders } from '../passes/borders.ts';
import { holdCells } from '../passes/cells.ts';
import { pairChannels } from '../passes/channels.ts';
import { totalColumns } from '../passes/columns.ts';
import { countCursors } from '../passes/cursors.ts';
import { recomputeDelays } from '../passes/delays.ts';
import { deferExits } from '../passes/exits.ts';
import { splitFieldUpdates } from '../passes/field-updates.ts';
import { joinFields } from '../passes/fields.ts';
import { fuse } from '../passes/fuse.ts';
import { findOverwritten } from '../passes/gpu/overwritten.ts';
import { hoistInvariants } from '../passes/hoist.ts';
import { delayIncrements } from '../passes/increments.ts';
import { interchange } from '../passes/interchange.ts';
import { nameIterations } from '../passes/iterations.ts';
import { refuseFractions } from '../passes/legalise/fractions.ts';
import { narrowLocals } from '../passes/legalise/locals.ts';
import { shadowAccumulations } from '../passes/legalise/shadows.ts';
import { takeShortcuts } from '../passes/legalise/shortcuts.ts';
import { expandMath } from '../passes/math.ts';
import { narrowLanes } from '../passes/narrow/narrow.ts';
import { hasNarrowRows } from '../passes/narrow/presence.ts';
import { narrowSums } from '../passes/narrow/sums.ts';
import { narrowTotals } from '../passes/narrow/totals.ts';
import { hasWideSums } from '../passes/narrow/wide-sums.ts';
import { lowerNumbers, refuseRaces } from '../passes/numbers/lower.ts';
import { readPixels } from '../passes/pixels.ts';
import { expandPowers } from '../passes/powers.ts';
import { chainProducts } from '../passes/products.ts';
import { useReciprocals } from '../passes/reciprocals.ts';
import { gatherRecordStores } from '../passes/records.ts';
import { carryRecurrences } from '../passes/recurrences.ts';
import { findReductions } from '../passes/reductions.ts';
import { canReshape } from '../passes/reshaping.ts';
import { schedule } from '../passes/schedule/schedule.ts';
import { speedSearches } from '../passes/searches.ts';
import { unrollShortRows } from '../passes/short-rows.ts';
import { prune, simplify } from '../passes/simplify.ts';
import { countSpans } from '../passes/spans.ts';
import { mergeStores } from '../passes/stores.ts';
import { compensateSums } from '../passes/sums.ts';
import { makeTables } from '../passes/tables.ts';
import { unflatten } from '../passes/unflatten.ts';
import { countUpward } from '../passes/upward.ts';
import { lowerLoops } from '../passes/vectorise/loops.ts';
import { makeWholesExact } from '../passes/wholes.ts';
import { countWindows } from '../passes/windows.ts';
import type { Callable } from '../reflect/locate.ts';
import { compileForGpu, type GpuCode, gpuMachineOf } from './gpu.ts';
import { libraryFor } from './library.ts';

export type { Memo };

export interface CompileOptions {
  readonly precision?: Precision | undefined;
  readonly unchecked?: boolean | undefined;
  /** Asks for `Compiled.ir`. */
  readonly ir?: boolean;
  readonly breadth?: Breadth;
  /** The function is also the last argument, and the variant serves any with its text. */
  readonly forFamily?: boolean;
  /** Is called for a kernel with bigints. If it gives a promise, their passes are not here until that is fulfilled. */
  readonly fetchBigints?: () => Promise<void> | undefined;
  /** Likewise for narrow lanes and sums. They change no bit of a result, so the compile goes on without them. */
  readonly fetchNarrowing?: () => Promise<void> | undefined;
}

/** The rest of a compile. */
export interface Pause {
  readonly until: Promise<void>;
  resume(): Compiled;
}

/** One variant of a kernel: its code, and the launches that it is right for. */
export interface Compiled {
  readonly artifact: Artifact;
  readonly signature: Signature;
  readonly assumptions: readonly HostExpression[];
  /** What to put in each input slot. */
  readonly inputs: readonly { readonly expression: HostExpression; readonly big: boolean }[];
  readonly precision: Precision;
  /** The IR that the code was printed from, as text. */
  readonly ir: string | undefined;
  /** If there is one, the artifact has no code yet, and lists every array that the code may use. */
  readonly pause?: Pause;
  /** If there is one, it gives true once compiling again would give faster code. */
  readonly superseded?: Promise<boolean> | undefined;
}

function precisionOf(program: Program, usesImages: boolean): Precision {
  const touched = new Set<string>(usesImages ? ['f32'] : []);
  walk(program.body, (one) => {
    if ('memory' in one && !(one.memory.isLoose && one.kind === 'load')) touched.add(one.memory.element);
  });
  return (touched.has('f32') || touched.has('f16')) && !touched.has('f64') ? 'f32' : 'f64';
}

function forJavaScript(source: Program): Program {
  const program = simplify(nameIterations(source), 'logic');
  refuseRaces(program);
  return joinFields(program);
}

function toMachine(source: Program, machine: Machine, precision: Precision, unchecked: boolean): Program {
  let program = machine.emulatesDoubles ? narrowLocals(shadowAccumulations(source, precision)) : source;
  if (hasBigints(program)) program = lowerBigints(program);
  program = nameIterations(program);
  program = expandPowers(program, machine);
  program = readPixels(program);
  if (machine.lanes > 1 && canReshape()) program = countSpans(countCursors(program));
  program = delayIncrements(program);
  program = simplify(program, 'logic');
  if (machine.emulatesDoubles && precision === 'f32') program = takeShortcuts(program);
  program = lowerNumbers(program, { precision, unchecked, machine });
  program = joinFields(program);
  program = simplify(program, 'all');
  program = pairChannels(program);
  program = mergeStores(program);
  return machine.native.has('fma') ? chainProducts(program) : program;
}

function toVectors(source: Program, machine: Machine, canNarrow: () => boolean): Program {
  let program = unflatten(source, machine);
  if (canReshape()) program = trimBorders(program);
  program = unrollShortRows(program);
  program = carryRecurrences(program);
  if (machine.interleaves) program = totalColumns(program);
  if (canReshape()) program = makeTables(narrowTotals(program));
  program = expandMath(program, libraryFor(machine), machine);
  program = hoistInvariants(program);
  program = countUpward(program);
  if (canReshape()) {
    program = interchange(countWindows(program), machine);
    program = splitFieldUpdates(holdCells(program));
    program = deferExits(recomputeDelays(carryRecurrences(program)));
  }
  if (machine.interleaves) program = speedSearches(program);
  program = simplify(program, 'all');
  program = gatherRecordStores(program);
  program = schedule(program, machine);
  program = simplify(program, 'none');
  program = compensateSums(program);
  program = lowerLoops(program, machine);
  program = simplify(program, 'none');
  if (machine.narrowLanes && hasNarrowRows(program) && canNarrow()) program = narrowLanes(program, machine);
  if (hasWideSums(program) && canNarrow()) program = narrowSums(program, machine);
  program = fuse(program, machine);
  if (machine.alwaysFuses) program = useReciprocals(program);
  return prune(program);
}

function generate(
  source: Program,
  target: Target,
  precision: Precision,
  unchecked: boolean,
  fn: Callable,
  canNarrow: () => boolean,
): GpuCode {
  if ('gpu' in target) {
    if (!target.gpu.f64 && precision === 'f64') refuseFractions(prune(source));
    const program = toMachine(source, gpuMachineOf(target), precision, unchecked);
    return compileForGpu(program, target, { fn, start: 0, end: 1 });
  }
  if (target.language === 'wasm') {
    const machine = wasmMachineOf(target);
    const lowered = toMachine(source, machine, precision, unchecked);
    const overwritten = findOverwritten(lowered);
    const program = toVectors(lowered, machine, canNarrow);
    const layout = layOut(program, [], mayNeverEnd(lowered.body));
    return {
      layout,
      artifact: layout.artifact(emitWasm(program, layout, target), overwritten),
      program,
      threads: [],
    };
  }
  const machine = target.language === 'c' && machineOf(target.level);
  const lowered = machine ? toMachine(source, machine, precision, unchecked) : forJavaScript(source);
  const endless = !!machine && mayNeverEnd(lowered.body);
  const program = machine ? toVectors(lowered, machine, canNarrow) : lowered;
  const layout = layOut(program, [], endless);
  const code = target.language === 'js' ? emitJs(program, layout) : emitC(program, layout, target.level);
  return { layout, artifact: layout.artifact(code), program, threads: [] };
}

/** Which device a launch is for can depend on the arrays that it reaches, so the target may be left until then. */
export function compile(
  fn: Callable,
  args: readonly unknown[],
  choice: Target | ((signature: Signature) => Target),
  options: CompileOptions,
  memo: Memo,
): Compiled {
  forgetConstants();
  const {
    program: source,
    signature,
    usesImages,
  } = lowerKernel(fn, args, memo, options.breadth, options.forFamily);
  const target = typeof choice === 'function' ? choice(signature) : choice;
  const precision = options.precision ?? precisionOf(source, usesImages);

  let program = simplify(simplify(source, 'none'), 'none');
  program = findReductions(program);
  program = simplify(program, 'logic');
  program = makeWholesExact(program, precision);
  let superseded: Compiled['superseded'];
  const canNarrow = (): boolean =>
    !(superseded = options.fetchNarrowing?.()?.then(
      () => true,
      () => false,
    ));
  const describe = ({ layout, artifact, ...last }: GpuCode): Compiled => ({
    artifact,
    signature,
    assumptions: [...program.host.assumptions],
    inputs: layout.inputs.map(({ expression }) => ({
      expression,
      big: typeof expression.sample === 'bigint',
    })),
    precision,
    superseded,
    ir: options.ir
      ? [printProgram(last.program, signature), ...last.threads.map(printThreads)].join('\n')
      : undefined,
  });
  const finish = (): Compiled =>
    describe(generate(program, target, precision, !!options.unchecked, fn, canNarrow));
  const until = options.fetchBigints && hasBigints(program) && options.fetchBigints();
  if (!until) return finish();
  const [layout, restoreConstants] = [layOut(program), saveConstants()];
  const outline = describe({ layout, artifact: layout.artifact(''), program, threads: [] });
  return { ...outline, pause: { until, resume: () => (restoreConstants(), finish()) } };
}
