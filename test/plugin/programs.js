/** Ordinary code in its less usual forms. Each program's `main` exports a kernel `k` of one `Float64Array`. */

const IMPORT = `import { kernel, parallel } from 'isokernel';`;

/** A module whose kernel adds up `term` for each `x[i]`. */
const summing = (declarations, term) => `${IMPORT}
  ${declarations};
  export const k = kernel((x) => { let sum = 0; for (const i of parallel(x.length)) sum += ${term}; return sum; });`;

export const PROGRAMS = {
  're-exports and namespaces': {
    'a.ts': `const G = 3; export const N = 4, f = (x: number) => x * G; export default function (x: number) { return x + G }`,
    'b.ts': `export { f as g, default as d } from './a'; export * as ns from './a'; export * from './a';`,
    'main.ts': summing(
      `import { g, d, ns, f as h } from './b'; import * as all from './b'; const { N } = all`,
      `g(x[i]) + d(x[i]) + ns.f(1) + h(2) + all.ns.default(3) + all['g'](1) + N + (all as any).f(1) + all?.N`,
    ),
  },
  'default exports': {
    'a.ts': `const G = 3; export default (x: number) => x * G;`,
    'b.ts': `const G = 4; export default class { v = G; get() { return this.v * G } }`,
    'c.ts': `const G = 5; export default { m(x: number) { return x * G }, n: (x: number) => x + G };`,
    'main.ts': summing(
      `import a from './a'; import B from './b'; import c from './c'`,
      'a(x[i]) + new B().get() + c.m(1) + c.n(2)',
    ),
  },
  'the library under other names': {
    'lib.ts': `export * from 'isokernel';`,
    'main.ts': `import { kernel as make, vec2 as pair } from './lib'; const { parallel: each } = await import('isokernel');
      const body = (x: Float64Array) => { let sum = 0; for (const i of each(x.length)) sum += pair(x[i], 1).dot(pair(1, 2)); return sum };
      export const k = make(body);`,
  },
  'class fields': {
    'main.ts': summing(
      `const G = 2;
      class A { a = G; static S = G * 2; static t = (x: number) => x * A.S; f = (x: number) => x * this.a * G;
        static u: (x: number) => number; static { const H = 3; A.u = (x) => x * G * H } }
      const made = new A()`,
      'made.f(x[i]) + A.t(1) + A.u(2) + new A().f(3)',
    ),
  },
  'a kernel that is a field': {
    'main.ts': `${IMPORT}
      class Simulation { #gain = 3; constructor(private bias: number) {}
        step = kernel((x: Float64Array) => x[1] * this.#gain + this.#twice(this.bias));
        #twice(value: number) { return 2 * value * this.#gain } }
      export const k = new Simulation(5).step;`,
  },
  'private names, which a minifier makes the same': {
    'main.ts': summing(
      `class A { #p = 1; static #s = 7; #m() { return this.#p + 10 } a() { return this.#m() + A.#s } get v() { return this.#p }
        static owns(one: object) { return #p in one } }
      class B extends A { #q = 2; #n() { return this.#q + 200 } b() { return this.#n() } get v() { return this.#q + super.v * 3 }
        f = () => this.#q * 1000 }
      const made = new B(), all = (one: B) => one.a() + 2 * one.b() + 3 * one.v + one.f() + (A.owns(one) ? 1e5 : 0)`,
      'all(made) + 7 * all(new B()) + (A.owns({}) ? 1e7 : 0)',
    ),
  },
  CommonJS: {
    'a.cjs': `exports.G = 3; exports.f = function (x) { return x * exports.G }; module.exports.g = (x) => x + module.exports.G;`,
    'b.cjs': `'use strict'; Object.defineProperty(exports, '__esModule', { value: true }); exports.h = h;
      const c_1 = require('./c.cjs'); exports.G = 2; function h(x) { return (0, c_1.inner)(x) * exports.G }`,
    'c.cjs': `const K = 5; function inner(x) { return x + K } module.exports = { inner }; if (K > 9) return;`,
    'main.ts': summing(
      `import * as a from './a.cjs'; import { h } from './b.cjs'`,
      'a.f(x[i]) + a.g(1) + h(2)',
    ),
  },
  'a function in JSX': {
    'main.tsx': `/** @jsxRuntime classic @jsx properties */ ${summing(
      `const properties = (_: unknown, given: any) => given, G = 3, plot = <plot of={(x: number) => x * G} onClick={() => G} />`,
      'plot.of(x[i])',
    )}`,
  },
  shadowing: {
    'main.ts': summing(
      `const G = 2, Math = { abs: (x: number) => x * G }, Object = 3, globalThis = 4, process = 5, window = 6;
      function make(G: number) { return (x: number) => { { const G = 9; x += G } return x * G * process * window } }
      const f = make(5)`,
      'f(x[i]) + Math.abs(1) + Object + globalThis',
    ),
  },
  'enums, namespaces and computed keys': {
    'a.ts': `export enum E { A, B } export namespace N { export const G = 4; export function f(x: number) { return x * G } }`,
    'main.ts': summing(
      `import { E, N } from './a'; const G = 2, more = {};
      const table = { [E.A]: (x: number) => x * G, [E.B](x: number) { return x + G }, last() { return G }, ...more }`,
      'table[E.A](x[i]) + table[E.B](1) + table.last() + N.f(2)',
    ),
  },
  'older styles, and names outside ASCII': {
    'main.js': summing(
      `var π = 2, chosen; function Point(v) { this.v = v * π } Point.prototype.m = function () { return this.v + π };
      switch (π) { case 2: function inCase(x) { return x * π } chosen = inCase }
      const mixed = (Base) => class extends Base { m() { return super.m() * π } }, Both = mixed(Point)`,
      'new Both(x[i]).m() + chosen(1)',
    ),
  },
};

export const IN_A_PACKAGE = {
  'node_modules/helpers/index.js': `const powers = [2]; export const square = (x) => x ** powers[0];`,
  'main.ts': summing(`import { square } from 'helpers'`, 'square(x[i])'),
};
