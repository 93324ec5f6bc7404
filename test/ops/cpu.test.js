import { operators } from './suite.js';

operators('cpu');
