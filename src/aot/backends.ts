/** What each target's name stands for, and how its code becomes what a module stores. None needs its device. */
import { readFileSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import type { Artifact } from '../device/artifact.ts';
import type { Target, VectorLevel } from '../device/driver.ts';
import { DeviceError } from '../diagnostics/errors.ts';
import { Cache, keyOf } from '../drivers/cache/cache.ts';
import { architectureOf, detectProcessor } from '../drivers/cpu/processor.ts';
import { Toolchain } from '../drivers/cpu/toolchain.ts';
import { AMD } from '../drivers/cuda/amd.ts';
import { type Compiler, findCompiler } from '../drivers/cuda/compiler.ts';
import { NVIDIA } from '../drivers/cuda/nvidia.ts';
import type { Vendor } from '../drivers/cuda/vendor.ts';
import { Compiler as SyclCompiler } from '../drivers/sycl/compiler.ts';
import { gpuOf, TYPICAL } from '../drivers/sycl/features.ts';
import { findOneApi } from '../drivers/sycl/oneapi.ts';
import { assemble } from '../drivers/wasm/assemble.ts';
import type { StoredTarget, StoredVariant } from '../modules/manifest.ts';
import { kindOf } from '../modules/targets.ts';
import { KINDS, targetOf } from '../runtime/kinds.ts';
import type { Variant } from './variants.ts';
import type { Writer } from './writer.ts';

type Code = Pick<StoredVariant, 'text' | 'binary' | 'prefix' | 'sharing'>;

export interface Backend {
  readonly device: string;
  readonly architecture?: string;
  readonly target: Target;
  /** For the variants that few launches need, where several backends can share those. */
  readonly rare?: Target;
  store(variants: readonly Variant[], writer: Writer): { codes: Code[]; pool?: StoredTarget['pool'] };
}

const each =
  (store: (artifact: Artifact, writer: Writer) => Code): Backend['store'] =>
  (variants, writer) => ({ codes: variants.map(({ compiled }) => store(compiled.artifact, writer)) });

function chosen(device: string, wanted: string | undefined, known: readonly string[]): readonly string[] {
  if (wanted === undefined) return known;
  if (known.includes(wanted)) return [wanted];
  const rest = known.length > 0 ? `It takes ${known.join(', ')}.` : 'It takes none.';
  throw new DeviceError(`The target \`${device}\` has no architecture \`${wanted}\`. ${rest}`);
}

export const nativeLevels = (): VectorLevel[] =>
  process.arch === 'arm64' ? ['neon'] : ['avx512', 'avx2', 'portable'];

/** Starts a few more jobs than there are cores before it waits for the first. */
export function inParallel<Item, Result>(
  items: readonly Item[],
  start: (item: Item) => () => Result,
): Result[] {
  const ahead = availableParallelism() + 1;
  const started = items.slice(0, ahead).map(start);
  return items.map((_, n) => {
    const result = started[n]();
    if (n + ahead < items.length) started.push(start(items[n + ahead]));
    return result;
  });
}

/** Leaves out the symbols, and the padding that would be most of each library. */
const SMALL = process.platform === 'linux' ? ['-s', '-Wl,-z,noseparate-code,-z,norelro'] : [];

function native(wanted: string | undefined): Backend[] {
  detectProcessor();
  const levels = chosen('cpu', wanted, nativeLevels()) as VectorLevel[];
  const toolchain = new Toolchain([], SMALL);
  const store: Backend['store'] = (variants, writer) => {
    const keys = variants.map(({ compiled, target }) => keyOf(compiled.artifact.code, target));
    const distinct = [...new Set(keys)];
    const parts = inParallel(distinct, (key) => {
      const { compiled, target } = variants[keys.indexOf(key)];
      const finish = toolchain.start(compiled.artifact, (target as { level: VectorLevel }).level);
      return () => writer.add(readFileSync(finish().path));
    });
    pool ??= readFileSync(toolchain.finishPool().path);
    return {
      codes: keys.map((key) => ({ binary: parts[distinct.indexOf(key)] })),
      pool: { name: toolchain.poolName, part: writer.add(pool) },
    };
  };
  let pool: Uint8Array | undefined;
  const rare: Target = { language: 'c', level: levels.at(-1)! };
  return levels.map((level) => ({
    device: 'cpu',
    architecture: architectureOf(level),
    target: { language: 'c', level },
    rare,
    store,
  }));
}

function wasm(wanted: string | undefined): Backend[] {
  const store = each(({ code }, writer) => {
    const [bytes, shared] = [assemble(code, false), assemble(code, true)];
    return { binary: writer.add(bytes), sharing: bytes.findIndex((byte, at) => byte !== shared[at]) };
  });
  const rare: Target = { language: 'wasm', relaxed: false };
  return chosen('wasm', wanted, ['relaxed', 'simd']).map((architecture) => ({
    device: 'wasm',
    architecture,
    target: { language: 'wasm', relaxed: architecture === 'relaxed' },
    rare,
    store,
  }));
}

/** Cubins for the data-centre cards, and PTX for every card from Turing on. AMD's code runs on its own architecture only. */
const CARDS = {
  cuda: { usual: ['sm_80', 'sm_90', 'compute_75'], form: /^(sm|compute)_\d{2,3}$/ },
  hip: { usual: ['gfx90a', 'gfx942', 'gfx1030', 'gfx1100', 'gfx1200'], form: /^gfx[0-9a-f]{3,4}$/ },
};

function cards(vendor: Vendor, wanted: string | undefined): Backend[] {
  const { usual, form } = CARDS[vendor.name];
  if (wanted !== undefined && !form.test(wanted))
    throw new DeviceError(
      `\`${wanted}\` is not an architecture of \`${vendor.name}\`, as ${usual.join(', ')} are.`,
    );
  const cache = new Cache();
  const backendFor = (architecture: string, compiler: Compiler): Backend => ({
    device: vendor.name,
    architecture,
    target: {
      language: 'cuda',
      gpu: {
        ...vendor.gpu,
        wave: architecture.startsWith('gfx9') ? 64 : 32,
        atomicSums: vendor.atomicSums(architecture),
      },
    },
    store: each(({ code, plan }, writer) =>
      plan!.dispatches.length === 0
        ? {}
        : {
            binary: writer.add(cache.remember(keyOf(code, compiler.identity), () => compiler.compile(code))),
          },
    ),
  });
  let failure: unknown;
  // An older compiler lacks some of the usual architectures.
  const backends = (wanted === undefined ? usual : [wanted]).flatMap((architecture) => {
    try {
      return backendFor(architecture, findCompiler(vendor, architecture, Infinity));
    } catch (error) {
      failure ??= error;
      return [];
    }
  });
  if (backends.length === 0) throw failure;
  return backends;
}

/** What Intel's smallest cards have. */
const MODEST = { ...TYPICAL, groupSize: 256, groupBytes: 32768, parameterBytes: 1024 };
const SYCL = { gpu: MODEST, 'gpu-f32': { ...MODEST, f64: 0 }, cpu: { ...MODEST, gpu: 0, units: 8 } };

function sycl(wanted: string | undefined): Backend[] {
  const architectures = wanted === undefined ? ['gpu'] : chosen('sycl', wanted, Object.keys(SYCL));
  const compiler = new SyclCompiler(findOneApi(), new Cache());
  return architectures.map((architecture) => ({
    device: 'sycl',
    architecture,
    target: { language: 'sycl', gpu: gpuOf(SYCL[architecture as 'gpu']) },
    store(variants, writer) {
      const artifacts = variants.map(({ compiled }) => compiled.artifact);
      return {
        codes: compiler
          .compileAsOne(artifacts)
          .map(({ spirv, prefix }) => ({ binary: writer.add(spirv), prefix })),
      };
    },
  }));
}

/** A name is a device's, with an architecture after a colon if the usual ones will not do. */
export function backendsFor(name: unknown): Backend[] {
  const [, kind = '', wanted] = /^(\w+)(?::(.+))?$/.exec(String(name)) ?? [];
  if (!Object.hasOwn(KINDS, kind))
    throw new DeviceError(
      `There is no target ${JSON.stringify(name)}. The targets are: ${Object.keys(KINDS).join(', ')}.`,
    );
  // A device's own name, such as `cuda:1`, is a target too.
  const architecture = /^\d+$/.test(wanted) ? undefined : wanted;
  if (kind === 'cpu') return native(architecture);
  if (kind === 'wasm') return wasm(architecture);
  if (kind === 'sycl') return sycl(architecture);
  if (kind === 'cuda' || kind === 'hip') return cards(kind === 'cuda' ? NVIDIA : AMD, architecture);
  chosen(kind, architecture, []);
  return [
    {
      device: kindOf(kind),
      target: targetOf(kind),
      store: each(({ code }, writer) => ({ text: writer.add(code) })),
    },
  ];
}
