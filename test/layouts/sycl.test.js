import { briefly, withDevice } from '../devices.js';
import { layouts } from './suite.js';

await withDevice('sycl', () => layouts('sycl', briefly({ layouts: 1 })));
