import type { AnyNode, Node, Pattern } from 'acorn';
import type { Cell } from './state.ts';
import type { HostValue, Known } from './values.ts';

/** A host function whose text is being compiled. */
export interface Unit {
  readonly fn: HostValue;
  /** Subtract from a node's position to get an offset in the function's text. */
  readonly offset: number;
  readonly library: boolean;
}

export class Scope {
  readonly unit: Unit;
  readonly parent: Scope | undefined;
  /** `this`, `super` and `arguments` are here too, under those names. */
  readonly cells = new Map<string, Cell>();
  readonly constants = new Set<string>();
  /** In a constructor, what `super(...)` does. */
  callSuper: ((args: readonly Known[]) => Known) | undefined;

  constructor(unit: Unit, parent?: Scope) {
    this.unit = unit;
    this.parent = parent;
  }

  child(): Scope {
    return new Scope(this.unit, this);
  }

  owner(name: string): Scope | undefined {
    return this.cells.has(name) ? this : this.parent?.owner(name);
  }

  find(name: string): Cell | undefined {
    return this.owner(name)?.cells.get(name);
  }
}

/** The variables that a declaration or an assignment names. */
export function namesIn(pattern: Pattern | AnyNode | null): string[] {
  switch (pattern?.type) {
    case 'Identifier':
      return [pattern.name];
    case 'AssignmentPattern':
      return namesIn(pattern.left);
    case 'RestElement':
      return namesIn(pattern.argument);
    case 'ArrayPattern':
      return pattern.elements.flatMap(namesIn);
    case 'ObjectPattern':
      return pattern.properties.flatMap((one) => namesIn(one.type === 'Property' ? one.value : one));
    case 'VariableDeclaration':
      return pattern.declarations.flatMap((one) => namesIn(one.id));
    default:
      return [];
  }
}

/** What a piece of syntax does to variables, not counting the functions inside it. */
interface Summary {
  readonly assigned: ReadonlySet<string>;
  /** Declared with `var`. */
  readonly hoisted: ReadonlySet<string>;
}

const summaries = new WeakMap<Node, Summary>();

export function summarise(root: Node): Summary {
  const cached = summaries.get(root);
  if (cached) return cached;
  const summary = { assigned: new Set<string>(), hoisted: new Set<string>() };
  const visit = (node: AnyNode): void => {
    if (node.type.includes('Function')) return;
    if (node.type === 'VariableDeclaration' && node.kind === 'var') {
      for (const name of namesIn(node)) {
        summary.assigned.add(name);
        summary.hoisted.add(name);
      }
    } else if (node.type === 'UpdateExpression' || node.type === 'AssignmentExpression') {
      const target = node.type === 'UpdateExpression' ? node.argument : node.left;
      for (const name of namesIn(target)) summary.assigned.add(name);
    }
    for (const child of Object.values(node).flat()) if (typeof child?.type === 'string') visit(child);
  };
  visit(root as AnyNode);
  summaries.set(root, summary);
  return summary;
}
