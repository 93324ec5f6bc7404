/** What is known to be true at each statement, from the branches around and before it. */
import { isOp } from './constants.ts';
import type { Jump, Label, Statement, Value } from './nodes.ts';
import { bodiesOf, terminates } from './walk.ts';

export type Fact = readonly [condition: Value, truth: boolean];

/** A fact, linked to those that were already known. */
export interface Trail {
  readonly fact: Fact;
  readonly outer: Trail | undefined;
}

export class Conditions {
  private readonly trails = new Map<Statement, Trail | undefined>();
  private readonly blocks = new Map<Value, { label: Label; start: Trail | undefined }>();
  private readonly jumps = new Map<Label, Jump[]>();

  constructor(body: readonly Statement[]) {
    this.visit(body, undefined);
  }

  private visit(body: readonly Statement[], start: Trail | undefined): void {
    let trail = start;
    for (const statement of body) {
      this.trails.set(statement, trail);
      if (statement.kind === 'if') {
        const [whenTrue, whenFalse] = [true, false].map((truth): Trail => ({
          fact: [statement.args[0], truth],
          outer: trail,
        }));
        this.visit(statement.whenTrue, whenTrue);
        this.visit(statement.whenFalse, whenFalse);
        trail = terminates(statement.whenTrue)
          ? whenFalse
          : terminates(statement.whenFalse)
            ? whenTrue
            : trail;
        continue;
      }
      if (statement.kind === 'jump') this.jumps.get(statement.label)?.push(statement);
      else if (statement.kind === 'block') {
        this.jumps.set(statement.label, []);
        for (const one of statement.label.parameters)
          this.blocks.set(one, { label: statement.label, start: trail });
      }
      for (const inner of bodiesOf(statement)) this.visit(inner, trail);
    }
  }

  /** The simple facts that hold at a statement and were not yet known at `since`. */
  at(statement: Statement, since?: Trail): Fact[] {
    const facts: Fact[] = [];
    for (let trail = this.trails.get(statement); trail && trail !== since; trail = trail.outer)
      facts.push(...this.implied(...trail.fact));
    return facts;
  }

  /** The simple facts that follow from a condition, looking through `!`, `&&` and `||`. */
  implied(condition: Value, truth: boolean): Fact[] {
    if (condition.kind === 'constant') return [];
    if (isOp(condition, 'not')) return this.implied(condition.args[0], !truth);
    if (isOp(condition, truth ? 'both' : 'either'))
      return condition.args.flatMap((part) => this.implied(part, truth));
    const block = this.blocks.get(condition);
    if (!block) return [[condition, truth]];
    const position = block.label.parameters.findIndex((one) => one === condition);
    const possible = this.jumps
      .get(block.label)!
      .filter(({ args }) => args[position].kind !== 'constant' || args[position].value === truth);
    if (possible.length !== 1) return [[condition, truth]];
    return [...this.at(possible[0], block.start), ...this.implied(possible[0].args[position], truth)];
  }
}
