/**
 * Random serial loops in which each iteration works on a row of its own: records, loaded bounds, sums of rows, blocks,
 * delays, echoes and searches. The `js` device is the oracle, so that faults count too. `ROUNDS` asks for more of them, from `SEED`.
 */
import { kernel, KernelError, openDevice, parallel, random } from 'isokernel';
import { expect, test } from 'vitest';

const [SEED, ROUNDS] = [Number(process.env.SEED ?? 0), Number(process.env.ROUNDS ?? 30)];
const [HEIGHT, WIDTH] = [5, 520];

function programOf(pick) {
  const plus = () => pick('', '', ' + 1', ' + 2', ' + 3', ' + n', ' + m');
  const change = () => pick('=', '=', '+=', '-=');
  const maybe = (statement) => pick(statement, statement, `if (a[row + j] > 2) ${statement}`);
  const loaded = () => pick('p[2 * i]', 'p[2 * i + 1]', 'p[2 * i] - 3', 'Math.floor(p[2 * i] * 0.5)');
  const bodies = {
    records() {
      const [stride, step] = pick([1, 1], [2, 1], [3, 1], [4, 1], [1, 2], [1, 4], [-1, 1]);
      const at = () => `row + ${stride < 0 ? 'n - j' : `${stride} * j`}${plus()}`;
      const write = () => maybe(`x[${at()}] ${change()} ${pick('j', 'a[row + j]', `x[${at()}] & 7`, 'i')};`);
      const writes = Array.from({ length: pick(2, 2, 3, 4) }, write);
      return `for (let j = ${pick(0, 1)}; j ${pick('<', '<=')} n; j += ${step}) { ${writes.join(' ')} }`;
    },
    spans() {
      const at = () =>
        pick('j', 'row + j', '3 * j + 1', '(row + j) * 2', 'j - p[0]', 'j + p[1]', 'q + 2 * j');
      const step = () =>
        pick(
          `s += a[${at()}];`,
          `s += b[${at()}];`,
          `if (a[${at()}] === 6) break;`,
          `if (j % 5 === 0) continue;`,
          `s ^= j;`,
          `if (j & 1) s += b[${at()}];`,
        );
      const end = pick('q + n', 'q + p[2 * i + 1]', loaded(), 'p[2 * i] + (p[2 * i + 1] & 63)');
      return `const q = ${loaded()}; let j = ${pick('q', 'q', 0)}, s = ${pick(0, 0, 'b[i] * 2 ** 22')};
        for (; j ${pick('<', '<=')} ${end}; j++) { ${step()} ${pick('', step())} }
        y[2 * i] = s; y[2 * i + 1] = j;`;
    },
    sums() {
      const [from, to] = pick([0, 'm'], [0, 'i'], ['p[2 * i]', 'p[2 * i + 1]']);
      const term = pick('v * a[k * 7 + j]', 'a[(b[k] & 15) * n + j]', 'v + j', 'x[row + k]');
      const other = pick('', '', `y[row + j${plus()}] += k;`, `x[row + j${plus()}] += 1;`, 'y[row] += v;');
      return `for (let k = ${from}; k < ${to}; k++) { const v = a[row + k];
        for (let j = ${pick(0, 2)}; j < n; j++) { x[row + j${pick('', '', ' + k')}] += ${term}; ${other} } }`;
    },
    blocks() {
      const end = pick('(i + 1) * n', 'i * n + n + 1', 'Math.min(i * n + n, 300)', 'i * n + m');
      const tail = `for (let k = 0; k < n; k += ${pick(2, 3, 8)}) y[i] += a[a.length - n + k${pick('', ' + 1', ' + 2')}];`;
      return `for (let j = i * n; j ${pick('<', '<', '<=')} ${end}; j++) x[${pick('j', '2 * j', 'j + 1')}] += a[j]; ${tail}`;
    },
    delays() {
      const value = pick(
        'a[row + j]',
        'a[row + j] * 2 + j',
        'a[j + p[2 * i]]',
        'x[row + j]',
        'b[row + j] & 9',
      );
      const use = () =>
        pick('x[row + j] = v - u;', 'y[row + j] = v + u + w;', 'if (v > u) s++;', 's += u * w;');
      const head = pick('j < n; j++', 'j <= 3 * n; j += 2', 'j < i; j++');
      return `let u = ${pick(0, 'b[i] & 7')}, w = 1, s = 0, j = 0;
        for (; ${head}) { const v = ${value}; ${use()} ${use()} ${pick('w = u;', 'w = j;', '')} u = v; }
        y[row + 500] = u; y[row + 501] = w; y[row + 502] = s + j;`;
    },
    echoes() {
      const gap = pick('1', '1', '2', 'n', 'n + 91', '2 * n + 40');
      const [head, other] = pick(
        [`let j = ${gap}; j < 510; j++`, `x[row + j - (${gap})]`],
        [`let j = 510 - (${gap}); j >= 0; j--`, `x[row + j + ${gap}]`],
      );
      const step = pick(
        `x[row + j] = (${other} + a[row + j]) & 15;`,
        `x[row + j] = Math.min(x[row + j], ${other} + 1);`,
        `x[row + j] += ${other} & 3;`,
        `x[row + j] += 1; ${other} = a[row + j];`,
      );
      return `for (${head}) { ${step} }`;
    },
    searches() {
      const at = () => pick('row + j', 'row + j + 1', 'j + p[2 * i]', `row + j + ${WIDTH - 50}`);
      const found = () =>
        pick(`z[${at()}] !== 0`, `z[${at()}] > a[i]`, `z[${at()}] !== z[${at()}]`, 'j === m + 40');
      return `let j = ${pick(0, 5)}; ${pick(
        `while (j < 3 * n && !(${found()})) j++;`,
        `while (z[${at()}] === 0) j++;`,
        `for (; j < ${WIDTH}; j++) { if (${found()}) { x[row] = j; break; } if (${found()}) break; }`,
        `for (; ; j++) { const v = z[${at()}]; if (v > 1 || j >= n) break; }`,
      )} y[i] = j;`;
    },
  };
  const body = pick(...Object.values(bodies))();
  return `(a, b, z, p, x, y, n, m) => { for (const i of parallel(${HEIGHT})) { const row = i * ${WIDTH}; ${body} } }`;
}

function inputsOf(seed, pick) {
  const fill = (Type, at, length = HEIGHT * WIDTH) =>
    Type.from({ length }, (_, n) => at(random(seed + 1e6 * length, n)));
  const far = pick(60, 60, 400, 2700);
  return [
    fill(pick(Float32Array, Int32Array, Uint8Array), (r) => Math.floor(7 * r)),
    fill(Int32Array, (r) => (r - 0.5) * 2 ** 32),
    fill(pick(Uint8Array, Int32Array, Float64Array), (r) => (r < 0.02 ? Math.ceil(400 * r) : 0)),
    fill(Int32Array, (r) => far * r, 2 * HEIGHT),
    fill(pick(Float32Array, Int32Array, Uint8Array, Float64Array), (r) => Math.floor(9 * r)),
    new Float64Array(HEIGHT * WIDTH),
    pick(3, 9, 24, 37, 70, 99),
    pick(1, 4, 20),
  ];
}

/** The arrays after a launch, or that it faults. */
function outcomeOf(compiled, inputs) {
  const args = inputs.map((one) => one.slice?.() ?? one);
  try {
    compiled.sync(...args);
    return args.slice(4, 6).map((array) => array.join());
  } catch (error) {
    if (!(error instanceof KernelError)) throw error;
    return 'a fault';
  }
}

test.each(['cpu', 'wasm'])(
  'loops along own rows agree with JavaScript on %s',
  { timeout: 2000 * ROUNDS },
  async (name) => {
    const [device, oracle] = [await openDevice(name), await openDevice('js')];
    let answers = 0;
    for (let seed = SEED; seed < SEED + ROUNDS; seed++) {
      let drawn = 0;
      const pick = (...options) => options[Math.floor(random(seed, drawn++) * options.length)];
      const text = programOf(pick);
      const compiled = kernel(new Function('parallel', `return ${text}`)(parallel), { precision: 'f64' });
      const inputs = inputsOf(seed, pick);
      // The second launch meets the variant of the first with other sizes.
      for (const args of [inputs, [...inputs.slice(0, 6), ...inputsOf(seed, pick).slice(6)]]) {
        const expected = outcomeOf(compiled.on(oracle), args);
        expect(outcomeOf(compiled.on(device), args), `Seed ${seed}: ${text}`).toEqual(expected);
        answers += Number(expected !== 'a fault');
      }
    }
    expect(answers).toBeGreaterThan(ROUNDS);
    await Promise.all([device.close(), oracle.close()]);
  },
);
