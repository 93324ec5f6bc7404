import { Choices } from './choices.js';
import { generateLaunches } from './inputs.js';
import { generateProgram } from './program.js';
import { shrink } from './shrink.js';
import { trial } from './trial.js';

export function generate(seed, capabilities, features) {
  const choices = new Choices(seed);
  const program = generateProgram(choices, capabilities, features);
  return { program, launches: generateLaunches(choices, program) };
}

/**
 * Tests the program of one seed. Gives the counts of `trial` and, if the subject disagrees with JavaScript, the
 * smallest `program`, `launches` and `failure` found within `shrinkSeconds`. `features` may ask for
 * `structs` and for `groups` of many steps.
 */
export async function fuzz(subject, seed, shrinkSeconds, features) {
  const { program, launches } = generate(seed, subject.device?.capabilities, features);
  const found = { seed, program, launches, ...(await trial(subject, program, launches)) };
  return found.failure ? shrink(subject, found, shrinkSeconds) : found;
}
