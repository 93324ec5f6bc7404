/** Texture objects over pitched memory, for both vendors. */
import type { HardwareSampler, SamplerRequest, TextureHardware, TextureSize } from '../../device/textures.ts';
import { DeviceError } from '../../diagnostics/errors.ts';
import type { Card } from './card.ts';
import { addressOf, allocate, blockAt, type CardBlock, fill, free } from './memory.ts';
import type { Handle } from './signatures.ts';
import { pack, struct } from './structs.ts';

export const RESOURCE = struct(144, {
  resType: [0, 4],
  'res.pitch2D.devPtr': [8, 8],
  'res.pitch2D.format': [16, 4],
  'res.pitch2D.numChannels': [20, 4],
  'res.pitch2D.width': [24, 8],
  'res.pitch2D.height': [32, 8],
  'res.pitch2D.pitchInBytes': [40, 8],
});

export const SAMPLER = struct(104, {
  'addressMode[0]': [0, 4],
  'addressMode[1]': [4, 4],
  filterMode: [12, 4],
  flags: [16, 4],
});

export const TEXTURE = {
  pitched: 3,
  linear: 1,
  srgb: 0x10,
  clamp: 1,
  channel: { u8: 0x1, u16: 0x2, i8: 0x8, i16: 0x9, f16: 0x10, f32: 0x20 },
} as const;

/** The object for so many rows from `first` on. */
function createTexture(card: Card, request: SamplerRequest, first: number, height: number): Handle {
  const { width, rowPitch } = request;
  const resource = pack(RESOURCE, {
    resType: TEXTURE.pitched,
    'res.pitch2D.devPtr': addressOf(request.block, first * rowPitch),
    'res.pitch2D.format': TEXTURE.channel[request.channel],
    'res.pitch2D.numChannels': request.channels,
    'res.pitch2D.width': width,
    'res.pitch2D.height': height,
    'res.pitch2D.pitchInBytes': rowPitch,
  });
  const sampler = pack(SAMPLER, {
    'addressMode[0]': TEXTURE.clamp,
    'addressMode[1]': TEXTURE.clamp,
    filterMode: request.linear ? TEXTURE.linear : 0,
    flags: request.srgb ? TEXTURE.srgb : 0,
  });
  return card.create(`give a ${width} x ${height} image to its texture hardware`, (api, out) =>
    api.createTexture(out, resource, sampler, null),
  );
}

/** The objects are there on return, for kernels on any stream. */
function storeObjects(card: Card, list: CardBlock, objects: readonly Handle[]): void {
  const stream = card.createStream();
  try {
    objects.forEach((object, n) =>
      fill(card, stream, addressOf(list, 8 * n), 8, new Uint8Array(BigUint64Array.of(object).buffer)),
    );
    card.check(card.enter().waitForStream(stream), 'make a sampler');
  } finally {
    card.enter().destroyStream(stream);
  }
}

function refuse(rule: string, found: string): never {
  throw new DeviceError(
    `The texture hardware takes ${rule}, and this one ${found}.\n  Leave out \`hardware\`.`,
  );
}

function requireSize(card: Card, { width, height, rowPitch, bandRows }: TextureSize): void {
  const most = card.vendor.textureLimits((name) => card.attribute(name));
  if (width > most.width) refuse(`an image with a \`width\` of up to ${most.width}`, `has ${width}`);
  if (!bandRows && height > most.height)
    refuse(`an image with a \`height\` of up to ${most.height}`, `has ${height}`);
  if (rowPitch > most.pitch) refuse(`an image with a \`rowPitch\` of up to ${most.pitch}`, `has ${rowPitch}`);
}

function createSampler(card: Card, request: SamplerRequest): HardwareSampler {
  const [address, alignment] = [addressOf(request.block, 0), card.attribute('textureAlignment')];
  if (address % BigInt(alignment) !== 0n)
    refuse(`an image whose address is a multiple of ${alignment}`, `is at 0x${address.toString(16)}`);
  const { height, bandRows = height } = request;
  const objects: Handle[] = [];
  let list: CardBlock | undefined;
  const release = (): void => {
    for (const object of objects) card.enter().destroyTexture(object);
    if (list) free(card, list);
  };
  try {
    for (let first = 0; first < height; first += bandRows)
      objects.push(createTexture(card, request, first, Math.min(bandRows + 1, height - first)));
    if (request.bandRows) {
      list = allocate(card, 8 * objects.length, 'device');
      if (!list) throw new DeviceError(`The ${card.vendor.name} device has no memory left for a sampler.`);
      storeObjects(card, list, objects);
    }
  } catch (error) {
    release();
    throw error;
  }
  const { low, high } = list ?? blockAt(objects[0], 0);
  return { low, high, release };
}

/** Undefined for a card that has none. */
export function textureHardwareOf(card: Card): TextureHardware | undefined {
  if (!card.vendor.hasTextures(card.architecture) || !card.offers('textures')) return undefined;
  return {
    pitchAlignment: card.attribute('pitchAlignment'),
    requireSize: (size) => requireSize(card, size),
    createSampler: (request) => createSampler(card, request),
  };
}
