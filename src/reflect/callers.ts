/** Finds a function's script on disk, among those that are running now. That spares the debugger's 30 ms to start. */
import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { isAbsolute } from 'node:path';
import type { Place, Script } from './inspector.ts';
import { attempt, textAt } from './positions.ts';

const MOST_FRAMES = 40;

function callSites(): NodeJS.CallSite[] {
  const { prepareStackTrace, stackTraceLimit } = Error;
  try {
    Object.assign(Error, {
      prepareStackTrace: (_: Error, sites: unknown) => sites,
      stackTraceLimit: MOST_FRAMES,
    });
    return [...(new Error('').stack as unknown as NodeJS.CallSite[])];
  } finally {
    Object.assign(Error, { prepareStackTrace, stackTraceLimit });
  }
}

/** A file counts only if the engine compiled those very bytes, and the function's text is at its place in them. */
export function callingScript(text: string, place: Place): { script: Script; source: string } | undefined {
  const sites = attempt(() => callSites().map((site) => [site.getFileName() ?? '', site] as const));
  for (const [url, site] of new Map(sites)) {
    const isModule = url.startsWith('file:');
    if (url === import.meta.url || !(isModule || isAbsolute(url))) continue;
    const source = attempt(() => readFileSync(isModule ? new URL(url) : url, 'utf8'));
    const script = { id: place.scriptId, url, isModule, namesItself: false, startLine: 0, startColumn: 0 };
    if (!source || textAt(text, place, script, source) === undefined) continue;
    if (createHash('sha256').update(source).digest('hex') === site.getScriptHash?.())
      return { script, source };
  }
  return undefined;
}
