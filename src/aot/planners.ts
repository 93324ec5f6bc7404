/** The devices that operators take a graph to be for as a module is built. They choose other kernels for a GPU. */
import type { Target } from '../device/driver.ts';
import type { Device } from '../runtime/device.ts';
import { openDevice } from '../runtime/devices.ts';

export type Kind = 'processor' | 'gpu';

/** A processor's comes first. They run nothing. */
export type Planners = ReadonlyMap<Kind, Device>;

/** Work is split for so many cores, which costs little on fewer. */
const THREADS = 16;

export const kindOf = (target: Target): Kind => ('gpu' in target ? 'gpu' : 'processor');

/** One for each kind among the targets, with no more than all those of its kind have. */
export async function plannersFor(targets: readonly Target[]): Promise<Planners> {
  const planners = new Map<Kind, Device>();
  for (const kind of ['processor', 'gpu'] as const) {
    const own = targets.filter((target) => kindOf(target) === kind);
    if (own.length === 0) continue;
    const device = await openDevice('js');
    const f64 = own.every((target) => !('gpu' in target) || target.gpu.f64);
    const capabilities = { ...device.capabilities, f64, hostMemory: kind === 'processor' };
    const lanes = kind === 'gpu' ? 1 : own.some(({ language }) => language === 'c') ? 8 : 4;
    planners.set(kind, Object.assign(device, { threads: kind === 'gpu' ? 0 : THREADS, lanes, capabilities }));
  }
  return planners;
}
