import { checkOptions } from '../data/options.ts';
import { treeFrom } from '../data/tree.ts';
import { type Device, OpenDevice } from '../runtime/device.ts';
import { recording, recordLaunch } from '../runtime/graph.ts';
import type { LoadedKernel, LoadedModule, LoadOptions } from './api.ts';
import { arrayOf } from './arrays.ts';
import { fieldsOf } from './compounds.ts';
import { Container } from './container.ts';
import { graphOf } from './graphs.ts';
import { type Home, StoredVariants } from './kernel.ts';
import type { Manifest } from './manifest.ts';
import { fetchData } from './parts.ts';
import { following } from './soundness.ts';
import { chooseTarget, nameOfTarget } from './targets.ts';

function kernelOf(variants: StoredVariants): LoadedKernel {
  return Object.assign(async (...args: unknown[]) => variants.launch(args, 'await'), {
    sync: (...args: unknown[]) => variants.launch(args, 'sync'),
    enqueue(...args: unknown[]) {
      if (recording.engine) recordLaunch(recording.engine, variants, args);
      else variants.launch(args, 'enqueue');
    },
  });
}

function byName<Value>(
  stored: readonly { readonly name?: string; readonly hidden?: boolean }[],
  values: readonly Value[],
): Record<string, Value> {
  return Object.fromEntries(
    stored.flatMap(({ name, hidden }, n) => (name === undefined || hidden ? [] : [[name, values[n]]])),
  );
}

/**
 * Opens what `buildModule` or `isokernel build` made, on a device. It compiles nothing. A module holds machine code, so
 * load only one that you trust.
 *
 * @example
 * const { kernels } = await loadModule(await readFile('filters.isok'), await openDevice('cpu'));
 * await kernels.saxpy(2, x, y);
 */
export async function loadModule<Module extends object = LoadedModule>(
  bytes: ArrayBufferView | ArrayBufferLike,
  device: Device,
  options: LoadOptions = {},
): Promise<Module> {
  const { classes = {} } = checkOptions('loadModule', options, ['classes']);
  const file = new Container(bytes);
  const engine = OpenDevice.engineOf(device);
  if (!engine)
    throw new TypeError('`loadModule` needs a device: `loadModule(bytes, await openDevice(name))`.');
  engine.requireOpen();
  const manifest = file.json<Manifest>(0);
  const target = following(() => chooseTarget(manifest.targets, engine));
  if (manifest.compound) await fetchData();
  // Without the classes first, as a mistake in those is the caller's.
  const described = following(() =>
    [...manifest.layouts, ...manifest.trees].map(({ nodes }) => (treeFrom(nodes), nodes)),
  );
  const layouts = described.map((nodes) => treeFrom(nodes, classes));
  return following(() => {
    const trees = manifest.trees.map(({ capacity, part }, n) =>
      fieldsOf(
        device,
        layouts[manifest.layouts.length + n],
        capacity,
        part === undefined ? part : file.part(part),
      ),
    );
    const arrays: object[] = [];
    for (const one of manifest.arrays)
      arrays.push(one.kind === 'field' ? trees[one.tree][one.field] : arrayOf(one, file, device, arrays));
    const home: Home = {
      file,
      target,
      engine,
      classes,
      arrays,
    };
    const kernels = manifest.kernels.map(({ name }, n) =>
      kernelOf(new StoredVariants(home, file.json(target.kernels[n]), name)),
    );
    const graphs = manifest.graphs.map((one) => graphOf(one, kernels, home, device));
    return {
      kernels: byName(manifest.kernels, kernels),
      layouts: byName(manifest.layouts, layouts),
      graphs: byName(manifest.graphs, graphs),
      arrays: byName(manifest.arrays, arrays),
      target: nameOfTarget(target),
    } as Module;
  });
}
