import { briefly, withDevice } from '../devices.js';
import { withDouble } from '../doubles/suites.js';
import { modules } from './suite.js';

modules('js');
modules('wasm', 'wasm', briefly(['saxpy', 'deposit', 'twice']));
modules('cpu', 'cpu', briefly(['saxpy', 'gather', 'push', 'twice']));
await withDevice('webgpu', () => modules('webgpu'));
await withDevice('opengl', () => modules('opengl', 'opengl', briefly(['saxpy', 'push', 'twice'])));
withDouble('cuda', () => modules('cuda', 'cuda:compute_75', briefly(['saxpy', 'twice'])));
withDouble('hip', () => modules('hip', 'hip:gfx90a', briefly(['saxpy'])));
