/** Prints a failure as code that can be pasted into a test. */
import { format } from 'prettier';
import { render } from './program.js';
import { classesOf, contentsOf, instancesOf } from './structs.js';

const LONGEST_SHOWN = 130;

const spell = (value) => (Object.is(value, -0) ? '-0' : String(value));

function spellStructs(struct, seeds) {
  const contents = JSON.stringify(contentsOf(struct, instancesOf(struct, seeds)));
  return `/* ${seeds.length} of Item, ${struct.home}: ${contents.slice(0, 6 * LONGEST_SHOWN)} */ []`;
}

function spellArgument(value, struct) {
  if (struct) return spellStructs(struct, value);
  if (!ArrayBuffer.isView(value)) return spell(value);
  const type = value.constructor.name;
  if (value.every((element) => Object.is(element, 0))) return `new ${type}(${value.length})`;
  const rest = value.length > LONGEST_SHOWN ? ` /* and ${value.length - LONGEST_SHOWN} more */` : '';
  return `${type}.from([${Array.from(value.subarray(0, LONGEST_SHOWN), spell).join(', ')}${rest}])`;
}

export async function report({ seed, program, launches, failure }) {
  const { text, parameters } = render(program);
  const calls = launches.map(
    (inputs) =>
      `await k(${parameters.map(({ name, struct }) => spellArgument(inputs[name], struct)).join(', ')});`,
  );
  const classes = program.struct ? classesOf(program.struct, text) : '';
  const code = await format(
    [classes, `const k = kernel(${text});`, ...calls].join('\n').replace(/\n\s*\n/g, '\n'),
    {
      parser: 'babel',
      printWidth: 110,
    },
  );
  return `Seed ${seed}: ${failure.detail}\n\n${code}`;
}
