/** What a C library has besides its kernels: messages, the choice of level, and the start of the pool. */
import type { VectorLevel } from '../../device/driver.ts';
import { MAX_THREADS, POOL_SYMBOL } from '../../drivers/cpu/pool-source.ts';
import { AVX2, AVX512 } from '../../drivers/cpu/processor.ts';
import { findCodecNamed } from '../../data/types.ts';
import type { StoredArray } from '../../modules/manifest.ts';
import type { Callee } from './entry.ts';
import { HELPERS } from './expressions.ts';
import type { Header } from './header.ts';
import { saySite } from './sites.ts';
import { indented } from './text.ts';

const COMMON = `#define _GNU_SOURCE
#include <math.h>
#include <sched.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define EXPORTED __attribute__((visibility("default")))

typedef union { double number; long long big; } iso_slot;

static int iso_level;
static __thread iso_slot *iso_values;
static __thread char iso_message[2048];
static __thread size_t iso_said;

static void iso_say(const char *format, ...) {
  va_list values;
  va_start(values, format);
  iso_said += vsnprintf(iso_message + iso_said, sizeof iso_message - iso_said, format, values);
  va_end(values);
  if (iso_said >= sizeof iso_message) iso_said = sizeof iso_message - 1;
}

static inline int iso_apart(const void *a, size_t a_bytes, const void *b, size_t b_bytes) {
  return !a_bytes || !b_bytes || (uintptr_t)a + a_bytes <= (uintptr_t)b || (uintptr_t)b + b_bytes <= (uintptr_t)a;
}

static int iso_processors(void) {
  const char *const setting = getenv("ISOKERNEL_THREADS");
  if (setting && atoi(setting) > 0) return atoi(setting);
#ifdef __linux__
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) return CPU_COUNT(&allowed);
#endif
  return sysconf(_SC_NPROCESSORS_ONLN);
}

extern void *${POOL_SYMBOL}(int threads);

static void *iso_pool(int threads) { return ${POOL_SYMBOL}(threads < 1 ? 1 : threads > ${MAX_THREADS} ? ${MAX_THREADS} : threads); }
${HELPERS}`;

const FEATURES: Partial<Record<VectorLevel, readonly string[]>> = { avx512: AVX512, avx2: AVX2 };

export function arrayText(
  { type, shape }: StoredArray,
  number: number,
  bytes: Uint8Array | undefined,
): string {
  const length = shape.reduce((a, b) => a * b, findCodecNamed(type)!.bytes);
  return `static unsigned char iso_array${number}[${Math.max(length, 1)}] __attribute__((aligned(64)))${bytes ? ` = {${bytes.join(',')}}` : ''};`;
}

/** A kernel logs on the thread that called it. */
function loggerText({ call, number }: Callee): string {
  const cases = call.sites.flatMap((site, n) =>
    site.kind === 'log' ? [`case ${n}:`, ...indented([...saySite(site), 'break;'])] : [],
  );
  const body = [
    'const iso_slot *const iso_out = iso_values;',
    'switch (site) {',
    ...cases,
    '}',
    'puts(iso_message);',
    'iso_said = iso_message[0] = 0;',
  ];
  const logger =
    cases.length === 0
      ? [`#define iso_log${number} 0`]
      : [`static void iso_log${number}(int site) {`, ...indented(body), '}'];
  return [
    `extern void iso_bind${number}(void *run, void (*log)(int site), void *interrupts);`,
    ...logger,
  ].join('\n');
}

function startText(levels: readonly VectorLevel[], callees: readonly Callee[]): string {
  const tests = levels.slice(0, -1).map((level, n) => {
    const has = FEATURES[level]!.map(
      (feature) => `__builtin_cpu_supports("${feature.replace('bmi1', 'bmi')}")`,
    ).join(' && ');
    const lower = levels
      .slice(n + 1)
      .map((one) => `!strcmp(wanted, "${one}")`)
      .join(' || ');
    return `if (!(${has}) || (wanted && (${lower}))) iso_level = ${n + 1};`;
  });
  const body = [
    'const char *const wanted = getenv("ISOKERNEL_CPU_LEVEL");',
    'void *const run = iso_pool(iso_processors());',
    ...(tests.length > 0 ? ['__builtin_cpu_init();', ...tests] : []),
    'js_state = (uint64_t)time(0) << 32 ^ getpid() ^ (uintptr_t)&js_state;',
    ...callees.map(({ number }) => `iso_bind${number}(run, iso_log${number}, 0);`),
  ];
  return ['__attribute__((constructor)) static void iso_start(void) {', ...indented(body), '}'].join('\n');
}

/** `parts` are the arrays and the entry points. `callees` has one of each number. */
export function sourceOf(
  header: Header,
  levels: readonly VectorLevel[],
  callees: readonly Callee[],
  parts: readonly string[],
): string {
  return `${[
    COMMON,
    header,
    ...callees.map(loggerText),
    startText(levels, callees),
    `EXPORTED const char *${header.name}_error(void) { return iso_message; }`,
    `EXPORTED void ${header.name}_set_threads(int threads) { iso_pool(threads); }`,
    ...parts,
  ].join('\n\n')}\n`;
}
