/** The samplers of a card's texture hardware, which read an image where it lies. */
import { ArrayHandle } from '../data/array.ts';
import type { HardwareSampler, SamplerRequest, TextureHardware } from '../device/textures.ts';
import { DeviceError } from '../diagnostics/errors.ts';
import { BAND_BITS, MODE, STACKED } from '../std/images/modes.ts';
import type { Directory } from './directory.ts';
import type { Home } from './heap.ts';
import { rowsOf } from './layout.ts';

function refuse(reason: string): never {
  throw new DeviceError(`${reason}\n  Leave out \`hardware\`.`);
}

function requireHardware({ engine }: Directory, { layout }: Home): TextureHardware {
  const { textures } = engine.driver;
  if (!textures)
    refuse(
      `The device \`${engine.name}\` has no texture hardware to offer: \`capabilities.textureHardware\` is false.`,
    );
  if (!(layout.mode & (MODE.norm | MODE.float)))
    refuse('The texture hardware takes an image with a unorm, snorm or float format.');
  return textures;
}

/** Gives an image a block of its own for good, in which the rows of all its levels have this pitch. */
function arrange({ heaps }: Directory, home: Home, rowPitch: number, alignment: number): void {
  const { levels } = home.layout;
  const misfit = levels.find((level) => level.rowPitch !== rowPitch);
  if (misfit && home.isPinned)
    refuse(
      `The texture hardware needs every level to have one \`rowPitch\`, a multiple of ${alignment}. ` +
        `This image has ${misfit.rowPitch} at level ${levels.indexOf(misfit)}, and cannot move, as others know its address.`,
    );
  if (misfit) heaps.respace(home, rowPitch);
  heaps.pin(home);
}

/** The sampler for a mode, which lasts as long as the image. */
export function hardwareSampler(directory: Directory, home: Home, mode: number): HardwareSampler {
  const known = home.samplers.get(mode);
  if (known) return known;
  const { engine } = directory;
  const textures = requireHardware(directory, home);
  engine.refuseRecording('The option `hardware`');
  const [{ format, levels }, { pitchAlignment }] = [home.layout, textures];
  const size = {
    width: levels[0].width,
    height: rowsOf(levels),
    rowPitch: Math.ceil(levels[0].rowPitch / pitchAlignment) * pitchAlignment,
    bandRows: mode & STACKED ? 2 ** BAND_BITS : undefined,
  };
  // An image that is refused stays as it was.
  textures.requireSize(size);
  arrange(directory, home, size.rowPitch, pitchAlignment);
  const { allocation } = ArrayHandle.require(home.place.memory);
  const sampler = textures.createSampler({
    ...size,
    block: allocation.block,
    channel: format.channel as SamplerRequest['channel'],
    channels: format.channels,
    srgb: !!(mode & MODE.srgb),
    linear: !!(mode & MODE.linear),
  });
  const kept = { ...sampler, release: engine.own(home, sampler, allocation) };
  home.samplers.set(mode, kept);
  return kept;
}
