/** A cache that holds a bounded number of entries, and forgets the one used longest ago. */
export class Recent<Key, Value> {
  readonly #entries = new Map<Key, Value>();
  readonly #capacity: number;

  constructor(capacity: number) {
    this.#capacity = capacity;
  }

  /** The value kept for a key, computed if there is none. Nothing is kept when `compute` throws. */
  obtain(key: Key, compute: () => Value): Value {
    const entries = this.#entries;
    const value = entries.has(key) ? (entries.get(key) as Value) : compute();
    entries.delete(key);
    entries.set(key, value);
    if (entries.size > this.#capacity) entries.delete(entries.keys().next().value as Key);
    return value;
  }
}
