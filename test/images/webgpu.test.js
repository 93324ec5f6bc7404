import { withDevice } from '../devices.js';
import { images } from './suite.js';

await withDevice('webgpu', () => images('webgpu'));
