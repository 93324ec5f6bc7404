/** Whether a captured variable can change, decided once for each place in a script and followed through imports. */
import {
  type Analysis,
  analyse,
  captured,
  exportName,
  type Imported,
  judge,
  type Mutability,
} from './bindings.ts';
import { callingScript } from './callers.ts';
import { type Place, type Script, type Scripts, withScripts } from './inspector.ts';
import type { Callable } from './locate.ts';
import { textOf } from './parse.ts';
import { findText } from './positions.ts';
import { Recent } from './recent.ts';
import { resolveImport } from './resolve.ts';

interface AnalysedScript {
  readonly script: Script;
  readonly source: string;
  /** Absent if the text could not be analysed. */
  readonly analysis: Analysis | undefined;
}

/** Syntax trees are large, and verdicts are small. */
const analysed = new Recent<string, AnalysedScript>(16);
const verdicts = new Recent<string, Mutability>(16_384);

/** Never throws: a variable about which nothing can be learnt is reassignable. */
export function mutabilityOf(fn: Callable, place: Place, name: string): Mutability {
  return verdicts.obtain(`${place.scriptId}:${place.lineNumber}:${place.columnNumber}:${name}`, () => {
    try {
      return withScripts((scripts) => {
        const text = textOf(fn);
        const { script, source, analysis } = analyseScript(scripts, place.scriptId, () =>
          callingScript(text, place),
        );
        const start = findText(text, place, script, source);
        if (!analysis || start === undefined) return 'reassignable';
        const binding = captured(analysis, { start, end: start + text.length }, name);
        return follow(scripts, script, binding, new Set()) ?? 'reassignable';
      });
    } catch {
      return 'reassignable';
    }
  });
}

function analyseScript(
  scripts: Scripts,
  id: string,
  onDisk?: () => ReturnType<typeof callingScript>,
): AnalysedScript {
  return analysed.obtain(id, () => {
    const found = onDisk?.();
    const script = found?.script ?? scripts.all().get(id);
    if (!script) throw new Error(`The engine has no script ${id}.`);
    const source = found?.source ?? scripts.sourceOf(script);
    try {
      return {
        script,
        source,
        analysis: analyse(source, script.isModule, !script.url || script.namesItself),
      };
    } catch {
      return { script, source, analysis: undefined };
    }
  });
}

/** Gives `undefined` if the binding is an import whose declaration was not found. */
function follow(
  scripts: Scripts,
  importer: Script,
  binding: Mutability | Imported,
  visited: Set<string>,
): Mutability | undefined {
  if (typeof binding === 'string') return binding;
  const { specifier, name } = binding;
  if (/^isokernel($|\/)|\.json$/.test(specifier)) return 'once';
  const script = resolveImport(specifier, importer, scripts.all().values());
  if (!script) return undefined;
  // The exports of CommonJS are copied when it is imported.
  if (!script.isModule) return 'once';
  const key = `${script.id}:${name}`;
  if (visited.has(key)) return undefined;
  visited.add(key);

  const { analysis } = analyseScript(scripts, script.id);
  if (!analysis) return undefined;
  const own = exported(analysis, name);
  if (own) return follow(scripts, script, own, visited);
  // Two `export *` that offered different bindings for the name would have failed to link.
  for (const statement of analysis.program.body) {
    if (statement.type !== 'ExportAllDeclaration' || statement.exported) continue;
    const found = follow(scripts, script, { specifier: String(statement.source.value), name }, visited);
    if (found) return found;
  }
  return undefined;
}

/** What a module exports under a name, apart from `export *`. */
function exported(analysis: Analysis, name: string): Mutability | Imported | undefined {
  const local = (identifier: string): Mutability | Imported => {
    const variable = analysis.top.set.get(identifier);
    return variable ? judge(analysis, variable) : 'reassignable';
  };
  const definition = analysis.top.set.get(name)?.defs[0];
  for (const statement of analysis.program.body) {
    if (statement.type === 'ExportAllDeclaration') {
      if (statement.exported && exportName(statement.exported) === name) return 'once';
    } else if (statement.type === 'ExportDefaultDeclaration' && name === 'default') {
      const { declaration } = statement;
      const isDeclaration =
        declaration.type === 'FunctionDeclaration' || declaration.type === 'ClassDeclaration';
      return isDeclaration && declaration.id ? local(declaration.id.name) : 'once';
    } else if (statement.type === 'ExportNamedDeclaration') {
      const { declaration, specifiers, source } = statement;
      if (declaration && (declaration === definition?.node || declaration === definition?.parent))
        return local(name);
      const match = specifiers.find((specifier) => exportName(specifier.exported) === name);
      if (!match) continue;
      const inner = exportName(match.local);
      return source ? { specifier: String(source.value), name: inner } : local(inner);
    }
  }
  return undefined;
}
