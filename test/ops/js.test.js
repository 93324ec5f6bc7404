import { operators } from './suite.js';

operators('js');
