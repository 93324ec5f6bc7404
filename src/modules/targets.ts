/** Picks the code of a module that a device can run. */
import { isGpu } from '../device/driver.ts';
import type { Engine } from '../device/engine.ts';
import type { Gpu } from '../ir/gpu.ts';
import { ModuleError } from './error.ts';
import type { StoredTarget } from './manifest.ts';

/** The two run the same code. */
export const kindOf = (device: string): string => device.replace(/:.*/, '').replace('metal', 'webgpu');

export const nameOfTarget = ({
  device,
  architecture,
}: Pick<StoredTarget, 'device' | 'architecture'>): string =>
  architecture ? `${device}:${architecture}` : device;

/** The other fields of a `Gpu` only tune the code. */
const NEEDS = ['groupSize', 'groups', 'groupBytes', 'buffers', 'parameterBytes', 'f64', 'int64', 'narrowStorage', 'fences'] as const; // prettier-ignore

function lacking(needs: Gpu, has: Gpu): string[] {
  return [
    ...NEEDS.flatMap((name) => (has[name] < needs[name] ? `${name} ${needs[name]}` : [])),
    ...needs.atomicSums.flatMap((type) => (has.atomicSums.includes(type) ? [] : `atomic sums of ${type}`)),
    ...(needs.wave === 1 || needs.wave === has.wave ? [] : [`waves of ${needs.wave}`]),
  ];
}

export function chooseTarget(targets: readonly StoredTarget[], { name, driver }: Engine): StoredTarget {
  const kind = kindOf(name);
  let lacks: string[] = [];
  for (const architecture of [...(driver.architectures ?? []), undefined]) {
    for (const target of targets) {
      if (target.device !== kind || target.architecture !== architecture) continue;
      lacks = isGpu(driver) ? lacking(target.gpu!, driver.target.gpu) : [];
      if (lacks.length === 0) return target;
    }
  }
  const wanted = nameOfTarget({ device: kind, architecture: driver.architectures?.[0] });
  throw new ModuleError(
    'target',
    `This module was built for the wrong target: it has code for ${targets.map(nameOfTarget).join(', ')}, and the device is ${wanted}` +
      (lacks.length > 0
        ? `, which lacks ${lacks.join(', ')}.`
        : `.\n  Build it with '${targets.some(({ device }) => device === kind) ? wanted : kind}' among its \`targets\`.`),
  );
}
