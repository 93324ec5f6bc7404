import { briefly } from '../devices.js';
import { withDouble } from '../doubles/suites.js';
import { layouts } from './suite.js';

withDouble('cuda', () => layouts('cuda', briefly({ layouts: 2 })));
