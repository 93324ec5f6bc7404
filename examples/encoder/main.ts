/** `npm run encoder`: records a pass through a BERT-style encoder as a graph, and times its replays. */
import type { DeviceArray } from 'isokernel';
import { command } from '../shared/command.ts';
import { encode } from './encoder.ts';
import { randomBatch, randomModel } from './samples.ts';

await command({
  name: 'encoder',
  draws: false,
  numbers: {
    layers: { value: 1, whole: true, least: 1, most: 24, about: 'The number of layers' },
    heads: { value: 12, whole: true, least: 1, most: 16, about: 'The number of heads, each 64 wide' },
    sequences: { value: 8, whole: true, least: 1, most: 64, about: 'The size of the batch' },
    length: { value: 128, whole: true, least: 1, most: 2048, about: 'The tokens of a sequence' },
    passes: { value: 10, whole: true, least: 1, about: 'How many times to run it' },
  },
  async run({ device, values: { layers, heads, sequences, length, passes }, repeat }) {
    const [model, batch] = [
      randomModel(device, heads, layers, length),
      randomBatch(device, sequences, length),
    ];
    let vectors!: DeviceArray;
    const pass = device.graph(() => {
      vectors = encode(model, batch);
    });
    const start = performance.now();
    await repeat('pass', passes, () => pass.enqueue());
    const each = (performance.now() - start) / passes;
    console.log(
      `${each.toFixed(1)} ms a pass, ${Math.round((1000 * sequences * length) / each)} tokens a second`,
    );
    const first = Array.from((await vectors.read({ length: 4 })) as Float32Array, (value) =>
      value.toFixed(3),
    );
    console.log(`The result has the shape [${vectors.shape.join(', ')}], and starts ${first.join(' ')}`);
  },
});
