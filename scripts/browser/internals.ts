/**
 * Finds the names of properties that only the library's own compiled code can see, so that a build may shorten them.
 * A name is judged as a whole: one doubtful use anywhere in the build keeps it everywhere.
 */
import { fileURLToPath } from 'node:url';
import * as ast from 'typescript/ast';
import { API, type Checker, type Symbol, SymbolFlags, type Type, TypeFlags } from 'typescript/sync';
import { Exposure, isOurs, partsOf, propertiesOf } from './exposure.ts';
import type { Properties } from './renaming.ts';
import { fileAt, pathOf, textOf } from './sources.ts';

/** Files whose exported types reach users, or are stored in modules. */
const SURFACES = [
  'index.ts',
  'modules/index.ts',
  'modules/data.ts',
  'modules/manifest.ts',
  'device/artifact.ts',
];

/** Folders outside the build that write code for it to run. */
const WRITERS = /^(aot|plugin)\//;

/** Calls that see the names of their first argument's properties. */
const REFLECTS = /^(Object\.(keys|entries|hasOwn|getOwnProperty\w+|definePropert\w+)|Reflect\.\w+)$/;

/** What may name a property in a string: the whole, `.a`, `a:`, `a(b) {`, and a word in `{ a, b }`, whose ends may be cut. */
const NAMING = /^\w+$|(?<=\.)\w+|\w+(?=:|\([\w, .]*\) ?\{)|(?<=(^,|\{)[\w\s,:=]*)\w+|\w+(?=[\w\s,:=]*\})/g;

const OPAQUE = TypeFlags.Any | TypeFlags.Unknown | TypeFlags.NonPrimitive;

function eachNode(node: ast.Node, visit: (node: ast.Node) => void): void {
  visit(node);
  node.forEachChild((child) => eachNode(child, visit));
}

const textsOf = (names: readonly (ast.Node | undefined)[]): string[] =>
  names.flatMap((name) => (name && ast.isIdentifier(name) ? name.text : []));

const isInFunction = (node: ast.Node): boolean =>
  !ast.isSourceFile(node) &&
  (ast.isSignatureDeclaration(node) || ast.isClassElement(node) || isInFunction(node.parent));

const isInClass = ({ declarations }: Symbol): boolean =>
  declarations.every((one) => ast.isClassElement(one.resolve()!));

/** The uses of properties in the files that are added. */
class Uses {
  readonly read: string[] = [];
  readonly defined: string[] = [];
  /** The members of each class, with those that it inherits. */
  readonly classes: Set<string>[] = [];
  /** Names that are not always known to be a class's. */
  readonly structural = new Set<string>();
  private accessed: ast.Identifier[] = [];
  private reflected: ast.Node[] = [];
  private readonly checker: Checker;
  private readonly exposure: Exposure;

  constructor(checker: Checker, exposure: Exposure) {
    this.checker = checker;
    this.exposure = exposure;
  }

  add(source: ast.SourceFile): void {
    [this.accessed, this.reflected] = [[], []];
    eachNode(source, (node) => this.visit(node));
    this.checker.getSymbolAtLocation(this.accessed).forEach((symbol, n) => {
      this.read.push(this.accessed[n].text);
      this.match(this.accessed[n].text, symbol && symbol.flags & SymbolFlags.ClassMember ? [symbol] : []);
    });
    for (const type of new Set(this.checker.getTypeAtLocation(this.reflected)))
      this.exposure.addShallow(type);
  }

  private visit(node: ast.Node): void {
    if (ast.isPropertyAccessExpression(node) && ast.isIdentifier(node.name)) this.accessed.push(node.name);
    else if (ast.isClassLikeDeclaration(node)) this.class(node);
    else if (ast.isObjectLiteralExpression(node)) this.literal(node);
    else if (ast.isObjectBindingPattern(node)) this.pattern(node);
    else if (ast.isAsExpression(node)) this.cast(node);
    else if (ast.isElementAccessExpression(node) || ast.isForInStatement(node))
      this.reflected.push(node.expression);
    else if (ast.isBinaryExpression(node) && node.operatorToken.kind === ast.SyntaxKind.InKeyword) {
      if (!ast.isStringLiteral(node.left)) this.reflected.push(node.right);
    } else if (ast.isCallExpression(node) && node.arguments.length > 0) {
      const callee = node.expression.getText();
      if (REFLECTS.test(callee)) this.reflected.push(node.arguments[0]);
      if (callee === 'JSON.stringify')
        this.exposure.addDeep(this.checker.getTypeAtLocation(node.arguments[0]));
    }
  }

  /** A name is exposed unless it stands here for members that `src` declares. */
  private match(name: string, members: readonly Symbol[]): void {
    if (members.length === 0 || !members.every(isOurs)) this.exposure.names.add(name);
    else if (!this.structural.has(name) && !members.every(isInClass)) this.structural.add(name);
  }

  private matchAll(names: readonly string[], type: Type | undefined): void {
    const properties = propertiesOf(type);
    for (const name of names)
      this.match(
        name,
        properties.filter((one) => one.name === name),
      );
  }

  /** Static members are on another object, and count as structural. */
  private class(node: ast.ClassLikeDeclaration): void {
    const type = this.checker.getDeclaredTypeOfSymbol(this.checker.getSymbolOfDeclaration(node));
    const members = new Set(propertiesOf(type).map(({ name }) => name));
    this.classes.push(members);
    for (const name of textsOf(node.members.map((one) => ast.getNameOfDeclaration(one)))) {
      this.defined.push(name);
      if (!members.has(name)) this.structural.add(name);
    }
  }

  /** One that has no type to fit is a record inside a function, and outside may be a table. */
  private literal(node: ast.ObjectLiteralExpression): void {
    const names = textsOf(node.properties.map((one) => (ast.isSpreadAssignment(one) ? undefined : one.name)));
    if (names.length === 0) return;
    this.defined.push(...names);
    for (const name of names) this.structural.add(name);
    const type = this.checker.getContextualType(node);
    if (type || !isInFunction(node)) this.matchAll(names, type);
  }

  private pattern(node: ast.ObjectBindingPattern): void {
    const names = textsOf(
      node.elements.map((one) => (one.dotDotDotToken ? undefined : (one.propertyName ?? one.name))),
    );
    this.read.push(...names);
    this.matchAll(names, this.checker.getTypeAtLocation(node));
  }

  /** What is cast from no known type, or to one written on the spot, may be a user's value or the engine's. */
  private cast(node: ast.AsExpression): void {
    const [from, to] = this.checker.getTypeAtLocation([node.expression, node]);
    // The DOM's types are not loaded, so `src` declares what it uses of them.
    if (node.expression.getText().startsWith('globalThis')) this.exposure.addDeep(to);
    else if (node.type.getText().includes('{') || partsOf(from).some(({ flags }) => flags & OPAQUE))
      this.exposure.addShallow(to);
  }
}

function survey(api: API, files: ReadonlySet<string>): Properties {
  const { options, fileNames } = api.parseConfigFile(pathOf('../tsconfig.build.json'));
  const program = api.createProgram(fileNames, options);
  const { checker } = program.getProject();
  const exposure = new Exposure(checker);
  const [uses, inKernels] = [new Uses(checker, exposure), new Uses(checker, exposure)];
  for (const file of SURFACES) exposure.addExports(pathOf(file));
  for (const file of fileNames.map(fileAt).filter((one) => files.has(one) || WRITERS.test(one))) {
    const source = program.getSourceFile(pathOf(file))!;
    eachNode(source, (node) => {
      if (ast.isStringLiteral(node) || ast.isTemplateLiteralLikeNode(node))
        for (const word of node.text.match(NAMING) ?? []) exposure.names.add(word);
    });
    if (files.has(file)) (/^library\(/m.test(textOf(file)) ? inKernels : uses).add(source);
  }
  // Kernel code is read as text, and its names reach messages.
  const kept = new Set([...exposure.names, ...inKernels.read, ...inKernels.defined]);
  const [read, defined] = [new Set(uses.read), new Set(uses.defined)];
  return {
    uses: [...uses.read, ...uses.defined, ...kept],
    // A name that the build only reads, or only defines, is shared with something else.
    mayRename: (name) => read.has(name) && defined.has(name) && !kept.has(name),
    areApart: (...pair) =>
      !pair.some((name) => uses.structural.has(name)) &&
      !uses.classes.some((members) => pair.every((name) => members.has(name))),
  };
}

export function findInternals(files: ReadonlySet<string>): Properties {
  const api = new API({ cwd: fileURLToPath(new URL('../..', import.meta.url)) });
  try {
    return survey(api, files);
  } finally {
    api.close();
  }
}
