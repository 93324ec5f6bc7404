import { images } from './suite.js';

images('js');
