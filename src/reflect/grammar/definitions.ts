/** Functions, classes, and the members of classes and objects. */
import type { AnyNode, Expression } from 'acorn';
import { Expressions, toPattern } from './expressions.ts';
import type { NodeOf } from './tokens.ts';

/** What comes before a member's value or parameters. */
interface Head {
  readonly async: boolean;
  readonly generator: boolean;
  readonly accessor: 'get' | 'set' | undefined;
  readonly computed: boolean;
  readonly key: AnyNode;
}

export abstract class Definitions extends Expressions {
  protected abstract block(): NodeOf<'BlockStatement'>;

  private inside<Result>(async: boolean, generator: boolean, read: () => Result): Result {
    const outer = this.within;
    this.within = { async, generator };
    const result = read();
    this.within = outer;
    return result;
  }

  private functionBody(): NodeOf<'BlockStatement'> {
    const block = this.block();
    for (const one of block.body) {
      const literal = one.type === 'ExpressionStatement' && one.expression;
      if (
        !literal ||
        literal.type !== 'Literal' ||
        typeof literal.value !== 'string' ||
        literal.start > one.start
      )
        break;
      one.directive = literal.raw!.slice(1, -1);
    }
    return block;
  }

  protected arrow(start: number, params: (AnyNode | null)[], async: boolean, noIn: boolean): Expression {
    this.expect('=>');
    const expression = !this.is('{');
    const body = this.inside(async, false, () => (expression ? this.assignment(noIn) : this.functionBody()));
    params.forEach(toPattern);
    return this.node('ArrowFunctionExpression', start, {
      id: null,
      expression,
      generator: false,
      async,
      params,
      body,
    });
  }

  /** A function's fields, from its parameters on. */
  private functionRest(async: boolean, generator: boolean, id: AnyNode | null = null): object {
    return this.inside(async, generator, () => {
      this.expect('(');
      const params = this.listUntil(')', () => toPattern(this.item()));
      return { id, expression: false, generator, async, params, body: this.functionBody() };
    });
  }

  protected definition(role: 'Expression'): Expression;
  protected definition(role: 'Declaration'): AnyNode;
  protected definition(role: 'Expression' | 'Declaration'): AnyNode {
    const { start } = this;
    const async = this.eat('async');
    const isClass = this.next() === 'class';
    const generator = this.eat('*');
    const id = this.is('(', '{', 'extends') ? null : this.name();
    if (!isClass) return this.node(`Function${role}`, start, this.functionRest(async, generator, id));
    return this.node(`Class${role}`, start, {
      id,
      superClass: this.eat('extends') ? this.chain() : null,
      body: this.classBody(),
    });
  }

  /** Passes a word such as `static`, unless it is the member's name. */
  private modifier(word: string): boolean {
    const isName = (): boolean =>
      this.is('(', '=', ';', '}', ',', ':') ||
      (word === 'async' ? !this.isOnSameLine() : word !== 'static' && this.is('*'));
    return this.is(word) && !this.ahead(isName) && this.eat(word);
  }

  private head(): Head {
    const [async, generator] = [this.modifier('async'), this.eat('*')];
    const accessor = (['get', 'set'] as const).find((word) => this.modifier(word));
    const computed = this.eat('[');
    const key = computed ? this.assignment() : this.category === 'word' ? this.name() : this.literal();
    if (computed) this.expect(']');
    return { async, generator, accessor, computed, key };
  }

  private method({ async, generator }: Head): AnyNode {
    return this.node('FunctionExpression', this.start, this.functionRest(async, generator));
  }

  protected property(): AnyNode {
    if (this.is('...')) return this.item();
    const { start } = this;
    const head = this.head();
    const { accessor, computed, key } = head;
    const [isCalled, shorthand] = [this.is('('), !this.is('(', ':')];
    let value = isCalled ? this.method(head) : this.eat(':') ? this.assignment() : { ...key };
    if (shorthand && this.eat('='))
      value = this.node('AssignmentPattern', start, { left: value, right: this.assignment() });
    const method = isCalled && !accessor;
    return this.node('Property', start, {
      method,
      shorthand,
      computed,
      key,
      value,
      kind: accessor ?? 'init',
    });
  }

  private classBody(): AnyNode {
    const { start } = this;
    const body: AnyNode[] = [];
    this.expect('{');
    while (!this.eat('}')) if (!this.eat(';')) body.push(this.member());
    return this.node('ClassBody', start, { body });
  }

  private member(): AnyNode {
    const { start } = this;
    const isStatic = this.modifier('static');
    if (isStatic && this.is('{'))
      return this.node('StaticBlock', start, { body: this.inside(false, false, () => this.block()).body });
    const head = this.head();
    const { computed, key } = head;
    const common = { static: isStatic, computed, key };
    if (this.is('(')) {
      const name = key.type === 'Identifier' ? key.name : key.type === 'Literal' && key.value;
      const kind = head.accessor ?? (name === 'constructor' && !isStatic && !computed ? name : 'method');
      return this.node('MethodDefinition', start, { ...common, kind, value: this.method(head) });
    }
    const value = this.eat('=') ? this.inside(false, false, () => this.assignment()) : null;
    this.eat(';');
    return this.node('PropertyDefinition', start, { ...common, value });
  }
}
