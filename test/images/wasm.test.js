import { images } from './suite.js';

images('wasm', 'some');
