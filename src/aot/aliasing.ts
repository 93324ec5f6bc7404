/** The ways in which a launch can pass one array for several parameters. Each needs code of its own. */
import type { Compiled } from '../compiler/compile.ts';
import type { Breadth } from '../ir/breadth.ts';
import { isCaptured, type Path } from '../ir/signature.ts';
import { sameView } from '../ir/views.ts';
import { follow } from '../runtime/paths.ts';

export type Aliases = Breadth['aliases'];

interface Candidate {
  readonly path: Path;
  /** Only arrays of one type can be one array. */
  readonly type: unknown;
  /** False if the code is right whichever other such array this one is. */
  readonly matters: boolean;
}

function typeOf({ expectation: one }: Path): unknown {
  switch (one.kind) {
    case 'typed':
      return `${one.element} 1`;
    case 'resident':
      return `${one.item.name} ${one.rank}`;
    case 'numbers':
    case 'rows':
      return JSON.stringify(one);
    case 'objects':
      return one.kind;
    case 'instances':
      return one.schema.tables[one.table].place.type;
    case 'records':
      return one.schema.tables[one.table].place;
    default:
      return undefined;
  }
}

function candidatesOf({ signature, artifact }: Compiled): Candidate[] {
  return signature.paths.flatMap((path) => {
    const type = typeOf(path);
    const uses = artifact.arrays.filter(({ binding }) => signature.bindings[binding].path === path);
    const isRecords = typeof type === 'object' || type === 'objects';
    const isCompared = signature.relations.some(({ left, right }) => left === path || right === path);
    if (!type || isCaptured(path) || (uses.length === 0 && !isRecords && !isCompared)) return [];
    return { path, type, matters: isRecords || isCompared || uses.some(({ written }) => written) };
  });
}

/** For each candidate, the first that it is the same array as. */
type Leaders = readonly number[];

const aliasesOf = (candidates: readonly Candidate[], leaders: Leaders): Aliases =>
  new Map(
    leaders.flatMap((leader, n) =>
      leaders.indexOf(leader) < leaders.lastIndexOf(leader) ? [[candidates[n].path.key, leader]] : [],
    ),
  );

/** How the samples themselves are aliased. `compiled` takes every array to be separate. */
export function aliasesIn(compiled: Compiled, samples: readonly unknown[]): Aliases {
  const candidates = candidatesOf(compiled);
  const values = candidates.map(({ path }) => follow(path, samples));
  return aliasesOf(
    candidates,
    values.map((value) => values.findIndex((other) => sameView(value, other))),
  );
}

/** Every way that needs other code than `compiled`, those that join the fewest arrays first. */
export function* aliasingsOf(compiled: Compiled): Generator<{ aliases: Aliases; names: string }> {
  const candidates = candidatesOf(compiled);
  const queue = new Map<string, Leaders>([['', candidates.map((_, n) => n)]]);
  for (const leaders of queue.values()) {
    const matters = (leader: number): boolean =>
      candidates.some((one, n) => one.matters && leaders[n] === leader);
    const groups = [...new Set(leaders)];
    for (const second of groups) {
      for (const first of groups.filter((one) => one < second)) {
        if (candidates[first].type !== candidates[second].type || !(matters(first) || matters(second)))
          continue;
        const joined = leaders.map((leader) => (leader === second ? first : leader));
        if (queue.has(`${joined}`)) continue;
        queue.set(`${joined}`, joined);
        const names = groups
          .map((leader) =>
            candidates.flatMap(({ path }, n) => (joined[n] === leader ? `\`${path.name}\`` : [])),
          )
          .flatMap((group) => (group.length > 1 ? group.join(' and ') : []));
        yield { aliases: aliasesOf(candidates, joined), names: names.join(', or ') };
      }
    }
  }
}
