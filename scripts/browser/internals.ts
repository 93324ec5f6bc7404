/**
 * Finds the names of properties that only the library's own compiled code can see, so that a build may shorten them.
 * A name is judged as a whole: one doubtful use anywhere in the build keeps it everywhere.
 */
import { fileURLToPath } from 'node:url';
import * as ast from 'typescript/ast';
import { API, type Checker, type Symbol, SymbolFlags, type Type, TypeFlags } from 'typescript/sync';
import { Exposure, isOurs, partsOf, preload, propertiesOf } from './exposure.ts';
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

function nodesIn(node: ast.Node, found: ast.Node[] = []): ast.Node[] {
  found.push(node);
  node.forEachChild((child) => void nodesIn(child, found));
  return found;
}

const argumentOf = (node: ast.Node, callee: RegExp): ast.Node[] =>
  ast.isCallExpression(node) &&
  ast.isPropertyAccessExpression(node.expression) &&
  callee.test(node.expression.getText())
    ? node.arguments.slice(0, 1)
    : [];

/** The object whose properties a node lists, or reaches by a name that it works out. */
function reflectedBy(node: ast.Node): ast.Node[] {
  if (ast.isElementAccessExpression(node) || ast.isForInStatement(node)) return [node.expression];
  if (!ast.isBinaryExpression(node)) return argumentOf(node, REFLECTS);
  return node.operatorToken.kind === ast.SyntaxKind.InKeyword && !ast.isStringLiteral(node.left)
    ? [node.right]
    : [];
}

const textsOf = (names: readonly (ast.Node | undefined)[]): string[] =>
  names.flatMap((name) => (name && ast.isIdentifier(name) ? name.text : []));

const isInFunction = (node: ast.Node): boolean =>
  !ast.isSourceFile(node) &&
  (ast.isSignatureDeclaration(node) || ast.isClassElement(node) || isInFunction(node.parent));

const isInClass = ({ declarations }: Symbol): boolean =>
  declarations.every((one) => ast.isClassElement(one.resolve()!));

/** The uses of properties in some files. */
class Uses {
  readonly read: string[] = [];
  readonly defined: string[] = [];
  /** The members of each class, with those that it inherits. */
  readonly classes: Set<string>[] = [];
  /** Names that are not always known to be a class's. */
  readonly structural = new Set<string>();
  private readonly checker: Checker;
  private readonly exposure: Exposure;

  /** The checker is another process, so it is asked about many nodes at once. */
  constructor(api: API, checker: Checker, exposure: Exposure, nodes: readonly ast.Node[]) {
    this.checker = checker;
    this.exposure = exposure;
    const typesOf = (some: readonly ast.Node[]): Type[] => preload(api, checker.getTypeAtLocation(some));

    const accessed = nodes
      .filter(ast.isPropertyAccessExpression)
      .map(({ name }) => name)
      .filter(ast.isIdentifier);
    checker.getSymbolAtLocation(accessed).forEach((symbol, n) => {
      this.read.push(accessed[n].text);
      this.match(accessed[n].text, symbol && symbol.flags & SymbolFlags.ClassMember ? [symbol] : []);
    });
    const patterns = nodes.filter(ast.isObjectBindingPattern);
    typesOf(patterns).forEach((type, n) => this.pattern(patterns[n], type));
    const literals = nodes.filter(ast.isObjectLiteralExpression);
    const contexts = api.batch(...literals.map((node) => checker.getContextualType.gen(node)));
    preload(api, contexts).forEach((type, n) => this.literal(literals[n], type));
    const casts = nodes.filter(ast.isAsExpression);
    const before = typesOf(casts.map(({ expression }) => expression));
    typesOf(casts).forEach((after, n) => this.cast(casts[n], before[n], after));
    for (const node of nodes.filter(ast.isClassLikeDeclaration)) this.class(node);
    for (const type of new Set(typesOf(nodes.flatMap(reflectedBy)))) exposure.addShallow(type);
    for (const type of typesOf(nodes.flatMap((node) => argumentOf(node, /^JSON\.stringify$/))))
      exposure.addDeep(type);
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
  private literal(node: ast.ObjectLiteralExpression, type: Type | undefined): void {
    const names = textsOf(node.properties.map((one) => (ast.isSpreadAssignment(one) ? undefined : one.name)));
    this.defined.push(...names);
    for (const name of names) this.structural.add(name);
    if (type || !isInFunction(node)) this.matchAll(names, type);
  }

  private pattern(node: ast.ObjectBindingPattern, type: Type): void {
    const names = textsOf(
      node.elements.map((one) => (one.dotDotDotToken ? undefined : (one.propertyName ?? one.name))),
    );
    this.read.push(...names);
    this.matchAll(names, type);
  }

  /** What is cast from no known type, or to one written on the spot, may be a user's value or the engine's. */
  private cast(node: ast.AsExpression, from: Type, to: Type): void {
    // The DOM's types are not loaded, so `src` declares what it uses of them.
    if (node.expression.getText().startsWith('globalThis')) this.exposure.addDeep(to);
    else if (node.type.getText().includes('{') || partsOf(from).some(({ flags }) => flags & OPAQUE))
      this.exposure.addShallow(to);
  }
}

const isKernelCode = (file: string): boolean => /^library\(/m.test(textOf(file));

function survey(api: API, files: ReadonlySet<string>): Properties {
  const { options, fileNames } = api.parseConfigFile(pathOf('../tsconfig.build.json'));
  const program = api.createProgram(fileNames, options);
  const { checker } = program.getProject();
  const exposure = new Exposure(checker);
  const nodesOf = (test: (file: string) => boolean): ast.Node[] =>
    fileNames.filter((path) => test(fileAt(path))).flatMap((path) => nodesIn(program.getSourceFile(path)!));
  const plain = nodesOf((file) => files.has(file) && !isKernelCode(file));
  const kernels = nodesOf((file) => files.has(file) && isKernelCode(file));
  const [uses, inKernels] = [plain, kernels].map((nodes) => new Uses(api, checker, exposure, nodes));
  for (const file of SURFACES) exposure.addExports(pathOf(file));
  for (const node of [plain, kernels, nodesOf((file) => WRITERS.test(file))].flat())
    if (ast.isStringLiteral(node) || ast.isTemplateLiteralLikeNode(node))
      for (const word of node.text.match(NAMING) ?? []) exposure.names.add(word);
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
