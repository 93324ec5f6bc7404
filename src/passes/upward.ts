/**
 * Makes a loop that counts down count up, which is the one form that later passes know. The new counter is `-1 - k`,
 * which reverses the order of all 32-bit integers, and so cannot overflow.
 */
import { constant, isOp, numberOf } from '../ir/constants.ts';
import { exitsOf } from '../ir/counted.ts';
import { type Loop, parameter, type Program, type Statement, type Value } from '../ir/nodes.ts';
import { Rewriter } from '../ir/rewriter.ts';
import { definedIn, nextOf, some } from '../ir/walk.ts';

/** The position of the counter among the parameters, its step, and the test that it is above a bound. */
function descentOf(loop: Statement): [counter: number, step: number, test: Value & Statement] | undefined {
  if (loop.kind !== 'loop') return undefined;
  const branch = loop.body.find(({ kind }) => kind !== 'operation');
  const test = branch?.kind === 'if' && branch.whenTrue.length === 0 ? branch.args[0] : undefined;
  if (!test || !isOp(test, 'lt', 'le') || !loop.body.includes(test)) return undefined;
  const [bound, position] = test.args;
  const counter = loop.parameters.findIndex((one) => one === position);
  const next = nextOf(loop)[counter];
  const step =
    next?.type === 'i32' && isOp(next, 'add') && next.args[0] === position && numberOf(next.args[1]);
  const isCounted = step && step < 0 && exitsOf(loop.body).length === 1 && !definedIn([loop]).has(bound);
  return isCounted ? [counter, -step, test] : undefined;
}

class Upward extends Rewriter {
  private mirrored(value: Value): Value {
    const { host } = this.program;
    return value.kind === 'input'
      ? host.input(host.apply('sub', -1, value.expression), 'i32')
      : this.builder.op('sub', [constant(-1, 'i32'), value]);
  }

  protected override loop(old: Loop, args: Value[]): void {
    const { builder } = this;
    const descent = descentOf(old);
    if (!descent) return super.loop(old, args);
    const [counter, step, test] = descent;
    const [first, end] = [args[counter], this.value(test.args[0])].map((one) => this.mirrored(one));
    const rising = parameter('i32', 'rising');
    const parameters = this.declare(old.parameters).with(counter, rising);
    const body = builder.repeated(() => {
      this.values.set(old.parameters[counter], this.mirrored(rising));
      this.values.set(test, builder.op(isOp(test, 'lt') ? 'lt' : 'le', [rising, end]));
      this.body(old.body.slice(0, -1).filter((one) => one !== test));
      if (!builder.reachable) return;
      const next = this.args(old.body.at(-1)!).with(counter, builder.math('add', rising, step));
      builder.emit({ kind: 'next', args: next });
    });
    builder.emit({ ...old, args: args.with(counter, first), parameters, body });
  }
}

export const countUpward = (program: Program): Program =>
  some(program.body, (one) => !!descentOf(one)) ? new Upward(program).run() : program;
