import { briefly } from '../devices.js';
import { images } from './suite.js';

images('wasm', briefly({ kernels: 'some' }));
