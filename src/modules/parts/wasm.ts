export { present } from '../../data/present.ts';
export { openWasm } from '../../drivers/wasm/driver.ts';
export { HostRunner } from '../../runtime/host-runner.ts';
export * from '../index.ts';
