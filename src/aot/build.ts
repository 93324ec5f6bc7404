import { checkOptions } from '../data/options.ts';
import type { StoredCode, StoredKernel, StoredTarget } from '../modules/manifest.ts';
import { nameOfTarget } from '../modules/targets.ts';
import { openDevice } from '../runtime/devices.ts';
import type { KindName } from '../runtime/kinds.ts';
import { type Backend, backendsFor } from './backends.ts';
import { callOf } from './calls.ts';
import { type Contents, Gathered } from './contents.ts';
import { plannersFor } from './planners.ts';
import { formOf } from './typescript.ts';
import { Writer } from './writer.ts';

/** A device's name, or that with one architecture: `cuda:sm_86`, `hip:gfx1101`, `cpu:avx2`. */
export type TargetName = KindName | `${KindName}:${string}`;

export interface ModuleOptions extends Contents {
  readonly targets: readonly (TargetName | (string & {}))[];
}

export const OPTIONS = ['targets', 'kernels', 'layouts', 'graphs', 'arrays', 'aliasings'] as const;

type Forms = Map<string, StoredKernel['forms'][number]>;

/** Adds to `forms` the TypeScript of each kernel. */
function storeTarget(
  backend: Backend,
  gathered: Gathered,
  writer: Writer,
  forms: readonly Forms[],
): StoredTarget {
  const { device, architecture, target, rare } = backend;
  const served = gathered.kernels.map((entry) => gathered.serve(entry, target, rare));
  const variants = served.flat().flatMap((one) => one.variants);
  const { codes, pool } = backend.store(variants, writer);
  const kernels = served.map((lists, n) => {
    const parts = lists.flatMap(({ sampled, isRare, variants: own }) =>
      own.map((variant, at) => {
        const call = callOf(sampled.fn, variant, gathered.owned);
        const form = !isRare && at === own.length - 1 && formOf(call);
        if (form && !forms[n].has(form.parameters)) forms[n].set(form.parameters, form);
        return writer.addJson({ ...call, ...codes[variants.indexOf(variant)] });
      }),
    );
    const code: StoredCode = {
      variants: [...new Set(parts)],
      limits: [...new Set(lists.flatMap(({ limits }) => limits))],
    };
    return writer.addJson(code);
  });
  return { device, architecture, gpu: 'gpu' in target ? target.gpu : undefined, pool, kernels };
}

/**
 * Compiles kernels ahead of time, and gives the bytes of one file for `loadModule`. No target's device is needed. The
 * samples fix the types of the arguments, not their lengths or values.
 *
 * @example
 * const bytes = await buildModule({
 *   targets: ['cpu', 'wasm', 'webgpu'],
 *   kernels: { saxpy: [saxpy, 2, new Float32Array(1024), new Float32Array(1024)] },
 * });
 * await writeFile('filters.isok', bytes);
 */
export async function buildModule(options: ModuleOptions): Promise<Uint8Array<ArrayBuffer>> {
  const { targets } = checkOptions('buildModule', options, OPTIONS);
  if (!Array.isArray(targets) || targets.length === 0)
    throw new TypeError("`buildModule` needs a list of `targets`, such as ['cpu', 'webgpu'].");
  const backends = new Map(targets.flatMap(backendsFor).map((backend) => [nameOfTarget(backend), backend]));
  const device = await openDevice('js');
  const planners = await plannersFor(Array.from(backends.values(), ({ target }) => target));
  try {
    const [gathered, writer] = [new Gathered(options, device, planners), new Writer()];
    const forms = gathered.kernels.map((): Forms => new Map());
    const stored = [...backends.values()].map((backend) => storeTarget(backend, gathered, writer, forms));
    return writer.finish({
      kernels: gathered.kernels.map(({ name, hidden }, n) => ({
        name,
        hidden,
        forms: [...forms[n].values()],
      })),
      ...(await gathered.owned.store(writer, true)),
      graphs: gathered.graphs,
      layouts: gathered.layouts,
      targets: stored,
    });
  } finally {
    for (const one of [device, ...planners.values()]) await one.close();
  }
}
