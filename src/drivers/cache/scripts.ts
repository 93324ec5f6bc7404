/**
 * Runs the large parts of the built package from V8's code cache. Parsing them, and turning the compiler into bytecode, is
 * most of the time that a short process spends here, and Node 20 can cache only a script. So `scripts/node-chunks.ts` makes
 * each a string. The cache changes nothing but the time.
 */
import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { runInThisContext, Script } from 'node:vm';
import { existingFolder, lastingFolder } from './folder.ts';

export interface Chunk {
  /** What stack traces call it, and the line on which its text starts there. */
  readonly filename: string;
  readonly lineOffset: number;
  /** Of the text. V8 itself compares only lengths. */
  readonly hash: string;
  /** A function expression. */
  readonly text: string;
}

const CHECKSUM_BYTES = 32;

/** Those that were compiled from their text. */
const uncached = new Map<Chunk, Script>();

let folder: string | undefined;

function fileOf({ filename }: Chunk): string | undefined {
  folder ??= existingFolder();
  return folder && join(folder, 'scripts', `${basename(filename, '.js')}-${process.version}-${process.arch}`);
}

/** V8 does not notice damage. */
const checksumOf = ({ hash }: Chunk, data: Buffer): Buffer =>
  createHash('sha256').update(hash).update(data).digest();

function read(chunk: Chunk): Buffer | undefined {
  try {
    const bytes = readFileSync(fileOf(chunk)!);
    const data = bytes.subarray(CHECKSUM_BYTES);
    return checksumOf(chunk, data).equals(bytes.subarray(0, CHECKSUM_BYTES)) ? data : undefined;
  } catch {
    return undefined;
  }
}

function write(script: Script, chunk: Chunk): void {
  folder ??= lastingFolder();
  const file = fileOf(chunk);
  if (!file) return;
  const draft = `${file}.${process.pid}.${Math.random()}`;
  try {
    const data = script.createCachedData();
    mkdirSync(join(file, '..'), { recursive: true, mode: 0o700 });
    writeFileSync(draft, Buffer.concat([checksumOf(chunk, data), data]));
    renameSync(draft, file);
  } catch {
    // The disk is full or read-only.
    if (existsSync(draft)) rmSync(draft, { force: true });
  }
}

/** Gives the chunk's function. */
export function runChunk(chunk: Chunk): unknown {
  const { text, filename, lineOffset } = chunk;
  // A test runner may load the package in a context of its own, where a script would not run.
  if ('Bun' in globalThis || 'Deno' in globalThis || runInThisContext('globalThis') !== globalThis)
    return new Function(`return ${text}`)();
  const cachedData = read(chunk);
  const script = new Script(text, { filename, lineOffset, cachedData });
  if (!cachedData || script.cachedDataRejected) uncached.set(chunk, script);
  return script.runInThisContext();
}

let isKeeping = false;

/** Has the chunks cached at exit. Call it once the compiler has run, so that its functions are among what is kept. */
export function keepChunks(): void {
  if (isKeeping || uncached.size === 0) return;
  isKeeping = true;
  process.once('exit', () => uncached.forEach(write));
}
