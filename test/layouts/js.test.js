import { layouts } from './suite.js';

layouts('js');
