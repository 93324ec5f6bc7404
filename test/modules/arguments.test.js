/** What a module makes of each kind of argument and capture. The device matters little, so this is on `wasm`. */
import {
  CompileError,
  dense,
  f32,
  kernel,
  layout,
  list,
  mat2,
  openDevice,
  parallel,
  place,
  sampledImage,
  struct,
  vec2,
  vec3,
} from 'isokernel';
import { buildModule, inspectModule } from 'isokernel/aot';
import { matmul, scan, sum } from 'isokernel/ops';
import { loadModule } from 'isokernel/runtime';
import { describe, expect, test } from 'vitest';
import { saxpy } from './kernels.js';

const device = await openDevice('wasm');
const other = await openDevice('js');
const build = (contents) => buildModule({ targets: ['wasm:simd'], ...contents });
const load = async (contents, options) => loadModule(await build(contents), device, options);
const loadOne = async (...sample) => (await load({ kernels: { k: sample } })).kernels.k;
const floats = (...values) => Float32Array.from(values);

test('the `slice` of a Buffer is refused', async () => {
  const k = kernel((bytes) => bytes.slice(1, 3)[0]);
  await expect(loadOne(k, Buffer.alloc(4))).rejects.toThrow('Use `subarray`');
  expect(await (await loadOne(k, new Uint8Array(4)))(Uint8Array.of(1, 2, 3, 4))).toBe(2);
});

describe('a launch that the samples do not cover', () => {
  test('may have a large scalar beside whole data', async () => {
    const since = kernel((at, start, out) => {
      for (const i of parallel(at.length)) out[i] = at[i] - start;
    });
    const [k, out] = [await loadOne(since, Int32Array.of(3), 2, floats(0)), floats(0)];
    await k(Int32Array.of(1700000126), 1700000123, out);
    expect(out[0]).toBe(3);
  });

  test('may have any number of vectors in a list', async () => {
    const total = ({ lights }, weights) => {
      let sum = 0;
      for (const light of lights) sum += light.x * light.y * weights[0];
      return sum;
    };
    const k = await loadOne(kernel(total, { precision: 'f32' }), { lights: [vec2(1, 2), vec2(3, 4)] }, [0]);
    const lights = [];
    for (const expected of [2, 6, 12, 20]) {
      lights.push(vec2(lights.length + 1, 2));
      expect(await k({ lights }, [1])).toBe(expected);
    }
    lights[0] = vec2(0, 0);
    expect(k.sync({ lights }, [1])).toBe(18);
    await expect(k({ lights: [1, 2, 3] }, [1])).rejects.toThrow(TypeError);
  });

  test('keeps the f64 of such vectors, and what is written to their list', async () => {
    const [one, two] = [[vec2(0, 0)], [vec2(0, 0), vec2(2 ** 24 + 1, 0)]];
    const last = await loadOne((list) => list[list.length - 1].x, one);
    expect(await last(two)).toBe(2 ** 24 + 1);
    const spread = (list) => {
      if (list.length > 1) list[0] = list[1];
    };
    await (
      await loadOne(spread, one)
    )(two);
    expect(two[0]).toEqual(two[1]);
  });

  test('has a wrong type named', async () => {
    const k = await loadOne(saxpy, 1, floats(0), floats(0));
    await expect(k(1, new Float64Array(1), floats(0))).rejects.toThrow(
      /`x` must be a Float32Array or a device array of f32.*Float64Array/,
    );
    expect(() => k.sync(1n, floats(0), floats(0))).toThrow('`a` must be a number, but is 1n');
    expect(() => k.sync(1, floats(0))).toThrow('`y` must be');
    expect(() => k.sync(1, floats(0), floats(0), 2)).toThrow('takes 3 arguments, but got 4');
    expect(() => k.sync(1, other.array(f32, 1), floats(0))).toThrow('A launch runs on one device');
    const both = floats(1, 2, 3);
    expect(() => k.sync(1, both.subarray(1), both.subarray(0, 2))).toThrow(/overlap/);
    const freed = device.array(f32, 1);
    freed.free();
    expect(() => k.sync(1, freed, floats(0))).toThrow('freed');
  });

  test('is served by a second list of samples', async () => {
    const lists = [Float32Array, Float64Array].map((Type) => [saxpy, 1, new Type(1), new Type(1)]);
    const { kernels } = await load({ kernels: { k: lists } });
    const y = Float64Array.of(0.1);
    await kernels.k(1, Float64Array.of(0.2), y);
    expect(y[0]).toBe(0.1 + 0.2);
  });

  test('may give a local array any length up to the limit, which the module lists', async () => {
    const fn = (n) => {
      const [typed, plain] = [new Float32Array(n).fill(2), Array.from({ length: n }, (_, i) => i)];
      return typed.reduce((sum, one, i) => sum + one * plain[i], plain.length);
    };
    const bytes = await build({ kernels: { k: [fn, 4] } });
    expect(inspectModule(bytes).kernels[0].limits).toContain('n <= 65536');
    const { k } = (await loadModule(bytes, device)).kernels;
    for (const n of [4, 0, 5, 32, 33, 1025, 2000]) expect(await k(n)).toBe(n * n);
    for (const n of [-1, 65_537]) await expect(k(n)).rejects.toThrow(/requires:[^]+- n <= 65536/);
  });

  test('may leave out an argument that has a default', async () => {
    const k = await loadOne((a, b = 2) => a * b, 1, 1);
    expect([await k(3, 5), await k(3)]).toEqual([15, 6]);
  });

  test('may have one field twice, where the samples have two', async () => {
    const tree = layout(dense([1], place({ a: f32, b: f32 })));
    const fn = (from, to) => ((to[0] = from[0] + 1), from[0]);
    const [first, second, { a, b }] = [other.fields(tree), other.fields(tree), device.fields(tree)];
    const [together, apart] = [await loadOne(fn, first.a, first.b), await loadOne(fn, first.a, second.a)];
    expect([await together(a, a), await together(b, b), await apart(a, a)]).toEqual([1, 1, 2]);
  });

  test('may have an empty list where the sample has rows or objects', async () => {
    class Body extends struct({ mass: f32 }) {}
    const fn = (rows, bodies) => {
      let sum = 0;
      for (const row of rows) for (const one of row) sum += one;
      for (const [first] of rows) sum -= first - 1;
      for (const body of bodies) sum += body.mass;
      return sum;
    };
    const [rows, bodies] = [[[1, 2]], [new Body({ mass: 4 })]];
    const k = await loadOne(fn, rows, bodies);
    expect([await k([], bodies), await k(rows, []), await k([], [])]).toEqual([4, 3, 0]);
    await expect(k([1], [])).rejects.toThrow(TypeError);
  });

  test.each([() => floats(1), () => floats(), () => [1], () => [[1]], () => device.array(vec2, 1)])(
    'tells one array from two that it only compares: %s',
    async (make) => {
      const same = kernel((a, b) => a === b);
      const one = make();
      for (const k of [same.on(device), await loadOne(same, make(), make())])
        expect([await k(one, make()), await k(one, one), await k(make(), one)]).toEqual([false, true, false]);
    },
  );

  test('is right for every way to pass one array twice, whichever way the samples were', async () => {
    const fn = (a, b, c, d) => {
      for (let i = 1; i < a.length; i++) {
        a[i] += 2 * c[i - 1] + d[i];
        b[i] -= a[i] + d[i - 1];
      }
    };
    const one = floats(0);
    const k = await loadOne(fn, one, one, floats(0), one);
    for (let picks = 0; picks < 256; picks++) {
      const [expected, actual] = [fn, k.sync].map((run) => {
        const arrays = [0, 1, 2, 3].map((n) => floats(n, 1, n + 2, 5));
        run(...[0, 2, 4, 6].map((shift) => arrays[(picks >> shift) & 3]));
        return arrays;
      });
      expect(actual).toEqual(expected);
    }
    const few = await load({ kernels: { k: [saxpy, 1, floats(0), floats(0)] }, aliasings: 0 });
    expect(() => few.kernels.k.sync(1, one, one)).toThrow('separate arrays');
  });

  test('may have any bigint of 64 bits, and memory that is shared', async () => {
    const k = await loadOne(
      (n, x, counts) => void ((x[0] = n), Atomics.add(counts, 0, 1)),
      1n,
      new BigUint64Array(1),
      new Int32Array(1),
    );
    const [x, counts] = [new BigUint64Array(1), new Int32Array(new SharedArrayBuffer(4))];
    for (const n of [-5n, 2n ** 64n - 1n]) expect((k.sync(n, x, counts), x[0])).toBe(BigInt.asUintN(64, n));
    expect(counts[0]).toBe(2);
  });

  test('may have a list in place of a device array, with any number of rows', async () => {
    const trace = (rows) => {
      let sum = 0;
      for (const i of parallel(rows.length)) sum += rows[i][i];
      return sum;
    };
    const k = await loadOne(trace, [floats(1, 2), floats(3, 4)]);
    const rows = [floats(1, 0, 0), floats(0, 2, 0), floats(0, 0, 4)];
    expect([await k(rows), await k(device.from(rows))]).toEqual([7, 7]);
  });
});

test('a fast variant is still used after the general one has been', async () => {
  const k = await loadOne(saxpy, 1, floats(0), floats(0));
  // For each variant that is loaded, whether it checks its indices.
  const loads = [];
  const { load: original } = device.driver;
  device.driver.load = (artifact, ...rest) => (
    loads.push(artifact.sites.some(({ kind }) => kind === 'index')),
    original(artifact, ...rest)
  );
  await expect(k(1, floats(1, 2), floats(1))).rejects.toThrow('outside');
  await k(1, new Float32Array(999), new Float32Array(999));
  device.driver.load = original;
  expect(loads).toEqual([true, false]);
});

describe('objects', () => {
  class Spring {
    stiffness = 2;
    pull(x) {
      return this.stiffness * x;
    }
  }

  test('are checked by their class where its methods are built in', async () => {
    const contents = {
      kernels: { k: [(spring, x) => spring.pull(x), new Spring(), 1], twin: [() => new Spring()] },
    };
    const { kernels } = await load(contents);
    expect(await kernels.k(Object.assign(new Spring(), { stiffness: 5 }), 3)).toBe(15);
    const Renamed = class Slack extends Spring {};
    await expect(kernels.k(new Renamed(), 3)).rejects.toThrow('of class Spring');
    await expect(kernels.k(Object.assign(new Spring(), { pull: () => 0 }), 3)).rejects.toThrow(
      'the method of its class',
    );
    expect(await kernels.twin()).toStrictEqual({ stiffness: 2 });
    const told = await load(contents, { classes: { Spring: Renamed } });
    expect(await told.kernels.k(new Renamed(), 3)).toBe(6);
    expect(await told.kernels.twin()).toBeInstanceOf(Renamed);
  });

  test('need only their fields otherwise, and matrices come and go', async () => {
    const k = await loadOne(({ stiffness }, m) => m.mul(stiffness), { stiffness: 1 }, mat2(0, 0, 0, 0));
    expect(await k(new Spring(), mat2(1, 2, 3, 4))).toStrictEqual(mat2(2, 4, 6, 8));
  });

  test('that are structs must have their fields where the sample did', async () => {
    const make = (fields) => class extends struct(fields) {};
    const [Sample, Same, Swapped] = [
      { a: f32, b: f32 },
      { a: f32, b: f32 },
      { b: f32, a: f32 },
    ].map(make);
    const k = await loadOne(
      (from, to) => void (to[1].a = from[0].b),
      other.array(Sample, 2),
      other.array(Sample, 2),
    );
    const array = device.from([new Same({ b: 3 }), new Same()]);
    await k(array, array);
    expect((await array.read())[1].a).toBe(3);
    await expect(k(device.array(Swapped, 2), device.array(Swapped, 2))).rejects.toThrow(
      'the fields and the layout of the sample',
    );
  });

  test('may be a graph of lists, or a list that grows', async () => {
    class Face extends struct({ sides: list(f32) }) {}
    const fn = (faces, long) => {
      for (const i of parallel(faces.length))
        for (const side of faces[i].sides) if (side > 2) long.push(side);
    };
    const k = await loadOne(fn, other.array(Face, 1), other.list(f32, 1));
    const long = device.list(f32, 8);
    await k(device.from([new Face({ sides: [1, 3] }), new Face({ sides: [5, 2, 4] })]), long);
    expect((await long.read()).toSorted()).toEqual(floats(3, 4, 5));
  });
});

test('a table of handles has the kinds that a kernel copies to it, and none from other tables', async () => {
  const tableOn = (where, value, format = 'r32float') => {
    const image = where.image({ width: 1, format });
    image.write([value]);
    return where.from([image.sampled()]);
  };
  const { kernels } = await load({
    kernels: {
      copy: [(to, from) => void (to[0] = from[0]), other.array(sampledImage, 1), tableOn(other, 0)],
      first: [(table) => table[0].fetch(0).x, tableOn(other, 0)],
    },
  });
  const [table, bytes] = [device.array(sampledImage, 1), tableOn(device, 1, 'r8uint')];
  await kernels.copy(table, tableOn(device, 40));
  expect(await kernels.first(table)).toBe(40);
  await expect(kernels.first(bytes)).rejects.toThrow(/mixtures.* must be "\d+ bits32 float/);
});

test('a function that is passed is built in, and no other is taken for it', async () => {
  const apply = (f, x) => f(x);
  const times = (n) => (x) => n * x;
  const square = (x) => Math.abs(x) * x;
  const { kernels } = await load({ kernels: { closed: [apply, square, 1], open: [apply, times(2), 1] } });
  expect([
    await kernels.closed(square, 3),
    await kernels.closed(undefined, 4),
    await kernels.open(undefined, 5),
  ]).toEqual([9, 16, 10]);
  await expect(kernels.closed(Math.sin, 3)).rejects.toThrow('built in');
  await expect(kernels.open(times(3), 5)).rejects.toThrow('built in');
});

describe('captures', () => {
  test('are as they were at the build, and each load has its own arrays, which its kernels share', async () => {
    let gain = 2;
    const [table, counts, points] = [[10, 20], new Int32Array(2), other.from([vec2(1, 2)])];
    const bump = (at) => void (counts[at] += gain * table[at] + points[0].y);
    const bytes = await build({ kernels: { bump: [bump, 0], peek: [(at) => counts[at], 0] } });
    [gain, table[1]] = [0, 0];
    const [first, second] = [await loadModule(bytes, device), await loadModule(bytes, device)];
    await first.kernels.bump(1);
    first.arrays.points.write([vec2(0, 100)]);
    await first.kernels.bump(1);
    expect([
      await first.kernels.peek(1),
      first.arrays.counts[1],
      await second.kernels.peek(1),
      counts[1],
    ]).toEqual([182, 182, 0, 0]);
  });

  test('may be fields', async () => {
    const { time, heat } = other.fields(layout(place({ time: f32 }), dense(4, place({ heat: f32 }))));
    time.fill(3);
    const warm = () => {
      for (const i of parallel(heat.length)) heat[i] += time[0] * i;
    };
    const { kernels, arrays } = await load({ kernels: { warm: [warm] } });
    await kernels.warm();
    expect(await arrays.heat.read()).toEqual(floats(0, 3, 6, 9));
  });

  test('that a module cannot hold are refused', async () => {
    class Dot extends struct({ at: vec3 }) {}
    const dots = other.array(Dot, 1);
    await expect(build({ kernels: { k: [() => dots[0].at.x] } })).rejects.toThrow(CompileError);
    const whole = new Float32Array(4);
    const half = whole.subarray(2);
    await expect(build({ kernels: { a: [() => void whole[2]++], b: [() => half[0]] } })).rejects.toThrow(
      'share memory',
    );
  });
});

test('two fields of a tree may change places, and another layout is refused', async () => {
  const treeOf = (...groups) => layout(...groups.map((fields) => dense(3, place(fields))));
  const tree = treeOf({ a: f32, b: f32 });
  const samples = other.fields(tree);
  const { kernels, layouts } = await load({
    kernels: { k: [saxpy, 1, samples.a, samples.b] },
    layouts: { tree },
  });
  const { a, b } = device.fields(layouts.tree);
  a.fill(1);
  await kernels.k(2, a, b);
  await kernels.k(3, b, a);
  expect(await a.read()).toEqual(floats(7, 7, 7));
  const apart = device.fields(treeOf({ a: f32 }, { b: f32 }));
  await expect(kernels.k(1, apart.a, apart.b)).rejects.toThrow("the sample's layout");
});

describe('graphs', () => {
  test('that were recorded bring their arrays', async () => {
    const [x, y] = [other.from(floats(1, 2)), other.array(f32, 2)];
    const inner = other.graph(() => saxpy.enqueue(2, x, y));
    const step = other.graph(() => {
      inner.enqueue();
      void y.copyTo(x, { length: 1 });
    });
    const { graphs, arrays, kernels } = await load({ graphs: { step }, arrays: { y } });
    graphs.step.enqueue();
    graphs.step.enqueue();
    expect([await arrays.y.read(), await y.read(), kernels]).toEqual([floats(6, 8), floats(0, 0), {}]);
  });

  test('may hold views of their arrays, as operators make', async () => {
    const [x, out] = [other.from(floats(1, 2, 3, 4), { shape: [2, 2] }), other.array(f32, [2, 2])];
    const square = other.graph(() => matmul.enqueue(x, x, { out }));
    const { graphs, arrays } = await load({ graphs: { square }, arrays: { x, out } });
    arrays.x.write(floats(1, 0, 3, 2));
    graphs.square.enqueue();
    expect(await arrays.out.read()).toEqual(floats(1, 0, 9, 4));
  });

  test('may call operators on their parameters, which fixes the shapes of those', async () => {
    const weights = other.from(floats(1, 0, 0, 2), { shape: [2, 2] });
    const step = (x, { out, totals }) => {
      const product = matmul.enqueue(x, weights);
      saxpy.enqueue(1, totals, totals);
      scan.enqueue(totals, { out: totals });
      product.copyTo(out);
      sum.enqueue(totals).copyTo(out);
    };
    const [x, out] = [0, 1].map(() => other.array(f32, [3, 2]));
    const graphs = { step: [step, x, { out, totals: new Float32Array(4) }] };
    const bytes = await buildModule({ targets: ['js'], graphs, aliasings: 1 });
    const loaded = (await loadModule(bytes, other)).graphs.step;
    const totals = other.from(floats(1, 2, 3, 4));
    x.write(floats(1, 2, 3, 4, 5, 6));
    loaded.enqueue(x, { out, totals });
    expect([await out.read(), await totals.read()]).toEqual([
      floats(40, 4, 3, 8, 5, 12),
      floats(2, 6, 12, 20),
    ]);
    totals.resize(5);
    expect(() => loaded.enqueue(x, { out, totals })).toThrow('to be f32 [4], but it is f32 [5]');
    expect(() => loaded(other.array(f32, [2, 3]), { out, totals })).toThrow(
      'parameter 1 to be f32 [3, 2], but it is f32 [2, 3]',
    );
    expect(() => loaded(x, { out, totals: x.view({ shape: 4 }) })).toThrow(
      'to share memory just as the samples do',
    );
  });

  test('that are kept follow the fields that they take out of an argument', async () => {
    const step = [({ by, x }) => saxpy.enqueue(by, x, x), { by: 1, x: floats(0) }];
    const { graphs } = await loadModule(await buildModule({ targets: ['js'], graphs: { step } }), other);
    const [first, second] = [0, 1].map(() => other.from(floats(1)));
    const state = { by: 1, x: first };
    for (const change of [{}, { by: 4 }, { x: second }]) graphs.step.enqueue(Object.assign(state, change));
    expect([await first.read(), await second.read()]).toEqual([floats(10), floats(5)]);
  });

  test("read an object's fields at each replay, and can be part of another graph", async () => {
    const scale = kernel(({ by }, x) => void (x[0] *= by));
    const step = [({ settings, x }) => scale.enqueue(settings, x), { settings: { by: 1 }, x: floats(0) }];
    const { graphs } = await load({ graphs: { step } });
    const scene = { settings: { by: 2 }, x: device.from(floats(1)) };
    const outer = device.graph(() => graphs.step.enqueue(scene));
    outer.enqueue();
    scene.settings.by = 5;
    outer.enqueue();
    expect(await scene.x.read()).toEqual(floats(10));
    expect(() => graphs.step()).toThrow('takes (');
  });

  test('may only pass their parameters on', async () => {
    const graphOf = (fn) => build({ graphs: { step: [fn, 1, floats(0)] } });
    await expect(graphOf((a, x) => saxpy.enqueue(2 * a, x, x))).rejects.toThrow(
      'uses the value of its parameter 1',
    );
    await expect(graphOf((_, x) => saxpy.enqueue(x.length, x, x))).rejects.toThrow(
      'uses the value of its parameter 2',
    );
  });

  const launch = (a, x) => saxpy.enqueue(a, x, x);
  const helpers = { unlessFive: (x, a) => a === 5 || launch(a, x) };

  test.each([
    [(a, x) => a && launch(a, x), 'a && launch'],
    [(a, x) => launch(a === 5 ? 1 : 2, x), 'a === 5'],
    [(a, x) => [{ a }].forEach(({ a: on }) => launch(on ? 1 : 2, x)), 'on ? 1 : 2'],
    [(a, x) => launch(Number([5, 6].includes(a)), x), 'includes(a)'],
    [(...args) => launch(args[0] ?? 1, args[1]), 'args[0] ?? 1'],
    [(a, x) => helpers.unlessFive(x, a), 'a === 5'],
    [(a, x, y) => saxpy.enqueue(a, x, y), 'has 3 parameters, and 2 samples'],
  ])('cannot test their parameters: %s', (fn, message) =>
    expect(build({ graphs: { step: [fn, 1, floats(0)] } })).rejects.toThrow(message),
  );

  test('may test other things, and pass their parameters through variables and functions', async () => {
    // As esbuild keeps a function's name.
    const named = (inner) => inner;
    const fn = (x, y) => {
      const step = named((from, to, n) => saxpy.enqueue(n === 0 ? 2 : 1, from, to), 'step');
      [x, y] = [y, x].reverse();
      for (let n = 0; n < 2; n++) step(n ? y : x, n ? x : y, n);
      [x, y].forEach((one, n) => n === 1 && launch(1, one));
    };
    const { graphs } = await load({ graphs: { step: [fn, floats(0), floats(0)] } });
    const [x, y] = [device.from(floats(1)), device.from(floats(3))];
    graphs.step.enqueue(x, y);
    expect([await x.read(), await y.read()]).toEqual([floats(6), floats(10)]);
  });
});

test.each([
  [{ targets: [] }, 'needs a list of `targets`'],
  [{ targets: ['vulkan'] }, 'no target "vulkan"'],
  [{ targets: ['cpu:sse9'] }, 'no architecture `sse9`'],
  [{ targets: ['cuda:gfx90a'] }, 'not an architecture of `cuda`'],
  [{ kernel: {} }, 'no option `kernel`'],
  [{ kernels: { k: [saxpy, 1] } }, 'It has 3, and 1 samples'],
  [{ kernels: { k: 3 } }, '[kernel, ...sampleArguments]'],
  [{ layouts: { tree: place({ x: f32 }) } }, 'must be a tree'],
  [{ graphs: { step: {} } }, 'must be given as'],
])('`buildModule` refuses %j', (contents, message) => expect(build(contents)).rejects.toThrow(message));
