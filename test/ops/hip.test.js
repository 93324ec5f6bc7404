import { withDouble } from '../doubles/suites.js';
import { operators } from './suite.js';

withDouble('hip', () => operators('hip', { essential: true }));
