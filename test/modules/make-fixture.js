/**
 * `npm run fixtures:module`: writes the fixtures of the format version that this release writes. It needs what
 * `npm run install:devices` installs. A version's fixtures are never made again once that version is released.
 */
import { writeFileSync } from 'node:fs';
import { brotliCompressSync, constants } from 'node:zlib';
import { buildModule, inspectModule } from 'isokernel/aot';
import { fixtureFile } from './fixture.js';
import { GRAPHS, LAYOUTS, SAMPLES } from './kernels.js';

async function write(suffix, options) {
  const bytes = await buildModule({ ...options, aliasings: 1 });
  const packed = brotliCompressSync(bytes, { params: { [constants.BROTLI_PARAM_LGWIN]: 24 } });
  writeFileSync(fixtureFile(inspectModule(bytes).version + suffix), packed);
  console.log(`Wrote ${packed.length} bytes for ${options.targets.join(', ')}.`);
}

await write('', {
  targets: ['js', 'wasm:simd', 'cpu:portable', 'webgpu', 'opengl'],
  kernels: SAMPLES,
  layouts: LAYOUTS,
  graphs: GRAPHS,
});
// Their binaries are large, and they share their plans and their layouts with the GPUs above.
await write('-cards', {
  targets: ['sycl', 'cuda:compute_75', 'hip:gfx90a'],
  kernels: { saxpy: SAMPLES.saxpy },
});
