import { mat2, mat3, mat4, parallel, random, vec2, vec3, vec4 } from 'isokernel';
import { dyadic, LARGE } from '../inputs.js';

const GRAVITY = vec3(0, -8, 0);

export const cases = {
  'particles bouncing off a floor, with vectors captured and passed': {
    fn: (positions, velocities, wind, dt) => {
      for (const i of parallel(positions.length / 3)) {
        let position = vec3.load(positions, 3 * i),
          velocity = vec3.load(velocities, 3 * i);
        for (let step = 0; step < 5; step++) {
          velocity = velocity.add(GRAVITY.add(wind).mul(dt));
          position = position.add(velocity.mul(dt));
          if (position.y < 0 && velocity.y < 0) velocity = velocity.reflect(vec3(0, 1, 0)).mul(0.5);
        }
        position.store(positions, 3 * i);
        velocity.store(velocities, 3 * i);
      }
    },
    args: () => [
      dyadic(Float32Array, 3 * 59, 0, 2, 8, 1),
      dyadic(Float32Array, 3 * 59, -4, 4, 8, 2),
      vec3(1, 0, -0.5),
      0.25,
    ],
    tol: 1e-6,
  },

  'colours picked from small palettes, first from their starts and then from anywhere': {
    fn: (few, more, picks, out) => {
      for (const i of parallel(picks.length)) {
        const [near, far] = [picks[i] % 5, picks[i] % (i < 32 ? 16 : i < 64 ? 17 : 60)];
        vec4
          .load(few, 4 * near)
          .sub(vec4.load(more, 4 * far))
          .store(out, 4 * i);
      }
    },
    args: () => [
      dyadic(Float32Array, 4 * 5, 0, 2, 8, 1),
      dyadic(Float32Array, 4 * 60, 0, 2, 8, 2),
      Int32Array.from({ length: 101 }, (_, n) => 7 * n),
      new Float32Array(4 * 101),
    ],
  },

  'the centre of mass, as a vector reduction and a vector result': {
    fn: (points, masses) => {
      let moment = vec3(0),
        mass = 0;
      for (const i of parallel(masses.length)) {
        moment = moment.add(vec3.load(points, 3 * i).mul(masses[i]));
        mass += masses[i];
      }
      return moment.div(mass);
    },
    args: () => [dyadic(Float32Array, 3 * LARGE, -1, 4, 4, 3), dyadic(Float32Array, LARGE, 1, 3, 1, 4)],
    tol: 1e-6,
  },

  'the nearest point, as an argmin with a vector for payload': {
    fn: (points, target) => {
      let least = Infinity,
        nearest = vec2(0);
      for (const i of parallel(points.length / 2)) {
        const point = vec2(points[2 * i], points[2 * i + 1]),
          squared = point.sub(target).lengthSquared();
        if (squared < least) {
          least = squared;
          nearest = point;
        }
      }
      return nearest;
    },
    args: () => [dyadic(Float32Array, 2 * LARGE, -20, 20, 1, 5), vec2(3.5, -7.5)],
  },

  'skinning with blended matrices, and a perspective divide': {
    fn: (vertices, bones, camera, screen) => {
      for (const v of parallel(vertices.length / 3)) {
        const weight = (v % 5) / 4;
        const skin = mat4
          .load(bones, 16 * (v % 3))
          .mul(weight)
          .add(mat4.load(bones, 48).mul(1 - weight));
        const { x, y, z } = vec3.load(vertices, 3 * v);
        const clip = camera.mul(skin).mul(vec4(x, y, z, 1));
        vec2(clip.x, clip.y)
          .div(1 + Math.abs(clip.w))
          .store(screen, 2 * v);
      }
    },
    args: () => [
      dyadic(Float32Array, 3 * 43, -2, 2, 8, 6),
      dyadic(Float32Array, 64, -1, 1, 4, 7),
      mat4.load(dyadic(Float32Array, 16, -1, 1, 4, 8)),
      new Float32Array(2 * 43),
    ],
    tol: 1e-6,
  },

  'triangle normals, metrics and power iteration': {
    fn: (corners, normals, stretch) => {
      for (const t of parallel(stretch.length)) {
        const a = vec3.load(corners, 9 * t),
          u = vec3.load(corners, 9 * t + 3).sub(a),
          v = vec3.load(corners, 9 * t + 6).sub(a);
        const normal = u.cross(v).normalize();
        normal.store(normals, 3 * t);
        const frame = mat3(u, v, normal),
          metric = mat2(u.dot(u), u.dot(v), u.dot(v), v.dot(v));
        let axis = vec2(1, 0.5);
        for (let step = 0; step < 4; step++) axis = metric.mul(axis).normalize();
        stretch[t] = axis.dot(metric.mul(axis)) / frame.mul(frame.transpose()).trace();
      }
    },
    args: () => [dyadic(Float64Array, 9 * 37, -2, 2, 64, 9), new Float64Array(3 * 37), new Float64Array(37)],
    tol: 1e-12,
    f64: true,
  },

  'random is bit-identical, for wide seeds and indices too': {
    fn: (seed, out) => {
      let low = 0;
      for (const i of parallel(out.length)) {
        out[i] = random(seed + (i & 1), i * 65537);
        if (random(7, i) < 0.25) low++;
      }
      return low;
    },
    args: () => [2 ** 40 + 3, new Float32Array(LARGE)],
  },

  'an Asian option by Monte Carlo': {
    fn: (seed, paths, volatility) => {
      let payoff = 0;
      for (const path of parallel(paths)) {
        let price = 100,
          mean = 0;
        for (let step = 0; step < 4; step++) {
          const draw = 2 * (path * 4 + step);
          const normal =
            Math.sqrt(-2 * Math.log(1 - random(seed, draw))) * Math.cos(2 * Math.PI * random(seed, draw + 1));
          price *= Math.exp(volatility * normal - volatility ** 2 / 2);
          mean += price / 4;
        }
        payoff += Math.max(mean - 100, 0);
      }
      return payoff / paths;
    },
    args: () => [2024, 100_001, 0.1],
    tol: 1e-11,
    f64: true,
  },
};
