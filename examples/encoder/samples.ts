/** An untrained model, and text that means nothing. */
import { type Device, type DeviceArray, f32, i32, random, u8 } from 'isokernel';
import type { Batch, Dense, Model, Norm } from './encoder.ts';

const WORDS = 4096;
const HEAD_WIDTH = 64;

export function randomModel(device: Device, heads: number, depth: number, length: number): Model {
  const width = heads * HEAD_WIDTH;
  let seed = 0;
  const near = (centre: number, ...shape: number[]): DeviceArray => {
    const data = new Float32Array(shape.reduce((size, extent) => size * extent));
    seed++;
    for (let n = 0; n < data.length; n++) data[n] = centre + 0.07 * (random(seed, n) - 0.5);
    return device.from(data, { type: f32, shape });
  };
  const dense = (outputs: number, inputs: number): Dense => ({
    weight: near(0, outputs, inputs),
    bias: near(0, outputs),
  });
  const norm = (): Norm => ({ gamma: near(1, width), beta: near(0, width) });
  return {
    heads,
    tables: [WORDS, length, 2].map((entries) => near(0, entries, width)),
    norm: norm(),
    layers: Array.from({ length: depth }, () => ({
      packed: dense(3 * width, width),
      mix: { ...dense(width, width), ...norm() },
      expand: dense(4 * width, width),
      contract: { ...dense(width, 4 * width), ...norm() },
    })),
  };
}

/** Each sequence has two segments, and is padded by up to a half. */
export function randomBatch(device: Device, sequences: number, length: number): Batch {
  const table = (item: (sequence: number, position: number) => number): number[][] =>
    Array.from({ length: sequences }, (_, sequence) =>
      Array.from({ length }, (_, position) => item(sequence, position)),
    );
  const lengthOf = (sequence: number): number => length * (1 - random(-1, sequence) / 2);
  const words = table((sequence, position) => Math.floor(WORDS * random(-2 - sequence, position)));
  const segments = table((sequence, position) => Number(position > lengthOf(sequence) / 2));
  const [positions] = table((_, position) => position);
  return {
    ids: [words, positions, segments].map((ids) => device.from(ids, { type: i32 })),
    keyMask: device.from(
      table((sequence, position) => Number(position < lengthOf(sequence))),
      { type: u8 },
    ),
  };
}
