/** Writes the bytes of a module. */
import { createHash } from 'node:crypto';
import { checksum, HEADER, MAGIC, VERSION } from '../modules/container.ts';
import type { Literal, Manifest, Part } from '../modules/manifest.ts';

export function literalOf(value: unknown): Literal {
  if (typeof value === 'bigint') return { spelled: `${value}n` };
  if (Object.is(value, -0)) return { spelled: '-0' };
  const isSpelled = value === undefined || (typeof value === 'number' && !Number.isFinite(value));
  return isSpelled ? { spelled: String(value) } : (value as Literal);
}

/** Fills in the two checksums of a file. */
export function seal(bytes: Uint8Array): void {
  const view = new DataView(bytes.buffer, bytes.byteOffset);
  view.setUint32(HEADER.bodySum, checksum(bytes.subarray(HEADER.end)), true);
  view.setUint32(HEADER.headerSum, checksum(bytes.subarray(0, HEADER.headerSum)), true);
}

/** How `Manifest.compound` shows in JSON. A match in the user's own text only costs a page a download. */
const COMPOUND = /"kind":"(records|instances|objects|field|place)"|"value":"(mat|quat)|"(fixed|methods)":\[/;

export class Writer {
  /** The first is kept for the manifest. */
  private readonly parts: Uint8Array[] = [new Uint8Array()];
  private readonly numbers = new Map<string, Part>();
  private compound = false;

  /** Equal contents are stored once. */
  add(content: Uint8Array | string): Part {
    const bytes = typeof content === 'string' ? Buffer.from(content) : content;
    const key = createHash('sha256').update(bytes).digest('hex');
    if (!this.numbers.has(key)) this.numbers.set(key, this.parts.push(bytes) - 1);
    return this.numbers.get(key)!;
  }

  addJson(value: unknown): Part {
    const text = JSON.stringify(value);
    this.compound ||= COMPOUND.test(text);
    return this.add(text);
  }

  finish(contents: Omit<Manifest, 'compound'>): Uint8Array<ArrayBuffer> {
    const manifest: Manifest = {
      compound: this.compound || COMPOUND.test(JSON.stringify(contents)),
      ...contents,
    };
    const parts = this.parts.with(0, Buffer.from(JSON.stringify(manifest)));
    let end = HEADER.end + 8 * parts.length;
    const length = parts.reduce((sum, part) => sum + part.length, end);
    if (length >= 2 ** 32)
      throw new RangeError('A module holds less than 4 GiB. Pass large arrays as arguments.');
    const bytes = new Uint8Array(length);
    const view = new DataView(bytes.buffer);
    bytes.set(MAGIC);
    view.setUint32(HEADER.version, VERSION, true);
    view.setUint32(HEADER.length, length, true);
    view.setUint32(HEADER.parts, parts.length, true);
    parts.forEach((part, n) => {
      view.setUint32(HEADER.end + 8 * n, end, true);
      view.setUint32(HEADER.end + 8 * n + 4, part.length, true);
      bytes.set(part, end);
      end += part.length;
    });
    seal(bytes);
    return bytes;
  }
}
