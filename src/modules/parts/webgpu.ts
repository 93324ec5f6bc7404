export { present } from '../../data/present.ts';
export { webgpu } from '../../drivers/webgpu/driver.ts';
export { PlanRunner } from '../../runtime/plan-runner.ts';
export * from '../index.ts';
