/** Makes a kernel's library callable as an `Entry`. */
import { koffi, type LibraryHandle } from '../koffi.ts';
import { type Artifact, type Entry, INTERRUPTED, type LogListener } from '../../device/artifact.ts';
import { BIND_SYMBOL, ENTRY_SYMBOL } from '../../device/native-abi.ts';
import { interruption } from './interrupts.ts';
import { addressIn } from '../system.ts';
import type { Library } from './build.ts';
import { withErrands } from './errand.ts';
import { MAX_ARGUMENTS } from './errand-source.ts';
import type { Pool } from './pool.ts';

const SPREAD_SYMBOL = 'isokernel_spread';
const LISTEN_SYMBOL = 'isokernel_listen';

/** Node threads that load the same kernel share one library, and each must hear its own launches. */
const RELAY = `
static __thread iso_logger isokernel_listener;
static void isokernel_relay(int site) { isokernel_listener(site); }
void ${LISTEN_SYMBOL}(iso_runner run, iso_logger log, const iso_interrupts *heard) {
  isokernel_listener = log;
  ${BIND_SYMBOL}(run, isokernel_relay, heard);
}
`;

const logs = (artifact: Artifact): boolean => artifact.sites.some((site) => site.kind === 'log');
const takesTable = (artifact: Artifact): boolean => artifact.arrays.length >= MAX_ARGUMENTS;

/** The artifact's code, followed by whatever adapters `connect` needs for it. */
export function sourceOf(artifact: Artifact): string {
  let source = artifact.code;
  if (logs(artifact)) source += RELAY;
  if (takesTable(artifact)) {
    const arrays = artifact.arrays.map((_, n) => `arrays[${n}]`).join(', ');
    source += `\nint ${SPREAD_SYMBOL}(double *exchange, void **arrays) { return ${ENTRY_SYMBOL}(exchange, ${arrays}); }\n`;
  }
  return source;
}

/** The listener of the launch in progress. One callback serves every kernel, as koffi has only so many. */
let listener: LogListener | undefined;
let callback: bigint | undefined;
const relay = (site: number): void => listener?.(site);

function withListener(entry: Entry, onLog: LogListener): Entry {
  return (...args) => {
    const outer = listener;
    listener = onLog;
    try {
      return entry(...args);
    } finally {
      listener = outer;
    }
  };
}

function entryOf(library: LibraryHandle, artifact: Artifact): Entry {
  if (!takesTable(artifact)) {
    return library.func(ENTRY_SYMBOL, 'int', ['void *', ...artifact.arrays.map(() => 'void *')]);
  }
  const spread = library.func(SPREAD_SYMBOL, 'int', ['void *', 'void **']);
  return (exchange, ...arrays) => spread(exchange, arrays);
}

function interruptible(entry: Entry): Entry {
  return (...args) => {
    const status = entry(...args);
    if (status === INTERRUPTED) throw interruption(true);
    return status;
  };
}

/** koffi unloads the library once the entry has been collected. */
export function connect(
  { path, handle }: Library,
  artifact: Artifact,
  pool: Pool,
  onLog: LogListener,
): Entry {
  const plain = entryOf(handle, artifact);
  const [entry, interrupts] = artifact.endless
    ? [interruptible(plain), pool.watchInterrupts()]
    : [plain, null];
  const bind = (symbol: string, log: bigint | null): void =>
    handle.func(symbol, 'void', ['void *', 'void *', 'void *'])(pool.runner, log, interrupts);
  if (logs(artifact)) {
    callback ??= koffi.register(relay, koffi.pointer(koffi.proto('void', ['int'])));
    bind(LISTEN_SYMBOL, callback);
    // Only this thread can print.
    return withListener(entry, onLog);
  }
  bind(BIND_SYMBOL, null);
  const address = (): unknown => addressIn(path, takesTable(artifact) ? SPREAD_SYMBOL : ENTRY_SYMBOL);
  return withErrands(entry, artifact, { path, address, takesTable: takesTable(artifact) }, pool);
}
