import { layouts } from './suite.js';

layouts('cpu');
