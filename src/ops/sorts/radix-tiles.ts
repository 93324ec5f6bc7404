/**
 * Distributes keys by a digit on a GPU. A workgroup sorts its tile in shared memory, so that it writes runs. Each team
 * of 32 threads takes a part of the tile, 32 keys a round. Those with one digit set their bits in one word, and so learn
 * their order.
 */
import { groups, library, parallel } from 'isokernel';
import type { FlatConstructor } from '../core/tensor.ts';
import type { Combine } from '../scans/combiners.ts';
import { scanThreads, THREADS } from '../scans/tiles.ts';
import { DIGITS, digitOf, type Pass } from './digits.ts';

const TEAMS = THREADS / 32;
const ROUNDS = 12;
export const SORTED_TILE = THREADS * ROUNDS;

function bitCount(word: number): number {
  const pairs = word - ((word >>> 1) & 0x55555555);
  const nibbles = (pairs & 0x33333333) + ((pairs >>> 2) & 0x33333333);
  return Math.imul((nibbles + (nibbles >>> 4)) & 0x0f0f0f0f, 0x01010101) >>> 24;
}

/** Which key of the tile a thread takes in a round. */
const turnOf = (thread: number, round: number): number =>
  ((thread >> 5) * ROUNDS + round) * 32 + (thread & 31);

const slotOf = (pass: Pass, thread: number, key: number): number =>
  (thread >> 5) * DIGITS + digitOf(pass, key);

/** The clamp lets the compiler prove the index, which spares each step the barriers that follow a check. */
const keyAt = ({ keys }: Pass, index: number): number => keys[Math.min(index, keys.length - 1)];

/** The counts go digit by digit, so that their scan says where each tile's keys go. */
export function countTiles(pass: Pass): void {
  const { keys, offsets, count } = pass;
  for (const tile of groups(count)) {
    const counts = new Int32Array(DIGITS);
    for (const k of parallel(SORTED_TILE))
      if (tile * SORTED_TILE + k < keys.length) counts[digitOf(pass, keyAt(pass, tile * SORTED_TILE + k))]++;
    for (const digit of parallel(DIGITS)) offsets[digit * count + tile] = counts[digit];
  }
}

export function distributeTiles(add: Combine, Held: FlatConstructor, pass: Pass): void {
  const { keys, sortedKeys, values, sortedValues, offsets, count } = pass;
  for (const tile of groups(count)) {
    const first = tile * SORTED_TILE;
    const length = keys.length - first;
    // For each team and digit: where its next key goes in the tile, and who has that digit in this round.
    const places = new Int32Array(TEAMS * DIGITS);
    const peers = new Int32Array(TEAMS * DIGITS);
    // For each digit: where its keys end in the tile, and how far they then move.
    const ends = new Int32Array(DIGITS);
    const moves = new Int32Array(DIGITS);
    // The tile in order: its keys, or where they were if values go with them.
    const sorted = values ? new Int32Array(SORTED_TILE) : new Held(SORTED_TILE);
    // A thread's own key, and who else has its digit.
    const own = new Held(THREADS);
    const masks = new Int32Array(THREADS);

    for (const t of parallel(THREADS))
      for (let round = 0; round < ROUNDS; round++)
        if (turnOf(t, round) < length) places[slotOf(pass, t, keyAt(pass, first + turnOf(t, round)))]++;
    for (const digit of parallel(DIGITS)) {
      let total = 0;
      for (let team = 0; team < TEAMS; team++) total = (total + places[team * DIGITS + digit]) | 0;
      ends[digit] = total;
    }
    scanThreads(add, ends as never, moves as never);
    for (const digit of parallel(DIGITS)) {
      let place = ends[digit];
      for (let team = TEAMS - 1; team >= 0; team--)
        places[team * DIGITS + digit] = place = (place - places[team * DIGITS + digit]) | 0;
      moves[digit] = offsets[digit * count + tile] - place;
    }

    for (let round = 0; round < ROUNDS; round++) {
      for (const t of parallel(THREADS)) {
        if (turnOf(t, round) >= length) continue;
        own[t] = keyAt(pass, first + turnOf(t, round));
        peers[slotOf(pass, t, own[t])] |= 1 << (t & 31);
      }
      for (const t of parallel(THREADS)) {
        const turn = turnOf(t, round);
        if (turn >= length) continue;
        const slot = slotOf(pass, t, own[t]);
        masks[t] = peers[slot];
        const place = (places[slot] + bitCount(masks[t] & ~(-1 << (t & 31)))) >>> 0;
        sorted[Math.min(place, SORTED_TILE - 1)] = values ? turn : own[t];
      }
      for (const t of parallel(THREADS)) {
        const slot = slotOf(pass, t, own[t]);
        if (turnOf(t, round) >= length || masks[t] >>> (t & 31) !== 1) continue;
        const next = places[slot] + bitCount(masks[t]);
        places[slot] = next;
        peers[slot] = 0;
      }
    }

    for (const k of parallel(SORTED_TILE)) {
      if (k >= length) continue;
      const key = values ? keys[(first + sorted[k]) | 0] : sorted[k];
      const place = (moves[digitOf(pass, key)] + k) | 0;
      sortedKeys[place] = key;
      if (values) sortedValues![place] = values[(first + sorted[k]) | 0];
    }
  }
}

library(() => ({
  groups,
  parallel,
  DIGITS,
  ROUNDS,
  SORTED_TILE,
  TEAMS,
  THREADS,
  digitOf,
  scanThreads,
  bitCount,
  turnOf,
  slotOf,
  keyAt,
  countTiles,
  distributeTiles,
}));
