/** Makes a failing program and its inputs as small as they can be while they fail in the same way. */
import { parse } from 'acorn';
import { analyze } from 'eslint-scope';
import { render } from './program.js';
import { OPTIONS } from './subject.js';
import { isNode, print } from './tree.js';
import { trial } from './trial.js';

const SIMPLEST = { whole: ['0', '1'], float: ['0', '1'], index: ['0'], boolean: ['true', 'false'] };

/** Whether an edit left every name declared and every jump with a target. */
function isWellFormed(program) {
  try {
    const syntax = parse(render(program).text, { ecmaVersion: 2022, ranges: true });
    const { through } = analyze(syntax, { ecmaVersion: 2022 }).globalScope;
    const known = (program.struct ?? OPTIONS).uses();
    return through.every(({ identifier: { name } }) => name in globalThis || name in known);
  } catch (error) {
    if (error instanceof SyntaxError) return false;
    throw error;
  }
}

/** The outermost nodes of a sort below `node`. */
const nearest = (node, sort) =>
  node.parts.filter(isNode).flatMap((part) => (part.sort === sort ? [part] : nearest(part, sort)));

function* smallerStatements(node) {
  if (node.sort === 'statement') yield* nearest(node, 'list').filter(({ separator }) => separator === '\n');
  if (node.sort !== 'list') return;
  // From the end, as a declaration can go only after its uses.
  for (let size = node.parts.length; size > 0; size >>= 1) {
    for (let end = node.parts.length; end >= size; end -= size)
      yield { ...node, parts: node.parts.toSpliced(end - size, size) };
  }
}

function* smallerExpressions(node) {
  const simplest = SIMPLEST[node.sort];
  if (!simplest || simplest.includes(print(node))) return;
  for (const text of simplest) yield { sort: node.sort, parts: [text] };
  yield* nearest(node, node.sort);
}

/** Tries the edits of `smaller` at every node, from the root down. `keep` says whether an edited root still fails. */
async function shrinkNode(node, smaller, keep) {
  for (let edited = true; edited;) {
    edited = false;
    for (const candidate of smaller(node)) {
      if (!(await keep(candidate))) continue;
      [node, edited] = [candidate, true];
      break;
    }
  }
  for (let at = node.parts.length - 1; at >= 0; at--) {
    if (!isNode(node.parts[at])) continue;
    const withPart = (part) => ({ ...node, parts: node.parts.with(at, part) });
    node = withPart(await shrinkNode(node.parts[at], smaller, (part) => keep(withPart(part))));
  }
  return node;
}

function* smallerShapes({ arrays }, inputs) {
  const { d, h, w, n } = inputs;
  const rows = [1, 2, 3, 5, 9, 17, 33].map((length) => [1, 1, length]);
  for (const shape of [...rows, [1, h, w], [d, h >> 1, w], [d, h, w >> 1], [d, h - 1, w], [d, h, w - 1]]) {
    const length = shape[0] * shape[1] * shape[2];
    if (length < 1 || length >= n) continue;
    for (const start of [0, n - length]) {
      const cut = arrays
        .filter((array) => !array.length)
        .map(({ name }) => [name, inputs[name].slice(start, start + length)]);
      yield { ...inputs, ...Object.fromEntries(cut), d: shape[0], h: shape[1], w: shape[2], n: length };
    }
  }
}

function* simplerValues(program, inputs) {
  for (const { name, Type } of render(program).parameters) {
    const value = inputs[name];
    if (Type) {
      // Sixteen stretches at most, as a long array that matters would take a launch for each element.
      for (let size = value.length; size >= Math.max(1, value.length >> 4); size >>= 1) {
        for (let start = 0; start < value.length; start += size) {
          if (value.subarray(start, start + size).some((element) => element !== 0))
            yield { ...inputs, [name]: value.slice().fill(0, start, start + size) };
        }
      }
    } else if (['small', 'medium', 'large', 'ratio'].includes(name)) {
      for (const simpler of [0, 1, -1, Math.trunc(value / 2)])
        if (Math.abs(simpler) < Math.abs(value)) yield { ...inputs, [name]: simpler };
    }
  }
}

/** Gives the smallest `{ program, launches, failure }` that it finds within `seconds`. */
export async function shrink(subject, found, seconds) {
  const deadline = performance.now() + seconds * 1000;
  let best = { ...found, launches: found.launches.slice(0, found.failure.at + 1) };

  async function attempt(changes) {
    const candidate = { ...best, ...changes };
    if (performance.now() > deadline || !isWellFormed(candidate.program)) return false;
    const { failure } = await trial(subject, candidate.program, candidate.launches);
    if (failure?.kind !== best.failure.kind) return false;
    best = { ...candidate, failure };
    return true;
  }

  async function shrinkInputs(smaller) {
    for (const inputs of smaller(best.program, best.launches.at(-1))) {
      if (await attempt({ launches: best.launches.with(-1, inputs) })) return shrinkInputs(smaller);
    }
  }

  const shrinkTree = (smaller) =>
    shrinkNode(best.program.tree, smaller, (tree) => attempt({ program: { ...best.program, tree } }));

  // The launches before stay only if the failure needs what they left in the kernel's caches.
  await attempt({ launches: best.launches.slice(-1) });
  for (let before; before !== best;) {
    before = best;
    await shrinkInputs(smallerShapes);
    await shrinkTree(smallerStatements);
    await shrinkTree(smallerExpressions);
    // Zeros make most expressions alike, which would stall the edits above if they came first.
    if (before === best) await shrinkInputs(simplerValues);
  }
  return best;
}
