import { briefly, withDevice } from '../devices.js';
import { operators } from './suite.js';

await withDevice('sycl', () => operators('sycl', briefly({ essential: true })));
