/** A module of each format version. A kernel's variants are much alike, so the files are kept compressed. */
import { readFileSync } from 'node:fs';
import { brotliDecompressSync } from 'node:zlib';

export const fixtureFile = (version) => new URL(`version-${version}.isok.br`, import.meta.url);

export const readFixture = (version) => brotliDecompressSync(readFileSync(fixtureFile(version)));
