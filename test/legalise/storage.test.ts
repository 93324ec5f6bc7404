/** Arrays that become words, with threads that interleave at every access. */
import { describe, expect, test } from 'vitest';
import { constant, TRUE } from '../../src/ir/constants.ts';
import type { Gpu, ThreadProgram } from '../../src/ir/gpu.ts';
import type { Memory, Value } from '../../src/ir/nodes.ts';
import { ELEMENTS } from '../../src/ir/types.ts';
import { constructorOf } from '../../src/ir/views.ts';
import { accessesIn } from '../../src/ir/walk.ts';
import { legalise } from '../../src/passes/legalise/legalise.ts';
import { BARE, FULL, memoryOf, randomWholes, run, threads } from './simulator.ts';

const int = (value: number): Value => constant(value, 'i32');
const legal = (program: ThreadProgram, gpu: Gpu = BARE): ThreadProgram =>
  legalise(program, gpu, { goto: false });
const accessesOf = ({ body }: ThreadProgram): string[] =>
  [...accessesIn(body).values()]
    .flat()
    .map((one) => `${one.kind === 'update' ? one.op : one.kind} ${one.memory.element}`);

function filled({ element }: Memory, length: number): Int32Array {
  const [array, below] = [new (constructorOf(element))(length), randomWholes(length)];
  for (let at = 0; at < length; at++) array[at] = below(2 ** 32);
  return array as Int32Array;
}

describe.for(['i8', 'u8', 'i16', 'u16'] as const)('%s', (element) => {
  test('neighbours that different threads write lose nothing, and loads need no atomic', () => {
    const [from, to, wide] = [memoryOf(element, 64), memoryOf(element, 64), memoryOf('i32', 64)];
    const program = legal(
      threads([from, to, wide], (builder, at) => {
        const value = builder.load(from, [at]);
        builder.store(to, [builder.math('add', at, 1), builder.math('mul', value, 3)]);
        builder.store(wide, [at, value]);
      }),
    );
    const arrays = [filled(from, 64), filled(to, 64), new Int32Array(62)];
    const expected = arrays[1].slice();
    expected.set(
      Array.from(arrays[0].subarray(0, 62), (value) => value * 3),
      1,
    );
    run(program, 62, arrays);
    expect(arrays[1]).toEqual(expected);
    expect([...arrays[2]]).toEqual([...arrays[0].subarray(0, 62)]);
    expect(accessesOf(program).toSorted()).toEqual(['and u32', 'load u32', 'or u32', 'store i32']);
  });

  test.for([
    ['every GPU', FULL],
    ['words', BARE],
  ] as const)('updates on %s', ([, gpu]) => {
    for (const op of ['add', 'and', 'or', 'xor', 'exchange', 'compareExchange', 'read'] as const) {
      const [data, seen] = [memoryOf(element, 8), memoryOf('i32', 64)];
      const [actual, olds] = [filled(data, 8), new Int32Array(64)];
      const [expected, first] = [actual.slice(), actual[2] + 2 ** 16];
      const isContended = op !== 'exchange' && op !== 'compareExchange';
      const program = threads([data, seen], (builder, at) => {
        const operand = builder.math('mul', builder.math('add', at, 1), -1234567);
        const operands = op === 'read' ? [] : op === 'compareExchange' ? [int(first), operand] : [operand];
        builder.store(seen, [
          at,
          builder.update(data, op, [builder.math('rem', at, 7), ...operands], 'i32', true),
        ]);
      });
      const count = isContended ? 64 : 7;
      const befores = Array.from({ length: count }, (_, at) => {
        const operand = (at + 1) * -1234567;
        if (op === 'compareExchange') return Atomics.compareExchange(expected, at, first, operand);
        return Atomics[op === 'read' ? 'load' : op](expected, at % 7, operand);
      });
      run(legal(program, gpu), count, [actual, olds]);
      expect(actual, op).toEqual(expected);
      if (!isContended || op === 'read') expect([...olds.subarray(0, count)], op).toEqual(befores);
    }
  });

  test.for([
    ['its own', {}, 16384],
    ['spread over words', { space: 'group' }, 16384],
    ['packed for want of room', { space: 'group' }, 100],
  ] as const)("a thread's or a workgroup's array: %s", ([name, place, groupBytes]) => {
    const [local, out] = [memoryOf(element, 32, place), memoryOf('i32', 32)];
    const source = threads([out], (builder, at) => {
      if (!local.space) builder.emit({ kind: 'allocate', memory: local, bare: true, args: [] });
      builder.store(local, [at, builder.math('mul', at, 77777)]);
      builder.barrier();
      builder.store(out, [at, builder.load(local, [local.space ? builder.math('xor', at, 1) : at])]);
    });
    const [program, actual] = [legal(source, { ...BARE, groupBytes }), new Int32Array(32)];
    run(program, 32, [actual]);
    const expected = filled(local, 32).map((_, at) => (local.space ? at ^ 1 : at) * 77777);
    expect([...actual]).toEqual([...expected]);
    expect(accessesOf(program).includes('or u32')).toBe(name.startsWith('packed'));
  });
});

describe('a thread that fills a word stores it whole', () => {
  const pixels = memoryOf('u8', 64);
  const invert = (channels: number[]): ThreadProgram =>
    threads([pixels], (builder, at) => {
      for (const channel of channels) {
        const index = builder.math('add', builder.math('mul', at, 4), channel);
        builder.store(pixels, [index, builder.math('sub', 255, builder.load(pixels, [index]))]);
      }
    });
  const wide = threads([pixels], (builder, at) => {
    const index = builder.math('mul', at, 4);
    const lanes = builder.load(pixels, [index, constant(TRUE.value, 'bool', 4)], 'i32', 1);
    const values = [0, 1, 2, 3].map((n) => builder.op('extract', [lanes, int(n)], 'i32', { lanes: 1 }));
    builder.store(pixels, [index, ...values.map((one) => builder.math('sub', 255, one))], 1);
  });
  test.for([
    ['a channel at a time', invert([2, 0, 1, 3]), ['load', 'store']],
    ['at once', wide, ['load', 'store']],
    ['but not three of its bytes', invert([0, 1, 2]), ['load', 'and', 'or']],
    ['nor one that it reads back', invert([0, 1, 0, 2, 3]), ['load', 'and', 'or', 'load', 'and', 'or']],
  ] as const)('%s', ([, source, accesses]) => {
    const [actual, expected] = [filled(pixels, 64), filled(pixels, 64)];
    run(source, 16, [expected]);
    run(legal(source), 16, [actual]);
    expect(actual).toEqual(expected);
    expect(accessesOf(legal(source))).toEqual(accesses.map((one) => `${one} u32`));
  });
});

describe('accumulations', () => {
  const adding = (memory: Memory, term: number | bigint, seen?: Memory): ThreadProgram =>
    threads(seen ? [memory, seen] : [memory], (builder, at) => {
      const type = ELEMENTS[memory.element].register;
      const before = builder.update(
        memory,
        'add',
        [builder.math('and', at, 1), constant(term, type)],
        type,
        true,
      );
      if (seen) builder.store(seen, [at, before]);
    });

  test.for([
    ['f32', BARE, 'u32'],
    ['f32', FULL, 'f32'],
    ['f64', { ...BARE, int64: true, atomicSums: ['i64', 'u64'] }, 'u64'],
    ['f64', { ...BARE, int64: true, atomicSums: ['i64'] }, 'i64'],
  ] as const)('of %s lose nothing', ([element, gpu, held]) => {
    const [program, actual] = [
      legal(adding(memoryOf(element, 2), 0.25), gpu),
      new (constructorOf(element))(2),
    ];
    run(program, 200, [actual]);
    expect([actual[0], actual[1], program.buffers[0].element]).toEqual([25, 25, held]);
  });

  test.for([0xfedc_ba98n, -0x1_2345_6789n])('of %s carry between 32-bit atomics', (term) => {
    const actual = BigInt64Array.of(5n, -7n);
    run(legal(adding(memoryOf('i64', 2), term)), 200, [actual]);
    expect([...actual]).toEqual([5n + 100n * term, -7n + 100n * term]);
  });

  test('of u64 are made as i64 where only that has atomics, as in GLSL', () => {
    const [actual, term] = [BigUint64Array.of(5n, 2n ** 63n - 7n), 2n ** 62n + 3n];
    const program = legal(adding(memoryOf('u64', 2), term), { ...BARE, int64: true, atomicSums: ['i64'] });
    run(program, 200, [actual]);
    expect([...actual, ...accessesOf(program)]).toEqual([305n, 2n ** 63n + 293n, 'add i64']);
  });

  test('that would need a lock are never made a word at a time', () => {
    expect(() => legal(adding(memoryOf('f64', 2), 1))).toThrow(/no 64-bit atomics/);
    expect(() => legal(adding(memoryOf('i64', 2), 1n, memoryOf('i64', 9)))).toThrow(/no 64-bit atomics/);
  });
});
