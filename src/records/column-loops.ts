/** Writes the loops that copy a list of ordinary objects into the columns of its outline, and what was assigned back. */
import { constructorOf, elementOf } from '../ir/views.ts';
import { Code, member } from './code.ts';
import type { Copier } from './columns.ts';
import { describe } from './encode.ts';
import {
  type Holder,
  holdersIn,
  isHolder,
  type Leaf,
  type ObjectOutline,
  type Outline,
  type Outlined,
  partsOf,
} from './outline.ts';
import { findType, valueNamed, type ValueType } from './types.ts';

let made = 0;

const valueTypeOf = (name: string): ValueType => findType(valueNamed(name)) as ValueType;

/** Of a prototype, or of what a module has for one. */
const nameOfClass = (of: unknown): string =>
  Object.hasOwn(Object(of), 'constructor')
    ? Object(of).constructor.name
    : (Object(of).name ?? Object(of).value);

const hasKeys = (object: object, keys: readonly string[]): boolean =>
  JSON.stringify(Object.keys(object)) === JSON.stringify(keys);

/** In the loops, `n` counts a holder's objects, and `row` the values that those hold. */
export class Loops {
  private readonly code = new Code();
  private readonly outlined: Outlined;
  private readonly holders: readonly Holder[];

  constructor(outlined: Outlined) {
    this.outlined = outlined;
    this.holders = holdersIn(outlined.root);
  }

  /** Code that checks `value` and puts it in its row. `before` gets the code that goes ahead of the loop. */
  private loading(outline: Outline, name: string, at: number, before: string[]): string {
    const { code } = this;
    const require = (test: string): string =>
      `if (!(${test})) return copy.misfit(${code.use(outline)}, ${at}, row, ${code.use(name)}, value);`;
    if (isHolder(outline)) {
      const own = this.holders.indexOf(outline);
      before.push(`const held${own} = copy.hold(${own}, rows);`);
      const test =
        outline.kind === 'object'
          ? `typeof value === 'object' && value !== null`
          : (outline.element
              ? `${code.use(elementOf)}(value) === ${code.use(outline.element)}`
              : 'Array.isArray(value)') +
            (outline.length === undefined ? '' : ` && value.length === ${Number(outline.length)}`);
      return `${require(test)} if (held${own}[row] !== value) { held${own}[row] = value; copy.hasOthers = true; }`;
    }
    const put = (scalar: string, n = 0): string => {
      const column = Number(outline.column) + n;
      before.push(`const column${column} = copy.column(${column}, rows);`);
      return `column${column}[row] = ${scalar};`;
    };
    switch (outline.kind) {
      case 'string':
        return `const option = ${code.use(outline.options)}.indexOf(value); ${require('option >= 0')} ${put('option')}`;
      case 'value': {
        const { prototype, paths } = valueTypeOf(outline.name);
        const reach = (path: readonly string[]): string =>
          `value${path.map((key) => `?.${member(key)}`).join('')}`;
        // Matrices of many sizes share a class.
        const last = paths.at(-1)!;
        const sizes = last.flatMap((key, n) =>
          /^\d/.test(key) ? `${reach(last.slice(0, n))}.length === ${Number(key) + 1}` : [],
        );
        const tests = paths.map((path) => `typeof ${reach(path)} === 'number'`);
        return [
          require([...tests, `Object.getPrototypeOf(value) === ${code.use(prototype)}`, ...sizes].join('&&')),
          ...paths.map((path, n) => put(reach(path), n)),
        ].join('\n');
      }
      default:
        return (
          require(`typeof value === ${JSON.stringify(outline.kind)}`) +
          (this.outlined.columns[outline.column] === 'i64'
            ? require('BigInt.asIntN(64, value) === value')
            : '') +
          put(outline.kind === 'boolean' ? 'value ? 1 : 0' : 'value')
        );
    }
  }

  /** Once V8 has read a field, it knows the prototype with no call, so these tests come last. */
  private classTests(holder: ObjectOutline, at: number): string {
    const { code } = this;
    const fail = (wanted: string, found: string): string =>
      `return copy.unlike(${at}, n, ${code.use(wanted)}, ${found});`;
    const { keys, lacks } = holder;
    return [
      'class' in holder
        ? `if (Object.getPrototypeOf(one) !== known && !copy.admits((known = Object.getPrototypeOf(one)), ${code.use(holder.class)}))
             ${fail(`of class ${nameOfClass(holder.class)}`, `'is ' + ${code.use(describe)}(one)`)}`
        : '',
      ...lacks.map(([name, isAccessor]) => {
        const test = isAccessor
          ? `Object.hasOwn(one, ${code.use(name)})`
          : `one${member(name)} !== known?.${member(name)}`;
        return `if (${test}) ${fail(`an object with no \`${name}\` of its own`, `'has one'`)}`;
      }),
      keys
        ? `if (!${code.use(hasKeys)}(one, ${code.use(keys)}))
             ${fail(`an object with just the fields ${keys.join(', ')}, in that order`, `'has ' + Object.keys(one).join(', ')`)}`
        : '',
    ].join('\n');
  }

  private loader(holder: Holder, at: number): string {
    const before: string[] = [];
    const parts = partsOf(holder).map(([name, part]) => {
      const value = holder.kind === 'list' ? 'one[i]' : `one${member(name)}`;
      return `{ const value = ${value}; ${this.loading(part, name, at, before)} }`;
    });
    if (holder.fresh !== undefined) before.push(`copy.column(${Number(holder.fresh)}, held.length).fill(0);`);
    let [rows, body] = ['held.length', ''];
    if (holder.kind === 'object') body = `${parts.join('\n')} ${this.classTests(holder, at)} row++;`;
    else {
      rows = 'held.reduce((sum, one) => sum + one.length, 0)';
      if (holder.column !== undefined) {
        const column = Number(holder.column);
        before.push(`const [starts, lengths] = [0, 1].map((n) => copy.column(${column} + n, held.length));`);
        body = 'starts[n] = row; lengths[n] = one.length;';
      }
      body += `for (let i = 0; i < one.length; i++, row++) ${parts[0]}`;
    }
    return `(copy) => {
      const held = copy.held[${at}], rows = ${rows};
      ${before.join('\n')}
      let known, row = 0;
      for (let n = 0; n < held.length; n++) { const one = held[n]; ${body} }
    }`;
  }

  private scalarsOf(leaf: Leaf, row: string): string[] {
    const count = leaf.kind === 'value' ? valueTypeOf(leaf.name).paths.length : 1;
    return Array.from({ length: count }, (_, n) => `column${Number(leaf.column) + n}[${row}]`);
  }

  /** Code for a new value with what is in a row. It has the class of the object that it replaces. */
  private making(outline: Outline, row: string): string {
    const { code } = this;
    if (outline.kind === 'list') {
      const [n, length] = [code.fresh(), Number(outline.length)];
      const Kind = outline.element ? code.use(constructorOf(outline.element)) : 'Array';
      return `${Kind}.from({ length: ${length} }, (_, ${n}) => ${this.making(outline.item, `(${row} * ${length} + ${n})`)})`;
    }
    if (outline.kind === 'object') {
      const parts = new Map(outline.fields);
      const fields = outline.made!.map((name) => `${member(name)}: ${this.making(parts.get(name)!, row)}`);
      const old = `copy.held[${this.holders.indexOf(outline)}][${row}]`;
      return `{ __proto__: Object.getPrototypeOf(${old}), ${fields} }`;
    }
    const scalars = this.scalarsOf(outline, row);
    if (outline.kind === 'value') return `${code.use(valueTypeOf(outline.name).make)}(${scalars})`;
    if (outline.kind === 'string') return `${code.use(outline.options)}[${scalars}]`;
    return outline.kind === 'boolean' ? `${scalars} !== 0` : `${scalars}`;
  }

  private storing(outline: Outline, target: string): string {
    const store = `${target} = ${this.making(outline, 'row')};`;
    if (isHolder(outline)) return `if (column${Number(outline.fresh)}[row]) ${store}`;
    if (outline.kind !== 'value') return store;
    const scalars = this.scalarsOf(outline, 'row');
    const changes = valueTypeOf(outline.name).paths.map(
      (path, n) => `!Object.is(${target}${path.map(member).join('')}, ${scalars[n]})`,
    );
    return `if (${changes.join(' || ')}) ${store}`;
  }

  private storer(holder: Holder, at: number): string {
    const parts = partsOf(holder).filter(([, part]) => part.assigned);
    if (parts.length === 0) return '() => {}';
    const isKept = holder.fresh === undefined ? 'true' : `!column${Number(holder.fresh)}[n]`;
    let body: string;
    if (holder.kind === 'object')
      body = `if (${isKept}) { ${parts.map(([name, part]) => this.storing(part, `one${member(name)}`)).join('\n')} } row++;`;
    else {
      const own =
        holder.column === undefined ? Number(holder.length) : `column${Number(holder.column) + 1}[n]`;
      body = `for (let i = 0, length = ${at === 0 ? 'copy.length' : own}; i < length; i++, row++)
        if (${isKept}) { ${this.storing(holder.item, 'one[i]')} }`;
    }
    return `(copy) => {
      const held = copy.held[${at}], [${this.outlined.columns.map((_, n) => `column${n}`)}] = copy.columns;
      for (let n = 0, row = 0; n < held.length; n++) { const one = held[n]; ${body} }
    }`;
  }

  /** No two outlines share a text, so that each loop meets few kinds of object. */
  evaluate(): Copier['loops'] {
    const loops = this.holders.map(
      (holder, at) => `{ load: ${this.loader(holder, at)}, store: ${this.storer(holder, at)} }`,
    );
    return this.code.evaluate(`/* ${made++} */ [${loops.join(',\n')}]`);
  }
}
