/** Random kernels that pass objects, lists and arrays among variables in branches and loops, and change them. */
import { random } from 'isokernel';

/** Each kind of value: how to make one, and one of its numbers. `$` stands for a number. */
const KINDS = [
  { make: '{ n: $, m: $ }', parts: ['.n', '.m'] },
  { make: '{ n: $, inner: { m: $ } }', parts: ['.n', '.inner.m'] },
  { make: '[$, $]', parts: ['[0]', '[1]', '[x[t] & 1]'] },
  { make: 'new Array(10).fill($)', parts: ['[0]', '[x[t]]'] },
  { make: 'Int32Array.of($, $)', parts: ['[0]', '[1]', '[x[t] & 1]'] },
  { make: '[Int32Array.of($, 1), Int32Array.of(2, $)]', parts: ['[0][1]', '[x[t] & 1][0]'] },
];

/** The text of a kernel of 23 digits. */
export function generate(seed) {
  let draws = 0;
  const below = (count) => Math.floor(random(seed, draws++) * count);
  const pick = (items) => items[below(items.length)];
  const kind = pick(KINDS);
  const make = () => kind.make.replaceAll('$', () => pick([below(9), 't', 'x[t]']));
  const test = () => `x[(t + ${below(23)}) % 23] > ${2 + below(5)}`;
  let lastName = 0;

  function body(depth, outer) {
    const names = [...outer];
    const holder = () => pick([...names, 'box.held']);
    const part = () => holder() + pick(kind.parts);
    const source = () => pick([holder, holder, make, () => `${test()} ? ${holder()} : ${holder()}`])();
    const inner = () => `{\n${body(depth + 1, names)}\nt = (t + 1) % 23;\n}`;
    const declaration = () => {
      const text = `let v${++lastName} = ${source()};`;
      names.push(`v${lastName}`);
      return text;
    };
    const loop = (name, end) =>
      `for (let ${name} = 0; ${name} < ${end}; ${name}++) {\n${inner()}\n${pick(['', `if (${test()}) break;`])}}`;
    const simple = [
      () => `${holder()} = ${source()};`,
      () => `${part()} = (${part()} + ${1 + below(9)}) % 100;`,
      () => `sum = (sum * 3 + ${part()}) % 10007;`,
      () => `[a, b] = [b, a];`,
      declaration,
    ];
    const nested = [
      () => `if (${test()}) ${inner()}`,
      () => `if (${test()}) ${inner()} else ${inner()}`,
      () => loop(`k${++lastName}`, 'x[t] % 4'),
      () => loop(`k${++lastName}`, pick([2, 12])),
    ];
    return Array.from({ length: 2 + below(3) }, () =>
      pick(depth < 2 ? [...simple, ...nested] : simple)(),
    ).join('\n');
  }

  const results = ['a', 'b', 'box.held'].filter(() => below(3) > 0).map((name) => name + pick(kind.parts));
  return `(x, t) => {
    let sum = 0, a = ${make()}, b = ${make()};
    const box = { held: ${make()} };
    ${body(0, ['a', 'b'])}
    return [sum, ${results}];
  }`;
}
