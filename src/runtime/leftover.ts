/**
 * What one launch leaves for the next, unless the collector takes it first. The target of a `WeakRef` lives until the event
 * loop turns, so a loop of launches with one for each value would keep them all. This has one for a box.
 */
export class Leftover<Value> {
  #box: WeakRef<{ value: Value | undefined }> | undefined;

  /** Gives it to one taker only. */
  take(): Value | undefined {
    const box = this.#box?.deref();
    if (!box) return undefined;
    const { value } = box;
    box.value = undefined;
    return value;
  }

  leave(value: Value): void {
    const box = this.#box?.deref();
    if (box) box.value = value;
    else this.#box = new WeakRef({ value });
  }
}
