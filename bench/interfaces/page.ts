/** What `run.ts` calls in a page. */
import { type Device, openDevice } from 'isokernel';
import { type Cell, measure } from './measure.ts';
import { WAYS } from './ways.ts';
import { WORKLOADS } from './workloads.ts';

let device: Device | undefined;

const named = <One extends { readonly name: string }>(all: readonly One[], wanted: string): One =>
  all.find(({ name }) => name === wanted)!;

export async function cell(workloadName: string, form: string, way: string, size: number): Promise<Cell> {
  const workload = named(WORKLOADS, workloadName);
  device ??= await openDevice('wasm');
  // A browser starts a worker only once the event loop turns.
  await new Promise((resolve) => setTimeout(resolve));
  return measure(workload, named(workload.forms, form), named(WAYS, way), size, device);
}
