/** The names of properties that something other than the library's compiled code can see, gathered from types. */
import {
  type API,
  type Checker,
  ModifierFlags,
  type Symbol,
  SymbolFlags,
  type Type,
  TypeFlags,
} from 'typescript/sync';
import { pathOf } from './sources.ts';

/** The checker gives paths with slashes, and in lower case where the file system ignores it. */
const SRC = pathOf('').replaceAll('\\', '/').toLowerCase();

export const isOurs = ({ declarations }: Symbol): boolean =>
  declarations.length > 0 && declarations.every(({ path }) => path.toLowerCase().startsWith(SRC));

export const partsOf = (type: Type): readonly Type[] =>
  type.isUnionType() || type.isIntersectionType() ? type.getTypes().flatMap(partsOf) : [type];

const objectsOf = (type: Type | undefined): Type[] =>
  (type ? partsOf(type) : []).filter(({ flags }) => flags & (TypeFlags.Object | TypeFlags.TypeParameter));

/** Those of any member of a union. */
export const propertiesOf = (type: Type | undefined): Symbol[] =>
  objectsOf(type).flatMap((part) => part.getApparentProperties());

/** Fetches what `propertiesOf` needs of these types, in two messages. */
export function preload<Types extends readonly (Type | undefined)[]>(api: API, types: Types): Types {
  const distinct = [...new Set(types)];
  api.batch(...distinct.flatMap((type) => (type?.isUnionType() ? [type.getTypes.gen()] : [])));
  api.batch(...[...new Set(distinct.flatMap(objectsOf))].map((part) => part.getApparentProperties.gen()));
  return types;
}

function isPrivate({ valueDeclaration }: Symbol): boolean {
  const declaration = valueDeclaration?.resolve();
  return (
    !!declaration &&
    'modifierFlags' in declaration &&
    !!(Number(declaration.modifierFlags) & ModifierFlags.Private)
  );
}

export class Exposure {
  readonly names = new Set<string>();
  private readonly visited = new Set<number>();
  private readonly checker: Checker;

  constructor(checker: Checker) {
    this.checker = checker;
  }

  addShallow(type: Type): void {
    for (const { name } of propertiesOf(type)) this.names.add(name);
  }

  /** Adds all that can be reached from a value of this type. */
  addDeep(type: Type | undefined): void {
    if (!type || this.visited.has(type.id)) return;
    this.visited.add(type.id);
    const inner: (Type | undefined)[] = [...type.getAliasTypeArguments()];
    if (type.isUnionType() || type.isIntersectionType()) inner.push(...type.getTypes());
    if (type.isTypeParameter()) inner.push(this.checker.getConstraintOfTypeParameter(type));
    if (type.isTypeReference()) inner.push(...this.checker.getTypeArguments(type));
    const owner = type.isObjectType() && type.getSymbol();
    if (owner && (isOurs(owner) || type.isMappedType())) {
      // A generic type can be instantiated without end, and each instance has the same names.
      const general = type.isTypeReference() ? type.getTarget() : type;
      inner.push(...(general.id === type.id ? this.addMembers(type) : [general]));
    }
    for (const one of inner) this.addDeep(one);
  }

  addExports(path: string): void {
    const { checker } = this;
    for (const one of checker.getExportsOfModule(checker.getSymbolOfSourceFile(path)!)) {
      const symbol = one.flags & SymbolFlags.Alias ? checker.getAliasedSymbol(one) : one;
      if (symbol.flags & SymbolFlags.Value) this.addDeep(checker.getTypeOfSymbol(symbol));
      if (symbol.flags & SymbolFlags.Type) this.addDeep(checker.getDeclaredTypeOfSymbol(symbol));
    }
  }

  /** Gives the types that the members lead to. */
  private addMembers(type: Type): Type[] {
    const signatures = [...type.getCallSignatures(), ...type.getConstructSignatures()];
    const properties = type.getProperties().filter((one) => !isPrivate(one));
    for (const { name } of properties) this.names.add(name);
    return [
      ...this.checker.getTypeOfSymbol([...properties, ...signatures.flatMap((one) => one.getParameters())]),
      ...signatures.map((one) => one.getReturnType()),
      ...type.getIndexInfos().map(({ valueType }) => valueType),
    ];
  }
}
