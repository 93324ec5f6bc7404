/** What modules must do on every device. A device joins with `modules(name)`. */
import { buildModule } from 'isokernel/aot';
import { loadModule, openDevice } from 'isokernel/runtime';
import { afterAll, beforeAll, describe } from 'vitest';
import { CHECKS } from './checks.js';
import { GRAPHS, LAYOUTS, SAMPLES } from './kernels.js';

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
      loaded = { device: opened, ...(await loadModule(bytes, opened)) };
    }, 600_000);
    afterAll(() => loaded?.device.close());
    for (const name of names) CHECKS[name](() => loaded);
  });
}
