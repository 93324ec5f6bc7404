/** The fuzzer itself, tested on stand-in devices that are right or wrong in known ways. */
import { describe, expect, test } from 'vitest';
import { fuzz } from './fuzz.js';
import { render } from './program.js';
import { report } from './report.js';
import { functionOf } from './subject.js';
import { arithmetic, fixed } from './tree.js';
import { trial } from './trial.js';

/** Plain JavaScript never reports a fault, so those outcomes say nothing about an edit to the text. */
const answersWrongly = ({ failure }) => failure?.kind === 'wrong answer';

async function firstFailure(subject, wanted) {
  for (let seed = 1; seed <= 300; seed++) {
    if (wanted(await fuzz(subject, seed, 0))) return fuzz(subject, seed, 30);
  }
  throw new Error('The fuzzer found nothing.');
}

describe('finds and shrinks a device that', () => {
  test.each([
    ['shifts unsigned numbers as signed', />>>/g, '>>', '>>>'],
    ['truncates where it should floor', /Math\.floor/g, 'Math.trunc', 'Math.floor'],
    ['leaves a loop where it should continue', /continue;/g, 'break;', 'continue;'],
  ])('%s', async (_, mistake, replacement, culprit) => {
    const outcome = await firstFailure(
      (text) => functionOf(text.replace(mistake, replacement)),
      answersWrongly,
    );
    const printed = await report(outcome);
    expect(printed).toContain(`Seed ${outcome.seed}`);
    expect(printed).toContain(culprit);
    expect(render(outcome.program).text.length, printed).toBeLessThan(400);
    expect(outcome.launches).toHaveLength(1);
    expect(outcome.launches[0].n).toBeLessThan(20);
  });

  test('does not check bounds', async () => {
    const outcome = await firstFailure(functionOf, ({ failure }) => failure?.kind === 'missed fault');
    expect(render(outcome.program).text.length).toBeLessThan(400);
  });
});

const WRONG = { failure: { kind: 'wrong answer' } };

test.each([
  ['takes x - x for 0', false, ['x[0] - x[0]', '0'], { folded: 1, failure: undefined }],
  ['takes x * 0 for 0', false, ['x[0] * 0', '0'], { folded: 1, failure: undefined }],
  ['does so though it promises IEEE 754', true, ['x[0] - x[0]', '0'], WRONG],
  ['takes it for 1', false, ['x[0] - x[0]', '1'], WRONG],
  ['takes x - y for 0', false, ['x[0] - x[1]', '0'], WRONG],
  ['takes x - x for 0 and makes another mistake', false, [/x\[0\] - x\[.\]/g, '0'], WRONG],
])('judges a device that %s', async (_, ieee, edit, outcome) => {
  const tree = fixed`return [${arithmetic('x[0]', '-', 'x[0]', 'same')}, ${arithmetic('x[0]', '-', 'x[1]', 'other')}, ${arithmetic('x[0]', '*', 0, 'zero')}];`;
  const subject = (text) => functionOf(text.replace(...edit));
  subject.device = { capabilities: { ieee, hardware: false } };
  const program = { arrays: [{ name: 'x', Type: Float32Array }], tree };
  expect(await trial(subject, program, [{ x: Float32Array.of(NaN, 1) }])).toMatchObject(outcome);
});

test('programs give the same answer in any order of iterations', async () => {
  const backwards = (text, options) =>
    functionOf(text.replace(/ of (parallel|groups)\((.*?)\)\) \{/g, ' of [...$1($2)].reverse()) {'), options);
  for (let seed = 1; seed <= 40; seed++) {
    const outcome = await fuzz(backwards, seed, 0, { structs: seed > 34, groups: seed > 37 });
    expect(outcome.compared).toBeGreaterThan(0);
    // An argmin breaks ties by index, which plain JavaScript does only in forward order.
    if (!/\bkey\d/.test(render(outcome.program).text))
      expect(answersWrongly(outcome), `seed ${seed}`).toBe(false);
  }
});
