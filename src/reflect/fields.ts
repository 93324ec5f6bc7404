import { inspectPrivateField } from './engine.ts';
import { UNREADABLE } from './missing.ts';
import { nameIn, notedReader } from './privates.ts';

/** The value of a private field, through the plugin's reader or else the inspector. */
export function readPrivateField(object: object, key: string): unknown {
  const reader = notedReader(object, key);
  if (!reader) return inspectPrivateField(object, nameIn(key));
  try {
    return reader(object);
  } catch {
    // It has the class's prototype, but the constructor did not make it.
    return UNREADABLE;
  }
}
