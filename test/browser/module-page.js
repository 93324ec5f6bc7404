/** A page with no compiler. */
import { f32, loadModule, openDevice, u32, vec3 } from 'isokernel/runtime';

async function open(name, bytes) {
  const device = await openDevice(name);
  return {
    device,
    ...(await loadModule(
      Uint8Array.from(atob(bytes), (one) => one.charCodeAt(0)),
      device,
    )),
  };
}

/** Uses nothing that `isokernel/runtime/data` brings. */
export async function plain(name, bytes) {
  const { device, kernels, graphs } = await open(name, bytes);
  const [x, y] = [device.from(new Float32Array(200_000).fill(2)), device.array(f32, 200_000)];
  graphs.twice.enqueue(3, x, y);
  await kernels.saxpy(1, y, y);
  const canvas = new OffscreenCanvas(1, 1);
  await device.present(device.array(vec3, [2, 3]), canvas);
  const messageOf = async (work) => work().catch(({ name: kind, message }) => `${kind}: ${message}`);
  return {
    last: (await y.read()).at(-1),
    width: canvas.width,
    fault: await messageOf(() => kernels.saxpy(1, x, new Float32Array(3))),
    misfit: await messageOf(() => kernels.saxpy(1, x, {})),
    list: await messageOf(async () => device.list(f32, 1)),
  };
}

export async function compound(name, bytes) {
  const { device, kernels, layouts } = await open(name, bytes);
  const { mass, total } = device.fields(layouts.grid);
  await kernels.deposit(Int32Array.of(3, 3, 1023), mass, total);
  const { struct } = await import('isokernel/runtime/data');
  const Particle = class extends struct({ pos: vec3, mass: f32, hits: u32 }) {};
  const loaded = await loadModule(
    Uint8Array.from(atob(bytes), (one) => one.charCodeAt(0)),
    device,
    { classes: { Particle } },
  );
  const list = [new Particle({ mass: 2 })];
  await loaded.kernels.push(list, vec3(2, 4, 6));
  const array = device.from(list);
  await loaded.kernels.push(array, vec3(2, 4, 6));
  return [(await total.read())[0], (await array.read())[0].pos.z];
}
