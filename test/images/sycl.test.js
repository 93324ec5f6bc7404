import { briefly, withDevice } from '../devices.js';
import { images } from './suite.js';

await withDevice('sycl', () => images('sycl', briefly({ kernels: 'few' })));
