/** Does each chore many times, and fails if the process holds more at the end than it did halfway. */
import { parseArgs } from 'node:util';
import { openDevice } from 'isokernel';
import { CHORES, warmUp } from './chores.js';
import { ALLOWANCES, holdings } from './holdings.js';

const USAGE = `Usage: npm run soak -- [--device NAME] [--share FRACTION] [${Object.keys(CHORES).join(' | ')}]...`;

const { values, positionals } = parseArgs({
  options: {
    device: { type: 'string', default: 'cpu' },
    share: { type: 'string', default: '1' },
    help: { type: 'boolean', short: 'h' },
  },
  allowPositionals: true,
});
if (values.help || !(values.share > 0) || positionals.some((name) => !Object.hasOwn(CHORES, name))) {
  console.error(USAGE);
  process.exit(values.help ? 0 : 2);
}

for (const name of positionals.length > 0 ? positionals : Object.keys(CHORES)) {
  const device = await openDevice(values.device);
  await warmUp(device);
  const once = CHORES[name].start(device, values.device);
  const half = Math.ceil((CHORES[name].count * values.share) / 2);
  const held = [];
  for (const first of [0, half]) {
    for (let round = first; round < first + half; round++) await once(round);
    held.push(await holdings(device, held[0]));
  }
  await device.close();
  const growth = Object.keys(ALLOWANCES).map((what) => [what, held[1][what] - held[0][what]]);
  const kept = CHORES[name].keeps?.(values.device) ?? [];
  const allowed = {
    ...ALLOWANCES,
    malloc: ALLOWANCES.malloc + half * (CHORES[name].loses?.(values.device) ?? 0),
  };
  const leaks = growth
    .filter(([what, grown]) => grown > allowed[what] && !kept.includes(what))
    .map(([what]) => what);
  const verdict =
    leaks.length > 0
      ? `LEAKS ${leaks.join(', ')}`
      : `flat${kept.length > 0 ? ` but for ${kept.join(', ')}` : ''}`;
  const figures = growth.map(([what, grown]) => `${what} ${grown}`).join(', ');
  console.log(
    `${name} on ${values.device}, ${2 * half} rounds: ${verdict}. The second half added ${figures}.`,
  );
  if (leaks.length > 0) process.exitCode = 1;
}
