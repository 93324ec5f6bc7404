/** The whole compiler, from a function and the arguments of one launch to an artifact. */
import type { Artifact } from '../device/artifact.ts';
import type { Target } from '../device/driver.ts';
import { emitJs } from '../emit/js.ts';
import { layOut } from '../emit/layout.ts';
import type { Memo } from '../frontend/host-values.ts';
import { lowerKernel } from '../frontend/lower.ts';
import { forgetConstants } from '../ir/constants.ts';
import type { HostExpression } from '../ir/host.ts';
import type { Program } from '../ir/nodes.ts';
import type { Signature } from '../ir/signature.ts';
import { isBig, type Precision } from '../ir/types.ts';
import { walk } from '../ir/walk.ts';
import { nameIterations } from '../passes/iterations.ts';
import { findReductions } from '../passes/reductions.ts';
import { simplify } from '../passes/simplify.ts';
import { makeWholesExact } from '../passes/wholes.ts';
import type { Callable } from '../reflect/locate.ts';

export type { Memo };

export interface CompileOptions {
  readonly precision?: Precision | undefined;
  readonly unchecked?: boolean | undefined;
}

/** One variant of a kernel: its code, and the launches that it is right for. */
export interface Compiled {
  readonly artifact: Artifact;
  readonly signature: Signature;
  readonly assumptions: readonly HostExpression[];
  /** What to put in each input slot. */
  readonly inputs: readonly { readonly expression: HostExpression; readonly big: boolean }[];
  readonly precision: Precision;
}

function precisionOf(program: Program): Precision {
  const touched = new Set<string>();
  walk(program.body, (statement) => 'memory' in statement && touched.add(statement.memory.element));
  return (touched.has('f32') || touched.has('f16')) && !touched.has('f64') ? 'f32' : 'f64';
}

export function compile(
  fn: Callable,
  args: readonly unknown[],
  target: Target,
  options: CompileOptions,
  memo: Memo,
): Compiled {
  forgetConstants();
  const { program: source, signature } = lowerKernel(fn, args, memo);
  const precision = options.precision ?? precisionOf(source);

  let program = simplify(simplify(source, 'none'), 'none');
  program = findReductions(program);
  program = simplify(program, 'logic');
  program = makeWholesExact(program);
  program = nameIterations(program);
  program = simplify(program, 'logic');

  const layout = layOut(program);
  if (target.language !== 'js') throw new Error('not yet');
  const code = emitJs(program, layout);
  return {
    artifact: layout.artifact(code),
    signature,
    assumptions: [...program.host.assumptions],
    inputs: layout.inputs.map(({ expression, type }) => ({ expression, big: isBig(type) })),
    precision,
  };
}
