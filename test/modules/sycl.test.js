import { briefly, withDevice } from '../devices.js';
import { modules } from './suite.js';

await withDevice('sycl', () => modules('sycl', 'sycl', briefly(['saxpy', 'push'])));
