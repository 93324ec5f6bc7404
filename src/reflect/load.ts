/** Synchronous loading on first need, for modules that most launches never use. */
/* oxlint-disable typescript/consistent-type-imports -- these types describe whole modules */
import { createRequire } from 'node:module';

interface Modules {
  'node:inspector': typeof import('node:inspector');
  'node:vm': typeof import('node:vm');
  'eslint-scope': typeof import('eslint-scope');
  '@jridgewell/trace-mapping': typeof import('@jridgewell/trace-mapping');
}

/** Throws where the module is absent: in a Node built without the inspector, or a bundle without `node_modules`. */
export function load<Name extends keyof Modules>(name: Name): Modules[Name] {
  // A CommonJS bundle has no `import.meta.url`, and built-in modules resolve from anywhere.
  return createRequire(import.meta.url ?? process.argv[1] ?? process.execPath)(name) as Modules[Name];
}
