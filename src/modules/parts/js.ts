export { present } from '../../data/present.ts';
export { openJs } from '../../drivers/js/driver.ts';
export { HostRunner } from '../../runtime/host-runner.ts';
export * from '../index.ts';
