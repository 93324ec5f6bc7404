/**
 * What a layout tree means, with maps in place of memory. It shares no code with the library's own addressing, so a
 * kernel's function on these fields is an independent oracle.
 */
import { bitmasked, dense, dynamic, layout, place, pointer } from 'isokernel';
import { ACTIVITY } from '../../src/std/activity.ts';

const MAKERS = { dense, bitmasked, pointer, dynamic };

/** A tree is written as nested lists, `['pointer', [4, 4], { mass: f32 }]`. */
const nodeOf = (spec) =>
  Array.isArray(spec) ? MAKERS[spec[0]](spec[1], ...spec.slice(2).map(nodeOf)) : place(spec);

export const treeOf = (specs) => layout(...specs.map(nodeOf));

const STORAGE = {
  f32: Float32Array,
  f64: Float64Array,
  i32: Int32Array,
  u32: Uint32Array,
  i16: Int16Array,
  u8: Uint8Array,
};

/** Each field with the nodes around it. A node's `state` has its active cells, or the lengths of its lists. */
function* fieldsIn(specs, around = [], first = 0) {
  for (const spec of specs) {
    if (!Array.isArray(spec)) {
      for (const [name, type] of Object.entries(spec)) yield { name, type, nodes: around };
      continue;
    }
    const [kind, shape, ...children] = spec;
    const rank = Math.max(first, ...around.map(({ axis, extents }) => axis + extents.length));
    const axis = kind === 'dynamic' ? rank : first;
    const node = { kind, axis, extents: [shape].flat(), state: new Map() };
    yield* fieldsIn(children, [...around, node], kind === 'dynamic' ? axis + 1 : first);
  }
}

class Field {
  /** By their indices as text. */
  values = new Map();

  constructor({ type, nodes }, all) {
    this.nodes = nodes;
    this.all = all;
    this.cell = new (STORAGE[type.name] ?? Array)(1);
    const rank = Math.max(1, ...nodes.map(({ axis, extents }) => axis + extents.length));
    this.shape = Array.from({ length: rank }, (_, axis) => this.span(-1, axis));
  }

  /** How many indices along an axis one cell of a node covers. */
  span(depth, axis) {
    return this.nodes
      .slice(depth + 1)
      .reduce((size, node) => size * (node.extents[axis - node.axis] ?? 1), 1);
  }

  /** Names the cell of each node down to one, and of that one too unless it is a list. */
  keyAt(depth, indices, isCell = this.nodes[depth].kind !== 'dynamic') {
    const cellIn = ({ axis, extents }, n) =>
      extents.map((extent, k) => Math.floor((indices[axis + k] ?? 0) / this.span(n, axis + k)) % extent);
    return this.nodes
      .slice(0, depth + Number(isCell))
      .reduce((key, node, n) => `${key}${cellIn(node, n)};`, '');
  }

  isActive(indices) {
    if (!indices.every((index, axis) => index >= 0 && index < this.shape[axis])) return false;
    return this.nodes.every(({ kind, axis, state }, depth) => {
      const found = state.get(this.keyAt(depth, indices));
      return kind === 'dense' || (kind === 'dynamic' ? indices[axis] < found : found);
    });
  }

  activate(indices) {
    if (!indices.every((index, axis) => index >= 0 && index < this.shape[axis]))
      throw new RangeError(`${indices}`);
    this.nodes.forEach(({ kind, axis, state }, depth) => {
      const key = this.keyAt(depth, indices);
      state.set(key, kind === 'dynamic' ? Math.max(state.get(key) ?? 0, indices[axis] + 1) : true);
    });
  }

  /** Forgets all that lies in a cell of a node, or in a list. */
  drop(depth, key) {
    const node = this.nodes[depth];
    for (const field of this.all.filter(({ nodes }) => nodes[depth] === node)) {
      for (const [at, { indices }] of field.values)
        if (field.keyAt(depth, indices, true).startsWith(key)) field.values.delete(at);
      for (const { state } of field.nodes.slice(depth + 1))
        for (const inner of state.keys()) if (inner.startsWith(key)) state.delete(inner);
    }
  }

  deactivate(indices, isBlock) {
    const last = (test) => this.nodes.findLastIndex(({ kind }) => test(kind));
    const block = isBlock ? last((kind) => kind === 'pointer') : -1;
    const depth = block >= 0 ? block : last((kind) => kind !== 'dense');
    if (depth < 0) return void this.values.delete(`${indices}`);
    this.drop(depth, this.keyAt(depth, indices));
    this.nodes[depth].state.delete(this.keyAt(depth, indices));
  }

  cells(outer = []) {
    if (outer.length === this.shape.length) return this.isActive(outer) ? [outer] : [];
    return Array.from({ length: this.shape[outer.length] }, (_, index) =>
      this.cells([...outer, index]),
    ).flat();
  }

  get(indices) {
    return this.values.get(`${indices}`)?.value ?? 0;
  }

  set(indices, value) {
    this.activate(indices);
    this.cell[0] = value;
    this.values.set(`${indices}`, { indices, value: this.cell[0] });
  }

  /** As `readActive` gives it, in plain lists. */
  get contents() {
    const cells = this.cells();
    return { indices: cells.flat(), values: cells.map((cell) => this.get(cell)) };
  }

  /** What a function indexes. */
  view(outer = []) {
    const axis = outer.length;
    const depth = this.nodes.findIndex((node) => node.kind === 'dynamic' && node.axis === axis);
    const length = () =>
      depth < 0 ? this.shape[axis] : (this.nodes[depth].state.get(this.keyAt(depth, outer)) ?? 0);
    const members = {
      model: this,
      shape: this.shape.slice(axis),
      push: (item) => (this.set([...outer, length()], item), length()),
      [ACTIVITY]: {
        cells: () => this.cells(outer).map((cell) => cell.slice(axis)),
        isActive: (inner) => this.isActive([...outer, ...inner]),
        activate: (inner) => this.activate([...outer, ...inner]),
        deactivate: (inner, isBlock) => this.deactivate([...outer, ...inner], isBlock),
      },
    };
    const shorten = (to) => {
      for (let index = to; index < length(); index++)
        this.drop(depth, this.keyAt(depth, [...outer, index], true));
      if (to < length()) this.nodes[depth].state.set(this.keyAt(depth, outer), to);
    };
    return new Proxy(members, {
      get: (_, key) => {
        if (key === 'length') return length();
        if (key in members) return members[key];
        const indices = [...outer, Number(key)];
        return indices.length === this.shape.length ? this.get(indices) : this.view(indices);
      },
      set: (_, key, value) => (
        key === 'length' ? shorten(value) : this.set([...outer, Number(key)], value),
        true
      ),
    });
  }
}

/** The fields of a tree by their names. Each has its `model`. */
export function modelOf(specs) {
  const [declared, all] = [[...fieldsIn(specs)], []];
  all.push(...declared.map((field) => new Field(field, all)));
  return Object.fromEntries(declared.map(({ name }, n) => [name, all[n].view()]));
}

export async function contentsOf(field) {
  const { indices, values } = await field.readActive();
  return { indices: [...indices], values: [...values] };
}
