/** A golden trefoil knot and three patterned rings, on a wooden floor. */
import { type Device, quat, type SampledImage, type Vec2, vec2, type Vec3, vec3 } from 'isokernel';
import { Box, Material, Triangle } from './geometry.ts';
import { boards, checks, spots, stripes, texture } from './textures.ts';

const UP = vec3(0, 1, 0);

/** A tube round a closed curve, which takes an angle. The curve never runs along `axis`. Its texture repeats so many times each way. */
function tube(
  curve: (angle: number) => Vec3,
  axis: Vec3,
  radius: number,
  segments: number,
  material: Material,
  repeats = vec2(1),
): Triangle[] {
  const sides = 16;
  const vertex = (i: number, j: number): { corner: Vec3; normal: Vec3; place: Vec2 } => {
    const angle = (2 * Math.PI * i) / segments;
    const tangent = curve(angle + 1e-4).sub(curve(angle - 1e-4));
    const normal = quat
      .fromAxisAngle(tangent, (2 * Math.PI * j) / sides)
      .rotate(tangent.cross(axis).normalize());
    return {
      corner: curve(angle).add(normal.mul(radius)),
      normal,
      place: vec2(i / segments, j / sides).mul(repeats),
    };
  };
  return Array.from({ length: segments * sides }, (_, n) => {
    const [i, j] = [Math.floor(n / sides), n % sides];
    return [vertex(i + 1, j), vertex(i, j + 1)].map((third) => {
      const three = [vertex(i, j), vertex(i + 1, j + 1), third];
      return new Triangle({
        corners: three.map(({ corner }) => corner),
        normals: three.map(({ normal }) => normal),
        places: three.map(({ place }) => place),
        material,
      });
    });
  }).flat();
}

function ring(centre: Vec3, pattern: SampledImage, repeats: Vec2): Triangle[] {
  const circle = (angle: number): Vec3 => centre.add(vec3(Math.cos(angle), 0, Math.sin(angle)).mul(0.9));
  return tube(circle, UP, centre.y, 48, new Material({ texture: pattern, polish: 0.05 }), repeats);
}

export function scene(device: Device): Box {
  const trefoil = (t: number): Vec3 =>
    vec3(Math.sin(t) + 2 * Math.sin(2 * t), 3.2 - Math.cos(t) + 2 * Math.cos(2 * t), Math.sin(3 * t))
      .mul(0.75)
      .add(vec3(0, -0.43, 0));
  const shapes = [
    ...tube(
      trefoil,
      vec3(0, 0, 1),
      0.42,
      192,
      new Material({ colour: vec3(0.95, 0.68, 0.28), polish: 0.85 }),
    ),
    ...ring(vec3(-3.3, 0.4, 1), texture(device, 128, 128, stripes), vec2(7, 1)),
    ...ring(vec3(3.4, 0.4, 0.4), texture(device, 64, 64, checks), vec2(10, 4)),
    ...ring(vec3(1.2, 0.3, 3), texture(device, 48, 48, spots), vec2(18, 6)),
  ];
  const corners = [vec3(-900, 0, -450), vec3(900, 0, -450), vec3(0, 0, 300)];
  const floor = new Triangle({
    corners,
    places: corners.map(({ x, z }) => vec2(2 * x + z, x - 2 * z).div(16)),
    normals: [UP, UP, UP],
    material: new Material({ texture: texture(device, 1024, 512, boards) }),
  });
  // The floor has a box of its own, or it would swell every box above it.
  return Box.around(shapes, Box.around([floor]));
}
