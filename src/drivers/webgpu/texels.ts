/**
 * Lets a shader take a texture for one of its buffers. To the shader the buffer is words that hold the texels end to
 * end, level after level, and its section (`device/wgsl-abi.ts`) becomes one whose functions find the texel and convert it.
 */
import type { TexelFormat } from '../../device/sharing.ts';
import { texelSection } from '../../device/wgsl-abi.ts';
import { DeviceError } from '../../diagnostics/errors.ts';
import { TEXTURE_USAGE } from './flags.ts';

export interface Texels {
  readonly texture: GPUTexture;
  readonly view: GPUTextureView;
  readonly format: TexelFormat;
  readonly levels: number;
}

export const viewDimensionOf = ({ dimension }: GPUTexture): GPUTextureViewDimension =>
  dimension === '2d' ? '2d-array' : dimension;

export type BindingKind = Omit<GPUBindGroupLayoutEntry, 'binding' | 'visibility'>;

type Section = ReturnType<typeof texelSection>;

type Access = 'sampled' | 'read' | 'write' | 'read_write';

/** The formats of 4 bytes or more that 'texture-formats-tier2' lets a shader both read and store. */
const SECOND_TIER = /^rgba(8unorm|\d+([us]int|float))$/;

function accessFor(
  { texture, format, levels }: Texels,
  device: GPUDevice,
  loads: boolean,
  stores: boolean,
): Access {
  const refuse = (reason: string): never => {
    throw new DeviceError(`A kernel cannot ${stores ? 'store to' : 'read'} this GPUTexture: ${reason}.`);
  };
  if (!stores && texture.usage & TEXTURE_USAGE.sampled) return 'sampled';
  if (!(texture.usage & TEXTURE_USAGE.storage))
    refuse(`it was made without \`GPUTextureUsage.${stores ? 'STORAGE' : 'TEXTURE'}_BINDING\``);
  if (levels > 1) refuse('WebGPU binds one level for storage. Map it with `mipLevels: 1`');
  if (!stores) return 'read';
  if (format.bytes < 4) refuse(`a texel of ${format.name} has fewer than 4 bytes`);
  if (!loads) return 'write';
  if (format.name.startsWith('r32')) return 'read_write';
  if (!SECOND_TIER.test(format.name))
    refuse(`WebGPU lets no loop also read ${format.name}. Store to a second texture`);
  if (!device.features.has('texture-formats-tier2'))
    refuse(
      `a loop that also reads ${format.name} needs the feature 'texture-formats-tier2'. Store to a second texture`,
    );
  return 'read_write';
}

/** WGSL from a colour `v` to the codes of its channels, and from those codes `c` to the colour. */
function conversions({ name }: TexelFormat, bits: number): [encode: string, decode: string] {
  const each = (spell: (channel: string) => string): string => [...'xyzw'].map(spell).join(', ');
  const signed = `(bitcast<vec4i>(c << vec4u(${32 - bits})) >> vec4u(${32 - bits}))`;
  if (name.endsWith('uint')) return ['v', 'c'];
  if (name.endsWith('sint')) return ['bitcast<vec4u>(v)', signed];
  if (name.endsWith('32float')) return ['bitcast<vec4u>(v)', 'bitcast<vec4f>(c)'];
  if (name.endsWith('float'))
    return [
      `vec4u(${each((one) => `pack2x16float(vec2f(v.${one}, 0))`)})`,
      `vec4f(${each((one) => `unpack2x16float(c.${one}).x`)})`,
    ];
  if (name.endsWith('snorm'))
    return [
      `bitcast<vec4u>(vec4i(round(v * ${2 ** (bits - 1) - 1})))`,
      `vec4f(${signed}) / ${2 ** (bits - 1) - 1}`,
    ];
  const order = name.startsWith('bgra') ? '.zyxw' : '';
  // No texture of sRGB can be stored to.
  const stored = name.endsWith('srgb')
    ? 'vec4f(select(1.055 * pow(v.xyz, vec3f(1 / 2.4)) - 0.055, 12.92 * v.xyz, v.xyz < vec3f(0.0031308)), v.w)'
    : 'v';
  return [`vec4u(round(${stored} * ${2 ** bits - 1}))${order}`, `(vec4f(c) / ${2 ** bits - 1})${order}`];
}

function declare(
  name: string,
  section: Section,
  { texture, format, levels }: Texels,
  access: Access,
): string {
  const { channels, bytes } = format;
  const [bits, words] = [(8 * bytes) / channels, Math.ceil(bytes / 4)];
  const [encode, decode] = conversions(format, bits);
  const mask = `vec4u(${2 ** bits - 1})`;
  const level = access === 'sampled' ? ', level' : '';
  const size = `textureDimensions(${name}${level})`;
  const [extent, coordinates] = {
    '1d': [`vec3u(${size}, 1, 1)`, 'at.x'],
    '2d': [`vec3u(${size}, textureNumLayers(${name}))`, 'at.xy, at.z'],
    '3d': [size, 'at.xyz'],
  }[texture.dimension];
  const fields = [0, 1, 2, 3].map((n) => ({
    channel: 'xyzw'[n],
    word: (n * bits) >> 5,
    shift: (n * bits) & 31,
  }));
  const packed = [0, 1, 2, 3].map(
    (word) =>
      fields
        .slice(0, channels)
        .flatMap((one) => (one.word === word ? `(c.${one.channel} << ${one.shift})` : []))
        .join(' | ') || '0',
  );
  const word =
    bytes >= 4
      ? `${name}_texel(at / ${words})[at % ${words}]`
      : Array.from(
          { length: 4 / bytes },
          (_, n) => `(${name}_texel(at * ${4 / bytes} + ${n}).x << ${8 * bytes * n})`,
        ).join(' | ');
  const find = `fn ${name}_find(index: u32) -> vec4u {
  var rest = index;
  var level = 0u;
  for (; level < ${levels - 1}; level++) {
    let size = ${extent};
    if (rest < size.x * size.y * size.z) { break; }
    rest -= size.x * size.y * size.z;
  }
  let size = ${extent};
  return vec4u(rest % size.x, rest / size.x % size.y, rest / size.x / size.y, level);
}`;
  const load = `fn ${name}_texel(index: u32) -> vec4u {
  let at = ${name}_find(index);
  let v = textureLoad(${name}, ${coordinates}${level && ', at.w'});
  let c = ${encode} & ${mask};
  return vec4u(${packed.join(', ')});
}
fn ${section.load}(at: u32) -> u32 { return ${word}; }`;
  const store = `var<private> ${name}_words: vec4u;
fn ${section.store}(index: u32, word: u32) {
  ${name}_words[index % ${words}] = word;
  if (index % ${words} != ${words - 1}) { return; }
  let c = vec4u(${fields.map((one) => `${name}_words[${one.word}] >> ${one.shift}`).join(', ')}) & ${mask};
  let at = ${name}_find(index / ${words});
  textureStore(${name}, ${coordinates}, ${decode});
}`;
  return [find, access !== 'write' && load, access.endsWith('write') && store].filter(Boolean).join('\n');
}

/** The code with the buffer at `binding` made a texture, and the layout of that binding. */
export function withTexture(
  source: string,
  binding: number,
  texels: Texels,
  device: GPUDevice,
): [code: string, entry: BindingKind] {
  const [section, name] = [texelSection(binding), `texture_binding${binding}`];
  const [from, to] = [source.indexOf(section.start), source.indexOf(section.end)];
  const defines = (callee: string): boolean => source.slice(from, to).includes(`fn ${callee}(`);
  const access = accessFor(texels, device, defines(section.load), defines(section.store));

  const [format, viewDimension] = [texels.texture.format, viewDimensionOf(texels.texture)];
  const sampleType = (/[us]int/.exec(format)?.[0] ?? 'unfilterable-float') as GPUTextureSampleType;
  const shape = viewDimension.replace('-', '_');
  const type =
    access === 'sampled'
      ? `texture_${shape}<${sampleType === 'uint' ? 'u32' : sampleType === 'sint' ? 'i32' : 'f32'}>`
      : `texture_storage_${shape}<${format}, ${access}>`;
  const names = { read: 'read-only', write: 'write-only', read_write: 'read-write' } as const;
  return [
    `${source.slice(0, from)}@group(0) @binding(${binding}) var ${name}: ${type};\n${declare(name, section, texels, access)}\n${source.slice(to)}`,
    access === 'sampled'
      ? { texture: { sampleType, viewDimension } }
      : { storageTexture: { access: names[access], format, viewDimension } },
  ];
}
