import { briefly, withDevice } from '../devices.js';
import { images } from './suite.js';

await withDevice('opengl', () => images('opengl', briefly({ kernels: 'some' })));
