/** Formats measurements for a terminal. */
import { spawnSync } from 'node:child_process';
import { availableParallelism, cpus } from 'node:os';
import type { Case } from './case.ts';
import { type Contender, NUMBA, NUMBA_LANES, OURS } from './contenders/contender.ts';
import { type Measurement, ROUNDS } from './measure.ts';

const NAME_WIDTH = 18;
const SIZE_WIDTH = 33;
const CELL_WIDTH = 19;

/** Three significant digits, with no exponent. */
export const figure = (value: number): string => (value >= 100 ? value.toFixed(0) : value.toPrecision(3));

export const labelled = (label: string, text: string): string => `  ${label.padEnd(NAME_WIDTH + 4)}${text}`;

export function heading(contenders: readonly Contender[]): string {
  const compiler = spawnSync(process.env.CC ?? 'cc', ['--version'], { encoding: 'utf8' }).stdout?.split(
    '\n',
  )[0];
  const machine = `${cpus()[0]?.model}, ${availableParallelism()} CPUs, ${process.platform} ${process.arch}`;
  return [
    labelled('Machine', machine),
    labelled('C compiler', compiler || 'none found'),
    ...contenders.map(({ name, description }) => labelled(name, description)),
    '',
    `Milliseconds a call, the best of ${ROUNDS} interleaved rounds. A ratio above 1 means that ${OURS} is faster.`,
    'Every answer is checked against plain JavaScript; --tolerances says how closely.',
  ].join('\n');
}

export const line = (name: string, size: string, cells: readonly string[]): string =>
  (
    name.padEnd(NAME_WIDTH) +
    size.padEnd(SIZE_WIDTH) +
    cells.map((cell) => cell.padStart(CELL_WIDTH)).join('')
  ).trimEnd();

/** The lanes column stands for the best that Numba can do, so the ordinary kernel counts there too. */
function timeOf({ times }: Measurement, name: string): number | undefined {
  const time = times.get(name);
  const ordinary = name === NUMBA_LANES ? times.get(NUMBA) : undefined;
  return ordinary === undefined ? time : Math.min(ordinary, time ?? Infinity);
}

function ratioOf(measurement: Measurement, name: string, base: string): number | undefined {
  const [theirs, ours] = [timeOf(measurement, name), timeOf(measurement, base)];
  return theirs === undefined || ours === undefined ? undefined : theirs / ours;
}

export const times = (ratio: number): string => `${ratio >= 10 ? figure(ratio) : ratio.toFixed(2)}x`;

function cell(measurement: Measurement, name: string): string {
  if (measurement.failures.has(name)) return 'FAILED';
  const time = measurement.times.get(name);
  const ours = measurement.times.get(OURS);
  if (time === undefined) return '-';
  return name === OURS || ours === undefined ? figure(time) : figure(time) + times(time / ours).padStart(8);
}

export const tableHead = (title: string, names: readonly string[]): string => line(title, '', names);

export function tableRow(measurement: Measurement, names: readonly string[]): string {
  const cells = names.map((name) => cell(measurement, name));
  return line(measurement.benchmark.name, measurement.benchmark.size, cells);
}

/** The geometric mean and the worst ratio against each peer. A kernel without a ratio is counted, never hidden. */
export function summary(
  measurements: readonly Measurement[],
  names: readonly string[],
  base = OURS,
): string[] {
  return names
    .filter(
      (name) =>
        name !== OURS && name !== base && measurements.some((measurement) => measurement.times.has(name)),
    )
    .flatMap((name) => {
      const ratios = measurements.flatMap((measurement) => {
        const ratio = ratioOf(measurement, name, base);
        return ratio === undefined ? [] : [{ ratio, kernel: measurement.benchmark.name }];
      });
      if (ratios.length === 0) return [];
      const mean = Math.exp(ratios.reduce((total, { ratio }) => total + Math.log(ratio), 0) / ratios.length);
      const worst = ratios.reduce((least, next) => (next.ratio < least.ratio ? next : least));
      const extent =
        ratios.length < measurements.length ? `, over only ${ratios.length} of ${measurements.length}` : '';
      const label = name === NUMBA_LANES ? 'the faster Numba' : name;
      return labelled(
        `vs ${label}`,
        `geometric mean ${times(mean)}, worst ${times(worst.ratio)} (${worst.kernel})${extent}`,
      );
    });
}

export function toleranceRow({ name, tolerance: { absolute, relative, outliers, reason } }: Case): string {
  const limits = [
    absolute ? `absolute ${absolute.toExponential()}` : relative ? '' : 'exact',
    relative && `relative ${relative.toExponential()}`,
    outliers && `but for ${(outliers * 100).toPrecision(1)}% of values`,
  ];
  return labelled(name, `${limits.filter(Boolean).join(', ')}: ${reason}`);
}
