/** `active`, and the functions that test and change which cells of a field are active. */
import { constant } from '../../ir/constants.ts';
import type { Value } from '../../ir/nodes.ts';
import { deactivatedIn, pathTo } from '../../layouts/plan.ts';
import { activate, active, append, deactivate, deactivateBlock, isActive } from '../../std/activity.ts';
import { appendItem, isInside } from '../../std/sparse.ts';
import { callLibrary } from '../calls.ts';
import type { Context } from '../context.ts';
import { branch, dispatch } from '../control.ts';
import { runParallel } from '../each-loops.ts';
import { overActive } from '../fields/active.ts';
import type { Cells } from '../fields/cells.ts';
import { deactivate as deactivateIn } from '../fields/clearing.ts';
import { copyOf } from '../instances.ts';
import { getMember, setMember } from '../members.ts';
import { toNumber, truthy } from '../operators.ts';
import { spread } from '../patterns.ts';
import type { Scope } from '../scope.ts';
import {
  describe,
  type Each,
  isInMemory,
  type Known,
  listLength,
  literal,
  type Nest,
  rankOf,
  scalar,
  type Sequence,
  type Single,
  text,
  UNDEFINED,
  whyMissing,
} from '../values.ts';
import type { Builtin } from './builtin.ts';

const LABEL = 'The field';

function requireArray(
  context: Context,
  caller: string,
  value: Single,
): asserts value is Single & { length: Value } {
  if (!isInMemory(value))
    context.mistake(
      `\`${caller}\` needs a field or an array, but this is ${describe(value)}.`,
      whyMissing(value),
    );
}

/** For each loop that stands for two, the syntax by which the inner one remembers what it carries. */
const innerLoops = new WeakMap<Each, Each>();

function nestAt(context: Context, node: Each, scope: Scope): Nest {
  const depth = context.loops.length;
  if (!innerLoops.has(node))
    innerLoops.set(node, { ...node, left: { ...node.left }, right: { ...node.right } });
  return (role, to, inside, isHidden) => {
    const own = context.loops.length === depth ? node : innerLoops.get(node)!;
    runParallel(context, own, scope, { from: to.map(() => constant(0)), to }, role, inside, isHidden);
  };
}

const overCells: Builtin = (context, [target = UNDEFINED]) =>
  dispatch(context, target, (array) => {
    requireArray(context, 'active', array);
    return {
      kind: 'range',
      role: 'parallel',
      birth: context.state.now(),
      from: [],
      to: [],
      walk: (node, scope, visit) =>
        overActive(context, array as Sequence, nestAt(context, node, scope), visit),
    };
  });

const flattened = (context: Context, args: readonly Known[]): Known[] =>
  args.flatMap((one) => (listLength(one) === undefined ? [one] : spread(context, one)));

const partAt = (context: Context, array: Known, indices: readonly Known[]): Known =>
  indices.reduce((part, index) => getMember(context, part, index, LABEL), array);

/** An array or a field with the indices of a call. `sparse` is set if it has cells that can be inactive. */
interface Call {
  readonly array: Single;
  readonly indices: readonly Known[];
  readonly rank: number;
  readonly sparse: Cells | undefined;
  /** Refuses fewer indices than this, counting those that picked the part. */
  require(count?: number): void;
  /** All the field's indices, checked. */
  cell(): readonly Value[];
}

const withCell =
  (caller: string, use: (context: Context, call: Call) => Known | void): Builtin =>
  (context, [target = UNDEFINED, ...rest]) =>
    dispatch(context, target, (array) => {
      requireArray(context, caller, array);
      const part = array as Sequence;
      const [indices, rank] = [flattened(context, rest), array.kind === 'rows' ? 2 : rankOf(part)];
      const cells = array.kind === 'sequence' && !array.place.parent ? array.graph.cells : undefined;
      const first = cells?.axisOf(part) ?? 0;
      const require = (count = first + rank): void => {
        if (first + indices.length < count || indices.length > rank)
          context.mistake(
            `\`${caller}\` needs an index for each of ${rank} extents here, and has ${indices.length}.`,
            caller === 'deactivate'
              ? 'To empty a whole field, call its `deactivateAll()` on the host.'
              : undefined,
          );
      };
      const extents = [part.length, ...(part.inner ?? [])];
      const checked = (index: Known, n: number): Value =>
        context.builder.checkIndex(cells!.field.name, [toNumber(context, index), extents[n]]);
      const cell = (): Value[] => part.indices.toSpliced(first, indices.length, ...indices.map(checked));
      return use(context, {
        array,
        indices,
        rank,
        sparse: cells?.isDense ? undefined : cells,
        require,
        cell,
      });
    });

const test = withCell('isActive', (context, { array, indices, sparse, require, cell }) => {
  require();
  const inside = callLibrary(context, isInside, [array, ...indices]);
  if (!sparse) return inside;
  return branch(
    context,
    truthy(context, inside),
    () => scalar(sparse.descent.isActive(cell())),
    () => literal(false),
  );
});

const turnOn = withCell('activate', (context, { array, indices, sparse, require, cell }) => {
  require();
  if (sparse) sparse.descent.activate(cell());
  else partAt(context, array, indices);
});

function zeroFor(context: Context, array: Single, old: Known): Known {
  if (array.kind === 'sequence') return copyOf(context, array.place.type, UNDEFINED);
  if (array.kind === 'grid' && array.item.vector) return callLibrary(context, array.item.vector, []);
  const type = old.kind === 'scalar' ? old.value.type : 'number';
  return literal(type === 'bigint' ? 0n : type === 'bool' ? false : 0);
}

const turnOff = (caller: string, isBlock: boolean): Builtin =>
  withCell(caller, (context, { array, indices, rank, sparse, require, cell }) => {
    if (sparse) {
      const level = deactivatedIn(sparse.descent.path, isBlock)!;
      const ends = pathTo(level).map(
        (one) => one.axis + (one === level && one.kind === 'dynamic' ? 0 : one.extents.length),
      );
      require(Math.max(...ends));
      return deactivateIn(sparse.descent, cell(), level);
    }
    if (array.kind === 'sequence' && array.counter && indices.length < rank)
      return void setMember(context, array, text('length'), scalar(constant(0)), LABEL);
    require();
    const row = partAt(context, array, indices.slice(0, -1));
    setMember(
      context,
      row,
      indices.at(-1)!,
      zeroFor(context, array, partAt(context, row, indices.slice(-1))),
      LABEL,
    );
  });

const add: Builtin = (context, [target = UNDEFINED, ...rest]) => {
  if (rest.length === 0) context.mistake('`append` needs a list and an item.');
  return callLibrary(
    context,
    appendItem,
    rest.slice(-1),
    partAt(context, target, flattened(context, rest.slice(0, -1))),
  );
};

/** No table holds them, since a page may load them after its first launch. */
export function fieldBuiltinFor(fn: object): Builtin | undefined {
  if (fn === active) return overCells;
  if (fn === isActive) return test;
  if (fn === activate) return turnOn;
  if (fn === deactivate) return turnOff('deactivate', false);
  if (fn === deactivateBlock) return turnOff('deactivateBlock', true);
  return fn === append ? add : undefined;
}
