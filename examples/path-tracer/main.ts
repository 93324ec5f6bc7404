/** `npm run path-tracer`: renders some ten thousand triangles through a bounding volume hierarchy. */
import { command } from '../shared/command.ts';
import { scene } from './scene.ts';
import { camera } from './tracer.ts';

await command({
  name: 'path-tracer',
  numbers: {
    samples: { value: 64, whole: true, least: 1, about: 'Paths for each pixel' },
    width: { value: 640, whole: true, least: 1, most: 4096, about: 'Of the picture' },
    height: { value: 400, whole: true, least: 1, most: 4096, about: 'Of the picture' },
  },
  async run({ device, values: { samples, width, height }, repeat }) {
    const { expose, picture } = camera(device, scene(device), width, height);
    await repeat('sample', samples, expose);
    return picture();
  },
});
