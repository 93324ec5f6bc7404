/** What modules must do on every device. A device joins with `modules(name)`. */
import { readFileSync } from 'node:fs';
import { buildModule } from 'isokernel/aot';
import { loadModule, openDevice } from 'isokernel/runtime';
import { afterAll, beforeAll, describe } from 'vitest';
import { CHECKS } from './checks.js';
import { GRAPHS, LAYOUTS, SAMPLES } from './kernels.js';

const source = readFileSync(new URL('kernels.js', import.meta.url), 'utf8');
const line = source.split('\n').findIndex((text) => text.includes('y[i] += a * x[i]')) + 1;

const pick = (all, names) => Object.fromEntries(Object.entries(all).filter(([name]) => names.includes(name)));

/** `names` are those of `CHECKS`. Where compiling is slow, a few of them do. */
export function modules(device, target = device, names = Object.keys(CHECKS)) {
  describe(`a module for ${target}`, () => {
    let loaded;
    beforeAll(async () => {
      const bytes = await buildModule({
        targets: [target],
        kernels: pick(SAMPLES, names),
        layouts: LAYOUTS,
        graphs: pick(GRAPHS, names),
      });
      const opened = await openDevice(device);
      loaded = { device: opened, line, ...(await loadModule(bytes, opened)) };
    }, 600_000);
    afterAll(() => loaded?.device.close());
    for (const name of names) CHECKS[name](() => loaded);
  });
}
