import { fileURLToPath } from 'node:url';
import { defineConfig } from 'vitest/config';
import { toolVariables } from './scripts/tools.ts';
import tsconfig from './tsconfig.json' with { type: 'json' };

export default defineConfig({
  resolve: {
    alias: Object.entries(tsconfig.compilerOptions.paths).map(([name, [file]]) => ({
      find: new RegExp(`^${name}$`),
      replacement: fileURLToPath(new URL(file, import.meta.url)),
    })),
  },
  test: {
    include: ['test/**/*.test.{ts,js}'],
    testTimeout: 60_000,
    // Vitest would leave one core idle, which is half of a small machine.
    maxWorkers: '100%',
    env: { ISOKERNEL_VERIFY: '1', ...toolVariables() },
  },
});
