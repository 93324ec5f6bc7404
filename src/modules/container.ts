/** The bytes of a module: a header, a table of parts, and the parts. `docs/module-format.md` defines them. */
import { ModuleError } from './error.ts';

export const MAGIC = [0x89, 0x49, 0x53, 0x4f, 0x4b, 0x0d, 0x0a, 0x1a];

/** The version that this release writes. It reads that and every earlier one. */
export const VERSION = 1;

/** Where the header's 32-bit words are. Every version keeps them. */
export const HEADER = { version: 8, length: 12, parts: 16, bodySum: 20, headerSum: 24, end: 28 } as const;

/** Loading Node's zlib takes as long as summing this many bytes without it. */
const WORTH_ZLIB = 2 ** 18;

let table: Int32Array | undefined;

/** CRC-32, as in gzip and PNG. */
export function checksum(bytes: Uint8Array): number {
  const zlib = bytes.length > WORTH_ZLIB && globalThis.process?.getBuiltinModule?.('node:zlib');
  if (zlib) return zlib.crc32(bytes);
  const steps = (table ??= new Int32Array(256).map((_, sum) => {
    for (let bit = 0; bit < 8; bit++) sum = (sum >>> 1) ^ (sum & 1 ? 0xedb88320 : 0);
    return sum;
  }));
  let sum = -1;
  for (let at = 0; at < bytes.length; at++) sum = steps[(sum ^ bytes[at]) & 255] ^ (sum >>> 8);
  return ~sum >>> 0;
}

export const altered = (how: string): ModuleError =>
  new ModuleError('altered', `This module has been altered or corrupted: ${how}. Copy or build it again.`);

const truncated = (has: number, needs: number | string): ModuleError =>
  new ModuleError('truncated', `This module is truncated: it has ${has} of its ${needs} bytes.`);

function bytesOf(source: unknown): Uint8Array {
  if (ArrayBuffer.isView(source)) return new Uint8Array(source.buffer, source.byteOffset, source.byteLength);
  if (/ArrayBuffer/.test(Object.prototype.toString.call(source)))
    return new Uint8Array(source as ArrayBuffer);
  throw new TypeError("Pass the module's bytes: a Uint8Array, a Buffer or an ArrayBuffer.");
}

/** A file that has passed every check. It is a copy, as its code is loaded only when it is first needed. */
export class Container {
  readonly version: number;
  readonly bytes: Uint8Array;
  private readonly view: DataView;

  constructor(source: unknown) {
    const bytes = (this.bytes = bytesOf(source).slice());
    const { length } = bytes;
    this.view = new DataView(bytes.buffer);
    const wrong = MAGIC.filter((byte, at) => at < length && bytes[at] !== byte).length;
    if (wrong > 2 || (wrong > 0 && length < HEADER.end))
      throw new ModuleError('foreign', 'This is not an isokernel module. `isokernel build` makes one.');
    if (length < HEADER.end) throw truncated(length, `more than ${HEADER.end}`);
    const version = (this.version = this.word(HEADER.version));
    const newer = `it has format version ${version}, which is newer than the ${VERSION} that this isokernel reads`;
    if (checksum(bytes.subarray(0, HEADER.headerSum)) !== this.word(HEADER.headerSum) || version === 0)
      throw altered(`the checksum of its header does not match${version > VERSION ? `, and ${newer}` : ''}`);
    if (version > VERSION)
      throw new ModuleError('newer', `This module is too new: ${newer}. Upgrade isokernel.`);
    const whole = this.word(HEADER.length);
    if (length < whole) throw truncated(length, whole);
    if (length > whole)
      throw altered(`${length - whole} bytes follow its end, which the checksum does not cover`);
    if (checksum(bytes.subarray(HEADER.end)) !== this.word(HEADER.bodySum))
      throw altered('its checksum does not match');
    const table = HEADER.end + 8 * this.word(HEADER.parts);
    let end = table;
    for (let at = HEADER.end; at < table && end <= length; at += 8)
      end = this.word(at) === end ? end + this.word(at + 4) : Infinity;
    if (end !== length) throw altered('its parts do not fill it');
  }

  private word(at: number): number {
    return this.view.getUint32(at, true);
  }

  part(number: number): Uint8Array {
    if (!(number >>> 0 === number && number < this.word(HEADER.parts)))
      throw altered(`it has no part ${number}`);
    const start = this.word(HEADER.end + 8 * number);
    return this.bytes.subarray(start, start + this.word(HEADER.end + 8 * number + 4));
  }

  text(number: number): string {
    return new TextDecoder().decode(this.part(number));
  }

  json<Value>(number: number): Value {
    const text = this.text(number);
    try {
      return JSON.parse(text);
    } catch {
      throw altered(`its part ${number} is not JSON`);
    }
  }
}
