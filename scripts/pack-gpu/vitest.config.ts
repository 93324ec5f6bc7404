/** For `share.js`. Unlike the project's own, it does not lead the drivers to the software devices. */
import { defineConfig } from 'vitest/config';
import project from '../../vitest.config.ts';

export default defineConfig({
  resolve: project.resolve,
  test: { include: ['scripts/pack-gpu/share.js'], testTimeout: 60_000, bail: 1, cache: false },
});
