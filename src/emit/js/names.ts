import { ELEMENTS } from '../../ir/types.ts';

/** The words that strict code cannot bind, and the names that generated code relies on. */
const RESERVED = [
  ...`arguments await break case catch class const continue debugger default delete do else enum eval export extends
    false finally for function if implements import in instanceof interface let new null package private protected
    public return static super switch this throw true try typeof var void while with yield
    Atomics BigInt Infinity Math NaN Number undefined launch exchange`.split(/\s+/),
  ...Object.values(ELEMENTS).map(({ array }) => array),
];

/** Hands out identifiers, each once, that stay as close to the user's names as is safe. */
export class Names {
  private readonly taken = new Set(RESERVED);
  private readonly suffixes = new Map<string, number>();

  fresh(wish: string | undefined): string {
    const stem =
      (wish ?? '').replace(/[^\p{ID_Continue}$]+/gu, '_').replace(/^(?=[^\p{ID_Start}$_])/u, '_') || 'v';
    let name = stem;
    let suffix = this.suffixes.get(stem) ?? 1;
    while (this.taken.has(name)) name = `${stem}${++suffix}`;
    this.suffixes.set(stem, suffix);
    this.taken.add(name);
    return name;
  }
}
