import { briefly } from '../devices.js';
import { withDouble } from '../doubles/suites.js';
import { memory } from './suite.js';

withDouble('hip', () => memory('hip', briefly({ samples: 3 })));
