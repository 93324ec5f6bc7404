/** Some builds of Mesa's llvmpipe leave a shader's loops early, with no error. OpenGL and Vulkan both run on it. */
import { DeviceError } from '../diagnostics/errors.ts';

/** Twice the known limit. */
export const ROUNDS = 2 ** 17;

/** `rounds` is how many of `ROUNDS` a device ran. */
export function checkRounds(description: string, rounds: number, replacement: string): void {
  if (rounds === ROUNDS) return;
  throw new DeviceError(
    `${description} silently stops a kernel's loops after ${rounds} iterations, so its results cannot be trusted.\n  Use a card's driver, or ${replacement}.`,
  );
}
