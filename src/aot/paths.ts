/** What a module keeps of a signature. Whatever does not come from an argument is fixed as it is now. */
import { CompileError } from '../diagnostics/errors.ts';
import { isResident, type Path } from '../ir/signature.ts';
import { plots } from '../layouts/plots.ts';
import { describeField, describeSchema } from '../modules/compounds.ts';
import type { StoredCall, StoredExpectation, StoredPath } from '../modules/manifest.ts';
import { textOf } from '../modules/signature.ts';
import type { Callable } from '../reflect/locate.ts';
import { follow } from '../runtime/paths.ts';
import { isLibrary } from '../std/library.ts';
import { classOf, hasMethods, schemaOf, storedOutline } from './classes.ts';
import { isOwnable, type Owned } from './owned.ts';
import { emptied } from './twins.ts';
import type { Variant } from './variants.ts';
import { wantedBy } from './wanted.ts';
import { literalOf } from './writer.ts';

export class Paths {
  readonly stored: StoredPath[] = [];
  private readonly fn: Callable;
  private readonly variant: Variant;
  private readonly owned: Owned;
  private readonly numbers = new Map<Path, number>();
  /** True if the kernel may ask what class an object has. */
  private readonly isTested: boolean;

  constructor(fn: Callable, variant: Variant, owned: Owned) {
    this.fn = fn;
    this.variant = variant;
    this.owned = owned;
    const { paths, bindings } = variant.compiled.signature;
    this.isTested = paths.some(
      ({ expectation: one }) =>
        one.kind === 'code' && /\binstanceof\b|\.constructor\b|\bgetPrototypeOf\b/.test(textOf(one.fn)),
    );
    for (const path of paths) {
      const route = this.isLive(path)
        ? this.routeOf(path)
        : (isResident(path) || bindings.some((one) => one.path === path)) && this.own(path);
      if (!route) continue;
      const expects = this.expectationOf(path);
      this.numbers.set(
        path,
        this.stored.push({ name: path.name, wanted: wantedBy(expects), route, expects }) - 1,
      );
    }
  }

  /** Undefined for a value that is fixed. */
  numberOf(path: Path): number | undefined {
    return this.numbers.get(path);
  }

  valueOf(path: Path): unknown {
    return follow(path, this.variant.samples);
  }

  /** Nothing, if both values are fixed. */
  relationOf(left: Path, right: Path, same: boolean): StoredCall['relations'] {
    if (!this.isLive(left) && !this.isLive(right)) return [];
    const [a, b] = [left, right].map((path) =>
      typeof this.valueOf(path) === 'function' ? undefined : this.numbers.get(path),
    );
    if (a !== undefined && b !== undefined) return [[a, b, same]];
    if (a === b) return [];
    return this.refuse(
      a === undefined ? right : left,
      'is compared with a captured object',
      'Pass that as an argument too.',
    );
  }

  private refuse({ name }: Path, why: string, hint: string): never {
    throw new CompileError(`A module cannot take \`${name}\`, which ${why}.`, {
      span: { fn: this.fn, start: 0, end: 1 },
      hint,
    });
  }

  /** True for an argument, and for what lies in its fields, short of what lies in a function. */
  private isLive({ route }: Path): boolean {
    if (route.kind === 'argument' || route.kind === 'fixed') return route.kind === 'argument';
    return this.numbers.has(route.of) && typeof this.valueOf(route.of) !== 'function';
  }

  private routeOf(path: Path): StoredPath['route'] {
    const { route } = path;
    if (route.kind === 'argument') return { argument: route.position };
    if (route.kind === 'member') return { of: this.numbers.get(route.of)!, member: route.name };
    if (route.kind === 'derived')
      this.refuse(
        path,
        'comes from a `DataView`, a list of image handles or a handle that is stored',
        'Pass a typed array, or each handle as an argument of its own.',
      );
    return this.refuse(
      path,
      `is a ${route.kind === 'private' ? 'private field' : "getter of an object's own"}`,
      'Make it a plain, public field.',
    );
  }

  private own(path: Path): StoredPath['route'] {
    const value = this.valueOf(path) as object;
    if (!isOwnable(value))
      this.refuse(
        path,
        'is captured, and is neither a field nor an array of numbers or vectors',
        'Pass it as an argument.',
      );
    const name = path.key.startsWith('table ') ? undefined : path.name;
    return { array: this.owned.add(value, name, this.isWritten(path)) };
  }

  private isWritten(path: Path): boolean {
    const { signature, artifact } = this.variant.compiled;
    return artifact.arrays.some((use) => use.written && signature.bindings[use.binding].path === path);
  }

  private childrenOf(path: Path): Path[] {
    return this.variant.compiled.signature.paths.filter(({ route }) => 'of' in route && route.of === path);
  }

  /** True if any function with this one's text does the same. */
  private isClosed(path: Path): boolean {
    return this.childrenOf(path).every(
      (child) =>
        child.route.kind === 'capture' &&
        (Reflect.get(globalThis, child.route.spelling) === this.valueOf(child) ||
          isLibrary(this.valueOf(child) as object)),
    );
  }

  private isInherited(path: Path): boolean {
    const { route } = path;
    return (
      route.kind === 'member' &&
      typeof this.valueOf(path) === 'function' &&
      !Object.hasOwn(this.valueOf(route.of) as object, route.name)
    );
  }

  private expectationOf(path: Path): StoredExpectation {
    const { expectation } = path;
    const value = this.valueOf(path);
    if (this.isInherited(path)) return { kind: 'inherited' };
    if (typeof value === 'function')
      return { kind: 'function', text: this.isClosed(path) ? textOf(value) : undefined };
    switch (expectation.kind) {
      case 'typeof':
        return { kind: expectation.type === 'object' ? 'again' : expectation.type };
      case 'typed':
        return { kind: 'array', type: expectation.element, rank: 1 };
      case 'resident':
        return {
          kind: 'array',
          type: expectation.item.name,
          rank: expectation.rank,
        };
      case 'object': {
        const { prototype, keys } = expectation;
        const stored = classOf(prototype);
        // A user's bundler renames the library's other classes, whose fields tell them apart.
        const isNamed = 'value' in stored || !isLibrary(prototype?.constructor ?? Object);
        const matters =
          this.isTested ||
          hasMethods(prototype) ||
          this.childrenOf(path).some((child) => this.isInherited(child));
        return { kind: 'object', class: isNamed && matters ? stored : undefined, keys };
      }
      case 'records':
      case 'instances': {
        const { schema, table } = expectation;
        return {
          ...expectation,
          schema: schemaOf(schema.tables[table].name, describeSchema(schema), this.isTested),
        };
      }
      case 'objects':
        return { kind: 'objects', outlined: storedOutline(expectation.outlined) };
      case 'field': {
        const { number, block } = expectation;
        const { arrangement, field } = plots.get(value as object)!.placement;
        return {
          kind: 'field',
          number,
          block,
          schema: schemaOf(field.name, describeField(arrangement.plan, number), this.isTested),
        };
      }
      case 'numbers':
        return emptied.has(value as object) ? { ...expectation, empty: true } : expectation;
      case 'list':
      case 'rows':
        return expectation;
      default:
        if (Object(value) === value || typeof value === 'symbol')
          this.refuse(
            path,
            'is an object that the code knows by its identity',
            'Capture it, or pass what the kernel needs of it.',
          );
        return { kind: 'is', value: literalOf(value) };
    }
  }
}
