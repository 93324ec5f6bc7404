/** A `SharedArrayBuffer` as external memory, for the devices that work on the process's own. */
import { DeviceError } from '../diagnostics/errors.ts';
import { showBytes } from '../diagnostics/sizes.ts';
import { fitting, type Foreign, positionOf, type Source } from './sharing.ts';

/** With `addressOf`, blocks are known by their addresses. */
export function importBuffer(source: Source, addressOf?: (view: Uint8Array) => bigint): Foreign {
  const buffer = source.handle as SharedArrayBuffer;
  return {
    ...positionOf(buffer),
    bytes: fitting(source, buffer.byteLength, 'the SharedArrayBuffer'),
    alignment: 1,
    map(offset, bytes) {
      const view = new Uint8Array(buffer, offset, bytes);
      return { bytes, view, native: addressOf?.(view) ?? view };
    },
    export: () => buffer,
    release() {},
  };
}

export function createBuffer(bytes: number, addressOf?: (view: Uint8Array) => bigint): Foreign {
  try {
    return importBuffer({ type: 'shared-array-buffer', handle: new SharedArrayBuffer(bytes) }, addressOf);
  } catch (cause) {
    throw new DeviceError(`There is no room for a SharedArrayBuffer of ${showBytes(bytes)}.`, { cause });
  }
}

/** A page has the class only if it is isolated from other origins. */
export const sharedBufferTypes = (): readonly 'shared-array-buffer'[] =>
  'SharedArrayBuffer' in globalThis ? ['shared-array-buffer'] : [];
