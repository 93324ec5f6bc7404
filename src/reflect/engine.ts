/** All of reflection that needs Node. The rest of the library reaches it only through this file. */
export { readClosure, inspectPrivateField } from './inspector.ts';
export { captureIn } from './scopes.ts';
export { locateInScript } from './scripts.ts';
