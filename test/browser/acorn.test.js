/** What the browser build keeps of acorn gives the same trees as the whole. */
import { readFileSync, readdirSync } from 'node:fs';
import { keywordTypes, parse, parseExpressionAt } from 'acorn';
import { transformSync } from 'esbuild';
import { expect, test } from 'vitest';
import { trimmedAcorn } from '../../scripts/browser/acorn.ts';

const module = { exports: {} };
new Function('module', transformSync(trimmedAcorn(), { format: 'cjs' }).code)(module);

const OPTIONS = { ecmaVersion: 'latest', allowImportExportEverywhere: true, checkPrivateFields: false };
const small = (text) => module.exports.parseExpressionAt(text, 0, OPTIONS);
const shown = (tree) => JSON.stringify(tree, (_, value) => (typeof value === 'bigint' ? `${value}n` : value));
const compare = (text) => expect(shown(small(text))).toBe(shown(parseExpressionAt(text, 0, OPTIONS)));

const CORNERS = String.raw`
0x1F + 0B11 + 0o17 + 017 + 089 + 08.5 + 1_000.0_1e-1_0 + .5 + 5. + 5.e3 + 1E3 + 1..a + 1e999 + 0xFFn + 1_0n + 0n + 0xe+1
'\x41\u0041\u{1F600}\0\101\8\q\'\b\f\n\r\t\v"' + "\"'" + 'a\⏎b'
\u03c0 + π + \u{61}b + $ + _ + a.\u0062 + ℮ + a.class.new.true + 𠮷 + a𐒠 + ſ + K
a / b / c, /[/\]]\/(?<n>.)/giu.test(a) / 2, /=/, a++ / 2, (a) / 2, a /= 2
if (a) /b/.test(c); {} /'/.test(c)
§a$§ + §$b#{ {a}.a }\§#{§#{c}§}⏎\#{}§ + tag§\unicode#{a}\xz§ + §'§ + §/*§ + a.b§§.c
a?.b.c?.[d]?.(e), (a?.b).c, a ? .5 : 1, a?.5:1, a?.new
a ** b ** c * -d + e - f << g < h == i & j ^ k | l && m || n, (a ?? b) ?? c, a in b instanceof c, (a, (b)), ((a), b)
a ||= b &&= c ??= d **= e >>>= f >>= g <<= 1, a >= b, a <= b, a !== b, a - -b + +c, a-- - --b, typeof void delete a.b
new A, new A.b(c).d, new new A()(), new (a())(), new.target, import('a'), import('a', {}), import.meta.url
[a, , [b = 1], { c, d = 2, e: f.g, [h]: { i } = {}, ...j }, ...k] = [, ...l, ,]; ({ a } = b); (a) = 1
let { a = 1, b: [c] } = d, e; var let_, async, of, get; const [f, ...g] = h
let⏎a; let = 1; let in a; using⏎b; using; { using c = d, of = e; } for (using of f); for (using g of h);
(a, [b], { c } = {}, ...d) => a, (a,) => ({}), () => {}, a => b => a, (() => {})(), a ? (b) => c : (d) => {}
async () => await a * 2, async a => { await using b = c; for await (d of e); }, async(a), async⏎b
a = () => {}⏎(b); a = () => {}⏎[b]; a = () => {}⏎+b; a = () => {}⏎/b/
function* g(a = 1) { yield; yield* a, yield⏎b; [yield, yield /a/]; () => yield } yield + await
async function* h() {} async⏎function i() {} (function () {}), (async function j() {})
({ a, get, set: 1, async() {}, get b() {}, set b(c) {}, async *[d]() {}, *get() {}, get get() {}, 1: 2, 'e'() {}, 1n: 3, if: 1, ...f })
class A extends B.c(d) { static; static a = 1; #b; get; set⏎c(d) {} static static() {} static { e; } ; 'constructor'() { super(); super.f; } static constructor() {} }
(class extends (A) { static async *#a() { return #a in this && this?.#a; } async⏎b() {} get⏎*c() {} [d] = 1⏎e⏎f = () => {} })
a: for (;;) { break a; continue⏎b; break } for (var a = (b in c), d; ; ); for (a.b in c, d); for ([a] of b); for (const { a } of b);
for (var f = (a) => a, g = b ? c in d : e; ; ); for (let in a); for (let of of of); for (async.a of b);
do a; while (b) c; do; while (0); while (a); with (a) b; debugger; if (a) if (b) c; else d; else;
switch (a) { case b ? c : d: case 1: e; default: f } switch (a) {}
try {} catch {} try {} catch ({ a = 1 }) {} finally {} try {} finally {} throw a, b
a⏎++⏎b; a /* ⏎ */ --b; return⏎a; return /* */ a // b⏎
'use strict'; "b"⏎; ('c'); 'd'
`;

test.each(CORNERS.trim().split('\n'))('%s', (line) => {
  const text = line.replaceAll('§', '`').replaceAll('#{', '${');
  for (const lineBreak of ['\n', '\r\n', '\u2028'])
    compare(`function () { ${text.replaceAll('⏎', lineBreak)} }`);
});

test('the code of the conformance suite, and of acorn itself', () => {
  const programs = new URL('../conformance/programs/', import.meta.url);
  const files = readdirSync(programs).map((name) => new URL(name, programs));
  for (const file of [...files, new URL('../../node_modules/acorn/dist/acorn.mjs', import.meta.url)]) {
    const code = readFileSync(file, 'utf8');
    for (const statement of parse(code, { ecmaVersion: 'latest', sourceType: 'module' }).body) {
      const { type, start, end } = statement.declaration ?? statement;
      if (!/^(Import|Export)/.test(type)) compare(`function () { ${code.slice(start, end)} }`);
    }
  }
});

test('the text of a method is no expression, so that another setting is tried', () => {
  for (const text of [
    'a() {}',
    'get a() {}',
    'async a() {}',
    'async() {}',
    '*a() {}',
    '[a]() {}',
    '#a() {}',
    "'a'() {}",
    '1() {}',
    ...Object.keys(keywordTypes)
      .filter((word) => word !== 'function')
      .flatMap((word) => ['', 'a', 'a, { b = 1 }, ...c'].map((list) => `${word}(${list}) {}`)),
  ])
    expect(() => small(`function(){return(${text}\n)}`), text).toThrow(SyntaxError);
});
