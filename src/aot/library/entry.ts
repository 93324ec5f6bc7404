/** Writes the C function of one kernel: it checks the arguments, picks a variant, and says how that ended. */
import { OUT_OF_MEMORY } from '../../device/artifact.ts';
import { MAX_LENGTH } from '../../ir/types.ts';
import type { Manifest, StoredArray, StoredCall, StoredPath } from '../../modules/manifest.ts';
import { declareExpressions } from './expressions.ts';
import type { Header } from './header.ts';
import {
  type Lent,
  ownedParameter,
  type Parameter,
  parameterOf,
  rootParameter,
  type Sample,
} from './parameters.ts';
import { fieldsOf, saySite, slotText } from './sites.ts';
import { indented, Names, stringText } from './text.ts';

/** A variant, as the library calls it. */
export interface Callee {
  readonly call: StoredCall;
  /** For each of the call's paths. */
  readonly samples: readonly Sample[];
  /** Its entry is `iso_main` and this, and the function that gives it the pool is `iso_bind` and this. */
  readonly number: number;
}

/** The same for a value in every variant. */
function keyOf(paths: readonly StoredPath[], { route }: StoredPath): string {
  return JSON.stringify('of' in route ? [keyOf(paths, paths[route.of]), route.member] : route);
}

function positionOf(paths: readonly StoredPath[], { route }: StoredPath): number {
  return 'of' in route ? positionOf(paths, paths[route.of]) : 'argument' in route ? route.argument : Infinity;
}

const areSame = (a: Lent, b: Lent): string =>
  [
    `(const void *)${a.pointer} == ${b.pointer}`,
    ...a.extents.map((extent, axis) => `${extent} == ${b.extents[axis]}`),
  ].join(' && ');

export class EntryWriter {
  private readonly header: Header;
  private readonly names = new Names();
  private readonly parameters = new Map<string, Parameter>();
  private readonly written = new Set<Lent>();
  /** Its parameter, and what to assign for each of its fields. */
  private readonly result: { readonly declaration: string; readonly targets: readonly string[] } | undefined;
  private readonly symbol: string;

  constructor(name: string, { call, samples }: Callee, header: Header, owned: Manifest['arrays']) {
    this.header = header;
    this.symbol = header.fresh(name);
    const { paths, sites } = call;
    const roots = new Map<unknown, Parameter>();
    const parameterFor = (path: StoredPath): Parameter => {
      const [{ route }, { expectation, placement }] = [path, samples[paths.indexOf(path)]];
      if (placement) {
        const { arrangement } = placement;
        if (!roots.has(arrangement))
          roots.set(arrangement, rootParameter(this.names.fresh(`${path.name}_root`), arrangement));
        return roots.get(arrangement)!;
      }
      return 'array' in route
        ? ownedParameter(`iso_array${route.array}`, owned[route.array] as StoredArray)
        : parameterOf(path, expectation, this.names, header);
    };
    for (const path of paths.toSorted((a, b) => positionOf(paths, a) - positionOf(paths, b) || 0))
      this.parameters.set(keyOf(paths, path), parameterFor(path));
    const site = sites.find(({ kind }) => kind === 'return');
    const fields = site?.kind === 'return' ? fieldsOf(site.shape, site) : [];
    if (!fields)
      throw new TypeError(
        `The kernel \`${name}\` cannot be in a C library: its result is not always of one type.`,
      );
    if (fields.length === 0) return;
    const result = this.names.fresh('result');
    if (fields[0].name === '')
      this.result = { declaration: `${fields[0].type} *${result}`, targets: [`*${result}`] };
    else {
      const [type, members] = [header.fresh(`${name}_result`), new Names()];
      const labels = fields.map((field) => members.fresh(field.name));
      header.add(
        'typedef struct {',
        ...indented(fields.map((field, n) => `${field.type} ${labels[n]};`)),
        `} ${type};`,
      );
      this.result = {
        declaration: `${type} *${result}`,
        targets: labels.map((label) => `${result}->${label}`),
      };
    }
  }

  /** Arrays that the code takes to be one, or to be separate, must be so. */
  private separationOf({ call, samples }: Callee, lentAt: (path: number) => Lent | undefined): string[] {
    const blockAt = (path: number): string => {
      const { expectation } = samples[path];
      return 'block' in expectation ? `${expectation.kind} ${expectation.block}` : `${path}`;
    };
    const conditions = call.relations.flatMap(([left, right, same]) => {
      const [a, b] = [lentAt(left), lentAt(right)];
      return a && b ? `(${areSame(a, b)}) == ${same}` : [];
    });
    const bound = [...new Set(call.bindings.map(([path]) => path))];
    const isWritten = (path: number): boolean =>
      call.arrays.some((use) => use.written && blockAt(call.bindings[use.binding][0]) === blockAt(path));
    bound.forEach((first, n) => {
      if (isWritten(first)) this.written.add(lentAt(first)!);
      for (const second of bound.slice(0, n)) {
        const [a, b] = [lentAt(first)!, lentAt(second)!];
        if (blockAt(first) === blockAt(second)) conditions.push(areSame(a, b));
        else if (isWritten(first) || isWritten(second))
          conditions.push(`iso_apart(${a.pointer}, ${a.bytes}, ${b.pointer}, ${b.bytes})`);
      }
    });
    return conditions;
  }

  private endingsOf({ sites }: StoredCall): string[] {
    const { prefix } = this.header;
    return sites.flatMap((site, n) => {
      if (site.kind === 'log') return [];
      if (site.kind !== 'return')
        return [`case ${n}:`, ...indented([...saySite(site), `return ${prefix}_FAULT;`])];
      const assignments = fieldsOf(site.shape, site)!.map(
        (field, at) => `${this.result!.targets[at]} = ${slotText(site, field.at)};`,
      );
      const result = this.result?.declaration.split('*')[1];
      return [
        `case ${n}:`,
        ...indented([
          ...(result ? [`if (${result}) { ${assignments.join(' ')} }`] : []),
          `return ${prefix}_OK;`,
        ]),
      ];
    });
  }

  /** Returns from the function if the variant fits. */
  private attempt(callee: Callee): string[] {
    const { call, number } = callee;
    const parameterAt = (path: number): Parameter =>
      this.parameters.get(keyOf(call.paths, call.paths[path]))!;
    const partAt = (binding: number): ReturnType<Lent['partOf']> =>
      parameterAt(call.bindings[binding][0]).lent!.partOf(call.bindings[binding][1]);
    const expressions = declareExpressions(call.expressions, {
      path: (path) => parameterAt(path).scalar!,
      length: (binding, axis) =>
        axis === undefined
          ? partAt(binding).length
          : parameterAt(call.bindings[binding][0]).lent!.extentAt(axis),
    });
    const conditions = [
      ...call.assumptions.map((at) => `iso_e${at}`),
      ...this.separationOf(callee, (path) => parameterAt(path).lent),
    ];
    const arrays = call.arrays.map(({ binding }) => `, (void *)${partAt(binding).pointer}`).join('');
    const run = [
      `extern int iso_main${number}(void *${', void *'.repeat(call.arrays.length)});`,
      `iso_slot iso_exchange[${call.slots + 1}], *const iso_out = iso_values = iso_exchange + ${call.outputs};`,
      ...call.inputs.map(
        ([at, type], slot) => `iso_exchange[${slot}].${type === 'bigint' ? 'big' : 'number'} = iso_e${at};`,
      ),
      `switch (iso_main${number}(iso_exchange${arrays})) {`,
      ...this.endingsOf(call),
      `case ${OUT_OF_MEMORY}:`,
      `  iso_say("There is not enough memory for the kernel's own arrays.");`,
      `  return ${this.header.prefix}_OUT_OF_MEMORY;`,
      '}',
    ];
    return [
      '{',
      ...indented([...expressions, `if (${conditions.join(' && ') || 1}) {`, ...indented(run), '}']),
      '}',
    ];
  }

  /** Declares the function in the header, and gives its definition. `levels` has the variants of each, best first. */
  write(levels: readonly (readonly Callee[])[], limits: readonly string[]): string {
    const refuse = (text: string): string =>
      `return iso_say("%s", ${stringText(text)}), ${this.header.prefix}_BAD_ARGUMENTS;`;
    const parameters = [...new Set(this.parameters.values())];
    const checks = parameters.flatMap(({ lent, declare }) => {
      if (!lent || declare(false).length === 0) return [];
      const isValid = [
        ...lent.extents.map((extent) => `${extent} >= 0 && ${extent} < ${MAX_LENGTH}`),
        lent.isSmall,
        `(${lent.pointer} || ${lent.bytes} == 0)`,
      ];
      return `if (!(${isValid.join(' && ')})) ${refuse(`\`${lent.pointer}\` is null, or has a negative length or 2^31 numbers or more.`)}`;
    });
    const cases = levels.flatMap((callees, level) => [
      `case ${level}:`,
      ...indented([...callees.flatMap((one) => this.attempt(one)), 'break;']),
    ]);
    const declared = [
      ...parameters.flatMap((one) => one.declare(this.written.has(one.lent!))),
      ...(this.result ? [this.result.declaration] : []),
    ];
    const head = `int ${this.symbol}(${declared.join(', ') || 'void'})`;
    this.header.add(`${head};`);
    const unserved = [
      'The library was not built for these arguments. It requires arrays that are the same or do not overlap',
      ...limits,
    ].join('; ');
    return [
      `EXPORTED ${head} {`,
      ...indented([
        'iso_said = iso_message[0] = 0;',
        ...checks,
        'switch (iso_level) {',
        ...cases,
        '}',
        refuse(`${unserved}.`),
      ]),
      '}',
    ].join('\n');
  }
}
