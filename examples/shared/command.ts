/** What the examples share: options, a device, progress, and the PNG file at the end. */
import { resolve } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { type Device, type DeviceArray, DeviceError, type DeviceName, openDevice } from 'isokernel';
import { flagOf, type NumberOption, valuesOf } from './options.ts';
import { checkOutput, writePicture } from './picture.ts';
import { UsageError } from './usage-error.ts';

interface Context<Name extends string> {
  readonly device: Device;
  readonly input: string | undefined;
  readonly values: Record<Name, number>;
  /** Calls `work` a number of times, and shows the progress. */
  readonly repeat: (unit: string, count: number, work: (index: number) => void) => Promise<void>;
}

interface Command<Name extends string> {
  /** That of its npm script. */
  readonly name: string;
  /** The default device, if it is not the best there is. */
  readonly device?: DeviceName;
  readonly input?: { readonly option: string; readonly about: string };
  readonly numbers: Record<Name, NumberOption>;
  /** False if it makes no picture. */
  readonly draws?: boolean;
  /** Gives a `u32` image, if it draws. */
  run(context: Context<Name>): Promise<DeviceArray | void>;
}

async function repeat(
  device: Device,
  unit: string,
  count: number,
  work: (index: number) => void,
): Promise<void> {
  const { isTTY } = process.stdout;
  const interval = Math.min(Math.ceil(count / (isTTY ? 100 : 10)), 1000);
  const start = performance.now();
  for (let done = 1; done <= count; done++) {
    work(done - 1);
    // tsx handles Ctrl-C in the event loop, which work on `cpu` never yields to.
    await setImmediate();
    if (done % interval !== 0 && done < count) continue;
    await device.sync();
    const seconds = ((performance.now() - start) / 1000).toFixed(1);
    process.stdout.write(`  ${unit} ${done} of ${count}, ${seconds} s${isTTY && done < count ? '\r' : '\n'}`);
  }
}

/** The text given for each flag, or nothing after showing the help. */
function readFlags({
  name,
  device,
  input,
  numbers,
  draws = true,
}: Command<string>): Record<string, string | undefined> | undefined {
  const flags = [
    ...(input ? [[input.option, 'FILE', input.about]] : []),
    ['device', 'NAME', `Such as cpu, cuda or webgpu. By default ${device ?? 'the best there is'}`],
    ...(draws ? [['out', 'FILE', `The picture to write (${name}.png)`]] : []),
    ...Object.entries(numbers).map(([key, { about, value }]) => [flagOf(key), 'N', `${about} (${value})`]),
  ];
  try {
    const options = Object.fromEntries(flags.map(([flag]) => [flag, { type: 'string' } as const]));
    const { help, ...given } = parseArgs({
      options: { ...options, help: { type: 'boolean', short: 'h' } },
    }).values;
    if (!help) return given;
  } catch (error) {
    throw new UsageError(`${(error as Error).message.split(/\.\s/)[0]}. See npm run ${name} -- --help`);
  }
  console.log(`Usage: npm run ${name} -- [options]\n`);
  for (const [flag, kind, about] of flags) console.log(`  --${`${flag} ${kind}`.padEnd(20)}${about}`);
  return undefined;
}

async function execute<Name extends string>(spec: Command<Name>): Promise<void> {
  const given = readFlags(spec);
  if (!given) return;
  const values = valuesOf(spec.numbers, given);
  // npm runs scripts in the package's folder, and records here the one that the user was in.
  const base = process.env.INIT_CWD ?? process.cwd();
  const named = spec.input && given[spec.input.option];
  const input = named === undefined ? undefined : resolve(base, named);
  const output = resolve(base, given.out ?? `${spec.name}.png`);
  if (spec.draws !== false) checkOutput(output, input);

  const device = await openDevice((given.device as DeviceName | undefined) ?? spec.device);
  try {
    console.log(`Running on ${device.name}`);
    const image = await spec.run({ device, input, values, repeat: (...args) => repeat(device, ...args) });
    if (!image) return;
    const { buffer, byteOffset, byteLength } = (await image.read()) as Uint32Array;
    const [height, width] = image.shape;
    writePicture(output, { width, height, data: new Uint8Array(buffer, byteOffset, byteLength) });
    console.log(`Wrote ${output}`);
  } finally {
    await device.close();
  }
}

export async function command<Name extends string>(spec: Command<Name>): Promise<void> {
  try {
    await execute(spec);
  } catch (error) {
    if (!(error instanceof UsageError || error instanceof DeviceError)) throw error;
    console.error(error.message);
    process.exitCode = 1;
  }
}
