/** Chooses the functions and classes of a module that a kernel might reach, and lists what each captures. */
import type { AnyNode, Identifier, Node } from 'acorn';
import { standardGlobals } from '../reflect/missing.ts';
import type { Reference, Scope, Variable } from '../reflect/syntax.ts';
import { childrenOf } from '../reflect/tree.ts';
import type { Module } from './parse.ts';

export interface Subject {
  /** A function or a class. */
  readonly node: AnyNode;
  /** The nodes around it, innermost first. */
  readonly ancestors: readonly AnyNode[];
  /** The variable of a declaration. */
  readonly variable: Variable | undefined;
  /** Expressions such as `G` and `shapes.area`. */
  readonly captures: readonly string[];
}

const FUNCTION = /^(Function(Declaration|Expression)|ArrowFunctionExpression)$/;
const CLASS = /^Class(Declaration|Expression)$/;

/** Syntax and globals that no kernel can use, and that mark a function as part of the application around it. */
const HOST_SYNTAX = /^(JSX|TryStatement|ImportExpression|TaggedTemplateExpression)/;
const HOST_GLOBALS =
  /^(document|window|navigator|localStorage|fetch|Promise|JSON|set(Timeout|Interval)|requestAnimationFrame)$/;

/** A bundler acts on the mere mention of these. */
const UNMENTIONABLE = /^(arguments|eval|require|define|process|global|Buffer|__dirname|__filename)$/;

export const isOwnImport = (specifier: unknown): boolean => /^isokernel($|\/)/.test(String(specifier));

const holdsHostSyntax = (node: AnyNode): boolean =>
  HOST_SYNTAX.test(node.type) ||
  (FUNCTION.test(node.type) && 'async' in node && (node.async || node.generator)) ||
  childrenOf(node).some(holdsHostSyntax);

/** An attribute such as `onClick`, whose function is made at every render and is no kernel's. */
function isHandler(node: Node | undefined): boolean {
  const { type, name } = (node ?? {}) as { type?: string; name?: { name?: unknown } };
  return type === 'JSXAttribute' && /^(on[A-Z]|ref$)/.test(String(name?.name));
}

const usesThis = (node: AnyNode): boolean =>
  node.type === 'ThisExpression' ||
  (!/^(Function|Class)(Declaration|Expression)$/.test(node.type) && childrenOf(node).some(usesThis));

class Survey {
  readonly subjects: Subject[] = [];
  readonly #parents = new Map<Node, AnyNode>();
  /** The outermost scope that each node opens. */
  readonly #scopes = new Map<Node, Scope>();
  readonly #references = new Map<Node, Reference>();
  readonly #variables = new Map<Node, Variable>();

  constructor({ program, scopes }: Module) {
    for (const scope of scopes) {
      if (!this.#scopes.has(scope.block)) this.#scopes.set(scope.block, scope);
      for (const reference of scope.references) this.#references.set(reference.identifier, reference);
      for (const variable of scope.set.values())
        for (const { node, type } of variable.defs)
          if (type !== 'Parameter' && !this.#variables.has(node)) this.#variables.set(node, variable);
    }
    const link = (node: AnyNode): void => {
      for (const child of childrenOf(node)) {
        this.#parents.set(child, node);
        link(child);
      }
    };
    link(program);
    this.#visit(program, []);
  }

  #visit(node: AnyNode, ancestors: readonly AnyNode[]): void {
    const scope = (FUNCTION.test(node.type) || CLASS.test(node.type)) && this.#scopes.get(node);
    const isKernel = scope && this.#isPassedToLibrary(node, ancestors[0]);
    if (scope && ancestors[0].type !== 'MethodDefinition' && !('declare' in node && node.declare)) {
      const captures = this.#capturesOf(node, scope);
      if (isKernel || (this.#mayCompile(node) && this.#mayEscape(node, ancestors, captures)))
        this.subjects.push({ node, ancestors, captures, variable: this.#variables.get(node) });
    }
    // What a kernel declares is compiled from the kernel's own text.
    if (isKernel) return;
    const inside = [node, ...ancestors];
    for (const child of childrenOf(node)) this.#visit(child, inside);
  }

  #isPassedToLibrary(node: AnyNode, call: AnyNode): boolean {
    if (call.type !== 'CallExpression' || call.arguments[0] !== node) return false;
    return this.#isImportOf('kernel', this.#references.get(call.callee));
  }

  #isImportOf(name: string, reference: Reference | undefined): boolean {
    const definition = reference?.resolved?.defs[0];
    return (
      definition?.parent?.type === 'ImportDeclaration' &&
      isOwnImport(definition.parent.source.value) &&
      definition.node.type === 'ImportSpecifier' &&
      (definition.node.imported as Identifier).name === name
    );
  }

  /** A class may hold kernel code beside other code. */
  #mayCompile(node: AnyNode): boolean {
    if (node.type === 'ClassDeclaration' || node.type === 'ClassExpression') {
      const methods = node.body.body.filter((member) => member.type === 'MethodDefinition');
      return methods.length === 0 || methods.some(({ value }) => this.#mayCompile(value));
    }
    // One with a parallel loop of its own is meant for a kernel, and its refusal should name its line.
    const scope = this.#scopes.get(node);
    if (scope?.through.some((one) => one.from.variableScope === scope && this.#isImportOf('parallel', one)))
      return true;
    const isHost = ({ resolved, identifier }: Reference): boolean =>
      !resolved && HOST_GLOBALS.test(identifier.name);
    return scope?.through.some(isHost) === false && !holdsHostSyntax(node);
  }

  /** A closure that is made at each call of a function is left alone unless it needs a note. */
  #mayEscape(node: AnyNode, ancestors: readonly AnyNode[], captures: readonly string[]): boolean {
    const [parent] = ancestors;
    if (this.#isCalled(node) || isHandler(ancestors[1])) return false;
    if (!ancestors.some(({ type }) => FUNCTION.test(type))) return true;
    if (captures.length === 0 && !CLASS.test(node.type)) return false;
    const isNamed = parent.type === 'VariableDeclarator' && parent.id.type === 'Identifier';
    const variable = this.#variables.get(node.type === 'FunctionDeclaration' || !isNamed ? node : parent);
    if (!variable || (!isNamed && node.type !== 'FunctionDeclaration')) return true;
    return variable.references.some(
      ({ init, from, identifier }) =>
        !init && (from.variableScope !== variable.scope.variableScope || !this.#isCalled(identifier)),
    );
  }

  #isCalled(node: Node): boolean {
    const parent = this.#parents.get(node);
    return parent?.type === 'CallExpression' && parent.callee === node;
  }

  #capturesOf(node: AnyNode, scope: Scope): string[] {
    const captures = scope.through.flatMap((reference) => this.#spellings(reference));
    if (node.type === 'ArrowFunctionExpression' && usesThis(node)) captures.push('this');
    return [...new Set(captures)].toSorted((one, other) => one.length - other.length);
  }

  /** An import may be a namespace, which a bundler replaces with its members, so those are listed too. */
  #spellings({ identifier, resolved }: Reference): string[] {
    const { name } = identifier;
    const isCommonJs = !resolved && (name === 'exports' || name === 'module');
    if (name === 'arguments' || (!resolved && (standardGlobals.has(name) || UNMENTIONABLE.test(name))))
      return [];
    const definition = resolved?.defs[0];
    const chain = [name];
    if (!isCommonJs && definition?.parent?.type !== 'ImportDeclaration') return chain;
    for (let owner: Node = identifier; ;) {
      const access = this.#parents.get(owner);
      if (access?.type !== 'MemberExpression' || access.object !== owner || access.optional) break;
      if (access.computed || access.property.type !== 'Identifier') break;
      chain.push(`${chain.at(-1)}.${access.property.name}`);
      owner = access;
    }
    // A bundler treats `module` alone as a use that it cannot follow.
    if (isCommonJs) return chain.slice(name === 'module' ? 1 : 0);
    // To mention a whole namespace would keep every export of its module.
    return definition!.node.type === 'ImportNamespaceSpecifier' && chain.length > 1 ? chain.slice(1) : chain;
  }
}

/** Outer ones come before those inside them. */
export const findSubjects = (module: Module): Subject[] => new Survey(module).subjects;
