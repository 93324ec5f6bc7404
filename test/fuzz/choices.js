/** Seeded random decisions. One seed gives the same decisions on every machine. */
export class Choices {
  #state;
  #names = 0;

  constructor(seed) {
    this.#state = Math.imul(seed, 0x2c1b3c6d);
  }

  /** Mulberry32, in `[0, 1)`. */
  #unit() {
    let z = (this.#state = (this.#state + 0x6d2b79f5) | 0);
    z = Math.imul(z ^ (z >>> 15), z | 1);
    z ^= z + Math.imul(z ^ (z >>> 7), z | 61);
    return ((z ^ (z >>> 14)) >>> 0) / 2 ** 32;
  }

  /** A whole number from `low` to `high`, both included. */
  between(low, high) {
    return low + Math.floor(this.#unit() * (high - low + 1));
  }

  chance(probability) {
    return this.#unit() < probability;
  }

  pick(list) {
    return list[this.between(0, list.length - 1)];
  }

  /** Picks with a bias to the end of the list, where the newest variables are. */
  pickLate(list) {
    return list[Math.floor(Math.sqrt(this.#unit()) * list.length)];
  }

  shuffled(list) {
    const rest = [...list];
    return list.map(() => rest.splice(this.between(0, rest.length - 1), 1)[0]);
  }

  /** Calls one of `[weight, make]`. A falsy weight rules its entry out, so a condition can stand in front of it. */
  weighted(entries) {
    const possible = entries.filter(([weight]) => weight);
    let rest = this.#unit() * possible.reduce((sum, [weight]) => sum + weight, 0);
    const [, make] = possible.find(([weight]) => (rest -= weight) < 0) ?? possible[0];
    return make();
  }

  repeat(low, high, make) {
    return Array.from({ length: this.between(low, high) }, make);
  }

  /** Names never repeat, so no edit of a program can make one refer to something else. */
  name(stem) {
    return `${stem}${++this.#names}`;
  }
}
