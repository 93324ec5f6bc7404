/** Triangles, and a bounding volume hierarchy that the host builds as a tree of objects and kernels walk. */
import { array, f32, list, ref, sampledImage, struct, type Vec2, vec2, type Vec3, vec3 } from 'isokernel';

/** Nothing is hit beyond this. */
export const FAR = 1e9;
const LEAF_SIZE = 4;

export interface Ray {
  readonly from: Vec3;
  readonly along: Vec3;
}

/** `polish` is the share of light that it reflects as a mirror does. A texture takes the place of the colour. */
export class Material extends struct({ colour: vec3, texture: sampledImage, polish: f32 }) {
  colourAt(place: Vec2): Vec3 {
    if (!this.texture.valid) return this.colour;
    const { x, y, z } = this.texture.sample(place);
    return vec3(x, y, z);
  }
}

export class Triangle extends struct({
  corners: array(vec3, 3),
  normals: array(vec3, 3),
  places: array(vec2, 3),
  material: ref(() => Material),
}) {
  /** Where a ray meets its plane: the weights of the second and third corners, and the distance. */
  meet({ from, along }: Ray): Vec3 {
    const { corners } = this;
    const [first, second, start] = [
      corners[1].sub(corners[0]),
      corners[2].sub(corners[0]),
      from.sub(corners[0]),
    ];
    const [normal, swept] = [first.cross(second), start.cross(along)];
    return vec3(second.dot(swept), -first.dot(swept), start.dot(normal)).div(-along.dot(normal));
  }

  /** The distance along a ray to this triangle, or `FAR`. */
  distance(ray: Ray): number {
    const { x, y, z } = this.meet(ray);
    return x >= 0 && y >= 0 && x + y <= 1 && z > 0 ? z : FAR;
  }

  /** Where in its texture a ray hits. */
  place(ray: Ray): Vec2 {
    const { x, y } = this.meet(ray);
    const { places } = this;
    return places[0]
      .mul(1 - x - y)
      .add(places[1].mul(x))
      .add(places[2].mul(y));
  }

  /** The smoothed normal where a ray hits, on the ray's side. */
  normal(ray: Ray): Vec3 {
    const { x, y } = this.meet(ray);
    const { normals } = this;
    const normal = normals[0]
      .mul(1 - x - y)
      .add(normals[1].mul(x))
      .add(normals[2].mul(y))
      .normalize();
    return normal.dot(ray.along) > 0 ? normal.neg() : normal;
  }
}

/** A box of the hierarchy. A ray goes on to `inside` if it enters the box and to `after` if not, so it needs no stack. */
export class Box extends struct({
  least: vec3,
  most: vec3,
  inside: ref(() => Box),
  after: ref(() => Box),
  triangles: list(ref(() => Triangle)),
}) {
  /** Splits the triangles in half along the box's longest side. */
  static around(triangles: Triangle[], after: Box | null = null): Box {
    const corners = triangles.flatMap((triangle) => triangle.corners);
    const [least, most] = [corners.reduce((a, b) => a.min(b)), corners.reduce((a, b) => a.max(b))];
    if (triangles.length <= LEAF_SIZE) return new Box({ least, most, inside: after, after, triangles });
    const sides = most.sub(least).toArray();
    const axis = sides.indexOf(Math.max(...sides));
    const middle = ({ corners: [a, b, c] }: Triangle): number => a.at(axis) + b.at(axis) + c.at(axis);
    const sorted = triangles.toSorted((a, b) => middle(a) - middle(b));
    const half = sorted.length >> 1;
    const inside = Box.around(sorted.slice(0, half), Box.around(sorted.slice(half), after));
    return new Box({ least, most, inside, after });
  }

  /** The nearest triangle on a ray, or null, and its distance. */
  cast(ray: Ray): { triangle: Triangle | null; distance: number } {
    const slowness = ray.along.map((speed) => 1 / (Math.abs(speed) < 1e-12 ? 1e-12 : speed));
    let [triangle, distance]: [Triangle | null, number] = [null, FAR];
    for (let box = this as Box | null; box !== null;) {
      const [a, b] = [box.least.sub(ray.from).mul(slowness), box.most.sub(ray.from).mul(slowness)];
      if (Math.max(...a.min(b).toArray(), 0) > Math.min(...a.max(b).toArray(), distance)) {
        box = box.after;
        continue;
      }
      for (const candidate of box.triangles) {
        const reach = candidate!.distance(ray);
        if (reach < distance) [triangle, distance] = [candidate, reach];
      }
      box = box.inside;
    }
    return { triangle, distance };
  }
}
