/** Arrays and images that lie in external memory. */
import { ArrayHandle } from '../data/array.ts';
import { sizeOf } from '../data/host-data.ts';
import { checkCount, checkOptions, checkShape } from '../data/options.ts';
import { newRecords } from '../data/record-making.ts';
import { requireFlat } from '../data/record-data.ts';
import { codecOf, codecOfElement, isPacked } from '../data/types.ts';
import type { Engine } from '../device/engine.ts';
import { DeviceError } from '../diagnostics/errors.ts';
import { ImageMemory } from '../images/image.ts';
import { type ImageDescription, type ImageLayout, layoutOf } from '../images/layout.ts';
import { ELEMENTS } from '../ir/types.ts';
import { findType, measure } from '../records/types.ts';
import { checkType, describeTexture } from './descriptions.ts';
import { MemoryHandle } from './memory.ts';

const mappings = new WeakSet<object>();

const mapping = <Tenant extends object>(tenant: Tenant): Tenant => (mappings.add(tenant), tenant);

export function unmap(tenant: unknown): void {
  if (!mappings.has(tenant as object)) throw new TypeError('This was not mapped from external memory.');
  (tenant as { free(): void }).free();
}

function measureOf(type: unknown): { name: string; stride: number; alignment: number; components: number } {
  const record = isPacked(type) ? undefined : findType(type);
  if (record) {
    requireFlat(record);
    return { name: record.name, ...measure(record), components: 1 };
  }
  const { name, bytes, element, components } = codecOf(type);
  return { name, stride: bytes, alignment: ELEMENTS[element].bytes, components };
}

export function mapLinear(device: object, engine: Engine, given: unknown, options: unknown): object {
  const memory = MemoryHandle.require(engine, given);
  const known = ['type', 'shape', 'offset'];
  const {
    type,
    shape,
    offset = 0,
  } = checkOptions('mapExternalLinearMemory', options as Record<string, unknown>, known);
  if (memory.type === 'gpu-texture')
    throw new DeviceError('A GPUTexture has no linear form. Use `mapExternalImageMemory`.');
  const { name, stride, alignment, components } = measureOf(type);
  const { bytes, usable = bytes } = MemoryHandle.foreignOf(memory);
  const rest = Math.max(0, usable - checkCount('`offset`', offset));
  const extents = checkShape(shape ?? Math.floor(rest / stride), components);
  const what = `An array of ${name} [${extents.join(', ')}]`;
  return mapping(
    MemoryHandle.lend(memory, { what, offset, bytes: sizeOf(extents) * stride, alignment }, (loan) =>
      isPacked(type)
        ? new ArrayHandle(device, engine, codecOf(type), extents, loan, null)
        : newRecords({ device, engine, place: loan }, type, extents),
    ),
  );
}

type Description = ImageDescription & { readonly offset?: unknown; readonly tiling?: unknown };

const MAP_IMAGE = 'mapExternalImageMemory';

/** A texture has its own size and format. A description can only take fewer levels, or its layers as faces. */
function layoutOfTexture(texture: unknown, description: Description): ImageLayout {
  const given = Object.entries(description).filter(([, value]) => value !== undefined);
  const own = layoutOf(MAP_IMAGE, describeTexture(texture));
  const wanted = layoutOf(
    MAP_IMAGE,
    { ...describeTexture(texture, description.cube), ...Object.fromEntries(given) },
    ['offset'],
  );
  const show = ({ format, dimensions, levels: [{ width, height, slices, rowPitch }] }: ImageLayout): string =>
    `${width} x ${height} x ${slices} texels of ${format.name} in ${dimensions}-D, with rows ${rowPitch} bytes apart`;
  if (show(wanted) === show(own) && !description.offset) return wanted;
  throw new DeviceError(
    `This GPUTexture has ${show(own)}, and the description has ${show(wanted)}, from offset ${description.offset ?? 0}.`,
  );
}

/** A card's own order of texels cannot be told from its memory, so there the description must rule it out. */
function layoutOfBytes(engine: Engine, { type }: MemoryHandle, description: Description): ImageLayout {
  const layout = layoutOf(MAP_IMAGE, description, ['offset', 'tiling']);
  const { tiling, rowPitch } = description;
  const mayBeTiled = type === 'opaque-fd' && engine.driver.capabilities.hardware && rowPitch === undefined;
  if (tiling === undefined ? !mayBeTiled : checkType(tiling, ['linear', 'optimal'], 'tiling') === 'linear')
    return layout;
  throw new DeviceError(
    `The device \`${engine.name}\` maps only images whose texels lie row after row, and ` +
      (tiling
        ? 'this one has optimal tiling.'
        : "this one has neither a `rowPitch` nor `tiling: 'linear'` to say so.") +
      '\n  Share an image with `VK_IMAGE_TILING_LINEAR`, or a buffer that `vkCmdCopyImageToBuffer` fills.',
  );
}

export function mapImage(device: object, engine: Engine, given: unknown, options: unknown): object {
  const memory = MemoryHandle.require(engine, given);
  const description = (options ?? {}) as Description;
  const layout =
    memory.type === 'gpu-texture'
      ? layoutOfTexture(MemoryHandle.foreignOf(memory).space, description)
      : layoutOfBytes(engine, memory, description);
  const {
    format,
    byteLength: bytes,
    levels: [{ width, height, rowPitch }],
  } = layout;
  // With mipmaps, rows have no gaps.
  const rows = { bytes: width * format.bytes, pitch: rowPitch };
  const what = `A ${width} x ${height} image of ${format.name} with rows ${rowPitch} bytes apart`;
  return mapping(
    MemoryHandle.lend(
      memory,
      { what, offset: description.offset, bytes, alignment: format.unitBytes, rows },
      (loan, lead) => {
        const units = new ArrayHandle(
          device,
          engine,
          codecOfElement(format.unit),
          [(lead + bytes) / format.unitBytes],
          loan,
          null,
        );
        loan.tenants.push(new WeakRef(units));
        return new ImageMemory(device, engine, layout, { memory: units, offset: lead / format.unitBytes });
      },
    ),
  );
}
