/** The plugin's rewriting of one module. It uses nothing from Node, so an editor in a page can run it too. */
import type { AnyNode, Class, Node, ObjectExpression, Property } from 'acorn';
import MagicString from 'magic-string';
import { READERS, REGISTRY, TAG } from '../reflect/notes.ts';
import { inferredName, keyOf } from './names.ts';
import { isTypeWrapper, type Module, parseModule } from './parse.ts';
import { recorder } from './recorder.ts';
import { findSubjects, isOwnImport, type Subject } from './subjects.ts';

export interface TransformOptions {
  /** Whether the source of each function is kept for errors to show. Without it they give its first line's number. */
  readonly sources?: boolean | undefined;
}

export interface Transformed {
  readonly code: string;
  /** A source map, as JSON. */
  readonly map: string;
}

const PURE = '/* @__PURE__ */';

const quote = (value: unknown): string => JSON.stringify(value) ?? 'void 0';
const isExport = ({ type }: Node): boolean => type.startsWith('Export');
const isClass = ({ type }: Node): boolean => type.startsWith('Class');
const idOf = (node: AnyNode): (Node & { name?: string }) | undefined =>
  ('id' in node && node.id) || undefined;

/** Where code can be put first in a list of statements: after the directives. */
const startOf = (statements: readonly AnyNode[]): number =>
  statements.find((statement) => !('directive' in statement))!.start;

class Rewriter {
  readonly text: MagicString;
  readonly #code: string;
  readonly #file: string;
  readonly #sources: boolean;
  readonly #record: string;
  /** An expression for the global object. */
  readonly #global: string;
  readonly #statements: readonly AnyNode[];
  /** With no other module to start a cycle, none can call a function of this one before this one runs. */
  readonly #isLeaf: boolean;
  readonly #excerpts: { start: number; end: number; line: number }[] = [];
  readonly #hoisted: Node[] = [];
  /** Statements for the start of a block. */
  readonly #firsts: [at: number, statement: string][] = [];

  constructor(code: string, file: string, { program, scopes }: Module, sources: boolean) {
    [this.text, this.#code, this.#file, this.#sources] = [new MagicString(code), code, file, sources];
    let record = '__isokernel';
    while (code.includes(record)) record += '_';
    this.#record = record;
    this.#global = scopes.some(({ block, set }) => block === program && set.has('globalThis'))
      ? `(() => {}).constructor('return this')()`
      : 'globalThis';
    this.#statements = program.body;
    this.#isLeaf = program.body.every(
      (one) =>
        !('source' in one && one.source) ||
        isOwnImport(one.source.value) ||
        ('importKind' in one && one.importKind === 'type'),
    );
  }

  /** Functions inside one another share the lines of the outermost. */
  #placeOf({ start, end, loc }: Node): [place: string, source: string] {
    const tagged = (...numbers: number[]): string => quote([TAG, ...numbers, this.#file].join(' '));
    const line = loc!.start.line - 1;
    if (!this.#sources) return [tagged(line, 0, 0), '""'];
    if (!this.#excerpts.some((one) => one.start <= start && end <= one.end)) {
      const lineEnd = end + this.#code.slice(end).search(/[\r\n]|$/);
      this.#excerpts.push({ start: start - loc!.start.column, end: lineEnd, line });
    }
    const n = this.#excerpts.findIndex((one) => one.start <= start && end <= one.end);
    const excerpt = this.#excerpts[n];
    return [tagged(excerpt.line, start - excerpt.start, end - excerpt.start), `${this.#record}Source${n}`];
  }

  /** The text that follows the first argument of the recorder. */
  #rest({ node, captures }: Subject, name?: string, method?: Property): string {
    const [place, source] = this.#placeOf(method ?? node);
    const uses = `() => [${captures.map((capture) => `() => ${capture}`).join(', ')}]`;
    const member = method
      ? [keyOf(method), method.kind === 'init' ? 'value' : method.kind]
      : isClass(node)
        ? [true]
        : [];
    const more = name || member.length > 0 ? [name ?? '', ...member].map(quote) : [];
    return `, ${[place, uses, source, ...more].join(', ')})`;
  }

  /** Outer nodes must be wrapped first. Without the parentheses, `new class {}` would construct the recorder. */
  #wrap({ start, end }: Node, rest: string, before = '', after = ''): void {
    const isConstructed = /\bnew[\s(]*$/.test(this.#code.slice(Math.max(0, start - 200), start));
    const [open, close] = isConstructed ? ['(', ')'] : ['', ''];
    this.text.appendRight(start, `${before}${open}${PURE} ${this.#record}(`);
    this.text.prependLeft(end, `${rest}${close}${after}`);
  }

  add(subject: Subject): void {
    const { node, ancestors } = subject;
    const parent = ancestors.find((one) => !isTypeWrapper(one))!;
    if (isClass(node)) this.#addReaders(node as Class);
    if (node.type.endsWith('Declaration')) return this.#declaration(subject);
    const isMember =
      parent.type === 'Property' && parent.value === node && ancestors[1].type === 'ObjectExpression';
    if (isMember && (parent.method || parent.kind !== 'init' || keyOf(parent) === undefined))
      return this.#method(subject, parent as Property, ancestors[1] as ObjectExpression);
    const name = idOf(node) ? '' : inferredName(parent);
    // An arrow function's block may end its statement with no semicolon, where a call would run on into the next line.
    const after =
      /^\s*[\r\n]\s*[([`+\-/*]/.test(this.#code.slice(node.end)) && this.#endsStatement(subject) ? ';' : '';
    if (name !== undefined) this.#wrap(node, this.#rest(subject, name), '', after);
  }

  #endsStatement({ node, ancestors }: Subject): boolean {
    return ancestors.some(
      ({ type, end }) => end === node.end && /(Statement|Declaration|Definition)$/.test(type),
    );
  }

  /** A method keeps its place, for `super`, and is found again by its key. A later member could take that key. */
  #method(subject: Subject, method: Property, object: ObjectExpression): void {
    const key = keyOf(method);
    const isReplaced = object.properties.slice(object.properties.indexOf(method) + 1).some((later) => {
      if (later.type !== 'Property' || keyOf(later) === undefined) return true;
      return keyOf(later) === key && ![later.kind, method.kind].toSorted().join().includes('get,set');
    });
    if (key !== undefined && !isReplaced) this.#wrap(object, this.#rest(subject, '', method));
    // Failing that it is recorded in an object of its own, and spread back, which would call a getter and mislead `super`.
    else if (
      method.kind === 'init' &&
      !isClass(subject.node) &&
      !/\bsuper\b/.test(this.#code.slice(method.start, method.end))
    ) {
      this.text.appendRight(method.start, `...${PURE} ${this.#record}({ `);
      this.text.prependLeft(method.end, ` }${this.#rest(subject, '', method)}`);
    }
  }

  /** Only code inside a class can read its private fields. */
  #addReaders({ body }: Class): void {
    const readers = body.body.flatMap((member) =>
      member.type === 'PropertyDefinition' && member.key.type === 'PrivateIdentifier'
        ? `(one) => one.${keyOf(member)}`
        : [],
    );
    if (readers.length > 0)
      this.text.appendLeft(body.start + 1, `static ${READERS}() { return [${readers.join(', ')}]; }`);
  }

  #declaration(subject: Subject): void {
    const { node, ancestors, variable } = subject;
    const [statement, owner] = isExport(ancestors[0]) ? ancestors : [node, ancestors[0]];
    const list = owner.type === 'SwitchCase' ? owner.consequent : 'body' in owner && owner.body;
    const siblings = Array.isArray(list) ? (list as AnyNode[]) : undefined;
    if (!siblings || (idOf(node) && variable?.defs.length !== 1)) return;
    const name = idOf(node)?.name;
    if (!name) return this.#wrap(node, this.#rest(subject, 'default'), '', ';');

    // Only a plain declaration can become a variable, which a bundler drops if it is unused. It may rename the inner name.
    const isMerged = siblings.some((one) => {
      const declared = ('declaration' in one && one.declaration) || one;
      return declared !== node && idOf(declared)?.name === name;
    });
    const isSpecial =
      /^(abstract\b|@)/.test(this.#code.slice(node.start, node.start + 9)) || holdsDecorator(node);
    const isPlain =
      owner.type === 'Program' && statement.type !== 'ExportDefaultDeclaration' && !isMerged && !isSpecial;
    const call = `${this.#record}(${name}${this.#rest(subject)};`;
    if (isClass(node)) {
      if (isPlain) this.#wrap(node, this.#rest(subject, name), `let ${name} = `, ';');
      else this.text.prependLeft(node.end, ` ${call}`);
    } else if (isPlain && this.#isLeaf && !variable!.references.some((one) => one.isWrite())) {
      this.#wrap(node, this.#rest(subject, name), `var ${name} = `, ';');
      if (statement.start !== startOf(siblings)) this.#hoisted.push(statement);
    } else {
      // Rollup and terser drop an assignment to a variable that is unused.
      this.#firsts.push([startOf(siblings), owner.type === 'Program' ? `${name} = ${PURE} ${call}` : call]);
    }
  }

  /** Gives false if nothing was added. */
  finish(): boolean {
    if (!this.text.hasChanged() && this.#firsts.length === 0) return false;
    const top = startOf(this.#statements);
    const sources = this.#excerpts.map(
      ({ start, end }, n) => `var ${this.#record}Source${n} = ${quoteSource(this.#code.slice(start, end))};`,
    );
    this.text.appendLeft(top, `;${sources.join('')}`);
    for (const [at, statement] of this.#firsts) this.text.appendLeft(at, `;${statement}`);
    for (const { start, end } of this.#hoisted) this.text.appendLeft(start, ';').move(start, end, top);
    this.text.append(recorder(this.#record, this.#global));
    return true;
  }
}

const holdsDecorator = (node: object): boolean => {
  const { decorators = [], body } = node as { decorators?: unknown[]; body?: { body?: object[] } };
  return decorators.length > 0 || (Array.isArray(body?.body) && body.body.some(holdsDecorator));
};

/** Tools that replace `process.env.X` or `import.meta.url` as text must not find them inside this string. */
const quoteSource = (source: string): string => quote(source).replace(/\.(?=env\b|meta\b)/g, '\\x2e');

/**
 * Makes the functions and classes of a module record what they capture and where they were written. It takes
 * JavaScript, TypeScript or JSX, as the extension of `file` says, and gives the same language with no new import. It
 * gives `undefined` if there is nothing to record, and throws a `SyntaxError` for text that does not parse.
 *
 * @example
 * const ready = transform(editor.value, 'editor.ts')?.code ?? editor.value;
 */
export function transform(
  code: string,
  file: string,
  { sources = true }: TransformOptions = {},
): Transformed | undefined {
  if (code.includes(REGISTRY)) return undefined;
  const module = parseModule(code, file);
  const rewriter = new Rewriter(code, file, module, sources);
  for (const subject of findSubjects(module)) rewriter.add(subject);
  const { text } = rewriter;
  if (!rewriter.finish()) return undefined;
  return {
    code: text.toString(),
    map: text.generateMap({ hires: 'boundary', source: file, includeContent: true }).toString(),
  };
}
