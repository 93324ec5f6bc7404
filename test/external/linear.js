/** Arrays in external memory, whatever its type. */
import { DeviceError, f32, KernelError, u8, vec2 } from 'isokernel';
import { expect, test } from 'vitest';
import { Body, invert, push, ramp, scale } from './kernels.js';

/** The strictest device's alignment, and so many floats. */
const STEP = 256;
const FLOATS = STEP / 4;
const COUNT = 4 * FLOATS;

export function linear(use) {
  /** Memory that holds 1, 2, 3 and so on. */
  async function imported() {
    const { device, share } = use();
    const { description, put, get } = share(4 * COUNT);
    await put(ramp(COUNT));
    const memory = device.importExternalMemory(description);
    const map = (shape, offset, type = f32) =>
      device.mapExternalLinearMemory(memory, { type, shape, offset });
    const seen = async () => (await device.sync(), new Float32Array((await get()).buffer));
    return { device, description, memory, map, put, get, seen };
  }

  test('each side sees what the other writes, and nothing is touched outside a mapping', async () => {
    const { device, memory, map, put, seen } = await imported();
    const before = device.memory().used;
    const [from, to] = [map(37, STEP), map(37, 2 * STEP)];
    expect(device.memory().used).toBe(before);
    for (const sign of [1, -1]) {
      const expected = ramp(COUNT).map((value) => sign * value);
      await put(expected);
      await scale(2, from, to);
      expected.set(
        expected.slice(FLOATS, FLOATS + 37).map((value) => 2 * value),
        2 * FLOATS,
      );
      expect(await seen()).toEqual(expected);
    }
    memory.release();
  });

  test('bytes and structs change in place, and their neighbours do not', async () => {
    const { device, memory, map, get } = await imported();
    const expected = ramp(COUNT);
    const [bytes, bodies] = [map(19, STEP, u8), map(5, 3 * STEP, Body)];
    expect((await bodies.read())[1].mass).toBe(3 * FLOATS + 4);
    expect((await push.check(bodies)).ok).toBe(true);
    invert.enqueue(bytes);
    push.enqueue(bodies);
    await device.sync();
    const own = new Uint8Array(expected.buffer, STEP, 19);
    own.set(own.map((byte) => 255 - byte));
    for (let at = 3 * FLOATS; at < 3 * FLOATS + 15; at += 3) expected[at + 1] += expected[at];
    expect(await get()).toEqual(new Uint8Array(expected.buffer));
    expect(() => bodies.resize(6)).toThrow(/cannot change its size/);
    expect(() => device.array(Body, 1, { beside: bodies })).toThrow(/cannot change its size/);
    memory.release();
    await expect(push(bodies)).rejects.toThrow(/freed/);
  });

  test('the operations of arrays work on mappings, overlapping ones too', async () => {
    const { device, memory, map, seen } = await imported();
    const [first, second, pairs] = [map(2 * FLOATS, 0), map(2 * FLOATS, STEP), map([2, 3], 3 * STEP, vec2)];
    const expected = ramp(COUNT);
    await first.copyTo(second);
    expected.copyWithin(FLOATS, 0, 2 * FLOATS);
    second.fill(7, { offset: 3, length: 2 });
    second.write([8, 9], { offset: 5 });
    expected.set([7, 7, 8, 9], FLOATS + 3);
    (await second.map())[0] = -1;
    second.unmap();
    expected[FLOATS] = -1;
    expect(await first.read({ offset: FLOATS })).toEqual(expected.slice(FLOATS, 2 * FLOATS));
    expect((await pairs.read())[5]).toEqual(vec2(3 * FLOATS + 11, 3 * FLOATS + 12));
    expect(await seen()).toEqual(expected);
    expect(await map(0, STEP).read()).toHaveLength(0);
    await scale(1, first, map(0, STEP));
    expect(() => first.resize(1)).toThrow(/cannot change its size/);
    device.releaseExternalMemory(memory);
  });

  test('a description that does not fit, or is misaligned, is refused', async () => {
    const { device, description, memory, map } = await imported();
    const { byteLength } = memory;
    const refusal = (...sizes) => new RegExp(sizes.join('\\b[^]*\\b'));
    expect(() => map(byteLength / 4 + 1, 0)).toThrow(refusal(byteLength + 4, byteLength));
    expect(() => map(byteLength / 4, STEP)).toThrow(refusal(byteLength + STEP, byteLength));
    expect(map(undefined, STEP).length).toBeGreaterThanOrEqual(COUNT - FLOATS);
    expect(() => map(undefined, 2 * byteLength)).toThrow(DeviceError);
    expect(() => map(1, 2)).toThrow(/aligned to \d+ bytes.*offset 2/);
    expect(() => map(1, -4)).toThrow(RangeError);
    expect(() => device.importExternalMemory({ ...description, byteLength: 2 ** 40 })).toThrow(
      refusal(2 ** 40),
    );
    memory.release();
  });

  test('a launch that writes one of two overlapping mappings is refused, across imports too', async () => {
    const { device, description, memory, map, seen } = await imported();
    const again = device.importExternalMemory(description);
    const [low, high] = [map(FLOATS + 1, 0), map(FLOATS + 1, STEP)];
    const twin = device.mapExternalLinearMemory(again, { type: f32, shape: FLOATS + 1 });
    await expect(scale(2, low, high)).rejects.toThrow(KernelError);
    expect(() => scale.enqueue(2, low, high)).toThrow(/`from` and `to` overlap/);
    expect(() => device.graph(() => scale.enqueue(2, high, low))).toThrow(/overlap/);
    // A card's descriptors do not tell whether they are of one allocation.
    if (description.type !== 'opaque-fd' || !device.capabilities.hardware)
      await expect(scale(2, low, twin)).rejects.toThrow(/overlap/);
    expect(await seen()).toEqual(ramp(COUNT));
    for (const one of [memory, again]) one.release();
  });

  test('work on two mappings of the same bytes keeps its order between streams', async () => {
    const { device, memory, map } = await imported();
    const [writer, reader, stream] = [map(FLOATS, 0), map(FLOATS, 0), device.stream()];
    stream.run(() => scale.enqueue(3, map(FLOATS, STEP), writer));
    expect((await reader.read())[0]).toBe(3 * (FLOATS + 1));
    stream.close();
    memory.release();
  });

  test('what the other side writes at once to new exportable memory stays', async ({ skip }) => {
    const { device, writeTo } = use();
    if (!writeTo) skip();
    const memory = device.allocateExportableMemory({ byteLength: 2 ** 20 });
    await writeTo(device.exportExternalMemory(memory), ramp(2));
    const floats = device.mapExternalLinearMemory(memory, { type: f32, shape: 3 });
    expect(await floats.read()).toEqual(Float32Array.of(1, 2, 0));
    memory.release();
  });

  test("Vulkan's semaphores order its work with a launch", async ({ skip }) => {
    const { device, semaphore } = use();
    if (!semaphore || device.capabilities.externalSemaphores.length === 0) skip();
    const { memory, map, put, get } = await imported();
    const theirs = [semaphore(), semaphore()];
    const [ready, done] = theirs.map(({ description }) => device.importExternalSemaphore(description));
    put(ramp(COUNT).reverse(), { signal: theirs[0] });
    ready.wait();
    scale.enqueue(2, map(FLOATS, 0), map(FLOATS, STEP));
    done.signal();
    expect(new Float32Array(get({ wait: theirs[1] }).buffer)[FLOATS]).toBe(2 * COUNT);
    for (const one of [ready, done, memory]) one.release();
  });

  test('queued work outlives a release, and any later use is an error', async () => {
    const { device, memory, map, seen } = await imported();
    const [from, to, spare, other] = [0, 1, 2, 3].map((n) => map(FLOATS, n * STEP));
    const graph = device.graph(() => scale.enqueue(5, from, to));
    const view = to.view();
    device.unmapExternalLinearMemory(spare);
    other.unmap();
    for (const array of [spare, other]) await expect(array.read()).rejects.toThrow(/unmapped/);
    graph.enqueue();
    const reading = to.read();
    memory.release();
    memory.release();
    expect((await reading)[1]).toBe(10);
    expect((await seen())[FLOATS + 1]).toBe(10);
    for (const call of [() => graph.enqueue(), () => to.fill(0), () => view.fill(0), () => map(1, 0)])
      expect(call).toThrow(/released/);
    await expect(scale(1, from, to)).rejects.toThrow(DeviceError);
  });
}
