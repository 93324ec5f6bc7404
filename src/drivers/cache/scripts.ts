/**
 * Runs the large parts of the built package from V8's code cache. Parsing them, and turning the compiler into bytecode, is
 * most of the time that a short process spends here, and Node 20 can cache only a script. So `scripts/node-chunks.ts` makes
 * each a string, and puts beside it the bytecode for the Node that builds it. Any other Node keeps its own in the user's
 * cache. Neither changes anything but the time.
 */
import { createHash } from 'node:crypto';
import { mkdirSync, readdirSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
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
  /** That of its file. A CommonJS bundle has none. */
  readonly url?: string;
}

const CHECKSUM_BYTES = 32;

/** Each version of Node has about three, of under a megabyte on average. */
const MOST_FILES = 12;

/** Those that were compiled from their text. */
const uncached = new Map<Chunk, Script>();

let folder: string | undefined;

/** The name of a chunk's bytecode for this Node. */
export const nameOf = ({ filename }: Chunk): string =>
  `${basename(filename, '.js')}-${process.version}-${process.arch}`;

function fileOf(chunk: Chunk): string | undefined {
  folder ??= existingFolder();
  return folder && join(folder, 'scripts', nameOf(chunk));
}

/** V8 notices neither damage nor bytecode from another build of its version, which the program's size tells apart. */
const checksumOf = ({ hash }: Chunk, data: Buffer): Buffer =>
  createHash('sha256')
    .update(`${hash} ${statSync(process.execPath).size}`)
    .update(data)
    .digest();

/** What a file of bytecode holds. */
export function contentOf(script: Script, chunk: Chunk): Buffer {
  const data = script.createCachedData();
  return Buffer.concat([checksumOf(chunk, data), data]);
}

function read(chunk: Chunk, file: string | URL | undefined): Buffer | undefined {
  if (!file) return undefined;
  try {
    const bytes = readFileSync(file);
    const data = bytes.subarray(CHECKSUM_BYTES);
    return checksumOf(chunk, data).equals(bytes.subarray(0, CHECKSUM_BYTES)) ? data : undefined;
  } catch {
    return undefined;
  }
}

/** Removes the oldest files, which are for versions of Node that are gone, or the drafts of killed processes. */
function trim(scripts: string): void {
  const files = readdirSync(scripts)
    .map((name) => join(scripts, name))
    .map((path) => ({ path, time: statSync(path).mtimeMs }))
    .sort((a, b) => b.time - a.time);
  for (const { path } of files.slice(MOST_FILES)) rmSync(path, { force: true });
}

function write(script: Script, chunk: Chunk): void {
  folder ??= lastingFolder();
  const file = fileOf(chunk);
  if (!file) return;
  const draft = `${file}.${process.pid}.${Math.random()}`;
  try {
    mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
    try {
      writeFileSync(draft, contentOf(script, chunk));
      renameSync(draft, file);
    } finally {
      rmSync(draft, { force: true });
    }
    trim(dirname(file));
  } catch {
    // The disk is full or read-only, or the process may not write there.
  }
}

/** Gives the chunk's function. */
export function runChunk(chunk: Chunk): unknown {
  const { text, filename, lineOffset, url } = chunk;
  // A test runner may load the package in a context of its own, where a script would not run.
  if ('Bun' in globalThis || 'Deno' in globalThis || runInThisContext('globalThis') !== globalThis)
    return new Function(`return ${text}`)();
  // The user's goes first, as it is there only if V8 refused the package's, which it does under other flags.
  const cachedData =
    read(chunk, fileOf(chunk)) ??
    read(chunk, url?.startsWith('file:') ? new URL(nameOf(chunk), url) : undefined);
  const script = new Script(text, { filename, lineOffset, cachedData });
  if (!cachedData || script.cachedDataRejected) uncached.set(chunk, script);
  return script.runInThisContext();
}

let isKeeping = false;

/** Has the chunks cached at exit. Call it when the compiler runs, so that its functions are among what is kept. */
export function keepChunks(): void {
  if (isKeeping || uncached.size === 0) return;
  isKeeping = true;
  process.once('exit', () => uncached.forEach(write));
}
