/** How many threads a launch may use. */
import { readFileSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { dirname, join } from 'node:path';
import { DeviceError } from '../../diagnostics/errors.ts';
import { MAX_THREADS } from './pool-source.ts';

function read(...path: string[]): string {
  try {
    return readFileSync(join(...path), 'utf8');
  } catch {
    return '';
  }
}

/**
 * The tightest CPU quota of the process's control group and its ancestors, in CPUs. Node 20 knows only the affinity
 * mask. Inside a container the group's own folder is the top of the mount, which the walk reaches last.
 */
export function quota(root = '/'): number {
  let least = Infinity;
  for (const line of read(root, 'proc/self/cgroup').split('\n')) {
    const [, controllers, group] = /^\d+:([^:]*):(\/.*)$/.exec(line) ?? [];
    if (!group || (controllers && !controllers.split(',').includes('cpu'))) continue;
    for (let path = group; ; path = dirname(path)) {
      const folder = join(root, 'sys/fs/cgroup', controllers, path);
      const [time, period] = controllers
        ? [read(folder, 'cpu.cfs_quota_us'), read(folder, 'cpu.cfs_period_us')]
        : read(folder, 'cpu.max').split(' ');
      const share = Number(time) / Number(period);
      if (share > 0) least = Math.min(least, share);
      if (path === '/') break;
    }
  }
  return least;
}

export function threadCount(): number {
  const setting = process.env.ISOKERNEL_THREADS;
  if (!setting) return Math.min(availableParallelism(), Math.ceil(quota()), MAX_THREADS);
  const count = Number(setting);
  if (Number.isInteger(count) && count >= 1 && count <= MAX_THREADS) return count;
  throw new DeviceError(`ISOKERNEL_THREADS is "${setting}". Use a whole number from 1 to ${MAX_THREADS}.`);
}
