/** The header of a C library: its structs, the offsets of its layouts, and its entry points. */
import type { Tree } from '../../data/tree.ts';
import { extentOf, type Field, offsetOf, pathTo, productOf } from '../../layouts/plan.ts';
import { type DataType, measure, scalarsIn } from '../../records/types.ts';
import { elementText, indented, Names } from './text.ts';

/** The byte of an element, as an expression of its indices. */
function addressText({ parent, offset, shape }: Field): string {
  const path = pathTo(parent);
  const terms = path.flatMap((level, n) =>
    level.extents.map((extent, at) => {
      const axis = level.axis + at;
      const below = productOf(path.slice(n + 1).map((inner) => extentOf(inner, axis)));
      const index = `i${axis}${below > 1 ? ` / ${below}` : ''}${below * extent < shape[axis] ? ` % ${extent}` : ''}`;
      return `${index} * ${level.stride * productOf(level.extents.slice(at + 1))}`;
    }),
  );
  return [path.reduce((sum, level) => sum + level.offset, offset), ...terms].join(' + ');
}

export class Header {
  readonly name: string;
  /** Of its constants. */
  readonly prefix: string;
  private readonly names = new Names();
  private readonly structs = new Map<DataType, string>();
  private readonly parts: string[] = [];

  constructor(name: string) {
    this.name = name;
    this.prefix = name.toUpperCase();
    for (const own of ['error', 'set_threads']) this.fresh(own);
    for (const own of ['H', 'OK', 'FAULT', 'BAD_ARGUMENTS', 'OUT_OF_MEMORY'])
      this.names.fresh(`${this.prefix}_${own}`);
  }

  fresh(wanted: string): string {
    return this.names.fresh(`${this.name}_${wanted}`);
  }

  add(...lines: string[]): void {
    this.parts.push(lines.join('\n'));
  }

  private define(name: string, value: number): string {
    return `#define ${this.names.fresh(`${this.name}_${name}`.toUpperCase())} ${value}`;
  }

  private member(type: DataType, name: string): string {
    if (type.kind === 'array') return this.member(type.item, `${name}[${type.length}]`);
    const count = type.kind === 'struct' ? 1 : scalarsIn(type).length;
    return `${this.typeText(type)} ${name}${count > 1 ? `[${count}]` : ''}`;
  }

  /** A struct is declared when it is first named. For any other type, this is that of its scalars. */
  typeText(type: DataType): string {
    if (type.kind === 'array') return this.typeText(type.item);
    if (type.kind !== 'struct') return type.kind === 'bool' ? 'bool' : elementText(scalarsIn(type)[0]);
    if (!this.structs.has(type)) {
      const [name, members, { offsets, stride }] = [this.fresh(type.name), new Names(), measure(type)];
      const fields = [...type.fields];
      this.structs.set(type, name);
      this.add(
        'typedef struct {',
        ...indented(fields.map(([field, inner]) => `${this.member(inner, members.fresh(field))};`)),
        `} ${name};`,
        this.define(`${type.name}_bytes`, stride),
        ...fields.map(([field], n) => this.define(`${type.name}_${field}_offset`, offsets[n])),
      );
    }
    return this.structs.get(type)!;
  }

  addLayout(name: string, { plan }: Tree): void {
    const lines = plan.fields.flatMap((field) => {
      const stem = `${name}_${field.name}`;
      const defines = [
        this.define(`${stem}_offset`, offsetOf(field)),
        ...field.shape.map((extent, axis) => this.define(`${stem}_extent${axis}`, extent)),
      ];
      if (pathTo(field.parent).some(({ kind }) => kind !== 'dense')) return defines;
      const type = this.typeText(field.type);
      const indices = field.parent ? field.shape.map((_, axis) => `, int64_t i${axis}`).join('') : '';
      return [
        ...defines,
        `static inline ${type} *${this.fresh(`${stem}_at`)}(void *root${indices}) {`,
        `  return (${type} *)((char *)root + ${addressText(field)});`,
        '}',
      ];
    });
    this.add(
      '/* A layout. Its root is this many bytes, zeroed at first and aligned as by malloc. */',
      this.define(`${name}_bytes`, plan.bytes),
      ...lines,
    );
  }

  toString(): string {
    const { name, prefix } = this;
    return `/* Written by isokernel. Link with -l${name}. */
#ifndef ${prefix}_H
#define ${prefix}_H

#include <stdbool.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* What a kernel returns. After a fault, the arrays that it writes hold unspecified values. */
enum { ${prefix}_OK, ${prefix}_FAULT, ${prefix}_BAD_ARGUMENTS, ${prefix}_OUT_OF_MEMORY };

/* Says why this thread's latest call failed. */
const char *${name}_error(void);

/* How many threads a kernel may use. At first, ISOKERNEL_THREADS or the number of processors. */
void ${name}_set_threads(int threads);

${this.parts.join('\n\n')}

#ifdef __cplusplus
}
#endif

#endif
`;
  }
}
