import { f32, kernel, parallel, struct, u32 } from 'isokernel';

export const scale = kernel((by, from, to) => {
  for (const i of parallel(to.length)) to[i] = by * from[i];
});

export const invert = kernel((bytes) => {
  for (const i of parallel(bytes.length)) bytes[i] = 255 - bytes[i];
});

export class Body extends struct({ mass: f32, speed: f32, id: u32 }) {}

export const push = kernel((bodies) => {
  for (const i of parallel(bodies.length)) bodies[i].speed += bodies[i].mass;
});

export const ramp = (length, Kind = Float32Array) => Kind.from({ length }, (_, n) => n + 1);
