import { briefly } from '../devices.js';
import { withDouble } from '../doubles/suites.js';
import { objects } from './suite.js';

withDouble('hip', () => objects('hip', briefly({ programs: 3, layouts: ['soa'] })));
