import type { Compiled } from '../compiler/compile.ts';
import { isGpu } from '../device/driver.ts';
import type { Engine } from '../device/engine.ts';
import type { Label } from '../device/timer.ts';
import { HostRunner } from './host-runner.ts';
import { PlanRunner } from './plan-runner.ts';
import type { DeviceRunner } from './runner.ts';
import { TreeRunner } from './tree-runner.ts';

/** Makes a variant runnable. `meanwhile` is called if that means waiting for a compiler. */
export function loadOn(
  engine: Engine,
  compiled: Compiled,
  label: Label,
  meanwhile?: () => void,
): DeviceRunner {
  const { driver } = engine;
  const runner = isGpu(driver)
    ? new PlanRunner(engine, driver, compiled, label)
    : new HostRunner(engine, driver, compiled, label, meanwhile);
  const hasPools = compiled.signature.paths.some(({ expectation }) => 'hasPools' in expectation);
  return hasPools ? new TreeRunner(runner) : runner;
}
