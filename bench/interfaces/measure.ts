/** Checks and times one kernel in one form, each way beside plain JavaScript. This also runs in a page. */
import { type Device, DeviceError } from 'isokernel';
import type { Argument, Body, Case, Tolerance } from '../case.ts';
import { assertAgrees } from '../compare.ts';
import type { Outcome } from '../contenders/contender.ts';
import { plainText } from '../plain.ts';
import { type Batch, repeating, type Way } from './ways.ts';
import type { Form, Held, Workload } from './workloads.ts';

export const TOLERANCE: Tolerance = { relative: 1e-5, absolute: 1e-6, reason: 'f32 arithmetic' };

/** In milliseconds, the least time of a batch. */
const BATCH = 2;

/** The engine is warmed up for the least time, and then until it has had so many calls or the most time. */
const WARMING = { least: 30, calls: 1000, most: 300 };

export const ROUNDS = 7;

/** Milliseconds a call, or why there is no time. */
export type Cell = { readonly ours: number; readonly plain: number } | { readonly lacks: string };

async function timeOf(batch: Batch, calls: number): Promise<number> {
  const start = performance.now();
  await batch(calls);
  return (performance.now() - start) / calls;
}

/** Gives a function that times one batch. */
async function warm(batch: Batch): Promise<() => Promise<number>> {
  let calls = 1;
  for (let [time, made] = [0, 0]; time < (made < WARMING.calls ? WARMING.most : WARMING.least);) {
    const each = await timeOf(batch, calls);
    [time, made] = [time + each * calls, made + calls];
    calls = Math.ceil(Math.min(4 * calls, BATCH / each));
  }
  return () => timeOf(batch, calls);
}

async function outcomeOf(held: Held, batch: Batch): Promise<Outcome> {
  const result = await batch(1);
  return { args: await held.read(), result: typeof result === 'number' ? result : undefined };
}

let texts = 0;

/** The kernel's text with counted loops, compiled afresh so that the engine has seen only this data. */
function plainOf(workload: Workload, form: Form, inputs: Argument[], device: Device): [Held, Batch] {
  const { fn, hold } = form.resident ? workload.forms[0] : form;
  const call: Body = new Function(`${plainText({ body: fn as Body } as Case)} // ${++texts}`)().body;
  const held = hold(inputs, device);
  return [held, repeating(() => call(...(held.args as Argument[])))];
}

/** Throws if the answer is wrong. */
export async function measure(
  workload: Workload,
  form: Form,
  way: Way,
  size: number,
  device: Device,
): Promise<Cell> {
  if (size > (form.most ?? Infinity)) return { lacks: 'memory' };
  let held: Held | undefined;
  try {
    const inputs = workload.inputs(size);
    held = form.hold(inputs, device);
    const ours = await way.prepare({ workload, form, args: held.args as never[], device });
    const [twin, plain] = plainOf(workload, form, inputs, device);
    const expected = await outcomeOf(twin, plain);
    assertAgrees(
      way.queues ? { ...expected, result: undefined } : expected,
      await outcomeOf(held, ours),
      TOLERANCE,
    );
    const [timeOurs, timePlain] = [await warm(ours), await warm(plain)];
    const best = { ours: Infinity, plain: Infinity };
    for (let round = 0; round < ROUNDS; round++) {
      best.ours = Math.min(best.ours, await timeOurs());
      best.plain = Math.min(best.plain, await timePlain());
    }
    return best;
  } catch (error) {
    const isLimit = error instanceof DeviceError || error instanceof RangeError;
    if (isLimit && /memory|largest|allocation failed/.test(error.message)) return { lacks: 'memory' };
    throw error;
  } finally {
    held?.free?.();
  }
}
