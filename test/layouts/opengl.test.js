import { withDevice } from '../devices.js';
import { layouts } from './suite.js';

await withDevice('opengl', () => layouts('opengl'));
