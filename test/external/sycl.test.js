import { withDevice } from '../devices.js';
import { external } from './suite.js';

await withDevice('sycl', () => external('sycl'));
