/** The rest of the compiler for a GPU: from the machine level to a plan and the code of its dispatches. */
import type { Artifact } from '../device/artifact.ts';
import type { GpuLanguage, GpuTarget } from '../device/driver.ts';
import type { BufferUse, ScratchSize } from '../device/plan.ts';
import { CompileError, type Span } from '../diagnostics/errors.ts';
import { cuda } from '../emit/gpu/cuda.ts';
import type { Language } from '../emit/gpu/dialect.ts';
import { glsl } from '../emit/gpu/glsl.ts';
import { emitHost, readsBack } from '../emit/gpu/host.ts';
import { emitThreads, writtenIn } from '../emit/gpu/printer.ts';
import { sycl } from '../emit/gpu/sycl.ts';
import { wgsl } from '../emit/gpu/wgsl.ts';
import { type Layout, layOut, type SiteStatement } from '../emit/layout.ts';
import { numberOf } from '../ir/constants.ts';
import { exitsOf } from '../ir/counted.ts';
import type { Gpu, ThreadProgram } from '../ir/gpu.ts';
import type { Machine } from '../ir/machine.ts';
import type { Memory, Program, Statement } from '../ir/nodes.ts';
import { ELEMENTS } from '../ir/types.ts';
import { isVerifying, verifyThreads } from '../ir/verify.ts';
import { accessesIn, some, walk } from '../ir/walk.ts';
import { fuse } from '../passes/fuse.ts';
import { batchBlocks } from '../passes/gpu/batches.ts';
import { findDemands } from '../passes/gpu/demands.ts';
import { narrowExtents } from '../passes/gpu/extents.ts';
import { joinNeighbours } from '../passes/gpu/neighbours.ts';
import { findThreads, flattenNests } from '../passes/gpu/nests.ts';
import { findOverwritten } from '../passes/gpu/overwritten.ts';
import { plan, type Planned, type Split } from '../passes/gpu/plan.ts';
import { gatherExits } from '../passes/gpu/spine.ts';
import { mergeTiles } from '../passes/gpu/tiles.ts';
import { answerUnwritten } from '../passes/gpu/unwritten.ts';
import { hoistInvariants } from '../passes/hoist.ts';
import { type Placed, placeRegions } from '../passes/legalise/blocks.ts';
import { countMappings } from '../passes/legalise/bundle.ts';
import { type Legal, legalise } from '../passes/legalise/legalise.ts';
import { DEEPEST, depthOf } from '../passes/legalise/nesting.ts';
import { expandMath } from '../passes/math.ts';
import { prune, simplify } from '../passes/simplify.ts';
import { compensateSums } from '../passes/sums.ts';
import { libraryFor } from './library.ts';

const LANGUAGES: Record<GpuLanguage, Language> = { cuda, glsl, sycl, wgsl };

/** The maths routines are compiled once for each of these. */
const machines = new Map<string, Machine>();

export function gpuMachineOf({ language, gpu }: GpuTarget): Machine {
  const wideConversions = gpu.f64 && gpu.int64;
  const key = `${language} ${gpu.f64} ${gpu.int64}`;
  if (!machines.has(key)) {
    const { native } = LANGUAGES[language];
    machines.set(key, {
      lanes: 1,
      registers: 32,
      native,
      wideConversions,
      emulatesDoubles: !gpu.f64,
      strided: () => false,
      scattered: () => false,
    });
  }
  return machines.get(key)!;
}

function arrangeLoops(source: Program, gpu: Gpu): Program {
  let program = joinNeighbours(source);
  program = flattenNests(mergeTiles(gpu.isProcessor ? batchBlocks(program) : program), gpu);
  program = simplify(program, 'all');
  program = findThreads(program);
  program = simplify(program, 'all');
  program = hoistInvariants(program);
  program = narrowExtents(program);
  program = compensateSums(program);
  program = simplify(program, 'all');
  return gatherExits(program);
}

const isBuffer = ({ binding, space }: Memory): boolean =>
  binding !== undefined || space === 'status' || space === 'scratch';

function finishThreads({ program: source, ...planned }: Planned, name: string, target: GpuTarget): Placed {
  const machine = gpuMachineOf(target);
  let program = expandMath(answerUnwritten(source), libraryFor(machine), machine);
  program = simplify(program, 'all');
  const { body, routines } = prune(fuse(program, machine));
  const { groupSize, thread, group, parameters } = planned;
  const buffers = [...accessesIn(body).keys()].filter(isBuffer);
  const bindings = LANGUAGES[target.language].bindsOnce ? 0 : target.gpu.buffers;
  return placeRegions({ name, groupSize, thread, group, parameters, buffers, body, routines }, bindings);
}

function requireBindings(program: ThreadProgram, gpu: Gpu, whole: Span): void {
  const { used, room } = countMappings(program, gpu);
  if (used <= room) return;
  const others =
    room < gpu.buffers
      ? ` Of its ${gpu.buffers} bindings, the loop needs ${gpu.buffers - room} for the rest.`
      : '';
  throw new CompileError(
    `A loop of this kernel uses ${used} mappings of external memory, and this device can bind ${room}.${others}`,
    {
      span: whole,
      hint: 'Split the loop, map neighbouring arrays as one, or copy some to arrays of the device with `copyTo`.',
    },
  );
}

function legalised(source: ThreadProgram, { language, gpu }: GpuTarget, whole: Span): Legal {
  const program = legalise(source, gpu, LANGUAGES[language]);
  if (gpu.isProcessor && !LANGUAGES[language].goto && depthOf(program.body) > DEEPEST) {
    throw new CompileError(
      `This kernel's branches nest deeper than the ${DEEPEST} levels that a software GPU can follow.`,
      {
        span: whole,
        hint: 'Write the nest as a loop, or leave it early with `continue` or `break`.',
      },
    );
  }
  const isTrap = (one: Statement): boolean =>
    one.kind === 'loop' && exitsOf(one.body).length === 0 && !some(one.body, ({ kind }) => kind === 'return');
  if (language === 'wgsl' && some(program.body, isTrap)) {
    throw new CompileError('A loop of this kernel has no way out, which WebGPU does not allow.', {
      span: whole,
      hint: 'Give it a condition that can fail, or a `break`.',
    });
  }
  if (isVerifying()) verifyThreads(program, 'before printing');
  return program;
}

function hostOf({ host, returns }: Split, layout: Layout, sites: ReadonlySet<Statement>): string {
  const original = (statement: Statement): Statement => returns.get(statement) ?? statement;
  return emitHost(host, {
    slotOf: layout.slotOf,
    siteOf: (statement) =>
      sites.has(original(statement)) ? layout.siteOf(original(statement) as SiteStatement) : undefined,
    isStored: (statement) => statement.args.length < original(statement).args.length,
  });
}

function sizeOf({ element, length }: Memory, layout: Layout): ScratchSize {
  const each = ELEMENTS[element].bytes;
  return length.kind === 'input' ? { each, slot: layout.slotOf(length) } : each * numberOf(length)!;
}

export interface GpuCode {
  readonly layout: Layout;
  readonly artifact: Artifact;
  /** The host's part. */
  readonly program: Program;
  readonly threads: readonly ThreadProgram[];
}

/** `whole` is where an error about the whole kernel points. */
export function compileForGpu(source: Program, target: GpuTarget, whole: Span): GpuCode {
  const { gpu } = target;
  const demands = findDemands(source);
  const program = arrangeLoops(source, gpu);
  const overwritten = findOverwritten(program);
  const layout = layOut(
    program,
    demands.map(({ most }) => most),
  );
  const reported = new Set<Statement['kind']>();
  const { bindsOnce } = LANGUAGES[target.language];
  const split = plan(
    program,
    { ...gpu, bindsOnce },
    (statement) => (reported.add(statement.kind), layout.siteOf(statement)),
  );
  const finished = split.dispatches.map((one, n) => finishThreads(one, `dispatch${n}`, target));
  for (const { parameters, buffers } of finished) {
    if (4 * parameters.length + 8 * buffers.length <= gpu.parameterBytes) continue;
    throw new CompileError(
      `A loop of this kernel takes ${parameters.length} words of scalars and ${buffers.length} arrays, which pass this device's limit of ${gpu.parameterBytes} bytes.`,
      { span: whole, hint: 'Pass the values in a typed array.' },
    );
  }
  for (const one of finished) requireBindings(one, gpu, whole);
  const threads = finished.map((one) => legalised(one, target, whole));
  // A launch that has a mapping in the place of one of these needs other code. A module has none, and its launch says so.
  const { host } = program;
  for (const { mapped } of host.breadth ? [] : threads.flatMap(({ bundled }) => bundled))
    if (mapped) host.require(host.apply('not', mapped));
  const { code, texts } = emitThreads(LANGUAGES[target.language], threads, gpu);

  // One scratch buffer serves as the bundle of every dispatch that has one.
  const spare = threads.find(({ bundled }) => bundled.length > 0)?.buffers.slice(-1) ?? [];
  const bound = threads.map(({ bundled }, n) => [
    ...finished[n].buffers.filter((memory) => !bundled.includes(memory)),
    ...(bundled.length > 0 ? spare : []),
  ]);
  const scratch = [
    ...new Set([split.state, ...bound.flat(), ...threads.flatMap(({ bundled }) => bundled)]),
  ].filter(({ space }) => space === 'scratch');
  const arrayOf = ({ binding }: Memory): number =>
    layout.memories.findIndex((one) => one.binding === binding);
  const useOf = (memory: Memory, written: boolean): BufferUse =>
    memory.space === 'status' || memory.space === 'scratch'
      ? { source: memory.space, index: Math.max(scratch.indexOf(memory), 0), written }
      : { source: 'array', index: arrayOf(memory), written };
  const dispatches = threads.map((one, n) => {
    const [written, accesses] = [writtenIn(one), accessesIn(one.body)];
    const buffers = one.buffers.map((memory, at): BufferUse => {
      const use = useOf(bound[n][at], written.has(memory));
      const isAtomic = use.source === 'array' && accesses.get(memory)?.some(({ kind }) => kind === 'update');
      return isAtomic ? { ...use, atomic: true } : use;
    });
    const bundle = one.bundled.map((memory) => useOf(memory, writtenIn(finished[n]).has(memory)));
    return {
      name: one.name,
      text: texts[n],
      groupSize: one.groupSize,
      buffers,
      ...(bundle.length > 0 && { bundle }),
      ...(finished[n].placed.length > 0 && { starts: finished[n].placed.map(arrayOf) }),
      words: one.parameters.length,
    };
  });
  const sites = new Set<Statement>();
  walk(program.body, (one) => sites.add(one));
  const artifact = layout.artifact(code);
  return {
    layout,
    program: { ...program, body: [...split.host] },
    threads,
    artifact: {
      ...artifact,
      arrays: artifact.arrays.map((use, n) => ({ ...use, overwritten: overwritten.has(layout.memories[n]) })),
      plan: {
        host: hostOf(split, layout, sites),
        dispatches,
        scratch: scratch.map((one, n) => (n === 0 ? 8 * split.slots : sizeOf(one, layout))),
        readsBack: readsBack(split.host),
        faults: reported.has('index') || reported.has('fail'),
        logs: reported.has('log'),
        ...(demands.length > 0 && {
          demands: demands.map(({ owners, most, per }) => ({
            array: arrayOf(owners),
            slot: layout.slotOf(most),
            ...(per && { per: arrayOf(per) }),
          })),
        }),
      },
    },
  };
}
