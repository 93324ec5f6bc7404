import { withDouble } from '../doubles/suites.js';
import { layouts } from './suite.js';

withDouble('hip', () => layouts('hip', { layouts: 2 }));
