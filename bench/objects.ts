/**
 * Kernels over arrays of structs against the same work on flat arrays: `'aos'` against one interleaved array, and
 * `'soa'` against an array for each field. Usage: `npm run bench:objects -- [DEVICE] [COUNT]`.
 */
import { deepStrictEqual } from 'node:assert';
import { type DeviceName, f32, i32, kernel, openDevice, parallel, ref, struct, vec2, vec3 } from 'isokernel';
import { race } from './race.ts';

const [name = 'cpu', size = '262144'] = process.argv.slice(2);
const [count, CELLS, ROUNDS] = [Number(size), 4096, 150];
const device = await openDevice(name as DeviceName);

class Particle extends struct({ pos: vec3, velocity: vec3, mass: f32 }) {
  step(dt: number): void {
    this.velocity = this.velocity.sub(this.pos.mul(dt / this.mass));
    this.pos = this.pos.add(this.velocity.mul(dt));
  }
}
class Cell extends struct({ mass: f32, momentum: vec2 }) {}
class Node extends struct({ trail: i32, blurred: i32, left: ref(() => Node), right: ref(() => Node) }) {}

type Floats = Float32Array;

const step = kernel((ps: Particle[], dt: number) => {
  for (const i of parallel(ps.length)) ps[i].step(dt);
});
const stepInterleaved = kernel((p: Floats, n: number, dt: number) => {
  for (const i of parallel(n)) {
    const pos = vec3.load(p, 7 * i);
    const velocity = vec3.load(p, 7 * i + 3).sub(pos.mul(dt / p[7 * i + 6]));
    velocity.store(p, 7 * i + 3);
    pos.add(velocity.mul(dt)).store(p, 7 * i);
  }
});
const stepSeparate = kernel((p: Floats[], dt: number) => {
  for (const i of parallel(p[0].length)) {
    const pull = dt / p[6][i];
    for (const axis of [0, 1, 2]) {
      const velocity = p[3 + axis][i] - p[axis][i] * pull;
      p[3 + axis][i] = velocity;
      p[axis][i] += velocity * dt;
    }
  }
});

const cellOf = (i: number): number => (Math.imul(i, 0x9e3779b1) >>> 20) & (CELLS - 1);

const scatter = kernel((ps: Particle[], cells: Cell[]) => {
  for (const i of parallel(ps.length)) {
    const [{ mass, velocity }, cell] = [ps[i], cells[cellOf(i)]];
    cell.mass += mass;
    cell.momentum = cell.momentum.add(vec2(velocity.x, velocity.y).mul(mass));
  }
});
const scatterInterleaved = kernel((p: Floats, n: number, cells: Floats) => {
  for (const i of parallel(n)) {
    const [mass, at] = [p[7 * i + 6], 3 * cellOf(i)];
    cells[at] += mass;
    cells[at + 1] += p[7 * i + 3] * mass;
    cells[at + 2] += p[7 * i + 4] * mass;
  }
});
const scatterSeparate = kernel((p: Floats[], cells: Floats[]) => {
  for (const i of parallel(p[0].length)) {
    const [mass, at] = [p[6][i], cellOf(i)];
    cells[0][at] += mass;
    cells[1][at] += p[3][i] * mass;
    cells[2][at] += p[4][i] * mass;
  }
});

const blur = kernel((nodes: Node[]) => {
  for (const i of parallel(nodes.length)) {
    const node = nodes[i];
    node.blurred = node.trail + node.left!.trail + node.right!.trail;
  }
});
const blurInterleaved = kernel((nodes: Int32Array, n: number) => {
  for (const i of parallel(n))
    nodes[4 * i + 1] = nodes[4 * i] + nodes[4 * nodes[4 * i + 2]] + nodes[4 * nodes[4 * i + 3]];
});
const blurSeparate = kernel(([trail, blurred, left, right]: Int32Array[]) => {
  for (const i of parallel(trail.length)) blurred[i] = trail[i] + trail[left[i]] + trail[right[i]];
});

const rowsOf = (length: number, make: (n: number) => number[]): number[][] =>
  Array.from({ length }, (_, n) => make(n));
const particleRows = rowsOf(count, (n) => [n % 8, 1, 2, n % 3, 2, 1, 2 ** (n % 3)]);
const cellRows = rowsOf(CELLS, () => [0, 0, 0]);
const nodeRows = rowsOf(count, (n) => [n % 5, 0, (n + count - 1) % count, (n + 512) % count]);

const particles = particleRows.map(
  (row) => new Particle({ pos: vec3.load(row), velocity: vec3.load(row, 3), mass: row[6] }),
);
const nodes = nodeRows.map(([trail]) => new Node({ trail }));
nodeRows.forEach(([, , left, right], n) =>
  Object.assign(nodes[n], { left: nodes[left], right: nodes[right] }),
);

const columnsOf = (rows: number[][]): number[][] => rows[0].map((_, field) => rows.map((row) => row[field]));
const interleaved = (rows: number[][]) => device.from(rows.flat(), { type: f32 });
const separate = (rows: number[][]) => columnsOf(rows).map((column) => device.from(column, { type: f32 }));

/** A launch, and one field of what it writes. */
interface Side {
  launch(): void;
  answer(): Promise<number[]>;
}

const every = (values: Iterable<number>, stride: number, offset: number): number[] =>
  [...values].filter((_, n) => n % stride === offset);

function onStructs(layout: 'aos' | 'soa'): Record<string, Side> {
  const [moving, still] = [0, 1].map(() => device.from(particles, { layout }));
  const [cells, graph] = [device.array(Cell, CELLS, { layout }), device.from(nodes, { layout })];
  return {
    step: {
      launch: () => step.enqueue(moving, 2 ** -6),
      answer: async () => (await moving.read()).map(({ pos }) => pos.x),
    },
    scatter: {
      launch: () => scatter.enqueue(still, cells),
      answer: async () => (await cells.read()).map(({ momentum }) => momentum.x),
    },
    blur: {
      launch: () => blur.enqueue(graph),
      answer: async () => (await graph.read()).map((node) => node.blurred),
    },
  };
}

function onInterleaved(): Record<string, Side> {
  const [moving, still, cells] = [particleRows, particleRows, cellRows].map(interleaved);
  const graph = device.from(nodeRows.flat(), { type: i32 });
  return {
    step: {
      launch: () => stepInterleaved.enqueue(moving, count, 2 ** -6),
      answer: async () => every(await moving.read(), 7, 0),
    },
    scatter: {
      launch: () => scatterInterleaved.enqueue(still, count, cells),
      answer: async () => every(await cells.read(), 3, 1),
    },
    blur: {
      launch: () => blurInterleaved.enqueue(graph, count),
      answer: async () => every(await graph.read(), 4, 1),
    },
  };
}

function onSeparate(): Record<string, Side> {
  const [moving, still, cells] = [particleRows, particleRows, cellRows].map(separate);
  const graph = columnsOf(nodeRows).map((column) => device.from(column, { type: i32 }));
  return {
    step: {
      launch: () => stepSeparate.enqueue(moving, 2 ** -6),
      answer: async () => [...(await moving[0].read())],
    },
    scatter: {
      launch: () => scatterSeparate.enqueue(still, cells),
      answer: async () => [...(await cells[1].read())],
    },
    blur: {
      launch: () => blurSeparate.enqueue(graph),
      answer: async () => [...(await graph[1].read())],
    },
  };
}

/** The best milliseconds a launch of each side, if they agree. */
async function compare(sides: readonly Side[]): Promise<number[]> {
  for (const side of sides) side.launch();
  deepStrictEqual(await sides[0].answer(), await sides[1].answer());
  return race(
    device,
    sides.map(({ launch }) => launch),
    ROUNDS,
  );
}

console.log(`${count} elements on ${device.description}\nkernel   layout  structs ms  flat ms  ratio`);
for (const [layout, flat] of [['aos', onInterleaved] as const, ['soa', onSeparate] as const]) {
  const [ours, theirs] = [onStructs(layout), flat()];
  for (const title of Object.keys(ours)) {
    const [a, b] = await compare([ours[title], theirs[title]]);
    const figures = [a.toFixed(3).padStart(14), b.toFixed(3).padStart(8), (a / b).toFixed(2).padStart(6)];
    console.log(title.padEnd(8), layout, ...figures);
  }
}
await device.close();
