/** For a dispatch with more buffers than a GPU can bind: the excess share one buffer of words, which the runtime fills. */
import { constant } from '../../ir/constants.ts';
import type { Gpu, ThreadProgram } from '../../ir/gpu.ts';
import { type Memory, newId, parameter } from '../../ir/nodes.ts';
import { ELEMENTS } from '../../ir/types.ts';
import { accessesIn } from '../../ir/walk.ts';
import { relayOut } from './relayout.ts';

const isMapping = ({ mapped }: Memory): boolean => !!mapped?.sample;

/** How many mappings of external memory a dispatch uses, and how many the GPU can bind beside its other buffers. */
export function countMappings({ buffers }: ThreadProgram, gpu: Gpu): { used: number; room: number } {
  const used = buffers.filter(isMapping).length;
  const status = buffers.filter(({ space }) => space === 'status').length;
  return { used, room: gpu.buffers - status - Math.min(buffers.length - used - status, 1) };
}

/** The arrays that cost the least to copy, as far as this launch shows, and last those that are updated. A mapping is never copied. */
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
  const rank = (memory: Memory): number => Number(has(memory, 'update'));
  return buffers
    .filter((memory) => memory.space !== 'status' && !isMapping(memory))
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
