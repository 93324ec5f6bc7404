/** `npm run bench:interfaces`: what each way of calling a kernel, and of holding its data, costs. */
import { parseArgs } from 'node:util';
import { kernel, openDevice } from 'isokernel';
import { buildModule } from 'isokernel/aot';
import { loadModule } from 'isokernel/runtime';
import { type Case, fullSize } from '../case.ts';
import { plain } from '../contenders/node.ts';
import { startPeer } from '../contenders/python.ts';
import { findPython } from '../environment.ts';
import { buildPackage } from '../first-compile.ts';
import { measure as race } from '../measure.ts';
import { choose } from '../options.ts';
import { figure, line, times } from '../report.ts';
import { openPage } from './browser.ts';
import { type Cell, measure, ROUNDS, TOLERANCE } from './measure.ts';
import { repeating, type Way, WAYS } from './ways.ts';
import { type Form, type Workload, WORKLOADS } from './workloads.ts';

const asModule: Way = {
  name: 'module',
  fits: ({ forms }, form) => form === forms[0] || form.resident === true,
  async prepare({ form, args, device }) {
    const bytes = await buildModule({
      targets: [device.name],
      kernels: { only: [kernel(form.fn), ...args] },
      aliasings: 1,
    });
    const { sync } = (await loadModule(bytes, device)).kernels.only;
    return repeating(() => sync(...args));
  },
};

const namesOf = (all: readonly { readonly name: string }[]): string[] => [
  ...new Set(all.map(({ name }) => name)),
];

const CHOICES = {
  on: ['cpu', 'wasm', 'chromium', 'numba'],
  only: namesOf(WORKLOADS),
  forms: namesOf(WORKLOADS.flatMap(({ forms }) => forms)),
  ways: namesOf([...WAYS, asModule]),
};

const USAGE = `Usage: npm run bench:interfaces -- [options]

Each option takes a list with commas, and is all of these by default.

${Object.entries(CHOICES)
  .map(([option, names]) => `  --${option.padEnd(8)}${names.join(',')}`)
  .join('\n')}
  --sizes   100,1e3,1e5,1e8

With --no-build, Chromium gets the package as it was last built.`;

const list = { type: 'string' } as const;
const { values } = parseArgs({
  options: {
    on: list,
    only: list,
    forms: list,
    ways: list,
    sizes: { ...list, default: '100,1e3,1e5,1e8' },
    'no-build': { type: 'boolean' },
    help: { type: 'boolean', short: 'h' },
  },
});

const chosen = (option: keyof typeof CHOICES): string[] =>
  choose(option, values[option]?.split(',') ?? CHOICES[option], CHOICES[option]);

const sizes = values.sizes.split(',').map(Number);
const workloads = WORKLOADS.filter(({ name }) => chosen('only').includes(name));

const textOf = (cell: Cell): string =>
  'lacks' in cell ? `no ${cell.lacks}` : figure(1000 * cell.ours) + times(cell.plain / cell.ours).padStart(8);

async function printRow(name: string, title: string, cellAt: (size: number) => Promise<Cell>): Promise<void> {
  const cells: string[] = [];
  for (const size of sizes) {
    try {
      cells.push(textOf(await cellAt(size)));
    } catch (error) {
      console.error(`${name}, ${title}, ${size}: ${String(error)}`);
      cells.push('FAILED');
      process.exitCode = 1;
    }
  }
  console.log(line(name, title, cells));
}

type Timer = (workload: Workload, form: Form, way: Way, size: number) => Promise<Cell>;

async function printRows(ways: readonly Way[], time: Timer): Promise<void> {
  for (const workload of workloads)
    for (const form of workload.forms.filter(({ name }) => chosen('forms').includes(name)))
      for (const way of ways.filter(
        ({ name, fits }) => chosen('ways').includes(name) && fits(workload, form),
      ))
        await printRow(workload.name, `${form.name}, ${way.name}`, (size) => time(workload, form, way, size));
}

async function printNumba(): Promise<void> {
  const numba = await startPeer('Numba', 'numba_kernels', findPython());
  for (const { name, peer, forms, inputs } of workloads.filter((one) => one.peer)) {
    await printRow(name, 'typed', async (size) => {
      const benchmark = {
        name: peer,
        body: forms[0].fn,
        inputs: () => inputs(size),
        tolerance: { ...TOLERANCE, relative: 1e-3 },
      };
      const { times: found, failures } = await race(benchmark as unknown as Case, fullSize, [numba, plain]);
      if (failures.size > 0) throw new Error([...failures.values()].join('\n'));
      return { ours: found.get(numba.name)!, plain: found.get(plain.name)! };
    });
  }
  numba.close();
}

async function printOn(place: string): Promise<void> {
  console.log(
    `\n${line(
      place,
      '',
      sizes.map((size) => size.toLocaleString('en')),
    )}`,
  );
  if (place === 'numba') return printNumba();
  if (place === 'chromium') {
    if (!values['no-build']) buildPackage();
    const page = await openPage();
    await printRows(WAYS, (workload, form, way, size) => page.cell(workload.name, form.name, way.name, size));
    return page.close();
  }
  const device = await openDevice(place);
  await printRows([...WAYS, asModule], (...row) => measure(...row, device));
  await device.close();
}

if (values.help) console.log(USAGE);
else {
  if (!sizes.every((size) => Number.isInteger(size) && size > 0))
    throw new Error(`--sizes takes whole numbers above 0; not "${values.sizes}".`);
  console.log(
    `Microseconds a call, the best of ${ROUNDS} rounds, and how many times faster that is than plain JavaScript.`,
  );
  for (const place of chosen('on')) await printOn(place);
}
