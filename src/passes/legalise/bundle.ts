/** For a dispatch with more buffers than a GPU can bind: the excess share one buffer of words, which the runtime fills. */
import { constant } from '../../ir/constants.ts';
import type { Gpu, ThreadProgram } from '../../ir/gpu.ts';
import { type Memory, newId, parameter } from '../../ir/nodes.ts';
import { ELEMENTS } from '../../ir/types.ts';
import { accessesIn } from '../../ir/walk.ts';
import { relayOut } from './relayout.ts';

/** The arrays that cost the least to copy, as far as this launch shows. Last come those that are updated, and external memory. */
export function bundledIn({ body, buffers }: ThreadProgram, gpu: Gpu): Memory[] {
  if (buffers.length <= gpu.buffers) return [];
  const accesses = accessesIn(body);
  const has = (memory: Memory, kind: string): boolean =>
    !!accesses.get(memory)?.some((one) => one.kind === kind);
  const cost = (memory: Memory): number => {
    const { element, length } = memory;
    const count = Number(length.kind === 'constant' ? length.value : length.expression.sample);
    return count * ELEMENTS[element].bytes * (has(memory, 'store') ? 2 : 1);
  };
  const rank = (memory: Memory): number => (memory.shared?.sample ? 2 : Number(has(memory, 'update')));
  return buffers
    .filter(({ space }) => space !== 'status')
    .toSorted((a, b) => rank(a) - rank(b) || cost(a) - cost(b))
    .slice(0, buffers.length - gpu.buffers + 1);
}

/** The bundle becomes the last buffer, and the last parameters say where each of its arrays starts. */
export function bundle(program: ThreadProgram, members: readonly Memory[]): ThreadProgram {
  if (members.length === 0) return program;
  const words: Memory = {
    id: newId(),
    name: 'bundle',
    element: 'u32',
    length: constant(0, 'i32'),
    space: 'scratch',
  };
  const starts = members.map(({ name }) => parameter('i32', name));
  const buffers = [...program.buffers.filter((one) => !members.includes(one)), words];
  return relayOut(
    { ...program, buffers, parameters: [...program.parameters, ...starts] },
    new Map(members.map((memory, n) => [memory, { words, start: starts[n] }])),
  );
}
