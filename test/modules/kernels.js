/** The kernels of the module tests. `make-fixture.js` builds from these, and `checks.js` runs both. */
import {
  active,
  dense,
  f32,
  kernel,
  layout,
  openDevice,
  parallel,
  place,
  pointer,
  struct,
  u32,
  vec2,
  vec3,
} from 'isokernel';

export const saxpy = kernel((a, x, y) => {
  for (const i of parallel(x.length)) y[i] += a * x[i];
});

const weights = Float32Array.of(1, 2, 4, 8);
const bias = 3;

/** Whole scalars, a captured table and number, a fault, a line, and a result with fields. */
export const gather = kernel(({ step, loud }, x) => {
  let sum = 0;
  for (const i of parallel(x.length)) sum += x[Math.floor(i * step) % x.length] * weights[i & 3];
  if (loud) console.log('sum', sum);
  if (step < 0) throw new Error(`The step is ${step}.`);
  return { sum: sum + bias, at: vec3(step, 0, 1) };
});

export class Particle extends struct({ pos: vec3, mass: f32, hits: u32 }) {
  push(by) {
    this.pos = this.pos.add(by.mul(1 / this.mass));
    this.hits++;
  }
}

export const push = kernel((particles, force) => {
  for (const i of parallel(particles.length)) particles[i].push(force);
});

export const LAYOUTS = {
  grid: layout(place({ total: f32 }), pointer([8, 8], dense([4, 4], place({ mass: f32 })))),
};

export const deposit = kernel((at, mass, total) => {
  for (const i of parallel(at.length)) mass[at[i] >> 5][at[i] & 31] += 1;
  for (const [y, x] of active(mass)) total[0] += mass[y][x] * x;
});

export const shade = kernel((one, table) => one.sample(vec2(0.5, 0.5)).x + table[0].sample(vec2(0.5, 0.5)).x);

export const fall = kernel((bodies, by) => {
  for (const i of parallel(bodies.length)) if (bodies[i].isFree) bodies[i].at.y -= by;
});

const device = await openDevice('js');
const fields = device.fields(LAYOUTS.grid);
const handle = device.image({ width: 1, height: 1, format: 'r32float' }).sampled();

const one = () => new Float32Array(1);

export const SAMPLES = {
  saxpy: [saxpy, 0, one(), one()],
  gather: [gather, { step: 1, loud: false }, one()],
  deposit: [deposit, new Int32Array(1), fields.mass, fields.total],
  shade: [shade, handle, device.from([handle])],
  fall: [fall, [{ isFree: true, at: { y: 1 } }], 1],
  push: [push, [new Particle({ mass: 1 })], vec3(0, 0, 0)],
};

export const GRAPHS = {
  twice: [
    (a, x, y) => {
      y.fill(1);
      saxpy.enqueue(a, x, y);
      y.copyTo(x);
      saxpy.enqueue(2, x, y);
    },
    1,
    one(),
    one(),
  ],
};
