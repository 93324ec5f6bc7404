/**
 * Jeff Jones's model of Physarum transport networks, on a surface. Nothing depends on the order of the particles: each
 * draws its random numbers by its node, and of those that want one empty node the lowest ticket gets it.
 */
import { bool, type Device, kernel, parallel, random, ref, struct, u32, type Vec2, vec2 } from 'isokernel';
import { direction, MapNode, Pose } from './geometry.ts';
import type { Settings } from './settings.ts';
import type { Surface } from './surface.ts';

const DEGREE = Math.PI / 180;
const [BIRTHS, DEATHS] = [0, 1];
/** The `resident` of a node whose particle has just been born. */
const NEWBORN = -1;

const anyWay = (chance: number): Vec2 => direction(2 * Math.PI * chance);

export class Particle extends struct({
  pose: Pose,
  node: ref(() => MapNode),
  /** Where it means to move. */
  goal: Pose,
  /** The node that it has asked for, to move to or for its child. */
  wanted: ref(() => MapNode),
  dying: bool,
}) {
  /** Random number `n`, from 0 to 2, of this particle in the step that has the seed `round`. */
  draw(round: number, n: number): number {
    return random(round, (this.node!.index << 2) | n);
  }

  /** No two particles have the same, and the order changes with each step. */
  ticket(round: number): number {
    return this.node!.index ^ round;
  }

  ask(node: MapNode, round: number): void {
    if (node.particles > 0) return;
    this.wanted = node;
    node.claim = Math.min(node.claim, this.ticket(round));
  }

  isGranted(round: number): boolean {
    return this.wanted !== null && this.wanted.claim === this.ticket(round);
  }

  /** Turns toward the stronger side, or either way if both are stronger than the front. */
  steered(settings: Settings, round: number): Pose {
    const { pose } = this;
    const sensor = direction(settings.sensorAngle * DEGREE);
    const sense = (from: Pose): number => from.advanced(settings.sensorDistance).node.scent;
    const [left, front, right] = [
      sense(pose.turned(sensor)),
      sense(pose),
      sense(pose.turned(sensor.mul(vec2(1, -1)))),
    ];
    let side = Math.sign(left - right);
    if (front > left && front > right) side = 0;
    else if (front < left && front < right) side = this.draw(round, 0) < 0.5 ? 1 : -1;
    const turn = direction(settings.turnAngle * DEGREE);
    // Rounding would change the length of the heading, step by step.
    return pose.turned(vec2(side === 0 ? 1 : turn.x, side * turn.y).div(pose.heading.length()));
  }
}

const enlist = kernel((founders: Particle[], particles: Particle[]) => {
  for (const i of parallel(founders.length)) particles.push(founders[i]);
});

const diffuse = kernel((nodes: MapNode[], sites: Int32Array, { food, retention }: Settings) => {
  for (const i of parallel(sites.length)) nodes[sites[i]].trail += food;
  for (const i of parallel(nodes.length)) nodes[i].scent = retention * nodes[i].meanTrail();
  for (const i of parallel(nodes.length)) nodes[i].trail = nodes[i].scent;
});

const move = kernel((particles: Particle[], settings: Settings, round: number) => {
  for (const i of parallel(particles.length)) {
    const particle = particles[i];
    const goal = particle.steered(settings, round).advanced(settings.speed);
    const { node } = goal;
    particle.goal = goal;
    particle.wanted = node === particle.node ? node : null;
    particle.ask(node, round);
  }
  for (const i of parallel(particles.length)) {
    const particle = particles[i];
    const [from, to] = [particle.node!, particle.wanted!];
    if (to !== from && !particle.isGranted(round)) {
      particle.pose.heading = anyWay(particle.draw(round, 1));
      continue;
    }
    if (to !== from) {
      from.vacate();
      to.particles = 1;
    }
    to.trail = to.scent + settings.deposit;
    particle.node = to;
    particle.pose = particle.goal.clone();
  }
});

/** Fills `next` with the survivors and their children, by node, so that the lanes of a vector work on one patch of the map. */
const renew = kernel(
  (
    nodes: MapNode[],
    particles: Particle[],
    next: Particle[],
    tally: Uint32Array,
    settings: Settings,
    round: number,
  ) => {
    next.length = 0;
    for (const i of parallel(particles.length)) {
      const particle = particles[i];
      const node = particle.node!;
      particle.wanted = null;
      particle.dying = false;
      if (node.crowd(settings.divisionWindow) <= settings.divisionLimit)
        particle.ask(node.neighbours[(4 * particle.draw(round, 2)) & 3]!, round);
      else particle.dying = node.crowd(settings.deathWindow) > settings.deathLimit;
    }
    for (const i of parallel(particles.length)) {
      const particle = particles[i];
      if (particle.dying) {
        particle.node!.vacate();
        tally[DEATHS]++;
      } else particle.node!.resident = i;
      if (particle.isGranted(round)) {
        particle.wanted!.particles = 1;
        particle.wanted!.resident = NEWBORN;
        tally[BIRTHS]++;
      }
    }
    for (const i of parallel(nodes.length)) {
      const node = nodes[i];
      if (node.particles === 0) continue;
      const pose =
        node.resident === NEWBORN
          ? node.facing(anyWay(random(round, (i << 2) | 3)))
          : particles[node.resident].pose.clone();
      next.push(new Particle({ pose, node }));
    }
  },
);

/** The first particles, and the indices of the nodes with food. The particles are entered in their nodes. */
export function sow(
  nodes: readonly MapNode[],
  { seed, density, foodSites }: Settings,
): { founders: Particle[]; sites: Int32Array } {
  const chance = (index: number, n: number): number => random(seed, -1 - (3 * index + n));
  for (const node of nodes) node.particles = Number(chance(node.index, 0) < density);
  return {
    founders: nodes
      .filter((node) => node.particles)
      .map((node) => new Particle({ pose: node.facing(anyWay(chance(node.index, 1))), node })),
    sites: Int32Array.from({ length: foodSites }, (_, n) => chance(n, 2) * nodes.length),
  };
}

/** The seed of a step. */
export const roundOf = (seed: number, step: number): number => random(seed, step) * 2 ** 24;

/** Puts a surface and its first particles on a device. */
export function colonise(device: Device, surface: Surface, settings: Settings) {
  const { founders, sites } = sow(surface.nodes, settings);
  const graph = { nodes: surface.nodes, faces: surface.charts.map(({ face }) => face), first: founders };
  const { nodes, faces, first } = device.from(graph, { layout: 'soa' });
  let [particles, spare] = [0, 1].map(() => device.list(Particle, surface.nodes.length, { beside: nodes }));
  enlist.enqueue(first, particles);
  const food = device.from(sites);
  const tally = device.array(u32, 2);
  let steps = 0;
  return {
    nodes,
    faces,
    founders: founders.length,
    particles: () => particles,

    /** Queues one step. */
    step(): void {
      const round = roundOf(settings.seed, steps++);
      diffuse.enqueue(nodes, food, settings);
      move.enqueue(particles, settings, round);
      if (steps % settings.lifeInterval !== 0) return;
      renew.enqueue(nodes, particles, spare, tally, settings, round);
      [particles, spare] = [spare, particles];
    },

    async census(): Promise<{ alive: number; births: number; deaths: number }> {
      const counts = await tally.read();
      return { alive: await particles.count(), births: counts[BIRTHS], deaths: counts[DEATHS] };
    },
  };
}

export type Colony = ReturnType<typeof colonise>;
