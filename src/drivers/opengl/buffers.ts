/** Blocks, as buffer objects with immutable storage. Host blocks stay mapped. */
import { koffi } from '../koffi.ts';
import type { Block, Place } from '../../device/queue.ts';
import { GL } from './constants.ts';
import type { Context } from './context.ts';

export interface GlBlock extends Block {
  /** For a mapping of external memory: where it starts in its buffer. */
  readonly start?: number;
}

export const startOf = (block: GlBlock): number => block.start ?? 0;

const MAPPING = GL.MAP_READ_BIT | GL.MAP_WRITE_BIT | GL.MAP_PERSISTENT_BIT | GL.MAP_COHERENT_BIT;

export function createBuffer(context: Context, bytes: number, place: Place): Block | undefined {
  const gl = context.enter();
  const names = new Uint32Array(1);
  gl.glGenBuffers(1, names);
  gl.glBindBuffer(GL.COPY_WRITE_BUFFER, names[0]);
  const flags = GL.DYNAMIC_STORAGE_BIT | (place === 'host' ? MAPPING | GL.CLIENT_STORAGE_BIT : 0);
  gl.glBufferStorage(GL.COPY_WRITE_BUFFER, bytes, null, flags);
  if (context.check('allocate', GL.OUT_OF_MEMORY)) {
    if (place === 'device') return { bytes, native: names[0] };
    const address = gl.glMapBufferRange(GL.COPY_WRITE_BUFFER, 0, bytes, MAPPING);
    if (context.check('map memory', GL.OUT_OF_MEMORY) && address) {
      return { bytes, native: names[0], view: new Uint8Array(koffi.view(address, bytes)) };
    }
  }
  gl.glDeleteBuffers(1, names);
  return undefined;
}

export function deleteBuffer(context: Context, { native }: Block): void {
  if (context.usable) context.enter().glDeleteBuffers(1, Uint32Array.of(native as number));
}
