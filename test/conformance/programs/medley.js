/** Programs that each cross several parts of the language at once. */
import { groups, parallel } from 'isokernel';
import { dyadic, ints, pack, utf8, WORDS } from '../inputs.js';

const clamp = (v, lo = 0, hi = 1) => Math.min(Math.max(v, lo), hi);
function mulberry32(state) {
  return () => {
    let z = (state += 0x6d2b79f5); // never truncated: passes 2^32 on the third call
    z = Math.imul(z ^ (z >>> 15), z | 1);
    z ^= z + Math.imul(z ^ (z >>> 7), z | 61);
    return (z ^ (z >>> 14)) >>> 0;
  };
}
class V3 {
  constructor(x = 0, y = 0, z = 0) {
    this.x = x;
    this.y = y;
    this.z = z;
  }
  static load(a, at) {
    return new V3(a[at], a[at + 1], a[at + 2]);
  }
  get length() {
    return Math.sqrt(this.dot(this));
  }
  dot({ x, y, z }) {
    return this.x * x + this.y * y + this.z * z;
  }
  minus(o) {
    return new V3(this.x - o.x, this.y - o.y, this.z - o.z);
  }
  times(k) {
    return new V3(this.x * k, this.y * k, this.z * k);
  }
  normalize() {
    const k = 1 / this.length;
    this.x *= k;
    this.y *= k;
    this.z *= k;
    return this;
  } // in place
}

export const cases = {
  'crc32 of ragged records, table built in the kernel': {
    fn: (bytes, offsets, table, out) => {
      for (const n of parallel(256)) {
        let c = n;
        for (let k = 8; k--;) c = c & 1 ? 0xedb88320 ^ (c >>> 1) : c >>> 1; // one arm signed, one unsigned
        table[n] = c;
      }
      let all = 0;
      for (const r of parallel(out.length)) {
        let crc = -1;
        for (let p = offsets[r]; p < offsets[r + 1]; p++) crc = table[(crc ^ bytes[p]) & 255] ^ (crc >>> 8);
        out[r] = ~crc;
        all ^= ~crc;
      }
      return all >>> 0;
    },
    args: () => [...pack(WORDS), new Uint32Array(257), new Uint32Array(WORDS.length)],
  },

  'mulberry32 closures and xorshift32 rolling dice': {
    fn: (seed, last, histogram) => {
      let total = 0;
      for (const i of parallel(last.length)) {
        const red = mulberry32(seed + i),
          blue = mulberry32(seed - 977 * i);
        for (let k = 0; k < 7; k++) histogram[(red() % 6) - (red() % 6) + 5]++; // left call first
        let x = blue() || 1;
        x ^= x << 13;
        x ^= x >>> 17;
        x ^= x << 5;
        last[i] = x;
        total += x >>> 0;
      }
      return total;
    },
    args: () => [0xdeadbeef, new Uint32Array(77), new Uint16Array(11)],
  },

  'sieve: a serial loop that branches on what parallel loops wrote': {
    fn: (composite, bitset) => {
      const top = composite.length - 1;
      for (let p = 2; p * p <= top; p++) {
        if (composite[p]) continue;
        for (const m of parallel([p, ((top / p) | 0) + 1])) composite[m * p] = 1;
      }
      let count = 0,
        cubes = 0,
        largest = 0;
      for (const i of parallel([2, top + 1])) {
        if (composite[i]) continue;
        count += 1;
        cubes += i ** 3; // single terms pass 2^31
        largest = Math.max(largest, i);
        Atomics.or(bitset, i >> 5, 1 << i);
      }
      return { count, cubes, largest };
    },
    args: () => [new Uint8Array(2003), new Int32Array(63)],
  },

  'Q15 FIR on Int16Array: accumulator past 2^31, saturating and wrapping': {
    fn: (pcm, taps, saturated, wrapped) => {
      let clipped = 0,
        energy = 0;
      for (const i of parallel(pcm.length)) {
        let acc = 0;
        for (let k = 0; k < taps.length && k <= i; k++) acc += taps[k] * pcm[i - k];
        const y = Math.floor((acc + 16384) / 32768); // floor, not trunc, for negative sums
        saturated[i] = clamp(y, -32768, 32767);
        wrapped[i] = y;
        if (wrapped[i] !== y) clipped += 1; // the load must see the wrapped value
        energy += y * y;
      }
      return { clipped, energy };
    },
    args: () => [
      Int16Array.from(ints(Int32Array, 203, 0, 30000, 11), (v, i) => (i % 38 < 19 ? 32767 - v : v - 32768)),
      Int16Array.of(-3001, 9001, 24001, 32767, 24001, 9001, -3001),
      new Int16Array(203),
      new Int16Array(203),
    ],
  },

  'ray-sphere with a mutable vector class': {
    fn: (spheres, w, h, shade, ids) => {
      const light = new V3(1, 2, -2).normalize();
      for (const [y, x] of parallel(h, w)) {
        const dir = new V3((x - (w - 1) / 2) / 16, ((h - 1) / 2 - y) / 16, 1);
        dir.normalize(); // result dropped: the mutation must stick
        let best = { t: Infinity, id: -1 };
        for (let s = 0; s < spheres.length / 4; s++) {
          const c = V3.load(spheres, 4 * s),
            b = c.dot(dir);
          const disc = b * b - c.dot(c) + spheres[4 * s + 3] ** 2;
          const t = b - Math.sqrt(disc); // NaN on a miss, which fails both comparisons
          if (t > 0 && t < best.t) best = { t, id: s };
        }
        ids[y * w + x] = best.id;
        shade[y * w + x] =
          best.id < 0
            ? 0.125
            : clamp(
                dir
                  .times(best.t)
                  .minus(V3.load(spheres, 4 * best.id))
                  .normalize()
                  .dot(light),
              );
      }
    },
    args: () => [
      Float32Array.of(0, 0, 4, 1.125, 1.25, 0.5, 3, 0.75, -1.75, -0.5, 5, 1.5, 0, 0, -4, 1),
      19,
      13,
      new Float32Array(247),
      new Int8Array(247),
    ],
    tol: 2e-4,
  },

  'motif search with labelled break and continue, and guarded reads': {
    fn: (text, motifs, offsets, first, run) => {
      let missing = 0;
      each: for (const m of parallel(first.length)) {
        const from = offsets[m],
          len = offsets[m + 1] - from;
        let at = 0;
        found: {
          next: for (; at + len <= text.length; at++) {
            for (let k = 0; k < len; k++)
              if (motifs[from + k] !== 78 && motifs[from + k] !== text[at + k]) continue next;
            break found;
          }
          first[m] = -1;
          missing += 1;
          continue each;
        }
        first[m] = at;
        let end = at + len;
        while (end < text.length && text[end] === text[end - 1]) end++; // runs into the end of the text
        run[m] = end - at + (at === 0 || text[at - 1] === 65 ? 100 : 0); // would read text[-1]
      }
      return missing;
    },
    args: () => [
      utf8('GATTACACCGTAGGGCTTAACGTGCATCGAACTGTTTTT'),
      ...pack(['GAT', 'ACNC', 'TAG', 'CCCC', 'TGTT', 'N', 'GNNNNNNG', 'TTTTT', 'TTTTTT', 'CGAA', 'AAA']),
      new Int16Array(11),
      new Uint8Array(11),
    ],
  },

  'workgroup scan, serial carry, then stream compaction': {
    fn: (x, threshold, slot, carry, kept) => {
      const B = 24,
        n = x.length;
      for (const g of groups(carry.length)) {
        const sum = new Int32Array(B),
          moved = new Int32Array(B);
        let count = 0;
        for (const t of parallel(B)) {
          if (g * B + t < n && x[g * B + t] > threshold) count += sum[t] = 1; // the rest must start at zero
        }
        for (let d = 1; d < B; d *= 2) {
          for (const t of parallel([d, B])) moved[t] = sum[t - d];
          for (const t of parallel([d, B])) sum[t] += moved[t];
        }
        for (const t of parallel(Math.min(B, n - g * B))) slot[g * B + t] = t && sum[t - 1];
        carry[g] = count;
      }
      let total = 0;
      for (let g = 0; g < carry.length; g++) [carry[g], total] = [total, total + carry[g]];
      for (const i of parallel(n)) if (x[i] > threshold) kept[slot[i] + carry[(i / B) | 0]] = x[i];
      return total;
    },
    args: () => [
      dyadic(Float32Array, 211, -1, 1, 8, 17),
      0.25,
      new Int32Array(211),
      new Int32Array(9),
      new Float32Array(211),
    ],
  },

  'heat diffusion: ping-pong parameters, views of one buffer, one passed twice': {
    fn: (a, b, report, w, h, steps, insulated) => {
      for (let s = 0; s < steps; s++) {
        for (const [y, x] of parallel(h, w)) {
          const c = a[y * w + x];
          const at = (i, j) => (i >= 0 && i < w && j >= 0 && j < h ? a[j * w + i] : insulated ? c : 0);
          b[y * w + x] = c + 0.2 * (at(x - 1, y) + at(x + 1, y) + at(x, y - 1) + at(x, y + 1) - 4 * c);
        }
        const old = a;
        a = b;
        b = old;
      }
      let heat = 0;
      for (const i of parallel(w * h)) {
        report[i] = a[i] * 1.8 + 32; // after an odd number of steps, report and a are the same memory
        heat += a[i]; // so this must be loaded again
      }
      return heat / (w * h);
    },
    args: () => {
      const both = dyadic(Float32Array, 2 * 117 + 1, 0, 40, 4, 25);
      return [both.subarray(1, 118), both.subarray(118), both.subarray(118), 13, 9, 5, true];
    },
    tol: 1e-5,
  },
};
