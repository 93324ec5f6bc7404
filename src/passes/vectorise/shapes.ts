/**
 * How each value of a loop's body varies from lane to lane, and which jumps the lanes may not take together.
 *
 * A value has stride `s` if lane n holds `base + n * s`, modulo 2^32. Stride 0 is uniform, and NaN is anything else.
 */
import { isOp, numberOf } from '../../ir/constants.ts';
import type {
  CheckIndex,
  Jump,
  Label,
  Memory,
  Operation,
  Parallel,
  Statement,
  Value,
} from '../../ir/nodes.ts';
import { allocatedIn, indirectIn, nextOf, partsOf } from '../../ir/walk.ts';

export const VARYING = NaN;
export const isVarying = Number.isNaN;

/** Past this, a stride is of no use for reaching memory, and its multiples could overflow. */
const LARGEST_STRIDE = 2 ** 20;

/** Dividing by a constant below this gives too many different quotients in one vector to hope for none. */
const WIDE_DIVISOR = 64;

const isWord = ({ type }: Value): boolean => type === 'i32' || type === 'u32';

/** The stride that an operation always has, given those of its arguments. */
export function certainStride(node: Operation, strides: readonly number[]): number {
  if (strides.every((stride) => stride === 0)) return 0;
  if (node.note === 'near') return strides[0] === strides[1] ? 0 : VARYING;
  return isWord(node) && node.args.every((one) => one.type === 'bool' || isWord(one))
    ? linearStride(node, strides)
    : VARYING;
}

function linearStride(node: Operation, strides: readonly number[]): number {
  const stride = combinedStride(node, strides[0], strides[1], strides[2]);
  return Math.abs(stride) <= LARGEST_STRIDE ? stride + 0 : VARYING;
}

function combinedStride(node: Operation, a: number, b: number, c: number): number {
  const operand = numberOf(node.args[1]) ?? NaN;
  switch (node.op) {
    case 'add':
      return a + b;
    case 'sub':
      return a - b;
    case 'neg':
      return -a;
    case 'mul':
      return Number.isInteger(operand) ? a * operand : VARYING;
    case 'shl':
      return a * 2 ** operand;
    case 'convert':
      return a;
    case 'select':
      return a === 0 && b === c ? b : VARYING;
    default:
      return VARYING;
  }
}

/** The stride that an operation has in most vectors: all but those that cross an edge, as a clamped index does. */
export function likelyStride(node: Operation, strides: readonly number[]): number {
  const certain = certainStride(node, strides);
  if (!isVarying(certain) || strides.some(isVarying)) return certain;
  const [a, b, c] = strides;
  const [first, second] = node.args;
  const isNumber = (value: Value): boolean => isWord(value) || value.type === 'f64';
  const operand = numberOf(second);
  if (isOp(node, 'lt', 'le', 'eq')) return isNumber(first) ? 0 : VARYING;
  if (!isNumber(node)) return VARYING;
  switch (node.op) {
    case 'select':
      return b === 0 ? c : c === 0 ? b : b === c ? b : VARYING;
    case 'min':
    case 'max':
      return b === 0 ? a : a === 0 ? b : VARYING;
    case 'rem':
    case 'div':
      return isWord(node) && a > 0 && a < WIDE_DIVISOR && b === 0 && (operand ?? Infinity) >= WIDE_DIVISOR
        ? node.op === 'rem'
          ? a
          : 0
        : VARYING;
    case 'shr':
      return a > 0 && 2 ** (operand ?? 0) >= WIDE_DIVISOR ? 0 : VARYING;
    case 'and':
      return a > 0 &&
        b === 0 &&
        (operand === undefined || (operand >= WIDE_DIVISOR - 1 && (operand & (operand + 1)) === 0))
        ? a
        : VARYING;
    default:
      return node.args.every(isNumber) ? linearStride(node, strides) : VARYING;
  }
}

/** True if `pieceAt` can tell how long an operation keeps its likely stride. */
function canCut(node: Operation, strides: readonly number[]): boolean {
  if (isVarying(likelyStride(node, strides))) return false;
  if (node.op === 'select') return isWord(node) && strides[0] === 0;
  return (
    isOp(node, 'lt', 'le', 'eq', 'min', 'max', 'rem', 'div', 'shr', 'and') &&
    node.args.every(isWord) &&
    strides.includes(0)
  );
}

type Cutter = (node: Operation, strides: readonly number[]) => boolean;

export class Shapes {
  /** The operations whose strides hold only within each piece of the loop. */
  readonly cuts = new Set<Operation>();
  /** In order, the evenly spaced values that follow from the indices and from what is outside the body alone. */
  readonly regular = new Set<Operation | CheckIndex>();
  /** The blocks whose lanes may reach their end by different ways. */
  readonly divergent = new Set<Label>();
  /** The jumps that must leave other lanes behind, and so become changes of the mask. */
  readonly partial = new Set<Jump>();
  /** The arrays that each lane has its own of. */
  readonly own: ReadonlySet<Memory>;
  private readonly statements: readonly Statement[];
  private fromData: ReadonlySet<Value> | undefined;
  private readonly strides = new Map<Value, number>();
  private readonly index: Value;
  private readonly hopeful: boolean;
  private readonly isCut: Cutter;
  /** The open blocks and, as undefined, the open branches on a varying condition. */
  private readonly open: (Label | undefined)[] = [];
  private changed = true;

  /** With `hopeful`, likely strides count as certain: good for estimating cost, not for making code. */
  constructor(loop: Parallel, along: number, hopeful = false, isCut: Cutter = ({ note }) => note === 'cut') {
    this.hopeful = hopeful;
    this.isCut = isCut;
    this.statements = loop.body;
    this.own = allocatedIn(loop.body);
    const index = loop.indices[along];
    this.strides.set(index, isWord(index) || hopeful ? 1 : VARYING);
    this.index = index;
    for (const one of loop.parameters) this.strides.set(one, VARYING);
    while (this.changed) {
      this.changed = false;
      this.body(loop.body);
    }
  }

  /** The values that do not follow by arithmetic from the indices and what is outside the body. */
  get indirect(): ReadonlySet<Value> {
    return (this.fromData ??= indirectIn(this.statements));
  }

  of(value: Value): number {
    return this.strides.get(value) ?? 0;
  }

  private set(value: Value, stride: number): void {
    this.changed ||= this.strides.has(value) && !Object.is(this.strides.get(value), stride);
    this.strides.set(value, stride);
  }

  private flow(parameters: readonly Value[], values: readonly Value[]): void {
    values.forEach((value, n) => {
      const [before, stride] = [this.strides.get(parameters[n]), this.of(value)];
      this.set(parameters[n], before === undefined || before === stride ? stride : VARYING);
    });
  }

  private body(statements: readonly Statement[]): void {
    for (const statement of statements) this.statement(statement);
  }

  private isRegular(value: Value): boolean {
    if ((value.kind === 'operation' || value.kind === 'index') && this.regular.has(value)) return true;
    return value === this.index ? isWord(value) : !this.strides.has(value);
  }

  private operation(node: Operation, strides: readonly number[]): number {
    if (node.op === 'lowest') return 0;
    if (this.hopeful) return likelyStride(node, strides);
    const certain = certainStride(node, strides);
    if (!node.args.every((one) => this.isRegular(one))) return certain;
    if (isVarying(certain)) {
      if (!canCut(node, strides) || !this.isCut(node, strides)) return VARYING;
      this.cuts.add(node);
    }
    this.regular.add(node);
    return likelyStride(node, strides);
  }

  private statement(node: Statement): void {
    const strides = node.args.map((one) => this.of(one));
    const isUniform = strides.every((stride) => stride === 0);
    switch (node.kind) {
      case 'operation':
        return this.set(node, this.operation(node, strides));
      case 'index':
        if (strides[1] === 0 && isWord(node.args[0]) && this.isRegular(node.args[0])) this.regular.add(node);
        return this.set(
          node,
          strides[1] !== 0
            ? VARYING
            : strides[0] === 0 || isWord(node.args[0]) || this.hopeful
              ? strides[0]
              : VARYING,
        );
      case 'load':
        return this.set(node, isUniform && !this.own.has(node.memory) ? 0 : VARYING);
      case 'call':
        return this.set(node, isUniform ? 0 : VARYING);
      case 'update':
        return this.set(node, VARYING);
      case 'if':
        if (!isUniform) this.open.push(undefined);
        this.body(node.whenTrue);
        this.body(node.whenFalse);
        if (!isUniform) this.open.pop();
        return;
      case 'block':
        this.open.push(node.label);
        this.body(node.body);
        this.open.pop();
        if (this.divergent.has(node.label)) for (const one of node.label.parameters) this.set(one, VARYING);
        return;
      case 'jump': {
        const between = this.open.slice(this.open.lastIndexOf(node.label) + 1);
        if (between.some((one) => !one || this.divergent.has(one)) && !this.partial.has(node)) {
          this.partial.add(node);
          this.divergent.add(node.label);
          this.changed = true;
        }
        return this.flow(node.label.parameters, node.args);
      }
      case 'loop':
        this.flow(node.parameters, node.args);
        this.body(node.body);
        return this.flow(node.parameters, nextOf(node));
      case 'parallel': {
        const { from, initial } = partsOf(node);
        node.indices.forEach((one, n) => this.set(one, this.of(from[n]) === 0 ? 0 : VARYING));
        this.flow(node.parameters, initial);
        this.body(node.body);
        this.flow(node.parameters, nextOf(node));
        return this.flow(node.results, node.parameters);
      }
    }
  }
}

const known = new WeakMap<Parallel, Shapes[]>();

/** The shapes of a loop's body when index `along` gives the lanes. Several passes ask about the same loop. */
export function shapesOf(loop: Parallel, along: number, hopeful = false): Shapes {
  if (!known.has(loop)) known.set(loop, []);
  return (known.get(loop)![2 * along + Number(hopeful)] ??= new Shapes(loop, along, hopeful));
}
