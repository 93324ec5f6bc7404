/** Memory that grows between launches, by what the launches so far have used of it. */
import type { Stream } from './stream.ts';

export interface Tended {
  /** May replace its memory. Called where no command is being put together. */
  tend(): void;
  /** May queue a reading of what the open epoch has used. Called as that is sealed. */
  collect(stream: Stream): void;
}

export class Tending {
  /** True while a graph gathers its commands, which must all see the same memory. */
  paused = false;
  private readonly members = new Set<WeakRef<Tended>>();

  /** Gives the function that takes it off again. */
  add(member: Tended): () => void {
    const reference = new WeakRef(member);
    this.members.add(reference);
    return () => void this.members.delete(reference);
  }

  private each(visit: (member: Tended) => void): void {
    for (const reference of this.members) {
      const member = reference.deref();
      if (member) visit(member);
      else this.members.delete(reference);
    }
  }

  tend(): void {
    if (this.members.size > 0 && !this.paused) this.each((member) => member.tend());
  }

  collect(stream: Stream): void {
    if (this.members.size > 0) this.each((member) => member.collect(stream));
  }
}
