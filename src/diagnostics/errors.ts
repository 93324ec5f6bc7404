import type { Location, Span } from '../reflect/locate.ts';
import { locator } from '../reflect/locator.ts';

export type { Span };

/** A stretch of a function, or where a module has recorded that to be. */
export type Whereabouts = Span | Location;

const locate = (span: Whereabouts): Location => ('fn' in span ? locator.locate!(span) : span);

/** Where and why something went wrong, in the user's own terms. */
export interface Diagnosis {
  readonly span?: Whereabouts | undefined;
  /** A second place that takes part, such as the other side of a race. */
  readonly related?: Whereabouts | undefined;
  /** What to do about it. */
  readonly hint?: string | undefined;
}

/** Minified lines can be megabytes long, so an excerpt shows this many characters around the place. */
const EXCERPT_WIDTH = 120;

function excerpt(lead: string, { file, line, column, text, length }: Location): string {
  if (text === '') return `  ${lead} ${file}:${line}`;
  const from = column > EXCERPT_WIDTH ? column - EXCERPT_WIDTH / 2 : 0;
  const shown = text.slice(from, from + 2 * EXCERPT_WIDTH);
  const indent = shown.slice(0, column - 1 - from).replace(/[^\t]/g, ' ');
  const carets = '^'.repeat(Math.max(1, Math.min(length, shown.length - indent.length)));
  const gutter = ' '.repeat(String(line).length);
  return `  ${lead} ${file}:${line}:${column}\n  ${line} | ${shown}\n  ${gutter} | ${indent}${carets}`;
}

/** A build tool renames a variable that shadows another by adding digits. The user's line shows what it was. What a minifier renamed, the place knows. */
function asWritten(code: string, { text, names }: Location): string {
  const words = new Set(text.match(/[\w$]+/g));
  return code.replace(/'[^']*'|\.?[A-Za-z_$][\w$]*/g, (name) => {
    if (names?.has(name)) return names.get(name)!;
    const stems = [name, name.replace(/\d$/, ''), name.replace(/\d\d$/, '')];
    return stems.find((stem) => words.has(stem)) ?? name;
  });
}

/** An error that points at the user's source. */
abstract class SourceError extends Error {
  /** The first sentence of the message, without the excerpt or the hint. */
  readonly reason: string;
  /** What to do about it. */
  readonly hint: string | undefined;
  readonly file: string | undefined;
  readonly line: number | undefined;
  readonly column: number | undefined;

  constructor(reason: string, { span, related, hint }: Diagnosis = {}) {
    const place = span && locate(span);
    const restore = (text: string): string =>
      place ? text.replace(/`[^`]*`/g, (code) => asWritten(code, place)) : text;
    const lines = [
      restore(reason),
      place && excerpt('at', place),
      related && excerpt('and at', locate(related)),
      hint && restore(hint).replace(/^/gm, '  '),
    ];
    super(lines.filter(Boolean).join('\n'));
    this.reason = restore(reason);
    this.hint = hint && restore(hint);
    this.file = place?.file;
    this.line = place?.line;
    this.column = place?.column;
  }
}

/** The kernel does something that cannot be compiled with JavaScript's meaning. Nothing has run. */
export class CompileError extends SourceError {
  override readonly name = 'CompileError';
}

/** What a faulting kernel was doing. */
export interface FaultDetails {
  readonly array?: string | undefined;
  readonly index?: number | undefined;
  /** The indices of the enclosing parallel loops, outermost first. */
  readonly iteration?: readonly number[] | undefined;
}

/** A launch faulted. Arrays that it writes hold unspecified values; the device stays usable. */
export class KernelError extends SourceError {
  override readonly name = 'KernelError';
  readonly array: string | undefined;
  readonly index: number | undefined;
  readonly iteration: readonly number[] | undefined;

  constructor(reason: string, details: Diagnosis & FaultDetails = {}) {
    super(reason, details);
    this.array =
      details.array && details.span ? asWritten(details.array, locate(details.span)) : details.array;
    this.index = details.index;
    this.iteration = details.iteration;
  }
}

/** A device is missing or cannot do what was asked. */
export class DeviceError extends Error {
  override readonly name = 'DeviceError';
}

/** A broken invariant of the compiler: never the user's mistake. */
export class InternalError extends Error {
  override readonly name = 'InternalError';

  constructor(what: string) {
    super(
      `${what}\n  This is a fault in isokernel, not in your kernel. Please report it with the kernel's text.`,
    );
  }
}
