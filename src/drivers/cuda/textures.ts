/** Texture objects over pitched memory, for both vendors. */
import type { HardwareSampler, SamplerRequest, TextureHardware } from '../../device/textures.ts';
import type { Card } from './card.ts';
import { addressOf } from './memory.ts';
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
  normalized: 0x2,
  srgb: 0x10,
  address: { repeat: 0, edge: 1 },
  channel: { u8: 0x1, u16: 0x2, i8: 0x8, i16: 0x9, f16: 0x10, f32: 0x20 },
} as const;

function createSampler(card: Card, request: SamplerRequest): HardwareSampler {
  const { width, height } = request;
  const address = TEXTURE.address[request.address.includes('repeat') ? 'repeat' : 'edge'];
  const resource = pack(RESOURCE, {
    resType: TEXTURE.pitched,
    'res.pitch2D.devPtr': addressOf(request.block, 0),
    'res.pitch2D.format': TEXTURE.channel[request.channel],
    'res.pitch2D.numChannels': request.channels,
    'res.pitch2D.width': width,
    'res.pitch2D.height': height,
    'res.pitch2D.pitchInBytes': request.rowPitch,
  });
  const sampler = pack(SAMPLER, {
    'addressMode[0]': address,
    'addressMode[1]': address,
    filterMode: request.linear ? TEXTURE.linear : 0,
    flags: (request.normalized ? TEXTURE.normalized : 0) | (request.srgb ? TEXTURE.srgb : 0),
  });
  const object = card.create(`give a ${width} x ${height} image to its texture hardware`, (api, out) =>
    api.createTexture(out, resource, sampler, null),
  );
  const [low, high] = new Int32Array(BigUint64Array.of(object).buffer);
  return { low, high, release: () => void card.enter().destroyTexture(object) };
}

/** Undefined for a card that has none. */
export function textureHardwareOf(card: Card): TextureHardware | undefined {
  if (!card.vendor.hasTextures(card.architecture)) return undefined;
  const [alignment, pitchAlignment] = [card.attribute('textureAlignment'), card.attribute('pitchAlignment')];
  return { alignment, pitchAlignment, createSampler: (request) => createSampler(card, request) };
}
