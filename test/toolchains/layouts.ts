import {
  active,
  append,
  bitmasked,
  deactivate,
  dense,
  dynamic,
  f32,
  i32,
  isActive,
  kernel,
  layout,
  mat,
  type Mat,
  openDevice,
  place,
  pointer,
  struct,
  vec3,
} from 'isokernel';

class Node extends struct({ velocity: vec3 }) {}

const device = await openDevice();
const tree = layout(
  place({ time: f32 }),
  dense([2, 4], place({ stress: mat(2, 3) }), dynamic(8, place({ members: i32 }))),
  pointer([4], bitmasked([8, 8, 8], place({ nodes: Node }))),
  pointer([512, 512], dense([8, 8], place({ mass: f32 }))),
);
const fields = device.fields(tree, { capacity: 2 ** 20 });
const { time, stress, members, nodes, mass } = fields;

const step = kernel(
  (clock: Float32Array, tensors: Mat[][], lists: number[][][], cells: Node[][][], grid: number[][]) => {
    for (const n of active(clock)) clock[n] += tensors[0][0].at(0, 0);
    for (const [i, j, k] of active(cells)) cells[i][j][k].velocity = vec3(append(lists[0][0], k), 0, 0);
    for (const cell of active(grid)) if (!isActive(grid, cell[0] + 1, cell[1])) deactivate(grid, cell);
  },
);
await step(time, stress, members, nodes, mass);
// @ts-expect-error It has three extents.
await step(time, stress, members, nodes, members);
// @ts-expect-error There is no such field.
tree.offsetOf('speed');

export const values: Float32Array = (await mass.readActive()).values;
export const first: Node = (await nodes.read())[0];
await mass.copyTo(device.array(f32, [4096, 4096]));
fields.free();
