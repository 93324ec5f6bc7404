/**
 * The surface, as objects. Each face has a flat chart whose unit squares are the cells of the map. The host calls these
 * methods to lay the map out, and the kernels call the same ones to move particles and to draw.
 */
import { array, f32, i32, list, mat3, ref, struct, u8, type Vec2, vec2, type Vec3, vec3 } from 'isokernel';

/** A walk that is caught at a vertex stops after this many edges. */
const MOST_FOLDS = 1024;
/** A walk that approaches a side more slowly than this runs along it. */
const PARALLEL = 1e-6;
/** The claim on a node that nobody has asked for. */
export const UNCLAIMED = 2 ** 31 - 1;

/** `v`, turned by the angle whose cosine and sine are `turn`. */
export const rotated = (v: Vec2, turn: Vec2): Vec2 =>
  vec2(v.x * turn.x - v.y * turn.y, v.x * turn.y + v.y * turn.x);

export const direction = (angle: number): Vec2 => vec2(Math.cos(angle), Math.sin(angle));

/** The item of a list that covers a coordinate, where item 0 starts at `first`. `| 0` keeps the arithmetic in 32 bits. */
const itemAt = <Item>(items: Item[], first: number, coordinate: number): Item =>
  items[Math.min(Math.max(((Math.floor(coordinate) | 0) - first) | 0, 0), items.length - 1)];

/** A side of a face. `turn` and then `shift` carry the face's chart onto that of the face `beyond`. */
export class Side extends struct({
  normal: vec2,
  offset: f32,
  beyond: ref(() => Face),
  turn: vec2,
  shift: vec2,
}) {
  /** How far a point is past this side. */
  overshoot(point: Vec2): number {
    return this.normal.dot(point) - this.offset;
  }

  fold(point: Vec2): Vec2 {
    return rotated(point, this.turn).add(this.shift);
  }
}

/** The cells that a face touches in one row of its chart, from column `first` on. Each names the node that serves it. */
export class Row extends struct({ first: i32, cells: list(ref(() => MapNode)) }) {}

/** A triangle. `origin`, `right` and `up` place its chart in space. */
export class Face extends struct({
  sides: array(Side, 3),
  firstRow: i32,
  rows: list(Row),
  origin: vec3,
  right: vec3,
  up: vec3,
}) {
  /** How far a point is past the sides. It is negative inside. */
  overshoot(point: Vec2): number {
    const { sides } = this;
    return Math.max(sides[0].overshoot(point), sides[1].overshoot(point), sides[2].overshoot(point));
  }

  /** The node that serves a point of this face. */
  nodeAt(point: Vec2): MapNode {
    const row = itemAt(this.rows, this.firstRow, point.y);
    return itemAt(row.cells, row.first, point.x)!;
  }

  inSpace(point: Vec2): Vec3 {
    return this.origin.add(this.right.mul(point.x)).add(this.up.mul(point.y));
  }

  /** Where a ray meets the plane of this face: the point of the chart, and the distance as `z`. */
  meet(from: Vec3, along: Vec3): Vec3 {
    return mat3(this.right, this.up, along.neg()).transpose().solve(from.sub(this.origin));
  }
}

/** A place on the surface, and a heading of length 1. */
export class Pose extends struct({ face: ref(() => Face), point: vec2, heading: vec2 }) {
  get node(): MapNode {
    return this.face!.nodeAt(this.point);
  }

  turned(turn: Vec2): Pose {
    return new Pose({ face: this.face, point: this.point, heading: rotated(this.heading, turn) });
  }

  /** Goes straight ahead. What leaves a face folds over the edge, and keeps its length. */
  advanced(distance: number): Pose {
    let face = this.face!;
    let heading = this.heading;
    let point = this.point.add(heading.mul(distance));
    const mayLeave = face.overshoot(this.point) > -distance;
    for (let folds = 0; mayLeave; folds++) {
      // The side that is crossed first leaves the most of the way still to go.
      let [exit, left] = [-1, 0];
      for (const k of [0, 1, 2]) {
        const side = face.sides[k];
        const [past, approach] = [side.overshoot(point), side.normal.dot(heading)];
        if (approach > PARALLEL && past > left * approach) [exit, left] = [k, past / approach];
      }
      if (exit < 0) break;
      if (folds === MOST_FOLDS) {
        point = point.sub(heading.mul(Math.min(left, distance)));
        break;
      }
      const side = face.sides[exit];
      point = side.fold(point);
      heading = rotated(heading, side.turn);
      face = side.beyond!;
    }
    return new Pose({ face, point, heading });
  }
}

/** A node of the map. Its four directions count anticlockwise from the x axis of its face's chart. */
export class MapNode extends struct({
  index: i32,
  face: ref(() => Face),
  point: vec2,
  neighbours: array(
    ref(() => MapNode),
    4,
  ),
  /** For each direction, the neighbour's direction that goes straight on. They differ where charts do not line up. */
  onward: array(u8, 4),
  /** For each direction, the node one step that way and one to the left. */
  diagonals: array(
    ref(() => MapNode),
    4,
  ),
  trail: f32,
  /** The trail after this step's diffusion, which is what particles sense. */
  scent: f32,
  /** 0 or 1. */
  particles: u8,
  /** The lowest ticket that has asked for this node since it was last empty. */
  claim: i32,
  /** While the list of particles is rebuilt: the place of this node's particle in the old one. */
  resident: i32,
}) {
  facing(heading: Vec2): Pose {
    return new Pose({ face: this.face, point: this.point, heading });
  }

  /** The mean trail in the 3 by 3 window. */
  meanTrail(): number {
    let sum = this.trail;
    for (const k of [0, 1, 2, 3]) sum += this.neighbours[k]!.trail + this.diagonals[k]!.trail;
    return sum / 9;
  }

  /** The particles on the `length` nodes that follow this one in a direction. */
  particlesAlong(way: number, length: number): number {
    let [node, count] = [this as MapNode, 0];
    for (let n = 0; n < length; n++) {
      [node, way] = [node.neighbours[way]!, node.onward[way]];
      count = (count + node.particles) | 0;
    }
    return count;
  }

  /** The particles in the window that is `width` nodes across: four arms, each with the quarter on its left. */
  crowd(width: number): number {
    const reach = width >> 1;
    let count = this.particles;
    for (let arm = 0; arm < 4; arm++) {
      let [node, way] = [this as MapNode, arm];
      for (let n = 0; n < reach; n++) {
        [node, way] = [node.neighbours[way]!, node.onward[way]];
        count = (count + node.particles + node.particlesAlong((way + 1) & 3, reach)) | 0;
      }
    }
    return count;
  }

  vacate(): void {
    this.particles = 0;
    this.claim = UNCLAIMED;
  }
}
