/** What holds of structs whatever the device: instances on the host, large graphs, and what is refused. */
import { inspect } from 'node:util';
import {
  array,
  CompileError,
  f32,
  f64,
  kernel,
  list,
  openDevice,
  parallel,
  quat,
  ref,
  struct,
} from 'isokernel';
import { u8, u16, vec2, vec3 } from 'isokernel';
import { afterAll, describe, expect, test } from 'vitest';
import {
  cells,
  faces,
  Heavy,
  Mixed,
  mixtures,
  Node,
  Particle,
  particles,
  ring,
  Span,
  times,
} from './types.js';

const device = await openDevice('js');
afterAll(() => device.close());

describe('on the host', () => {
  test('fields lie as C would have them', () => {
    class Inner extends struct({ a: u16, b: u8 }) {}
    class Outer extends struct({ tag: u8, pos: vec3, inner: array(Inner, 3), exact: f64, last: u8 }) {}
    expect(Outer.layout).toEqual({
      offsets: { tag: 0, pos: 4, inner: 16, exact: 32, last: 40 },
      stride: 48,
      alignment: 8,
    });
  });

  test('an instance looks plain, and converts whole fields as a typed array does', () => {
    const span = new Span({ low: 40000.7 });
    span.high -= 1.5;
    expect({ ...span }).toEqual({ low: -25536, high: -1 });
    expect(inspect(span)).toBe('Span { low: -25536, high: -1 }');
    const levels = [-1, 0.5, 1.5, 2.5, 2.51, 254.5, 300, NaN];
    expect(levels.map((level) => new Mixed({ level }).level)).toEqual([...Uint8ClampedArray.from(levels)]);
  });

  test('a clone has its own parts, and shares what is referred to', () => {
    const [[mixed], [node]] = [mixtures(1), ring(3)];
    const copy = mixed.clone();
    expect(copy).toStrictEqual(mixed);
    expect([copy.spans[0] === mixed.spans[0], copy.colour === mixed.colour]).toEqual([false, false]);
    expect(node.clone().next).toBe(node.next);
  });

  test.each([
    [() => new Particle({ mas: 1 }), '`Particle` has no field `mas`'],
    [() => new Mixed({ colour: [1] }), '`colour` holds 3 elements'],
    [() => struct({ x: Number }), 'The field `x` is not a type'],
    [() => struct({ clone: f32 }), 'cannot be named `clone`'],
    [() => ref(Node), 'ref(() => Node)'],
    [() => device.from([new Particle({ pos: vec2() })]), '`Particle.pos` holds vec3'],
    [() => device.from([new Particle(), new Heavy(1)]), 'cannot hold an object of class Heavy'],
    [() => device.from([new Node({ next: {} })]), '`Node.next` holds Node or null'],
    [() => device.from(new Uint8Array(16), { type: Node }), 'no form as raw bytes'],
    [() => device.array(Particle, 1, { layout: 'packed' }), "'aos' or 'soa'"],
    [() => device.array(Particle, 2 ** 30), 'too many'],
    [() => device.list(f32, 2).write([1, 2, 3]), 'capacity is 2'],
  ])('refuses %s', (attempt, message) => expect(attempt).toThrow(message));

  test('a chain of a million is uploaded, walked and rebuilt', async () => {
    class Link extends struct({ value: f32, next: ref(() => Link) }) {}
    let head = null;
    for (let n = 0; n < 1e6; n++) head = new Link({ value: 1, next: head });
    const sum = kernel((links) => {
      let total = 0;
      for (let link = links[0]; link; link = link.next) total += link.value;
      return total;
    });
    const chain = device.from([head]);
    expect([await sum(chain), sum.fn(await chain.read())]).toEqual([1e6, 1e6]);
  });

  test('lists nest, and stay shared', async () => {
    class Row extends struct({ cells: list(u8), turn: quat }) {}
    class Sheet extends struct({ rows: list(Row), jagged: list(list(f32)) }) {}
    const shared = [1, 2];
    const sheets = [new Sheet({ rows: times(2, () => new Row({ cells: shared })), jagged: [[], [0.5]] })];
    const [read] = await device.from(sheets).read();
    expect(read).toStrictEqual(sheets[0]);
    expect(read.rows[0].cells).toBe(read.rows[1].cells);
  });
});

test('object literals are uploaded as the class that is named', async () => {
  class Odd extends struct({ 'a"]; b': f32, at: vec3 }) {}
  const uploaded = device.from([{ 'a"]; b': 2, at: vec3(1, 2, 3) }], { type: Odd });
  expect(await uploaded.read()).toStrictEqual([new Odd({ 'a"]; b': 2, at: vec3(1, 2, 3) })]);
  expect(() => device.from([{ 'a"]; b': 2 }], { type: Odd })).toThrow(
    '`Odd.at` holds vec3, and cannot hold undefined',
  );
});

describe('in a kernel', () => {
  const launch = (fn, ...lists) => kernel(fn)(...lists.map((one) => device.from(one)));

  test.each([
    ['a swap', (ps) => void ([ps[0], ps[1]] = [ps[1], ps[0]])],
    ['a reversal', (ps) => void ps.reverse()],
    [
      'a view that a later round of a loop finds replaced',
      (ps) => {
        const first = ps[0];
        for (let i = 0; i < ps.length; i++) ps[i] = new Particle({ mass: first.mass + 1 });
      },
    ],
    [
      'a view that a parallel loop has replaced',
      (ps) => {
        const first = ps.length > 2 ? ps[0] : ps[1];
        for (const i of parallel(ps.length)) ps[i] = new Particle();
        return first.mass;
      },
    ],
    [
      'a change to an object that has been stored',
      (ps) => {
        const made = new Particle();
        for (let i = 0; i < ps.length; i++) [made.id, ps[i]] = [i, made];
      },
    ],
    [
      'a change to one of two places that JavaScript gives one object',
      (ps) => {
        ps[0] = ps[1];
        ps[0].mass = 5;
      },
    ],
    [
      'such a change in a later loop',
      (ps) => {
        for (const i of parallel(2)) ps[i] = ps[i + 2];
        for (const i of parallel(2)) ps[i].mass = 5;
      },
    ],
    [
      'such a change in a later round',
      (ps) => {
        for (let round = 0; round < ps.length; round++) {
          for (const i of parallel(2)) ps[i + 2].mass += ps[i].mass;
          for (const i of parallel(2)) ps[i] = ps[i + 2];
        }
      },
    ],
  ])('%s is refused with `.clone()` suggested', async (_, fn) => {
    const error = await launch(fn, particles(4)).catch((thrown) => thrown);
    expect(error).toBeInstanceOf(CompileError);
    expect(error.message).toContain('.clone()');
  });

  test.each([
    [
      'an insertion sort',
      (ps) => {
        for (let i = 1; i < ps.length; i++) {
          const key = ps[i].clone();
          let j = i;
          for (; j > 0 && ps[j - 1].mass > key.mass; j--) ps[j] = ps[j - 1];
          ps[j] = key;
        }
      },
    ],
    [
      'a view that is stored back, or replaced on another path',
      (ps) => {
        for (const i of parallel(ps.length)) {
          const p = ps[i];
          if (p.id === 1) {
            ps[i] = new Particle();
            continue;
          }
          if (p.id === 2) ps[i] = Particle.at(p.mass);
          else {
            p.mass++;
            ps[i] = p;
            p.id++;
          }
        }
      },
    ],
    [
      'the best element of a parallel loop',
      (ps) => {
        let [most, best] = [-1, ps[0]];
        for (const i of parallel(ps.length)) if (ps[i].mass > most) [most, best] = [ps[i].mass, ps[i]];
        best.id = 99;
        ps.forEach((p) => Object.assign(p, { mass: p.id + ps.findIndex((other) => other === best) }));
      },
    ],
  ])('%s is not', async (_, fn) => {
    const [expected, ps] = [particles(9), device.from(particles(9))];
    fn(expected);
    await kernel(fn)(ps);
    expect(await ps.read()).toEqual(expected);
  });

  test.each([
    [(ps) => void (ps[0].pos.x = 1), particles, 'immutable'],
    [(ps) => void (ps[0].mas = 1), particles, '`Particle` has no field `mas`'],
    [(ps) => void (ps[0] = new Particle({ mas: 1 })), particles, '`Particle` has no field `mas`'],
    [(ps) => void (ps[0].pos = vec2()), particles, '`ps.pos` holds vec3'],
    [(ps) => void (ps[0] = new Span()), particles, 'of class Span'],
    [(ps) => ps.push(ps[0]), particles, 'device.list'],
    [(ns) => void (ns[0].next = new Node()), ring, 'its own graph'],
    [(ns) => void (ns[0] = ns[1]), ring, 'cannot be replaced'],
    [(fs) => void (fs[0].numbers = [1]), faces, 'only to `[]`'],
  ])('refuses %s', (fn, make, message) => expect(launch(fn, make(4))).rejects.toThrow(message));

  test('a race names the field, and separate fields have none', async () => {
    const copy = (to) => (ps, grid) => {
      for (const i of parallel(ps.length)) ps[i][to] = ps[grid[i].count].mass + 1;
    };
    await launch(copy('id'), particles(4), cells(4));
    await expect(launch(copy('mass'), particles(4), cells(4))).rejects.toThrow('Race on `ps[0].mass`');
  });

  test('an instance is an argument like any object, and an empty array has no elements', async () => {
    const k = kernel((ps, p) => {
      for (const i of parallel(ps.length)) ps[i].step(p.id + p.momentum.x);
      return p.clone().id;
    }).on(device);
    expect([await k([], new Particle({ id: 3 })), await k(particles(2), new Particle({ id: 4 }))]).toEqual([
      3, 4,
    ]);
    await expect(k(Array(2).fill(new Particle()), new Particle())).rejects.toThrow(
      '`ps[0]` and `ps[1]` are one object',
    );
  });

  test('a reference to an element that `resize` dropped is a fault', async () => {
    const nodes = device.from(ring(4));
    nodes.resize(2);
    await expect(kernel((ns) => ns[1].next.id)(nodes)).rejects.toMatchObject({
      name: 'KernelError',
      array: 'ns',
    });
  });
});
