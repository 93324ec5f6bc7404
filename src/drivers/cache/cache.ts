/**
 * The disk cache. An entry is a folder named by its key, with one file and that file's checksum. It is made as a
 * draft and renamed into place whole, so processes need no lock, and a killed one leaves only a draft, which the next
 * to publish removes.
 */
import { createHash } from 'node:crypto';
import {
  appendFileSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  renameSync,
  rmSync,
  statSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { hostname } from 'node:os';
import { dirname, join } from 'node:path';
import { DeviceError } from '../../diagnostics/errors.ts';
import { lastingFolder, temporaryFolder } from './folder.ts';

/** The name of the file that a draft must hold when it is published. */
export const CONTENT = 'content';
const CHECKSUM = 'checksum';
const DRAFTS = 'drafts';
/** Grows by one byte for each KiB published, so that its size tells any process when to trim. */
const LEDGER = 'ledger';

const DEFAULT_MEBIBYTES = 64;
/** What an entry's folder and checksum take on disk. */
const ENTRY_OVERHEAD = 8192;
/** Trimming looks at every entry, so it frees this share of the limit and waits until that is used up. */
const SLACK = 1 / 16;
/** No compile takes this long, so an older draft has lost its process. */
const STALE_MILLISECONDS = 60 * 60 * 1000;

export const keyOf = (...parts: readonly unknown[]): string =>
  createHash('sha256').update(JSON.stringify(parts)).digest('hex');

const checksumOf = (key: string, content: Buffer): string =>
  createHash('sha256').update(key).update(content).digest('hex');

/** For steps that may fail because the disk is read-only or another process got there first. */
export function attempt<Result>(step: () => Result): Result | undefined {
  try {
    return step();
  } catch {
    return undefined;
  }
}

export const discard = (path: string): void => attempt(() => rmSync(path, { recursive: true, force: true }));

function isSound(folder: string, key: string): boolean {
  const read = (name: string): Buffer => readFileSync(join(folder, key, name));
  return attempt(() => read(CHECKSUM).toString() === checksumOf(key, read(CONTENT))) ?? false;
}

/** Names the processes among which this one's id means something, as machines and containers may share a cache. */
function realmOf(): string {
  const linux = (): string[] => [
    readFileSync('/proc/sys/kernel/random/boot_id', 'utf8'),
    readlinkSync('/proc/self/ns/pid'),
  ];
  return keyOf(attempt(linux) ?? hostname()).slice(0, 12);
}

function draftIn(folder: string): string {
  mkdirSync(join(folder, DRAFTS), { recursive: true, mode: 0o700 });
  return mkdtempSync(join(folder, DRAFTS, `${realmOf()}-${process.pid}-`));
}

/** True if the draft's name shows that its process is gone. */
function isOrphan(name: string): boolean {
  const [realm, pid] = name.split('-');
  try {
    if (realm === realmOf()) process.kill(Number(pid), 0);
    return false;
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === 'ESRCH';
  }
}

function removeStaleDrafts(folder: string): void {
  for (const name of readdirSync(join(folder, DRAFTS))) {
    const draft = join(folder, DRAFTS, name);
    if (isOrphan(name) || attempt(() => Date.now() - statSync(draft).mtimeMs > STALE_MILLISECONDS))
      discard(draft);
  }
}

function trim(folder: string, bytes: number, spared: string): void {
  const entries = readdirSync(folder)
    .filter((name) => /^[0-9a-f]{64}$/.test(name))
    .map((key) => ({ key, file: attempt(() => statSync(join(folder, key, CONTENT))) }))
    .sort((a, b) => (b.file?.mtimeMs ?? 0) - (a.file?.mtimeMs ?? 0));
  let total = 0;
  for (const { key, file } of entries) {
    total += (file?.size ?? 0) + ENTRY_OVERHEAD;
    if (total > bytes && key !== spared) discard(join(folder, key));
  }
}

function sizeLimit(): number {
  const setting = process.env.ISOKERNEL_CACHE_MB;
  const mebibytes = setting ? Number(setting) : DEFAULT_MEBIBYTES;
  if (mebibytes > 0) return mebibytes * 2 ** 20;
  throw new DeviceError(`ISOKERNEL_CACHE_MB is "${setting}". Use a number above 0.`);
}

export class Cache {
  readonly #limit = sizeLimit();
  readonly #lasting = lastingFolder();
  #temporary: string | undefined;

  /** The path of an entry's file, if it is there and matches its checksum. */
  find(key: string): string | undefined {
    const folder = [this.#lasting, this.#temporary].find((one) => one && isSound(one, key));
    if (!folder) return undefined;
    const path = join(folder, key, CONTENT);
    const now = new Date();
    attempt(() => utimesSync(path, now, now));
    return path;
  }

  /** A new private folder, to be published or discarded. */
  draft(): string {
    const lasting = this.#lasting;
    return (lasting && attempt(() => draftIn(lasting))) || draftIn((this.#temporary = temporaryFolder()));
  }

  /** Makes a draft the entry for a key, unless a sound one is there already. Gives the path of the entry's file. */
  publish(key: string, draft: string): string {
    const folder = dirname(dirname(draft));
    const entry = join(folder, key);
    const content = readFileSync(join(draft, CONTENT));
    writeFileSync(join(draft, CHECKSUM), checksumOf(key, content));
    const settle = (): boolean => attempt(() => (renameSync(draft, entry), true)) ?? isSound(folder, key);
    if (!settle()) {
      discard(entry);
      if (!settle()) return join(draft, CONTENT);
    }
    discard(draft);
    attempt(() => this.#tidy(folder, key, content.length));
    return join(entry, CONTENT);
  }

  /** The bytes kept under a key, made and kept first if there are none. */
  remember(key: string, make: () => Buffer | string): Buffer {
    const path = this.find(key);
    const known = path ? attempt(() => readFileSync(path)) : undefined;
    if (known?.length) return known;
    const content = Buffer.from(make());
    attempt(() => {
      const draft = this.draft();
      writeFileSync(join(draft, CONTENT), content);
      this.publish(key, draft);
    });
    return content;
  }

  #tidy(folder: string, key: string, bytes: number): void {
    removeStaleDrafts(folder);
    const ledger = join(folder, LEDGER);
    appendFileSync(ledger, '.'.repeat(Math.ceil((bytes + ENTRY_OVERHEAD) / 1024)));
    if (statSync(ledger).size * 1024 < this.#limit * SLACK) return;
    writeFileSync(ledger, '');
    trim(folder, this.#limit * (1 - SLACK), key);
  }
}
