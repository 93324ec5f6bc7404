import { withDouble } from '../doubles/suites.js';
import { layouts } from './suite.js';

withDouble('cuda', () => layouts('cuda', { layouts: 2 }));
