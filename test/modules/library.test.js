/** The C library, from a C program. */
import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { dense, f32, layout, mat, openDevice, parallel, place } from 'isokernel';
import { buildLibrary } from 'isokernel/aot';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { gather, SAMPLES } from './kernels.js';

const folder = mkdtempSync(join(tmpdir(), 'isokernel-library-'));
afterAll(() => rmSync(folder, { recursive: true }));

const plate = layout(
  place({ time: f32 }),
  dense([2, 4], place({ stress: mat(2, 3) })),
  dense([3, 2], dense([2, 4], place({ mass: f32, heat: f32 }))),
);
const { time, heat } = (await openDevice('js')).fields(plate);

function warm() {
  for (const [i, j] of parallel(6, 8)) heat[i][j] = time[0] * i + j;
}

/** The host works all of these out. The names are words of C. */
function scalars(double, long, out) {
  const [a, b] = [double, long];
  const values = [a % b, a & b, a | b, a ^ b, a << b, a >> b, a >>> b, Math.imul(a, b), Math.clz32(a), Math.round(a), Math.max(a, b), Math.min(a, b), Math.sign(a), Math.fround(a / 3), Math.trunc(a), a < b ? 1 : 2]; // prettier-ignore
  for (let i = 0; i < 16; i++) out[i] = values[i];
}

const PAIRS = [[7, 3], [-7.5, 33], [-2147483649, -1], [1e20, 0.5], [2.5, NaN]]; // prettier-ignore
const PROGRAM = fileURLToPath(new URL('library.c', import.meta.url));
const STRICT = ['-Wall', '-Wextra', '-pedantic', '-Werror', `-I${folder}`];

beforeAll(async () => {
  const { saxpy, push } = SAMPLES;
  const kernels = {
    saxpy,
    gather: SAMPLES.gather,
    push,
    warm: [warm],
    int: [scalars, 1, 1, new Float64Array(16)],
  };
  const { library, fileName, header } = await buildLibrary({ name: 'demo', kernels, layouts: { plate } });
  writeFileSync(join(folder, fileName), library);
  writeFileSync(join(folder, 'demo.h'), header);
  execFileSync('cc', [
    '-std=c99',
    ...STRICT,
    PROGRAM,
    `-L${folder}`,
    '-ldemo',
    `-Wl,-rpath,${folder}`,
    '-o',
    join(folder, 'demo'),
  ]);
}, 600_000);

test.each(['', 'avx2', 'portable'])('runs at the level %j', (level) => {
  const lines = execFileSync(join(folder, 'demo'), {
    env: { ISOKERNEL_CPU_LEVEL: level },
    encoding: 'utf8',
  }).split('\n');
  const { sum } = gather.fn(
    { step: 0.375, loud: false },
    Float32Array.from({ length: 1000 }, (_, i) => i % 16),
  );
  expect(lines.slice(0, 8)).toEqual([
    'saxpy 0, 0 wrong',
    expect.stringMatching(/^1 test\/modules\/kernels.js:\d+:\d+: Index 39 .*`y`.* 39 \(iteration 39\)$/),
    '1 1 1',
    `sum ${sum - 3}`,
    `gather 0 ${sum} 0.375`,
    expect.stringMatching(/^1 test\/modules\/kernels.js:\d+:\d+: The step is -2\.$/),
    'push 0 3 1 1',
    'warm 0, 0 wrong, stress at 24',
  ]);
  PAIRS.forEach((pair, n) => {
    const expected = [];
    scalars(...pair, expected);
    expect(lines[8 + n].trim().split(' ').map(Number), `${pair}`).toEqual(expected);
  });
});

test('its header is valid C++', () =>
  void execFileSync('c++', ['-fsyntax-only', '-x', 'c++', ...STRICT, PROGRAM]));

test('it refuses what C cannot pass', async () => {
  await expect(buildLibrary({ kernels: { deposit: SAMPLES.deposit } })).rejects.toThrow('a pool of blocks');
  await expect(buildLibrary({ kernels: { k: [(n) => (n > 0 ? n : null), 1] } })).rejects.toThrow(
    'not always of one type',
  );
  await expect(buildLibrary({ name: 'a;b' })).rejects.toThrow('identifier of C');
});
