/**
 * The other process, which knows nothing of isokernel. It draws frames into two slots of the shared memory that it gets
 * as descriptor 3, and says when each is ready. A slot is its own again once the filter has answered.
 */
import { once } from 'node:events';
import { writeSync } from 'node:fs';

const MEMORY = 3;
const [width, height, frames, slots] = process.argv.slice(2).map(Number);
const pixels = new Uint8ClampedArray(4 * width * height);

function draw(time: number): void {
  const [ballX, ballY] = [width * (0.5 + 0.3 * Math.cos(time)), height * (0.5 + 0.25 * Math.sin(2 * time))];
  const [radius, square] = [height / 6, Math.ceil(height / 9)];
  for (let y = 0, at = 0; y < height; y++) {
    for (let x = 0; x < width; x++, at += 4) {
      const ball = Math.max(0, 1 - ((x - ballX) ** 2 + (y - ballY) ** 2) / radius ** 2);
      const floor = (Math.floor(x / square) + Math.floor(y / square)) % 2 === 0 ? 90 : 30;
      pixels[at] = floor + (100 * x) / width + 255 * ball;
      pixels[at + 1] = floor + (100 * y) / height + 255 * ball;
      pixels[at + 2] = floor + 255 * ball;
      pixels[at + 3] = 255;
    }
  }
}

let filtered = 0;
process.on('message', () => filtered++);
for (let frame = 0; frame < frames; frame++) {
  draw(frame / 20);
  while (frame - filtered >= slots) await once(process, 'message');
  writeSync(MEMORY, pixels, 0, pixels.length, (frame % slots) * pixels.length);
  process.send!(frame);
}
