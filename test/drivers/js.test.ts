import { readFileSync } from 'node:fs';
import { originalPositionFor, TraceMap } from '@jridgewell/trace-mapping';
import { afterEach, expect, test, vi } from 'vitest';
import { openJs } from '../../src/drivers/js/driver.ts';
import { emitJs } from '../../src/emit/js.ts';
import { layOut } from '../../src/emit/layout.ts';
import { HostScope } from '../../src/ir/host.ts';
import {
  type Input,
  label,
  type Memory,
  newId,
  type Operation,
  parameter,
  type Scalar,
  type Statement,
  type Update,
  type Value,
} from '../../src/ir/nodes.ts';
import type { Element, Type } from '../../src/ir/types.ts';

afterEach(() => void vi.unstubAllEnvs());

const host = new HostScope();
const base = (type: Type = 'number') => ({ id: newId(), type, lanes: 1 });
const fixed = (value: Scalar) => ({ ...base(), kind: 'constant' as const, value });
const input = (type: Type): Input => ({ ...base(type), kind: 'input', expression: host.constant(0) });
const op = (op: Operation['op'], args: Value[], type?: Type): Operation => ({
  ...base(type),
  kind: 'operation',
  op,
  args,
});
const give = (...args: Value[]): Statement => ({ kind: 'return', args, shape: { kind: 'scalar', at: 0 } });
const array = (name: string, element: Element, binding?: number): Memory => ({
  id: newId(),
  name,
  element,
  length: fixed(4),
  binding,
});

function build(body: Statement[], onLog = (): void => {}) {
  const program = { body, host, routines: new Map() };
  const layout = layOut(program);
  const artifact = layout.artifact(emitJs(program, layout));
  return { artifact, entry: openJs().load(artifact, onLog), exchange: new Float64Array(artifact.slots) };
}

test('loops carry their values all at once, and bigints are exact', () => {
  const [a, b, result] = [
    parameter('bigint', 'class'),
    parameter('bigint', '1 b\n*/'),
    parameter('bigint', 'Math'),
  ];
  const limit = input('bigint');
  const end = label([result]);
  const bound = op('mul', [limit, limit], 'bigint');
  const [small, sum] = [op('lt', [a, bound], 'bool'), op('add', [a, b], 'bigint')];
  const leave: Statement = {
    kind: 'if',
    args: [small],
    whenTrue: [],
    whenFalse: [{ kind: 'jump', label: end, args: [a] }],
  };
  const round: Statement[] = [small, leave, sum, { kind: 'next', args: [sum, a] }];
  const loop: Statement = { kind: 'loop', parameters: [a, b], args: [fixed(1n), fixed(0n)], body: round };
  const { entry, exchange } = build([
    bound,
    { kind: 'block', label: end, args: [], body: [loop] },
    give(result),
  ]);
  new BigInt64Array(exchange.buffer)[0] = -18_000_000_000n;
  expect([entry(exchange), entry.values]).toEqual([0, [354224848179261915075n]]);
});

test('an index must be whole and in range', () => {
  const index: Statement = {
    ...base(),
    kind: 'index',
    name: 'x',
    args: [input('number'), fixed(4), fixed(9)],
  };
  const { entry, exchange, artifact } = build([index, give(index)]);
  const run = (value: number) => [artifact.sites[entry(exchange.fill(value, 0, 1))].kind, entry.values];
  for (const bad of [-1, 4, 0.5, NaN, 2 ** 32]) expect(run(bad)).toEqual(['index', [bad, 4, 9]]);
  expect(run(-0)).toEqual(['return', [0]]);
});

test.each([false, true])('updates convert as the array does (atomic: %s)', (atomic) => {
  const memory = array('launch', 'u8', 0);
  const update = (op: Update['op'], ...args: number[]): Update => ({
    ...base(),
    kind: 'update',
    memory,
    op,
    atomic,
    args: args.map(fixed),
  });
  const updates = [
    update('add', 0, 250),
    update('exchange', 1, -1),
    update('compareExchange', 2, 10, 7),
    update('read', 2),
  ];
  const onLog = vi.fn();
  const log: Statement = { kind: 'log', args: [], shape: { kind: 'list', items: [] } };
  const { entry, exchange } = build([log, ...updates, give(...updates)], onLog);
  const bytes = new Uint8Array(4).fill(10);
  expect([entry(exchange, bytes), entry.values, [...bytes]]).toEqual([1, [10, 10, 10, 7], [4, 255, 7, 10]]);
  expect(onLog.mock.calls).toEqual([[0]]);
});

test('a source map leads to the line that the user wrote', () => {
  const double = (x: number): number => x * 2;
  const start = double.toString().indexOf('x * 2');
  const body = [{ ...give(), span: { fn: double, start, end: start + 5 } }];
  expect(build(body).artifact.code).toMatch(/sourceURL=isokernel:\/\/\/double.js\n$/);
  vi.stubEnv('ISOKERNEL_DEBUG', '1');
  const { code } = build(body).artifact;
  const map = new TraceMap(Buffer.from(code.split('base64,')[1], 'base64').toString());
  const line = code.split('\n').findIndex((text) => text.includes('return')) + 1;
  const place = originalPositionFor(map, { line, column: 2 });
  expect(readFileSync(new URL(place.source!), 'utf8').split('\n')[place.line! - 1].slice(place.column!)).toBe(
    'x * 2;',
  );
});
