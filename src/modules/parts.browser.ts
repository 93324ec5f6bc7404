/**
 * What a page downloads only when it needs it. Running these files binds them: see `scripts/browser`. Each also exports
 * the whole entry, or a bundler would cut that into a file for each set of parts that shares code, which gzip worse.
 */
import type * as OnNode from './parts.ts';

export const fetchDriver: typeof OnNode.fetchDriver = async (name) => {
  if (name.startsWith('wasm')) return import('./parts/wasm.ts');
  if (name.startsWith('js')) return import('./parts/js.ts');
  return /^(webgpu|metal)/.test(name) && import('./parts/webgpu.ts');
};

export const fetchData: typeof OnNode.fetchData = () => import('./parts/data.ts');
