/** Cuts the browser build along the lines of `parts.ts`, so that a user's bundler can leave out whole files. */
import type { Plugin } from 'rolldown';
import { CORE, type Part, PARTS, RUNTIME, RUNTIME_DATA, RUNTIME_DRIVERS } from './parts.ts';
import { fileAt, type Import, importsOf, pathOf, reach, resolveFrom, textOf } from './sources.ts';

const MAIN = 'index.ts';
/** The files that only list what the main entry exports. */
const LISTS = [MAIN, 'std/index.ts'];
const LATE = 'runtime/late.ts';
const parts = Object.entries(PARTS);
const partAt = new Map(parts.flatMap(([, part]) => part.doors.map((door) => [door, part] as const)));
const core = reach([CORE], (_, { file, isDynamic }) => !isDynamic && !partAt.has(file));
const beyondRuntime = new Set([...RUNTIME_DATA, ...RUNTIME_DRIVERS]);
const runtime = reach([RUNTIME.entry], (_, { file, isDynamic }) => !isDynamic && !beyondRuntime.has(file));

const isFetched = ({ comesWith, fetchedBy }: Part): boolean => !!fetchedBy || !comesWith;

const comesWithCore = ({ comesWith = [] }: Part): boolean => comesWith.some((file) => core.has(file));

function isLate(importer: string, file: string): boolean {
  if (runtime.has(importer) && beyondRuntime.has(file)) return true;
  const [from, to] = [partAt.get(importer), partAt.get(file)];
  return !!to && (core.has(importer) || (!!from && from !== to && (isFetched(from) || comesWithCore(from))));
}

const follows = (importer: string, { file, isDynamic }: Import): boolean =>
  !isDynamic && !isLate(importer, file);

const namesTaken = (importers: Iterable<string>, file: string): string[] => [
  ...new Set(
    [...importers].flatMap((one) => importsOf(one).flatMap((from) => (from.file === file ? from.names : []))),
  ),
];

const lateImporters = (door: string): string[] =>
  [...core, ...runtime, ...partAt.keys()].filter((one) => isLate(one, door));

const lateNames = (door: string): string[] => namesTaken(lateImporters(door), door);

/** True if a file has the name once to import it, and then only to call it. So it keeps no stand-in, and asks nothing of one. */
function onlyCalls(importer: string, name: string): boolean {
  const count = (pattern: string): number => textOf(importer).match(new RegExp(pattern, 'g'))?.length ?? 0;
  const calls = count(`(?<!new )\\b${name}\\(`);
  return calls > 0 && count(`\\b${name}\\b`) === calls + 1;
}

function brought(file: string): [string, Part][] {
  const reached = reach([file], follows);
  return parts.filter(([, part]) => part.comesWith?.some((one) => reached.has(one)));
}

const quote = JSON.stringify;
const source = (file: string): string => quote(pathOf(file));

/** The package says that it has no side effects, so a module is sure to run only if one of its exports is used. */
const callEach = (name: string, modules: readonly string[]): [imports: string, calls: string] => [
  modules.map((module, n) => `import { ${name} as call${n} } from ${module};`).join('\n'),
  modules.map((_, n) => `call${n}();`).join(' '),
];

const install = (chosen: readonly [string, Part][]): string =>
  callEach(
    'install',
    chosen.map(([name]) => quote(`part:${name}`)),
  ).join('\n');

/** The text of each kind of generated module, whose id is `kind:name`. */
const GENERATED: Record<string, (name: string) => string> = {
  late(door) {
    const [names, part] = [lateNames(door), partAt.get(door)!];
    const { answers = {} } = part;
    const otherwise = (name: string): string =>
      name in answers ? `() => (${quote(answers[name])})` : isFetched(part) ? 'unfetched' : 'unimported';
    const standIn = (name: string): string =>
      lateImporters(door).every((one) => !namesTaken([one], door).includes(name) || onlyCalls(one, name))
        ? otherwise(name)
        : `/* @__PURE__ */ $late(() => ${name}, ${otherwise(name)})`;
    return `import { late as $late, unfetched, unimported } from ${source(LATE)};
      ${names.map((name) => `export let ${name} = ${standIn(name)};`).join('\n')}
      export let $isSet = false;
      export function $set(...values) { [${names}] = values; $isSet = true; }`;
  },
  part(name) {
    const [imports, calls] = callEach('$bind', PARTS[name].doors.map(source));
    return `${imports}\nexport function install() { ${calls} }`;
  },
  // Esbuild makes a chunk for each set of entries that share a file, and small chunks compress badly. So each takes all the core.
  fetched: (name) => `export { install } from 'part:${name}'; export { kernel } from 'public:${CORE}';`,
  public: (file) => `import * as all from ${source(file)};
    ${install(brought(file))}
    ${namesTaken(LISTS, file)
      .map((name) => `export const ${name} = all.${name};`)
      .join('\n')}`,
};

function fetcherOf([name, { doors, fetchedBy }]: [string, Part]): string {
  const flags = doors.map((_, n) => `${name}${n}`);
  return `${doors.map((door, n) => `import { $isSet as ${flags[n]} } from ${quote(`late:${door}`)};`).join('\n')}
    export const ${fetchedBy} = () =>
      ${flags.join(' && ')} ? undefined : import('fetched:${name}').then((part) => part.install());`;
}

const REPLACED: Record<string, () => string> = {
  'targets.ts': () => install(parts.filter(([, part]) => isFetched(part))),
  'runtime/parts.ts': () =>
    parts
      .filter(([, part]) => part.fetchedBy)
      .map(fetcherOf)
      .join('\n'),
};

export const splitting: Plugin = {
  name: 'parts',
  resolveId(specifier, importer, { kind }) {
    if (Object.hasOwn(GENERATED, specifier.split(':')[0])) return `\0${specifier}`;
    if (!importer || !specifier.startsWith('.')) return undefined;
    const from = fileAt(importer);
    const file = resolveFrom(from, specifier);
    if (kind !== 'dynamic-import' && isLate(from, file)) return `\0late:${file}`;
    return LISTS.includes(from) && !LISTS.includes(file) && brought(file).length > 0
      ? `\0public:${file}`
      : undefined;
  },
  load(id) {
    const [kind, name] = id.slice(1).split(':');
    const code = id.startsWith('\0') ? GENERATED[kind]?.(name) : REPLACED[fileAt(id)]?.();
    return code === undefined ? undefined : { code, moduleType: 'js' };
  },
  transform(code, id) {
    if (RUNTIME.data.includes(fileAt(id)))
      return [code, ...callEach('$bind', RUNTIME_DATA.map(source))].join('\n');
    if (id.startsWith('\0') || !partAt.has(fileAt(id))) return undefined;
    return `${code}
      import { $set } from ${quote(`late:${fileAt(id)}`)};
      export function $bind() { $set(${lateNames(fileAt(id))}); }
      $bind();`;
  },
};

/** The files that hold what an entry exports. */
const exportedBy = (entry: string): string[] =>
  importsOf(entry).flatMap(({ file, isDynamic }) =>
    isDynamic ? [] : file.endsWith('index.ts') ? exportedBy(file) : file,
  );

/** Names the chunk of each module. Modules share one if the same exports and parts need them. */
export function chunksFor(entries: readonly string[]): (id: string) => string | undefined {
  const dynamic = [...reach(entries, () => true)].flatMap((file) =>
    importsOf(file).filter((one) => one.isDynamic),
  );
  // The core is needed whole, unless by an entry that has no compiler.
  const coarse = [
    [CORE],
    [LATE],
    RUNTIME_DATA,
    ...entries.filter((one) => one !== MAIN).map((one) => [one]),
    ...dynamic.map(({ file }) => [file]),
  ];
  const fine = [...parts.map(([, part]) => part.doors), ...entries.flatMap(exportedBy).map((file) => [file])];
  const reached = [...coarse, ...fine].map((starts) => reach(starts, follows));
  const names = new Map<string, string>();

  function chunkOf(file: string): string | undefined {
    const roots = reached.slice(0, core.has(file) ? coarse.length : undefined);
    const key = roots.map((files) => Number(files.has(file))).join('');
    if (!key.includes('1') || entries.includes(file)) return undefined;
    if (!names.has(key)) names.set(key, file.slice(0, -3).replaceAll('/', '-'));
    return names.get(key);
  }

  [CORE, ...partAt.keys()].forEach(chunkOf);
  return (id) => {
    const [kind, name] = id.startsWith('\0') ? id.slice(1).split(':') : ['file', fileAt(id)];
    if (kind === 'late' || name === LATE) return 'late';
    if (id.endsWith('acorn.mjs')) return 'acorn';
    if (name === 'runtime/parts.ts') return 'parts';
    return kind === 'file' ? chunkOf(name) : `${kind}-${name?.replace(/^.*\/|\.ts$/g, '')}`;
  };
}
