/** One process's share of the tests that every device must pass. It names each as it starts, in case of a crash. */
import { writeSync } from 'node:fs';
import { beforeEach } from 'vitest';
import { conformance } from '../../test/conformance/suite.js';
import { memory } from '../../test/memory/suite.js';

/** How many conformance programs are also queued and replayed on device arrays. */
const SAMPLES = 100;

const { device, suites, first, step } = JSON.parse(process.env.ISOKERNEL_SHARE);
let count = 0;

beforeEach(({ task, skip, onTestFailed, onTestFinished }) => {
  const number = count++;
  if (number < first || (number - first) % step !== 0) skip();
  writeSync(1, `Test ${number}: ${task.suite.name}: ${task.name}\n`);
  onTestFailed(() => writeSync(1, `Reason: ${task.result.errors[0].message}\n`));
  onTestFinished(() => task.result.pending && writeSync(1, 'Skipped\n'));
});

if (suites === 'core') {
  conformance(device);
  memory(device, { samples: SAMPLES });
} else {
  (await import('../../test/external/suite.js')).external(device);
  if (/^(cuda|hip)/.test(device)) (await import('../../test/external/hardware.js')).hardware(device);
  (await import('../../test/images/suite.js')).images(device);
  (await import('../../test/objects/suite.js')).objects(device);
  (await import('../../test/layouts/suite.js')).layouts(device);
  (await import('../../test/ops/suite.js')).operators(device);
}
