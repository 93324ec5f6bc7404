/** Programs that see one piece of memory as several types. */
import { parallel } from 'isokernel';
import { dyadic, ints, words } from '../inputs.js';

function inverseRoot(value) {
  const float = Float32Array.of(value);
  const bits = new Int32Array(float.buffer);
  bits[0] = 0x5f3759df - (bits[0] >> 1);
  return float[0];
}

export const cases = {
  'the fast inverse square root, and keys that sort floats': {
    fn: (x, y, keys) => {
      for (const i of parallel(x.length)) {
        y[i] = inverseRoot(Math.abs(x[i]));
        const [bits] = new Uint32Array(Float32Array.of(x[i]).buffer);
        keys[i] = bits >>> 31 ? ~bits : bits | (1 << 31);
      }
    },
    args: () => [dyadic(Float32Array, 45, -90, 90, 64, 1), new Float32Array(45), new Uint32Array(45)],
  },

  'views of every width keep all bits, those of a signalling NaN too': {
    fn: (x, y) => {
      for (const i of parallel(x.length)) {
        const { buffer } = new Float32Array(3);
        const whole = new Int32Array(buffer);
        const halves = new Int16Array(buffer, 2, 3);
        whole.set([x[i], i, 0x7f800001 + i]);
        new Uint8Array(buffer, 1, 6).reverse();
        halves[i % 3] += 77777;
        new Uint8ClampedArray(buffer)[i & 7] = 20 * i - 100;
        y[i] = whole[0] ^ whole[1] ^ whole[2] ^ halves[1] ^ halves.byteLength;
      }
    },
    args: () => [words(Int32Array, 45, 2), new Int32Array(45)],
  },

  'the next double, through a bigint': {
    fn: (x) => {
      for (const i of parallel(x.length)) {
        const float = Float64Array.of(x[i]);
        new BigInt64Array(float.buffer)[0]++;
        x[i] = float[0];
      }
    },
    args: () => [dyadic(Float64Array, 45, 1, 90, 7, 3)],
  },

  'packed records of either byte order, through DataViews': {
    fn: (source, target, isLittle) => {
      for (const i of parallel(source.byteLength / 7)) {
        target.setFloat32(9 * i, source.getInt16(7 * i, isLittle) / 4);
        target.setUint32(9 * i + 4, source.getUint32(7 * i + 2) + i, isLittle);
        target.setInt8(9 * i + 8, -source.getUint8(7 * i + 6));
      }
    },
    args: () => [
      new DataView(ints(Uint8Array, 7 * 45 + 3, 0, 255, 4).buffer, 3),
      new DataView(new ArrayBuffer(9 * 45)),
      true,
    ],
  },
};
