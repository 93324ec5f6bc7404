/** Which value of the user's stands for which type. The types of numbers need this, and nothing else of records. */
import type { DataType } from './types.ts';

export const types = new WeakMap<object, DataType>();

export function declareType<Key extends object>(key: Key, type: DataType): Key {
  types.set(key, type);
  return key;
}
