/** All of reflection that needs Node. The rest of the library reaches it only through this file. */
export { callerGetter } from './frames.ts';
export { globalGetter, readClosure, inspectPrivateField } from './inspector.ts';
export { mutabilityOf } from './mutability.ts';
export { locateInScript } from './scripts.ts';
