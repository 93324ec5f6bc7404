/**
 * Fuzzes with edited conformance programs. They have the shapes that the passes look for, which random programs seldom do.
 * A mutant counts only if the `js` device finds no race in it, and neither the order of iterations nor rounding changes its answer.
 */
import { runInNewContext } from 'node:vm';
import { CompileError, kernel, KernelError, openDevice, parallel } from 'isokernel';
import { readCapture } from '../../src/reflect/captures.ts';
import { freeNames } from '../../src/reflect/free-names.ts';
import { keepsSpecialValues } from '../conformance/capabilities.js';
import { firstDifference } from '../conformance/compare.js';
import { Guards } from '../conformance/guards.js';
import { cases } from '../conformance/programs/index.js';
import { Choices } from './choices.js';
import { mutate, resize, withRounding } from './mutations.js';

/** An edit may make a comparator inconsistent, or let the order of atomic operations show. Many answers are then right. */
const isDelicate = (fn) => /sort(ed)?\(\(|Atomics/i.test(fn);
const PROGRAMS = Object.entries(cases).filter(([, { fn, options }]) => !options?.uses && !isDelicate(fn));
/** An edit may make a loop endless. */
const MOST_MILLISECONDS = 1500;

const scopeOf = (fn) => Object.fromEntries(freeNames(fn).map((name) => [name, readCapture(fn, name)]));
const evaluate = (text, scope) =>
  new Function(...Object.keys(scope), `return ${text}`)(...Object.values(scope));
const limited = (action) => runInNewContext('action()', { action }, { timeout: MOST_MILLISECONDS });
const isTyped = (value) => ArrayBuffer.isView(value) && typeof value[0] === 'number';
const backwards = (...extents) => [...parallel(...extents)].reverse();
/** Under Vitest a program reaches `parallel` through the object of its module. */
const reversed = (scope) =>
  Object.fromEntries(
    Object.entries(scope).map(([name, value]) => [
      name,
      value === parallel ? backwards : value?.parallel === parallel ? reversed(value) : value,
    ]),
  );

/** Makes the same arguments at each call: those of the case, with some arrays shuffled, shared or given extreme values. */
function argumentsMaker(make, seed) {
  return (place = (array) => array) => {
    const choices = new Choices(seed);
    const args = make().map((one) => {
      if (!isTyped(one) || !choices.chance(0.15)) return one;
      const extreme = choices.pick([-1, 0, 127, -128, 32767, 2 ** 31 - 1, -(2 ** 31)]);
      const isMoved = choices.chance(0.5) || one.constructor.name.startsWith('Float');
      return one.map((value) =>
        isMoved ? one[choices.between(0, one.length - 1)] : choices.chance(0.2) ? extreme : value,
      );
    });
    // Views of one buffer stay so.
    const isAlone = (one) =>
      isTyped(one) && args.filter((other) => other?.buffer === one.buffer).length === 1;
    const placed = args.map((one) => (isAlone(one) ? place(one) : one));
    const arrays = placed.filter(isTyped);
    if (arrays.length < 2 || !choices.chance(0.08)) return placed;
    const [kept, dropped] = choices.shuffled(arrays);
    return placed.map((one) => (one === dropped ? kept : one));
  };
}

/** Whether the answer stands when iterations run backwards and inexact results are a little off. */
function isSettled({ text, scope, args }, expected, isSingle, tol) {
  const isExact = (value) => Math.fround(value) === value || (!isSingle && Number.isSafeInteger(value));
  return [1, -1].every((sign) => {
    const choices = new Choices(sign);
    const error = () => (choices.chance(0.2) ? -sign : sign) * (isSingle ? 2 ** -22 : 2 ** -51);
    const $ = (value) => {
      if (typeof value !== 'number' || isExact(value)) return value;
      return (isSingle ? Math.fround(value) : value) * (1 + error());
    };
    const fn = evaluate(withRounding(text), { ...reversed(scope), $ });
    const passed = args();
    const outcome = [limited(() => fn(...passed)), passed];
    return !firstDifference(outcome, expected, { tol: tol / 8, whole: true }, '');
  });
}

function holdsOnlyFinite(value) {
  if (typeof value === 'number') return Number.isFinite(value);
  return !value || typeof value !== 'object' || Object.values(value).every(holdsOnlyFinite);
}

function mutantOf(choices, seed) {
  const [name, { fn, args, options, tol = 0 }] = choices.pick(PROGRAMS);
  let texts = [String(fn), String(args)];
  if (choices.chance(0.4)) texts = resize(choices, texts);
  if (choices.chance(0.2)) texts[1] = mutate(choices, texts[1]);
  for (let edits = choices.between(1, 3); edits > 0; edits--) texts[0] = mutate(choices, texts[0]);
  const [text, maker] = texts;
  const scope = scopeOf(fn);
  const mutant = {
    name,
    text,
    maker,
    scope,
    args: argumentsMaker(evaluate(maker, scopeOf(args)), seed),
    tol,
  };
  const uses = evaluate(`() => ({ ${Object.keys(scope)} })`, scope);
  return { ...mutant, fn: evaluate(text, scope), options: { ...options, uses } };
}

/** What is due of a mutant: a `fault`, an `outcome` to within `tol`, or nothing if the contract gives no one answer. */
function expectationOf(mutant, js) {
  const { fn, args, options, text, maker } = mutant;
  const passed = limited(args);
  try {
    limited(() =>
      kernel(fn, options)
        .on(js)
        .sync(...args()),
    );
  } catch (error) {
    if (error instanceof KernelError) {
      // A GPU's host learns of a fault only when it waits, so a loop that JavaScript never leaves would not end there either.
      limited(() => fn(...passed));
      return Number.isInteger(error.index) && !error.reason.startsWith('Race') ? { fault: error } : undefined;
    }
    if (error instanceof CompileError || error.code) return undefined;
    return { crash: error };
  }
  const outcome = [limited(() => fn(...passed)), passed];
  const isSingle =
    options.precision === 'f32' ||
    /Float32|f32/.test(text + maker) ||
    passed.some((one) => one instanceof Float32Array);
  const tol = Math.max(mutant.tol, isSingle ? 1e-4 : 1e-11);
  return isSettled(mutant, outcome, isSingle, tol) ? { outcome, tol } : undefined;
}

/** Edits programs until one has an answer. Most edits that give one give a fault, so most of those are passed over. */
function choose(seed, js) {
  const choices = new Choices(seed);
  for (;;) {
    try {
      const mutant = mutantOf(choices, seed);
      const due = expectationOf(mutant, js);
      if (due && (!due.fault || choices.chance(0.15))) return { ...mutant, ...due };
    } catch {
      // The edit gave text that does not parse, throws or does not end.
    }
  }
}

/** Launches one mutant. Gives the same counts as `trial`, and any `failure` as text. */
export async function fuzzMutant(device, seed) {
  const { name, text, maker, fn, args, options, fault, crash, outcome, tol } = choose(
    seed,
    await openDevice('js'),
  );
  const guards = new Guards();
  const passed = args((array) => guards.around(array));
  const given =
    crash ??
    (await kernel(fn, options)
      .on(device)(...passed)
      .catch((error) => error));
  const isExcused =
    given instanceof CompileError ||
    (!keepsSpecialValues(device.capabilities) && !holdsOnlyFinite([outcome, args()]));
  const difference =
    fault || given instanceof Error
      ? !(fault && given instanceof KernelError) &&
        `${fault ? `Due is "${fault.reason}"` : 'No fault is due'}, and it gave ${given?.stack ?? 'none'}`
      : firstDifference([given, passed], outcome, { tol, whole: true }, 'outcome');
  const problem = guards.intact ? !isExcused && difference : 'Memory outside an array was written.';
  return {
    compared: isExcused ? 0 : 1,
    faulting: fault && !isExcused ? 1 : 0,
    failure: problem && `${problem}\nfrom "${name}":\n${text}\nwith ${maker}`,
  };
}
