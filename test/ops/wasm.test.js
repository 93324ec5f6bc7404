import { operators } from './suite.js';

operators('wasm');
