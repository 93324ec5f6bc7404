/** Prints a failure as code that can be pasted into a test. */
import { format } from 'prettier';
import { render } from './program.js';

const LONGEST_SHOWN = 130;

const spell = (value) => (Object.is(value, -0) ? '-0' : String(value));

function spellArgument(value) {
  if (!ArrayBuffer.isView(value)) return spell(value);
  const type = value.constructor.name;
  if (value.every((element) => Object.is(element, 0))) return `new ${type}(${value.length})`;
  const rest = value.length > LONGEST_SHOWN ? ` /* and ${value.length - LONGEST_SHOWN} more */` : '';
  return `${type}.from([${Array.from(value.subarray(0, LONGEST_SHOWN), spell).join(', ')}${rest}])`;
}

export async function report({ seed, program, launches, failure }) {
  const { text, parameters } = render(program);
  const calls = launches.map(
    (inputs) => `await k(${parameters.map(({ name }) => spellArgument(inputs[name])).join(', ')});`,
  );
  const code = await format([`const k = kernel(${text});`, ...calls].join('\n').replace(/\n\s*\n/g, '\n'), {
    parser: 'babel',
    printWidth: 110,
  });
  return `Seed ${seed}: ${failure.detail}\n\n${code}`;
}
