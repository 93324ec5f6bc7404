import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const BENCH_DIRECTORY = fileURLToPath(new URL('.', import.meta.url));
export const ROOT_DIRECTORY = join(BENCH_DIRECTORY, '..');
export const CACHE_DIRECTORY = join(ROOT_DIRECTORY, 'node_modules', '.cache', 'isokernel-bench');
