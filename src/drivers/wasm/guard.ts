/**
 * Lets Ctrl-C end a launch in a Node program that listens for `SIGINT`. Nothing can stop WebAssembly but the end of its
 * thread, so a launch that may be endless runs wholly on workers, and the caller watches.
 */
import type { Artifact, LogListener } from '../../device/artifact.ts';
import { attempt } from '../cache/cache.ts';
import { keepChunks } from '../cache/scripts.ts';
import { GRACE_SECONDS, interruption, isListening, Tripwire } from '../interrupts.ts';
import { CONTROL, ORDER } from './control.ts';
import { type Home, Kernel } from './entry.ts';
import { Team } from './team.ts';
import { findSpawn } from './workers.ts';

/** In milliseconds: how long the caller spins, how often it looks for Ctrl-C, and how long a worker may take to start. */
const [SPIN, LOOK, START] = [0.1, 10, 5000];

/** The same, for a worker to stop. */
const STOP = 100;

/** Waits for the leader. False if Ctrl-C came first, and its grace has run out. */
function watch({ control }: Team): boolean {
  const start = performance.now();
  let wire: Tripwire | undefined;
  let deadline = Infinity;
  try {
    for (let order; (order = Atomics.load(control, CONTROL.order)) !== ORDER.none;) {
      const now = performance.now();
      if (now - start < SPIN) continue;
      if (now > deadline) return false;
      if (order === ORDER.waiting && now - start > START) break;
      if (deadline === Infinity && (wire ??= attempt(() => new Tripwire()))?.isTripped) {
        wire.remove();
        deadline = now + 1000 * GRACE_SECONDS;
      }
      Atomics.wait(control, CONTROL.order, order, LOOK);
    }
    return true;
  } finally {
    wire?.remove();
  }
}

/** A device's team for such launches. It is not the usual one, as it is given up with the launch. */
const teams = new WeakMap<Home, Team>();

function teamOf(home: Home): Team | undefined {
  const spawn = !teams.has(home) && home.heap.isShared && findSpawn();
  if (spawn) teams.set(home, home.adopt(new Team(home.heap, home.team?.threads ?? 1, spawn)));
  return teams.get(home);
}

class GuardedKernel extends Kernel {
  override run(exchange: Float64Array, arrays: readonly ArrayBufferView[]): number {
    const { home } = this;
    const team = isListening() ? teamOf(home) : undefined;
    const known = team?.muster() && (this.known ?? this.publish());
    if (!team || !known) return super.run(exchange, arrays);
    const launch = this.open(exchange, arrays);
    const started = this.handOver(team, known, launch);
    try {
      if (watch(team)) return started.finish();
      team.close();
      teams.delete(home);
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, STOP);
      home.frames.close(launch.frame);
    } finally {
      team.rest();
    }
    throw interruption(true);
  }
}

/** Makes the kernels of Node. Only the caller can print, so a kernel that logs is not guarded. */
export function guardedKernel(home: Home, artifact: Artifact, onLog: LogListener): Kernel {
  if (!artifact.binary) keepChunks();
  const isGuarded = artifact.endless && !artifact.sites.some(({ kind }) => kind === 'log');
  return new (isGuarded ? GuardedKernel : Kernel)(home, artifact, onLog);
}
