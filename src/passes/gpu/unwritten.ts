/** Answers each `isUnwritten`, once it is known what one dispatch holds. */
import { constant } from '../../ir/constants.ts';
import { type Memory, type Program, rootOf, type Statement, type Value } from '../../ir/nodes.ts';
import { Rewriter } from '../../ir/rewriter.ts';
import { accessesIn, some } from '../../ir/walk.ts';

const isQuestion = (one: Statement): boolean => one.kind === 'operation' && one.op === 'isUnwritten';

/** The array of the launch that a value was loaded from. There is none if a store or another dispatch supplied it. */
function sourceOf(value: Value): Memory | undefined {
  if (value.kind === 'operation' && ['convert', 'reinterpret', 'extract'].includes(value.op))
    return sourceOf(value.args[0]);
  const memory = value.kind === 'load' ? rootOf(value.memory) : undefined;
  return memory?.binding === undefined ? undefined : memory;
}

class Answers extends Rewriter {
  private readonly accesses = accessesIn(this.program.body);

  protected override statement(old: Statement): Value | void {
    if (!isQuestion(old)) return super.statement(old);
    const memory = sourceOf(old.args[0]);
    const isUnwritten = !!memory && this.accesses.get(memory)!.every(({ kind }) => kind === 'load');
    return constant(Number(isUnwritten), 'i32');
  }
}

export const answerUnwritten = (program: Program): Program =>
  some(program.body, isQuestion) ? new Answers(program).run() : program;
