import { conformance } from './suite.js';

conformance('js');
