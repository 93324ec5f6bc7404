/** The functions that launch kernels, so that the compiler can refuse a call to one in the user's terms. */
const launches = new WeakSet<object>();

export function markLaunches(...fns: object[]): void {
  for (const fn of fns) launches.add(fn);
}

export const isLaunch = (fn: object): boolean => launches.has(fn);
