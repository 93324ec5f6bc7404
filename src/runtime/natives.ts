/** The drivers that need Node. */
import type { Target } from '../device/driver.ts';
import { chooseLevel, detectProcessor } from '../drivers/cpu/processor.ts';

export { openCpu } from '../drivers/cpu/driver.ts';
export { threadCount } from '../drivers/cpu/threads.ts';
export { keepChunks } from '../drivers/cache/scripts.ts';
export { cuda, hip } from '../drivers/cuda/driver.ts';
export { opengl } from '../drivers/opengl/driver.ts';
export { sycl } from '../drivers/sycl/driver.ts';

export const cpuTarget = (): Target => ({ language: 'c', level: chooseLevel(detectProcessor()) });
