import { openDevice, random } from 'isokernel';
import { sort } from 'isokernel/ops';
import { expect, onTestFinished, test, vi } from 'vitest';
import { detectProcessor, levelsOf } from '../../src/drivers/cpu/processor.ts';
import { operators } from './suite.js';

operators('cpu');

test.for([
  ['avx2', Float32Array, 5000],
  ['avx2', Float64Array, 5000],
  ['portable', Float32Array, 1000],
])('a sort at level %s, whose lanes shape the network (case %#)', async ([level, Type, length], { skip }) => {
  if (!levelsOf(detectProcessor()).includes(level)) skip(`This processor cannot run ${level}.`);
  vi.stubEnv('ISOKERNEL_CPU_LEVEL', level);
  const device = await openDevice('cpu').finally(() => vi.unstubAllEnvs());
  onTestFinished(() => device.close());
  const special = [NaN, -0, 0, -Infinity];
  const x = Type.from({ length }, (_, n) => (n % 7 ? random(length, n) - 0.5 : special[n % 4]));
  const expected = x.toSorted();
  expect(await sort.on(device)(x)).toEqual(expected);
});
