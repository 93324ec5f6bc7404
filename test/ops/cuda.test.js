import { briefly } from '../devices.js';
import { withDouble } from '../doubles/suites.js';
import { operators } from './suite.js';

withDouble('cuda', () => operators('cuda', briefly({ essential: true })));
