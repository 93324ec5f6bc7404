/** Turns a small branch whose arms each store to the same element into one store of a `select`. */
import { costOf } from '../ir/cost.ts';
import type { Label, Program, Statement, Store, Value } from '../ir/nodes.ts';
import { Rewriter } from '../ir/rewriter.ts';
import { some } from '../ir/walk.ts';

/** Both arms are computed if together they cost no more than this. */
const MOST_COST = 56;

const isAlike = (a: Value, b: Value): boolean =>
  a === b ||
  (a.kind === 'operation' &&
    b.kind === 'operation' &&
    a.op === b.op &&
    a.type === b.type &&
    a.args.every((one, n) => isAlike(one, b.args[n])));

/** The statements of a body, without a last jump to `end`, where it would go anyway. */
const within = (body: readonly Statement[], end: Label | undefined): readonly Statement[] => {
  const last = body.at(-1);
  return last?.kind === 'jump' && last.label === end ? body.slice(0, -1) : body;
};

/** A statement that only computes, branches, and ends each way with one store. */
type Tree =
  Store | { readonly first: readonly Statement[]; readonly condition: Value; readonly ways: readonly Tree[] };

function treeOf(statements: readonly Statement[], end?: Label): Tree | undefined {
  const body = within(statements, end);
  const [first, last] = [body.slice(0, -1), body.at(-1)];
  if (!last || !first.every(({ kind }) => kind === 'operation')) return undefined;
  const ways =
    last.kind === 'if'
      ? [treeOf(last.whenTrue, end), treeOf(last.whenFalse, end)]
      : last.kind === 'block' && last.label.parameters.length === 0
        ? [treeOf(last.body, last.label)]
        : [last.kind === 'store' ? last : undefined];
  return ways.every((one) => one !== undefined) ? { first, condition: last.args[0], ways } : undefined;
}

const storesOf = (tree: Tree): Store[] => ('ways' in tree ? tree.ways.flatMap(storesOf) : [tree]);

function mergeable(branch: Statement): Tree | undefined {
  let cost = 0;
  if (branch.kind !== 'if' && branch.kind !== 'block') return undefined;
  const tree = some([branch], (one) => (cost += costOf(one)) > MOST_COST) ? undefined : treeOf([branch]);
  const stores = tree ? storesOf(tree) : [];
  const isToOne = stores.every(
    ({ memory, args }) => memory === stores[0].memory && isAlike(args[0], stores[0].args[0]),
  );
  return isToOne ? tree : undefined;
}

class Stores extends Rewriter {
  private chosen(tree: Tree): Value {
    if (!('ways' in tree)) return this.value(tree.args[1]);
    this.body(tree.first);
    const values = tree.ways.map((one) => this.chosen(one));
    return values.length === 1
      ? values[0]
      : this.builder.op('select', [this.value(tree.condition), ...values]);
  }

  protected override statement(old: Statement): Value | void {
    const tree = mergeable(old);
    if (!tree) return super.statement(old);
    const [value, [{ memory, args }]] = [this.chosen(tree), storesOf(tree)];
    this.builder.store(memory, [this.value(args[0]), value]);
  }
}

export const mergeStores = (program: Program): Program =>
  some(program.body, (one) => !!mergeable(one)) ? new Stores(program).run() : program;
