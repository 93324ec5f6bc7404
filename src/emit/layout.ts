/** Numbers a program's inputs, arrays and sites, so that an emitter and the runtime agree on them. */
import type { Artifact, Site } from '../device/artifact.ts';
import { FAULT_SLOTS } from '../device/native-abi.ts';
import { InternalError } from '../diagnostics/errors.ts';
import { rootOf } from '../ir/nodes.ts';
import type {
  CheckIndex,
  Fail,
  Input,
  Load,
  Log,
  Memory,
  Program,
  Return,
  Statement,
  Store,
  Update,
  Value,
} from '../ir/nodes.ts';
import { walk } from '../ir/walk.ts';

export type SiteStatement = CheckIndex | Fail | Log | Return;
export type Access = Load | Store | Update;

export interface Layout {
  /** In order of first use; an input's position is its slot. The outputs start at slot `inputs.length`. */
  readonly inputs: readonly Input[];
  /** The bound arrays that the program accesses, by ascending binding, which is how the entry takes them. */
  readonly memories: readonly Memory[];
  /** Whether the kernel, as it was written, has a loop that may never end. */
  readonly endless: boolean;
  slotOf(input: Input): number;
  siteOf(statement: SiteStatement): number;
  /** Its position in `Artifact.accesses`. */
  accessOf(statement: Access): number;
  /** The exchange buffer has room for the values of any site, and for `FAULT_SLOTS` at least. */
  artifact(code: string, overwritten?: ReadonlySet<Memory>): Artifact;
}

export const writes = (access: Access): boolean =>
  access.kind === 'store' || (access.kind === 'update' && access.op !== 'read');

function describe(statement: SiteStatement): Site {
  const common = { types: statement.args.map((value) => value.type), span: statement.span };
  switch (statement.kind) {
    case 'index':
      return { ...common, kind: 'index', name: statement.name, wrapped: statement.wrapped };
    case 'fail':
      return { ...common, kind: 'fail', parts: statement.parts, hint: statement.hint };
    case 'log':
    case 'return':
      return { ...common, kind: statement.kind, shape: statement.shape };
  }
}

function numberIn<Key extends Input | Statement>(numbers: ReadonlyMap<Key, number>, key: Key): number {
  const number = numbers.get(key);
  if (number === undefined) throw new InternalError(`The layout does not hold this \`${key.kind}\`.`);
  return number;
}

/** `further` are inputs that only the runtime reads. */
export function layOut(program: Program, further: Iterable<Input> = [], endless = false): Layout {
  const slots = new Map<Input, number>();
  const sites = new Map<SiteStatement, number>();
  const accesses = new Map<Access, number>();
  const accessed = new Set<Memory>();
  const written = new Set<Memory>();

  const use = (value: Value): void => {
    if (value.kind === 'input' && !slots.has(value)) slots.set(value, slots.size);
  };
  const touch = (memory: Memory, changes: boolean): void => {
    use(memory.length);
    if (memory.binding !== undefined) accessed.add(rootOf(memory));
    if (changes) written.add(rootOf(memory));
  };
  const visit = (statement: Statement): void => {
    statement.args.forEach(use);
    switch (statement.kind) {
      case 'load':
      case 'store':
      case 'update':
        if (!accesses.has(statement)) accesses.set(statement, accesses.size);
        return touch(statement.memory, writes(statement));
      case 'allocate':
        return touch(statement.memory, false);
      case 'tasks':
        return statement.copies.forEach(({ memory }) => touch(memory, true));
      case 'index':
      case 'fail':
      case 'log':
      case 'return':
        if (!sites.has(statement)) sites.set(statement, sites.size);
    }
  };
  walk(program.body, visit);
  for (const input of further) use(input);

  const memories = [...accessed].sort((a, b) => a.binding! - b.binding!);
  const widest = [...sites.keys()].reduce((most, site) => Math.max(most, site.args.length), FAULT_SLOTS);
  return {
    inputs: [...slots.keys()],
    memories,
    endless,
    slotOf: (input) => numberIn(slots, input),
    siteOf: (statement) => numberIn(sites, statement),
    accessOf: (statement) => numberIn(accesses, statement),
    artifact: (code, overwritten) => ({
      code,
      arrays: memories.map((memory) => ({
        binding: memory.binding!,
        element: memory.element,
        written: written.has(memory),
        ...(overwritten?.has(memory) && { overwritten: true }),
      })),
      outputs: slots.size,
      slots: slots.size + widest,
      sites: [...sites.keys()].map(describe),
      endless: endless || undefined,
      accesses: [...accesses.keys()].map(({ span }) => span),
    }),
  };
}
