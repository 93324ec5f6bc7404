/** Finds out whether an adapter runs loops to their end. */
import type { GpuDriver } from '../../device/driver.ts';
import { checkRounds, ROUNDS } from '../loop-check.ts';
import { Program } from './programs.ts';
import type { Stream } from './stream.ts';

/** The generator keeps the compiler from working the count out without looping. */
const SOURCE = `@group(0) @binding(0) var<uniform> most: u32;
@group(0) @binding(1) var<storage, read_write> rounds: u32;
@compute @workgroup_size(1) fn count() {
  var n = 0u;
  for (var state = 1u; n < most && state != 0; n++) { state = (state * state) | 1; }
  rounds = n;
}`;

export async function checkLoops(stream: Stream, driver: GpuDriver): Promise<void> {
  const program = new Program(stream, SOURCE, { name: 'count', words: 1, buffers: [{ written: true }] });
  const [queue, block, rounds] = [driver.openQueue(), driver.allocate(256, 'device')!, new Uint32Array(1)];
  queue.dispatch(program, 1, [block], Uint32Array.of(ROUNDS));
  queue.read(block, 0, new Uint8Array(rounds.buffer));
  await queue.fence().wait();
  driver.release(block);
  checkRounds(driver.description, rounds[0], 'the lavapipe of Mesa 25 or later');
}
