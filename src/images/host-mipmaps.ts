/** Makes mipmaps where there is no compiler: the kernel runs as JavaScript on a copy of the image. */
import type { Contents } from '../data/contents.ts';
import { writeNow } from '../data/transfers.ts';
import type { Stream } from '../device/stream.ts';
import type { Steps } from '../device/task.ts';
import { Handle } from '../std/images/handles.ts';
import { Texture, type Units } from '../std/images/texture.ts';
import type { Place } from './heap.ts';
import type { ImageLayout } from './layout.ts';
import { halve } from './mipmaps.ts';

class CopyHandle extends Handle {
  readonly valid = true;
  readonly #texture: Texture;

  constructor(texture: Texture) {
    super();
    this.#texture = texture;
  }

  texture(): Texture {
    return this.#texture;
  }

  override level(level: number): Handle {
    return new CopyHandle(this.#texture.from(level));
  }
}

/** Later work on the device waits for it. `mode` is that of the handle that `halve` takes. */
export function halveOnHost(contents: Contents, place: Place, layout: ImageLayout, mode: number): void {
  const { engine, allocation, codec } = contents;
  const [{ offset, ...geometry }, { levels }] = [place, layout];
  engine.refuseRecording('With no compiler, `generateMipmaps`');
  function* steps(stream: Stream): Steps {
    const [bytes, first] = [new Uint8Array(layout.byteLength), levels[1].offset];
    stream.use(allocation, false);
    stream.queue.read(allocation.block, offset * codec.bytes, bytes.subarray(0, first));
    yield stream.seal();
    const segments = [{ id: 0, memory: codec.scalarsOf(bytes) as unknown as Units }];
    const storage = { readable: segments, writable: segments, segment: 0, isKnown: true };
    const image = new CopyHandle(
      new Texture({ mode, some: mode, every: mode }, storage, { ...geometry, offset: 0 }),
    );
    for (let level = 1; level < levels.length; level++) halve(image, level, levels[level], levels[level - 1]);
    writeNow(stream, contents, offset + first / codec.bytes, bytes.subarray(first));
  }
  if (levels.length > 1) engine.detach(steps(engine.stream));
}
