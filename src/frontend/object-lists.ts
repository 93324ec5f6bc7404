/**
 * Decides how each list of ordinary objects is held. It is either copied into columns, or spelled out: read object by object,
 * with a path for each number. Each way allows things that the other does not, so a short list is tried both ways.
 */
import { isCaptured, type Path } from '../ir/signature.ts';
import type { Context } from './context.ts';
import { START_AGAIN } from './lessons.ts';
import { LIMITS } from './limits.ts';
import { OutlinedList, spellOut, suitsColumns } from './outlines.ts';
import type { HostValue, Sequence } from './values.ts';

/** An argument with this many objects or fewer is spelled out at first. */
const FEW_OBJECTS = 16;

interface Lists {
  readonly outlined: OutlinedList[];
  readonly spelledOut: Map<Path, unknown>;
}

const reached = new WeakMap<Context, Lists>();

const listsOf = (context: Context): Lists =>
  reached.get(context) ?? reached.set(context, { outlined: [], spelledOut: new Map() }).get(context)!;

/** Ends the hint of a refusal that columns might have avoided. Only a page without this file has anything to add. */
export const aboutColumns = (): string => '';

/** Reads the kernel again if it has been spelling this list out. Every way to one list must agree. */
function putInColumns(context: Context, list: unknown): void {
  const paths = [...listsOf(context).spelledOut].filter(([, other]) => other === list);
  for (const [{ key }] of paths) context.lessons.inColumns.set(key, true);
  if (paths.length > 0) throw START_AGAIN;
}

export function takesColumns(context: Context, path: Path, sample: readonly unknown[]): boolean {
  if (!suitsColumns(sample)) return false;
  const [{ lessons, builder }, { outlined, spelledOut }] = [context, listsOf(context)];
  if (outlined.some((list) => list.sample === sample)) return true;
  // The numbers of a captured list are constants.
  const few = isCaptured(path) ? LIMITS.listLength : builder.host.breadth?.lists ? 0 : FEW_OBJECTS;
  const failed = [...spelledOut].some(
    ([{ key }, other]) => other === sample && lessons.inColumns.get(key) === false,
  );
  const learnt = lessons.inColumns.get(path.key) ?? (failed ? false : undefined);
  if (!(learnt ?? sample.length > few)) {
    spelledOut.set(path, sample);
    return false;
  }
  putInColumns(context, sample);
  if (learnt === undefined && sample.length <= LIMITS.listLength) lessons.maySpellOut.add(path.key);
  return true;
}

export function adoptColumns(context: Context, path: Path, sample: readonly unknown[]): Sequence {
  const list = new OutlinedList(context, path, sample);
  listsOf(context).outlined.push(list);
  return list.sequence;
}

/** If an object that the kernel changes is in a list, the kernel is read again with that list in columns. */
export function noteHostChange(context: Context, { path }: HostValue): void {
  const listAround = (at: Path): unknown =>
    (at.route.kind === 'member' && listAround(at.route.of)) || listsOf(context).spelledOut.get(at);
  putInColumns(context, listAround(path));
}

/** After a refusal. Gives true if there is another way left to try. */
export function holdListsOtherwise(context: Context): boolean {
  const { inColumns, maySpellOut } = context.lessons;
  if ([...maySpellOut].some((key) => spellOut(context, key))) return true;
  const untried = [...listsOf(context).spelledOut.keys()].filter(({ key }) => !inColumns.has(key));
  for (const { key } of untried) {
    inColumns.set(key, true);
    maySpellOut.add(key);
  }
  return untried.length > 0;
}

export function checkLists(context: Context): void {
  for (const list of listsOf(context).outlined) list.check();
}
