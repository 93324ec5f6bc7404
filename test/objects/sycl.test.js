import { briefly, withDevice } from '../devices.js';
import { objects } from './suite.js';

await withDevice('sycl', () => objects('sycl', briefly({ programs: 3, layouts: ['aos'] })));
