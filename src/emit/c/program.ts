/** Prints vector-level IR as one C file, in the vector extensions of GCC and Clang. It includes no header. */
import { OUT_OF_MEMORY } from '../../device/artifact.ts';
import type { VectorLevel } from '../../device/driver.ts';
import { BIND_SYMBOL, ENTRY_SYMBOL, NATIVE_ABI } from '../../device/native-abi.ts';
import type { Machine } from '../../ir/machine.ts';
import type { Program, Routine } from '../../ir/nodes.ts';
import type { Layout } from '../layout.ts';
import { Avx2 } from './avx2.ts';
import { Avx512 } from './avx512.ts';
import { FunctionPrinter, routineName, type Unit } from './functions.ts';
import { Neon } from './neon.ts';
import { Portable } from './portable.ts';
import { Helpers, SCALAR_TYPES, scalarType, storageType } from './scalars.ts';

const INSTRUCTION_SETS: Record<VectorLevel, typeof Portable> = {
  avx512: Avx512,
  avx2: Avx2,
  neon: Neon,
  portable: Portable,
};

export const machineOf = (level: VectorLevel): Machine => INSTRUCTION_SETS[level].machine;

const COMMON = `${SCALAR_TYPES}
#define INLINE static inline __attribute__((always_inline))
#define LIKELY(x) __builtin_expect(!!(x), 1)
#define UNLIKELY(x) __builtin_expect(!!(x), 0)
#define UNROLL _Pragma("GCC unroll 8")
#ifdef __clang__
#define RARE static __attribute__((noinline, cold))
#else
#define RARE static __attribute__((noinline, cold, optimize("O0")))
#endif
#ifndef __has_builtin
#define __has_builtin(name) 0
#endif
${NATIVE_ABI}
static iso_runner iso_run;
static iso_logger iso_log;
static iso_interrupts iso_calm;
static const volatile iso_interrupts *iso_heard = &iso_calm;
void ${BIND_SYMBOL}(iso_runner run, iso_logger log, const iso_interrupts *heard) {
  iso_run = run, iso_log = log;
  if (heard) iso_heard = heard;
}
`;

function printRoutine(unit: Unit, name: string, { parameters, body }: Routine): void {
  const printer = new FunctionPrinter(unit, true);
  for (const one of parameters) printer.bind(one, [printer.fresh('x')]);
  printer.body(body);
  const list = parameters.map((one) => `f64 ${printer.scalar(one)}`).join(', ');
  unit.functions.push(`RARE f64 ${routineName(name)}(${list}) {\n${printer.lines.join('\n')}\n}`);
}

function printEntry(unit: Unit, { body }: Program): void {
  const { memories, inputs } = unit.layout;
  const printer = new FunctionPrinter(unit);
  for (const memory of memories) printer.bind(memory, [printer.fresh(memory.name)]);
  printer.line(`double *const out = exchange + ${inputs.length};`);
  inputs.forEach((input, slot) => {
    printer.bind(input, [printer.fresh('input')]);
    printer.line(
      `const ${scalarType(input.type)} ${printer.scalar(input)} = ${typeof input.expression.sample === 'bigint' ? '((i64 *)exchange)' : 'exchange'}[${slot}];`,
    );
  });
  if (unit.layout.endless) printer.line('const unsigned born = iso_heard->presses;');
  const scratch = printer.reserve(body);
  printer.body(body);
  const list = [
    'double *exchange',
    ...memories.map((memory) => `${storageType(memory.element)} *${printer.scalar(memory)}`),
  ].join(', ');
  const code = `{\n${printer.lines.join('\n')}\n}`;
  if (scratch === 0) return void unit.functions.push(`int ${ENTRY_SYMBOL}(${list}) ${code}`);
  unit.functions.push(`static int kernel(char *scratch, ${list}) ${code}

int ${ENTRY_SYMBOL}(${list}) {
  char *const scratch = __builtin_malloc(${scratch});
  const int status = scratch ? kernel(${['scratch', 'exchange', ...memories.map((memory) => printer.scalar(memory))].join(', ')}) : ${OUT_OF_MEMORY};
  __builtin_free(scratch);
  return status;
}`);
}

export function emitC(program: Program, layout: Layout, level: VectorLevel): string {
  const helpers = new Helpers();
  const unit: Unit = { set: new INSTRUCTION_SETS[level](helpers), helpers, layout, functions: [] };
  for (const [name, routine] of program.routines) printRoutine(unit, name, routine);
  printEntry(unit, program);
  return `${[COMMON, unit.set.prelude(), helpers, ...unit.functions].join('\n\n')}\n`;
}
