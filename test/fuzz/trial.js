/** Runs one program on a subject and on the oracle, and says how they disagree. */
import { KernelError } from 'isokernel';
import { holdsSpecialValue, keepsSpecialValues, namesSpecialValue } from '../conformance/capabilities.js';
import { firstDifference } from '../conformance/compare.js';
import { Guards } from '../conformance/guards.js';
import { OutsideContract, runOracle } from './oracle.js';
import { render } from './program.js';
import { contentsOf, instancesOf } from './structs.js';

/** Which arithmetic is whole, and so has no -0, is the compiler's choice. */
const LENIENCY = { whole: true };

/** Shrinking renames nothing but does change numbers, so failures are the same when they match without them. */
const kindOf = (error) =>
  `${error.name}: ${String(error.reason ?? error.message)
    .split('\n')[0]
    .replace(/`[^`]*`|-?[\d.]+/g, '_')}`;

/** Arguments for one run. `copy` makes each typed array, and `place` each array of structs from its instances. */
const argumentsOf = (parameters, inputs, copy, place = (items) => items) =>
  parameters.map(({ name, Type, struct }) => {
    if (struct) return place(instancesOf(struct, inputs[name]), struct);
    return Type ? copy(inputs[name]) : inputs[name];
  });

function placeOn(device, items, { home, uses }) {
  // An empty list has no class to tell, so that it would be another kernel.
  if (!device || (home === 'host' && items.length > 0)) return items;
  return device.from(items, { type: uses().Item, layout: home === 'soa' ? home : 'aos' });
}

/** What the arguments hold after a run. It frees those on a device. */
async function outcomeOf(parameters, args) {
  const contents = [...args];
  for (const [at, { struct }] of parameters.entries()) {
    if (!struct) continue;
    contents[at] = contentsOf(struct, Array.isArray(args[at]) ? args[at] : await args[at].read());
    args[at].free?.();
  }
  return contents;
}

/** What JavaScript gives, or nothing if the contract promises no one answer. */
async function expectationOf({ parameters, checkedText }, inputs, options, folded) {
  const args = argumentsOf(parameters, inputs, (array) => array.slice());
  try {
    return { ...runOracle(checkedText, args, options, folded), args: await outcomeOf(parameters, args) };
  } catch (error) {
    if (error instanceof OutsideContract) return undefined;
    throw error;
  }
}

/** Every choice among so many sites is tried. */
const MOST_FOLDED = 5;

/**
 * Where `ieee` is false a driver may take `x - x` or `x * 0` for 0. That excuses a launch only if all of its answer is exactly what
 * JavaScript gives with some such results made 0.
 */
async function hasOnlyFolded(parameters, expect, { foldable }, actual) {
  const sites = foldable.slice(0, MOST_FOLDED);
  for (let choice = 1; choice < 2 ** sites.length; choice++) {
    const expected = await expect(sites.filter((_, at) => (choice >> at) & 1));
    if (expected && !judge(parameters, expected, actual)) return true;
  }
  return false;
}

function judge(parameters, expected, actual) {
  const { error } = actual;
  if (!actual.guards.intact) return { kind: 'overrun', detail: 'Memory outside an array was written.' };
  if (expected.faults.length > 0 && (!error || error instanceof KernelError)) {
    if (expected.faults.some(({ array, index }) => error?.array === array && error.index === index))
      return undefined;
    const [{ array, index }] = expected.faults;
    return {
      kind: error ? 'wrong fault' : 'missed fault',
      detail: `A KernelError is due, as at ${array}[${index}]. The launch gave ${error?.message ?? 'none.'}`,
    };
  }
  if (error)
    return { kind: kindOf(error), detail: error.reason ? `${error.name}: ${error.message}` : error.stack };
  const detail =
    parameters
      .map(({ name }, at) => firstDifference(actual.args[at], expected.args[at], LENIENCY, name))
      .find(Boolean) ?? firstDifference(actual.result, expected.result, LENIENCY, 'result');
  return detail && { kind: 'wrong answer', detail };
}

/**
 * Launches one compiled kernel with each set of inputs in turn. Gives `failure`, which is `{ kind, detail, at }` for
 * the first launch that disagrees, and counts of the launches that were `compared`, that were `faulting`,
 * and in which the device `folded` a NaN to 0.
 */
export async function trial(subject, program, launches) {
  const rendered = render(program);
  const { parameters, text } = rendered;
  const outcome = { compared: 0, faulting: 0, folded: 0, failure: undefined };
  const capabilities = subject.device?.capabilities;
  const isFiniteOnly = capabilities && !keepsSpecialValues(capabilities);
  // A kernel with fractions that happens to touch no f32 array would have f64 precision.
  const isSingle = capabilities?.f64 === false && program.floats;
  const mayBeRefused = capabilities?.f64 === false && !program.floats && /\d\.\d/.test(text);
  const options = {
    ...(isSingle && { precision: 'f32' }),
    ...(program.struct && { uses: program.struct.uses }),
  };
  let launch;
  for (const [at, inputs] of launches.entries()) {
    if (isFiniteOnly && (namesSpecialValue(text) || holdsSpecialValue(inputs))) continue;
    const expect = (folded) => expectationOf(rendered, inputs, options, folded);
    const expected = await expect();
    if (!expected) continue;

    const guards = new Guards();
    const place = (items, struct) => placeOn(subject.device, items, struct);
    const actual = { guards, args: argumentsOf(parameters, inputs, (array) => guards.around(array), place) };
    try {
      launch ??= subject(text, options);
      actual.result = await launch(...actual.args);
    } catch (error) {
      actual.error = error;
    }
    actual.args = await outcomeOf(parameters, actual.args);

    if (mayBeRefused && actual.error?.message.includes("precision: 'f32'")) continue;

    outcome.compared++;
    if (expected.faults.length > 0) outcome.faulting++;
    const failure = judge(parameters, expected, actual);
    if (!failure) continue;
    if (capabilities?.ieee === false && (await hasOnlyFolded(parameters, expect, expected, actual)))
      outcome.folded++;
    else return { ...outcome, failure: { ...failure, at } };
  }
  return outcome;
}
