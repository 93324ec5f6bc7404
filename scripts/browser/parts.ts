/**
 * What a page that only launches kernels on the default device does not download.
 *
 * The core is all that `kernel` imports, short of the doors that are listed here. Its imports from a door are bound once
 * that file has run, and until then are the stand-ins of `src/runtime/late.ts`. So the core may use a door only once it
 * has met a value of that part, apart from `instanceof` and the part's `answers`.
 */

export interface Part {
  /** Files of `src`. What only they import goes with them. */
  readonly doors: readonly string[];
  /** Names that the core may call or read at any time, with what is right as long as their door has not run. */
  readonly answers?: Readonly<Record<string, unknown>>;
  /** The part comes with each export of the main entry that imports one of these files. */
  readonly comesWith?: readonly string[];
  /** The function of `src/runtime/parts.ts` that fetches it. `isokernel/targets` has these parts, and those with no `comesWith`. */
  readonly fetchedBy?: string;
}

export const CORE = 'runtime/kernel.ts';

/** `isokernel/runtime`, and the files that bring it `RUNTIME_DATA`. */
export const RUNTIME = { entry: 'modules/index.ts', data: ['modules/data.ts', 'modules/parts/data.ts'] };

const WASM = [
  'drivers/wasm/driver.ts',
  'drivers/wasm/engine.ts',
  'drivers/wasm/workers.ts',
  'runtime/host-runner.ts',
];

/** What a device does besides running kernels on plain arrays. */
const DATA = [
  'data/record-making.ts',
  'external/mappings.ts',
  'external/memory.ts',
  'external/semaphores.ts',
  'images/directory.ts',
  'images/image.ts',
  'images/layout.ts',
  'runtime/profile.ts',
];

/** The doors that `isokernel/runtime` stops at too. It fetches the drivers itself. */
export const RUNTIME_DRIVERS = [
  'data/present.ts',
  'drivers/cuda/typical.ts',
  'drivers/opengl/baseline.ts',
  'drivers/sycl/features.ts',
  ...WASM,
  'device/workspace.ts',
  'drivers/js/driver.ts',
  'drivers/webgpu/driver.ts',
  'runtime/plan-runner.ts',
];
export const RUNTIME_DATA = [
  'data/tree.ts',
  'modules/compounds.ts',
  'modules/operators.ts',
  ...DATA,
  'data/record-handle.ts',
  'records/seat.ts',
  'records/types.ts',
  'runtime/instances.ts',
  'runtime/launcher-records.ts',
  'runtime/tree-runner.ts',
];

export const PARTS: Record<string, Part> = {
  structs: {
    comesWith: ['records/struct.ts', 'runtime/device.ts'],
    doors: [
      'data/record-handle.ts',
      'frontend/graphs.ts',
      'frontend/growth.ts',
      'frontend/instances.ts',
      'frontend/links.ts',
      'frontend/object-lists.ts',
      'frontend/outlined-uses.ts',
      'frontend/record-stores.ts',
      'frontend/records.ts',
      'frontend/replacements.ts',
      'records/seat.ts',
      'records/struct.ts',
      'records/types.ts',
      'runtime/checked-graphs.ts',
      'runtime/checked-lists.ts',
      'runtime/instances.ts',
      'runtime/launcher-records.ts',
      'runtime/twins.ts',
    ],
    answers: {
      aboutColumns:
        ' A page must call `openDevice` for a list of objects or booleans that is long or written.',
      areLinks: false,
      checkLists: undefined,
      checkReplacements: undefined,
      graphsOf: [],
      holdListsOtherwise: false,
      isBase: false,
      isFieldGetter: false,
      isLink: false,
      listsAmong: undefined,
      noteHostChange: undefined,
      noteLocalChange: undefined,
      sameOutlined: undefined,
      structIn: undefined,
      structOfValue: undefined,
      takesColumns: false,
      tenancyOf: undefined,
      writeGraphs: undefined,
    },
  },
  arrays: {
    comesWith: ['runtime/device.ts'],
    doors: [
      'data/array.ts',
      'data/contents.ts',
      'data/host-data.ts',
      'data/present.ts',
      'data/transfers.ts',
      'device/pool.ts',
      'frontend/grids.ts',
      'runtime/device.ts',
      'runtime/graph.ts',
      'runtime/placement.ts',
    ],
    answers: { extentsOf: undefined, recording: undefined },
  },
  layouts: {
    comesWith: ['data/tree.ts', 'std/activity.ts'],
    doors: [
      'frontend/builtins/fields.ts',
      'frontend/fields/cells.ts',
      'runtime/checked-trees.ts',
      'runtime/tree-runner.ts',
    ],
    answers: { fieldBuiltinFor: undefined, treesOf: [] },
  },
  data: {
    comesWith: ['runtime/device.ts'],
    doors: DATA,
    answers: { isGraph: false, keyOfData: undefined, needsRecords: false },
  },
  images: {
    comesWith: ['runtime/device.ts'],
    doors: ['frontend/builtins/images.ts', 'frontend/handles.ts'],
    answers: { imageBuiltinFor: undefined, isListed: false },
  },
  modules: { comesWith: [], doors: ['modules/compounds.ts', 'modules/operators.ts', 'data/tree.ts'] },
  wasm: { comesWith: ['runtime/kinds.ts'], doors: WASM },
  matrices: { comesWith: [], doors: ['std/rectangular.ts'] },
  bigints: { comesWith: ['runtime/device.ts'], fetchedBy: 'fetchBigints', doors: ['passes/bigints.ts'] },
  narrowing: {
    comesWith: ['runtime/device.ts'],
    fetchedBy: 'fetchNarrowing',
    doors: ['emit/wasm/narrow.ts', 'passes/narrow/narrow.ts', 'passes/narrow/sums.ts'],
  },
  reshaping: {
    comesWith: ['runtime/device.ts'],
    doors: [
      'passes/borders.ts',
      'passes/cells.ts',
      'passes/cursors.ts',
      'passes/delays.ts',
      'passes/exits.ts',
      'passes/field-updates.ts',
      'passes/interchange.ts',
      'passes/narrow/totals.ts',
      'passes/ranges/blocks.ts',
      'passes/reshaping.ts',
      'passes/schedule/exact-sums.ts',
      'passes/schedule/ragged.ts',
      'passes/spans.ts',
      'passes/tables.ts',
      'passes/windows.ts',
    ],
    answers: { addsWord: false, averageRow: undefined, blockFinder: undefined, canReshape: false },
  },
  check: {
    comesWith: ['runtime/device.ts'],
    fetchedBy: 'fetchCheck',
    doors: ['runtime/check.ts', 'runtime/mirrors.ts'],
  },
  js: { fetchedBy: 'fetchJs', doors: ['drivers/js/driver.ts', 'emit/js.ts'] },
  webgpu: {
    fetchedBy: 'fetchWebGpu',
    doors: [
      'device/workspace.ts',
      'drivers/webgpu/driver.ts',
      'runtime/early-runner.ts',
      'runtime/plan-runner.ts',
    ],
  },
  shaders: {
    fetchedBy: 'fetchShaders',
    doors: [
      'compiler/gpu.ts',
      'passes/legalise/fractions.ts',
      'passes/legalise/locals.ts',
      'passes/legalise/shadows.ts',
      'passes/legalise/shortcuts.ts',
      'passes/legalise/wholes.ts',
      'std/math/single.ts',
    ],
  },
  printers: {
    doors: [
      'drivers/cuda/typical.ts',
      'drivers/opengl/baseline.ts',
      'drivers/sycl/features.ts',
      'emit/c/program.ts',
      'emit/gpu/cuda.ts',
      'emit/gpu/glsl.ts',
      'emit/gpu/sycl.ts',
      'ir/print.ts',
      'ir/verify.ts',
      // Only for a `Machine` with `interleaves`.
      'passes/columns.ts',
      'passes/searches.ts',
      'passes/schedule/crossings.ts',
      'passes/schedule/lockstep.ts',
      'passes/schedule/pivots.ts',
      'passes/schedule/walks.ts',
      'passes/vectorise/alignment.ts',
      'passes/vectorise/records.ts',
      'passes/vectorise/rows.ts',
      'passes/vectorise/strips.ts',
      'passes/vectorise/updates.ts',
      // Only for one with `sumBytes`.
      'passes/vectorise/counts.ts',
      // Or with `activeBelow`.
      'ir/packed.ts',
      'passes/vectorise/packing.ts',
      // And one that `alwaysFuses`.
      'passes/reciprocals.ts',
    ],
    answers: { findRows: [], isVerifying: false, packedEnds: undefined },
  },
};
