import { briefly } from '../devices.js';
import { withDouble } from '../doubles/suites.js';
import { images } from './suite.js';

withDouble('hip', () => images('hip', briefly({ kernels: 'few' })));
