/** The host's expressions in C, with JavaScript's meaning. Numbers and booleans are doubles. */
import { MEANINGS, type SourceOp } from '../../ir/ops.ts';
import { type StoredExpression, valueOf } from '../../modules/manifest.ts';

export const HELPERS = `
static inline uint32_t js_word(double x) {
  if (fabs(x) < 0x1p63) return (uint32_t)(int64_t)x;
  return isfinite(x) ? (uint32_t)(int64_t)fmod(x, 0x1p32) : 0;
}
static inline double js_max(double a, double b) { return a != a || b != b ? NAN : a == b ? (signbit(a) ? b : a) : a > b ? a : b; }
static inline double js_min(double a, double b) { return -js_max(-a, -b); }
static inline double js_round(double x) { return copysign(floor(x) + (x - floor(x) >= 0.5), x); }
static inline double js_pow(double a, double b) { return b != b || (fabs(a) == 1 && isinf(b)) ? NAN : pow(a, b); }
/* SplitMix64, from the time at which the library was loaded. */
static uint64_t js_state;
static inline double js_seed(void) {
  uint64_t z = __atomic_add_fetch(&js_state, 0x9e3779b97f4a7c15u, __ATOMIC_RELAXED);
  z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9u;
  z = (z ^ z >> 27) * 0x94d049bb133111ebu;
  return (int32_t)(z >> 32);
}`;

/** The others are spelled as in JavaScript, or are the C library's function of the same name. */
const SPELLINGS: Partial<Record<SourceOp, string>> = {
  abs: 'fabs($0)',
  clz32: 'js_word($0) ? __builtin_clz(js_word($0)) : 32',
  fround: '(float)$0',
  imul: '(int32_t)(js_word($0) * js_word($1))',
  max: 'js_max($0, $1)',
  min: 'js_min($0, $1)',
  pow: 'js_pow($0, $1)',
  round: 'js_round($0)',
  sign: '$0 > 0 ? 1 : $0 < 0 ? -1 : $0',
  rem: 'fmod($0, $1)',
  and: '(int32_t)(js_word($0) & js_word($1))',
  or: '(int32_t)(js_word($0) | js_word($1))',
  xor: '(int32_t)(js_word($0) ^ js_word($1))',
  shl: '(int32_t)(js_word($0) << (js_word($1) & 31))',
  shr: '(int32_t)js_word($0) >> (js_word($1) & 31)',
  ushr: 'js_word($0) >> (js_word($1) & 31)',
  eq: '$0 == $1',
  unit: '(js_word($0) * 2097152.0 + (js_word($1) >> 11)) * 0x1p-53',
  // The host only asks whether a bigint argument fits 64 bits.
  asIntN: '(int64_t)$1',
  asUintN: '(uint64_t)$1',
};

function numberText(value: number): string {
  if (Number.isNaN(value)) return 'NAN';
  if (!Number.isFinite(value)) return value > 0 ? 'INFINITY' : '-INFINITY';
  return Object.is(value, -0) ? '-0.0' : String(value).replace(/^-?\d+$/, '$&.0');
}

/** What the leaves are called. */
export interface Leaves {
  path(path: number): { text: string; isBig: boolean };
  length(binding: number, axis: number | undefined): string;
}

/** Declares `iso_e0`, `iso_e1` and so on. */
export function declareExpressions(expressions: readonly StoredExpression[], leaves: Leaves): string[] {
  return expressions.map(([kind, ...rest], n) => {
    const declare = (text: string, isBig = false): string =>
      `const ${isBig ? '__int128' : 'double'} iso_e${n} = ${text};`;
    const args = rest as number[];
    if (kind === 'constant') {
      const value = valueOf(args[0]);
      return typeof value === 'bigint'
        ? declare(`${value < 0 ? '(int64_t)' : ''}${BigInt.asUintN(64, value)}ull`, true)
        : declare(numberText(Number(value)));
    }
    if (kind === 'path') return declare(leaves.path(args[0]).text, leaves.path(args[0]).isBig);
    if (kind === 'length') return declare(leaves.length(args[0], args.at(1)));
    // Other threads of the caller may be using any memory.
    if (kind === 'shared') return declare('1');
    if (kind === 'seed') return declare('js_seed()');
    const spelling = SPELLINGS[kind] ?? MEANINGS[kind].js.replace('Math.', '');
    return declare(
      spelling.replace(/\$(\d)/g, (_, at: string) => `iso_e${args[Number(at)]}`),
      kind === 'asIntN' || kind === 'asUintN',
    );
  });
}
