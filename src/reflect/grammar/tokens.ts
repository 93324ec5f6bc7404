/** Reads tokens one at a time. Only the grammar knows where a pattern or a template's text starts, so it asks for those. */
import type { AnyNode } from 'acorn';

export type NodeOf<Type extends AnyNode['type']> = Extract<AnyNode, { type: Type }>;

const SPACE = /(?:\s|\/\/.*|\/\*[^]*?\*\/)*/y;
const LINE_BREAK = /[\n\r\u2028\u2029]/;

/** The groups are a word, a number, a string and a punctuator. */
const TOKEN =
  /(#?(?!\d)(?:[$\u200c\u200d\p{ID_Continue}]|\\u\{\w+\}|\\u)+)|(0[box]\w+|(?:\d[\d_]*\.?|\.\d)[\d_]*(?:e[+-]?[\d_]+|n)?)|("[^"\\]*(?:\\[^][^"\\]*)*"|'[^'\\]*(?:\\[^][^'\\]*)*')|(=>|\.\.\.|\+\+|--|\?\.(?!\d)|(?:\*\*|<<|>>>?|&&|\|\||\?\?|[=!]=|[-+*/%&|^<>!=])=?|[^]|$)/iuy;

const ESCAPE =
  /\\(?:u\{(\w+)\}|u(\w{4})|x(\w\w)|([0-3][0-7]{0,2}|[4-7][0-7]?)|(\r\n|[\n\r\u2028\u2029])|([^]))/g;
const CONTROLS: Record<string, string> = { b: '\b', f: '\f', n: '\n', r: '\r', t: '\t', v: '\v' };

/** Throws a `RangeError` at an escape that only a tagged template may hold. */
export const unescape = (text: string): string =>
  text.replace(ESCAPE, (_, point, unit, byte, octal, lineBreak, plain) => {
    if (lineBreak) return '';
    if (plain && plain !== 'u' && plain !== 'x') return CONTROLS[plain] ?? plain;
    return String.fromCodePoint(Number(octal ? `0o${octal}` : `0x${point ?? unit ?? byte}`));
  });

export class Tokens {
  private readonly source: string;
  /** The text of the present token, which is empty at the end. */
  protected token = '';
  protected category: 'word' | 'number' | 'string' | 'punctuator' = 'punctuator';
  protected start = 0;
  protected lastEnd = 0;

  constructor(source: string) {
    this.source = source;
    this.next();
  }

  private match(pattern: RegExp, at: number): RegExpExecArray {
    pattern.lastIndex = at;
    return pattern.exec(this.source) ?? this.unexpected();
  }

  protected unexpected(): never {
    throw new SyntaxError(`Unexpected token at ${this.start}.`);
  }

  /** Moves on, and gives the token that it has passed. */
  protected next(): string {
    const passed = this.token;
    this.lastEnd = this.start + passed.length;
    this.start = this.lastEnd + this.match(SPACE, this.lastEnd)[0].length;
    const [token, word, number, string] = this.match(TOKEN, this.start);
    this.token = token;
    this.category = word ? 'word' : number ? 'number' : string ? 'string' : 'punctuator';
    return passed;
  }

  /** Reads the present token again, by another rule. */
  protected reread(pattern: RegExp): RegExpExecArray {
    const found = this.match(pattern, this.start);
    this.token = found[0];
    return found;
  }

  /** Asks about the token after the present one. */
  protected ahead(test: () => boolean): boolean {
    const { token, category, start, lastEnd } = this;
    this.next();
    const answer = test();
    Object.assign(this, { token, category, start, lastEnd });
    return answer;
  }

  protected is(...tokens: string[]): boolean {
    return tokens.includes(this.token);
  }

  protected eat(token: string): boolean {
    return this.is(token) && !!this.next();
  }

  protected expect(token: string): void {
    if (!this.eat(token)) this.unexpected();
  }

  protected isOnSameLine(): boolean {
    return !LINE_BREAK.test(this.source.slice(this.lastEnd, this.start));
  }

  /** Items between commas, up to and past the closing token. */
  protected listUntil<Item>(close: string, read: () => Item): Item[] {
    const items: Item[] = [];
    while (!this.eat(close)) {
      items.push(read());
      if (!this.is(close)) this.expect(',');
    }
    return items;
  }

  /** A node that ends with the token that was last passed. */
  protected node<Type extends AnyNode['type']>(
    type: Type,
    start: number,
    fields?: { [Name in keyof NodeOf<Type>]?: unknown },
  ): NodeOf<Type> {
    return { type, start, end: this.lastEnd, ...fields } as NodeOf<Type>;
  }
}
