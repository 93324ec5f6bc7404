import { images } from './suite.js';

images('cpu');
