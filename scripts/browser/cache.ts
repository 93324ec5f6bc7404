/** Keeps the slow steps of the build between runs, as several test files make the same build. */
import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

const ROOT = fileURLToPath(new URL('../..', import.meta.url));
const FOLDER = join(ROOT, 'node_modules/.cache/isokernel');

const filesIn = (folder: string): string[] =>
  readdirSync(join(ROOT, folder), { recursive: true, encoding: 'utf8' })
    .filter((file) => /\.\w+$/.test(file))
    .map((file) => join(folder, file));

function hashOfInputs(): string {
  const hash = createHash('sha256');
  for (const file of ['package-lock.json', 'tsconfig.json', ...filesIn('src'), ...filesIn('scripts/browser')])
    if (existsSync(join(ROOT, file))) hash.update(file).update(readFileSync(join(ROOT, file)));
  return hash.digest('hex');
}

/** What `make` gives, which JSON must be able to hold. It is called again once any source has changed. */
export function remembered<Result>(name: string, make: () => Result): Result {
  const [file, hash] = [join(FOLDER, `${name}.json`), hashOfInputs()];
  const kept =
    existsSync(file) && (JSON.parse(readFileSync(file, 'utf8')) as { hash: string; result: Result });
  if (kept && kept.hash === hash) return kept.result;
  const [result, draft] = [make(), `${file}.${process.pid}`];
  mkdirSync(FOLDER, { recursive: true });
  writeFileSync(draft, JSON.stringify({ hash, result }));
  renameSync(draft, file);
  return result;
}
