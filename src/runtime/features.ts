/** The table of devices by features, for the command line and the docs. */
import type { Capabilities } from '../device/driver.ts';
import { showSize } from '../diagnostics/sizes.ts';

const FEATURES: Record<keyof Capabilities, string> = {
  hardware: 'Real hardware',
  f64: 'f64 arithmetic',
  ieee: 'NaN and infinities',
  blocking: '`k.sync` and `readSync`',
  hostMemory: "`place: 'host'`",
  overlap: 'Streams overlap',
  nativeGraphs: 'Native graphs',
  clock: 'Profiling',
  textureHardware: 'Texture hardware',
  arrayBytes: 'Largest array',
  externalMemory: 'Imports',
  exportedMemory: 'Exports',
  externalSemaphores: 'Semaphores:',
};

/** Markdown, with a column for each device and a row for each capability, or each type that some device lists in one. */
export function featureTable(
  devices: readonly { readonly name: string; readonly capabilities: Capabilities }[],
  omitted: readonly (keyof Capabilities)[] = [],
): string {
  const show = (value: boolean | number): string =>
    typeof value === 'number' ? showSize(value) : value ? 'yes' : 'no';
  const rowsOf = (key: keyof Capabilities): string[][] => {
    const values = devices.map(({ capabilities }) => capabilities[key]);
    if (!values.every(Array.isArray))
      return [[FEATURES[key], `\`${key}\``, ...(values as boolean[]).map(show)]];
    return [...new Set(values.flat())].map((type) => [
      `${FEATURES[key]} \`'${type}'\``,
      `\`${key}\``,
      ...values.map((types: readonly string[]) => show(types.includes(type))),
    ]);
  };
  const rows = [
    ['Feature', 'Capability', ...devices.map(({ name }) => `\`${name}\``)],
    ...(Object.keys(FEATURES) as (keyof Capabilities)[])
      .filter((key) => !omitted.includes(key))
      .flatMap(rowsOf),
  ];
  const widths = rows[0].map((_, column) => Math.max(...rows.map((row) => row[column].length)));
  rows.splice(
    1,
    0,
    widths.map((width) => '-'.repeat(width)),
  );
  return rows
    .map((row) => `| ${row.map((cell, column) => cell.padEnd(widths[column])).join(' | ')} |`)
    .join('\n');
}
