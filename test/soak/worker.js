/** Launches from a worker thread, says so, and goes on until it is terminated if told to. It never closes its device. */
import assert from 'node:assert/strict';
import { parentPort, workerData } from 'node:worker_threads';
import { i32, kernel, openDevice, parallel } from 'isokernel';

const churn = kernel((x) => {
  let sum = 0;
  for (const i of parallel(x.length)) {
    let steps = 0;
    for (let n = x[i] + 27; n > 1; n = n & 1 ? (3 * n + 1) & 0xffff : n >> 1) steps++;
    sum += steps;
  }
  return sum;
});

const x = (await openDevice(workerData.name)).array(i32, 2 ** 17);
assert.equal(await churn(x), 111 * x.length);
parentPort.postMessage('launched');
while (workerData.goesOn) await churn(x);
