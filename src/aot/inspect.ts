/** Says what a module holds, for people and for TypeScript. */
import { treeFrom } from '../data/tree.ts';
import { Container } from '../modules/container.ts';
import type { Manifest, StoredArray, StoredCode, StoredKernel } from '../modules/manifest.ts';
import { following } from '../modules/soundness.ts';
import { nameOfTarget } from '../modules/targets.ts';
import { deviceArrayText, dataText, keyText, layoutText } from './typescript.ts';

export interface ModuleContents {
  /** Of the format. */
  readonly version: number;
  readonly bytes: number;
  /** `variants` counts the versions of all the kernels that each has. */
  readonly targets: readonly { readonly name: string; readonly variants: number }[];
  /** `limits` is what a launch must keep to, besides its types, on some target. */
  readonly kernels: readonly {
    readonly name: string;
    readonly forms: StoredKernel['forms'];
    readonly limits: readonly string[];
  }[];
  readonly layouts: readonly {
    readonly name: string;
    readonly byteLength: number;
    readonly fields: readonly {
      readonly name: string;
      readonly type: string;
      readonly shape: readonly number[];
      readonly offset: number;
    }[];
  }[];
  readonly graphs: readonly {
    readonly name: string;
    readonly parameters: string;
    readonly calls: readonly string[];
  }[];
  readonly arrays: readonly {
    readonly name: string;
    readonly type: string;
    readonly shape: readonly number[];
  }[];
}

function arrayText({ kind, type, shape, rows }: StoredArray): string {
  if (kind === 'device') return deviceArrayText(type, shape.length);
  return `${kind === 'list' ? 'number[]' : dataText(type)}${rows ? '[]' : ''}`;
}

/**
 * Lists what is in a module. It checks the file as `loadModule` does, and runs nothing of it.
 *
 * @example
 * inspectModule(bytes).kernels.map(({ name }) => name); // ['saxpy']
 */
export function inspectModule(bytes: ArrayBufferView | ArrayBufferLike): ModuleContents {
  const file = new Container(bytes);
  return following(() => contentsOf(file));
}

function contentsOf(file: Container): ModuleContents {
  const { targets, kernels, layouts, graphs, arrays, trees } = file.json<Manifest>(0);
  const codes = targets.map((target) => target.kernels.map((part) => file.json<StoredCode>(part)));
  return {
    version: file.version,
    bytes: file.bytes.length,
    targets: targets.map((target, n) => ({
      name: nameOfTarget(target),
      variants: codes[n].flatMap(({ variants }) => variants).length,
    })),
    kernels: kernels.flatMap(({ name, hidden, forms }, n) =>
      hidden ? [] : { name, forms, limits: [...new Set(codes.flatMap((own) => own[n].limits))] },
    ),
    layouts: layouts.map(({ name, nodes }) => {
      const tree = treeFrom(nodes);
      const fields = tree.plan.fields.map((field) => ({
        name: field.name,
        type: field.type.name,
        shape: field.shape,
        offset: tree.offsetOf(field.name),
      }));
      return { name, byteLength: tree.byteLength, fields };
    }),
    graphs: graphs.map(({ name, parameters, steps }) => ({
      name,
      parameters: parameters.join(', '),
      calls: steps.map((step) => ('kernel' in step ? kernels[step.kernel].name : step.method)),
    })),
    arrays: arrays.flatMap(({ name, ...array }) => {
      if (name === undefined) return [];
      return array.kind === 'field'
        ? { name, type: 'runtime.DeviceField', shape: treeFrom(trees[array.tree].nodes).shapeOf(array.field) }
        : { name, type: arrayText(array), shape: array.shape };
    }),
  };
}

function group(name: string, members: readonly (readonly [name: string, type: string])[]): string {
  const lines = members.map(([key, type]) => `    readonly ${keyText(key)}: ${type};\n`);
  return `  readonly ${name}: {${lines.length > 0 ? `\n${lines.join('')}  ` : ''}};`;
}

/**
 * The text of a `.d.ts` file that exports the type `Module`, for `loadModule<Module>(bytes, device)`.
 *
 * @example
 * await writeFile('filters.isok.d.ts', declarationsOf(bytes));
 */
export function declarationsOf(bytes: ArrayBufferView | ArrayBufferLike): string {
  const { kernels, layouts, graphs, arrays } = inspectModule(bytes);
  const kernelText = ({ parameters, result }: StoredKernel['forms'][number]): string =>
    `runtime.LoadedKernel<[${parameters}], ${result}>`;
  return `// Written by isokernel. Use it as \`await loadModule<Module>(bytes, device)\`.
import type * as runtime from 'isokernel/runtime';

export interface Module {
${group(
  'kernels',
  kernels.map(({ name, forms }) => [name, forms.map(kernelText).join(' & ')]),
)}
${group(
  'layouts',
  layouts.map(({ name, fields }) => [name, layoutText(fields)]),
)}
${group(
  'graphs',
  graphs.map(({ name, parameters }) => [name, `runtime.LoadedGraph<[${parameters}]>`]),
)}
${group(
  'arrays',
  arrays.map(({ name, type }) => [name, type]),
)}
  readonly target: string;
}
`;
}
