/** NVIDIA's and AMD's own compilers accept the code of every conformance kernel. Nothing runs. */
import { kernel, openDevice, parallel, vec4 } from 'isokernel';
import { beforeAll, describe, expect, test } from 'vitest';
import { AMD } from '../../src/drivers/cuda/amd.ts';
import { findCompiler } from '../../src/drivers/cuda/compiler.ts';
import { NVIDIA } from '../../src/drivers/cuda/nvidia.ts';
import { compileSafely } from '../../src/runtime/variants.ts';
import { MODE } from '../../src/std/images/modes.ts';
import { withTools } from '../devices.js';
import { faults } from './faults.js';
import { cases } from './programs/index.js';
import { relaunches } from './relaunches.js';

/** A compiler takes longer to start than to build most kernels, so they go to it this many at a time. */
const BATCH = 12;

const kernels = [
  ...Object.entries(cases).map(([name, { fn, options, args }]) => ({ name, fn, options, launches: [args] })),
  ...Object.entries(relaunches).map(([name, { fn, launches }]) => ({ name, fn, launches })),
  ...Object.entries(faults).map(([name, { fn, args }]) => ({
    name,
    fn,
    launches: [() => args((array) => array)],
  })),
];

const batches = Array.from({ length: Math.ceil(kernels.length / BATCH) }, (_, n) => {
  const batch = kernels.slice(n * BATCH, (n + 1) * BATCH);
  return { first: batch[0].name, batch };
});

/** The distinct variants of a kernel. */
function variantsOf({ name, fn, options = {}, launches }, target) {
  const artifacts = launches.map(
    (args) => compileSafely(kernel(fn, options).fn, args(), target, options, new Map()).artifact,
  );
  return [...new Map(artifacts.map(({ code, plan }) => [code, { name, code, plan }])).values()];
}

/** The code as it is, with names that no other variant has. An error in it names the kernel. */
function isolate({ name, code, plan }, index) {
  const names = plan.dispatches.map((dispatch) => dispatch.name);
  const lines = [
    ...names.map((entry) => `#define ${entry} ${entry}_of_${index}`),
    `namespace variant${index} {`,
    `#line 1 ${JSON.stringify(`kernel.cu (${name})`)}`,
    code,
    '}',
    ...names.map((entry) => `#undef ${entry}`),
  ];
  return { source: lines.join('\n'), entries: names.map((entry) => `${entry}_of_${index}\0`) };
}

/** The code for one sample by the texture hardware. No card is open, so a handle of another device is given its trait. */
async function sampling(shape = {}) {
  const device = await openDevice('js');
  const handle = device
    .image({ format: 'rgba8unorm', width: 4, height: 4, ...shape })
    .sampled({ filter: 'linear', address: shape.depth ? 'repeat' : undefined, seamless: true });
  Object.assign(handle, {
    mode: String(parseInt(handle.mode) | MODE.hardware),
    sampler: { low: 1, high: 0 },
  });
  const shade = kernel((image, out) => {
    for (const i of parallel(out.length)) out[i] = image.sample(vec4(i, 0.5, 1, 1), out[i]).length();
  });
  return shade.source('cuda', handle, new Float32Array(1));
}

const SHAPES = [{}, { depth: 4, mipLevels: 2 }, { cube: true, layers: 2, mipLevels: 2 }];

function accepts(vendor, architecture, wave) {
  describe(`the compiler for ${architecture} builds the kernels`, () => {
    const target = { language: 'cuda', gpu: { ...vendor.gpu, wave } };
    let compiler;
    beforeAll(() => void (compiler = findCompiler(vendor, architecture, 13_000)));

    test.for(SHAPES)('with the texture hardware, for %o', async (shape) => {
      const code = await sampling(shape);
      expect([code.includes('tex2D'), compiler.compile(code).includes('dispatch0')]).toEqual([true, true]);
    });

    test.for(batches)('from $first', ({ batch }) => {
      const parts = batch.flatMap((one) => variantsOf(one, target)).map(isolate);
      const image = compiler.compile(parts.map(({ source }) => source).join('\n'));
      expect(image.toString('latin1', 1, 4)).toBe('ELF');
      expect(parts.flatMap(({ entries }) => entries).filter((entry) => !image.includes(entry))).toEqual([]);
    });
  });
}

withTools(['cuda'], () => {
  accepts(NVIDIA, 'sm_90', 32);

  test('NVRTC makes one fetch of the four channels of a sample', async () => {
    const code = await sampling();
    const ptx = findCompiler(NVIDIA, 'sm_990', 13_000).compile(code).toString();
    expect(4 * ptx.match(/\btex\.2d/g).length).toBe(code.match(/tex2D/g).length);
    expect(ptx).not.toContain('ld.global');
    const layered = await sampling({ layers: 2 });
    const banded = findCompiler(NVIDIA, 'sm_990', 13_000).compile(layered).toString();
    expect(4 * banded.match(/\btex\.2d/g).length).toBe(layered.match(/tex2D/g).length);
  });

  // As `const` variables, these overflow NVRTC's stack.
  test('NVRTC builds a chain of 12,000 dependent operations', () => {
    const stir = (h) => Math.imul(h ^ (h >>> 15), 0x2c1b3c6d);
    const repeat = (step, times) =>
      times === 1
        ? step
        : (
            (rest) => (h) =>
              rest(step(h))
          )(repeat(step, times - 1));
    const mix = repeat(repeat(repeat(stir, 16), 16), 16);
    const hash = kernel((x) => {
      for (const i of parallel(x.length)) x[i] = mix(x[i]);
    });
    const code = hash.source('cuda', Int32Array.of(1));
    expect(code.split('\n').length).toBeGreaterThan(12_000);
    expect(findCompiler(NVIDIA, 'sm_90', 13_000).compile(code).includes('dispatch0')).toBe(true);
  });
});
withTools(['rocm'], () => {
  accepts(AMD, 'gfx90a', 64);
  accepts(AMD, 'gfx1100', 32);
});
