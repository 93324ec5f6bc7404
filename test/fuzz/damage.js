/** Damage to a module's file. Most of it is done to one part, and the table and the checksums are then made right again. */
import { seal } from '../../src/aot/writer.ts';
import { Container, HEADER } from '../../src/modules/container.ts';

const ODD_VALUES = [
  null, true, false, 0, 1, -1, 0.5, 7, 1000, 2 ** 28, 2 ** 31 - 1, 2 ** 32, 2 ** 53, 1e308,
  '', 'x', '__proto__', 'constructor', 'f64', 'list', 'device', [], [[]], [0], [null], {}, { spelled: 'xn' },
]; // prettier-ignore

export function partsOf(bytes) {
  const file = new Container(bytes);
  return Array.from({ length: Buffer.from(bytes).readUInt32LE(HEADER.parts) }, (_, n) =>
    Buffer.from(file.part(n)),
  );
}

/** A file with the header of `bytes`, and these parts. */
export function withParts(bytes, parts) {
  const table = Buffer.alloc(8 * parts.length);
  let end = HEADER.end + table.length;
  for (const [n, { length }] of parts.entries()) {
    table.writeUInt32LE(end, 8 * n);
    table.writeUInt32LE(length, 8 * n + 4);
    end += length;
  }
  const file = Buffer.concat([bytes.subarray(0, HEADER.end), table, ...parts]);
  file.writeUInt32LE(end, HEADER.length);
  file.writeUInt32LE(parts.length, HEADER.parts);
  seal(file);
  return file;
}

/** Every `[holder, key, path]` below a value. */
const placesIn = (holder, path = '') =>
  Object.entries(typeof holder === 'object' ? (holder ?? {}) : {}).flatMap(([key, value]) => [
    [holder, key, `${path}.${key}`],
    ...placesIn(value, `${path}.${key}`),
  ]);

function damageJson(choices, part) {
  const root = JSON.parse(part);
  const places = placesIn(root);
  // By the kind of place first, or long lists would take nearly all the damage.
  const kindOf = ([, , path]) => path.replace(/\d+/g, '');
  const kind = choices.pick([...new Set(places.map(kindOf))]);
  const [holder, key, path] = choices.pick(places.filter((place) => kindOf(place) === kind));
  const [other, otherKey] = choices.pick(places);
  const value = choices.weighted([
    [6, () => choices.pick(ODD_VALUES)],
    [typeof holder[key] === 'number' && 4, () => holder[key] + choices.pick([-1, 1, 2, 2 ** 27, 2 ** 30])],
    [2, () => structuredClone(other[otherKey])],
    [2, () => undefined],
  ]);
  if (value === undefined && Array.isArray(holder)) holder.splice(key, 1);
  else holder[key] = value;
  return [Buffer.from(JSON.stringify(root)), `has ${JSON.stringify(value)?.slice(0, 60)} at ${path}`];
}

function damageBytes(choices, bytes) {
  const at = choices.between(0, bytes.length - 1);
  return choices.weighted([
    [
      4,
      () => [
        Buffer.from(bytes.with(at, bytes[at] ^ (1 << choices.between(0, 7)))),
        `has a bit flipped at ${at}`,
      ],
    ],
    [1, () => [bytes.subarray(0, at), `is cut at ${at}`]],
    [1, () => [Buffer.from(bytes).fill(choices.pick([0, 255]), at), `is overwritten from ${at}`]],
  ]);
}

/** Gives `{ file, how, isSealed }`. */
export function damage(choices, bytes, parts) {
  const numbers = [...parts.keys()];
  const inPart = (n, [part, how]) => ({ file: withParts(bytes, parts.with(n, part)), how: `part ${n} ${how}`, isSealed: true }); // prettier-ignore
  const [any, json] = [numbers, numbers.filter((n) => parts[n].toString('latin1', 0, 2) === '{"')].map(
    (some) => (choices.chance(0.35) ? 0 : choices.pick(some)),
  );
  return choices.weighted([
    [12, () => inPart(json, damageJson(choices, parts[json]))],
    [3, () => inPart(any, damageBytes(choices, parts[any]))],
    [1, () => inPart(any, [choices.pick(parts), 'is another'])],
    [0.2, () => inPart(json, [Buffer.from(`${'['.repeat(1e5)}${']'.repeat(1e5)}`), 'is nested deeply'])],
    [
      0.3,
      () => ({ file: withParts(bytes, parts.slice(0, any)), how: `it has ${any} parts`, isSealed: true }),
    ],
    [
      1,
      () => {
        const [file, how] = damageBytes(choices, Buffer.from(bytes));
        return { file, how: `the file ${how}`, isSealed: false };
      },
    ],
  ]);
}
