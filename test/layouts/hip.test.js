import { briefly } from '../devices.js';
import { withDouble } from '../doubles/suites.js';
import { layouts } from './suite.js';

withDouble('hip', () => layouts('hip', briefly({ layouts: 1 })));
