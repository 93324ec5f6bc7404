import { checkOptions } from '../../data/options.ts';
import type { Target } from '../../device/driver.ts';
import { detectProcessor } from '../../drivers/cpu/processor.ts';
import { plots } from '../../layouts/plots.ts';
import { openDevice } from '../../runtime/devices.ts';
import { nativeLevels } from '../backends.ts';
import { callOf } from '../calls.ts';
import { type Contents, type Entry, Gathered } from '../contents.ts';
import { Paths } from '../paths.ts';
import type { Sampled, Variant } from '../variants.ts';
import { type Callee, EntryWriter } from './entry.ts';
import { Header } from './header.ts';
import { fileNameOf, link, type Unit } from './link.ts';
import { obstacleIn } from './parameters.ts';
import { arrayText, sourceOf } from './source.ts';

export interface LibraryOptions extends Pick<Contents, 'kernels' | 'layouts' | 'aliasings'> {
  /** What the names in the header start with. By default `kernels`. */
  readonly name?: string | undefined;
}

export interface BuiltLibrary {
  /** The shared library, for this system and every level of its processor. */
  readonly library: Uint8Array<ArrayBuffer>;
  /** What to call it, as in `libkernels.so`. */
  readonly fileName: string;
  readonly header: string;
}

class Callees {
  readonly units: Unit[] = [];
  /** One for each unit. */
  readonly distinct: Callee[] = [];
  private readonly gathered: Gathered;
  private readonly numbers = new Map<string, number>();

  constructor(gathered: Gathered) {
    this.gathered = gathered;
  }

  private describe({ fn }: Sampled, variant: Variant): Omit<Callee, 'number'> {
    const { owned } = this.gathered;
    const paths = new Paths(fn, variant, owned);
    const kept = variant.compiled.signature.paths.filter((path) => paths.numberOf(path) !== undefined);
    return {
      call: callOf(fn, variant, owned),
      samples: kept.map((path) => ({
        expectation: path.expectation,
        placement: plots.get(paths.valueOf(path) as object)?.placement,
      })),
    };
  }

  private add(sampled: Sampled, variant: Variant): Callee {
    const unit: Unit = {
      code: variant.compiled.artifact.code,
      level: (variant.target as Target & { language: 'c' }).level,
    };
    const described = this.describe(sampled, variant);
    const key = JSON.stringify([unit, described.call.sites]);
    if (!this.numbers.has(key)) this.numbers.set(key, this.units.push(unit) - 1);
    const callee = { ...described, number: this.numbers.get(key)! };
    return (this.distinct[callee.number] = callee);
  }

  /** For the first of the kernel's lists of samples that C can pass. */
  of(entry: Entry, targets: readonly Target[]): { levels: Callee[][]; limits: readonly string[] } {
    const { gathered } = this;
    const rare = targets.at(-1)!;
    const forms = gathered
      .serve({ ...entry, forms: entry.forms.filter(({ isRare }) => !isRare) }, rare)
      .map((served) => {
        const { call, samples } = this.describe(served.sampled, served.variants[0]);
        return {
          ...served,
          obstacle: call.paths.map((path, n) => obstacleIn(path, samples[n])).find(Boolean),
        };
      });
    const { sampled, limits, obstacle } = forms.find((form) => !form.obstacle) ?? forms[0];
    if (obstacle) throw new TypeError(`The kernel \`${entry.name}\` cannot be in a C library: ${obstacle}.`);
    const only: Entry = { ...entry, forms: [{ sampled, isOptional: false }] };
    const levels = targets.map((target) =>
      gathered.serve(only, target, rare)[0].variants.map((variant) => this.add(sampled, variant)),
    );
    return { levels, limits };
  }
}

/**
 * Compiles kernels into a shared library for C programs, which needs neither Node nor isokernel to run.
 *
 * @example
 * const { library, fileName, header } = await buildLibrary({ name: 'filters', kernels: { saxpy: [saxpy, 2, x, y] } });
 * await Promise.all([writeFile(fileName, library), writeFile('filters.h', header)]);
 */
export async function buildLibrary(options: LibraryOptions): Promise<BuiltLibrary> {
  const { name = 'kernels' } = checkOptions('buildLibrary', options, [
    'name',
    'kernels',
    'layouts',
    'aliasings',
  ]);
  if (typeof name !== 'string' || !/^(?!iso$|js$)[A-Za-z]\w*$/.test(name))
    throw new TypeError(
      `The \`name\` of a library must be an identifier of C, but is ${JSON.stringify(name)}.`,
    );
  detectProcessor();
  const device = await openDevice('js');
  try {
    const [gathered, header, levels] = [new Gathered(options, device), new Header(name), nativeLevels()];
    const callees = new Callees(gathered);
    const kernels = gathered.kernels.map((entry) => ({
      entry,
      ...callees.of(
        entry,
        levels.map((level) => ({ language: 'c', level })),
      ),
    }));
    const contents: Uint8Array[] = [];
    const { arrays } = await gathered.owned.store(
      { add: (bytes) => contents.push(bytes as Uint8Array) - 1 },
      false,
    );
    for (const [label, tree] of gathered.trees) header.addLayout(label, tree);
    const parts = [
      ...arrays.flatMap((array, n) =>
        array.kind === 'field'
          ? []
          : arrayText(array, n, array.part === undefined ? undefined : contents[array.part]),
      ),
      ...kernels.map((one) =>
        new EntryWriter(one.entry.name, one.levels[0][0], header, arrays).write(one.levels, one.limits),
      ),
    ];
    const library = link(name, sourceOf(header, levels, callees.distinct, parts), callees.units);
    return { library, fileName: fileNameOf(name), header: String(header) };
  } finally {
    await device.close();
  }
}
