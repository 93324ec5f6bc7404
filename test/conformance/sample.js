/** A sample of the conformance programs. As a script, `sample.js count offset` runs it and prints what differs. */
import { fileURLToPath } from 'node:url';
import { kernel } from 'isokernel';
import { compare } from './compare.js';
import { cases } from './programs/index.js';

/** Spread evenly over the topics. Each `offset` gives different programs. */
export function sample(count, offset) {
  const all = Object.entries(cases);
  return Array.from(
    { length: count },
    (_, n) => all[(Math.floor((n * all.length) / count) + offset) % all.length],
  );
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  const differences = {};
  for (const [name, program] of sample(Number(process.argv[2]), Number(process.argv[3])))
    differences[name] = await compare(program, kernel(program.fn, program.options)).catch(String);
  console.log(JSON.stringify(differences));
}
