import { layouts } from './suite.js';

layouts('wasm');
