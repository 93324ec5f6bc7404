/** A reference for `pow`. V8's is hundreds of ulp out for a base near 1 and a large exponent (seen in Node 20). */

const BITS = 128n;
const ONE = 1n << BITS;

const toFixed = (x: number): bigint => BigInt(Math.trunc(x * Number(ONE)));

/** `log x` in fixed point, for `x` near 1, by the series of `2 atanh((x - 1) / (x + 1))`. */
function logarithm(x: bigint): bigint {
  const s = ((x - ONE) * ONE) / (x + ONE);
  const square = (s * s) / ONE;
  let sum = 0n;
  for (let power = s, k = 1n; power !== 0n; power = (power * square) / ONE, k += 2n) sum += power / k;
  return 2n * sum;
}

/** Within about 1.5 ulp. Near a base of 1 it takes `y log x` in fixed point, so that only `Math.exp` rounds. */
export function accuratePower(x: number, y: number): number {
  const rough = Math.pow(x, y);
  const isSuspect =
    Math.abs(Math.abs(x) - 1) < 0.5 && Math.abs(y) > 16 && rough !== 0 && Number.isFinite(rough);
  if (!isSuspect || Math.abs(x) === 1) return rough;
  const exponent = (toFixed(y) * logarithm(toFixed(Math.abs(x)))) / ONE;
  const high = Number(exponent) / Number(ONE);
  const low = Number(exponent - toFixed(high)) / Number(ONE);
  const size = Math.exp(high);
  return Number.isFinite(size) ? Math.sign(rough) * (size + size * low) : rough;
}
