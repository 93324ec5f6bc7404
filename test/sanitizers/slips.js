/** `slips.js NAME`: makes a mistake that changes no answer, so that only a sanitizer can find it. */
import { openCpu } from '../../src/drivers/cpu/driver.ts';
import { native } from '../drivers/native.ts';

const SLIPS = {
  after: 'volatile int seen = x[5];',
  before: 'volatile int seen = x[-1];',
  shift: 'volatile int seen = 1 << (x[0] + 40);',
};

const code = `int isokernel_main(double *exchange, int *x) { ${SLIPS[process.argv[2]]} return 0; }`;
openCpu().load(native(code, 1), () => {})(new Float64Array(1), new Int32Array(64).subarray(16, 21));
