/** The statements that a function can hold. */
import type { AnyNode, Expression } from 'acorn';
import { Definitions } from './definitions.ts';
import { toPattern } from './expressions.ts';
import type { NodeOf } from './tokens.ts';

export class Statements extends Definitions {
  protected block(): NodeOf<'BlockStatement'> {
    const { start } = this;
    this.expect('{');
    const body = this.statementsBefore('}');
    this.next();
    return this.node('BlockStatement', start, { body });
  }

  private statementsBefore(...ends: string[]): AnyNode[] {
    const statements: AnyNode[] = [];
    while (!this.is(...ends)) statements.push(this.statement());
    return statements;
  }

  private isAtEnd(): boolean {
    return this.is(';', '}') || !this.isOnSameLine();
  }

  /** Passes the semicolon after a statement, if one was written. */
  private ended<Fields>(fields: Fields): Fields {
    this.eat(';');
    return fields;
  }

  private condition(): Expression {
    this.expect('(');
    const value = this.expression();
    this.expect(')');
    return value;
  }

  private statement(): AnyNode {
    const { start } = this;
    if (this.is('{')) return this.block();
    if (this.isAtDefinition()) return this.definition('Declaration');
    if (this.isAtDeclaration())
      return this.node('VariableDeclaration', start, this.ended(this.declaration(false)));
    if (this.eat(';')) return this.node('EmptyStatement', start);
    if (this.eat('debugger')) return this.node('DebuggerStatement', start, this.ended({}));
    if (this.eat('for')) return this.loop(start);
    if (this.eat('switch')) return this.choice(start);
    if (this.eat('try')) return this.attempt(start);
    if (this.eat('with'))
      return this.node('WithStatement', start, { object: this.condition(), body: this.statement() });
    if (this.eat('while'))
      return this.node('WhileStatement', start, { test: this.condition(), body: this.statement() });
    if (this.eat('do')) {
      const body = this.statement();
      this.expect('while');
      return this.node('DoWhileStatement', start, this.ended({ body, test: this.condition() }));
    }
    if (this.eat('if')) {
      const [test, consequent] = [this.condition(), this.statement()];
      return this.node('IfStatement', start, {
        test,
        consequent,
        alternate: this.eat('else') ? this.statement() : null,
      });
    }
    if (this.is('return', 'throw')) {
      const type = this.next() === 'return' ? 'ReturnStatement' : 'ThrowStatement';
      return this.node(type, start, this.ended({ argument: this.isAtEnd() ? null : this.expression() }));
    }
    if (this.is('break', 'continue')) {
      const type = this.next() === 'break' ? 'BreakStatement' : 'ContinueStatement';
      return this.node(type, start, this.ended({ label: this.isAtEnd() ? null : this.name() }));
    }
    const expression = this.expression();
    return this.eat(':')
      ? this.node('LabeledStatement', start, { body: this.statement(), label: expression })
      : this.node('ExpressionStatement', start, this.ended({ expression }));
  }

  /** `let` and `using` can also be the names of variables. */
  private isAtDeclaration(): boolean {
    const isName = (): boolean => this.category === 'word' && !this.is('in', 'instanceof');
    if (this.is('let')) return this.ahead(() => isName() || this.is('[', '{'));
    if (this.is('await'))
      return this.within.async && this.ahead(() => this.is('using') && this.isAtDeclaration());
    if (!this.is('using')) return this.is('const', 'var');
    return this.ahead(
      () => isName() && this.isOnSameLine() && (!this.is('of') || this.ahead(() => this.is('='))),
    );
  }

  private target(): AnyNode {
    return this.category === 'word' ? this.name() : toPattern(this.operand());
  }

  private declaration(noIn: boolean): object {
    const kind = this.eat('await') ? `await ${this.next()}` : this.next();
    const declarations: AnyNode[] = [];
    do {
      const [start, id] = [this.start, this.target()];
      declarations.push(
        this.node('VariableDeclarator', start, { id, init: this.eat('=') ? this.assignment(noIn) : null }),
      );
    } while (this.eat(','));
    return { declarations, kind };
  }

  private expressionBefore(close: string): Expression | null {
    const value = this.is(close) ? null : this.expression();
    this.expect(close);
    return value;
  }

  private loop(start: number): AnyNode {
    const awaits = this.eat('await');
    this.expect('(');
    let init: AnyNode | null = null;
    if (this.isAtDeclaration()) init = this.node('VariableDeclaration', this.start, this.declaration(true));
    else if (!this.is(';')) init = this.expression(true);
    if (this.eat(';')) {
      const [test, update] = [this.expressionBefore(';'), this.expressionBefore(')')];
      return this.node('ForStatement', start, { init, test, update, body: this.statement() });
    }
    const isOf = this.next() === 'of';
    const fields = { left: toPattern(init), right: this.expressionBefore(')'), body: this.statement() };
    return isOf
      ? this.node('ForOfStatement', start, { await: awaits, ...fields })
      : this.node('ForInStatement', start, fields);
  }

  private choice(start: number): AnyNode {
    const [discriminant, cases] = [this.condition(), [] as AnyNode[]];
    this.expect('{');
    while (!this.eat('}')) {
      const first = this.start;
      this.next();
      const test = this.expressionBefore(':');
      cases.push(
        this.node('SwitchCase', first, { consequent: this.statementsBefore('case', 'default', '}'), test }),
      );
    }
    return this.node('SwitchStatement', start, { discriminant, cases });
  }

  private attempt(start: number): AnyNode {
    const [block, first] = [this.block(), this.start];
    const handler = this.eat('catch')
      ? this.node('CatchClause', first, {
          param: this.is('(') ? toPattern(this.condition()) : null,
          body: this.block(),
        })
      : null;
    return this.node('TryStatement', start, {
      block,
      handler,
      finalizer: this.eat('finally') ? this.block() : null,
    });
  }
}
