/** Follows paths of light backwards from the camera, until they reach the sky. */
import { type Device, type DeviceArray, kernel, parallel, random, u32, type Vec3, vec3 } from 'isokernel';
import { pixel } from '../shared/colour.ts';
import type { Box, Ray } from './geometry.ts';

const MOST_BOUNCES = 6;
/** A bounce starts this far off the surface, so that it does not hit the same place again. */
const CLEARANCE = 2e-3;
const EYE = vec3(1.5, 5, 12);
const FORWARD = vec3(0, 1.2, 0).sub(EYE).normalize();
const RIGHT = FORWARD.cross(vec3(0, 1, 0)).normalize();
const DOWN = FORWARD.cross(RIGHT);
const SUN = vec3(-0.55, 0.75, 0.35).normalize();
/** The sine of half the angle that the sun fills. */
const SUN_SIZE = 0.15;
/** What a white surface that faces the sun gives back. */
const SUNLIGHT = vec3(0.85, 0.76, 0.6);

const air = (along: Vec3): Vec3 => vec3(0.5, 0.54, 0.6).mix(vec3(0.14, 0.24, 0.45), Math.abs(along.y));
const sun = (along: Vec3): Vec3 => SUNLIGHT.mul(along.distance(SUN) < SUN_SIZE ? 1 / SUN_SIZE ** 2 : 0);

function onSphere(first: number, second: number): Vec3 {
  const [height, angle] = [2 * first - 1, 2 * Math.PI * second];
  const radius = Math.sqrt(1 - height * height);
  return vec3(radius * Math.cos(angle), height, radius * Math.sin(angle));
}

/** The light that arrives against a ray, by one random path. */
function radiance(world: Box, ray: Ray, draw: () => number): Vec3 {
  let [light, tint] = [vec3(), vec3(1)];
  // A matt surface aims a ray at the sun, which chance would seldom find. The rest of the path leaves the sun out,
  // which gives up caustics and their speckle.
  let countsSun = true;
  for (let bounce = 0; bounce < MOST_BOUNCES; bounce++) {
    const { triangle, distance } = world.cast(ray);
    if (triangle === null)
      return light.add(tint.mul(air(ray.along).add(countsSun ? sun(ray.along) : vec3())));
    const material = triangle.material!;
    const normal = triangle.normal(ray);
    const from = ray.from.add(ray.along.mul(distance)).add(normal.mul(CLEARANCE));
    const [mirrors, scatter] = [draw() < material.polish, onSphere(draw(), draw())];
    tint = tint.mul(material.colourAt(triangle.place(ray)));
    if (!mirrors) {
      countsSun = false;
      const along = SUN.add(scatter.mul(SUN_SIZE)).normalize();
      if (normal.dot(along) > 0 && world.cast({ from, along }).triangle === null)
        light = light.add(tint.mul(SUNLIGHT).mul(normal.dot(along)));
    }
    // A point on a sphere that rests on the surface is as likely as the cosine of its direction.
    ray = { from, along: mirrors ? ray.along.reflect(normal) : normal.mul(1.001).add(scatter).normalize() };
  }
  return light;
}

/** Adds one path to each pixel. */
const expose = kernel((roots: Box[], film: Vec3[][], sample: number) => {
  const [height, width] = [film.length, film[0].length];
  for (const [y, x] of parallel(height, width)) {
    let index = (y * width + x) << 5;
    const draw = (): number => random(sample, index++);
    const offset = RIGHT.mul(x + draw() - width / 2).add(DOWN.mul(y + draw() - height / 2));
    const along = FORWARD.add(offset.mul(0.58 / height)).normalize();
    film[y][x] = film[y][x].add(radiance(roots[0], { from: EYE, along }, draw));
  }
});

const develop = kernel((film: Vec3[][], samples: number, image: number[][]) => {
  for (const [y, x] of parallel(film.length, film[0].length))
    image[y][x] = pixel(film[y][x].div(samples).map((level) => level ** (1 / 2.2)));
});

export function camera(device: Device, world: Box, width: number, height: number) {
  const roots = device.from([world]);
  const film = device.array(vec3, [height, width]);
  const image = device.array(u32, [height, width]);
  let samples = 0;
  return {
    film,
    expose: (): void => expose.enqueue(roots, film, samples++),
    picture(): DeviceArray {
      develop.enqueue(film, samples, image);
      return image;
    },
  };
}
