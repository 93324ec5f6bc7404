import { briefly, withDevice } from '../devices.js';
import { operators } from './suite.js';

await withDevice('opengl', () => operators('opengl', briefly({ essential: true })));
