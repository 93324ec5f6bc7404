/** `npm run sanitize -- COMMAND`: runs a command with the generated C under AddressSanitizer and UBSan. */
import { spawnSync } from 'node:child_process';
import { sanitizerVariables } from './environment.js';

const [command, ...args] = process.argv.slice(2);
const variables = sanitizerVariables();
if (!command || !variables) {
  console.error(
    command
      ? 'The sanitizers need Linux, and GCC with libasan and libubsan.'
      : 'Usage: npm run sanitize -- COMMAND, such as `tsx test/fuzz/run.js --verbose`',
  );
  process.exit(2);
}
const { status, error } = spawnSync(command, args, {
  stdio: 'inherit',
  env: { ...process.env, ...variables },
});
if (error) console.error(error.message);
process.exitCode = status ?? 1;
