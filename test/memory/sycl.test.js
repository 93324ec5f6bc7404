import { briefly, withDevice } from '../devices.js';
import { memory } from './suite.js';

await withDevice('sycl', () => memory('sycl', briefly({ samples: 3 })));
