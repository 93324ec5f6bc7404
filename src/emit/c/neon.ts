/** Arm's 128-bit vectors. */
import type { Machine } from '../../ir/machine.ts';
import type { Op } from '../../ir/ops.ts';
import { is64, isFloat, type Type } from '../../ir/types.ts';
import { Portable } from './portable.ts';

/** `fmin` and `fmax` treat NaN and zeros as JavaScript does. */
const FLOAT_INSTRUCTIONS: Partial<Record<Op, string>> = {
  sqrt: 'fsqrt', floor: 'frintm', ceil: 'frintp', trunc: 'frintz', roundEven: 'frintn', min: 'fmin', max: 'fmax', fma: 'fmla',
}; // prettier-ignore

export class Neon extends Portable {
  static override readonly machine: Machine = {
    ...Portable.machine,
    registers: 32,
    native: new Set(['fma']),
    alwaysFuses: true,
    wideConversions: true,
  };

  override any(masks: readonly string[]): string {
    return this.helpers.call(
      'any',
      'int',
      ['vi32'],
      'vi32 r; __asm__("umaxv %s0, %1.4s" : "=w"(r) : "w"(a)); return r[0] != 0;',
      [masks.join(' | ')],
    );
  }

  override operation(
    op: Op,
    type: Type,
    args: readonly string[],
    constants: readonly (number | undefined)[],
  ): string {
    const instruction = isFloat(type) && FLOAT_INSTRUCTIONS[op];
    if (!instruction) return super.operation(op, type, args, constants);
    const inputs = args.slice(0, 2).map((_, n) => `"w"(${'ab'[n]})`);
    const operands = [0, ...inputs.map((_, n) => n + 1)].map((n) => `%${n}.${is64(type) ? '2d' : '4s'}`);
    const [start, output] = op === 'fma' ? [' = c', '+w'] : ['', '=w'];
    const body = `v${type} r${start}; __asm__("${instruction} ${operands.join(', ')}" : "${output}"(r) : ${inputs.join(', ')}); return r;`;
    return this.helpers.call(
      `${op}_v${type}`,
      `v${type}`,
      args.map(() => `v${type}`),
      body,
      args,
    );
  }

  protected override convertRegister(from: Type, to: Type, value: string): string {
    if (from !== 'f32' || to !== 'i32') return super.convertRegister(from, to, value);
    const body =
      'vi32 r, ok = a < 0x1p31f; __asm__("fcvtzs %0.4s, %1.4s" : "=w"(r) : "w"(a)); return (r & ok) | (~ok & (-0x7fffffff - 1));';
    return this.helpers.call('vf32_to_vi32', 'vi32', ['vf32'], body, [value]);
  }
}
