/** Checks of how users describe external memory and semaphores. */
import { checkCount, checkOptions } from '../data/options.ts';
import type { Engine } from '../device/engine.ts';
import type { ExternalMemoryType, Source } from '../device/sharing.ts';
import { DeviceError } from '../diagnostics/errors.ts';
import type { ImageFormat } from '../images/formats.ts';
import { type ImageDescription, layoutOf } from '../images/layout.ts';

/** The option that holds each type's handle, and the class of one that is an object. */
export const HANDLES = {
  fd: ['fd'],
  'opaque-fd': ['fd'],
  'shared-array-buffer': ['buffer', 'SharedArrayBuffer'],
  'gpu-buffer': ['buffer', 'GPUBuffer'],
  'gpu-texture': ['texture', 'GPUTexture'],
  'device-pointer': ['pointer'],
} as const satisfies Record<ExternalMemoryType, readonly string[]>;

const TYPES = /* @__PURE__ */ Object.keys(HANDLES) as ExternalMemoryType[];

const simplify = (name: unknown): string => String(name).toLowerCase().replace(/[-_]/g, '');

const quoted = (names: readonly string[]): string => names.map((name) => `'${name}'`).join(', ') || 'none';

/** Case, hyphens and underscores do not matter, so a class's own name will do. */
export function checkType<Type extends string>(
  given: unknown,
  known: readonly Type[],
  option = 'type',
): Type {
  const name = simplify(given === 'pointer' ? 'device-pointer' : given);
  const type = known.find((one) => simplify(one) === name);
  if (type) return type;
  throw new TypeError(`\`${option}\` must be one of ${quoted(known)}, but it is ${JSON.stringify(given)}.`);
}

export const checkMemoryType = (given: unknown): ExternalMemoryType => checkType(given, TYPES);

/** `action` completes "cannot ...". */
export function requireCapability(
  { name, driver }: Engine,
  capability: 'externalMemory' | 'exportedMemory' | 'externalSemaphores',
  type: string,
  action: string,
): void {
  const offered: readonly string[] = driver.capabilities[capability];
  if (offered.includes(type)) return;
  throw new DeviceError(
    `The device \`${name}\` cannot ${action} of type '${type}'. Its \`capabilities.${capability}\` has ${quoted(offered)}.`,
  );
}

/** Takes the `FileHandle` of `node:fs/promises` too. */
export function checkDescriptor(given: unknown): number {
  const fd = (given as { fd?: unknown } | undefined)?.fd ?? given;
  if (typeof fd !== 'number')
    throw new TypeError('`fd` must be a file descriptor: a number, or a FileHandle.');
  if (fd === (fd | 0) && fd >= 0) return fd;
  throw new DeviceError(`${fd} is not an open file descriptor.`);
}

function checkPointer(given: unknown): bigint {
  const pointer = Number.isSafeInteger(given) ? BigInt(given as number) : given;
  if (typeof pointer === 'bigint' && pointer > 0n && pointer < 2n ** 64n) return pointer;
  throw new TypeError('`pointer` must be an address: a bigint or a whole number, above zero.');
}

/** Dawn's classes are not global and have no tag. */
function typeOfObject(value: unknown): ExternalMemoryType | undefined {
  const name = (value as { [Symbol.toStringTag]?: string })?.[Symbol.toStringTag] ?? value?.constructor?.name;
  return name ? TYPES.find((type) => HANDLES[type][1] === name) : undefined;
}

/** With `cube`, each six of its layers are one cubemap. */
export function describeTexture(texture: unknown, cube = false): ImageDescription {
  const {
    format,
    width,
    height,
    dimension,
    depthOrArrayLayers: slices,
    mipLevelCount,
  } = texture as GPUTexture;
  const layers = cube ? Math.ceil(slices / 6) : slices;
  return {
    format: format as ImageFormat,
    width,
    height: dimension === '1d' ? undefined : height,
    depth: dimension === '3d' ? slices : undefined,
    layers: dimension === '2d' && layers > 1 ? layers : undefined,
    mipLevels: mipLevelCount,
  };
}

/** A buffer or a texture describes itself, and `type` can be left out where the handle tells it. */
export function checkSource(engine: Engine, description: unknown): Source {
  if (ArrayBuffer.isView(description) || description instanceof ArrayBuffer)
    throw new TypeError(
      'A typed array or an ArrayBuffer cannot be imported. Pass it to kernels as it is, or import a SharedArrayBuffer.',
    );
  const given = typeOfObject(description)
    ? { handle: description }
    : (description as Record<string, unknown>);
  const options = checkOptions('importExternalMemory', given as Record<string, unknown>, [
    'type', 'fd', 'buffer', 'texture', 'pointer', 'handle', 'byteLength', 'dedicated',
  ]); // prettier-ignore
  const { fd, buffer, texture, pointer, handle = fd ?? buffer ?? texture ?? pointer, byteLength } = options;
  const type = checkMemoryType(options.type ?? (pointer === undefined ? typeOfObject(handle) : 'pointer'));
  requireCapability(engine, 'externalMemory', type, 'import memory');
  const [option, kind] = HANDLES[type];
  if (kind && typeOfObject(handle) !== type) throw new TypeError(`\`${option}\` must be a ${kind}.`);
  const needsSize = type === 'opaque-fd' || type === 'device-pointer';
  if (needsSize && byteLength === undefined)
    throw new TypeError(`Memory of type '${type}' does not tell its size, so it needs a \`byteLength\`.`);
  return {
    type,
    handle: kind ? handle : option === 'fd' ? checkDescriptor(handle) : checkPointer(handle),
    byteLength: byteLength === undefined ? undefined : checkSize(byteLength),
    dedicated: !!options.dedicated,
    layout: type === 'gpu-texture' ? layoutOf('importExternalMemory', describeTexture(handle)) : undefined,
  };
}

export function checkSize(byteLength: unknown): number {
  if (checkCount('`byteLength`', byteLength) > 0) return byteLength as number;
  throw new RangeError('`byteLength` must be more than zero.');
}
