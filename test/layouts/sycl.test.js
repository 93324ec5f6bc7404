import { withDevice } from '../devices.js';
import { layouts } from './suite.js';

await withDevice('sycl', () => layouts('sycl', { layouts: 1 }));
