/** Expressions. A pattern is read as the expression that it looks like, and converted once it is known to be one. */
import type { AnyNode, Expression } from 'acorn';
import { type NodeOf, Tokens, unescape } from './tokens.ts';

const PRECEDENCE = new Map(
  [
    '|| ??',
    '&&',
    '|',
    '^',
    '&',
    '== != === !==',
    '< > <= >= in instanceof',
    '<< >> >>>',
    '+ -',
    '* / %',
    '**',
  ].flatMap((operators, level) => operators.split(' ').map((operator) => [operator, level + 1])),
);

const ASSIGNMENT = /^(?:\*\*|<<|>>>?|&&|\|\||\?\?|[-+*/%&|^])?=$/;
const REGULAR_EXPRESSION = /\/((?:\\.|\[(?:\\.|[^\]\\])*\]|[^/\\[])+)\/(\w*)/y;
/** From the backtick or brace that opens a template's text to what closes it. */
const TEMPLATE_TEXT = /[`}]([^`$\\]*(?:(?:\\[^]|\$(?!\{))[^`$\\]*)*)(`|\$\{)/y;

/** Converts in place. */
export function toPattern<Node extends AnyNode | null>(node: Node): Node {
  const retype = (type: AnyNode['type']): unknown => Object.assign(node!, { type });
  switch (node?.type) {
    case 'ObjectExpression':
      node.properties.forEach((one) => toPattern(one.type === 'Property' ? one.value : one));
      retype('ObjectPattern');
      break;
    case 'ArrayExpression':
      node.elements.forEach(toPattern);
      retype('ArrayPattern');
      break;
    case 'SpreadElement':
      toPattern(node.argument);
      retype('RestElement');
      break;
    case 'AssignmentExpression':
      Reflect.deleteProperty(node, 'operator');
      retype('AssignmentPattern');
  }
  return node;
}

function unlessInvalid<Value>(make: () => Value): Value | null {
  try {
    return make();
  } catch {
    return null;
  }
}

export abstract class Expressions extends Tokens {
  /** Of the function that is being read, in which they make `await` and `yield` operators. */
  protected within = { async: false, generator: false };

  protected abstract arrow(
    start: number,
    params: (AnyNode | null)[],
    async: boolean,
    noIn: boolean,
  ): Expression;
  protected abstract definition(role: 'Expression'): Expression;
  protected abstract property(): AnyNode;

  protected isAtDefinition(): boolean {
    return (
      this.is('function', 'class') ||
      (this.is('async') && this.ahead(() => this.is('function') && this.isOnSameLine()))
    );
  }

  /** `noIn` is for the head of a `for`, where `in` is no operator. */
  expression(noIn = false): Expression {
    const { start } = this;
    const expressions = [this.assignment(noIn)];
    while (this.eat(',')) expressions.push(this.assignment(noIn));
    return expressions.length > 1 ? this.node('SequenceExpression', start, { expressions }) : expressions[0];
  }

  protected assignment(noIn = false): Expression {
    const { start } = this;
    if (this.within.generator && this.eat('yield')) {
      const isBare = !this.isOnSameLine() || this.is(')', ']', '}', ',', ';', ':', 'in');
      const delegate = !isBare && this.eat('*');
      return this.node('YieldExpression', start, {
        delegate,
        argument: isBare ? null : this.assignment(noIn),
      });
    }
    const left = this.binary(0, noIn);
    if (this.eat('?')) {
      const consequent = this.assignment();
      this.expect(':');
      return this.node('ConditionalExpression', start, {
        test: left,
        consequent,
        alternate: this.assignment(noIn),
      });
    }
    if (!ASSIGNMENT.test(this.token)) return left;
    const operator = this.next();
    return this.node('AssignmentExpression', start, {
      operator,
      left: toPattern(left),
      right: this.assignment(noIn),
    });
  }

  /** Takes the operators that bind more tightly than `least`. */
  private binary(least: number, noIn: boolean): Expression {
    const { start } = this;
    for (let left = this.unary(noIn); ;) {
      const level = PRECEDENCE.get(this.token) ?? 0;
      if (level <= least || (noIn && this.is('in')) || isBareArrow(left, start)) return left;
      const operator = this.next();
      const right = this.binary(operator === '**' ? level - 1 : level, noIn);
      left = this.node(level > 2 ? 'BinaryExpression' : 'LogicalExpression', start, {
        left,
        operator,
        right,
      });
    }
  }

  private unary(noIn = false): Expression {
    const { start } = this;
    if (this.within.async && this.eat('await'))
      return this.node('AwaitExpression', start, { argument: this.unary() });
    if (this.is('++', '--', '+', '-', '!', '~', 'typeof', 'void', 'delete')) {
      const type = this.is('++', '--') ? 'UpdateExpression' : 'UnaryExpression';
      return this.node(type, start, { operator: this.next(), prefix: true, argument: this.unary() });
    }
    const argument = this.chain(true, noIn);
    return this.is('++', '--') && this.isOnSameLine()
      ? this.node('UpdateExpression', start, { operator: this.next(), prefix: false, argument })
      : argument;
  }

  /** An operand with its members, and with its calls unless it follows `new`. */
  protected chain(withCalls = true, noIn = false): Expression {
    const { start } = this;
    let [value, isOptional] = [this.operand(noIn), false];
    while (!isBareArrow(value, start)) {
      const optional = this.eat('?.');
      isOptional ||= optional;
      if (withCalls && this.eat('(')) {
        const args = this.listUntil(')', () => this.item());
        if (this.is('=>')) return this.arrow(start, args, true, noIn);
        value = this.node('CallExpression', start, { callee: value, arguments: args, optional });
      } else if (this.is('[', '.') || optional) {
        const computed = this.eat('[');
        if (!computed && !optional) this.next();
        const property = computed ? this.expression() : this.name();
        if (computed) this.expect(']');
        value = this.node('MemberExpression', start, { object: value, property, computed, optional });
      } else if (this.is('`')) {
        value = this.node('TaggedTemplateExpression', start, { tag: value, quasi: this.template() });
      } else break;
    }
    return isOptional ? this.node('ChainExpression', start, { expression: value }) : value;
  }

  /** One of a list, which may be spread. */
  protected item(): Expression | NodeOf<'SpreadElement'> {
    const { start } = this;
    return this.eat('...')
      ? this.node('SpreadElement', start, { argument: this.assignment() })
      : this.assignment();
  }

  protected name(): NodeOf<'Identifier' | 'PrivateIdentifier'> {
    const { start, token } = this;
    if (this.category !== 'word') this.unexpected();
    const name = unescape(this.next().replace('#', ''));
    return this.node(token[0] === '#' ? 'PrivateIdentifier' : 'Identifier', start, { name });
  }

  protected operand(noIn = false): Expression {
    const { start, category } = this;
    if (category === 'number' || category === 'string' || this.is('true', 'false', 'null'))
      return this.literal();
    if (this.isAtDefinition()) return this.definition('Expression');
    if (this.is('`')) return this.template();
    if (this.is('/', '/=')) {
      const [, pattern, flags] = this.reread(REGULAR_EXPRESSION);
      const value = unlessInvalid(() => new RegExp(pattern, flags));
      return this.node('Literal', start, { value, raw: this.next(), regex: { pattern, flags } });
    }
    if (this.eat('this')) return this.node('ThisExpression', start);
    if (this.eat('super')) return this.node('Super', start) as AnyNode as Expression;
    if (this.eat('{'))
      return this.node('ObjectExpression', start, { properties: this.listUntil('}', () => this.property()) });
    if (this.eat('['))
      return this.node('ArrayExpression', start, {
        elements: this.listUntil(']', () => (this.is(',') ? null : this.item())),
      });
    return this.eat('(') ? this.parenthesised(start, noIn) : this.word(noIn);
  }

  private parenthesised(start: number, noIn: boolean): Expression {
    const first = this.start;
    let end = first;
    const expressions = this.listUntil(')', () => {
      const item = this.item();
      end = this.lastEnd;
      return item;
    });
    if (this.is('=>')) return this.arrow(start, expressions, false, noIn);
    if (expressions.length > 1) return this.node('SequenceExpression', first, { end, expressions });
    return (expressions[0] as Expression | undefined) ?? this.unexpected();
  }

  private word(noIn: boolean): Expression {
    const { start, token } = this;
    const name = this.name() as NodeOf<'Identifier'>;
    if (this.is('=>')) return this.arrow(start, [name], false, noIn);
    if (
      token === 'async' &&
      this.category === 'word' &&
      this.isOnSameLine() &&
      this.ahead(() => this.is('=>'))
    )
      return this.arrow(start, [this.name()], true, noIn);
    if (token !== 'new' && token !== 'import') return name;
    if (this.eat('.')) return this.node('MetaProperty', start, { meta: name, property: this.name() });
    const callee = token === 'new' && this.chain(false);
    const args = this.eat('(') ? this.listUntil(')', () => this.item()) : [];
    return callee
      ? this.node('NewExpression', start, { callee, arguments: args })
      : this.node('ImportExpression', start, { source: args[0], options: args[1] ?? null });
  }

  protected literal(): NodeOf<'Literal'> {
    const { start, category } = this;
    const raw = this.next();
    if (category !== 'number')
      return this.node('Literal', start, {
        value: category === 'word' ? JSON.parse(raw) : unescape(raw.slice(1, -1)),
        raw,
      });
    const digits = raw.replaceAll('_', '').replace(/^0(?=[0-7]+$)/, '0o');
    if (!raw.endsWith('n')) return this.node('Literal', start, { value: Number(digits), raw });
    const value = BigInt(digits.slice(0, -1));
    return this.node('Literal', start, { value, raw, bigint: `${value}` });
  }

  private template(): NodeOf<'TemplateLiteral'> {
    const { start } = this;
    const [expressions, quasis]: AnyNode[][] = [[], []];
    for (let tail = false; !tail;) {
      const [, text, close] = this.reread(TEMPLATE_TEXT);
      const raw = text.replace(/\r\n?/g, '\n');
      const value = { raw, cooked: unlessInvalid(() => unescape(raw)) };
      tail = close === '`';
      quasis.push(
        this.node('TemplateElement', this.start + 1, { end: this.start + 1 + text.length, value, tail }),
      );
      this.next();
      if (!tail) expressions.push(this.expression());
    }
    return this.node('TemplateLiteral', start, { expressions, quasis });
  }
}

/** No operator or call continues an arrow function, unless that is in parentheses. */
const isBareArrow = (node: Expression, start: number): boolean =>
  node.type === 'ArrowFunctionExpression' && node.start === start;
