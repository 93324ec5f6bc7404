import { f32, kernel, parallel, struct, u32, vec2, vec4 } from 'isokernel';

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

/** Each texel becomes one minus itself. */
export const negate = kernel((image) => {
  for (const [y, x] of parallel(image.height, image.width))
    image.store(x, y, vec4(1, 1, 1, 1).sub(image.fetch(x, y)));
});

export const mirror = kernel((from, to) => {
  for (const [y, x] of parallel(to.height, to.width)) to.store(x, y, from.fetch(to.width - 1 - x, y));
});

export const pick = kernel((table, out) => {
  for (const i of parallel(out.length)) out[i] = table[i].sample(vec2(1, 1.5)).x;
});

export const ramp = (length, Kind = Float32Array) => Kind.from({ length }, (_, n) => n + 1);
