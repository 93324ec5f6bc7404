/** The samplers of a card's texture hardware, which read an image where it lies. */
import { ArrayHandle } from '../data/array.ts';
import type { HardwareSampler, SamplerRequest, TextureHardware } from '../device/textures.ts';
import { DeviceError } from '../diagnostics/errors.ts';
import { HARDWARE_NORMALIZED, MODE } from '../std/images/modes.ts';
import type { Directory } from './directory.ts';
import type { Home } from './heap.ts';

function requireHardware({ engine }: Directory, { layout }: Home): TextureHardware {
  const { textures } = engine.driver;
  const advice = '\n  Leave out `hardware`.';
  if (!textures)
    throw new DeviceError(
      `The device \`${engine.name}\` has no texture hardware to offer: \`capabilities.textureHardware\` is false.${advice}`,
    );
  if (
    layout.mode & (MODE.volume | MODE.layered | MODE.cube | MODE.mipmapped) ||
    !(layout.mode & (MODE.norm | MODE.float))
  )
    throw new DeviceError(
      `The texture hardware takes a 1-D or 2-D image of one level, with a unorm, snorm or float format.${advice}`,
    );
  return textures;
}

/** The sampler for a mode, which lasts as long as the image. The image gets a block of its own, with the rows that it needs. */
export function hardwareSampler(directory: Directory, home: Home, mode: number): HardwareSampler {
  const known = home.samplers.get(mode);
  if (known) return known;
  const { engine, heaps } = directory;
  const textures = requireHardware(directory, home);
  const { alignment, pitchAlignment } = textures;
  engine.refuseRecording('The option `hardware`');
  const { format, levels } = home.layout;
  const [{ width, height, rowPitch: given }] = levels;
  const rowPitch = Math.ceil(given / pitchAlignment) * pitchAlignment;
  if (rowPitch !== given && !home.isPinned) heaps.respace(home, rowPitch);
  heaps.pin(home);
  const { allocation } = ArrayHandle.require(home.place.memory);
  const { block } = allocation;
  if (rowPitch !== home.layout.levels[0].rowPitch || (block.native as bigint) % BigInt(alignment) !== 0n) {
    throw new DeviceError(
      `The texture hardware needs an address that is a multiple of ${alignment} and a \`rowPitch\` that is one of ${pitchAlignment}. ` +
        `This image is at 0x${(block.native as bigint).toString(16)} with a \`rowPitch\` of ${given}, and cannot move, as others know its address.`,
    );
  }
  const has = (trait: number): boolean => (mode & trait) !== 0;
  const sampler = textures.createSampler({
    block,
    channel: format.channel as SamplerRequest['channel'],
    channels: format.channels,
    srgb: has(MODE.srgb),
    width,
    height,
    rowPitch,
    linear: has(MODE.linear),
    normalized: has(HARDWARE_NORMALIZED),
    address: [0, 1].map(
      (axis) => (['border', 'repeat', 'mirror'] as const).find((one) => has(MODE[one] << axis)) ?? 'edge',
    ),
  });
  const kept = { ...sampler, release: engine.own(home, sampler, allocation) };
  home.samplers.set(mode, kept);
  return kept;
}
