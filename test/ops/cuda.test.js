import { withDouble } from '../doubles/suites.js';
import { operators } from './suite.js';

withDouble('cuda', () => operators('cuda', { essential: true }));
