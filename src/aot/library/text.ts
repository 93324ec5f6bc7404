/** Users' names and text in C, where they stay text. */
import type { Element } from '../../ir/types.ts';

/** Every byte but the plainest is escaped, which also rules out trigraphs. */
export const stringText = (text: string): string =>
  `"${[...Buffer.from(text)].map((byte) => (/[\w .,:;()[\]{}`'=<>+\-%/]/.test(String.fromCharCode(byte)) ? String.fromCharCode(byte) : `\\${byte.toString(8).padStart(3, '0')}`)).join('')}"`;

/** The words of C and C++, and of the headers that the library's own includes, that JavaScript allows as names. */
const RESERVED = new Set(
  `alignas alignof and and_eq asm auto bitand bitor bool break case catch char class compl concept const constexpr continue default delete do
  double else enum errno explicit export extern false float for friend goto if inline int linux long mutable namespace new noexcept not not_eq
  nullptr offsetof operator or or_eq private protected public register requires restrict return short signed sizeof static stderr stdin stdout
  struct switch template this throw true try typedef typeid typename typeof union unix unsigned using virtual void volatile while xor xor_eq
  EOF EXPORTED INFINITY NAN NULL`.split(/\s+/),
);

/** Gives out identifiers that are as near as they can be to what is wanted, each once. */
export class Names {
  private readonly taken = new Set<string>();

  fresh(wanted: string): string {
    let name = wanted
      .replace(/[^A-Za-z\d]+/g, '_')
      .replace(/^_|_$/g, '')
      .replace(/^(?=\d|$|iso_|js_)/, 'v');
    while (RESERVED.has(name) || name.endsWith('_t') || this.taken.has(name)) name += '_';
    this.taken.add(name);
    return name;
  }
}

/** An `f16` is passed as its bits. */
export function elementText(element: Element): string {
  if (element === 'f32') return 'float';
  if (element === 'f64' || element === 'number') return 'double';
  return `${element.startsWith('i') ? '' : 'u'}int${/\d+/.exec(element)![0]}_t`;
}

export const indented = (lines: readonly string[]): string[] => lines.map((line) => `  ${line}`);
