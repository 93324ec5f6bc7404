/** Finds out whether a driver runs loops to their end. */
import { DeviceError } from '../../diagnostics/errors.ts';
import type { GpuDriver } from '../../device/driver.ts';
import { checkRounds, ROUNDS } from '../loop-check.ts';
import type { Context } from './context.ts';
import { createProgram, deleteProgram } from './programs.ts';

/** The generator keeps the compiler from working the count out without looping. */
const SOURCE = `#version 430
layout(local_size_x = 1) in;
layout(std430, binding = 0) buffer Result { uint rounds; };
uniform uvec4 parameters[1];
void main() {
  uint count = 0u;
  for (uint state = 1u; count < parameters[0].x && state != 0u; count++) state = state * state | 1u;
  rounds = count;
}`;

function countRounds(context: Context, driver: GpuDriver): number {
  const program = createProgram(context, 'a test of loops', SOURCE, 1);
  const block = driver.allocate(256, 'device');
  if (!block) throw new DeviceError(`${driver.description} has no free memory.`);
  const queue = driver.openQueue();
  const rounds = new Uint32Array(1);
  queue.dispatch(program, 1, [block], Uint32Array.of(ROUNDS));
  queue.read(block, 0, new Uint8Array(rounds.buffer));
  const fence = queue.fence();
  fence.waitSync!();
  fence.release();
  queue.close();
  driver.release(block);
  deleteProgram(context, program);
  return rounds[0];
}

export function checkLoops(context: Context, driver: GpuDriver): void {
  checkRounds(
    driver.description,
    countRounds(context, driver),
    "conda-forge's `mesa-llvmpipe` 26; see docs/opengl.md",
  );
}
