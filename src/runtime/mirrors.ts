/** Host copies of device arrays, for running a kernel's function as JavaScript. */
import type { Contents } from '../data/contents.ts';
import { hostData } from '../data/host-data.ts';

type Items = {
  readonly length: number;
  subarray?(from: number, to: number): Items;
  slice?(from: number, to: number): Items;
};

/** Flat elements as lists of rows, each with the `shape` that a kernel sees. */
export function nest(flat: Items, shape: readonly number[]): Items {
  const [length, ...inner] = shape;
  const step = flat.length / length;
  const rowAt = (_: unknown, n: number): Items =>
    nest((flat.subarray ?? flat.slice!).call(flat, n * step, (n + 1) * step), inner);
  const rows = inner.length === 0 ? flat : Array.from({ length }, rowAt);
  return Object.defineProperty(rows, 'shape', { value: shape, configurable: true });
}

export class Mirror {
  /** What the function works on in place of the array. */
  readonly value: Items;
  private readonly contents: Contents;
  readonly bytes: Uint8Array;

  /** Takes the bytes over. */
  constructor(contents: Contents, bytes: Uint8Array) {
    const { codec, shape } = contents;
    this.contents = contents;
    this.bytes = bytes;
    this.value = nest((codec.components > 1 ? codec.decode(bytes) : codec.viewOf(bytes)) as Items, shape);
  }

  /** What the array would hold now, as rows. */
  get stored(): unknown {
    const { codec, shape } = this.contents;
    const bytes = codec.components > 1 ? hostData(this.value, codec).encode() : this.bytes;
    return nest(codec.decode(bytes) as Items, shape);
  }
}

function swapItems(list: unknown[], other: unknown[]): void {
  list.forEach((item, n) => Reflect.set(list, n, other[n]) && (other[n] = item));
}

/**
 * Makes each handle act as its mirror during a call. The function can reach a device array through captures and
 * private fields, where nothing else can be put in its place. A plain array of instances lends its places to the mirror's.
 */
export function withMirrors<Result>(
  mirrors: ReadonlyMap<object, Pick<Mirror, 'value'>>,
  call: () => Result,
): Result {
  const prototypes = [...mirrors.keys()].map((handle) => [handle, Object.getPrototypeOf(handle)]);
  const exchange = (): void => {
    for (const [list, { value }] of mirrors) if (Array.isArray(list)) swapItems(list, value as unknown[]);
  };
  exchange();
  for (const [handle, { value }] of mirrors) {
    if (Array.isArray(handle)) continue;
    const disguise = new Proxy(Object.create(Object.getPrototypeOf(value)), {
      get(_, key) {
        const member: unknown = Reflect.get(value, key);
        return typeof member === 'function' && key !== 'constructor' ? member.bind(value) : member;
      },
      set: (_, key, item) => Reflect.set(value, key, item),
    });
    Object.setPrototypeOf(handle, disguise);
  }
  try {
    return call();
  } finally {
    exchange();
    for (const [handle, prototype] of prototypes) Reflect.setPrototypeOf(handle, prototype);
  }
}
