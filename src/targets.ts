/**
 * In a browser, loads what `k.source` needs for targets other than `wasm`. Elsewhere that is always there.
 *
 * @example
 * import 'isokernel/targets';
 * console.log(saxpy.source('cuda', 2, x, y));
 */
// oxlint-disable-next-line unicorn/require-module-specifiers
export {};
