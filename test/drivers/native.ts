/** Hand-written C artifacts, and ways to run them in this process or a fresh one. */
import { execFile } from 'node:child_process';
import { mkdtempSync, realpathSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import type { Artifact, Site } from '../../src/device/artifact.ts';
import { NATIVE_ABI } from '../../src/device/native-abi.ts';

export const LOG_SITE: Site = { kind: 'log', types: [], shape: { kind: 'list', items: [] } };

/** `code` defines the entry, and may call `run` and `say`. */
export function native(code: string, arrays = 0, sites: Site[] = []): Artifact {
  return {
    code: `${NATIVE_ABI}
static iso_runner run;
static iso_logger say;
void isokernel_bind(iso_runner runner, iso_logger logger, void *interrupts) { run = runner; say = logger; }
${code}`,
    arrays: Array.from({ length: arrays }, (_, binding) => ({ binding, element: 'i32', written: true })),
    outputs: 0,
    slots: 64,
    sites,
  };
}

export const constant = (value: number): Artifact =>
  native(`int isokernel_main(double *exchange) { return ${value}; }`);

/** The slots of the exchange buffer that `JOB` reads. */
export const FIELDS = [
  'tasks', 'nanoseconds', 'updates', 'bounded', 'contended', 'copies', 'scratch', 'bins', 'meet', 'faultFrom', 'spin',
] as const; // prettier-ignore
export type Job = Partial<Record<(typeof FIELDS)[number], number>>;
export const FAULT_AT = 16;

/**
 * A job that records how it was run. Each task counts its visits, notes its thread and whether that was exclusive,
 * and adds 1 to every bin. The first `meet` tasks each wait until all of them have started. Every seventh task from
 * `faultFrom` on faults.
 */
export const JOB = native(
  `
enum { ${FIELDS.join(', ')} };
typedef struct { double *x; int *visits, *threads, *exclusive, *sums, met; } context;
int usleep(unsigned);

static void fill(void *copy, long long length) { __builtin_memset(copy, 0, 4 * length); }
static void merge(void *array, const void *copy, long long from, long long to) {
  for (long long n = from; n < to; n++) ((int *)array)[n] += ((const int *)copy)[n];
}

static int body(const void *opaque, long long from, long long to, const iso_thread *thread) {
  static int count;
  static __thread int self;
  if (!self) self = __atomic_add_fetch(&count, 1, __ATOMIC_RELAXED);
  context *c = (context *)opaque;
  volatile char stack[256 << 10], *own = thread->scratch;
  long long last = c->x[scratch] - 1, length = c->x[bins];
  int *sums = c->x[copies] ? thread->arrays[0] : c->sums;
  for (long long task = from; task < to; task++) {
    stack[0] = stack[sizeof stack - 1] = task;
    if (last >= 0) own[0] = own[last] = task;
    __atomic_fetch_add(&c->visits[task], 1, __ATOMIC_RELAXED);
    c->threads[task] = self;
    c->exclusive[task] = thread->exclusive;
    if (task < c->x[meet]) {
      __atomic_fetch_add(&c->met, 1, __ATOMIC_RELAXED);
      for (int waits = 0; __atomic_load_n(&c->met, __ATOMIC_RELAXED) < c->x[meet]; usleep(100))
        if (++waits > 100000) return 100;
    }
    for (volatile int n = 0; n < c->x[spin]; n++) {}
    for (long long n = 0; n < length; n++)
      if (thread->exclusive) ((volatile int *)sums)[n]++;
      else __atomic_fetch_add(&sums[n], 1, __ATOMIC_RELAXED);
    if (last >= 0 && ((long long)own % 64 || own[0] != stack[0] || own[last] != stack[0])) return 101;
    if (c->x[faultFrom] && task >= c->x[faultFrom] && task % 7 == 0) {
      thread->fault[0] = task;
      return task % 5;
    }
  }
  return ISO_DONE;
}

int isokernel_main(double *x, int *visits, int *threads, int *exclusive, int *sums) {
  context c = { x, visits, threads, exclusive, sums, 0 };
  iso_copy copy = { sums, x[bins], 4 * x[bins], fill, merge };
  iso_job job = {
    .run = body, .context = &c, .tasks = x[tasks], .scratch_bytes = x[scratch], .nanoseconds = x[nanoseconds],
    .updates = x[updates], .bounded = x[bounded], .contended = x[contended], .copy_count = x[copies],
    .copies = &copy, .fault = x + ${FAULT_AT},
  };
  return run(&job);
}`,
  4,
);

export const DONE = -2;

export function launch(entry: (exchange: Float64Array, ...arrays: Int32Array[]) => number, job: Job) {
  const exchange = new Float64Array(64);
  exchange.set(FIELDS.map((field) => job[field] ?? 0));
  const [visits, threads, exclusive] = [0, 1, 2].map(() => new Int32Array(job.tasks ?? 0));
  const sums = new Int32Array(job.bins ?? 0).fill(5);
  const site = entry(exchange, visits, threads, exclusive, sums);
  const right = site === DONE && visits.every((n) => n === 1) && sums.every((n) => n === 5 + visits.length);
  return {
    site,
    right,
    visits,
    threads: new Set(threads),
    exclusive: new Set(exclusive),
    fault: exchange[FAULT_AT],
  };
}

/** A new folder whose name would trouble a shell. */
export const awkwardFolder = (): string => realpathSync(mkdtempSync(join(tmpdir(), `iso "cache' $(x) `)));

const PRELUDE = `
import { openCpu } from ${JSON.stringify(new URL('../../src/drivers/cpu/driver.ts', import.meta.url))};
import { constant, JOB, launch, LOG_SITE, native } from ${JSON.stringify(import.meta.url)};
`;

/** Runs a script in a new process, which must exit cleanly, and gives what it printed. */
export async function inProcess(script: string, env: NodeJS.ProcessEnv = {}): Promise<string> {
  const args = ['--import', 'tsx', '--expose-gc', '--input-type=module', '--eval', PRELUDE + script];
  const { stdout } = await promisify(execFile)(process.execPath, args, { env: { ...process.env, ...env } });
  return stdout.trim();
}
